/* Upsampling and downsampling, an axis at a time. */
#include <math.h>

#include "import/onnx/algebra.h"

#define COORDINATES "coordinate_transformation_mode"

/* The values of two attributes, in the order of the op's entry. */
enum { HALF_PIXEL, PYTORCH_HALF_PIXEL, ALIGN_CORNERS, ASYMMETRIC, TF_HALF_PIXEL };
enum { ROUND_DOWN, ROUND_UP, FLOOR, CEILING };

/* An axis of `in` cells that is stretched to `length`, and then has the whole part of that. */
typedef struct {
    double in, length;
    int coordinates, rounding;
} stretch;

static double source_of(stretch how, double cell)
{
    const double out = floor(how.length), centred = (cell + 0.5) * how.in / how.length;
    switch (how.coordinates) {
    case ASYMMETRIC:
        return cell * how.in / how.length;
    case ALIGN_CORNERS:
        return out > 1 ? cell * (how.in - 1) / (out - 1) : 0;
    case TF_HALF_PIXEL:
        return centred;
    default:
        return out == 1 && how.coordinates == PYTORCH_HALF_PIXEL ? 0 : centred - 0.5;
    }
}

static double nearest(int rounding, double source)
{
    if (rounding == FLOOR || rounding == CEILING)
        return rounding == FLOOR ? floor(source) : ceil(source);
    return rounding == ROUND_UP ? floor(source + 0.5) : ceil(source - 0.5);
}

static onnx_tensor resize_axis(onnx_builder *b, onnx_tensor x, int axis, double length)
{
    const stretch how = {(double)x.dims.sizes[axis], length, onnx_choice(b, COORDINATES),
                         onnx_choice(b, "nearest_mode")};
    if (length == how.in)
        return x;
    onnx_require(
        b, length >= 1 && length <= CLIFT_MAX_CELLS && how.in >= 1 && how.in <= CLIFT_MAX_CELLS,
        "its result would be empty or too large");
    /* ONNX and PyTorch disagree on where the last corner then is. */
    onnx_require(b, length == floor(length) || how.coordinates != ALIGN_CORNERS,
                 "to align corners, its scales must give whole sizes");

    const int size = (int)length;
    const bool is_linear = onnx_text_is(b, "mode", "linear");
    clift_resampling_term *terms = onnx_allocate(b, 2LL * size, sizeof *terms);
    size_t count = 0;
    for (int cell = 0; cell < size; cell++) {
        const double source = source_of(how, cell),
                     inside = fmax(
                         0, fmin(is_linear ? source : nearest(how.rounding, source), how.in - 1));
        const double beyond = inside - floor(inside);
        terms[count++] = (clift_resampling_term){cell, (int)inside, (float)(1 - beyond)};
        if (beyond > 0)
            terms[count++] = (clift_resampling_term){cell, (int)inside + 1, (float)beyond};
    }
    return onnx_resample(b, x, axis, size, terms, count);
}

static onnx_tensor resize(onnx_builder *b)
{
    enum { X, REGION, SCALES, SIZES };
    onnx_tensor x = onnx_input(b, X);
    const bool has_sizes = onnx_has_input(b, SIZES);
    const onnx_tensor wanted = onnx_constant_input(b, has_sizes ? SIZES : SCALES, "sizes");
    const onnx_list axes = onnx_integers(b, "axes");
    onnx_cursor next = onnx_cursor_of(&wanted);

    onnx_require(b, !onnx_info(x.type)->is_integer, "it is not supported on integers");
    onnx_require(b, onnx_size(&wanted) == (axes.count ? axes.count : x.dims.rank),
                 "it needs a size for each axis");
    for (int i = 0; i < onnx_size(&wanted); i++) {
        const int axis = onnx_axis(b, axes.count ? axes.values[i] : i, x.dims.rank);
        /* A scale is a float, so its product is rounded as one. */
        const double value = onnx_next(&next);
        x = resize_axis(b, x, axis,
                        has_sizes ? value : (float)(value * (double)x.dims.sizes[axis]));
    }
    return x;
}

const onnx_op onnx_resizing_ops[] = {
    {"Resize", resize,
     .attributes = "mode=nearest|linear antialias=0 axes cubic_coeff_a exclude_outside "
                   "extrapolation_value keep_aspect_ratio_policy=stretch "
                   "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil " COORDINATES
                   "=half_pixel|pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn"},
    {0},
};

/* Ops that only change a view. */
#include "import/onnx/algebra.h"

static onnx_tensor identity(onnx_builder *b)
{
    return onnx_input(b, 0);
}

static onnx_tensor dropout(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    onnx_require(b,
                 onnx_number_input(b, 2, "training mode", 0) == 0 ||
                     onnx_number_input(b, 1, "ratio", 0.5) == 0,
                 "it is in training mode; call the module's eval() before exporting it");
    onnx_set_output(b, 1, onnx_filled(b, ONNX_BOOL, x.dims, 1));
    return x;
}

static onnx_tensor reshape(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    onnx_dims dims = onnx_list_dims(b, onnx_list_input(b, 1, "shape"));
    int open = -1;

    for (int axis = 0; axis < dims.rank; axis++)
        if (dims.sizes[axis] == 0 && !onnx_integer(b, "allowzero", 0))
            dims.sizes[axis] = x.dims.sizes[onnx_axis(b, axis, x.dims.rank)];
        else if (dims.sizes[axis] == -1 && open < 0)
            dims.sizes[open = axis] = 1;
    onnx_check_dims(b, &dims);
    if (open >= 0)
        dims.sizes[open] = onnx_size(&x) / CLIFT_MAX(onnx_product(&dims, 0, dims.rank), 1);
    onnx_require(b,
                 !b->has_open_batch || !onnx_size(&x) ||
                     onnx_product(&dims, 0, dims.rank) * b->batch != onnx_size(&x),
                 "its shape is for one sample, though the batch is open; export the model with a "
                 "fixed batch");
    return onnx_reshape(b, x, dims);
}

static onnx_tensor flatten(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int64_t given = onnx_integer(b, "axis", 1);
    const int axis = given == x.dims.rank ? x.dims.rank : onnx_axis(b, given, x.dims.rank);
    return onnx_reshape(
        b, x, ONNX_DIMS(onnx_product(&x.dims, 0, axis), onnx_product(&x.dims, axis, x.dims.rank)));
}

static onnx_tensor squeeze(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const unsigned axes = onnx_axis_bits(b, onnx_list_operand(b, 1, "axes"), x.dims.rank);
    onnx_dims dims = {0};
    for (int axis = 0; axis < x.dims.rank; axis++)
        if (axes ? !(axes >> axis & 1) : x.dims.sizes[axis] != 1)
            onnx_append_dim(b, &dims, x.dims.sizes[axis]);
    return onnx_reshape(b, x, dims);
}

static onnx_tensor unsqueeze(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const onnx_list list = onnx_list_operand(b, 1, "axes");
    onnx_dims dims = {.rank = x.dims.rank + list.count};
    const unsigned axes = onnx_axis_bits(b, list, dims.rank);
    for (int axis = 0, next = 0; axis < dims.rank; axis++)
        dims.sizes[axis] = axes >> axis & 1 ? 1 : x.dims.sizes[next++];
    return onnx_reshape(b, x, dims);
}

static onnx_tensor transpose(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const onnx_list given = onnx_integers(b, "perm");
    const int rank = x.dims.rank;
    int order[ONNX_MAX_RANK] = {0};
    onnx_require(b, !given.count || onnx_axis_bits(b, given, rank) == onnx_axes_from(&x, 0),
                 "it must name each of %d axes", rank);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = given.count ? onnx_axis(b, given.values[axis], rank) : rank - 1 - axis;
    return onnx_permute(b, x, order);
}

static onnx_tensor expand(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return onnx_broadcast(
        b, x, onnx_common_dims(b, x.dims, onnx_list_dims(b, onnx_list_input(b, 1, "shape"))));
}

static onnx_tensor tile(onnx_builder *b)
{
    onnx_tensor x = onnx_input(b, 0);
    const onnx_list repeats = onnx_list_input(b, 1, "repeats");
    onnx_require(b, repeats.count == x.dims.rank, "it needs a repeat for each axis");
    for (int axis = 0; axis < repeats.count; axis++) {
        onnx_dims dims = x.dims, apart = onnx_splice_dims(b, &dims, axis, axis, ONNX_DIMS(1));
        x = onnx_reshape(b, x, apart);
        apart.sizes[axis] = repeats.values[axis];
        x = onnx_broadcast(b, x, apart);
        dims.sizes[axis] *= repeats.values[axis];
        x = onnx_reshape(b, x, dims);
    }
    return x;
}

/* Bounds count from the end if they are negative, and are then clamped. */
static onnx_tensor slice_axis(onnx_builder *b, onnx_tensor x, int axis, int64_t start, int64_t end,
                              int64_t step)
{
    const int64_t size = x.dims.sizes[axis], backward = step < 0;
    onnx_require(b, step, "its step is 0");
    start = CLIFT_MAX(0, CLIFT_MIN(start + (start < 0 ? size : 0), size - backward));
    end = CLIFT_MAX(-backward, CLIFT_MIN(end + (end < 0 ? size : 0), size - backward));
    const int64_t span = size ? CLIFT_MAX(0, backward ? start - end : end - start) : 0;
    return onnx_slice(b, x, axis, start, CLIFT_CEIL_DIV(span, backward ? -step : step), step);
}

static onnx_tensor slice(onnx_builder *b)
{
    onnx_tensor x = onnx_input(b, 0);
    const onnx_list starts = onnx_list_input(b, 1, "starts"), ends = onnx_list_input(b, 2, "ends");
    const onnx_list axes = onnx_list_operand(b, 3, "axes"),
                    steps = onnx_list_operand(b, 4, "steps");
    onnx_require(b,
                 ends.count == starts.count && (!axes.count || axes.count == starts.count) &&
                     (!steps.count || steps.count == starts.count),
                 "its lists differ in length");
    for (int i = 0; i < starts.count; i++)
        x = slice_axis(b, x, onnx_axis(b, axes.count ? axes.values[i] : i, x.dims.rank),
                       starts.values[i], ends.values[i], steps.count ? steps.values[i] : 1);
    return x;
}

/* tf2onnx exports tf.reverse as this op. */
static onnx_tensor reverse_sequence(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0), lengths = onnx_input(b, 1);
    const int axis = onnx_axis(b, onnx_integer(b, "time_axis", 0), x.dims.rank);
    const int64_t size = x.dims.sizes[axis];
    double length;
    onnx_require(b, onnx_is_uniform(b, &lengths, &length) && length == (double)size,
                 "it must reverse whole sequences");
    return onnx_slice(b, x, axis, size - 1, size, -1);
}

static onnx_tensor depth_to_space(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int64_t block = onnx_integer(b, "blocksize", 0), *sizes = x.dims.sizes;
    onnx_require(b, x.dims.rank == 4 && block > 0, "it needs an image and a block size");
    const int64_t channels = sizes[1] / block / block;
    const onnx_tensor y =
        onnx_text_is(b, "mode", "CRD")
            ? onnx_permute(
                  b,
                  onnx_reshape(b, x,
                               ONNX_DIMS(sizes[0], channels, block, block, sizes[2], sizes[3])),
                  (int[]){0, 1, 4, 2, 5, 3})
            : onnx_permute(
                  b,
                  onnx_reshape(b, x,
                               ONNX_DIMS(sizes[0], block, block, channels, sizes[2], sizes[3])),
                  (int[]){0, 3, 4, 1, 5, 2});
    return onnx_reshape(b, y, ONNX_DIMS(sizes[0], channels, sizes[2] * block, sizes[3] * block));
}

const onnx_op onnx_shaping_ops[] = {
    {"DepthToSpace", depth_to_space, .attributes = "blocksize mode=DCR|CRD"},
    {"Dropout", dropout, .attributes = "ratio seed"},
    {"Expand", .build = expand},
    {"Flatten", flatten, .attributes = "axis"},
    {"Identity", .build = identity},
    {"Reshape", reshape, .attributes = "allowzero"},
    {"ReverseSequence", reverse_sequence, .attributes = "batch_axis time_axis"},
    {"Slice", .build = slice},
    {"Squeeze", squeeze, .attributes = "axes"},
    {"Tile", .build = tile},
    {"Transpose", transpose, .attributes = "perm"},
    {"Unsqueeze", unsqueeze, .attributes = "axes"},
    {0},
};

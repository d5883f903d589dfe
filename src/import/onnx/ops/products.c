/* Products of matrices. With a constant matrix they are dense layers. */
#include <stdlib.h>

#include "import/onnx/algebra.h"

onnx_tensor onnx_transpose(onnx_builder *b, onnx_tensor x)
{
    return onnx_move_axis(b, x, onnx_axis(b, -2, x.dims.rank), x.dims.rank - 1);
}

static onnx_tensor dense(onnx_builder *b, onnx_tensor x, onnx_tensor weights, onnx_dims dims)
{
    x = onnx_reshape(b, x,
                     onnx_splice_dims(b, &dims, dims.rank - 1, dims.rank,
                                      ONNX_DIMS(x.dims.sizes[x.dims.rank - 1])));
    const onnx_layout layout = onnx_layout_of(b, x, 1U << (dims.rank - 1), ONNX_ON_CHANNELS);
    const int filters = onnx_shape(b, 1, 1, dims.sizes[dims.rank - 1]).channels;
    const clift_conv conv = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, filters,
                             .weights = onnx_weights(b, weights, onnx_size(&weights))};
    return onnx_from_layout(
        b, &layout, clift_build_conv(b->graph, onnx_to_layout(b, &layout, x), conv), x.type, dims);
}

/* Whether a matrix's columns, and not its rows, are adjacent in memory. */
static bool is_stored_transposed(onnx_builder *b, onnx_tensor x)
{
    const onnx_by_axis split = onnx_split_loops(b, x);
    const int end = split.first[x.dims.rank - 1];
    return !onnx_is_constant(&x) && onnx_samples_lead(b, &x, x.dims.rank - 2) &&
           end > split.first[x.dims.rank - 2] && llabs(split.tensor.loops[end - 1].stride) == 1;
}

static clift_value matrices(onnx_builder *b, onnx_tensor x, int64_t place, bool *transposed)
{
    if ((*transposed = is_stored_transposed(b, x)))
        x = onnx_transpose(b, x);
    const int64_t channels = x.dims.sizes[x.dims.rank - 1];
    return onnx_to_graph(b, x, place,
                         onnx_shape(b,
                                    onnx_size(&x) / (place ? b->batch : 1) / CLIFT_MAX(channels, 1),
                                    1, channels));
}

/* The samples lie among the batches of matrices, or among the rows of x if y is a constant. */
static onnx_tensor batched(onnx_builder *b, onnx_tensor x, onnx_tensor y, onnx_dims dims)
{
    const int leading = dims.rank - 2;
    const int64_t depth = x.dims.sizes[x.dims.rank - 1];
    x = onnx_broadcast(b, x, onnx_splice_dims(b, &dims, leading + 1, dims.rank, ONNX_DIMS(depth)));
    y = onnx_broadcast(b, y, onnx_splice_dims(b, &dims, leading, leading + 1, ONNX_DIMS(depth)));
    const int64_t place = onnx_sample_place(&x),
                  shared = onnx_samples_lead(b, &x, leading) ? place : 0;
    if (!onnx_samples_lead(b, &x, leading + 1))
        onnx_refuse_mixing(b);

    clift_matmul how = {
        .batches =
            onnx_shape(b, onnx_product(&dims, 0, leading) / (shared ? b->batch : 1), 1, 1).rows};
    const clift_value left = matrices(b, x, place, &how.transpose_a),
                      right = matrices(b, y, shared, &how.transpose_b);
    return onnx_from_graph(b, clift_build_matmul(b->graph, left, right, how), x.type, dims, place);
}

static onnx_dims without_axis(onnx_builder *b, const onnx_dims *dims, int axis)
{
    return onnx_splice_dims(b, dims, axis, axis + 1, (onnx_dims){0});
}

onnx_tensor onnx_matmul(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    onnx_require(b, x.dims.rank && y.dims.rank, "it cannot multiply scalars");
    if (x.dims.rank == 1 || y.dims.rank == 1) {
        const bool is_left = y.dims.rank > 1;
        const onnx_tensor z =
            is_left ? onnx_matmul(b, onnx_reshape(b, x, ONNX_DIMS(1, onnx_size(&x))), y)
                    : onnx_matmul(b, x, onnx_reshape(b, y, ONNX_DIMS(onnx_size(&y), 1)));
        return onnx_reshape(b, z, without_axis(b, &z.dims, z.dims.rank - 1 - is_left));
    }
    const int64_t *left = x.dims.sizes + x.dims.rank - 2, *right = y.dims.sizes + y.dims.rank - 2;
    onnx_require(b, left[1] == right[0], "the shapes %s and %s cannot be multiplied",
                 onnx_dims_text(&x.dims).text, onnx_dims_text(&y.dims).text);
    if (onnx_is_constant(&x) && !onnx_is_constant(&y))
        return onnx_transpose(b, onnx_matmul(b, onnx_transpose(b, y), onnx_transpose(b, x)));

    onnx_dims dims = onnx_common_dims(
        b, onnx_splice_dims(b, &x.dims, x.dims.rank - 2, x.dims.rank, ONNX_DIMS(left[0], 1)),
        onnx_splice_dims(b, &y.dims, y.dims.rank - 2, y.dims.rank, ONNX_DIMS(1, right[1])));
    return (onnx_is_constant(&y) && onnx_size(&y) == right[0] * right[1] ? dense : batched)(b, x, y,
                                                                                            dims);
}

static onnx_tensor matmul(onnx_builder *b)
{
    return onnx_matmul(b, onnx_input(b, 0), onnx_input(b, 1));
}

static onnx_tensor gemm(onnx_builder *b)
{
    onnx_tensor x = onnx_input(b, 0), y = onnx_input(b, 1);
    onnx_require(b, x.dims.rank == 2 && y.dims.rank == 2, "its inputs must be matrices");
    x = onnx_integer(b, "transA", 0) ? onnx_transpose(b, x) : x;
    y = onnx_integer(b, "transB", 0) ? onnx_transpose(b, y) : y;
    const onnx_tensor z = onnx_scale(b, onnx_matmul(b, x, y), onnx_number(b, "alpha", 1));
    return onnx_has_input(b, 2)
               ? onnx_add(b, z, onnx_scale(b, onnx_input(b, 2), onnx_number(b, "beta", 1)))
               : z;
}

const onnx_op onnx_product_ops[] = {
    {"Gemm", gemm, .attributes = "alpha beta transA transB"},
    {"MatMul", .build = matmul},
    {0},
};

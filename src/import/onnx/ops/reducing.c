/* Sums, means and maxima along axes. */
#include <float.h>

#include "import/onnx/algebra.h"
#include "import/onnx/ties.h"

enum { SUM, MEAN, MAXIMUM, MINIMUM, L1_NORM, SUM_OF_SQUARES, L2_NORM, LOG_SUM_EXP, PRODUCT };

enum { LONGEST_CUMULATIVE_SUM = 8192 };

static onnx_dims reduced(onnx_dims dims, unsigned axes)
{
    for (int axis = 0; axis < dims.rank; axis++)
        dims.sizes[axis] = axes >> axis & 1 ? 1 : dims.sizes[axis];
    return dims;
}

static int64_t terms(const onnx_tensor *x, unsigned axes)
{
    int64_t count = 1;
    for (int axis = 0; axis < x->dims.rank; axis++)
        count *= axes >> axis & 1 ? x->dims.sizes[axis] : 1;
    return count;
}

onnx_tensor onnx_sum(onnx_builder *b, onnx_tensor x, unsigned axes, double factor)
{
    const onnx_layout layout = onnx_layout_of(b, x, axes, ONNX_ON_ANY);
    const clift_value y =
        clift_build_sum(b->graph, onnx_to_layout(b, &layout, x),
                        clift_with_size(layout.shape, layout.along, 1), (float)factor);
    return onnx_from_layout(b, &layout, y, x.type, reduced(x.dims, axes));
}

static onnx_tensor maximum(onnx_builder *b, onnx_tensor x, unsigned axes)
{
    const onnx_layout layout = onnx_layout_of(b, x, axes, ONNX_ON_ROWS | ONNX_ON_COLUMNS);
    clift_window pool = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE};
    (layout.along == CLIFT_ROWS ? &pool.rows : &pool.columns)->taps =
        clift_axis_size(layout.shape, layout.along);
    return onnx_from_layout(b, &layout,
                            clift_build_max_pool(b->graph, onnx_to_layout(b, &layout, x), pool),
                            x.type, reduced(x.dims, axes));
}

static onnx_tensor log_sum_exp(onnx_builder *b, onnx_tensor x, unsigned axes)
{
    const onnx_layout layout = onnx_layout_of(b, x, axes, ONNX_ON_CHANNELS);
    return onnx_from_layout(b, &layout,
                            clift_build_log_sum_exp(b->graph, onnx_to_layout(b, &layout, x)),
                            x.type, reduced(x.dims, axes));
}

/* Exporters use it to count cells. */
static onnx_tensor product(onnx_builder *b, onnx_tensor x, unsigned axes)
{
    onnx_require(b, onnx_is_constant(&x), "its input must not depend on the inputs' values");
    const onnx_tensor y = onnx_copy(b, onnx_filled(b, x.type, reduced(x.dims, axes), 1)),
                      repeated = onnx_broadcast(b, y, x.dims);
    onnx_cursor from = onnx_cursor_of(&x), so_far = onnx_cursor_of(&repeated), to = so_far;
    onnx_charge(b, (double)onnx_size(&x));
    for (int64_t cell = onnx_size(&x); cell > 0; cell--)
        onnx_put(&to, onnx_convert(onnx_next(&so_far) * onnx_next(&from), x.type));
    return y;
}

static onnx_tensor reduce_axes(onnx_builder *b, onnx_tensor x, unsigned axes)
{
    const int kind = b->op->variant;
    onnx_require(b,
                 !onnx_info(x.type)->is_integer ||
                     (kind != MEAN && kind != L2_NORM && kind != LOG_SUM_EXP),
                 "it is not supported on integers");
    switch (kind) {
    case MAXIMUM:
        return maximum(b, x, axes);
    case MINIMUM:
        return onnx_scale(b, maximum(b, onnx_multiply(b, onnx_scalar(b, -1), x), axes), -1);
    case L1_NORM:
        return onnx_sum(b, onnx_absolute(b, x), axes, 1);
    case SUM_OF_SQUARES:
    case L2_NORM:
        return onnx_power(b, onnx_sum(b, onnx_power(b, x, 2), axes, 1), kind == L2_NORM ? 0.5f : 1);
    case LOG_SUM_EXP:
        return log_sum_exp(b, x, axes);
    case PRODUCT:
        return product(b, x, axes);
    case MEAN:
        return onnx_is_compared(b) ? onnx_divide(b, onnx_sum(b, x, axes, 1),
                                                 onnx_scalar(b, (double)terms(&x, axes)))
                                   : onnx_sum(b, x, axes, 1 / (double)terms(&x, axes));
    default:
        return onnx_sum(b, x, axes, 1);
    }
}

static onnx_tensor as_result(onnx_builder *b, onnx_tensor y, onnx_type type, onnx_dims in,
                             unsigned axes)
{
    onnx_dims dims = {0};
    for (int axis = 0; axis < in.rank; axis++)
        if (!(axes >> axis & 1) || onnx_integer(b, "keepdims", 1))
            onnx_append_dim(b, &dims, axes >> axis & 1 ? 1 : in.sizes[axis]);
    y.type = type;
    return onnx_reshape(b, y, dims);
}

static onnx_tensor reduce(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    unsigned axes = onnx_axis_bits(b, onnx_list_operand(b, 1, "axes"), x.dims.rank);
    if (!axes && !onnx_integer(b, "noop_with_empty_axes", 0))
        axes = onnx_axes_from(&x, 0);

    /* The extra axis gives the op one to work along, even if it has none. */
    const int rank = x.dims.rank;
    const onnx_tensor y =
        axes ? reduce_axes(b, x, axes)
             : reduce_axes(
                   b, onnx_reshape(b, x, onnx_splice_dims(b, &x.dims, rank, rank, ONNX_DIMS(1))),
                   1U << rank);
    return as_result(b, y, x.type, x.dims, axes);
}

/* The largest cells are marked with their distances from one end, and the farthest is taken. */
static onnx_tensor index_of_extreme(onnx_builder *b)
{
    const onnx_tensor x =
        onnx_multiply(b, onnx_scalar(b, b->op->variant == MINIMUM ? -1 : 1), onnx_input(b, 0));
    const int axis = onnx_axis(b, onnx_integer(b, "axis", 0), x.dims.rank);
    const bool takes_last = onnx_integer(b, "select_last_index", 0);
    const int64_t end = takes_last ? 0 : x.dims.sizes[axis], step = takes_last ? 1 : -1;
    onnx_grid distances = {.start = end};

    onnx_require(b, x.dims.sizes[axis] <= 1 << FLT_MANT_DIG, "its axis is too long");
    distances.steps[axis] = step;
    const onnx_tensor is_less = onnx_step(b, onnx_subtract(b, maximum(b, x, 1U << axis), x));
    const onnx_tensor marks = onnx_select(b, is_less, onnx_scalar(b, 0),
                                          onnx_grid_constant(b, ONNX_INT64, x.dims, &distances));
    const onnx_tensor index = onnx_add(
        b, onnx_scale(b, maximum(b, marks, 1U << axis), (double)step), onnx_scalar(b, (double)end));
    return as_result(b, index, ONNX_INT64, x.dims, 1U << axis);
}

static onnx_tensor global_pool(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return reduce_axes(b, x, onnx_axes_from(&x, onnx_axis(b, 2, x.dims.rank)));
}

/* A product with a triangle of ones. */
static onnx_tensor cumulative_sum(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const onnx_list given = onnx_list_input(b, 1, "axis");
    const int axis = onnx_axis(b, given.count == 1 ? given.values[0] : x.dims.rank, x.dims.rank),
              last = x.dims.rank - 1;
    onnx_require(b, x.dims.sizes[axis] <= LONGEST_CUMULATIVE_SUM,
                 "it runs along %lld cells, and at most %d are supported",
                 (long long)x.dims.sizes[axis], LONGEST_CUMULATIVE_SUM);
    const onnx_tensor later = onnx_lower_triangle(b, x.dims.sizes[axis], x.dims.sizes[axis],
                                                  -(onnx_integer(b, "exclusive", 0) != 0));
    const onnx_tensor y =
        onnx_matmul(b, onnx_move_axis(b, x, axis, last),
                    onnx_integer(b, "reverse", 0) ? later : onnx_transpose(b, later));
    return onnx_move_axis(b, y, last, axis);
}

#define ATTRIBUTES "axes keepdims noop_with_empty_axes"

const onnx_op onnx_reducing_ops[] = {
    {"ArgMax", index_of_extreme, "axis keepdims select_last_index", .variant = MAXIMUM},
    {"ArgMin", index_of_extreme, "axis keepdims select_last_index", .variant = MINIMUM},
    {"CumSum", cumulative_sum, .attributes = "exclusive reverse"},
    {"GlobalAveragePool", global_pool, .variant = MEAN},
    {"GlobalMaxPool", global_pool, .variant = MAXIMUM},
    {"ReduceL1", reduce, ATTRIBUTES, .variant = L1_NORM},
    {"ReduceL2", reduce, ATTRIBUTES, .variant = L2_NORM},
    {"ReduceLogSumExp", reduce, ATTRIBUTES, .variant = LOG_SUM_EXP},
    {"ReduceMax", reduce, ATTRIBUTES, .variant = MAXIMUM},
    {"ReduceMean", reduce, ATTRIBUTES, .variant = MEAN},
    {"ReduceMin", reduce, ATTRIBUTES, .variant = MINIMUM},
    {"ReduceProd", reduce, ATTRIBUTES, .variant = PRODUCT},
    {"ReduceSum", reduce, ATTRIBUTES, .variant = SUM},
    {"ReduceSumSquare", reduce, ATTRIBUTES, .variant = SUM_OF_SQUARES},
    {0},
};

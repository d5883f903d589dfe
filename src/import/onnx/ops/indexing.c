/* Ops that pick or replace cells by their indices. Either the indices or the cells must be
 * constants. */
#include <float.h>
#include <math.h>

#include "import/onnx/algebra.h"

static onnx_tensor gather(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return onnx_take(b, x, onnx_axis(b, onnx_integer(b, "axis", 0), x.dims.rank), onnx_input(b, 1));
}

static onnx_tensor flatten_leading(onnx_builder *b, onnx_tensor x, int axes)
{
    return onnx_reshape(
        b, x, onnx_splice_dims(b, &x.dims, 0, axes, ONNX_DIMS(onnx_product(&x.dims, 0, axes))));
}

/* The second input holds indices along one axis of x. This numbers the cells that they name. */
static onnx_tensor number_elements(onnx_builder *b, onnx_tensor x)
{
    const onnx_tensor indices = onnx_constant_input(b, 1, "indices");
    const int rank = x.dims.rank, axis = onnx_axis(b, onnx_integer(b, "axis", 0), rank);
    onnx_grid others = {0};

    onnx_require(b, indices.dims.rank == rank, "its indices must have the rank of its data");
    for (int other = 0; other < rank; other++) {
        onnx_require(b, other == axis || indices.dims.sizes[other] <= x.dims.sizes[other],
                     "its indices are larger than its data");
        others.steps[other] = other == axis ? 0 : onnx_product(&x.dims, other + 1, rank);
    }
    const onnx_tensor cells = onnx_new_constant(b, ONNX_INT64, indices.dims),
                      starts = onnx_grid_constant(b, ONNX_INT64, indices.dims, &others);
    onnx_cursor index = onnx_cursor_of(&indices), start = onnx_cursor_of(&starts),
                to = onnx_cursor_of(&cells);
    for (int64_t i = onnx_size(&cells); i > 0; i--)
        onnx_put(&to, onnx_next(&start) +
                          (double)(onnx_index(b, onnx_next_integer(&index), x.dims.sizes[axis]) *
                                   onnx_product(&x.dims, axis + 1, rank)));
    return cells;
}

static onnx_tensor gather_elements(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return onnx_take(b, flatten_leading(b, x, x.dims.rank), 0, number_elements(b, x));
}

/* The second input's last axis holds coordinates on the first `*axes` axes of x. This numbers the
 * cells that they name. */
static onnx_tensor number_coordinates(onnx_builder *b, const onnx_tensor *x, int *axes)
{
    const onnx_tensor coordinates = onnx_constant_input(b, 1, "indices");
    onnx_dims dims = coordinates.dims;
    onnx_require(b,
                 dims.rank-- && dims.sizes[dims.rank] >= 1 && dims.sizes[dims.rank] <= x->dims.rank,
                 "its indices do not fit its data");
    *axes = (int)dims.sizes[dims.rank];

    const onnx_tensor numbers = onnx_new_constant(b, ONNX_INT64, dims);
    onnx_cursor from = onnx_cursor_of(&coordinates), to = onnx_cursor_of(&numbers);
    for (int64_t i = onnx_size(&numbers); i > 0; i--) {
        int64_t number = 0;
        for (int axis = 0; axis < *axes; axis++)
            number = number * x->dims.sizes[axis] +
                     onnx_index(b, onnx_next_integer(&from), x->dims.sizes[axis]);
        onnx_put(&to, (double)number);
    }
    return numbers;
}

static onnx_tensor gather_nd(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    int axes;
    const onnx_tensor numbers = number_coordinates(b, &x, &axes);
    return onnx_take(b, flatten_leading(b, x, axes), 0, numbers);
}

/* Assignment to slices, as a choice between the data and the updates, each moved to its place. */
static onnx_tensor scatter(onnx_builder *b, onnx_tensor x, int axes, onnx_tensor numbers)
{
    const onnx_tensor data = flatten_leading(b, x, axes);
    const int64_t count = onnx_size(&numbers), size = data.dims.sizes[0];
    const onnx_tensor updates =
        onnx_reshape(b, onnx_input(b, 2), onnx_splice_dims(b, &data.dims, 0, 1, ONNX_DIMS(count)));
    const onnx_tensor sources = onnx_new_constant(b, ONNX_INT64, ONNX_DIMS(size)),
                      is_updated = onnx_new_constant(b, ONNX_BOOL, ONNX_DIMS(size));
    if (!count || !size)
        return x;

    /* A cell that is not updated takes its own sample's first update, which is then dropped. */
    const int64_t samples = count % b->batch || size % b->batch ? 1 : b->batch;
    onnx_cursor to = onnx_cursor_of(&sources), next = onnx_cursor_of(&numbers);
    for (int64_t cell = 0; cell < size; cell++)
        onnx_put(&to, (double)(int64_t)(cell / (size / samples) * (count / samples)));
    for (int64_t i = 0; i < count; i++) {
        const int64_t cell = onnx_next_integer(&next);
        onnx_put(&(onnx_cursor){&sources, .at = cell}, (double)i);
        onnx_put(&(onnx_cursor){&is_updated, .at = cell}, 1);
    }
    onnx_dims by_row = data.dims;
    for (int axis = 1; axis < by_row.rank; axis++)
        by_row.sizes[axis] = 1;
    return onnx_reshape(b,
                        onnx_select(b, onnx_reshape(b, is_updated, by_row),
                                    onnx_take(b, updates, 0, sources), data),
                        x.dims);
}

static onnx_tensor scatter_nd(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    int axes;
    const onnx_tensor numbers = number_coordinates(b, &x, &axes);
    return scatter(b, x, axes, numbers);
}

static onnx_tensor scatter_elements(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return scatter(b, x, x.dims.rank, number_elements(b, x));
}

/* A negative index counts from the end, and one that is out of range matches no class. */
static onnx_tensor one_hot(onnx_builder *b)
{
    onnx_tensor indices = onnx_input(b, 0);
    const onnx_tensor values = onnx_reshape(b, onnx_constant_input(b, 2, "values"), ONNX_DIMS(2));
    const double depth = trunc(onnx_number_input(b, 1, "depth", 0));
    const int rank = indices.dims.rank;

    onnx_require(b, depth >= 1 && depth <= 1 << FLT_MANT_DIG, "its depth must be from 1 to %d",
                 1 << FLT_MANT_DIG);
    indices = onnx_reshape(b, onnx_truncate(b, indices),
                           onnx_splice_dims(b, &indices.dims, rank, rank, ONNX_DIMS(1)));
    indices.type = ONNX_FLOAT;
    const onnx_tensor distance = onnx_subtract(
        b, indices,
        onnx_grid_constant(b, ONNX_INT64, ONNX_DIMS((int64_t)depth), &(onnx_grid){0, {1}}));
    const onnx_tensor is_off = onnx_step(
        b,
        onnx_absolute(b, onnx_multiply(b, distance, onnx_add(b, distance, onnx_scalar(b, depth)))));
    const onnx_tensor y = onnx_select(b, is_off, onnx_slice(b, values, 0, 0, 1, 1),
                                      onnx_slice(b, values, 0, 1, 1, 1));
    return onnx_move_axis(b, y, rank, onnx_axis(b, onnx_integer(b, "axis", -1), rank + 1));
}

static double is_not_positive(const double *x, const void *settings)
{
    (void)settings;
    return *x <= 0;
}

onnx_tensor onnx_lower_triangle(onnx_builder *b, int64_t rows, int64_t columns, int64_t shift)
{
    const onnx_tensor above =
        onnx_grid_constant(b, ONNX_INT64, ONNX_DIMS(rows, columns), &(onnx_grid){-shift, {-1, 1}});
    return onnx_map(b, ONNX_BOOL, &above, 1, is_not_positive, NULL);
}

static onnx_tensor triangle(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0), zero = onnx_filled(b, x.type, (onnx_dims){0}, 0);
    const int64_t *sizes = x.dims.sizes + onnx_axis(b, -2, x.dims.rank);
    const bool is_upper = onnx_integer(b, "upper", 1);
    const int64_t shift =
        (int64_t)fmax(-0x1p40, fmin(onnx_number_input(b, 1, "diagonal", 0), 0x1p40));
    return onnx_select(b, onnx_lower_triangle(b, sizes[0], sizes[1], shift - is_upper),
                       is_upper ? zero : x, is_upper ? x : zero);
}

const onnx_op onnx_indexing_ops[] = {
    {"Gather", gather, .attributes = "axis"},
    {"GatherElements", gather_elements, .attributes = "axis"},
    {"GatherND", gather_nd, .attributes = "batch_dims=0"},
    {"OneHot", one_hot, .attributes = "axis"},
    {"ScatterElements", scatter_elements, .attributes = "axis reduction=none"},
    {"ScatterND", scatter_nd, .attributes = "reduction=none"},
    {"Trilu", triangle, .attributes = "upper"},
    {0},
};

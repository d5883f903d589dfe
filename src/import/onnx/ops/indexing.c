/* Ops that pick or replace cells by their indices. Either the indices or the cells must be
 * constants. */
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

static double is_one_hot(const double *x, const void *depth)
{
    return trunc(x[0]) == x[1] || trunc(x[0]) == x[1] - *(const double *)depth;
}

/* Computed indices pick rows of a table, as in an embedding. */
static onnx_tensor one_hot(onnx_builder *b)
{
    const onnx_tensor indices = onnx_input(b, 0), values = onnx_constant_input(b, 2, "values");
    const double depth = trunc(onnx_number_input(b, 1, "depth", 0));
    onnx_require(b, depth >= 1 && depth <= CLIFT_MAX_CELLS && onnx_size(&values) == 2,
                 "its depth or its values are wrong");
    const onnx_tensor classes =
        onnx_grid_constant(b, ONNX_INT64, ONNX_DIMS((int64_t)depth), &(onnx_grid){0, {1}});
    const onnx_tensor ids = onnx_is_constant(&indices) ? indices : classes;
    const onnx_tensor pair[] = {
        onnx_reshape(b, ids,
                     onnx_splice_dims(b, &ids.dims, ids.dims.rank, ids.dims.rank, ONNX_DIMS(1))),
        classes};
    onnx_tensor y = onnx_take(b, onnx_reshape(b, values, ONNX_DIMS(2)), 0,
                              onnx_map(b, ONNX_BOOL, pair, 2, is_one_hot, &depth));
    if (!onnx_is_constant(&indices))
        y = onnx_take(b, y, 0, indices);
    return onnx_move_axis(b, y, indices.dims.rank,
                          onnx_axis(b, onnx_integer(b, "axis", -1), y.dims.rank));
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

/* Picking cells by their indices. Either the indices or the cells must be constants. */
#include <math.h>

#include "import/onnx/algebra.h"

static int64_t checked_index(onnx_builder *b, int64_t index, int64_t size)
{
    onnx_require(b, index >= -size && index < size, "the index %lld is outside an axis of %lld",
                 (long long)index, (long long)size);
    return index < 0 ? index + size : index;
}

onnx_tensor onnx_resample(onnx_builder *b, onnx_tensor x, int axis, int64_t size,
                          const clift_resampling_term *terms, size_t count)
{
    const onnx_layout layout = onnx_layout_of(b, x, 1U << axis, ONNX_ON_ANY);
    const clift_value y =
        clift_build_resample(b->graph, onnx_to_layout(b, &layout, x), layout.along,
                             onnx_shape(b, size, 1, 1).rows, terms, count);
    x.dims.sizes[axis] = size;
    return onnx_from_layout(b, &layout, y, x.type, x.dims);
}

/* Whether a view can stand for the indices: they lie inside the axis, and repeat only by steps of
 * 0. */
static bool suits_view(const onnx_grid *grid, const onnx_dims *dims, int64_t size)
{
    clift_strides written = {0};
    int64_t lowest = grid->start, highest = grid->start;
    for (int axis = 0; axis < dims->rank; axis++) {
        const int64_t reach = (dims->sizes[axis] - 1) * grid->steps[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
        if (reach)
            written.axes[written.count++] =
                (clift_stride){(int)dims->sizes[axis], 0, (int)grid->steps[axis]};
    }
    if (lowest < 0 || highest >= size || size > CLIFT_MAX_CELLS)
        return false;
    written = clift_tidy_strides(written);
    return clift_strides_nest(&written);
}

static onnx_tensor take_constants(onnx_builder *b, onnx_tensor x, int axis, onnx_tensor indices)
{
    onnx_dims dims = x.dims;
    dims.sizes[axis] = onnx_size(&indices);
    const onnx_tensor y = onnx_new_constant(b, x.type, dims);
    onnx_cursor next = onnx_cursor_of(&indices);
    x = onnx_copy(b, x); /* once, and not for each slice */
    for (int64_t i = 0; i < dims.sizes[axis]; i++) {
        const onnx_tensor cells = onnx_slice(
                              b, x, axis,
                              checked_index(b, onnx_next_integer(&next), x.dims.sizes[axis]), 1, 1),
                          place = onnx_slice(b, y, axis, i, 1, 1);
        onnx_cursor from = onnx_cursor_of(&cells), to = onnx_cursor_of(&place);
        for (int64_t cell = onnx_size(&cells); cell > 0; cell--)
            onnx_put(&to, onnx_next(&from));
    }
    return y;
}

static onnx_tensor take_values(onnx_builder *b, onnx_tensor x, int axis, onnx_tensor indices)
{
    const int count = onnx_shape(b, onnx_size(&indices), 1, 1).rows;
    clift_resampling_term *terms = onnx_allocate(b, count, sizeof *terms);
    onnx_cursor next = onnx_cursor_of(&indices);
    for (int i = 0; i < count; i++)
        terms[i] = (clift_resampling_term){
            i, (int)checked_index(b, onnx_next_integer(&next), x.dims.sizes[axis]), 1};
    return onnx_resample(b, x, axis, count, terms, count);
}

static double if_not_negative(const double *index, const void *settings)
{
    (void)settings;
    return *index < 0 ? INFINITY : *index;
}

/* Exporters index flattened batches. Each sample must then pick the same cells of its own. */
static onnx_tensor take_within_samples(onnx_builder *b, onnx_tensor x, int axis,
                                       onnx_tensor indices)
{
    const int64_t each = x.dims.sizes[axis] / b->batch;
    if (onnx_sample_place(&x) != onnx_product(&x.dims, 0, axis) || !indices.dims.rank ||
        indices.dims.sizes[0] % b->batch)
        onnx_refuse_mixing(b);
    onnx_dims dims = onnx_splice_dims(b, &indices.dims, 0, 1,
                                      ONNX_DIMS(b->batch, indices.dims.sizes[0] / b->batch));
    const onnx_tensor starts = onnx_grid_constant(b, ONNX_INT64, dims, &(onnx_grid){0, {-each}});
    indices = onnx_one_sample(b, onnx_add(b, starts, onnx_reshape(b, indices, dims)), 1);
    indices = onnx_reshape(b, indices, onnx_splice_dims(b, &dims, 0, 1, (onnx_dims){0}));

    onnx_grid grid;
    if (!onnx_is_grid(b, indices, &grid) || !suits_view(&grid, &indices.dims, each))
        indices = onnx_map(b, ONNX_DOUBLE, &indices, 1, if_not_negative, NULL);
    return onnx_take(
        b,
        onnx_reshape(b, x, onnx_splice_dims(b, &x.dims, axis, axis + 1, ONNX_DIMS(b->batch, each))),
        axis + 1, indices);
}

static onnx_tensor embed(onnx_builder *b, onnx_tensor table, int axis, onnx_tensor indices)
{
    onnx_require(b, onnx_is_constant(&table),
                 "its data and its indices must not both depend on the inputs' values");
    const int64_t entries = table.dims.sizes[axis],
                  width = onnx_size(&table) / CLIFT_MAX(entries, 1);
    const clift_shape rows = onnx_shape(b, entries, 1, width);
    const int64_t place = onnx_sample_place(&indices), count = onnx_size(&indices);
    const clift_value x =
        onnx_to_graph(b, indices, place, onnx_shape(b, count / (place ? b->batch : 1), 1, 1));
    const float *weights = onnx_weights(b, onnx_move_axis(b, table, axis, 0), onnx_size(&table));
    const int64_t outer = onnx_product(&table.dims, 0, axis);
    const clift_value y = clift_build_embedding(b->graph, x, weights, rows.rows, rows.channels);
    return onnx_move_axis(
        b, onnx_from_graph(b, y, table.type, ONNX_DIMS(count, outer, width / outer), place), 0, 1);
}

onnx_tensor onnx_take(onnx_builder *b, onnx_tensor x, int axis, onnx_tensor indices)
{
    const onnx_dims dims = onnx_splice_dims(b, &x.dims, axis, axis + 1, indices.dims);
    const int64_t size = x.dims.sizes[axis];
    onnx_grid grid;

    onnx_check_dims(b, &dims);
    if (onnx_product(&dims, 0, dims.rank) == 0)
        return onnx_filled(b, x.type, dims, 0);
    if (!onnx_is_constant(&indices))
        return onnx_reshape(b, embed(b, x, axis, indices), dims);
    if (!onnx_samples_lead(b, &x, axis) && onnx_samples_lead(b, &x, axis + 1))
        return onnx_reshape(b, take_within_samples(b, x, axis, indices), dims);
    if (onnx_is_grid(b, indices, &grid)) {
        grid.start += grid.start < 0 && onnx_size(&indices) == 1 ? size : 0;
        if (suits_view(&grid, &indices.dims, size))
            return onnx_restride(b, x, axis, grid.start, indices.dims, grid.steps);
    }
    return onnx_reshape(
        b, (onnx_is_constant(&x) ? take_constants : take_values)(b, x, axis, indices), dims);
}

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

static onnx_tensor gather_elements(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0), indices = onnx_constant_input(b, 1, "indices");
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
                          (double)(checked_index(b, onnx_next_integer(&index), x.dims.sizes[axis]) *
                                   onnx_product(&x.dims, axis + 1, rank)));
    return onnx_take(b, flatten_leading(b, x, rank), 0, cells);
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
                     checked_index(b, onnx_next_integer(&from), x->dims.sizes[axis]);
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
static onnx_tensor scatter_nd(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    int axes;
    const onnx_tensor numbers = number_coordinates(b, &x, &axes),
                      data = flatten_leading(b, x, axes);
    const int64_t count = onnx_size(&numbers), size = data.dims.sizes[0];
    const onnx_tensor updates =
        onnx_reshape(b, onnx_input(b, 2), onnx_splice_dims(b, &data.dims, 0, 1, ONNX_DIMS(count)));
    const onnx_tensor sources = onnx_new_constant(b, ONNX_INT64, ONNX_DIMS(size)),
                      is_updated = onnx_new_constant(b, ONNX_BOOL, ONNX_DIMS(size));
    if (!count)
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
    {"ScatterND", scatter_nd, .attributes = "reduction=none"},
    {"Trilu", triangle, .attributes = "upper"},
    {0},
};

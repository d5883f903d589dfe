/* Taking the cells of an axis by their indices: as a view, a resampling or an embedding. */
#include <math.h>

#include "import/onnx/algebra.h"

int64_t onnx_index(onnx_builder *b, int64_t index, int64_t size)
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
                              onnx_index(b, onnx_next_integer(&next), x.dims.sizes[axis]), 1, 1),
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
            i, (int)onnx_index(b, onnx_next_integer(&next), x.dims.sizes[axis]), 1};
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

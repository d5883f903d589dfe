/* Concatenation and padding. */
#include "import/onnx/algebra.h"

static onnx_dims with_size(onnx_dims dims, int axis, int64_t size)
{
    dims.sizes[axis] = size;
    return dims;
}

static onnx_tensor join_constants(onnx_builder *b, const onnx_tensor *parts, int count, int axis,
                                  onnx_dims dims)
{
    const onnx_tensor whole = onnx_new_constant(b, parts->type, dims);
    int64_t start = 0;
    for (const onnx_tensor *part = parts; part < parts + count; start += part++->dims.sizes[axis]) {
        const onnx_tensor place = onnx_slice(b, whole, axis, start, part->dims.sizes[axis], 1);
        onnx_cursor from = onnx_cursor_of(part), to = onnx_cursor_of(&place);
        for (int64_t cell = onnx_size(part); cell > 0; cell--)
            onnx_put(&to, onnx_next(&from));
    }
    return whole;
}

/* Halves are joined, so that a value is copied only once for each level. Zeros are just padding. */
static clift_value join_values(onnx_builder *b, const onnx_layout *layout, const onnx_tensor *parts,
                               int count, int axis)
{
    if (count == 1)
        return onnx_to_layout(b, layout, *parts);
    if (onnx_is_zeros(b, parts))
        return clift_build_pad_axis(b->graph, join_values(b, layout, parts + 1, count - 1, axis),
                                    layout->along, (clift_margin){(int)parts->dims.sizes[axis], 0});
    if (onnx_is_zeros(b, &parts[count - 1]))
        return clift_build_pad_axis(b->graph, join_values(b, layout, parts, count - 1, axis),
                                    layout->along,
                                    (clift_margin){0, (int)parts[count - 1].dims.sizes[axis]});
    const clift_value first = join_values(b, layout, parts, count / 2, axis);
    return clift_build_concatenate(
        b->graph, first, join_values(b, layout, parts + count / 2, count - count / 2, axis),
        layout->along);
}

/* The cells of an axis from its loop over the samples inward; or 1 if that is in another axis. */
static int64_t batch_cells(const onnx_builder *b, const onnx_tensor *x, int axis)
{
    if (onnx_samples_lead(b, x, axis) || !onnx_samples_lead(b, x, axis + 1))
        return 1;
    return onnx_product(&x->dims, 0, axis + 1) / onnx_sample_place(x);
}

/* Along the samples' axis, whole batches are joined, as when a model stacks both strands. */
static onnx_tensor join_tensors(onnx_builder *b, onnx_tensor *parts, int count, int axis,
                                onnx_dims dims)
{
    const int leader = onnx_leader(parts, count);
    const int64_t inner = batch_cells(b, &parts[leader], axis);
    for (onnx_tensor *part = parts; part < parts + count; part++) {
        if (part->dims.sizes[axis] % inner)
            onnx_refuse_mixing(b);
        *part = onnx_reshape(b, *part,
                             onnx_splice_dims(b, &part->dims, axis, axis + 1,
                                              ONNX_DIMS(part->dims.sizes[axis] / inner, inner)));
    }
    const onnx_layout layout = onnx_layout_of(b, parts[leader], 1U << axis, ONNX_ON_ANY);
    const clift_value joined = join_values(b, &layout, parts, count, axis);
    return onnx_reshape(b,
                        onnx_from_layout(b, &layout, joined, parts[leader].type,
                                         with_size(layout.dims, axis, dims.sizes[axis] / inner)),
                        dims);
}

onnx_tensor onnx_concatenate(onnx_builder *b, const onnx_tensor *parts, int count, int axis)
{
    onnx_tensor *filled = onnx_allocate(b, count, sizeof *filled);
    onnx_dims dims = with_size(parts->dims, axis, 0);
    int kept = 0;

    for (const onnx_tensor *part = parts; part < parts + count; part++) {
        bool matches = part->dims.rank == dims.rank;
        for (int other = 0; matches && other < dims.rank; other++)
            matches = other == axis || part->dims.sizes[other] == dims.sizes[other];
        onnx_require(b, matches, "the shapes %s and %s do not match",
                     onnx_dims_text(&parts->dims).text, onnx_dims_text(&part->dims).text);
        dims.sizes[axis] += part->dims.sizes[axis];
        if (onnx_size(part))
            filled[kept++] = *part;
    }
    onnx_require(b, dims.sizes[axis] <= CLIFT_MAX_CELLS, "the result is too large");
    if (kept <= 1)
        return kept ? *filled : onnx_filled(b, parts->type, dims, 0);
    return onnx_is_constant(&filled[onnx_leader(filled, kept)])
               ? join_constants(b, filled, kept, axis, dims)
               : join_tensors(b, filled, kept, axis, dims);
}

static onnx_tensor concat(onnx_builder *b)
{
    const int count = (int)b->node->n_inputs, rank = onnx_input(b, 0).dims.rank;
    onnx_tensor *parts = onnx_allocate(b, count, sizeof *parts);
    for (int i = 0; i < count; i++)
        parts[i] = onnx_input(b, i);
    return onnx_concatenate(b, parts, count, onnx_axis(b, onnx_integer(b, "axis", rank), rank));
}

static onnx_tensor pad_with(onnx_builder *b, onnx_tensor x, int axis, int64_t before, int64_t after,
                            double value)
{
    const onnx_tensor parts[] = {onnx_filled(b, x.type, with_size(x.dims, axis, before), value), x,
                                 onnx_filled(b, x.type, with_size(x.dims, axis, after), value)};
    return onnx_concatenate(b, parts, CLIFT_COUNT(parts), axis);
}

onnx_tensor onnx_pad(onnx_builder *b, onnx_tensor x, int axis, int64_t before, int64_t after)
{
    return pad_with(b, x, axis, before, after, 0);
}

enum { CONSTANT, REFLECT, EDGE, WRAP }; /* Pad's modes */

/* The cell that padding copies to `index`, which may lie outside the axis. */
static int64_t copied_cell(int mode, int64_t index, int64_t size)
{
    if (mode == EDGE)
        return CLIFT_MAX(0, CLIFT_MIN(index, size - 1));
    const int64_t period = mode == WRAP ? size : CLIFT_MAX(2 * size - 2, 1);
    index = (index % period + period) % period;
    return index < size ? index : period - index;
}

static onnx_tensor pad_axis(onnx_builder *b, onnx_tensor x, int axis, int64_t before, int64_t after)
{
    const int64_t start = CLIFT_MAX(-before, 0),
                  size = x.dims.sizes[axis] - start - CLIFT_MAX(-after, 0);
    onnx_require(b, size >= 0, "it crops more than there is");
    x = onnx_slice(b, x, axis, start, size, 1);
    before = CLIFT_MAX(before, 0);
    after = CLIFT_MAX(after, 0);
    if (!before && !after)
        return x;
    const int mode = onnx_choice(b, "mode");
    if (mode == CONSTANT)
        return pad_with(b, x, axis, before, after, onnx_number_input(b, 2, "value", 0));

    onnx_require(b, size, "it works on an empty tensor");
    const onnx_tensor indices = onnx_new_constant(b, ONNX_INT64, ONNX_DIMS(before + size + after));
    onnx_cursor to = onnx_cursor_of(&indices);
    for (int64_t index = -before; index < size + after; index++)
        onnx_put(&to, (double)copied_cell(mode, index, size));
    return onnx_take(b, x, axis, indices);
}

static onnx_tensor pad(onnx_builder *b)
{
    onnx_tensor x = onnx_input(b, 0);
    const onnx_list pads = onnx_list_input(b, 1, "pads"), axes = onnx_list_operand(b, 3, "axes");
    const int count = axes.count ? axes.count : x.dims.rank;
    onnx_require(b, pads.count == 2 * count, "it needs two pads for each axis");
    for (int i = 0; i < count; i++)
        x = pad_axis(b, x, onnx_axis(b, axes.count ? axes.values[i] : i, x.dims.rank),
                     pads.values[i], pads.values[count + i]);
    return x;
}

const onnx_op onnx_joining_ops[] = {
    {"Concat", concat, .attributes = "axis"},
    {"Pad", pad, .attributes = "mode=constant|reflect|edge|wrap"},
    {0},
};

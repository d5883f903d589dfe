#include "import/onnx/layout.h"

#include <stdlib.h>

#include "import/onnx/constant.h"

clift_shape onnx_shape(onnx_builder *b, int64_t rows, int64_t columns, int64_t channels)
{
    onnx_require(b, rows > 0 && columns > 0 && channels > 0, "it works on an empty tensor");
    onnx_require(b, (double)rows * (double)columns * (double)channels <= CLIFT_MAX_CELLS,
                 "a tensor would hold over %d values for one sample", CLIFT_MAX_CELLS);
    return (clift_shape){(int)rows, (int)columns, 1, (int)channels};
}

/* @param x a constant whose second axis is the samples. */
static onnx_tensor shared_by_samples(onnx_builder *b, onnx_tensor x)
{
    const onnx_by_axis split = onnx_split_loops(b, x);
    const onnx_tensor first = onnx_slice(b, split.tensor, 1, 0, 1, 1);
    const bool is_repeated =
        split.first[2] - split.first[1] == 1 && split.tensor.loops[split.first[1]].stride == 0;
    if (!is_repeated && !onnx_are_equal(b, x, onnx_broadcast(b, first, x.dims)))
        onnx_refuse_mixing(b);
    return first;
}

onnx_tensor onnx_one_sample(onnx_builder *b, onnx_tensor x, int64_t place)
{
    const int64_t size = onnx_size(&x) / (place ? b->batch : 1);
    if (place && onnx_is_constant(&x))
        x = shared_by_samples(b, onnx_reshape(b, x, ONNX_DIMS(place, b->batch, size / place)));
    else if (onnx_sample_place(&x) != place)
        onnx_refuse_mixing(b);

    int kept = 0;
    for (int i = 0; i < x.loop_count; i++)
        if (x.loops[i].stride != ONNX_SAMPLES)
            x.loops[kept++] = x.loops[i];
    x.loop_count = kept;
    x.dims = ONNX_DIMS(size);
    return x;
}

/* A constant node has each cell once, however often the view repeats it. */
static onnx_tensor constant_to_graph(onnx_builder *b, onnx_tensor x, int channels)
{
    onnx_tensor stored = x;
    int64_t count = 1;
    for (int i = x.loop_count - 1; i >= 0; i--) {
        x.loops[i].stride = x.loops[i].stride ? count : 0;
        count *= stored.loops[i].extent = x.loops[i].stride ? x.loops[i].extent : 1;
    }
    if (count % channels || (x.loop_count && !x.loops[x.loop_count - 1].stride))
        channels = 1;
    const clift_shape shape = onnx_shape(b, count / channels, 1, channels);
    x.value = clift_build_constant(b->graph, shape, onnx_weights(b, stored, count));
    x.offset = 0;
    return x;
}

clift_value onnx_to_graph(onnx_builder *b, onnx_tensor x, int64_t place, clift_shape shape)
{
    x = onnx_one_sample(b, x, place);
    if (onnx_size(&x) != clift_cells(shape))
        onnx_refuse_mixing(b);
    if (onnx_is_constant(&x))
        x = constant_to_graph(b, x, shape.channels);

    clift_strides strides = {.from = (int)x.offset, .count = x.loop_count};
    for (int i = x.loop_count - 1, step = 1; i >= 0; step *= (int)x.loops[i--].extent)
        strides.axes[i] = (clift_stride){(int)x.loops[i].extent, (int)x.loops[i].stride, step};
    const clift_value value = clift_build_rearrange(b->graph, x.value, shape, strides);
    onnx_check_graph(b);
    return value;
}

onnx_tensor onnx_from_graph(onnx_builder *b, clift_value value, onnx_type type, onnx_dims dims,
                            int64_t place)
{
    onnx_check_graph(b);
    onnx_tensor x = onnx_row_major(b, type, dims, place);
    if (onnx_size(&x) != clift_cells(clift_graph_shape(b->graph, value)) * (place ? b->batch : 1))
        onnx_refuse_mixing(b);
    x.value = value;
    return x;
}

onnx_tensor onnx_copy(onnx_builder *b, onnx_tensor x)
{
    if (onnx_is_constant(&x))
        return onnx_convert_constant(b, x, x.type);
    const int64_t place = onnx_sample_place(&x), size = onnx_size(&x) / (place ? b->batch : 1);
    const int64_t last = x.dims.rank ? x.dims.sizes[x.dims.rank - 1] : 1,
                  channels = size % last ? 1 : last;
    const clift_value value =
        onnx_to_graph(b, x, place, onnx_shape(b, size / channels, 1, channels));
    return onnx_from_graph(b, value, x.type, x.dims, place);
}

static bool is_own(const onnx_layout *layout, int part)
{
    return layout->axes >> layout->axis_of[part] & 1;
}

/* Stands for the stride of a part that goes outside all others, but inside the samples. */
#define OUTERMOST (ONNX_SAMPLES - 1)

/* Cuts the tensor into parts, and gives each one's stride. A part that is repeated, or is a single
 * cell, has none. It becomes the channels if the stored tensor has only one, and otherwise goes
 * outermost. */
static void find_parts(onnx_builder *b, const onnx_by_axis *x, bool has_one_channel,
                       onnx_layout *layout, int64_t *strides)
{
    const int64_t none = has_one_channel ? 0 : OUTERMOST;
    for (int axis = 0; axis < layout->dims.rank; axis++) {
        const bool own = layout->axes >> axis & 1;
        const int first = layout->parts.rank;
        if (own) {
            onnx_append_dim(b, &layout->parts, layout->dims.sizes[axis]);
            strides[first] = none;
        }
        for (int i = x->first[axis]; i < x->first[axis + 1]; i++) {
            const onnx_loop loop = x->tensor.loops[i];
            if (own && loop.stride == ONNX_SAMPLES)
                onnx_refuse_mixing(b);
            if (!own)
                onnx_append_dim(b, &layout->parts, loop.extent);
            strides[layout->parts.rank - 1] = loop.stride ? llabs(loop.stride) : none;
            layout->has_samples |= loop.stride == ONNX_SAMPLES;
        }
        for (int part = first; part < layout->parts.rank; part++)
            layout->axis_of[part] = axis;
    }
}

/* By falling stride; but the op's own parts lie together, at `own_stride` among the others. */
static void sort_parts(onnx_layout *layout, const int64_t *strides, int64_t own_stride)
{
    for (int part = 0; part < layout->parts.rank; part++) {
        int place = part;
        for (; place > 0; place--) {
            const int other = layout->order[place - 1];
            const bool own = is_own(layout, part), other_own = is_own(layout, other);
            const bool goes_before = own == other_own ? strides[part] > strides[other]
                                     : own            ? own_stride > strides[other]
                                                      : strides[part] >= own_stride;
            if (!goes_before)
                break;
            layout->order[place] = other;
        }
        layout->order[place] = part;
    }
}

/* The cells of one sample outside the op's own parts, in them, and inside them. */
typedef struct {
    int64_t outer, own, inner;
} extents;

static extents extents_of(const onnx_layout *layout)
{
    extents sizes = {1, 1, 1};
    bool is_past = false;
    for (int i = layout->has_samples; i < layout->parts.rank; i++) {
        const int part = layout->order[i];
        is_past |= is_own(layout, part);
        *(is_own(layout, part) ? &sizes.own
          : is_past            ? &sizes.inner
                               : &sizes.outer) *= layout->parts.sizes[part];
    }
    return sizes;
}

static bool has_extents(clift_shape shape, clift_axis along, extents sizes)
{
    const int outer =
        along == CLIFT_ROWS ? 1 : shape.rows * (along == CLIFT_COLUMNS ? 1 : shape.columns);
    return outer == sizes.outer && clift_axis_size(shape, along) == sizes.own &&
           clift_cells(shape) == sizes.outer * sizes.own * sizes.inner;
}

/* It prefers the stored shape. @return false if no allowed axis fits the order of the parts. */
static bool choose_shape(onnx_builder *b, onnx_layout *layout, clift_shape stored, unsigned allowed)
{
    const extents n = extents_of(layout);
    layout->shape = stored;
    for (int along = CLIFT_CHANNELS; along >= CLIFT_ROWS; along--)
        if (allowed >> along & 1 && has_extents(stored, layout->along = along, n))
            return true;

    const bool as_rows = allowed & ONNX_ON_ROWS && n.outer == 1,
               as_channels = allowed & ONNX_ON_CHANNELS && n.inner == 1;
    layout->along = as_channels && !(as_rows && stored.channels == 1) ? CLIFT_CHANNELS
                    : as_rows                                         ? CLIFT_ROWS
                                                                      : CLIFT_COLUMNS;
    layout->shape = layout->along == CLIFT_CHANNELS ? onnx_shape(b, n.outer, 1, n.own)
                    : layout->along == CLIFT_ROWS   ? onnx_shape(b, n.own, 1, n.inner)
                                                    : onnx_shape(b, n.outer, n.own, n.inner);
    return allowed >> layout->along & 1;
}

static clift_shape elementwise_shape(onnx_builder *b, const onnx_layout *layout, clift_shape stored)
{
    const int64_t cells = extents_of(layout).outer;
    if (cells == clift_cells(stored))
        return stored;
    const bool is_cropped_track = stored.channels == 1 && cells < clift_cells(stored);
    const int64_t channels = cells == 1 || is_cropped_track
                                 ? 1
                                 : layout->parts.sizes[layout->order[layout->parts.rank - 1]];
    return onnx_shape(b, cells / channels, 1, channels);
}

onnx_layout onnx_layout_of(onnx_builder *b, onnx_tensor x, unsigned axes, unsigned allowed)
{
    onnx_require(b, onnx_size(&x), "it works on an empty tensor");
    const onnx_by_axis split = onnx_split_loops(b, x);
    const clift_shape stored =
        clift_graph_shape(b->graph, onnx_is_constant(&x) ? CLIFT_NO_VALUE : split.tensor.value);
    onnx_layout layout = {.dims = x.dims, .axes = axes, .along = CLIFT_CHANNELS};
    int64_t strides[ONNX_MAX_RANK] = {0}, own_stride = OUTERMOST;

    find_parts(b, &split, stored.channels == 1, &layout, strides);
    for (int part = 0; part < layout.parts.rank; part++)
        if (is_own(&layout, part))
            own_stride = CLIFT_MIN(own_stride, strides[part]);
    sort_parts(&layout, strides, own_stride);
    if (!axes) {
        layout.shape = elementwise_shape(b, &layout, stored);
    } else if (!choose_shape(b, &layout, stored, allowed)) {
        sort_parts(&layout, strides, -1);
        choose_shape(b, &layout, stored, allowed);
    }
    return layout;
}

static onnx_dims parts_of(onnx_builder *b, const onnx_layout *layout, const onnx_dims *dims)
{
    onnx_dims parts = layout->parts;
    bool matches = dims->rank == layout->dims.rank;
    for (int axis = 0; matches && axis < dims->rank; axis++)
        matches = layout->axes >> axis & 1 || dims->sizes[axis] == layout->dims.sizes[axis];
    onnx_require(b, matches, "the shapes %s and %s do not match",
                 onnx_dims_text(&layout->dims).text, onnx_dims_text(dims).text);
    for (int part = 0; part < parts.rank; part++)
        if (is_own(layout, part))
            parts.sizes[part] = dims->sizes[layout->axis_of[part]];
    return parts;
}

onnx_tensor onnx_in_order(onnx_builder *b, const onnx_layout *layout, onnx_tensor x)
{
    x = onnx_reshape(b, x, parts_of(b, layout, &x.dims));
    return onnx_one_sample(b, onnx_permute(b, x, layout->order), layout->has_samples);
}

clift_value onnx_to_layout(onnx_builder *b, const onnx_layout *layout, onnx_tensor x)
{
    const onnx_tensor cells = onnx_in_order(b, layout, x);
    const int others = clift_cells(clift_with_size(layout->shape, layout->along, 1));
    const clift_shape flat = onnx_shape(b, 1, 1, onnx_size(&cells));
    return onnx_to_graph(b, cells, 0,
                         clift_with_size(layout->shape, layout->along, flat.channels / others));
}

onnx_tensor onnx_from_layout(onnx_builder *b, const onnx_layout *layout, clift_value value,
                             onnx_type type, onnx_dims dims)
{
    const onnx_dims parts = parts_of(b, layout, &dims);
    onnx_dims sorted = parts;
    int places[ONNX_MAX_RANK] = {0};
    for (int i = 0; i < parts.rank; i++) {
        sorted.sizes[i] = parts.sizes[layout->order[i]];
        places[layout->order[i]] = i;
    }
    return onnx_reshape(
        b, onnx_permute(b, onnx_from_graph(b, value, type, sorted, layout->has_samples), places),
        dims);
}

static int64_t distinct_cells(const onnx_tensor *x)
{
    int64_t count = !onnx_is_constant(x);
    for (int i = 0; i < x->loop_count; i++)
        count *= x->loops[i].stride ? x->loops[i].extent : 1;
    return count;
}

int onnx_leader(const onnx_tensor *tensors, int count)
{
    int leader = 0;
    for (int i = 1; i < count; i++)
        if (distinct_cells(&tensors[i]) > distinct_cells(&tensors[leader]))
            leader = i;
    return leader;
}

/* Convolutions and pools, on tensors of (batch, channels, one or two more axes). */
#include "graph/op.h"
#include "import/onnx/algebra.h"

enum { MOST_AXES = 2 };
enum { AVERAGE, MAXIMUM }; /* the variants of a pool */

typedef struct {
    onnx_tensor x;
    int axes;
    clift_slide slides[MOST_AXES];
} sliding;

static int setting(onnx_builder *b, const char *name, int count, int index, int otherwise)
{
    const onnx_list list = onnx_integers(b, name);
    onnx_require(b, !list.count || list.count == count, "its %s do not fit its input", name);
    return list.count ? (int)list.values[index] : otherwise;
}

static bool pads_to_same(onnx_builder *b)
{
    return clift_has_prefix(onnx_text(b, "auto_pad", ""), "SAME");
}

static clift_margin share_padding(onnx_builder *b, int64_t total, bool more_after)
{
    onnx_require(b, total >= -CLIFT_MAX_CELLS && total <= CLIFT_MAX_CELLS,
                 "its padding is too large");
    const int less = (int)(total >= 0 ? total / 2 : (total - 1) / 2), more = (int)total - less;
    return more_after ? (clift_margin){less, more} : (clift_margin){more, less};
}

/* @param weights null for a pool. */
static sliding read_windows(onnx_builder *b, const onnx_tensor *weights)
{
    sliding s = {.x = onnx_input(b, 0)};
    s.axes = s.x.dims.rank - 2;
    onnx_require(b, s.axes >= 1 && s.axes <= MOST_AXES, "windows of %d axes are not supported",
                 s.axes);
    onnx_require(b, !weights || weights->dims.rank == s.x.dims.rank,
                 "its weights do not fit its input");
    onnx_shape(b, onnx_product(&s.x.dims, 2, s.x.dims.rank), 1, s.x.dims.sizes[1]);
    if (weights)
        onnx_shape(b, onnx_size(weights), 1, 1);

    for (int i = 0; i < s.axes; i++) {
        clift_slide *slide = &s.slides[i];
        *slide = (clift_slide){
            weights ? (int)weights->dims.sizes[2 + i] : setting(b, "kernel_shape", s.axes, i, 0),
            setting(b, "strides", s.axes, i, 1),
            setting(b, "dilations", s.axes, i, 1),
            {setting(b, "pads", 2 * s.axes, i, 0), setting(b, "pads", 2 * s.axes, s.axes + i, 0)}};
        onnx_require(b,
                     slide->taps > 0 && slide->stride > 0 && slide->dilation > 0 &&
                         slide->margin.before >= 0 && slide->margin.after >= 0,
                     "its sizes, strides and dilations must be positive");
        onnx_require(b,
                     (int64_t)slide->taps * slide->dilation + slide->margin.before +
                             slide->margin.after <
                         CLIFT_MAX_CELLS / 2,
                     "its window is too large");
    }
    return s;
}

static sliding read_padded_windows(onnx_builder *b, const onnx_tensor *weights)
{
    sliding s = read_windows(b, weights);
    for (int i = 0; pads_to_same(b) && i < s.axes; i++) {
        const int64_t size = s.x.dims.sizes[2 + i], stride = s.slides[i].stride;
        const int64_t covered =
            (CLIFT_CEIL_DIV(size, stride) - 1) * stride + clift_slide_extent(s.slides[i]);
        s.slides[i].margin = share_padding(b, CLIFT_MAX(covered - size, 0),
                                           onnx_text_is(b, "auto_pad", "SAME_UPPER"));
    }
    return s;
}

typedef clift_value window_op(clift_graph *graph, clift_value x, clift_conv conv);

/* The graph's rows and columns are two of these axes: the stacked batches, and the windows' own.
 * Any other must be a single cell. */
static onnx_tensor slide_at_once(onnx_builder *b, const sliding *s, window_op *op, clift_conv conv)
{
    onnx_tensor x = onnx_move_axis(b, s->x, 1, 1 + s->axes);
    const int64_t place = onnx_sample_place(&x);
    clift_slide *slides[] = {&conv.rows, &conv.columns};
    int64_t sizes[] = {1, 1};
    int axes[] = {0, 0}, used = 0;

    conv.rows = conv.columns = CLIFT_NO_SLIDE;
    for (int axis = 0; axis <= s->axes; axis++) {
        const clift_slide own = axis ? s->slides[axis - 1] : CLIFT_NO_SLIDE;
        const int64_t size = x.dims.sizes[axis] / (!axis && place ? b->batch : 1);
        if (size == 1 && clift_keeps_axis(own))
            continue;

        *slides[used] = own;
        sizes[used] = size;
        axes[used++] = axis;
    }
    const clift_value in = onnx_to_graph(b, x, place,
                                         onnx_shape(b, sizes[0], sizes[1], s->x.dims.sizes[1])),
                      y = op(b->graph, in, conv);
    const clift_shape out = clift_graph_shape(b->graph, y);
    for (int i = 0; i < used; i++)
        if (axes[i])
            x.dims.sizes[axes[i]] = i ? out.columns : out.rows;
    x.dims.sizes[1 + s->axes] = out.channels;
    return onnx_move_axis(b, onnx_from_graph(b, y, x.type, x.dims, place), 1 + s->axes, 1);
}

static onnx_tensor slide(onnx_builder *b, const sliding *s, window_op *op, clift_conv conv)
{
    const int64_t place = onnx_sample_place(&s->x);
    if (!onnx_samples_lead(b, &s->x, 1))
        onnx_refuse_mixing(b);
    if (s->axes == 1)
        return slide_at_once(b, s, op, conv);

    const int count = onnx_stacked_count(b, &s->x, place);
    onnx_tensor *results = onnx_allocate(b, count, sizeof *results);
    sliding one = *s;
    for (int i = 0; i < count; i++) {
        one.x = onnx_unstack(b, s->x, place, i);
        results[i] = slide_at_once(b, &one, op, conv);
    }
    return onnx_stack(b, results, count, place);
}

/* @param weights as (taps..., channels of a group, filters). */
static clift_conv filters_of(onnx_builder *b, const sliding *s, onnx_tensor weights, int64_t groups)
{
    const int64_t channels = weights.dims.sizes[s->axes], filters = weights.dims.sizes[s->axes + 1];
    onnx_require(b, groups >= 1 && channels * groups == s->x.dims.sizes[1],
                 "its weights are for %lld channels, but its input has %lld",
                 (long long)(channels * groups), (long long)s->x.dims.sizes[1]);
    clift_conv conv = {.filters = (int)filters,
                       .weights = onnx_weights(b, weights, onnx_size(&weights)),
                       .groups = (int)groups};
    if (onnx_has_input(b, 2))
        conv.bias = onnx_weights(
            b, onnx_reshape(b, onnx_constant_input(b, 2, "bias"), ONNX_DIMS(filters)), filters);
    return conv;
}

/* It keeps whatever order its input is stored in. */
static onnx_tensor pointwise(onnx_builder *b, onnx_tensor x, clift_conv conv)
{
    const onnx_layout layout = onnx_layout_of(b, x, 1U << 1, ONNX_ON_CHANNELS);
    conv.rows = conv.columns = CLIFT_NO_SLIDE;
    const clift_value y = clift_build_conv(b->graph, onnx_to_layout(b, &layout, x), conv);
    x.dims.sizes[1] = conv.filters;
    return onnx_from_layout(b, &layout, y, x.type, x.dims);
}

static onnx_tensor convolution(onnx_builder *b)
{
    const onnx_tensor weights = onnx_constant_input(b, 1, "weights");
    const sliding s = read_padded_windows(b, &weights);
    const int last = weights.dims.rank - 1;
    const clift_conv conv =
        filters_of(b, &s, onnx_move_axis(b, onnx_move_axis(b, weights, 1, last), 0, last),
                   onnx_integer(b, "group", 1));
    if (clift_keeps_axis(s.slides[0]) && clift_keeps_axis(s.slides[s.axes - 1]))
        return pointwise(b, s.x, conv);
    return slide(b, &s, clift_build_conv, conv);
}

static void crop_transposed(onnx_builder *b, sliding *s, int axis)
{
    clift_slide *slide = &s->slides[axis];
    const int64_t size = s->x.dims.sizes[2 + axis],
                  extra = setting(b, "output_padding", s->axes, axis, 0);
    const int64_t wanted = setting(b, "output_shape", s->axes, axis, 0);
    const int64_t whole = (size - 1) * slide->stride + clift_slide_extent(*slide) + extra;
    onnx_require(b, extra >= 0 && whole < CLIFT_MAX_CELLS / 2, "its result is too large");
    if (wanted || pads_to_same(b))
        slide->margin = share_padding(b, whole - (wanted ? wanted : size * slide->stride),
                                      onnx_text_is(b, "auto_pad", "SAME_UPPER"));
    slide->margin.after -= (int)extra;
}

/* Its weights are (group, channel, filter of the group, taps...). */
static onnx_tensor transposed_convolution(onnx_builder *b)
{
    onnx_tensor weights = onnx_constant_input(b, 1, "weights");
    sliding s = read_windows(b, &weights);
    const int64_t groups = CLIFT_MAX(onnx_integer(b, "group", 1), 1),
                  channels = weights.dims.sizes[0] / groups, filters = weights.dims.sizes[1];
    const int last = s.axes + 2;

    for (int axis = 0; axis < s.axes; axis++)
        crop_transposed(b, &s, axis);
    weights = onnx_reshape(b, weights,
                           onnx_splice_dims(b, &weights.dims, 0, 1, ONNX_DIMS(groups, channels)));
    weights =
        onnx_move_axis(b, onnx_move_axis(b, onnx_move_axis(b, weights, 1, last), 0, last), 0, last);
    weights = onnx_reshape(
        b, weights,
        onnx_splice_dims(b, &weights.dims, last - 1, last + 1, ONNX_DIMS(groups * filters)));
    return slide(b, &s, clift_build_transposed_conv, filters_of(b, &s, weights, groups));
}

static clift_value max_pool(clift_graph *graph, clift_value x, clift_conv conv)
{
    return clift_build_max_pool(graph, x, (clift_window){conv.rows, conv.columns});
}

static clift_value average_pool(clift_graph *graph, clift_value x, clift_conv conv)
{
    return clift_build_average_pool(graph, x, (clift_window){conv.rows, conv.columns});
}

/* The cells that one more window needs beyond the padding, unless it would start in the padding. */
static int ceiling_margin(clift_slide slide, int64_t size)
{
    const int64_t room =
        size + slide.margin.before + slide.margin.after - clift_slide_extent(slide);
    const int64_t start = CLIFT_ROUND_UP(CLIFT_MAX(room, 0), slide.stride);
    return start < size + slide.margin.before ? (int)(start - room) : 0;
}

/* The graph's pools have no dilation, so each window's cells are laid side by side. One in the
 * padding is replaced by another of its window, which leaves the maximum as it is. */
static void gather_dilated(onnx_builder *b, sliding *s, int axis)
{
    const clift_slide slide = s->slides[axis];
    const int64_t size = s->x.dims.sizes[2 + axis],
                  room =
                      size + slide.margin.before + slide.margin.after - clift_slide_extent(slide);
    onnx_require(b, room >= 0, "its window does not fit its input");
    const onnx_tensor cells =
        onnx_new_constant(b, ONNX_INT64, ONNX_DIMS((room / slide.stride + 1) * slide.taps));
    onnx_cursor to = onnx_cursor_of(&cells);

    for (int64_t start = -slide.margin.before; start <= room - slide.margin.before;
         start += slide.stride) {
        const int64_t first = start + CLIFT_ROUND_UP(CLIFT_MAX(-start, 0), slide.dilation);
        onnx_require(b, first < size && first < start + clift_slide_extent(slide),
                     "a pooling window must overlap its input");
        for (int64_t cell = start; cell < start + clift_slide_extent(slide); cell += slide.dilation)
            onnx_put(&to, (double)(cell >= 0 && cell < size ? cell : first));
    }
    s->x = onnx_take(b, s->x, 2 + axis, cells);
    s->slides[axis] = (clift_slide){slide.taps, slide.taps, 1, {0, 0}};
}

static onnx_tensor pool(onnx_builder *b)
{
    sliding s = read_padded_windows(b, NULL);
    for (int i = 0; i < s.axes; i++) {
        clift_slide *slide = &s.slides[i];
        const int more = onnx_integer(b, "ceil_mode", 0) && !pads_to_same(b) &&
                                 !onnx_text_is(b, "auto_pad", "VALID")
                             ? ceiling_margin(*slide, s.x.dims.sizes[2 + i])
                             : 0;
        onnx_require(b, slide->dilation == 1 || b->op->variant == MAXIMUM,
                     "dilated averages are not supported");
        if (onnx_integer(b, "count_include_pad", 0)) {
            s.x = onnx_pad(b, s.x, 2 + i, slide->margin.before, slide->margin.after);
            slide->margin = (clift_margin){0, 0};
        }
        slide->margin.after += more;
        if (slide->dilation > 1)
            gather_dilated(b, &s, i);
    }
    return slide(b, &s, b->op->variant == MAXIMUM ? max_pool : average_pool,
                 (clift_conv){.groups = 1});
}

#define WINDOWS "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides "

const onnx_op onnx_window_ops[] = {
    {"AveragePool", pool, WINDOWS "ceil_mode count_include_pad", .variant = AVERAGE},
    {"Conv", convolution, .attributes = WINDOWS "group"},
    {"ConvTranspose", transposed_convolution,
     .attributes = WINDOWS "group output_padding output_shape"},
    {"MaxPool", pool, WINDOWS "ceil_mode storage_order", .variant = MAXIMUM},
    {0},
};

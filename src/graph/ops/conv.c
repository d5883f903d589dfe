/* Convolution. Its multipliers are a convolution too, so one kernel serves both directions. */
#include <string.h>

#include "graph/build.h"
#include "graph/ops/layout_math.h"

static clift_status conv_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    const clift_window *window = &node->params.window;
    if (in->targets > 1 && window->columns.stride != 1) /* see clift_merged_slide */
        return clift_fail(err, CLIFT_EINVAL,
                          "a convolution of several targets cannot skip columns");
    node->bias.count = node->shape.channels;
    node->weights.count =
        node->bias.count * window->rows.taps * window->columns.taps * in->channels;
    return clift_window_shape(node, *in, err);
}

/* Filters are summed side by side, since `validate` runs whole models through this definition. */
enum { FILTERS_AT_ONCE = 128 };

static void add_multiple(double *sums, double x, const float *weights, int count)
{
    for (int f = 0; x != 0 && f < count; f++)
        sums[f] += x * weights[f];
}

/* Adds one input pixel to the sums of `count` filters. Its channels' weights are `step` apart. */
typedef void pixel_product(clift_view x, clift_cell pixel, const float *weights, int step,
                           double *sums, int count);

static void dense_product(clift_view x, clift_cell pixel, const float *weights, int step,
                          double *sums, int count)
{
    const float *channels = clift_at(x, pixel);
    for (int c = 0; c < x.shape.channels; c++)
        add_multiple(sums, channels[c], weights + c * step, count);
}

static void one_hot_product(clift_view x, clift_cell pixel, const float *weights, int step,
                            double *sums, int count)
{
    const int index = clift_index_at(x, pixel.row);
    if (index < x.shape.channels)
        add_multiple(sums, 1, weights + index * step, count);
}

/* The `count` cells from `at`. */
static void convolve_cells(const clift_call *call, pixel_product *product, clift_cell at, int count)
{
    const clift_window *window = &call->node->params.window;
    const float *weights = call->node->weights.data, *bias = call->node->bias.data;
    const clift_view x = call->in[0];
    const int filters = call->out.shape.channels;
    double sums[FILTERS_AT_ONCE];

    for (int f = 0; f < count; f++)
        sums[f] = bias ? bias[at.channel + f] : 0;
    for (int tap = 0; tap < window->rows.taps * window->columns.taps; tap++) {
        clift_cell source = clift_tap_source(window, at, tap);
        source.channel = 0;
        if (clift_inside(x.shape, source))
            product(x, source, weights + tap * x.shape.channels * filters + at.channel, filters,
                    sums, count);
    }
    for (int f = 0; f < count; f++)
        clift_at(call->out, at)[f] = (float)sums[f];
}

static void convolve(const clift_call *call, pixel_product *product)
{
    const int filters = call->out.shape.channels;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        if (at.channel % FILTERS_AT_ONCE == 0)
            convolve_cells(call, product, at, CLIFT_MIN(FILTERS_AT_ONCE, filters - at.channel));
}

static void conv_define(const clift_call *call)
{
    convolve(call, dense_product);
}

static void one_hot_conv_define(const clift_call *call)
{
    convolve(call, one_hot_product);
}

/* The taps in reverse order, with channels and filters exchanged. */
static const float *transpose(clift_graph *graph, const clift_node *conv, int channels)
{
    const int taps = conv->params.window.rows.taps * conv->params.window.columns.taps;
    const int filters = conv->shape.channels;
    const float *weights = conv->weights.data;
    float *transposed = clift_graph_floats(graph, conv->weights.count);
    for (int tap = 0; transposed && tap < taps; tap++)
        for (int c = 0; c < channels; c++)
            for (int f = 0; f < filters; f++)
                transposed[((taps - 1 - tap) * filters + f) * channels + c] =
                    weights[(tap * channels + c) * filters + f];
    return transposed;
}

/* Sets rows and columns a stride apart, with zeros between. */
static clift_value spread(clift_graph *graph, clift_value x, clift_window window)
{
    const clift_shape in = clift_graph_shape(graph, x);
    const long long rows = (in.rows - 1LL) * window.rows.stride + 1,
                    columns = (in.columns - 1LL) * window.columns.stride + 1;
    if (graph->status || (double)rows * (double)columns * in.channels > CLIFT_MAX_CELLS)
        return clift_graph_fail(graph, CLIFT_EFORMAT, "the stride is too large");
    const int row = (int)columns * in.channels;
    const clift_strides strides = {
        .count = 3,
        .axes = {
            {in.rows, in.columns * in.channels, in.rows > 1 ? window.rows.stride * row : 0},
            {in.columns, in.channels, in.columns > 1 ? window.columns.stride * in.channels : 0},
            {in.channels, 1, 1}}};
    return clift_build_rearrange(graph, x, (clift_shape){(int)rows, (int)columns, 1, in.channels},
                                 strides);
}

/* The window of a transposed convolution on its spread input. */
static clift_slide on_spread(clift_slide slide)
{
    const int reach = clift_slide_extent(slide) - 1;
    return (clift_slide){
        slide.taps, 1, slide.dilation, {reach - slide.margin.before, reach - slide.margin.after}};
}

/* As clift_build_transposed_conv, but with the taps of `conv.weights` in reverse order. */
static clift_value convolve_spread(clift_graph *graph, clift_value x, clift_conv conv)
{
    x = spread(graph, x, (clift_window){conv.rows, conv.columns});
    conv.rows = on_spread(conv.rows);
    conv.columns = on_spread(conv.columns);
    return clift_build_conv(graph, x, conv);
}

clift_value clift_build_transposed_conv(clift_graph *graph, clift_value x, clift_conv conv)
{
    const size_t taps = (size_t)conv.rows.taps * conv.columns.taps;
    const size_t each =
        (size_t)clift_graph_shape(graph, x).channels / CLIFT_MAX(conv.groups, 1) * conv.filters;
    float *reversed = clift_graph_floats(graph, taps * each);
    for (size_t tap = 0; reversed && tap < taps; tap++)
        memcpy(reversed + (taps - 1 - tap) * each, conv.weights + tap * each,
               each * sizeof *reversed);
    conv.weights = reversed;
    return convolve_spread(graph, x, conv);
}

/* The transposed window that carries `size` multipliers back to the `inputs` cells of one axis. */
static clift_slide backward(clift_slide slide, int size, int inputs)
{
    slide.margin.after = clift_slide_covers(slide, (clift_span){0, size}).end - inputs;
    return slide;
}

static clift_value conv_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    const clift_window window = rule->node->params.window;
    const clift_shape in = clift_rule_shape(rule);
    const int groups = rule->node->op == &clift_op_depthwise_conv ? in.channels : 1;
    const clift_shape out = clift_graph_shape(graph, rule->m);
    /* With one channel in each group, exchanging channels and filters changes nothing. */
    const float *weights = transpose(graph, rule->node, in.channels / groups);
    return convolve_spread(graph, rule->m,
                           (clift_conv){backward(window.rows, out.rows, in.rows),
                                        backward(window.columns, out.columns, in.columns),
                                        in.channels, weights, .groups = groups});
}

const clift_op clift_op_conv = {
    .id = CLIFT_OP_CONV,
    .arity = 1,
    .linear = true,
    .has_filters = true,
    .shape = conv_shape,
    .reach = CLIFT_WINDOW,
    .define = conv_define,
    .multipliers = conv_multipliers,
};

static clift_status depthwise_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    const clift_window *window = &node->params.window;
    node->bias.count = node->shape.channels = in->channels;
    node->weights.count = node->bias.count * window->rows.taps * window->columns.taps;
    return clift_window_shape(node, *in, err);
}

static void depthwise_define(const clift_call *call)
{
    const clift_window *window = &call->node->params.window;
    const float *weights = call->node->weights.data, *bias = call->node->bias.data;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows) {
        double sum = bias ? bias[at.channel] : 0;
        for (int tap = 0; tap < window->rows.taps * window->columns.taps; tap++)
            sum += (double)weights[tap * call->out.shape.channels + at.channel] *
                   clift_cell_or_zero(call->in[0], clift_tap_source(window, at, tap));
        *clift_at(call->out, at) = (float)sum;
    }
}

/* Each channel has one filter, which reads that channel alone. Weights are [tap][channel]. */
const clift_op clift_op_depthwise_conv = {
    .id = CLIFT_OP_DEPTHWISE_CONV,
    .arity = 1,
    .linear = true,
    .channelwise = true,
    .shape = depthwise_shape,
    .reach = CLIFT_WINDOW,
    .define = depthwise_define,
    .multipliers = conv_multipliers,
};

/* A convolution of one-hot indices, which is a sum of weight rows. */
const clift_op clift_op_one_hot_conv = {
    .id = CLIFT_OP_ONE_HOT_CONV,
    .arity = 1,
    .has_filters = true,
    .shape = conv_shape,
    .reach = CLIFT_WINDOW,
    .define = one_hot_conv_define,
};

/* Convolutions, dense layers and pools. */
#include "import/keras/layers/layers.h"

/* The layer's window with the margin that Keras gives it on this input. */
static clift_slide padded_window(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const int rows = builder->inputs->shape.rows;
    const int64_t span = (int64_t)(s->window.taps - 1) * s->window.dilation + 1;
    clift_slide window = s->window;

    if (span > CLIFT_OPTION_MAX || (s->padding == CLIFT_PAD_VALID && span > rows)) {
        clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                         "its window spans %lld positions, and its input has %d", (long long)span,
                         rows);
    } else if (s->padding == CLIFT_PAD_CAUSAL) {
        window.margin.before = (int)span - 1;
    } else if (s->padding == CLIFT_PAD_SAME) {
        const int last_start = (rows - 1) / window.stride * window.stride;
        const int total = CLIFT_MAX(last_start + (int)span - rows, 0);
        window.margin = (clift_margin){total / 2, total - total / 2};
    }
    return window;
}

/* Call it after declaring the kernels. */
static void read_bias_and_activation(clift_options *options, clift_layer *layer)
{
    clift_read_activation(options, layer);
    if (clift_option(options, "quantization_config"))
        clift_option_refuse(options, "quantization_config");
    if (clift_option_flag(options, "use_bias", true))
        clift_declare_weight(layer, "bias", true);
}

static clift_layer_tensor finish_product(const clift_layer_builder *builder, clift_value x,
                                         clift_conv conv)
{
    conv.bias = clift_builder_weight(builder, "bias", 1, &conv.filters);
    const clift_value y = clift_build_conv(builder->graph, x, conv);
    return clift_builder_result(builder, clift_builder_activate(builder, y), builder->inputs->rank);
}

static void read_dense(clift_options *options, clift_layer *layer)
{
    layer->settings.units = clift_option_int(options, "units", 1, 0);
    clift_declare_weight(layer, "kernel", true);
    read_bias_and_activation(options, layer);
}

static clift_layer_tensor build_dense(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    clift_conv conv = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, .filters = builder->layer->settings.units};
    conv.weights =
        clift_builder_weight(builder, "kernel", 2, (int[]){x.shape.channels, conv.filters});
    return finish_product(builder, x.value, conv);
}

static void read_window(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    s->window.taps = clift_option_int(options, "kernel_size", 1, 0);
    s->window.stride = clift_option_int(options, "strides", 1, 1);
    s->window.dilation = clift_option_int(options, "dilation_rate", 1, 1);
    s->padding = clift_option_choice(options, "padding", CLIFT_WORDS("valid", "same", "causal"));
    clift_read_data_format(options, layer);
}

static void read_conv(clift_options *options, clift_layer *layer)
{
    layer->settings.units = clift_option_int(options, "filters", 1, 0);
    layer->settings.groups = clift_option_int(options, "groups", 1, 1);
    clift_declare_weight(layer, "kernel", true);
    read_bias_and_activation(options, layer);
    read_window(options, layer);
}

static clift_layer_tensor build_conv(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    const clift_layer_settings *s = &builder->layer->settings;
    clift_conv conv = {padded_window(builder), CLIFT_NO_SLIDE, s->units, .groups = s->groups};

    if (x.shape.channels % s->groups || s->units % s->groups)
        return clift_builder_fail(
            builder, "groups = %d does not divide its %d input channels and %d filters", s->groups,
            x.shape.channels, s->units);
    const int dims[] = {s->window.taps, x.shape.channels / s->groups, s->units};
    conv.weights = clift_builder_weight(builder, "kernel", 3, dims);
    return finish_product(builder, x.value, conv);
}

static void read_transposed(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    read_conv(options, layer);
    s->output_padding = clift_option(options, "output_padding")
                            ? clift_option_int(options, "output_padding", 0, 0)
                            : -1;
    if (s->groups != 1)
        clift_option_refuse(options, "groups");
    if (s->padding == CLIFT_PAD_CAUSAL)
        clift_option_refuse(options, "padding");
    if (s->output_padding >= s->window.stride)
        clift_option_refuse(options, "output_padding");
}

/* The margin crops or extends the whole transposed convolution to the length that Keras gives. */
static clift_slide transposed_window(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const bool same = s->padding == CLIFT_PAD_SAME;
    const int64_t span = (int64_t)(s->window.taps - 1) * s->window.dilation + 1;
    clift_slide window = s->window;

    if (span > CLIFT_OPTION_MAX) {
        clift_graph_fail(builder->graph, CLIFT_EFORMAT, "its window spans %lld positions",
                         (long long)span);
        return window;
    }
    const int overlap = (int)span - window.stride;
    const int cropped = s->output_padding >= 0 ? (same ? (int)span / 2 * 2 : 0) - s->output_padding
                        : same                 ? overlap
                                               : CLIFT_MIN(overlap, 0);
    window.margin.before = CLIFT_MAX(cropped, 0) / 2;
    window.margin.after = cropped - window.margin.before;
    return window;
}

static clift_layer_tensor build_transposed(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    const clift_slide window = transposed_window(builder);
    const int channels = x.shape.channels, filters = builder->layer->settings.units;
    const float *kernel =
        clift_builder_weight(builder, "kernel", 3, (int[]){window.taps, filters, channels});
    const float *bias = clift_builder_weight(builder, "bias", 1, &filters);
    float *weights = clift_graph_floats(builder->graph, (size_t)window.taps * filters * channels);

    for (int tap = 0; weights && tap < window.taps; tap++)
        for (int f = 0; f < filters; f++)
            for (int c = 0; c < channels; c++)
                weights[(tap * channels + c) * filters + f] = *kernel++;
    const clift_value y = clift_build_transposed_conv(
        builder->graph, x.value, (clift_conv){window, CLIFT_NO_SLIDE, filters, weights, bias, 1});
    return clift_builder_result(builder, clift_builder_activate(builder, y), 2);
}

static void read_channelwise(clift_options *options, clift_layer *layer, const char *kernel)
{
    layer->settings.depth_multiplier = clift_option_int(options, "depth_multiplier", 1, 1);
    if (clift_option_int(options, "groups", 1, 1) != 1) /* Keras 2 records it here too */
        clift_option_refuse(options, "groups");
    clift_declare_weight(layer, kernel, true);
    read_window(options, layer);
}

/* The layer's first weight, (taps, channels, multiplier), lies in memory as the kernel of a
 * convolution with a group for each channel. */
static clift_conv channelwise_conv(const clift_layer_builder *builder)
{
    const clift_layer *layer = builder->layer;
    const int channels = builder->inputs->shape.channels,
              multiplier = layer->settings.depth_multiplier;
    clift_conv conv = {padded_window(builder), CLIFT_NO_SLIDE, .groups = channels};

    conv.weights = clift_builder_weight(builder, layer->weights->role, 3,
                                        (int[]){conv.rows.taps, channels, multiplier});
    conv.filters = conv.weights ? channels * multiplier : 0;
    return conv;
}

static void read_depthwise(clift_options *options, clift_layer *layer)
{
    read_channelwise(options, layer, layer->keras3 ? "kernel" : "depthwise_kernel");
    read_bias_and_activation(options, layer);
}

static clift_layer_tensor build_depthwise(const clift_layer_builder *builder)
{
    return finish_product(builder, builder->inputs->value, channelwise_conv(builder));
}

static void read_separable(clift_options *options, clift_layer *layer)
{
    layer->settings.units = clift_option_int(options, "filters", 1, 0);
    read_channelwise(options, layer, "depthwise_kernel");
    clift_declare_weight(layer, "pointwise_kernel", true);
    read_bias_and_activation(options, layer);
}

static clift_layer_tensor build_separable(const clift_layer_builder *builder)
{
    const clift_conv first = channelwise_conv(builder);
    const clift_value x = clift_build_conv(builder->graph, builder->inputs->value, first);
    clift_conv second = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, .filters = builder->layer->settings.units};

    second.weights = clift_builder_weight(builder, "pointwise_kernel", 3,
                                          (int[]){1, first.filters, second.filters});
    return finish_product(builder, x, second);
}

static void read_pool(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    s->window.taps = clift_option_int(options, "pool_size", 1, 2);
    s->window.stride = clift_option_int(options, "strides", 1, s->window.taps);
    s->window.dilation = 1;
    s->padding = clift_option_choice(options, "padding", CLIFT_WORDS("valid", "same"));
    clift_read_data_format(options, layer);
}

static clift_layer_tensor build_max_pool(const clift_layer_builder *builder)
{
    const clift_window pool = {padded_window(builder), CLIFT_NO_SLIDE};
    return clift_builder_result(
        builder, clift_build_max_pool(builder->graph, builder->inputs->value, pool), 2);
}

static clift_layer_tensor build_average_pool(const clift_layer_builder *builder)
{
    const clift_window pool = {padded_window(builder), CLIFT_NO_SLIDE};
    const clift_value y = clift_build_average_pool(builder->graph, builder->inputs->value, pool);
    return clift_builder_result(builder, y, 2);
}

static void read_global_pool(clift_options *options, clift_layer *layer)
{
    layer->settings.rank = clift_option_flag(options, "keepdims", false) ? 2 : 1;
    clift_read_data_format(options, layer);
}

static clift_layer_tensor build_global_max(const clift_layer_builder *builder)
{
    const int rows = builder->inputs->shape.rows;
    const clift_window pool = {{.taps = rows, .stride = rows, .dilation = 1}, CLIFT_NO_SLIDE};
    const clift_value y = clift_build_max_pool(builder->graph, builder->inputs->value, pool);
    return clift_builder_result(builder, y, builder->layer->settings.rank);
}

static clift_layer_tensor build_global_average(const clift_layer_builder *builder)
{
    const clift_value y = clift_build_mean(builder->graph, builder->inputs->value);
    return clift_builder_result(builder, y, builder->layer->settings.rank);
}

const clift_layer_class clift_linear_layers[] = {
    {"Conv1D", read_conv, build_conv, .needs_positions = true},
    {"DepthwiseConv1D", read_depthwise, build_depthwise, .needs_positions = true},
    {"SeparableConv1D", read_separable, build_separable, .needs_positions = true},
    {"Conv1DTranspose", read_transposed, build_transposed, .needs_positions = true},
    {"Dense", read_dense, build_dense, .is_rowwise = true},
    {"MaxPooling1D", read_pool, build_max_pool, .needs_positions = true},
    {"AveragePooling1D", read_pool, build_average_pool, .needs_positions = true},
    {"GlobalMaxPooling1D", read_global_pool, build_global_max, .needs_positions = true},
    {"GlobalAveragePooling1D", read_global_pool, build_global_average, .needs_positions = true},
    {0},
};

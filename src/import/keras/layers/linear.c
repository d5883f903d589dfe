/* Convolutions, dense layers, batch normalisation and pools. */
#include <math.h>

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

static void read_product(clift_options *options, clift_layer *layer, const char *units)
{
    layer->settings.units = clift_option_int(options, units, 1, 0);
    clift_read_activation(options, layer);
    if (clift_option(options, "quantization_config"))
        clift_option_refuse(options, "quantization_config");
    clift_declare_weight(layer, "kernel", true);
    if (clift_option_flag(options, "use_bias", true))
        clift_declare_weight(layer, "bias", true);
}

/* A dense layer's kernel is a convolution's without the axis of taps. */
static clift_layer_tensor build_product(const clift_layer_builder *builder, clift_slide window,
                                        int kernel_rank)
{
    const clift_layer_tensor x = *builder->inputs;
    const int units = builder->layer->settings.units;
    const int dims[] = {window.taps, x.shape.channels, units};
    clift_conv conv = {.rows = window, .columns = CLIFT_NO_SLIDE, .filters = units};

    conv.weights = clift_builder_weight(builder, "kernel", kernel_rank, dims + 3 - kernel_rank);
    conv.bias = clift_builder_weight(builder, "bias", 1, &units);
    const clift_value y = clift_build_conv(builder->graph, x.value, conv);
    return clift_builder_result(builder, clift_builder_activate(builder, y), x.rank);
}

static void read_conv(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    read_product(options, layer, "filters");
    s->window.taps = clift_option_int(options, "kernel_size", 1, 0);
    s->window.stride = clift_option_int(options, "strides", 1, 1);
    s->window.dilation = clift_option_int(options, "dilation_rate", 1, 1);
    s->padding = clift_option_choice(options, "padding", CLIFT_WORDS("valid", "same", "causal"));
    clift_read_data_format(options, layer);
    if (clift_option_int(options, "groups", 1, 1) != 1)
        clift_option_refuse(options, "groups");
}

static clift_layer_tensor build_conv(const clift_layer_builder *builder)
{
    return build_product(builder, padded_window(builder), 3);
}

static void read_dense(clift_options *options, clift_layer *layer)
{
    read_product(options, layer, "units");
}

static clift_layer_tensor build_dense(const clift_layer_builder *builder)
{
    return build_product(builder, CLIFT_NO_SLIDE, 2);
}

static void read_batch_norm(clift_options *options, clift_layer *layer)
{
    clift_read_axis(options, layer);
    layer->settings.epsilon = clift_option_float(options, "epsilon", 1e-3f);
    clift_options_ignore(
        options, CLIFT_WORDS("momentum", "synchronized", "renorm_clipping", "renorm_momentum"));
    if (clift_option_flag(options, "renorm", false))
        clift_option_refuse(options, "renorm");
    if (clift_option_flag(options, "scale", true))
        clift_declare_weight(layer, "gamma", true);
    if (clift_option_flag(options, "center", true))
        clift_declare_weight(layer, "beta", true);
    clift_declare_weight(layer, "moving_mean", false);
    clift_declare_weight(layer, "moving_variance", false);
}

/* `count` scales, then as many shifts; null if the graph has failed. */
static const float *fold_batch_norm(const clift_layer_builder *builder, int count)
{
    const float *gamma = clift_builder_weight(builder, "gamma", 1, &count);
    const float *beta = clift_builder_weight(builder, "beta", 1, &count);
    const float *mean = clift_builder_weight(builder, "moving_mean", 1, &count);
    const float *variance = clift_builder_weight(builder, "moving_variance", 1, &count);
    float *folded = clift_graph_floats(builder->graph, 2 * (size_t)count);

    for (int i = 0; folded && i < count; i++) {
        const double scale =
            (gamma ? gamma[i] : 1) / sqrt((double)variance[i] + builder->layer->settings.epsilon);
        folded[i] = (float)scale;
        folded[count + i] = (float)((beta ? beta[i] : 0) - mean[i] * scale);
        if (!isfinite(folded[i]) || !isfinite(folded[count + i])) {
            clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                             "its moving_variance of %g gives no finite scale", variance[i]);
            return NULL;
        }
    }
    return folded;
}

static clift_layer_tensor build_batch_norm(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    clift_layer_tensor x = *builder->inputs;
    const bool by_channel = clift_builder_axis(builder) == CLIFT_CHANNELS;
    const int count = by_channel ? x.shape.channels : x.shape.rows;
    const float *scale = fold_batch_norm(builder, count);

    if (scale && by_channel) {
        x.value = clift_build_affine(graph, x.value, scale, scale + count);
    } else if (scale) {
        const clift_shape column = {count, 1, 1, 1};
        x.value = clift_build_multiply(graph, x.value, clift_build_constant(graph, column, scale));
        x.value =
            clift_build_add(graph, x.value, clift_build_constant(graph, column, scale + count));
    }
    return x;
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
    {"Dense", read_dense, .build = build_dense},
    {"BatchNormalization", read_batch_norm, .build = build_batch_norm},
    {"MaxPooling1D", read_pool, build_max_pool, .needs_positions = true},
    {"AveragePooling1D", read_pool, build_average_pool, .needs_positions = true},
    {"GlobalMaxPooling1D", read_global_pool, build_global_max, .needs_positions = true},
    {"GlobalAveragePooling1D", read_global_pool, build_global_average, .needs_positions = true},
    {0},
};

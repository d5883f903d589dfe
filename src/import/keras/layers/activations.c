/* Activations, by name and as layers. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "import/keras/layers/layers.h"

#define APPLY(...)                                   \
    {                                                \
        CLIFT_THEN_APPLY,                            \
        {                                            \
            .ceiling = INFINITY, .kind = __VA_ARGS__ \
        }                                            \
    }

/* As Keras 2 defines them. */
static const struct {
    const char *name;
    clift_layer_activation activation;
} NAMED[] = {
    {"linear", {.kind = CLIFT_THEN_NOTHING}},
    {"relu", APPLY(CLIFT_RELU)},
    {"relu6", {CLIFT_THEN_APPLY, {.kind = CLIFT_SHAPED_RELU, .ceiling = 6}}},
    {"leaky_relu", APPLY(CLIFT_SHAPED_RELU, .alpha = 0.2f)},
    {"elu", APPLY(CLIFT_ELU, .alpha = 1)},
    {"selu", APPLY(CLIFT_SELU)},
    {"gelu", APPLY(CLIFT_GELU)},
    {"sigmoid", APPLY(CLIFT_SIGMOID)},
    {"hard_sigmoid", APPLY(CLIFT_HARD_SIGMOID, .alpha = 0.2f)},
    {"tanh", APPLY(CLIFT_TANH)},
    {"softplus", APPLY(CLIFT_SOFTPLUS)},
    {"softsign", APPLY(CLIFT_SOFTSIGN)},
    {"swish", APPLY(CLIFT_SWISH)},
    {"silu", APPLY(CLIFT_SWISH)},
    {"mish", APPLY(CLIFT_MISH)},
    {"exponential", APPLY(CLIFT_EXP)},
    {"softmax", {.kind = CLIFT_THEN_SOFTMAX}},
    {"softmax_v2", {.kind = CLIFT_THEN_SOFTMAX}},
    {"log_softmax", {.kind = CLIFT_THEN_LOG_SOFTMAX}},
    {"log_softmax_v2", {.kind = CLIFT_THEN_LOG_SOFTMAX}},
};

clift_value clift_builder_activate(const clift_layer_builder *builder, clift_value x)
{
    const clift_layer_activation *activation = &builder->layer->settings.activation;
    switch (activation->kind) {
    case CLIFT_THEN_APPLY:
        return clift_build_activation(builder->graph, x, activation->function);
    case CLIFT_THEN_SOFTMAX:
        return clift_build_softmax(builder->graph, x, (clift_softmax){CLIFT_CHANNELS, false});
    case CLIFT_THEN_LOG_SOFTMAX:
        return clift_build_softmax(builder->graph, x, (clift_softmax){CLIFT_CHANNELS, true});
    default:
        return x;
    }
}

static clift_layer_tensor build_activation(const clift_layer_builder *builder)
{
    return clift_builder_result(builder, clift_builder_activate(builder, builder->inputs->value),
                                builder->inputs->rank);
}

/* As in Conv1D(..., activation=LeakyReLU(0.1)). */
static void read_activation_layer(clift_options *options, const json_t *entry, clift_layer *layer)
{
    const clift_layer_class *kind = clift_layer_class_find(clift_entry_class(entry));
    if (!kind || kind->build != build_activation) {
        clift_option_refuse(options, "activation");
    } else if (!options->status) {
        clift_options inner = clift_options_begin(entry, options->err);
        kind->read(&inner, layer);
        options->status = clift_options_end(&inner);
    }
}

void clift_read_activation(clift_options *options, clift_layer *layer)
{
    const json_t *value = clift_option(options, "activation");
    const char *name = value ? json_string_value(value) : "linear";

    if (strcmp(clift_json_member_text(value, "class_name"), "function") == 0)
        name = clift_json_member_text(value, "config");
    if (!name) {
        read_activation_layer(options, value, layer);
        return;
    }
    for (size_t i = 0; i < CLIFT_COUNT(NAMED); i++)
        if (strcmp(name, NAMED[i].name) == 0) {
            layer->settings.activation = NAMED[i].activation;
            if (layer->keras3 && strcmp(name, "hard_sigmoid") == 0)
                layer->settings.activation.function.alpha = 1.0f / 6;
            /* Unlike the activation of that name, keras.ops.gelu is approximate by default. */
            if (strcmp(name, "gelu") == 0 &&
                !fnmatch("keras*.ops*", clift_json_member_text(value, "module"), 0))
                layer->settings.activation.function.kind = CLIFT_GELU_TANH;
            return;
        }
    clift_option_refuse(options, "activation");
}

static void set_relu(clift_layer *layer, float slope, float threshold, float ceiling)
{
    const bool plain = slope == 0 && threshold == 0 && ceiling == INFINITY;
    layer->settings.activation = (clift_layer_activation){
        CLIFT_THEN_APPLY, {plain ? CLIFT_RELU : CLIFT_SHAPED_RELU, slope, threshold, ceiling}};
}

static float read_non_negative(clift_options *options, const char *key, float fallback)
{
    const float value = clift_option_float(options, key, fallback);
    if (value < 0)
        clift_option_refuse(options, key);
    return value;
}

static void read_relu(clift_options *options, clift_layer *layer)
{
    const float slope = clift_option_float(options, "negative_slope", 0);
    const float threshold = read_non_negative(options, "threshold", 0);
    set_relu(layer, slope, threshold, read_non_negative(options, "max_value", INFINITY));
}

static void read_leaky_relu(clift_options *options, clift_layer *layer)
{
    const char *slope = layer->keras3 ? "negative_slope" : "alpha";
    set_relu(layer, clift_option_float(options, slope, 0.3f), 0, INFINITY);
}

static void read_thresholded_relu(clift_options *options, clift_layer *layer)
{
    set_relu(layer, 0, read_non_negative(options, "theta", 1), INFINITY);
}

static void read_elu(clift_options *options, clift_layer *layer)
{
    const float alpha = clift_option_float(options, "alpha", 1);
    layer->settings.activation = (clift_layer_activation)APPLY(CLIFT_ELU, .alpha = alpha);
}

static clift_layer_tensor build_softmax(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const clift_layer_tensor x = *builder->inputs;
    if (clift_builder_axis(builder) == CLIFT_CHANNELS)
        return clift_builder_result(
            builder, clift_build_softmax(graph, x.value, (clift_softmax){CLIFT_CHANNELS, false}),
            x.rank);
    if (x.shape.channels > 1)
        return clift_builder_fail(builder,
                                  "a softmax over positions is supported for one channel only");
    const clift_value row = clift_build_reshape(graph, x.value, 1, x.shape.rows);
    const clift_value y = clift_build_softmax(graph, row, (clift_softmax){CLIFT_CHANNELS, false});
    return clift_builder_result(builder, clift_build_reshape(graph, y, x.shape.rows, 1), x.rank);
}

static void read_prelu(clift_options *options, clift_layer *layer)
{
    const json_t *axes = clift_option(options, "shared_axes");
    bool understood = !axes || json_is_array(axes);
    for (size_t i = 0; understood && i < json_array_size(axes); i++) {
        int axis;
        if ((understood = clift_json_int(json_array_get(axes, i), 1, 2, &axis)))
            layer->settings.shared_axes[axis - 1] = true;
    }
    if (!understood)
        clift_option_refuse(options, "shared_axes");
    clift_declare_weight(layer, "alpha", true);
    set_relu(layer, 0, 0, INFINITY);
}

/* relu(x) - alpha relu(-x) */
static clift_layer_tensor build_prelu(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const clift_layer_tensor x = *builder->inputs;
    const bool *shared = builder->layer->settings.shared_axes;
    const int dims[] = {shared[0] ? 1 : x.shape.rows, shared[x.rank - 1] ? 1 : x.shape.channels};
    const float *alpha = clift_builder_weight(builder, "alpha", x.rank, dims + 2 - x.rank);

    const clift_value slopes =
        clift_build_constant(graph, (clift_shape){dims[0], 1, 1, dims[1]}, alpha);
    const clift_value above = clift_builder_activate(builder, x.value);
    const clift_value below =
        clift_builder_activate(builder, clift_build_scale(graph, x.value, -1));
    const clift_value leak =
        clift_build_scale(graph, clift_build_multiply(graph, below, slopes), -1);
    return clift_builder_result(builder, clift_build_add(graph, above, leak), x.rank);
}

const clift_layer_class clift_activation_layers[] = {
    {"Activation", clift_read_activation, .build = build_activation},
    {"ReLU", read_relu, .build = build_activation},
    {"LeakyReLU", read_leaky_relu, .build = build_activation},
    {"ThresholdedReLU", read_thresholded_relu, .build = build_activation},
    {"ELU", read_elu, .build = build_activation},
    {"Softmax", clift_read_axis, .build = build_softmax},
    {"PReLU", read_prelu, .build = build_prelu},
    {0},
};

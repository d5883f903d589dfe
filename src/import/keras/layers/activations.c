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
static clift_layer_activation read_activation_layer(clift_options *options, const char *key,
                                                    bool keras3)
{
    const clift_layer_class *kind =
        clift_layer_class_find(clift_entry_class(clift_option(options, key)));
    clift_layer layer = {.keras3 = keras3};

    if (!kind || kind->build != build_activation) {
        clift_option_refuse(options, key);
    } else if (!options->status) {
        clift_options inner = clift_options_enter(options, key);
        kind->read(&inner, &layer);
        clift_options_leave(options, &inner);
    }
    return layer.settings.activation;
}

clift_layer_activation clift_option_activation(clift_options *options, const char *key, bool keras3)
{
    const json_t *value = clift_option(options, key);
    const char *name = value ? json_string_value(value) : "linear";

    if (strcmp(clift_json_member_text(value, "class_name"), "function") == 0)
        name = clift_json_member_text(value, "config");
    if (!name)
        return read_activation_layer(options, key, keras3);
    for (size_t i = 0; i < CLIFT_COUNT(NAMED); i++)
        if (strcmp(name, NAMED[i].name) == 0) {
            clift_layer_activation activation = NAMED[i].activation;
            if (keras3 && strcmp(name, "hard_sigmoid") == 0)
                activation.function.alpha = 1.0f / 6;
            /* Unlike the activation of that name, keras.ops.gelu is approximate by default. */
            if (strcmp(name, "gelu") == 0 &&
                !fnmatch("keras*.ops*", clift_json_member_text(value, "module"), 0))
                activation.function.kind = CLIFT_GELU_TANH;
            return activation;
        }
    clift_option_refuse(options, key);
    return (clift_layer_activation){0};
}

void clift_read_activation(clift_options *options, clift_layer *layer)
{
    layer->settings.activation = clift_option_activation(options, "activation", layer->keras3);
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

/* Only later versions of Keras 2 have the option, which changes nothing without a mask. */
static void read_softmax(clift_options *options, clift_layer *layer)
{
    clift_read_axis(options, layer);
    clift_option(options, "robust_masking");
}

static clift_layer_tensor build_softmax(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const clift_layer_tensor x = *builder->inputs;
    clift_softmax how = {.axis = clift_builder_axis(builder)};
    clift_shape shape = x.shape;

    /* The op cannot run along rows. */
    if (how.axis == CLIFT_ROWS) {
        const int width = clift_row_cells(shape);
        shape =
            width > 1 ? (clift_shape){1, shape.rows, 1, width} : (clift_shape){1, 1, 1, shape.rows};
        how.axis = width > 1 ? CLIFT_COLUMNS : CLIFT_CHANNELS;
    }
    const clift_value y =
        clift_build_softmax(graph, clift_build_reshape_to(graph, x.value, shape), how);
    return clift_builder_result(builder, clift_build_reshape_to(graph, y, x.shape), x.rank);
}

static void read_prelu(clift_options *options, clift_layer *layer)
{
    const json_t *axes = clift_option(options, "shared_axes");
    bool understood = !axes || json_is_array(axes);
    for (size_t i = 0; understood && i < json_array_size(axes); i++) {
        int axis;
        if ((understood = clift_json_int(json_array_get(axes, i), 1, CLIFT_MAX_LAYER_RANK, &axis)))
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
    clift_layer_dims dims = clift_dims_of(x);

    for (int i = 0; i < x.rank; i++)
        dims.sizes[i] = shared[i] ? 1 : dims.sizes[i];
    const float *alpha = clift_builder_weight(builder, "alpha", x.rank, dims.sizes);
    const clift_value slopes = clift_build_constant(graph, clift_shape_of_dims(dims), alpha);
    const clift_value above = clift_builder_activate(builder, x.value);
    const clift_value below =
        clift_builder_activate(builder, clift_build_scale(graph, x.value, -1));
    const clift_value leak =
        clift_build_scale(graph, clift_build_multiply(graph, below, slopes), -1);
    return clift_builder_result(builder, clift_build_add(graph, above, leak), x.rank);
}

const clift_layer_class clift_activation_layers[] = {
    {"Activation", clift_read_activation, build_activation, .is_rowwise = true},
    {"ReLU", read_relu, build_activation, .is_rowwise = true},
    {"LeakyReLU", read_leaky_relu, build_activation, .is_rowwise = true},
    {"ThresholdedReLU", read_thresholded_relu, build_activation, .is_rowwise = true},
    {"ELU", read_elu, build_activation, .is_rowwise = true},
    {"Softmax", read_softmax, build_softmax, .is_rowwise = true},
    {"PReLU", read_prelu, build_prelu, .is_rowwise = true},
    {0},
};

/* Functions applied to a model's tensors, as in 0.5 * x or tf.reduce_sum(x, 1). Keras 2 records
 * them as TFOpLambda layers, and Keras 3 as classes of their own. */
#include <math.h>
#include <string.h>

#include "import/keras/layers/layers.h"

static bool rename_to_y(json_t *config, const char *key)
{
    json_t *value = json_object_get(config, key);
    return !value || (!json_object_set(config, "y", value) && !json_object_del(config, key));
}

/* A call is [layer, call, output, keywords], or a list of those for a list of tensors. */
static bool gather_keras2(json_t *config, json_t *call)
{
    const char *source = json_string_value(json_array_get(call, 0));
    const bool constant = source && strcmp(source, "_CONSTANT_VALUE") == 0;
    json_t *keywords = json_array_get(source ? call : json_array_get(call, 0), 3);
    return (!json_is_object(keywords) || !json_object_update_missing(config, keywords)) &&
           !json_object_set(config, "x", constant ? json_array_get(call, 2) : call) &&
           rename_to_y(config, "slice_spec") && rename_to_y(config, "b");
}

static bool gather_keras3(json_t *config, json_t *call)
{
    static const char *const names[] = {"x", "y", "z"};
    json_t *arguments = json_object_get(call, "args"), *keywords = json_object_get(call, "kwargs");
    for (size_t i = 0; i < CLIFT_MIN(json_array_size(arguments), CLIFT_COUNT(names)); i++)
        if (json_object_set(config, names[i], json_array_get(arguments, i)))
            return false;
    return !json_is_object(keywords) || !json_object_update_missing(config, keywords);
}

clift_status clift_operator_prepare(const json_t *entry, clift_layer *layer, clift_error *err)
{
    json_t *config = json_object_get(entry, "config");
    json_t *calls = json_object_get(entry, "inbound_nodes"), *call = json_array_get(calls, 0);
    const char *name =
        layer->keras3 ? clift_entry_class(entry) : clift_json_member_text(config, "function");
    const bool whole =
        json_is_string(json_array_get(call, 0)) ? json_array_size(call) >= 3 : call != NULL;

    if (!(layer->kind = clift_operator_find(name)))
        return clift_fail(err, CLIFT_EFORMAT, "the function %s is not supported" CLIFT_TRY_ONNX,
                          name);
    if (json_array_size(calls) != 1 || !whole)
        return clift_fail(err, CLIFT_EFORMAT, "its arguments are not understood");
    json_object_del(config, "function");
    return (layer->keras3 ? gather_keras3 : gather_keras2)(config, call) ? CLIFT_OK
                                                                         : clift_out_of_memory(err);
}

static void read_arithmetic(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    const json_t *y = clift_option(options, "y");
    s->number_first = json_is_number(clift_option(options, "x"));
    if (!y)
        clift_option_refuse(options, "y");
    else if (s->number_first || json_is_number(y))
        s->number = clift_option_float(options, s->number_first ? "x" : "y", 0);
}

/* scale * x + shift */
static clift_layer_tensor build_line(const clift_layer_builder *builder, float scale, float shift)
{
    clift_graph *graph = builder->graph;
    clift_value y = clift_build_scale(graph, builder->inputs->value, scale);
    float *term = shift ? clift_graph_floats(graph, 1) : NULL;
    if (term) {
        *term = shift;
        y = clift_build_add(graph, y, clift_build_constant(graph, (clift_shape){1, 1, 1, 1}, term));
    }
    return clift_builder_result(builder, y, builder->inputs->rank);
}

/* Ranks must match: unlike Keras' layers, NumPy would broadcast one's batch axis against the
 * other's positions. */
static clift_layer_tensor build_as_layer(const clift_layer_builder *builder, const char *class_name)
{
    if (builder->input_count != 2 || builder->inputs[0].rank != builder->inputs[1].rank)
        return clift_builder_fail(builder, "it takes two tensors with the same number of axes");
    return clift_layer_class_find(class_name)->build(builder);
}

static clift_layer_tensor build_add(const clift_layer_builder *builder)
{
    return builder->input_count == 1 ? build_line(builder, 1, builder->layer->settings.number)
                                     : build_as_layer(builder, "Add");
}

static clift_layer_tensor build_subtract(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    if (builder->input_count != 1)
        return build_as_layer(builder, "Subtract");
    return s->number_first ? build_line(builder, -1, s->number)
                           : build_line(builder, 1, -s->number);
}

static clift_layer_tensor build_multiply(const clift_layer_builder *builder)
{
    return builder->input_count == 1 ? build_line(builder, builder->layer->settings.number, 0)
                                     : build_as_layer(builder, "Multiply");
}

static clift_layer_tensor build_divide(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    if (builder->input_count != 1 || s->number_first || !isnormal(s->number))
        return clift_builder_fail(builder, "only division by a number other than 0 is supported");
    return build_line(builder, 1 / s->number, 0);
}

static clift_layer_tensor build_negative(const clift_layer_builder *builder)
{
    return build_line(builder, -1, 0);
}

static clift_layer_tensor build_concatenate(const clift_layer_builder *builder)
{
    return clift_layer_class_find("Concatenate")->build(builder);
}

static void read_softmax(clift_options *options, clift_layer *layer)
{
    /* Without an axis, Keras 3 normalises the whole batch. */
    (layer->keras3 ? clift_read_required_axis : clift_read_axis)(options, layer);
}

static clift_layer_tensor build_softmax(const clift_layer_builder *builder)
{
    return clift_layer_class_find("Softmax")->build(builder);
}

static clift_layer_tensor apply(const clift_layer_builder *builder, clift_activation function)
{
    const clift_value y = clift_build_activation(builder->graph, builder->inputs->value, function);
    return clift_builder_result(builder, y, builder->inputs->rank);
}

static clift_layer_tensor build_relu(const clift_layer_builder *builder)
{
    return apply(builder, (clift_activation){.kind = CLIFT_RELU, .ceiling = INFINITY});
}

static clift_layer_tensor build_sigmoid(const clift_layer_builder *builder)
{
    return apply(builder, (clift_activation){.kind = CLIFT_SIGMOID});
}

static clift_layer_tensor build_tanh(const clift_layer_builder *builder)
{
    return apply(builder, (clift_activation){.kind = CLIFT_TANH});
}

static clift_layer_tensor build_exp(const clift_layer_builder *builder)
{
    return apply(builder, (clift_activation){.kind = CLIFT_EXP});
}

static void read_gelu(clift_options *options, clift_layer *layer)
{
    const bool approximate = clift_option_flag(options, "approximate", layer->keras3);
    layer->settings.activation.function.kind = approximate ? CLIFT_GELU_TANH : CLIFT_GELU;
}

static clift_layer_tensor build_gelu(const clift_layer_builder *builder)
{
    return apply(builder, builder->layer->settings.activation.function);
}

static clift_layer_tensor build_swish(const clift_layer_builder *builder)
{
    return apply(builder, (clift_activation){.kind = CLIFT_SWISH});
}

static void read_reduction(clift_options *options, clift_layer *layer)
{
    clift_read_required_axis(options, layer);
    layer->settings.keep_axis = clift_option_flag(options, "keepdims", false);
    if (clift_option(options, "initial"))
        clift_option_refuse(options, "initial");
}

static clift_layer_tensor reduced(const clift_layer_builder *builder, clift_value value)
{
    const clift_layer_tensor y = clift_builder_result(builder, value, builder->inputs->rank);
    return builder->layer->settings.keep_axis ? y : clift_builder_squeeze(builder, y);
}

static clift_layer_tensor build_total(const clift_layer_builder *builder, bool mean)
{
    const clift_layer_tensor x = *builder->inputs;
    const clift_axis axis = clift_builder_axis(builder);
    const float factor = mean ? 1.0f / clift_axis_size(x.shape, axis) : 1;
    if (mean && x.is_integer && !builder->layer->keras3)
        return clift_builder_fail(
            builder, "TensorFlow rounds a mean of integers; cast them to float32 first");
    return reduced(builder, clift_build_sum(builder->graph, x.value,
                                            clift_with_size(x.shape, axis, 1), factor));
}

static clift_layer_tensor build_sum(const clift_layer_builder *builder)
{
    return build_total(builder, false);
}

static clift_layer_tensor build_mean(const clift_layer_builder *builder)
{
    return build_total(builder, true);
}

static clift_layer_tensor build_max(const clift_layer_builder *builder)
{
    const int rows = builder->inputs->shape.rows;
    const clift_window pool = {{.taps = rows, .stride = rows, .dilation = 1}, CLIFT_NO_SLIDE};
    if (clift_builder_axis(builder) != CLIFT_ROWS)
        return clift_builder_fail(builder, "a maximum is supported over positions only");
    return reduced(builder, clift_build_max_pool(builder->graph, builder->inputs->value, pool));
}

static clift_layer_tensor build_log_sum_exp(const clift_layer_builder *builder)
{
    if (clift_builder_axis(builder) != CLIFT_CHANNELS)
        return clift_builder_fail(builder, "a log-sum-exp is supported on the last axis only");
    return reduced(builder, clift_build_log_sum_exp(builder->graph, builder->inputs->value));
}

#define COMBINES .merges = true, .is_rowwise = true

const clift_layer_class clift_arithmetic_operators[] = {
    {"Add", read_arithmetic, build_add, {"__operators__.add", "math.add"}, COMBINES},
    {"Subtract", read_arithmetic, build_subtract, {"math.subtract"}, COMBINES},
    {"Multiply", read_arithmetic, build_multiply, {"math.multiply"}, COMBINES},
    {"TrueDivide", read_arithmetic, build_divide, {"math.truediv"}, COMBINES},
    {"Divide", read_arithmetic, build_divide, {"math.divide"}, COMBINES},
    {"Negative", NULL, build_negative, .functions = {"math.negative"}, .is_rowwise = true},
    {"Concatenate", clift_read_required_axis, build_concatenate, {"concat"}, COMBINES},
    {"Relu", NULL, build_relu, .functions = {"nn.relu"}, .is_rowwise = true},
    {"Sigmoid", NULL, build_sigmoid, .functions = {"math.sigmoid"}, .is_rowwise = true},
    {"Tanh", NULL, build_tanh, .functions = {"math.tanh"}, .is_rowwise = true},
    {"Exp", NULL, build_exp, .functions = {"math.exp"}, .is_rowwise = true},
    {"Gelu", read_gelu, build_gelu, .functions = {"nn.gelu"}, .is_rowwise = true},
    {"Silu", NULL, build_swish, .functions = {"nn.silu"}, .is_rowwise = true},
    {"Softmax", read_softmax, build_softmax, .functions = {"nn.softmax"}, .is_rowwise = true},
    {"Sum", read_reduction, build_sum, .functions = {"math.reduce_sum"}},
    {"Mean", read_reduction, build_mean, .functions = {"math.reduce_mean"}},
    {"Max", read_reduction, build_max, .functions = {"math.reduce_max"}},
    {"Logsumexp", read_reduction, build_log_sum_exp, .functions = {"math.reduce_logsumexp"}},
    /* Its dtype is read as any layer's is. */
    {"Cast", NULL, clift_build_identity, .functions = {"cast"}, .is_rowwise = true},
    {"identity", .build = clift_build_identity, .is_rowwise = true},
    {0},
};

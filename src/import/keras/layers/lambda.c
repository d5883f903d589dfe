/* The Lambda layers of BPNet and ChromBPNet, and the class that replaces one in Keras 3. */
#include <limits.h>
#include <string.h>

#include "import/keras/layers/layers.h"

/* The slice's closure is [axis, end, start]. */
static bool read_slice(const json_t *closure, clift_layer_settings *s)
{
    return json_array_size(closure) == 3 &&
           clift_json_int(json_array_get(closure, 0), 1, 2, &s->axis) &&
           clift_json_int(json_array_get(closure, 1), -INT_MAX, INT_MAX, &s->end) &&
           clift_json_int(json_array_get(closure, 2), -INT_MAX, INT_MAX, &s->start);
}

/* A function is [code, defaults, closure], or in Keras 3 an object with those members. */
static json_t *part_of(const json_t *function, size_t place, const char *name)
{
    if (strcmp(clift_json_member_text(function, "class_name"), "__lambda__") == 0)
        return json_object_get(json_object_get(function, "config"), name);
    return json_array_size(function) == 3 ? json_array_get(function, place) : NULL;
}

static bool read_function(const json_t *function, clift_layer_settings *s)
{
    const char *code = json_string_value(part_of(function, 0, "code"));
    const json_t *closure = clift_json_unwrap(part_of(function, 2, "closure"));
    if (!code || !json_is_null(part_of(function, 1, "defaults")))
        return false;
    switch (s->function = clift_recognise_python(code)) {
    case CLIFT_PYTHON_IDENTITY:
    case CLIFT_PYTHON_LOG_SUM_EXP:
        return json_is_null(closure);
    case CLIFT_PYTHON_SLICE:
        return read_slice(closure, s);
    default:
        return false;
    }
}

static void read_lambda(clift_options *options, clift_layer *layer)
{
    const json_t *arguments = clift_option(options, "arguments");
    const json_t *function = clift_option(options, "function");
    /* ChromBPNet's export for Keras 2 can name its function, in place of the bytecode. */
    const bool is_named =
        strcmp(clift_json_member_text(options->config, "function"), "chrombpnet_logsumexp") == 0;

    if (is_named)
        layer->settings.function = CLIFT_PYTHON_LOG_SUM_EXP;
    else if (!read_function(function, &layer->settings))
        clift_options_fail(
            options,
            "its Python code is never run, and is none of the functions that "
            "are recognised (log-sum-exp on the last axis, BPNet's slice, the identity); replace "
            "it with standard layers");
    if (arguments && (!json_is_object(arguments) || json_object_size(arguments)))
        clift_option_refuse(options, "arguments");
    clift_option_choice(options, "function_type", CLIFT_WORDS(is_named ? "function" : "lambda"));
    clift_options_ignore(
        options, CLIFT_WORDS("module", "output_shape", "output_shape_type", "output_shape_module"));
}

static int python_bound(int index, int size)
{
    return index < 0 ? CLIFT_MAX(index + size, 0) : CLIFT_MIN(index, size);
}

static clift_layer_tensor build_slice(const clift_layer_builder *builder)
{
    clift_layer_tensor x = *builder->inputs;
    const clift_axis axis = clift_builder_axis(builder);
    const int size = clift_axis_size(x.shape, axis);
    const int start = python_bound(builder->layer->settings.start, size);
    const int end = python_bound(builder->layer->settings.end, size);

    x.shape = clift_with_size(x.shape, axis, CLIFT_MAX(end - start, 0));
    x.value = end > start ? clift_build_pad_axis(builder->graph, x.value, axis,
                                                 (clift_margin){-start, end - size})
                          : CLIFT_NO_VALUE;
    return x;
}

static clift_layer_tensor build_log_sum_exp(const clift_layer_builder *builder)
{
    const clift_value y = clift_build_log_sum_exp(builder->graph, builder->inputs->value);
    return clift_builder_result(builder, y, builder->inputs->rank);
}

static clift_layer_tensor build_lambda(const clift_layer_builder *builder)
{
    switch (builder->layer->settings.function) {
    case CLIFT_PYTHON_SLICE:
        return build_slice(builder);
    case CLIFT_PYTHON_LOG_SUM_EXP:
        return build_log_sum_exp(builder);
    default:
        return clift_build_identity(builder);
    }
}

const clift_layer_class clift_lambda_layers[] = {
    {"Lambda", read_lambda, .build = build_lambda},
    {"chrombpnet>LogSumExp", .build = build_log_sum_exp},
    {0},
};

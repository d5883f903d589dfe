/* Which tensor feeds which call. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "import/keras/architecture.h"
#include "import/keras/layers/layers.h"

typedef struct {
    int first_call, call_count; /* among the model's calls */
    /* What the config calls the first. Keras counts the making of a model as its call 0, but some
     * versions not that of a Sequential model without an input shape. Keras 3 counts that of a
     * Functional model, and only where it lists the outputs. */
    int first_number;
} call_range;

typedef struct {
    clift_layer *model;
    json_t *places; /* a layer's name -> its place in the model */
    call_range *ranges;
    const clift_layer *consumer; /* of the tensors being added; the model, for its own */
    clift_error *err;
} wiring;

static void add_call(clift_layer *model, int layer, clift_call_flags flags)
{
    const int outputs = clift_layer_output_count(&model->layers[layer]) + flags.gives_scores;
    model->calls[model->call_count++] = (clift_layer_call){
        layer, .first_output = model->tensor_count, .output_count = outputs, .flags = flags};
    model->tensor_count += outputs;
}

static clift_status add_operand(clift_operands *operands, int tensor, clift_error *err)
{
    if (operands->count == CLIFT_MAX_OPERANDS)
        return clift_fail(err, CLIFT_EFORMAT, "there are over %d inputs or outputs",
                          CLIFT_MAX_OPERANDS);
    if (!CLIFT_GROW(operands->tensors, operands->count))
        return clift_out_of_memory(err);
    operands->tensors[operands->count++] = tensor;
    return CLIFT_OK;
}

clift_status clift_wire_chain(clift_layer *model, clift_error *err)
{
    if (!(model->calls = calloc(model->layer_count, sizeof *model->calls)))
        return clift_out_of_memory(err);
    clift_status status = add_operand(&model->inputs, 0, err);
    for (int i = 0; !status && i < model->layer_count; i++) {
        const clift_layer *layer = &model->layers[i];
        add_call(model, i, (clift_call_flags){0});
        if (clift_layer_output_count(layer) != 1 || (i && clift_is_input(layer)))
            return clift_layer_fail(layer, err,
                                    "in a Sequential model it must take one tensor and give one");
        if (i)
            status = add_operand(&model->calls[i].inputs, i - 1, err);
    }
    return status ? status : add_operand(&model->outputs, model->layer_count - 1, err);
}

/* A tensor is [layer, call, output], perhaps followed by the keyword arguments of its consumer. */
static const char *source_name(const json_t *tensor)
{
    return json_string_value(json_array_get(tensor, 0));
}

static int place_of(const wiring *w, const char *name)
{
    const json_t *place = json_object_get(w->places, name);
    return place ? (int)json_integer_value(place) : -1;
}

static void find_calls_numbered_zero(wiring *w, json_t *nest)
{
    const char *key, *name = source_name(nest);
    json_t *item;
    size_t i;
    int number;

    if (name && place_of(w, name) >= 0 && clift_json_int(json_array_get(nest, 1), 0, 0, &number))
        w->ranges[place_of(w, name)].first_number = 0;
    json_array_foreach (nest, i, item)
        find_calls_numbered_zero(w, item);
    json_object_foreach (nest, key, item)
        find_calls_numbered_zero(w, item);
}

/* Keras 3 passes a null mask for each input. */
static bool is_all_null(const json_t *value)
{
    bool null = json_is_null(value) || json_is_array(value);
    for (size_t i = 0; null && i < json_array_size(value); i++)
        null = json_is_null(json_array_get(value, i));
    return null;
}

/* Keras 3 writes a call as {args, kwargs}. Keras 2 writes its first argument, and repeats the
 * others as keywords with each tensor of that. */
static json_t *keywords_of(const wiring *w, const json_t *call)
{
    if (w->model->keras3)
        return json_object_get(call, "kwargs");
    while (call && !source_name(call))
        call = json_array_get(call, 0);
    return json_array_get(call, 3);
}

static const char CAUSAL[] = "use_causal_mask", SCORES[] = "return_attention_scores";

static clift_call_flags flags_of(const wiring *w, const clift_layer *layer, const json_t *call)
{
    const json_t *keywords = layer->kind && layer->kind->attends ? keywords_of(w, call) : NULL;
    return (clift_call_flags){json_is_true(json_object_get(keywords, CAUSAL)),
                              json_is_true(json_object_get(keywords, SCORES))};
}

/* Null beyond the last argument that has a name. */
static const char *argument_name(const clift_layer *layer, size_t place)
{
    return layer->kind && place < CLIFT_COUNT(layer->kind->arguments)
               ? layer->kind->arguments[place]
               : NULL;
}

static bool takes_keyword(const clift_layer *layer, const char *key, const json_t *value)
{
    for (size_t i = 0; argument_name(layer, i); i++)
        if (strcmp(key, argument_name(layer, i)) == 0)
            return true;
    if (strcmp(key, CAUSAL) == 0 || strcmp(key, SCORES) == 0)
        return layer->kind && layer->kind->attends && json_is_boolean(value);
    return strcmp(key, "training") == 0 && json_is_false(value);
}

/* An operator's keywords were read as its options. */
static clift_status check_keywords(const wiring *w, json_t *keywords)
{
    const char *key;
    const json_t *value;
    if (w->consumer->is_operator)
        return CLIFT_OK;
    json_object_foreach (keywords, key, value) {
        if (strcmp(key, "training") == 0 && json_is_true(value))
            return clift_fail(w->err, CLIFT_EFORMAT,
                              "it is called with training=True, and only inference is supported; "
                              "rebuild the model without that argument");
        if (!is_all_null(value) && !takes_keyword(w->consumer, key, value))
            return clift_fail(w->err, CLIFT_EFORMAT, "its argument %s is not supported", key);
    }
    return CLIFT_OK;
}

static clift_status add_tensor(const wiring *w, const json_t *tensor, clift_operands *operands)
{
    const char *name = source_name(tensor);
    const int place = place_of(w, name);
    const clift_layer_call *call = NULL;
    int number, output;

    if (place < 0)
        return clift_fail(w->err, CLIFT_EFORMAT, "it refers to a layer %s, which is missing", name);
    const call_range range = w->ranges[place];
    const int last_number = range.first_number + range.call_count - 1;
    if (clift_json_int(json_array_get(tensor, 1), range.first_number, last_number, &number))
        call = &w->model->calls[range.first_call + number - range.first_number];
    if (!call || !clift_json_int(json_array_get(tensor, 2), 0, call->output_count - 1, &output))
        return clift_fail(w->err, CLIFT_EFORMAT, "it refers to a call or output that %s lacks",
                          name);
    const clift_status status = check_keywords(w, json_array_get(tensor, 3));
    return status ? status : add_operand(operands, call->first_output + output, w->err);
}

/* The first key in sorted order that comes after `previous`, which may be null. */
static const char *next_key(json_t *object, const char *previous)
{
    const char *key, *next = NULL;
    const json_t *value;
    json_object_foreach (object, key, value)
        if ((!previous || strcmp(key, previous) > 0) && (!next || strcmp(key, next) < 0))
            next = key;
    return next;
}

/* Tensors come in any nest of lists and dictionaries. Keras takes the latter by sorted key. */
static clift_status add_nest(const wiring *w, json_t *nest, clift_operands *operands)
{
    clift_status status = CLIFT_OK;
    if (strcmp(clift_json_member_text(nest, "class_name"), "__keras_tensor__") == 0)
        nest = json_object_get(json_object_get(nest, "config"), "keras_history");
    nest = clift_json_unwrap(nest);
    if (source_name(nest))
        return add_tensor(w, nest, operands);
    if (!json_array_size(nest) && !json_object_size(nest))
        return clift_fail(w->err, CLIFT_EFORMAT, "its inputs or outputs are not understood");
    for (size_t i = 0; !status && i < json_array_size(nest); i++)
        status = add_nest(w, json_array_get(nest, i), operands);
    for (const char *key = NULL; !status && (key = next_key(nest, key));)
        status = add_nest(w, json_object_get(nest, key), operands);
    return status;
}

static json_t *member_of(const json_t *config, int layer, const char *key)
{
    return json_object_get(json_array_get(json_object_get(config, "layers"), layer), key);
}

static json_t *calls_of(const json_t *config, int layer)
{
    return member_of(config, layer, "inbound_nodes");
}

static clift_status add_operands(const wiring *w, const clift_layer *layer, const json_t *options,
                                 clift_operands *operands)
{
    json_t *x = json_object_get(options, "x"), *y = json_object_get(options, "y");
    const clift_status status = layer->settings.number_first ? CLIFT_OK : add_nest(w, x, operands);
    const bool second =
        layer->kind->merges && y && (layer->settings.number_first || !json_is_number(y));
    return status || !second ? status : add_nest(w, y, operands);
}

/* The tensors of all arguments become one list, in the order of the class's signature. */
static clift_status add_arguments(const wiring *w, json_t *call, clift_operands *operands)
{
    json_t *arguments = json_object_get(call, "args"), *keywords = keywords_of(w, call);
    const size_t unnamed = w->model->keras3 ? json_array_size(arguments) : 1;
    clift_status status = check_keywords(w, keywords);

    if (!status && unnamed > 1 && !argument_name(w->consumer, unnamed - 1))
        return clift_fail(w->err, CLIFT_EFORMAT, "it is called with more than its inputs");
    for (size_t i = 0; !status && (!i || argument_name(w->consumer, i)); i++) {
        json_t *nest = i >= unnamed       ? json_object_get(keywords, argument_name(w->consumer, i))
                       : w->model->keras3 ? json_array_get(arguments, i)
                                          : call;
        if (!i || !clift_json_absent(nest))
            status = add_nest(w, nest, operands);
    }
    return status;
}

static clift_status list_calls(wiring *w, const json_t *config)
{
    clift_layer *model = w->model;
    size_t total = 0;

    for (int i = 0; i < model->layer_count; i++) {
        const clift_layer *layer = &model->layers[i];
        const size_t count = clift_is_input(layer) ? 1 : json_array_size(calls_of(config, i));
        if (place_of(w, layer->name) >= 0)
            return clift_fail(w->err, CLIFT_EFORMAT, "two layers are named %s", layer->path);
        if (json_object_set_new(w->places, layer->name, json_integer(i)))
            return clift_out_of_memory(w->err);
        w->ranges[i] =
            (call_range){(int)total, (int)count, .first_number = !layer->kind && !model->keras3};
        if ((total += count) > CLIFT_MAX_LAYER_CALLS)
            return clift_fail(w->err, CLIFT_EFORMAT, "there are over %d calls of layers",
                              CLIFT_MAX_LAYER_CALLS);
    }
    if (!(model->calls = calloc(total + 1, sizeof *model->calls)))
        return clift_out_of_memory(w->err);
    for (int i = 0; i < model->layer_count; i++) {
        for (int k = 0; k < w->ranges[i].call_count; k++)
            add_call(model, i,
                     flags_of(w, &model->layers[i], json_array_get(calls_of(config, i), k)));
        find_calls_numbered_zero(w, calls_of(config, i));
    }
    find_calls_numbered_zero(w, json_object_get(config, "output_layers"));
    return CLIFT_OK;
}

static void renumber_for_outputs(wiring *w, const json_t *config)
{
    for (int i = 0; w->model->keras3 && i < w->model->layer_count; i++)
        w->ranges[i].first_number =
            json_object_get(member_of(config, i, "config"), "output_layers") != NULL;
    w->consumer = w->model;
}

static clift_status connect_calls(wiring *w, const json_t *config)
{
    clift_layer *model = w->model;
    clift_status status;

    for (int i = 0; i < model->call_count; i++) {
        clift_layer_call *call = &model->calls[i];
        const clift_layer *layer = &model->layers[call->layer];
        json_t *nest =
            json_array_get(calls_of(config, call->layer), i - w->ranges[call->layer].first_call);
        if (clift_is_input(layer))
            continue;
        w->consumer = layer;
        status =
            layer->is_operator
                ? add_operands(w, layer, member_of(config, call->layer, "config"), &call->inputs)
                : add_arguments(w, nest, &call->inputs);
        if (status)
            return clift_layer_wrap(layer, status, w->err);
    }
    renumber_for_outputs(w, config);
    if ((status = add_nest(w, json_object_get(config, "input_layers"), &model->inputs)))
        clift_error_prefix(w->err, "input_layers");
    else if ((status = add_nest(w, json_object_get(config, "output_layers"), &model->outputs)))
        clift_error_prefix(w->err, "output_layers");
    return status ? clift_layer_wrap(model, status, w->err) : CLIFT_OK;
}

clift_status clift_wire_graph(json_t *config, clift_layer *model, clift_error *err)
{
    wiring w = {model, json_object(), calloc(model->layer_count, sizeof *w.ranges), .err = err};
    clift_status status = w.places && w.ranges ? list_calls(&w, config) : clift_out_of_memory(err);
    if (!status)
        status = connect_calls(&w, config);
    json_decref(w.places);
    free(w.ranges);
    return status;
}

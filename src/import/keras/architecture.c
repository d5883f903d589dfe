/* From a config to a tree of layers. */
#include "import/keras/architecture.h"

#include <stdlib.h>
#include <string.h>

#include "import/keras/layers/layers.h"
#include "import/model_file.h"

static clift_status read_layer(const json_t *entry, clift_layer *model, int depth,
                               clift_error *err);
static clift_status read_model(json_t *config, clift_layer *model, int depth, clift_error *err);

void clift_layer_prefix(const clift_layer *layer, clift_error *err)
{
    if (*layer->path)
        clift_error_prefix(err, "layer %s (%s)", layer->path, layer->class_name);
}

/* Before Keras 2.2.3, a Sequential model's config was the list itself. */
static json_t *layer_list(json_t *config)
{
    json_t *list = json_is_array(config) ? config : json_object_get(config, "layers");
    return json_array_size(list) ? list : NULL;
}

static bool is_graph(const json_t *config)
{
    return json_object_get(config, "input_layers") && json_object_get(config, "output_layers");
}

/* A Functional model may have any class. A list of layers alone could also belong to a custom
 * layer, whose use of them is unknown. */
static bool is_nested_model(const json_t *entry)
{
    json_t *config = json_object_get(entry, "config");
    return layer_list(config) &&
           (is_graph(config) ||
            strcmp(clift_json_member_text(entry, "class_name"), "Sequential") == 0);
}

static clift_status name_layer(clift_layer *layer, const clift_layer *model, const char *name,
                               const char *suffix, clift_error *err)
{
    layer->name = name;
    if (strlen(model->path) + strlen(name) > CLIFT_MAX_LAYER_PATH ||
        strlen(layer->class_name) > CLIFT_MAX_LAYER_PATH)
        return clift_fail(err, CLIFT_EFORMAT, "a layer's name or class has over %d bytes",
                          CLIFT_MAX_LAYER_PATH);
    layer->path = clift_format("%s%s%s%s", model->path, *model->path ? "/" : "", name, suffix);
    return layer->path ? CLIFT_OK : clift_out_of_memory(err);
}

/* A nested model takes the shapes that it is called with, so only the outermost must state them.
 * Its first axis may be a length that is given later. */
static clift_status check_input(const clift_layer *input, int depth, clift_error *err)
{
    const clift_layer_settings *s = &input->settings;
    bool known = s->rank > 0;
    for (int axis = 1; axis < s->rank; axis++)
        known &= s->dims[axis] > 0;
    if (depth || known)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "the input's number of channels is unknown; rebuild the model on an Input of "
                      "fixed shape, and save it again");
}

/* Keras 3 has both a layer and an operator called Add. Only layers can be frozen,
 * though two classes do not record it. */
static bool is_operator(const json_t *entry, const clift_layer *layer)
{
    if (!layer->keras3)
        return strcmp(layer->class_name, "TFOpLambda") == 0 ||
               strcmp(layer->class_name, "SlicingOpLambda") == 0;
    const json_t *config = json_object_get(entry, "config");
    return json_is_object(config) && !json_object_get(config, "trainable") &&
           strcmp(layer->class_name, "InputLayer") != 0 &&
           !clift_has_prefix(layer->class_name, "SpatialDropout");
}

static clift_status find_class(const json_t *entry, clift_layer *layer, clift_error *err)
{
    if ((layer->is_operator = is_operator(entry, layer)))
        return clift_operator_prepare(entry, layer, err);
    if (!(layer->kind = clift_layer_class_find(clift_entry_class(entry))))
        return clift_fail(err, CLIFT_EFORMAT, "this class is not supported" CLIFT_TRY_ONNX);
    return CLIFT_OK;
}

static clift_status read_wrapped(const json_t *entry, clift_layer *wrapper, int depth,
                                 clift_error *err)
{
    if (depth > CLIFT_MAX_NESTING)
        return clift_fail(err, CLIFT_EFORMAT, "layers are nested over %d deep", CLIFT_MAX_NESTING);
    clift_layer *inner = wrapper->layers = calloc(1, sizeof *inner);
    const clift_status status =
        inner ? read_layer(entry, wrapper, depth, err) : clift_out_of_memory(err);
    if (!status && (clift_is_input(inner) || clift_layer_output_count(inner) != 1))
        return clift_fail(err, CLIFT_EFORMAT, "its layer must take one tensor and give one");
    return status;
}

static clift_status read_options(const json_t *entry, clift_layer *layer, int depth,
                                 clift_error *err)
{
    clift_status status = find_class(entry, layer, err);
    if (status)
        return status;
    clift_options options = clift_options_begin(entry, err);
    if (layer->is_operator)
        clift_option(&options, "x");
    if (layer->kind->read)
        layer->kind->read(&options, layer);
    const json_t *wrapped = layer->kind->distributes ? clift_option(&options, "layer") : NULL;
    layer->other_dtype = options.other_dtype;
    layer->is_integer = options.is_integer;
    status = clift_options_end(&options);
    if (!status && layer->kind->distributes)
        return read_wrapped(wrapped, layer, depth + 1, err);
    return status || !clift_is_input(layer) ? status : check_input(layer, depth, err);
}

static clift_status read_layer(const json_t *entry, clift_layer *model, int depth, clift_error *err)
{
    json_t *config = json_object_get(entry, "config");
    const char *name = clift_json_member_text(config, "name");
    clift_layer *layer = &model->layers[model->layer_count++];
    clift_status status;

    layer->class_name = clift_json_member_text(entry, "class_name");
    layer->keras3 = model->keras3;
    layer->trainable = model->trainable && !json_is_false(json_object_get(config, "trainable"));
    name = *name ? name : clift_json_member_text(entry, "name");
    if ((status = name_layer(layer, model, *name ? name : "unnamed", "", err)))
        return status;
    if (is_nested_model(entry))
        return read_model(config, layer, depth + 1, err);
    status = read_options(entry, layer, depth, err);
    return status ? clift_layer_wrap(layer, status, err) : CLIFT_OK;
}

/* A Sequential model may leave out its InputLayer. The shape is then an option of its first layer,
 * however deeply nested, or one of its own. */
static json_t *implied_input_shape(json_t *config)
{
    json_t *first = json_object_get(json_array_get(layer_list(config), 0), "config");
    json_t *shape = json_object_get(first, "batch_input_shape");
    if (clift_json_absent(shape))
        shape = json_object_get(config, "build_input_shape");
    return clift_json_absent(shape) && layer_list(first) ? implied_input_shape(first) : shape;
}

static clift_status read_implied_input(json_t *config, clift_layer *model, int depth,
                                       clift_error *err)
{
    clift_layer *input = &model->layers[0];
    clift_status status;

    input->kind = clift_layer_class_find(input->class_name = "InputLayer");
    if ((status = name_layer(input, model, model->layers[1].name, "_input", err)))
        return status;
    clift_options options = {.err = err};
    clift_read_input_shape(&options, clift_json_unwrap(implied_input_shape(config)), input);
    status = options.status ? options.status : check_input(input, depth, err);
    return status ? clift_layer_wrap(&model->layers[1], status, err) : CLIFT_OK;
}

static clift_status read_model(json_t *config, clift_layer *model, int depth, clift_error *err)
{
    const json_t *entries = layer_list(config);
    const size_t count = json_array_size(entries);
    const char *first_class = clift_json_member_text(json_array_get(entries, 0), "class_name");
    const bool implied_input = count && !is_graph(config) && strcmp(first_class, "InputLayer") != 0;
    clift_status status = CLIFT_OK;

    if (depth > CLIFT_MAX_NESTING)
        return clift_fail(err, CLIFT_EFORMAT, "models are nested over %d deep", CLIFT_MAX_NESTING);
    if (!(model->layers = calloc(count + 1, sizeof *model->layers)))
        return clift_out_of_memory(err);
    model->layer_count = implied_input;
    for (size_t i = 0; !status && i < count; i++)
        status = read_layer(json_array_get(entries, i), model, depth, err);
    if (!status && implied_input)
        status = read_implied_input(config, model, depth, err);
    if (status)
        return status;
    return is_graph(config) ? clift_wire_graph(config, model, err) : clift_wire_chain(model, err);
}

/* Those that `entry` holds or wraps, at any depth. */
static size_t count_layers(const json_t *entry)
{
    json_t *config = json_object_get(entry, "config");
    const json_t *inner = json_object_get(config, "layer");
    size_t i, count = inner ? count_layers(inner) : 0;
    json_array_foreach (layer_list(config), i, inner)
        count += 1 + count_layers(inner);
    return count;
}

/* Names the unknown classes that the message does not yet, those inside wrappers too, so that a
 * user does not find the obstacles one at a time. */
static void name_unknown_classes(const json_t *entry, bool keras3, int *named, clift_error *err)
{
    enum { MOST = 6 };
    json_t *config = json_object_get(entry, "config");
    const clift_layer layer = {.class_name = clift_entry_class(entry), .keras3 = keras3};
    const json_t *inner;
    size_t i;

    if (*named < MOST && !layer_list(config) && !is_operator(entry, &layer) &&
        !clift_layer_class_find(layer.class_name) && !strstr(err->message, layer.class_name))
        clift_error_append(
            err, "%s%s",
            (*named)++ ? ", " : ". It also uses these unsupported classes: ", layer.class_name);
    if ((inner = json_object_get(config, "layer")))
        name_unknown_classes(inner, keras3, named, err);
    json_array_foreach (layer_list(config), i, inner)
        name_unknown_classes(inner, keras3, named, err);
}

/* A config need not give its version, but Keras 2 and 3 each renamed an option of every model. */
static bool has_option(json_t *config, const char *key)
{
    const json_t *entry;
    size_t i;
    json_array_foreach (layer_list(config), i, entry)
        if (json_object_get(json_object_get(entry, "config"), key))
            return true;
    return false;
}

clift_status clift_architecture_read(json_t *config, clift_layer *model, clift_error *err)
{
    json_t *body = json_object_get(config, "config");
    *model = (clift_layer){.name = "",
                           .class_name = clift_json_member_text(config, "class_name"),
                           .path = strdup(""),
                           .trainable = true,
                           .keras3 = has_option(body, "batch_shape")};
    if (!model->path)
        return clift_out_of_memory(err);
    if (has_option(body, "input_dtype") ||
        clift_has_prefix(clift_json_member_text(config, "keras_version"), "1."))
        return clift_fail(err, CLIFT_EFORMAT, CLIFT_KERAS_1);
    if (!*model->class_name)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the architecture is not one that Keras' model.to_json() wrote");
    if (!layer_list(body))
        return clift_fail(err, CLIFT_EFORMAT,
                          "the file has no layer graph for its %s; save the model as a SavedModel "
                          "with model.save(folder), or save keras.Model(model.inputs, "
                          "model.outputs) as .h5",
                          model->class_name);
    if (count_layers(config) > CLIFT_MAX_LAYER_CALLS)
        return clift_fail(err, CLIFT_EFORMAT, "there are over %d layers", CLIFT_MAX_LAYER_CALLS);
    const clift_status status = read_model(body, model, 0, err);
    if (status == CLIFT_EFORMAT)
        name_unknown_classes(config, model->keras3, &(int){0}, err);
    return status;
}

void clift_architecture_release(clift_layer *model)
{
    for (int i = 0; i < model->layer_count; i++)
        clift_architecture_release(&model->layers[i]);
    for (int i = 0; i < model->call_count; i++)
        free(model->calls[i].inputs.tensors);
    free(model->inputs.tensors);
    free(model->outputs.tensors);
    free(model->calls);
    free(model->layers);
    free(model->path);
    *model = (clift_layer){0};
}

int clift_layer_weight_count(const clift_layer *layer)
{
    int count = layer->weight_count;
    for (int i = 0; i < layer->layer_count; i++)
        count += clift_layer_weight_count(&layer->layers[i]);
    return count;
}

int clift_layer_output_count(const clift_layer *layer)
{
    return layer->kind ? 1 + layer->settings.further_outputs : layer->outputs.count;
}

clift_status clift_count_weights(clift_network *network, size_t count, clift_error *err)
{
    if ((network->weight_values += count) <= CLIFT_MAX_MODEL_VALUES)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "the model has over %d weights", CLIFT_MAX_MODEL_VALUES);
}

clift_status clift_weight_allocate(clift_weight *weight, int rank, const int64_t *dims,
                                   clift_network *network, clift_error *err)
{
    int64_t count = 1;
    if (rank < 0 || rank > CLIFT_MAX_WEIGHT_RANK)
        return clift_fail(err, CLIFT_EFORMAT, "its %s has the wrong shape, with %d axes",
                          weight->role, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (dims[axis] < 1 || dims[axis] > CLIFT_MAX_WEIGHT_VALUES / count)
            return clift_fail(err, CLIFT_EFORMAT, "its %s is empty, or has over %d values",
                              weight->role, CLIFT_MAX_WEIGHT_VALUES);
        count *= weight->dims[axis] = (int)dims[axis];
    }
    const clift_status status = clift_count_weights(network, count, err);
    if (status)
        return status;
    weight->rank = rank;
    weight->count = count;
    weight->values = clift_graph_floats(&network->graph, count);
    return weight->values ? CLIFT_OK : clift_out_of_memory(err);
}

/* Weight i of a layer is layers/ID/vars/i, and layers/ID/layers continues into a nested model. ID
 * is not the layer's name, but its class in snake case, numbered if the model has several. */
#include "import/keras/h5_store.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "import/keras/container.h"
#include "import/keras/options.h"

typedef struct {
    const clift_layer *root;
    clift_network *network;
    clift_error *err;
} store;

static bool has(hid_t group, const char *name)
{
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

bool clift_h5_is_store(hid_t file)
{
    return has(file, "vars") && has(file, "layers");
}

/* As Keras does it: Conv1D is conv1d, and PReLU is p_re_lu. */
static clift_name_buffer make_id(const char *class_name, int repeat)
{
    const unsigned char *name = (const unsigned char *)class_name;
    clift_name_buffer id = {""};
    size_t length = 0;
    for (size_t i = 0; name[i] && length < NAME_MAX - 15; i++) {
        if (i && isupper(name[i]) && (islower(name[i - 1]) || islower(name[i + 1])))
            id.text[length++] = '_';
        id.text[length++] = (char)tolower(name[i]);
    }
    return repeat ? clift_named("%s_%d", id.text, repeat) : id;
}

static int count_class(const clift_layer *first, const clift_layer *end, const char *class_name)
{
    int count = 0;
    for (; first < end; first++)
        count += strcmp(first->class_name, class_name) == 0;
    return count;
}

/* A layer that several nested models share is stored with the first of them. */
static const clift_layer *find_shared(const clift_layer *within, const clift_layer *layer)
{
    const clift_layer *shared = NULL;
    if (within->kind)
        return within->kind == layer->kind && within->weight_count == layer->weight_count &&
                       within->weights->values && strcmp(within->name, layer->name) == 0
                   ? within
                   : NULL;
    for (int i = 0; !shared && i < within->layer_count; i++)
        shared = find_shared(&within->layers[i], layer);
    return shared;
}

static clift_status share_weights(const store *s, clift_layer *layer)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i < layer->layer_count; i++)
        status = share_weights(s, &layer->layers[i]);
    if (!layer->weight_count)
        return status;
    const clift_layer *shared = find_shared(s->root, layer);
    if (!shared)
        return clift_layer_fail(layer, s->err, "its weights are not stored" CLIFT_NOT_THIS_MODEL);
    for (int i = 0; i < layer->weight_count; i++) {
        const char *role = layer->weights[i].role;
        layer->weights[i] = shared->weights[i];
        layer->weights[i].role = role;
    }
    return CLIFT_OK;
}

static clift_status read_variables(const store *s, hid_t variables, clift_layer *layer)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i <= layer->weight_count; i++) {
        const clift_name_buffer name = clift_named("%d", i);
        if (has(variables, name.text) != (i < layer->weight_count))
            status = clift_fail(s->err, CLIFT_EFORMAT,
                                "it has %d weights, and %s are stored" CLIFT_NOT_THIS_MODEL,
                                layer->weight_count, i < layer->weight_count ? "fewer" : "more");
        else if (i < layer->weight_count)
            status =
                clift_h5_read_weight(variables, name.text, &layer->weights[i], s->network, s->err);
    }
    return status ? clift_layer_wrap(layer, status, s->err) : CLIFT_OK;
}

static clift_status read_layers(const store *s, hid_t layers, clift_layer *model);

static clift_status read_layer(const store *s, hid_t owner, const char *id, clift_layer *layer)
{
    hid_t group, content = H5I_INVALID_HID;
    clift_status status;
    if (!(status = clift_h5_open_member(owner, id, &group, s->err)) &&
        !(status = clift_h5_open_member(group, layer->kind ? "vars" : "layers", &content, s->err)))
        status = (layer->kind ? read_variables : read_layers)(s, content, layer);
    clift_h5_drop(content);
    clift_h5_drop(group);
    return status;
}

static clift_status refuse_next_of_class(const store *s, hid_t layers, const clift_layer *model,
                                         const char *class_name)
{
    const clift_layer *end = model->layers + model->layer_count;
    const clift_name_buffer next = make_id(class_name, count_class(model->layers, end, class_name));
    if (!has(layers, next.text))
        return CLIFT_OK;
    return clift_layer_fail(model, s->err, "the weights of %s are left over" CLIFT_NOT_THIS_MODEL,
                            next.text);
}

static clift_status read_layers(const store *s, hid_t layers, clift_layer *model)
{
    const char *const *weighted =
        CLIFT_WORDS("Conv1D", "Dense", "BatchNormalization", "PReLU", "Functional", "Sequential");
    clift_status status = CLIFT_OK;

    for (int i = 0; !status && i < model->layer_count; i++) {
        clift_layer *layer = &model->layers[i];
        if (!clift_layer_weight_count(layer))
            continue;
        const clift_name_buffer id =
            make_id(layer->class_name, count_class(model->layers, layer, layer->class_name));
        status =
            has(layers, id.text) ? read_layer(s, layers, id.text, layer) : share_weights(s, layer);
    }
    for (; !status && *weighted; weighted++)
        status = refuse_next_of_class(s, layers, model, *weighted);
    return status;
}

clift_status clift_h5_read_store(hid_t file, clift_layer *model, clift_network *network,
                                 clift_error *err)
{
    return read_layer(&(store){model, network, err}, file, "/", model);
}

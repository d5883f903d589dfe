/* TensorFlow's SavedModel folders, as Keras 2 writes them. */
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "import/keras/container.h"
#include "import/model_file.h"
#include "import/tensorflow/bundle.h"
#include "import/tensorflow/message.h"
#include "tensorflow.pb-c.h"

#define WEIGHTED_LAYER "layer_with_weights-"

typedef struct {
    clift_bundle *bundle;
    Clift__Pb__ObjectGraph *objects;
} saved_model;

static clift_status damaged_message(const char *name, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "%s: the file is truncated or damaged" CLIFT_FETCH_AGAIN,
                      name);
}

static clift_status copy_config(const char *metadata, char **config, clift_error *err)
{
    if (!*metadata)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "this SavedModel has no layer graph. If it came with a keras_metadata.pb, "
            "put that back. If model.export() or tf.saved_model.save() wrote it, "
            "save the model with model.save() instead");
    return (*config = strdup(metadata)) ? CLIFT_OK : clift_out_of_memory(err);
}

/* TensorFlow 2.5 and later. */
static clift_status config_from_metadata(const uint8_t *bytes, size_t size, char **config,
                                         clift_error *err)
{
    clift_status status = CLIFT_OK;
    Clift__Pb__KerasMetadata *metadata =
        clift_message_unpack(&clift__pb__keras_metadata__descriptor, bytes, size, &status, err);
    const char *text = "";
    if (!metadata)
        return status ? status : damaged_message("keras_metadata.pb", err);
    for (size_t i = 0; i < metadata->n_nodes; i++)
        if (strcmp(metadata->nodes[i]->path, "root") == 0)
            text = metadata->nodes[i]->metadata;
    status = copy_config(text, config, err);
    clift__pb__keras_metadata__free_unpacked(metadata, NULL);
    return status;
}

/* TensorFlow 2.4 and earlier. */
static clift_status config_from_objects(const uint8_t *bytes, size_t size, char **config,
                                        clift_error *err)
{
    clift_status status = CLIFT_OK;
    Clift__Pb__SavedModel *model =
        clift_message_unpack(&clift__pb__saved_model__descriptor, bytes, size, &status, err);
    Clift__Pb__SavedObject *root = NULL;
    if (!model)
        return status ? status : damaged_message("saved_model.pb", err);
    const Clift__Pb__SavedObjects *objects =
        model->n_meta_graphs ? model->meta_graphs[0]->objects : NULL;
    if (objects && objects->n_nodes)
        root = clift_message_unpack(&clift__pb__saved_object__descriptor, objects->nodes[0].data,
                                    objects->nodes[0].len, &status, err);
    if (!status)
        status =
            copy_config(root && root->user_object ? root->user_object->metadata : "", config, err);
    clift__pb__saved_object__free_unpacked(root, NULL);
    clift__pb__saved_model__free_unpacked(model, NULL);
    return status;
}

static clift_status read_config(const clift_spool *spool, const char *folder,
                                clift_network *network, char **config, clift_error *err)
{
    clift_finder finder = {.spool = spool, .err = err};
    const bool is_newer = clift_finds(&finder, "%s/keras_metadata.pb", folder);
    const char *name = is_newer ? "keras_metadata.pb" : "saved_model.pb";
    const clift_path path = clift_path_in(folder, name);
    char *bytes;
    size_t size;
    clift_status status;

    if (finder.status)
        return finder.status;
    if ((status = clift_model_file_load(spool, path.text, &bytes, &size, err)))
        clift_error_prefix(err, "%s", name);
    else if (!(status = clift_network_add_file(network, spool, path.text, err)))
        status = (is_newer ? config_from_metadata : config_from_objects)((uint8_t *)bytes, size,
                                                                         config, err);
    free(bytes);
    return status;
}

static clift_status read_objects(saved_model *self, clift_error *err)
{
    const clift_bundle_entry *entry =
        clift_bundle_find(self->bundle, "_CHECKPOINTABLE_OBJECT_GRAPH");
    uint8_t *bytes;
    size_t size;
    clift_status status = CLIFT_OK;

    if (entry && !(status = clift_bundle_read_string(self->bundle, entry, &bytes, &size, err))) {
        self->objects =
            clift_message_unpack(&clift__pb__object_graph__descriptor, bytes, size, &status, err);
        free(bytes);
    }
    if (status)
        return status;
    if (!self->objects || !self->objects->n_nodes)
        return clift_fail(err, CLIFT_EFORMAT,
                          "its variables do not say which layers they belong to; save the model "
                          "again with model.save()");
    return CLIFT_OK;
}

static clift_status open_saved_model(const clift_spool *spool, const char *path,
                                     clift_network *network, void **state, char **config,
                                     clift_error *err)
{
    saved_model *self = *state = calloc(1, sizeof *self);
    clift_status status;

    network->format = "SavedModel";
    if (!self)
        return clift_out_of_memory(err);
    if ((status = read_config(spool, path, network, config, err)) ||
        (status = clift_bundle_open(spool, clift_path_in(path, "variables/variables").text,
                                    &self->bundle, err)) ||
        (status = clift_network_add_bundle(network, self->bundle, err)))
        return status;
    return read_objects(self, err);
}

static void close_saved_model(void *state)
{
    saved_model *self = state;
    if (!self)
        return;
    clift__pb__object_graph__free_unpacked(self->objects, NULL);
    clift_bundle_close(self->bundle);
    free(self);
}

static const Clift__Pb__Object *find_child(const saved_model *self, const Clift__Pb__Object *parent,
                                           const char *name)
{
    for (size_t i = 0; i < parent->n_children; i++) {
        const Clift__Pb__Child *child = parent->children[i];
        if (strcmp(child->name, name) == 0 && child->node < self->objects->n_nodes)
            return self->objects->nodes[child->node];
    }
    return NULL;
}

/* The bundle's key for a child that is a variable; else null. */
static const char *variable_key(const saved_model *self, const Clift__Pb__Object *parent,
                                const char *name)
{
    const Clift__Pb__Object *child = find_child(self, parent, name);
    for (size_t i = 0; child && i < child->n_attributes; i++)
        if (strcmp(child->attributes[i]->name, "VARIABLE_VALUE") == 0)
            return child->attributes[i]->key;
    return NULL;
}

/* Follows a path of children, as in "forward_layer/cell"; null if there is none. */
static const Clift__Pb__Object *find_holder(const saved_model *self,
                                            const Clift__Pb__Object *object, const char *path)
{
    while (object && *path) {
        const int length = (int)strcspn(path, "/");
        object = find_child(self, object, clift_named("%.*s", length, path).text);
        path += length + (path[length] == '/');
    }
    return object;
}

static bool holds(const clift_layer *layer, const char *holder, const char *name)
{
    for (const clift_weight *w = layer->weights; w < layer->weights + layer->weight_count; w++)
        if (strcmp(w->holder, holder) == 0 && strcmp(basename(w->role), name) == 0)
            return true;
    return false;
}

static clift_status check_none_left(const saved_model *self, const Clift__Pb__Object *object,
                                    const clift_layer *layer, const char *holder, clift_error *err)
{
    for (size_t i = 0; i < object->n_children; i++) {
        const char *name = object->children[i]->name;
        if (!holds(layer, holder, name) && variable_key(self, object, name))
            return clift_fail(err, CLIFT_EFORMAT,
                              "its stored weight %s is left over" CLIFT_NOT_THIS_MODEL, name);
    }
    return CLIFT_OK;
}

static clift_status read_variables(const saved_model *self, const Clift__Pb__Object *object,
                                   clift_layer *layer, clift_network *network, clift_error *err)
{
    clift_status status;
    for (clift_weight *w = layer->weights; w < layer->weights + layer->weight_count; w++) {
        const Clift__Pb__Object *holder = find_holder(self, object, w->holder);
        const char *key = holder ? variable_key(self, holder, basename(w->role)) : NULL;
        const clift_bundle_entry *entry = key ? clift_bundle_find(self->bundle, key) : NULL;
        if (!entry)
            return clift_fail(err, CLIFT_EFORMAT, "its %s is not stored" CLIFT_NOT_THIS_MODEL,
                              w->role);
        if ((status = clift_weight_allocate(w, entry->rank, entry->dims, network, err)) ||
            (status = clift_bundle_read_as_floats(self->bundle, entry, w->values, w->count, err)) ||
            (status = check_none_left(self, holder, layer, w->holder, err)))
            return status;
    }
    return CLIFT_OK;
}

static clift_status read_model(const saved_model *self, const Clift__Pb__Object *object,
                               clift_layer *model, clift_network *network, clift_error *err);

/* `object` may be null. */
static clift_status read_layer(const saved_model *self, const Clift__Pb__Object *object,
                               clift_layer *layer, clift_network *network, clift_error *err)
{
    if (!object)
        return clift_layer_fail(layer, err, "its weights are not stored" CLIFT_NOT_THIS_MODEL);
    if (!layer->kind)
        return read_model(self, object, layer, network, err);
    if (layer->layer_count)
        return read_layer(self, find_child(self, object, "layer"), layer->layers, network, err);
    const clift_status status = read_variables(self, object, layer, network, err);
    return status ? clift_layer_wrap(layer, status, err) : CLIFT_OK;
}

static const Clift__Pb__Object *weighted_layer(const saved_model *self,
                                               const Clift__Pb__Object *model, int number)
{
    return find_child(self, model, clift_named(WEIGHTED_LAYER "%d", number).text);
}

static clift_status read_model(const saved_model *self, const Clift__Pb__Object *object,
                               clift_layer *model, clift_network *network, clift_error *err)
{
    clift_status status = CLIFT_OK;
    int number = 0;

    for (int i = 0; !status && i < model->layer_count; i++)
        if (clift_layer_weight_count(&model->layers[i]))
            status = read_layer(self, weighted_layer(self, object, number++), &model->layers[i],
                                network, err);
    if (status || !weighted_layer(self, object, number))
        return status;
    return clift_layer_fail(
        model, err, "the weights of " WEIGHTED_LAYER "%d are left over" CLIFT_NOT_THIS_MODEL,
        number);
}

static clift_status read_weights(void *state, clift_layer *model, clift_network *network,
                                 clift_error *err)
{
    const saved_model *self = state;
    return read_model(self, self->objects->nodes[0], model, network, err);
}

const clift_container clift_saved_model = {open_saved_model, read_weights, close_saved_model};

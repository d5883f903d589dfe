/* Keras' HDF5 files: whole models, and weights alone. h5_store.c reads the newer layout.
 *
 * Weights are paired with layers by name where the names agree throughout. They need not: layers
 * get renamed, and a model that is built twice gets other automatic names. Then they are paired in
 * order, as Keras itself does. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "import/keras/container.h"
#include "import/keras/h5_store.h"
#include "import/model_file.h"

/* One of the outermost model's layers, as stored. A nested model has all its weights in one. */
typedef struct {
    const char *name;
    hid_t group;
    clift_h5_strings datasets;
    bool claimed;
} stored_layer;

typedef struct {
    hid_t file, weights;
    bool is_store;
    clift_h5_strings layer_names;
    stored_layer *layers; /* those that have weights */
    int layer_count;
} keras_h5;

/* `*text` stays null if there is no such attribute. */
static clift_status read_text(hid_t object, const char *name, char **text, clift_error *err)
{
    clift_h5_strings strings = {0};
    const clift_status status = clift_h5_read_strings(object, name, &strings, err);
    if (!status && strings.count) {
        *text = strings.items[0];
        strings.items[0] = NULL;
    }
    clift_h5_strings_release(&strings);
    return status;
}

static clift_status check_writer(hid_t file, clift_error *err)
{
    char *backend = NULL, *version = NULL;
    clift_status status = read_text(file, "backend", &backend, err);
    if (!status)
        status = read_text(file, "keras_version", &version, err);
    if (version && clift_has_prefix(version, "1."))
        status = clift_fail(err, CLIFT_EFORMAT, CLIFT_KERAS_1);
    else if (backend && strcmp(backend, "theano") == 0)
        status =
            clift_fail(err, CLIFT_EFORMAT,
                       "this model was trained with Theano, whose kernels are flipped; load "
                       "it in Keras 2.2 on TensorFlow, which converts them, and save it again");
    free(version);
    free(backend);
    return status;
}

static clift_status list_layers(keras_h5 *self, clift_error *err)
{
    clift_status status =
        clift_h5_read_strings(self->weights, "layer_names", &self->layer_names, err);
    if (status)
        return status;
    if (!self->layer_names.count)
        return clift_fail(err, CLIFT_EFORMAT, "this HDF5 file holds no Keras model or weights");
    if (!(self->layers = calloc(self->layer_names.count, sizeof *self->layers)))
        return clift_out_of_memory(err);

    for (int i = 0; !status && i < self->layer_names.count; i++) {
        stored_layer *layer = &self->layers[self->layer_count++];
        layer->name = self->layer_names.items[i];
        if (!(status = clift_h5_open_member(self->weights, layer->name, &layer->group, err)))
            status = clift_h5_read_strings(layer->group, "weight_names", &layer->datasets, err);
        if (!status && !layer->datasets.count) {
            clift_h5_drop(layer->group);
            self->layer_count--;
        }
    }
    return status;
}

/* Keras 1 records no version with weights alone, but it names them LAYER_W, without a slash. */
static bool has_keras_1_names(const keras_h5 *self)
{
    for (int i = 0; i < self->layer_count; i++)
        if (self->layers[i].datasets.count &&
            !fnmatch("@(*_W|param_0)?(:0)", *self->layers[i].datasets.items,
                     FNM_EXTMATCH | FNM_PATHNAME))
            return true;
    return false;
}

static clift_status read_layout(keras_h5 *self, clift_network *network, char **config,
                                clift_error *err)
{
    clift_status status;

    if ((status = check_writer(self->file, err)) ||
        (status = read_text(self->file, "model_config", config, err)))
        return status;
    if ((self->is_store = !*config && clift_h5_is_store(self->file))) {
        network->format = "Keras .weights.h5 with JSON";
        return CLIFT_OK;
    }
    const bool whole = H5Lexists(self->file, "model_weights", H5P_DEFAULT) > 0;
    if ((status = clift_h5_open_member(self->file, whole ? "model_weights" : "/", &self->weights,
                                       err)) ||
        (status = list_layers(self, err)))
        return status;
    if (has_keras_1_names(self))
        return clift_fail(err, CLIFT_EFORMAT, CLIFT_KERAS_1);
    network->format = *config ? "Keras H5" : "Keras H5 weights with JSON";
    return CLIFT_OK;
}

static clift_status open_keras_h5(const clift_spool *spool, const char *path,
                                  clift_network *network, void **state, char **config,
                                  clift_error *err)
{
    keras_h5 *self = *state = calloc(1, sizeof *self);
    clift_status status;

    if (!self)
        return clift_out_of_memory(err);
    if ((status = clift_h5_open_model(spool, path, &self->file, err)) ||
        (status = clift_h5_outcome(read_layout(self, network, config, err), err)))
        return status;
    return clift_network_add_file(network, spool, path, err);
}

static void close_keras_h5(void *state)
{
    keras_h5 *self = state;
    if (!self)
        return;
    for (int i = 0; i < self->layer_count; i++) {
        clift_h5_drop(self->layers[i].group);
        clift_h5_strings_release(&self->layers[i].datasets);
    }
    free(self->layers);
    clift_h5_strings_release(&self->layer_names);
    clift_h5_drop(self->weights);
    clift_h5_drop(self->file);
    free(self);
}

/* A weight that the architecture needs, and the dataset that holds it. */
typedef struct {
    const clift_layer *layer;
    clift_weight *weight;
    const char *dataset;
} pairing;

static pairing *list_weights(clift_layer *layer, bool trainable, pairing *next)
{
    for (int i = 0; i < layer->weight_count; i++)
        if (layer->weights[i].trainable == trainable)
            *next++ = (pairing){.layer = layer, .weight = &layer->weights[i]};
    for (int i = 0; i < layer->layer_count; i++)
        next = list_weights(&layer->layers[i], trainable, next);
    return next;
}

/* If `part` ends at `end` in the path `dataset`, as whole components, gives where it starts. */
static const char *match_part(const char *dataset, const char *end, const char *part)
{
    const size_t length = strlen(part);
    if ((size_t)(end - dataset) < length || memcmp(end - length, part, length) != 0)
        return NULL;
    return end - length == dataset || *(end - length - 1) == '/' ? end - length : NULL;
}

/* A dataset's path ends in LAYER/ROLE, perhaps with :0. */
static bool names_weight(const char *dataset, const pairing *p)
{
    const char *colon = strrchr(dataset, ':');
    const char *role = match_part(dataset, colon ? colon : strchr(dataset, 0), p->weight->role);
    return role && role > dataset && match_part(dataset, role - 1, p->layer->name);
}

/* A layer that two inner models share is listed twice and stored once. */
static bool pair_by_name(pairing *pairs, int count, const clift_h5_strings *datasets)
{
    for (int d = 0; d < datasets->count; d++) {
        bool used = false;
        for (pairing *p = pairs; p < pairs + count; p++) {
            if (!names_weight(datasets->items[d], p))
                continue;
            if (p->dataset)
                return false;
            p->dataset = datasets->items[d];
            used = true;
        }
        if (!used)
            return false;
    }
    for (int i = 0; i < count; i++)
        if (!pairs[i].dataset)
            return false;
    return true;
}

/* Variables may be numbered, as in kernel_1:0. */
static bool has_role(const char *dataset, const char *role)
{
    return clift_has_prefix(basename(dataset), basename(role));
}

/* The dataset of an earlier listing of the same layer's weight, or null. */
static const char *shared_dataset(const pairing *first, const pairing *p)
{
    for (; first < p; first++)
        if (first->layer->kind == p->layer->kind &&
            strcmp(first->layer->name, p->layer->name) == 0 &&
            strcmp(first->weight->role, p->weight->role) == 0)
            return first->dataset;
    return NULL;
}

/* Layers of one name are the same layer only if there are too few datasets for them to differ. */
static clift_status pair_in_order(pairing *pairs, int count, const clift_layer *owner,
                                  const clift_h5_strings *datasets, clift_error *err)
{
    int next = 0;
    for (pairing *p = pairs; p < pairs + count; p++) {
        if (datasets->count < count && (p->dataset = shared_dataset(pairs, p)))
            continue;
        if (next == datasets->count || !has_role(datasets->items[next], p->weight->role))
            return clift_layer_fail(p->layer, err, "its %s is not stored" CLIFT_NOT_THIS_MODEL,
                                    p->weight->role);
        p->dataset = datasets->items[next++];
    }
    if (next == datasets->count)
        return CLIFT_OK;
    return clift_layer_fail(owner, err, "its stored weight %s is left over" CLIFT_NOT_THIS_MODEL,
                            datasets->items[next]);
}

static clift_status read_layer(const stored_layer *stored, clift_layer *layer,
                               clift_network *network, clift_error *err)
{
    pairing *pairs = calloc(clift_layer_weight_count(layer), sizeof *pairs);
    clift_status status = CLIFT_OK;

    if (!pairs)
        return clift_out_of_memory(err);
    /* Keras stores all trainable weights, then all others. */
    const int count = (int)(list_weights(layer, false, list_weights(layer, true, pairs)) - pairs);
    if (!pair_by_name(pairs, count, &stored->datasets))
        status = pair_in_order(pairs, count, layer, &stored->datasets, err);
    for (const pairing *p = pairs; !status && p < pairs + count; p++)
        if ((status = clift_h5_read_weight(stored->group, p->dataset, p->weight, network, err)))
            clift_layer_prefix(p->layer, err);
    free(pairs);
    return status;
}

/* The first that is unclaimed and, unless `name` is null, has that name. */
static stored_layer *find_stored(const keras_h5 *self, const char *name)
{
    for (stored_layer *s = self->layers; s < self->layers + self->layer_count; s++)
        if (!s->claimed && (!name || strcmp(s->name, name) == 0))
            return s;
    return NULL;
}

/* With unequal counts neither way can succeed, and names give the better error message. */
static bool layers_go_by_name(const keras_h5 *self, const clift_layer *model)
{
    int count = 0, found = 0;
    for (int i = 0; i < model->layer_count; i++)
        if (clift_layer_weight_count(&model->layers[i])) {
            count++;
            found += find_stored(self, model->layers[i].name) != NULL;
        }
    return found == count || count != self->layer_count;
}

static clift_status read_layers(const keras_h5 *self, clift_layer *model, clift_network *network,
                                clift_error *err)
{
    const bool by_name = layers_go_by_name(self, model);
    stored_layer *stored;
    clift_status status;

    for (clift_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++) {
        if (!clift_layer_weight_count(layer))
            continue;
        if (!(stored = find_stored(self, by_name ? layer->name : NULL)))
            return clift_layer_fail(layer, err, "its weights are not stored" CLIFT_NOT_THIS_MODEL);
        stored->claimed = true;
        if ((status = read_layer(stored, layer, network, err)))
            return status;
    }
    if ((stored = find_stored(self, NULL)))
        return clift_fail(err, CLIFT_EFORMAT,
                          "the weights of layer %s are left over" CLIFT_NOT_THIS_MODEL,
                          stored->name);
    return CLIFT_OK;
}

static clift_status read_weights(void *state, clift_layer *model, clift_network *network,
                                 clift_error *err)
{
    const keras_h5 *self = state;
    return clift_h5_outcome(self->is_store ? clift_h5_read_store(self->file, model, network, err)
                                           : read_layers(self, model, network, err),
                            err);
}

static clift_status open_keras_folder(const clift_spool *spool, const char *path,
                                      clift_network *network, void **state, char **config,
                                      clift_error *err)
{
    const clift_path json = clift_path_in(path, CLIFT_KERAS_CONFIG);
    clift_status status = open_keras_h5(spool, clift_path_in(path, CLIFT_KERAS_WEIGHTS).text,
                                        network, state, config, err);
    if (status)
        return clift_wrap(err, status, CLIFT_KERAS_WEIGHTS);
    if (!*config && (status = clift_model_text_load(spool, json.text, config, err)))
        return clift_wrap(err, status, CLIFT_KERAS_CONFIG);
    network->format = ".keras";
    return clift_network_add_file(network, spool, json.text, err);
}

const clift_container clift_keras_folder = {open_keras_folder, read_weights, close_keras_h5};
const clift_container clift_keras_h5 = {open_keras_h5, read_weights, close_keras_h5};

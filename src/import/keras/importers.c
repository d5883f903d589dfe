/* The importers of Keras models, which differ only in their containers. */
#include <stdlib.h>
#include <string.h>

#include "import/archive/walk.h"
#include "import/crash_guard.h"
#include "import/importer.h"
#include "import/keras/container.h"
#include "import/keras/layers/layers.h"

/* json.dump(model.to_json(), file) is a common mistake, which quotes the JSON once more. */
static clift_status unquote(json_t **config, clift_error *err)
{
    char *text = strdup(json_string_value(*config));
    json_decref(*config);
    *config = NULL;
    const clift_status status =
        text ? clift_json_parse_python(text, config, err) : clift_out_of_memory(err);
    free(text);
    return status;
}

static clift_status load_json(const clift_spool *spool, const char *path, const char *name,
                              clift_network *network, json_t **config, clift_error *err)
{
    clift_status status = clift_model_json_load(spool, path, config, err);
    if (!status && json_is_string(*config))
        status = unquote(config, err);
    return status ? clift_wrap(err, status, "%s", name)
                  : clift_network_add_file(network, spool, path, err);
}

static clift_status load_json_beside(const clift_spool *spool, const char *path,
                                     clift_network *network, json_t **config, clift_error *err)
{
    const char *dot = strrchr(basename(path), '.');
    const int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    const clift_path json = clift_path_of("%.*s.json", stem, path);
    clift_finder finder = {.spool = spool, .err = err};
    if (clift_finds(&finder, "%s", json.text))
        return load_json(spool, json.text, basename(json.text), network, config, err);
    if (finder.status)
        return finder.status;
    return clift_fail(err, CLIFT_EINVAL,
                      "the file holds weights only, and there is no %s beside it; give the "
                      "architecture, as model.to_json() writes it, with `model_json`",
                      basename(json.text));
}

typedef struct {
    const clift_container *container;
    const clift_spool *spool; /* of `root`; `json` is on disk */
    const char *root, *json;
} keras_files;

/* Release `*config` and `model` whether or not this succeeds. */
static clift_status read_keras(const keras_files *r, clift_network *network, json_t **config,
                               clift_layer *model, clift_error *err)
{
    char *text = NULL;
    void *state = NULL;
    clift_status status = r->container->open(r->spool, r->root, network, &state, &text, err);

    if (!status)
        status = r->json ? load_json(NULL, r->json, r->json, network, config, err)
                 : text  ? clift_json_parse_python(text, config, err)
                         : load_json_beside(r->spool, r->root, network, config, err);
    if (!status && !(status = clift_architecture_read(*config, model, err)))
        status = r->container->read_weights(state, model, network, err);
    r->container->close(state);
    free(text);
    return status;
}

static void read_and_forget(const void *r)
{
    json_t *config = NULL;
    read_keras(r, &(clift_network){0}, &config, &(clift_layer){0}, &(clift_error){""});
}

/* HDF5 trusts a file's structure, which has no checksums: damage can make it crash or hang. So a
 * child process reads the model first. */
static clift_status guard_against_crash(const keras_files *r, const char *h5_suffix,
                                        clift_error *err)
{
    const double least_seconds = 3, bytes_a_second = 1e7;
    clift_model_file h5;
    const clift_status status = clift_model_file_open_any(
        r->spool, clift_path_of("%s%s", r->root, h5_suffix).text, &h5, err);

    clift_file_close(&h5.file);
    if (status)
        return *h5_suffix ? clift_wrap(err, status, "%s", basename(h5_suffix)) : status;
    if (!clift_crashes_in_child(read_and_forget, r, least_seconds + h5.file.size / bytes_a_second))
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EFORMAT,
        "the file is damaged (the HDF5 library crashes or hangs on it)" CLIFT_FETCH_AGAIN);
}

/* An input without a length takes that of the array with its name, if there is one. */
static void fit_inputs(clift_layer *model, const clift_input_shape *shapes, clift_network *network)
{
    for (clift_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        for (const clift_input_shape *given = shapes; given && given->name; given++)
            if (clift_is_input(layer) && layer->settings.dims[0] < 0 && given->rank > 0 &&
                given->shape[0] > 0 && strcmp(given->name, layer->path) == 0)
                layer->settings.dims[0] = network->input_length = given->shape[0];
}

/* `h5_suffix` leads from `root` to the HDF5 file; it is null if the container has none. */
static clift_status import_keras(const clift_container *container, const clift_model_path *path,
                                 const char *root, const char *h5_suffix,
                                 const clift_model_options *options, clift_network *network,
                                 clift_error *err)
{
    const keras_files r = {container, path->spool, root, options->json};
    json_t *config = NULL;
    clift_layer model = {0};
    clift_status status = h5_suffix ? guard_against_crash(&r, h5_suffix, err) : CLIFT_OK;

    if (!status)
        status = read_keras(&r, network, &config, &model, err);
    if (!status && (options->image_size || options->has_proj_selector))
        status = clift_fail(err, CLIFT_EINVAL, "%s is for SimCLR checkpoints, not for Keras models",
                            options->image_size ? "`image_size`" : "`proj_selector`");
    if (!status) {
        fit_inputs(&model, path->input_shapes, network);
        status = clift_architecture_assemble(&model, path->input_length, network, err);
    }
    clift_architecture_release(&model);
    json_decref(config);
    return status;
}

static bool is_h5(const clift_model_path *model, clift_finder *finder)
{
    (void)finder;
    return clift_has_prefix(model->head, "\x89HDF\r\n\x1a\n");
}

static clift_status import_h5(const clift_model_path *model, const clift_model_options *options,
                              clift_network *network, clift_error *err)
{
    return import_keras(&clift_keras_h5, model, model->path, "", options, network, err);
}

static bool is_keras_folder(const clift_model_path *model, clift_finder *finder)
{
    return model->kind == CLIFT_PATH_FOLDER &&
           clift_finds(finder, "%s/" CLIFT_KERAS_WEIGHTS, model->path);
}

static clift_status import_keras_folder(const clift_model_path *model,
                                        const clift_model_options *options, clift_network *network,
                                        clift_error *err)
{
    const clift_path root = clift_folder_path(model->path, strlen(model->path));
    return import_keras(&clift_keras_folder, model, root.text, "/" CLIFT_KERAS_WEIGHTS, options,
                        network, err);
}

static bool is_saved_model(const clift_model_path *model, clift_finder *finder)
{
    if (model->kind == CLIFT_PATH_FOLDER)
        return clift_finds(finder, "%s/saved_model.pb", model->path);
    return model->kind >= CLIFT_PATH_FILE && strcmp(basename(model->path), "saved_model.pb") == 0 &&
           !clift_is_packed(model->head);
}

static clift_status import_saved_model(const clift_model_path *model,
                                       const clift_model_options *options, clift_network *network,
                                       clift_error *err)
{
    const char *name = model->kind == CLIFT_PATH_FOLDER ? "" : basename(model->path);
    const clift_path root = clift_folder_path(model->path, strlen(model->path) - strlen(name));
    return import_keras(&clift_saved_model, model, root.text, NULL, options, network, err);
}

const clift_importer clift_keras_h5_importer = {"a Keras .h5 file", is_h5, import_h5};
const clift_importer clift_keras_folder_importer = {"a .keras file or its unzipped folder",
                                                    is_keras_folder, import_keras_folder};
const clift_importer clift_saved_model_importer = {"a SavedModel folder (with saved_model.pb)",
                                                   is_saved_model, import_saved_model};

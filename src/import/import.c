#include "import/import.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "import/crash_guard.h"
#include "import/keras/container.h"
#include "import/model_file.h"
#include "import/simclr/reader.h"

#define UNPACK_IT "; only tar, gzip and zip are read, so unpack it"

/* What a file's first bytes say: its container, or why there is none. */
static const struct {
    const char *magic;
    const clift_container *container;
    const char *refusal;
} SIGNATURES[] = {
    {"\x89HDF\r\n\x1a\n", &clift_keras_h5, NULL},
    {"\x89HDF", NULL,
     "this HDF5 file was truncated, or copied as text, which changes its line "
     "ends" CLIFT_FETCH_AGAIN},
    {"BZh", NULL, "this is a bzip2 file" UNPACK_IT},
    {"\xfd"
     "7zXZ",
     NULL, "this is an xz file" UNPACK_IT},
    {"\x28\xb5\x2f\xfd", NULL, "this is a Zstandard file" UNPACK_IT},
    {"7z\xbc\xaf", NULL, "this is a 7-Zip archive" UNPACK_IT},
    {"{", NULL,
     "this is JSON, which holds no weights; give the .h5 file as the model, and the architecture "
     "with --model-json"},
};

static clift_status identify_file(const char *path, const clift_container **container,
                                  clift_error *err)
{
    clift_model_file file;
    const clift_status status = clift_model_file_open(path, &file, err);
    clift_file_close(&file.file);
    if (status)
        return status;
    for (size_t i = 0; i < CLIFT_COUNT(SIGNATURES); i++)
        if (clift_has_prefix(file.head, SIGNATURES[i].magic))
            return (*container = SIGNATURES[i].container)
                       ? CLIFT_OK
                       : clift_fail(err, CLIFT_EFORMAT, "%s", SIGNATURES[i].refusal);
    return clift_fail(err, CLIFT_EFORMAT,
                      "this is neither a Keras file nor a SavedModel folder, nor an archive, nor a "
                      "part of a checkpoint");
}

static bool is_keras_folder(const char *path)
{
    return clift_path_exists("%s/" CLIFT_KERAS_WEIGHTS, path) &&
           !clift_path_exists("%s/saved_model.pb", path);
}

/* `*root` is the path for the container, which the caller frees. */
static clift_status identify(const char *path, const clift_container **container, char **root,
                             clift_error *err)
{
    struct stat info;
    const bool exists = stat(path, &info) == 0;
    size_t length = strlen(path);

    *container = &clift_saved_model;
    if (exists && !S_ISDIR(info.st_mode) && strcmp(basename(path), "saved_model.pb") == 0) {
        length = basename(path) - path;
    } else if (exists && S_ISDIR(info.st_mode) && is_keras_folder(path)) {
        *container = &clift_keras_folder;
    } else if (!exists || !S_ISDIR(info.st_mode)) {
        const clift_status status = identify_file(path, container, err);
        if (status)
            return status;
    }
    *root = clift_folder_path(path, length);
    return *root ? CLIFT_OK : clift_out_of_memory(err);
}

/* json.dump(model.to_json(), file) is a common slip, which quotes the JSON once more. */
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

static clift_status load_json(const char *path, const char *name, clift_network *network,
                              json_t **config, clift_error *err)
{
    clift_status status = clift_model_json_load(path, config, err);
    if (!status && json_is_string(*config))
        status = unquote(config, err);
    return status ? clift_wrap(err, status, "%s", name)
                  : clift_network_add_file(network, path, err);
}

static clift_status load_json_beside(const char *path, clift_network *network, json_t **config,
                                     clift_error *err)
{
    const char *dot = strrchr(basename(path), '.');
    const int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    char *json_path = clift_format("%.*s.json", stem, path);
    clift_status status;

    if (!json_path)
        status = clift_out_of_memory(err);
    else if (!clift_path_exists("%s", json_path))
        status = clift_fail(err, CLIFT_EINVAL,
                            "the file holds weights only, and there is no %s beside it; give the "
                            "architecture, as model.to_json() writes it, with --model-json",
                            basename(json_path));
    else
        status = load_json(json_path, basename(json_path), network, config, err);
    free(json_path);
    return status;
}

/* A Keras model, from its files to its layers with their weights. */
typedef struct {
    const clift_container *container;
    const char *root, *json;
} reading;

/* Release `*config` and `model` whether or not this succeeds. */
static clift_status read_keras(const reading *r, clift_network *network, json_t **config,
                               clift_layer *model, clift_error *err)
{
    char *text = NULL;
    void *state = NULL;
    clift_status status = r->container->open(r->root, network, &state, &text, err);

    if (!status)
        status = r->json ? load_json(r->json, r->json, network, config, err)
                 : text  ? clift_json_parse_python(text, config, err)
                         : load_json_beside(r->root, network, config, err);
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

/* HDF5 trusts a file's structure, which has no checksums: damage can make it crash or spin. */
static clift_status guard_against_crash(const reading *r, clift_error *err)
{
    const double least_seconds = 3, bytes_a_second = 1e7;
    struct stat info = {0};
    if (r->container == &clift_saved_model)
        return CLIFT_OK;
    char weights[PATH_MAX];
    snprintf(weights, sizeof weights, "%s%s", r->root,
             r->container == &clift_keras_folder ? "/" CLIFT_KERAS_WEIGHTS : "");
    stat(weights, &info);
    if (!clift_crashes_in_child(read_and_forget, r, least_seconds + info.st_size / bytes_a_second))
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EFORMAT,
        "the file is damaged (the HDF5 library crashes or hangs on it)" CLIFT_FETCH_AGAIN);
}

static clift_status import_keras(const char *path, const clift_model_options *options,
                                 clift_network *network, clift_error *err)
{
    reading r = {.json = options->json};
    char *root = NULL;
    json_t *config = NULL;
    clift_layer model = {0};
    clift_status status = identify(path, &r.container, &root, err);

    r.root = root;
    if (!status && !(status = guard_against_crash(&r, err)))
        status = read_keras(&r, network, &config, &model, err);
    if (!status && (options->image_size || options->has_proj_selector))
        status = clift_fail(err, CLIFT_EINVAL, "%s is for SimCLR checkpoints, not for Keras models",
                            options->image_size ? "--image-size" : "--proj-selector");
    if (!status)
        status = clift_architecture_assemble(&model, network, err);
    clift_architecture_release(&model);
    json_decref(config);
    free(root);
    return status;
}

static clift_status import_loose(const char *path, const clift_model_options *options,
                                 clift_network *network, clift_error *err)
{
    clift_checkpoint checkpoint;
    clift_status status = clift_checkpoint_locate(path, &checkpoint, err);
    if (!status)
        status = checkpoint.prefix ? clift_simclr_import(&checkpoint, options, network, err)
                                   : import_keras(path, options, network, err);
    clift_checkpoint_release(&checkpoint);
    return status;
}

clift_status clift_model_source_open(const char *path, const clift_model_options *options,
                                     clift_model_source *source, clift_error *err)
{
    *source = (clift_model_source){.path = path,
                                   .options = options ? *options : (clift_model_options){0}};
    const clift_status status = clift_unpack(path, source->options.member, &source->archive, err);
    source->count = CLIFT_MAX(source->archive.chosen, 1);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

const char *clift_model_source_member(const clift_model_source *source, int number)
{
    const char *name = source->archive.chosen ? source->archive.models[number].name : "";
    return *name ? name : NULL;
}

clift_status clift_model_source_import(const clift_model_source *source, int number,
                                       clift_network *network, clift_error *err)
{
    const char *member = clift_model_source_member(source, number);
    *network = (clift_network){0};
    const clift_status status =
        source->archive.chosen
            ? import_keras(source->archive.models[number].path, &source->options, network, err)
            : import_loose(source->path, &source->options, network, err);
    if (!status)
        return CLIFT_OK;
    clift_network_release(network);
    return clift_wrap(err, status, "%s%s%s", source->path, member ? ": " : "",
                      member ? member : "");
}

void clift_model_source_close(clift_model_source *source)
{
    clift_unpacked_release(&source->archive);
}

clift_status clift_import(const char *path, const clift_model_options *options,
                          clift_network *network, clift_error *err)
{
    clift_model_source source;
    *network = (clift_network){0};
    clift_status status = clift_model_source_open(path, options, &source, err);
    if (!status)
        status = source.count == 1
                     ? clift_model_source_import(&source, 0, network, err)
                     : clift_fail(err, CLIFT_EINVAL, "%s: it holds %d folds", path, source.count);
    clift_model_source_close(&source);
    return status;
}

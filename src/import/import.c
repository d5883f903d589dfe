#include "import/import.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "import/archive/walk.h"
#include "import/class_names.h"
#include "import/importer.h"

/* The first to recognise a path imports it. */
static const clift_importer *const IMPORTERS[] = {
    &clift_simclr_importer,   &clift_saved_model_importer, &clift_keras_folder_importer,
    &clift_keras_h5_importer, &clift_pytorch_importer,     &clift_onnx_importer,
};

#define UNPACK_IT "; only tar, gzip and zip are read, so unpack it"

/* Files that people mistake for models, by their first bytes. */
static const struct {
    const char *magic, *message;
} REFUSALS[] = {
    {"\x89HDF", "this HDF5 file was truncated, or copied as text, which changes its line "
                "ends" CLIFT_FETCH_AGAIN},
    {"BZh", "this is a bzip2 file" UNPACK_IT},
    {"\3757zXZ", "this is an xz file" UNPACK_IT},
    {"\x28\xb5\x2f\xfd", "this is a Zstandard file" UNPACK_IT},
    {"7z\xbc\xaf", "this is a 7-Zip archive" UNPACK_IT},
    {"{", "this is JSON, which holds no weights; give the .h5 file as the model, and the "
          "architecture with `model_json`"},
};

static clift_status refuse_missing(const char *path, clift_error *err)
{
    clift_path target = {""};
    if (clift_has_prefix(path, "hf://"))
        return clift_fail(err, CLIFT_EINVAL,
                          "models are not fetched; run `hf download OWNER/NAME --local-dir FOLDER` "
                          "and give that folder, or use clift.load in Python");
    if (readlink(path, target.text, PATH_MAX) > 0)
        return clift_fail(err, CLIFT_EIO,
                          "this is a link to %s, which is missing" CLIFT_FETCH_AGAIN
                          ", following links",
                          target.text);
    return clift_fail(err, CLIFT_EIO, "%s", strerror(ENOENT));
}

static clift_status refuse(const clift_model_path *model, clift_error *err)
{
    if (model->kind == CLIFT_PATH_MISSING)
        return refuse_missing(model->path, err);
    for (size_t i = 0; i < CLIFT_COUNT(REFUSALS); i++)
        if (clift_has_prefix(model->head, REFUSALS[i].magic))
            return clift_fail(err, CLIFT_EFORMAT, "%s", REFUSALS[i].message);
    clift_error_set(err, "found no model here; looked for ");
    for (size_t i = 0; i < CLIFT_COUNT(IMPORTERS); i++)
        clift_error_append(err, "%s, ", IMPORTERS[i]->name);
    clift_error_append(err, "or a tar, gzip or zip archive of models");
    if (model->kind == CLIFT_PATH_FOLDER)
        clift_error_append(err, "; in a folder, their names must end in .h5, .hdf5, .keras, "
                                ".torch, .pt, .pth, .onnx, .tar, .tar.gz, .tgz or .zip");
    return CLIFT_EFORMAT;
}

/* Fills in the rest of `model`. A missing file is no failure: it may be a checkpoint's prefix. */
static clift_status examine(clift_model_path *model, clift_error *err)
{
    clift_model_file start;
    model->kind = model->spool ? clift_spool_probe(model->spool, model->path)
                               : clift_path_probe("%s", model->path);
    if (model->kind == CLIFT_PATH_UNREADABLE)
        return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    if (model->kind < CLIFT_PATH_FILE || model->kind == CLIFT_PATH_FOLDER)
        return CLIFT_OK;
    const clift_status status = clift_model_file_open(model->spool, model->path, &start, err);
    clift_file_close(&start.file);
    memcpy(model->head, start.head, sizeof model->head);
    return status;
}

/* `*out` is null if no importer recognises the path. */
static clift_status find_importer(clift_model_path *model, const clift_importer **out,
                                  clift_error *err)
{
    clift_error cause;
    clift_finder finder = {.spool = model->spool, .err = err};
    const clift_status status = examine(model, &cause);

    *out = NULL;
    /* Content that is refused counts only if nothing matches: a checkpoint's .meta may be empty. */
    for (size_t i = 0; (!status || status == CLIFT_EFORMAT) && !*out && i < CLIFT_COUNT(IMPORTERS);
         i++)
        if (IMPORTERS[i]->recognise(model, &finder))
            *out = IMPORTERS[i];
    if (finder.status || *out || !status)
        return finder.status;
    return clift_fail(err, status, "%s", cause.message);
}

/* Unpacks the path, unless it is itself a model. */
static clift_status find_members(const char *path, const char *pattern, clift_unpacked *members,
                                 clift_error *err)
{
    clift_model_path model = {.path = path};
    const clift_importer *importer;
    clift_status status = find_importer(&model, &importer, err);
    if (status || importer)
        return status;
    if (model.kind == CLIFT_PATH_FOLDER || clift_is_packed(model.head))
        status = clift_unpack(path, pattern, members, err);
    return status || members->chosen ? status : refuse(&model, err);
}

clift_status clift_model_source_open(const char *path, const clift_load_options *options,
                                     clift_model_source *source, clift_error *err)
{
    *source = (clift_model_source){.path = path, .options = *options};
    const clift_status status = find_members(path, options->model.member, &source->members, err);
    source->count = CLIFT_MAX(source->members.chosen, 1);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

const char *clift_model_source_member(const clift_model_source *source, int number)
{
    const char *name = source->members.chosen ? source->members.models[number].name : "";
    return *name ? name : NULL;
}

/* Only ONNX names the axes that are open. Other formats have one length for all their inputs: the
 * sequence's, or else that of the first input with positions. It also stands in for a missing
 * array, so that the model loads and the caller can name what is missing. */
static int length_among(const clift_input_shape *shapes)
{
    enum { BASES = 4 };
    int of_dna = 0, first = 0;
    for (const clift_input_shape *input = shapes; input->name; input++) {
        if (input->rank == 2 && CLIFT_MIN(input->shape[0], input->shape[1]) == BASES)
            of_dna = CLIFT_MAX(of_dna, CLIFT_MAX(input->shape[0], input->shape[1]));
        if (!first && input->rank > 0)
            first = input->shape[0];
    }
    return CLIFT_MIN(of_dna ? of_dna : first, CLIFT_MAX_INPUT_LENGTH);
}

/* Imports the file or folder at `path`, or else a model that was unpacked from it. */
static clift_status import(const char *path, const clift_unpacked *unpacked, int number,
                           const clift_load_options *options, clift_network *network,
                           clift_error *err)
{
    const clift_packed_model *packed = unpacked->chosen ? &unpacked->models[number] : NULL;
    clift_model_path model = {packed ? &unpacked->spool : NULL, packed ? packed->path : path,
                              .input_length = options->input_length,
                              .input_shapes = options->input_shapes};
    const clift_importer *importer;

    clift_status status = find_importer(&model, &importer, err);
    if (model.input_shapes && !model.input_length)
        model.input_length = CLIFT_MAX(length_among(model.input_shapes), 1);
    if (!status)
        status = importer ? importer->import(&model, &options->model, network, err)
                          : refuse(&model, err);
    if (status || importer == &clift_simclr_importer)
        return status;
    if (packed && *packed->name)
        return clift_read_class_names(model.spool, clift_unpacked_class_names(packed).text, network,
                                      err);
    return clift_read_class_names(NULL, clift_class_names_beside(path).text, network, err);
}

/* A loose file is read as if it were given by itself. */
static clift_status import_loose(clift_model_source *source, const clift_packed_model *member,
                                 clift_network *network, clift_error *err)
{
    clift_unpacked_release(&source->inner);
    const clift_status status =
        member->is_file ? find_members(member->path, NULL, &source->inner, err) : CLIFT_OK;
    if (!status && source->inner.chosen > 1)
        return clift_fail(err, CLIFT_EINVAL, "it holds several folds; give it by itself");
    return status ? status
                  : import(member->path, &source->inner, 0, &source->options, network, err);
}

clift_status clift_model_source_import(clift_model_source *source, int number,
                                       clift_network *network, clift_error *err)
{
    const clift_unpacked *members = &source->members;
    const char *member = clift_model_source_member(source, number);

    *network = (clift_network){0};
    const clift_status status =
        members->chosen && members->models[number].is_loose
            ? import_loose(source, &members->models[number], network, err)
            : import(source->path, members, number, &source->options, network, err);
    if (!status)
        return CLIFT_OK;
    clift_network_release(network);
    return clift_wrap(err, status, "%s%s%s", source->path, member ? ": " : "",
                      member ? member : "");
}

void clift_model_source_close(clift_model_source *source)
{
    clift_unpacked_release(&source->members);
    clift_unpacked_release(&source->inner);
}

clift_status clift_list_members(const char *path, clift_unpacked *members, clift_error *err)
{
    clift_model_path model = {.path = path};
    const clift_importer *importer;
    clift_status status = find_importer(&model, &importer, err);
    if (status == CLIFT_EFORMAT) /* a failed download, which is no archive */
        return CLIFT_OK;
    if (!status && !importer)
        status = clift_unpack_names(path, members, err);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

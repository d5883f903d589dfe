#include "import/import.h"

#include "import/importer.h"

/* The first to recognise a path imports it. */
static const clift_importer *const IMPORTERS[] = {
    &clift_simclr_importer,
    &clift_saved_model_importer,
    &clift_keras_folder_importer,
    &clift_keras_h5_importer,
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

static clift_status refuse(const clift_model_path *model, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(REFUSALS); i++)
        if (clift_has_prefix(model->head, REFUSALS[i].magic))
            return clift_fail(err, CLIFT_EFORMAT, "%s", REFUSALS[i].message);
    clift_error_set(err, "found no model here; looked for ");
    for (size_t i = 0; i < CLIFT_COUNT(IMPORTERS); i++)
        clift_error_append(err, "%s, ", IMPORTERS[i]->name);
    clift_error_append(err, "or a tar, gzip or zip archive of models");
    return CLIFT_EFORMAT;
}

static clift_status find_importer(const char *path, bool is_unpacked, const clift_importer **out,
                                  clift_error *err)
{
    clift_model_file start = {0};
    const clift_model_path model = {path, clift_path_probe("%s", path), start.head, is_unpacked};
    clift_error cause;
    /* A failure counts only if nothing matches: a checkpoint's prefix, for one, is not a file. */
    const clift_status status =
        model.kind == CLIFT_PATH_FOLDER ? CLIFT_OK : clift_model_file_open(path, &start, &cause);
    clift_file_close(&start.file);
    for (size_t i = 0; i < CLIFT_COUNT(IMPORTERS); i++)
        if (IMPORTERS[i]->recognise(&model)) {
            *out = IMPORTERS[i];
            return CLIFT_OK;
        }
    return status ? clift_fail(err, status, "%s", cause.message) : refuse(&model, err);
}

clift_status clift_model_source_open(const char *path, const clift_model_options *options,
                                     clift_model_source *source, clift_error *err)
{
    *source = (clift_model_source){.path = path,
                                   .options = options ? *options : (clift_model_options){0}};
    clift_error unrecognised;
    clift_status status = find_importer(path, false, &source->importer, &unrecognised);
    if (status) {
        const clift_status unpacking =
            clift_unpack(path, source->options.member, &source->archive, err);
        status = unpacking || source->archive.chosen
                     ? unpacking
                     : clift_fail(err, status, "%s", unrecognised.message);
    }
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
    const bool is_unpacked = source->archive.chosen > 0;
    const char *path = is_unpacked ? source->archive.models[number].path : source->path;
    const clift_importer *importer = source->importer;
    *network = (clift_network){0};
    clift_status status = is_unpacked ? find_importer(path, true, &importer, err) : CLIFT_OK;
    if (!status)
        status = importer->import(path, &source->options, network, err);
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

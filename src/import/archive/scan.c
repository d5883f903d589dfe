/* A member's own path is never used. Each folder gets a number, and a file's path in the spool is
 * NUMBER/[variables/]NAME, where NAME has no slash. Class names are under NAMES_FOLDER. */
#include "import/archive/scan.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "import/archive/folder.h"
#include "import/keras/container.h"
#include "import/pytorch/pytorch.h"

#define NAMES_FOLDER "names/"
#define MODEL_NAMES "*.@(h5|hdf5|keras)"
/* HDF5 files that clift and ChromBPNet write, often beside a model. */
#define RESULT_NAMES "@(?(*[._])@(predictions|footprints|embeddings)|*_@(scores|ism)).h5"

/* A member's role in a model. */
typedef struct {
    const char
        *format; /* null for JSON, ONNX data and class names, which belong to a model beside them */
    bool is_file; /* the model, and not one of the files in its folder */
    bool in_variables;
    char folder[CLIFT_MAX_MEMBER_NAME + 1], file[CLIFT_MAX_MEMBER_NAME + 1];
} part;

static bool fits(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static void cut_last_component(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

/* A file that is named as a model counts as one, so that damage to it is reported. */
static bool identify(clift_packed_entry entry, part *p)
{
    const char *name = basename(entry.name);
    const char *head = entry.content ? clift_stream_head(entry.content) : "";
    const size_t length = strlen(name) - (fits("?*.gz", name) ? strlen(".gz") : 0);

    snprintf(p->file, sizeof p->file, "%.*s", (int)length, name);
    snprintf(p->folder, sizeof p->folder, "%s", entry.name);
    cut_last_component(p->folder);
    if (clift_has_prefix(p->file, "._") || /* macOS adds ._X */
        (entry.path && fits(RESULT_NAMES, p->file)) ||
        (!entry.content && !entry.is_link && !entry.path))
        return false;
    p->in_variables =
        strcmp(basename(p->folder), "variables") == 0 && fits("variables.@(index|data-*)", p->file);
    if (p->in_variables)
        cut_last_component(p->folder);
    if (p->in_variables || fits("@(saved_model|keras_metadata).pb", p->file))
        p->format = "SavedModel";
    else if (strcmp(p->file, CLIFT_KERAS_WEIGHTS) == 0)
        p->format = ".keras";
    else if ((p->is_file =
                  (entry.content && clift_is_pytorch(head)) || fits("*.@(torch|pt|pth)", p->file)))
        p->format = "PyTorch";
    else if ((p->is_file = fits("*.onnx", p->file)))
        p->format = "ONNX";
    else if ((p->is_file = clift_has_prefix(head, "\x89HDF") || fits(MODEL_NAMES, p->file)))
        p->format = entry.path && fits("*.keras", p->file) ? ".keras" : "H5";
    return p->format ||
           (entry.content && fits("*@(.json|" CLIFT_ONNX_DATA "|" CLIFT_CLASS_NAMES ")", p->file));
}

static clift_status write_copy(clift_spool *spool, clift_packed_entry entry, const char *path,
                               clift_error *err)
{
    const uint8_t *bytes;
    if (clift_spool_find(spool, path))
        return clift_fail(err, CLIFT_EFORMAT, "it holds %s twice; unpack the one that you want",
                          entry.name);
    clift_status status = clift_spool_add(spool, path, err);
    for (size_t size; !status && (size = clift_stream_next(entry.content, &bytes));)
        status = clift_spool_write(spool, bytes, size, err);
    return status;
}

/* `model` is null for JSON. */
static clift_status copy_part(clift_scan *s, clift_packed_entry entry, const part *p,
                              clift_packed_model *model, clift_error *err)
{
    if (!json_object_get(s->folders, p->folder) &&
        json_object_set_new_nocheck(s->folders, p->folder, json_integer(s->files)))
        return clift_out_of_memory(err);
    const clift_name_buffer folder =
        clift_named("%d", (int)json_integer_value(json_object_get(s->folders, p->folder)));
    const clift_path path = clift_path_of(
        "%s/%s%s", folder.text, p->in_variables ? "variables/" : "", *p->file ? p->file : "model");
    if (model && !model->path &&
        !(model->path =
              clift_allocate_text(&s->found->memory, "%s", p->is_file ? path.text : folder.text)))
        return clift_out_of_memory(err);
    return write_copy(&s->found->spool, entry, path.text, err);
}

/* Null when out of memory. */
static clift_packed_model *find_or_add(clift_scan *s, const char *name, const part *p)
{
    clift_unpacked *found = s->found;
    const clift_path key = clift_path_of("%s%s", name, p->is_file ? "" : "/");
    const json_t *number = json_object_get(s->numbers, key.text);
    if (number)
        return &found->models[json_integer_value(number)];
    if (!CLIFT_GROW(found->models, found->count) ||
        json_object_set_new_nocheck(s->numbers, key.text, json_integer(found->count)))
        return NULL;
    clift_packed_model *models = found->models;
    models[found->count] = (clift_packed_model){clift_allocate_text(&found->memory, "%s", name),
                                                p->format, .is_file = p->is_file};
    return models[found->count].name ? &models[found->count++] : NULL;
}

/* Whether it is chosen whatever else turns up. */
static bool is_wanted(const clift_scan *s, const char *name)
{
    return s->pattern ? clift_member_matches(s->pattern, name) : clift_is_bias_free(name);
}

/* Until a no-bias model turns up, any other may be the default. */
static bool may_be_chosen(clift_scan *s, const char *name)
{
    const bool wanted = is_wanted(s, name);
    s->no_bias_seen |= wanted && clift_member_matches("*nobias*", name);
    return wanted || (!s->pattern && !s->no_bias_seen);
}

static clift_status visit_packed(void *context, clift_packed_entry entry, clift_error *err)
{
    clift_scan *s = context;
    part p = {0};

    if (clift_trace_name(&s->traces, entry.name, err))
        return CLIFT_ENOMEM;
    if (!identify(entry, &p))
        return CLIFT_OK;
    if (++s->files > CLIFT_MAX_ARCHIVE_MODEL_FILES)
        return clift_fail(err, CLIFT_EFORMAT,
                          "it has over %d files of models or JSON; unpack those that you want",
                          CLIFT_MAX_ARCHIVE_MODEL_FILES);
    if (!p.format && !s->copies)
        return CLIFT_OK;
    if (!p.format)
        return fits("*@(.json|" CLIFT_ONNX_DATA ")", p.file)
                   ? copy_part(s, entry, &p, NULL, err)
                   : write_copy(&s->found->spool, entry,
                                clift_path_of(NAMES_FOLDER "%s", entry.name).text, err);

    clift_packed_model *model = find_or_add(s, p.is_file ? entry.name : p.folder, &p);
    if (!model)
        return clift_out_of_memory(err);
    const bool wanted = s->copies && may_be_chosen(s, model->name);
    if ((model->is_link |= entry.is_link))
        return CLIFT_OK;
    const clift_status status = wanted ? copy_part(s, entry, &p, model, err) : CLIFT_OK;
    model->size += status ? 0 : clift_stream_drain(entry.content);
    return status;
}

static clift_status scan_file(const char *path, const char *name, clift_scan *s, bool *is_archive,
                              clift_error *err)
{
    clift_model_file archive;
    clift_status status = clift_model_file_open(NULL, path, &archive, err);

    *is_archive = !status && clift_is_packed(archive.head);
    if (*is_archive)
        status = clift_walk_packed(&archive.file, name, visit_packed, s, err);
    clift_file_close(&archive.file);
    return status;
}

static clift_status add_loose(clift_scan *s, clift_packed_entry entry, const part *p,
                              clift_error *err)
{
    clift_packed_model *model = find_or_add(s, p->is_file ? entry.name : p->folder, p);
    if (!model)
        return clift_out_of_memory(err);
    const int length = (int)(strlen(entry.path) - strlen(entry.name) + strlen(model->name));
    model->is_loose = true;
    model->size += entry.size;
    if (!model->path)
        model->path = clift_allocate_text(&s->found->memory, "%.*s", length, entry.path);
    return model->path ? CLIFT_OK : clift_out_of_memory(err);
}

/* A folder may hold hundreds of experiments' archives. Two are enough to refuse it. */
static clift_status check_archives_agree(const clift_scan *s, int first_new, clift_error *err)
{
    const clift_packed_model *models = s->found->models;
    const char *earlier[CLIFT_FOLD_NUMBERS] = {0};
    for (int i = 0; s->copies && i < s->found->count; i++) {
        const int fold = clift_fold_number(models[i].name);
        if (models[i].is_loose || fold == CLIFT_NO_FOLD || !is_wanted(s, models[i].name))
            continue;
        if (i < first_new)
            earlier[fold] = models[i].name;
        else if (earlier[fold])
            return clift_fail(err, CLIFT_EINVAL,
                              "fold %d has both %s and %s. Only the folds of one model are "
                              "averaged, so give one archive",
                              fold, earlier[fold], models[i].name);
    }
    return CLIFT_OK;
}

/* An archive beside an H5 file of its name holds that model again, and is opened only if chosen. So
 * is one that was not downloaded, which may have held a model. */
static clift_status visit_archive(clift_scan *s, clift_packed_entry entry, clift_error *err)
{
    const int before = s->found->count;
    clift_finder finder = {.err = err};
    bool is_archive = false;

    if (!clift_finds(&finder, "%s.h5", clift_model_stem(entry.path).text) &&
        clift_finds(&finder, "%s", entry.path) && !finder.status) {
        const clift_status status = scan_file(entry.path, entry.name, s, &is_archive, err);
        if (status && (is_archive || status != CLIFT_EFORMAT))
            return clift_wrap(err, status, "%s", entry.name);
    }
    if (finder.status)
        return finder.status;
    return is_archive ? check_archives_agree(s, before, err)
                      : add_loose(s, entry, &(part){"archive", .is_file = true}, err);
}

/* Loose files are told by their names, so that a folder of thousands is quick to search. */
static clift_status visit_loose(void *context, clift_packed_entry entry, clift_error *err)
{
    clift_scan *s = context;
    part p = {0};

    if (clift_trace_name(&s->traces, entry.name, err))
        return CLIFT_ENOMEM;
    if (entry.path && fits(CLIFT_ARCHIVE_NAMES, entry.name))
        return visit_archive(s, entry, err);
    return identify(entry, &p) ? add_loose(s, entry, &p, err) : CLIFT_OK;
}

clift_status clift_scan_path(const char *path, clift_scan *s, clift_error *err)
{
    clift_finder finder = {.err = err};
    const clift_path_kind kind = clift_find_kind(&finder, "%s", path);

    if (!(s->folders = json_object()) || !(s->numbers = json_object()))
        return clift_out_of_memory(err);
    if ((s->found->is_folder = kind == CLIFT_PATH_FOLDER))
        return clift_walk_folder(path, visit_loose, s, err);
    return kind == CLIFT_PATH_FILE ? scan_file(path, "", s, &s->is_archive, err) : finder.status;
}

void clift_scan_release(clift_scan *s)
{
    json_decref(s->folders);
    json_decref(s->numbers);
    json_decref(s->traces.folds);
}

clift_status clift_scan_choose(clift_scan *s, clift_error *err)
{
    clift_unpacked *found = s->found;
    if (!found->count && s->is_archive)
        return clift_fail(err, CLIFT_EFORMAT,
                          "this archive holds no Keras model, SavedModel, PyTorch or ONNX file; if "
                          "it holds a SimCLR "
                          "checkpoint, unpack it");
    if (!found->count)
        return CLIFT_OK;
    clift_status status = clift_choose_models(found->models, found->count, s->pattern,
                                              s->is_archive, &s->traces, &found->chosen, err);
    for (int i = 0; !status && i < found->chosen; i++)
        if (found->models[i].is_link)
            status = clift_fail(err, CLIFT_EFORMAT,
                                "%s is stored as a link; unpack the archive, or pack it with tar "
                                "--dereference --hard-dereference",
                                found->models[i].name);
    return status;
}

/* Archives cannot be looked into, so they count only as the copies of H5 files. */
clift_status clift_scan_names(const char *const *names, size_t count, clift_scan *s,
                              clift_error *err)
{
    clift_status status = (s->numbers = json_object()) ? CLIFT_OK : clift_out_of_memory(err);
    for (size_t i = 0; !status && i < count; i++)
        if (strlen(names[i]) > CLIFT_MAX_MEMBER_NAME)
            status = clift_fail(err, CLIFT_EFORMAT, "a path in it has over %d bytes",
                                CLIFT_MAX_MEMBER_NAME);
        else if (!fits(CLIFT_ARCHIVE_NAMES, names[i]) && !fits("?(*/).*", names[i]))
            status = visit_loose(s, (clift_packed_entry){names[i], .path = names[i]}, err);
    for (size_t i = 0; !status && i < count; i++)
        if (fits(CLIFT_ARCHIVE_NAMES, names[i]) &&
            json_object_get(s->numbers,
                            clift_path_of("%s.h5", clift_model_stem(names[i]).text).text))
            status = add_loose(s, (clift_packed_entry){names[i], .path = names[i]},
                               &(part){"archive", .is_file = true}, err);
    return status;
}

clift_path clift_class_names_beside(const char *path)
{
    return clift_path_of("%s" CLIFT_CLASS_NAMES,
                         clift_model_stem(clift_folder_path(path, strlen(path)).text).text);
}

clift_path clift_unpacked_class_names(const clift_packed_model *model)
{
    return clift_path_of(NAMES_FOLDER "%s" CLIFT_CLASS_NAMES, clift_model_stem(model->name).text);
}

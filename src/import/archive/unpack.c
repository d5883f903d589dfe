/* A member's own path is never used. Each folder gets a number, and a file's path in the spool is
 * NUMBER/[variables/]NAME, where NAME has no slash. */
#include "import/archive/unpack.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "import/archive/walk.h"
#include "import/keras/container.h"

typedef struct {
    clift_unpacked *found;
    const char *pattern;
    bool copies, no_bias_seen;
    json_t *folders; /* a folder's name -> its number */
    int files;
    bool mentioned[CLIFT_FOLD_NUMBERS];
} scan;

/* A member's role in a model. */
typedef struct {
    const char *format; /* null for JSON, which may belong to any weights beside it */
    bool is_file;       /* the model, and not one of the files in its folder */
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
    if (clift_has_prefix(p->file, "._") || (!entry.content && !entry.is_link)) /* macOS adds ._X */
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
                  clift_has_prefix(head, "\x89HDF") || fits("*.@(h5|hdf5|keras)", p->file)))
        p->format = "H5";
    return p->format || (entry.content && fits("*.json", p->file));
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
static clift_status copy_part(scan *s, clift_packed_entry entry, const part *p,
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
static clift_packed_model *find_or_add(clift_unpacked *found, const char *name, const part *p)
{
    for (int i = 0; i < found->count; i++)
        if (found->models[i].is_file == p->is_file && strcmp(found->models[i].name, name) == 0)
            return &found->models[i];
    if (!CLIFT_GROW(found->models, found->count))
        return NULL;
    clift_packed_model *models = found->models;
    models[found->count] = (clift_packed_model){clift_allocate_text(&found->memory, "%s", name),
                                                p->format, .is_file = p->is_file};
    return models[found->count].name ? &models[found->count++] : NULL;
}

/* Until a no-bias model turns up, any other may be the default. */
static bool may_be_chosen(scan *s, const char *name)
{
    if (s->pattern)
        return clift_member_matches(s->pattern, name);
    const bool no_bias = clift_member_matches(CLIFT_NO_BIAS_MEMBERS, name);
    s->no_bias_seen |= no_bias;
    return no_bias || !s->no_bias_seen;
}

static clift_status visit(void *context, clift_packed_entry entry, clift_error *err)
{
    scan *s = context;
    const int fold = clift_fold_number(entry.name);
    part p = {0};

    if (fold != CLIFT_NO_FOLD)
        s->mentioned[fold] = true;
    if (!identify(entry, &p))
        return CLIFT_OK;
    if (++s->files > CLIFT_MAX_ARCHIVE_MODEL_FILES)
        return clift_fail(err, CLIFT_EFORMAT,
                          "it has over %d files of models or JSON; unpack those that you want",
                          CLIFT_MAX_ARCHIVE_MODEL_FILES);
    if (!p.format)
        return s->copies ? copy_part(s, entry, &p, NULL, err) : CLIFT_OK;

    clift_packed_model *model = find_or_add(s->found, p.is_file ? entry.name : p.folder, &p);
    if (!model)
        return clift_out_of_memory(err);
    const bool wanted = s->copies && may_be_chosen(s, model->name);
    if ((model->is_link |= entry.is_link))
        return CLIFT_OK;
    const clift_status status = wanted ? copy_part(s, entry, &p, model, err) : CLIFT_OK;
    model->size += status ? 0 : clift_stream_drain(entry.content);
    return status;
}

static clift_status scan_file(const char *path, scan *s, bool *is_archive, clift_error *err)
{
    clift_model_file archive;
    clift_status status = clift_model_file_open(NULL, path, &archive, err);

    *is_archive = !status && clift_is_packed(archive.head);
    if (*is_archive)
        status = (s->folders = json_object()) ? clift_walk_packed(&archive.file, visit, s, err)
                                              : clift_out_of_memory(err);
    json_decref(s->folders);
    clift_file_close(&archive.file);
    return status;
}

clift_status clift_unpack(const char *path, const char *pattern, clift_unpacked *unpacked,
                          clift_error *err)
{
    scan s = {unpacked, pattern, .copies = true};
    bool is_archive;
    clift_status status = scan_file(path, &s, &is_archive, err);

    if (!status && is_archive)
        status = clift_choose_models(unpacked->models, unpacked->count, pattern, s.mentioned,
                                     &unpacked->chosen, err);
    for (int i = 0; !status && i < unpacked->chosen; i++)
        if (unpacked->models[i].is_link)
            status = clift_fail(err, CLIFT_EFORMAT,
                                "%s is stored as a link; unpack the archive, or pack it with tar "
                                "--dereference --hard-dereference",
                                unpacked->models[i].name);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const clift_packed_model *)a)->name, ((const clift_packed_model *)b)->name);
}

clift_status clift_unpack_names(const char *path, clift_unpacked *unpacked, clift_error *err)
{
    bool is_archive;
    clift_finder finder = {.err = err};
    if (clift_find_kind(&finder, "%s", path) != CLIFT_PATH_FILE)
        return finder.status;
    const clift_status status = scan_file(path, &(scan){.found = unpacked}, &is_archive, err);
    if (unpacked->count)
        qsort(unpacked->models, unpacked->count, sizeof *unpacked->models, compare_names);
    return status == CLIFT_EFORMAT && !is_archive ? CLIFT_OK : status;
}

void clift_unpacked_release(clift_unpacked *unpacked)
{
    clift_spool_release(&unpacked->spool);
    clift_allocations_release(&unpacked->memory);
    free(unpacked->models);
    *unpacked = (clift_unpacked){0};
}

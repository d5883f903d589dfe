#include "run/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "graph/backend.h"
#include "model/model.h"
#include "run/layouts.h"

/* Of the files in an output folder, finished or not. */
enum { FORMAT_VERSION = 1 };

static json_t *list_arguments(const char *const *arguments)
{
    json_t *list = json_array();
    for (; arguments && *arguments; arguments++)
        list = clift_json_append(list, clift_json_text(*arguments));
    return list;
}

static clift_status add_models(const clift_model *model, json_t *list, clift_error *err)
{
    for (int fold = 0; fold < model->info.fold_count; fold++) {
        const clift_model_info *info = &model->folds[fold]->info;
        const char *digest = model->folds[fold]->digest.hex;
        json_t *member = info->member ? clift_json_text(info->member) : NULL;
        const char *assumed = model->folds[fold]->network.assumption;
        if (json_array_append_new(list, json_pack("{so so* ss ss ss ss*}", "path",
                                                  clift_json_text(info->path), "member", member,
                                                  "sha256", digest, "format", info->format, "kind",
                                                  info->kind_name, "assumed", assumed)))
            return clift_out_of_memory(err);
    }
    return CLIFT_OK;
}

/* Says which tracks belong together, to readers of the results. */
static clift_status add_tasks(const clift_model *model, json_t *record, clift_error *err)
{
    if (model->info.tasks < 2)
        return CLIFT_OK;
    json_t *tasks = json_array();
    for (const clift_task_info *task = model->tasks; task < model->tasks + model->info.tasks;
         task++)
        tasks =
            clift_json_append(tasks, json_pack("{si so*}", "tracks", task->tracks, "name",
                                               task->name ? clift_json_text(task->name) : NULL));
    return json_object_set_new(record, "tasks", tasks) ? clift_out_of_memory(err) : CLIFT_OK;
}

/* Settings are compared with saved ones, so their numbers must be rounded as saving does. */
static json_t *as_saved(const json_t *settings)
{
    char *text = json_dumps(settings, CLIFT_JSON_STYLE);
    json_t *copy = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return copy;
}

json_t *clift_record_begin(const char *command, const clift_job *job, const clift_run_options *run,
                           clift_job_context context)
{
    const bool explains_later = run->explain_top && !context.chosen_variants;
    // clang-format off
    return json_pack("{ss si ss so so* so*}",
        "version", clift_version(),
        "format_version", FORMAT_VERSION,
        "command", command,
        "arguments", list_arguments(job->arguments),
        "explain_top", explains_later ? json_integer(run->explain_top) : NULL,
        "of_strongest", context.chosen_variants ? json_true() : NULL);
    // clang-format on
}

clift_status clift_record_create(const char *command, const clift_work *work, json_t **out,
                                 clift_error *err)
{
    const clift_job *job = work->job;
    const char *roles = job->model->chosen_roles;
    const int length = job->model->network.input_length;

    if ((roles && json_object_set_new(work->settings, "roles", clift_json_text(roles))) ||
        (work->more_settings && json_object_update(work->settings, work->more_settings)))
        return clift_out_of_memory(err);
    if (length && json_object_set_new(work->settings, "input_length", json_integer(length)))
        return clift_out_of_memory(err);
    *out = clift_record_begin(command, job, work->overrides, work->context);
    // clang-format off
    json_t *members = json_pack("{s[] s{ss ss si} so so sI sI sb s{si so so}}",
        "models",
        "device", "name", job->device->name,
                  "precision", clift_precision_name(job->device->precision),
                  "batch_rows", work->batch_size,
        "settings", as_saved(work->settings),
        "inputs", work->inputs_read ? json_incref(work->inputs_read) : json_object(),
        "rows", (json_int_t)work->samples,
        "skipped", (json_int_t)work->skipped,
        "bigwig", job->bigwig,
        "work", "parts", CLIFT_MAX(job->shard_count, 1),
                "files", clift_layouts_save(work->files, work->file_count),
                "lists", clift_lists_names(&work->lists));
    // clang-format on
    const bool failed = json_object_update(*out, members) != 0;
    json_decref(members);
    if (failed ||
        (work->shap_rule && json_object_set_new(*out, "shap_rule", json_string(work->shap_rule))))
        return clift_out_of_memory(err);
    const clift_status status = add_tasks(job->model, *out, err);
    return status ? status : add_models(job->model, json_object_get(*out, "models"), err);
}

static bool same_models(const json_t *a, const json_t *b)
{
    bool same = json_array_size(a) == json_array_size(b);
    for (size_t i = 0; same && i < json_array_size(a); i++)
        same = clift_json_same_member(json_array_get(a, i), json_array_get(b, i), "sha256");
    return same;
}

const char *clift_record_difference(const json_t *a, const json_t *b)
{
    json_t *settings = json_object_get(a, "settings"), *value;
    const char *key;

    if (!clift_json_same_member(a, b, "command"))
        return "command";
    if (!clift_json_same_member(a, b, "format_version"))
        return "format version";
    if (!same_models(json_object_get(a, "models"), json_object_get(b, "models")))
        return "model";
    if (!clift_json_same_member(json_object_get(a, "device"), json_object_get(b, "device"),
                                "precision"))
        return "precision";
    json_object_foreach (settings, key, value) {
        if (!clift_json_same_member(settings, json_object_get(b, "settings"), key))
            return key;
    }
    json_object_foreach (json_object_get(b, "settings"), key, value) {
        if (!json_object_get(settings, key))
            return key;
    }
    json_object_foreach (json_object_get(a, "inputs"), key, value) {
        const json_t *other = json_object_get(json_object_get(b, "inputs"), key);
        if (other && !json_equal(value, other))
            return key;
    }
    return NULL;
}

clift_status clift_record_check_format(const json_t *record, const char *folder, clift_error *err)
{
    const size_t version = clift_json_count(record, "format_version");
    if (version == FORMAT_VERSION)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "%s: %s", folder,
                      version ? "a later version of clift wrote this; use that one"
                              : "its record is damaged, or is not clift's");
}

clift_status clift_record_load(const char *folder, const char *name, json_t **out, clift_error *err)
{
    const clift_path path = clift_path_in(folder, name);
    const clift_status status = clift_json_load(path.text, out, err);

    if (status == CLIFT_EFORMAT)
        return (*out = json_object()) ? CLIFT_OK : clift_out_of_memory(err);
    return status ? clift_wrap(err, status, "cannot read %s", path.text) : CLIFT_OK;
}

int clift_record_parts(const json_t *record)
{
    const size_t parts = clift_json_count(json_object_get(record, "work"), "parts");
    return parts >= 1 && parts <= INT_MAX ? (int)parts : 1;
}

bool clift_record_is_study(const json_t *record)
{
    return strcmp(clift_json_member_text(record, "command"), CLIFT_STUDY) == 0;
}

clift_status clift_record_check_names(const json_t *record, const char *folder, clift_error *err)
{
    if (clift_json_lists_text(json_object_get(record, "names")))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "%s/" CLIFT_RECORD " is damaged: it names no models",
                      folder);
}

bool clift_record_lacks_explanations(const json_t *record)
{
    return json_object_get(record, "explain_top") && !json_object_get(record, CLIFT_EXPLAINED);
}

bool clift_record_lists(const json_t *record, const char *name)
{
    const json_t *files = json_object_get(record, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *listed = json_string_value(json_array_get(files, i));
        if (listed && strcmp(listed, name) == 0)
            return true;
    }
    return false;
}

clift_status clift_record_write(json_t *record, const char *key, clift_folder *folder,
                                clift_error *err)
{
    json_t *names = key ? json_array() : NULL;
    FILE *file;

    for (size_t i = 0; key && clift_folder_claim_at(folder, i); i++)
        names = clift_json_append(names, clift_json_text(clift_folder_claim_at(folder, i)));
    if (key && json_object_set_new(record, key, names))
        return clift_out_of_memory(err);
    const clift_status status = clift_folder_stream(folder, CLIFT_RECORD, &file, err);
    return status ? status : clift_json_write(record, file, err);
}

/* Merging a study. Only what its shards vouch for is joined, since a model's folder may also hold
 * the results of an earlier command. */
#include "base/paths.h"
#include "jobs/jobs.h"
#include "jobs/study/folder.h"
#include "jobs/study/models.h"
#include "run/outlines.h"
#include "run/record.h"
#include "run/runner.h"

/* Adds the models that failed in any shard to the keys of `failed`. */
static clift_status read_outcomes(const clift_workspace *space, json_t *failed, clift_error *err)
{
    const int shards = (int)clift_json_count(space->record, "shards");
    clift_missing_shards missing = {.shards = shards};
    clift_status status = CLIFT_OK;

    if (!shards)
        return clift_fail(err, CLIFT_EINVAL, "%s: the study is unfinished; run its command again",
                          space->folder);
    for (int shard = 0; !status && shard < shards; shard++) {
        json_t *outcome, *name;
        size_t i;
        status =
            clift_record_load(space->path, clift_study_outcome_file(shard).text, &outcome, err);
        clift_note_shard(&missing, shard, json_is_array(json_object_get(outcome, "failed")));
        json_array_foreach (json_object_get(outcome, "failed"), i, name)
            if (json_object_set(failed, json_string_value(name), name))
                status = clift_out_of_memory(err);
        json_decref(outcome);
    }
    return status ? status : clift_refuse_missing_shards(&missing, space->folder, err);
}

/* Merges each model that has not failed, and appends every name to one of the two lists. */
static clift_status merge_models(const clift_workspace *space, const clift_observer *observer,
                                 json_t *merged, json_t *left_out, clift_error *err)
{
    const json_t *names = json_object_get(space->record, "names");
    json_t *failed = json_object();
    clift_status status =
        clift_json_lists_text(names)
            ? read_outcomes(space, failed, err)
            : clift_fail(err, CLIFT_EFORMAT, "%s: its record is damaged", space->path);

    for (size_t i = 0; !status && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const bool has_failed = json_object_get(failed, name) != NULL;
        if (json_array_append(has_failed ? left_out : merged, json_array_get(names, i)))
            status = clift_out_of_memory(err);
        else if (!has_failed && !(status = clift_check_model_name(name, err)))
            status = clift_merge_shards(
                clift_all_job_types, clift_path_in(space->folder, name).text, true, observer, err);
    }
    json_decref(failed);
    return status;
}

clift_status clift_merge_study(const char *folder, const clift_observer *observer, clift_error *err)
{
    json_t *merged = json_array(), *failed = json_array();
    clift_workspace space = {0};
    clift_status status;

    if (!(status = clift_workspace_open(&space, folder, observer, err)) &&
        !(status = clift_record_check_format(space.record, folder, err)) &&
        !(status = clift_workspace_begin(&space, CLIFT_ALL_PARTS, err)) &&
        !(status = merge_models(&space, observer, merged, failed, err)) &&
        !(status = clift_study_folder_publish(&space, merged, failed, observer, err)))
        status = clift_report_failed_models(failed, "the shards' logs", err);
    clift_workspace_close(&space);
    json_decref(merged);
    json_decref(failed);
    return status;
}

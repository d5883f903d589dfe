#include "jobs/study/folder.h"

#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "jobs/jobs.h"
#include "jobs/study/models.h"
#include "jobs/study/tables.h"
#include "run/existing_files.h"
#include "run/joining.h"
#include "run/record.h"
#include "run/runner.h"
#include "tools/report/content.h"

const clift_job_type clift_study_type = {
    .name = CLIFT_STUDY,
    .results = "@(" CLIFT_STUDY_TABLES ")",
    .report = clift_gather_study,
};

static const clift_job_type *const OWN_TYPE[] = {&clift_study_type, NULL};

const char *clift_study_dropped_name(const json_t *earlier, const json_t *record)
{
    const json_t *names = json_object_get(record, "names"), *name;
    size_t i;

    json_array_foreach (json_object_get(earlier, "names"), i, name) {
        size_t place = 0;
        while (place < json_array_size(names) && !json_equal(name, json_array_get(names, place)))
            place++;
        if (place == json_array_size(names))
            return json_string_value(name);
    }
    return NULL;
}

static bool is_same_job(const json_t *record, const json_t *other)
{
    return clift_json_same_member(record, other, "command") &&
           clift_json_same_member(record, other, "job");
}

static clift_status judge_results(const clift_job *job, const json_t *record, const json_t *results,
                                  clift_error *err)
{
    if (!json_object_get(results, "format_version"))
        return clift_protect_existing_files(OWN_TYPE, job->output, err);
    if (!is_same_job(record, results))
        return clift_refuse_other_job(job, "results", "command", err);
    const char *dropped = clift_study_dropped_name(results, record);
    if (dropped)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s holds a study with the model %s, which is not named now; name it "
                          "too, choose another folder, or give `overwrite`",
                          job->output, dropped);
    return CLIFT_OK;
}

clift_status clift_study_folder_open(const clift_job *job, const json_t *record,
                                     clift_workspace *space, clift_error *err)
{
    json_t *results = NULL;
    clift_status status;

    if ((status = clift_workspace_open(space, job->output, &job->observer, err)) ||
        (status = clift_workspace_check_writable(space, err)) ||
        (space->record && (status = clift_record_check_format(space->record, space->path, err))) ||
        job->overwrite)
        return status;
    if (space->record && !is_same_job(record, space->record))
        return clift_refuse_other_job(job, "unfinished work", "command", err);
    if (!(status = clift_record_load(job->output, CLIFT_RECORD, &results, err)))
        status = judge_results(job, record, results, err);
    json_decref(results);
    return status;
}

clift_status clift_study_folder_begin(const clift_job *job, json_t *record, clift_workspace *space,
                                      clift_error *err)
{
    clift_status status;

    if (!is_same_job(record, space->record) ||
        !clift_json_same_member(record, space->record, "names") ||
        !clift_json_same_member(record, space->record, "explain_top")) {
        if ((status = clift_workspace_lock(space, CLIFT_ALL_PARTS, err)) ||
            (status = clift_workspace_clear(space, err)))
            return status;
        space->record = json_incref(record);
        if ((status = clift_workspace_save_record(space, err)))
            return status;
    }
    return clift_workspace_begin(space, job->shard_count ? job->shard : CLIFT_ALL_PARTS, err);
}

clift_status clift_study_folder_publish(clift_workspace *space, json_t *record,
                                        const clift_observer *observer, clift_error *err)
{
    const bool has_tables =
        !strcmp(clift_json_member_text(record, "job"), clift_variants_type.name);
    clift_join join = {space->folder, json_object_get(record, "names"), .observer = observer};
    json_t *replaced = NULL;
    clift_status status;

    if ((status = clift_record_load(space->folder, CLIFT_RECORD, &replaced, err)) ||
        (status = clift_workspace_stage(space, &join.output, err)) ||
        (has_tables && ((status = clift_write_by_model(&join, err)) ||
                        (status = clift_write_matrix(&join, err)))) ||
        (status = clift_record_write(record, "files", join.output, err)) ||
        (status = clift_folder_publish(join.output, err)))
        goto done;
    clift_remove_replaced_results(OWN_TYPE, space->folder, replaced, record, join.output, observer);
    clift_log(observer, CLIFT_NOTE, "wrote %s, a study of %zu model%s", space->folder,
              json_array_size(join.names), json_array_size(join.names) == 1 ? "" : "s");
done:
    clift_folder_free(join.output);
    json_decref(replaced);
    return status ? status : clift_workspace_clear(space, err);
}

static clift_status merge_models(const clift_workspace *space, const clift_observer *observer,
                                 clift_error *err)
{
    const json_t *names = json_object_get(space->record, "names"), *name;
    size_t i, failures = 0;

    if (!clift_json_lists_text(names))
        return clift_fail(err, CLIFT_EFORMAT, "%s: its record is damaged", space->path);
    json_array_foreach (names, i, name) {
        const clift_path folder = clift_path_in(space->folder, json_string_value(name));
        clift_error failure;
        clift_status status = clift_check_model_name(json_string_value(name), &failure);
        if (!status)
            status = clift_merge_shards(clift_all_job_types, folder.text, observer, &failure);
        if (status == CLIFT_ESTOPPED || (status && !failures++))
            *err = failure;
        if (status == CLIFT_ESTOPPED)
            return status;
    }
    if (!failures)
        return CLIFT_OK;
    return clift_wrap(err, CLIFT_EINVAL, "%zu of %zu models could not be merged; the first is",
                      failures, json_array_size(names));
}

clift_status clift_merge_study(const char *folder, const clift_observer *observer, clift_error *err)
{
    clift_workspace space = {0};
    clift_status status;

    if (!(status = clift_workspace_open(&space, folder, observer, err)) &&
        !(status = clift_record_check_format(space.record, folder, err)) &&
        !(status = clift_workspace_begin(&space, CLIFT_ALL_PARTS, err)) &&
        !(status = merge_models(&space, observer, err)))
        status = clift_study_folder_publish(&space, space.record, observer, err);
    clift_workspace_close(&space);
    return status;
}

#include "jobs/study/folder.h"

#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "jobs/jobs.h"
#include "jobs/study/tables.h"
#include "run/existing_files.h"
#include "run/joining.h"
#include "run/record.h"
#include "tools/report/content.h"

const clift_job_type clift_study_type = {
    .name = CLIFT_STUDY,
    .results = "@(" CLIFT_STUDY_TABLES ")",
    .report = clift_gather_study,
};

static const clift_job_type *const OWN_TYPE[] = {&clift_study_type, NULL};

/* The first of the `earlier` record's names that `record` lacks, or null. */
static const char *dropped_name(const json_t *earlier, const json_t *record)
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
    const char *dropped = dropped_name(results, record);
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

clift_name_buffer clift_study_outcome_file(int shard)
{
    return clift_named("shard-%d.json", shard);
}

clift_status clift_study_folder_begin(const clift_job *job, json_t *record, clift_workspace *space,
                                      clift_error *err)
{
    const bool joins = is_same_job(record, space->record) &&
                       clift_json_same_member(record, space->record, "names") &&
                       clift_json_same_member(record, space->record, "shards");
    const int part = job->shard_count ? job->shard : CLIFT_ALL_PARTS;
    clift_status status;

    if ((status = clift_workspace_lock(space, joins ? part : CLIFT_ALL_PARTS, err)) ||
        (status = joins ? clift_remove_matches(space->path,
                                               clift_study_outcome_file(job->shard).text, err)
                        : clift_workspace_clear(space, err)))
        return status;
    json_decref(space->record);
    space->record = json_incref(record);
    status = clift_workspace_save_record(space, err);
    return status ? status : clift_workspace_begin(space, part, err);
}

clift_status clift_study_folder_end_shard(const clift_workspace *space, int shard, json_t *failed,
                                          clift_error *err)
{
    json_t *outcome = json_pack("{sO}", "failed", failed);
    const clift_status status =
        clift_workspace_save(space, clift_study_outcome_file(shard).text, outcome, err);

    json_decref(outcome);
    return status;
}

static clift_status write_results(const clift_workspace *space, json_t *record,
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
    return status;
}

clift_status clift_study_folder_publish(clift_workspace *space, json_t *finished, json_t *failed,
                                        const clift_observer *observer, clift_error *err)
{
    json_t *record = json_deep_copy(space->record);
    clift_status status = CLIFT_OK;

    json_object_del(record, "shards");
    if (json_object_set(record, "names", finished) ||
        (json_array_size(failed) && json_object_set(record, "failed", failed)))
        status = clift_out_of_memory(err);
    else if (json_array_size(finished))
        status = write_results(space, record, observer, err);
    json_decref(record);
    return status ? status : clift_workspace_clear(space, err);
}

clift_status clift_report_failed_models(const json_t *failed, const char *log, clift_error *err)
{
    enum { MOST_NAMED = 10 };
    const size_t count = json_array_size(failed);

    if (!count)
        return CLIFT_OK;
    clift_error_set(err, "%zu model%s failed, as %s say:", count, count == 1 ? "" : "s", log);
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        clift_error_append(err, "%s %.60s", i ? "," : "",
                           json_string_value(json_array_get(failed, i)));
    clift_error_append(
        err, "%s. Finished results are kept, and the job's command tries only the rest again",
        count > MOST_NAMED ? " and others" : "");
    return CLIFT_EINVAL;
}

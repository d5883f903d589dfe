#include "run/joining.h"

#include <string.h>

#include "graph/backend.h"
#include "run/existing_files.h"
#include "run/identity.h"
#include "run/record.h"

clift_status clift_refuse_other_job(const clift_job *job, const char *what, const char *difference,
                                    clift_error *err)
{
    return clift_fail(err, CLIFT_EINVAL,
                      "%s holds %s with other settings (they differ in: %s); choose another "
                      "folder, or give `overwrite`",
                      job->output, what, difference);
}

/* Saved samples that this clift cannot judge may be this very job's, so `overwrite` spares them. */
static clift_status check_work_is_legible(const clift_workspace *space, clift_error *err)
{
    bool holds_samples;
    const clift_status status = clift_workspace_holds_samples(space, &holds_samples, err);

    if (status || !holds_samples || !clift_record_check_format(space->record, space->path, err))
        return status;
    clift_error_append(err, ". To discard the saved work, delete that folder");
    return CLIFT_EFORMAT;
}

/* Files under a result's name are safe to replace only if a record says whose they are. */
static clift_status load_results(clift_job_types types, const clift_job *job, json_t **results,
                                 clift_error *err)
{
    const clift_status status = clift_record_load(job->output, CLIFT_RECORD, results, err);
    if (status || job->overwrite || json_object_get(*results, "format_version"))
        return status;
    return clift_protect_existing_files(types, job->output, err);
}

static int batch_size_of(json_t *unfinished, const clift_job *job)
{
    const char *name;
    int size;
    if (job->overwrite ||
        json_unpack(unfinished, "{s{ss si}}", "device", "name", &name, "batch_rows", &size) ||
        strcmp(name, job->device->name) != 0)
        return 0;
    return CLIFT_MAX(size, 0);
}

clift_status clift_inspect_folder(clift_job_types types, clift_open_job *open, clift_error *err)
{
    const clift_job *job = open->work.job;
    clift_workspace space = {0};
    json_t *results = NULL;
    clift_status status = clift_workspace_open(&space, job->output, &job->observer, err);

    if (!status)
        status = space.record ? check_work_is_legible(&space, err)
                              : load_results(types, job, &results, err);
    if (!status && job->overwrite)
        status = clift_workspace_check_writable(&space, err);
    open->work.batch_size = batch_size_of(space.record, job);
    open->checks_all =
        space.record ? clift_is_first_release(space.record) : results && !job->overwrite;
    open->meets_first_release =
        open->checks_all && clift_is_first_release(space.record ? space.record : results);
    json_decref(results);
    clift_workspace_close(&space);
    return status;
}

static clift_status begin_afresh(const clift_open_job *job, clift_workspace *space,
                                 clift_error *err)
{
    clift_status status;

    if ((status = clift_workspace_lock(space, CLIFT_ALL_PARTS, err)) ||
        (status = clift_workspace_clear(space, err)))
        return status;
    space->record = json_incref(job->record);
    status = clift_lists_save(&job->work.lists, space->path, err);
    return status ? status : clift_workspace_save_record(space, err);
}

/* `overwrite` spares a later clift's journals, as it does its records. */
static clift_status replace_work(const clift_open_job *job, clift_workspace *space,
                                 clift_error *err)
{
    const int parts = clift_record_parts(space->record);
    clift_status status = CLIFT_OK;

    for (int part = 0; !status && part < parts; part++) {
        clift_journal journal;
        status = clift_journal_open(&journal, space->path, 0, part, parts, err);
        clift_journal_close(&journal);
    }
    return status ? status : begin_afresh(job, space, err);
}

/* `bigwig` and `explain_top` may change between runs, and an earlier release may describe the input
 * otherwise. */
static clift_status update_record(const clift_open_job *job, clift_workspace *space,
                                  clift_error *err)
{
    static const char *const KEYS[] = {"bigwig", "explain_top", "inputs", "skipped"};
    bool changed = false;

    for (size_t i = 0; i < CLIFT_COUNT(KEYS); i++) {
        json_t *value = json_object_get(job->record, KEYS[i]);
        changed |= !clift_json_same_member(job->record, space->record, KEYS[i]);
        if (!value)
            json_object_del(space->record, KEYS[i]);
        else if (json_object_set(space->record, KEYS[i], value))
            return clift_out_of_memory(err);
    }
    return changed ? clift_workspace_save_record(space, err) : CLIFT_OK;
}

/* Work of the same job is kept even with `overwrite`, since every shard of an array, and every
 * restart, is given the same flags. */
static clift_status join_work(const clift_open_job *open, clift_workspace *space, clift_error *err)
{
    const clift_job *job = open->work.job;
    const char *difference;
    clift_status status;

    if ((status = check_work_is_legible(space, err)) ||
        (status = clift_compare_with_work(open, space, &difference, err)))
        return status;
    if (!difference && job->shard_count && job->shard_count != clift_record_parts(space->record))
        difference = "number of shards";
    if (!difference)
        return update_record(open, space, err);
    return job->overwrite ? replace_work(open, space, err)
                          : clift_refuse_other_job(job, "unfinished work", difference, err);
}

/* Such a job is unfinished, so the same command resumes it, with or without `overwrite`. */
static bool lacks_its_last_step(const clift_work *work, const json_t *record)
{
    return (work->job->bigwig && json_is_true(json_object_get(record, "bigwig")) &&
            !json_object_get(record, "tracks")) ||
           (work->overrides->explain_top && clift_record_lacks_explanations(record));
}

/* `keep` says whether the results are the job's, and need not be computed again. */
static clift_status judge_results(const clift_open_job *open, const json_t *results, bool *keep,
                                  clift_error *err)
{
    const clift_job *job = open->work.job;
    const char *difference;

    *keep = false;
    if (!results || (job->overwrite && !open->work.context.is_part &&
                     !lacks_its_last_step(&open->work, results)))
        return CLIFT_OK;
    const clift_status status = clift_compare_with_results(open, results, &difference, err);
    if (status || !difference)
        return status ? status : clift_find_listed_files(job->output, results, "files", keep, err);
    return job->overwrite ? CLIFT_OK : clift_refuse_other_job(job, "results", difference, err);
}

clift_status clift_join_folder(clift_job_types types, const clift_open_job *job,
                               clift_workspace *space, clift_error *err)
{
    json_t *results = NULL;
    bool keep;
    clift_status status = clift_protect_inputs(types, &job->work, err);

    if (status || space->record)
        return status ? status : join_work(job, space, err);
    if (!(status = load_results(types, job->work.job, &results, err)) &&
        !(status = judge_results(job, results, &keep, err)) && !keep)
        status = begin_afresh(job, space, err);
    json_decref(results);
    return status;
}

/* Runs a job: checks the output folder, computes the missing samples, and publishes results. */
#include "run/runner.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "graph/backend.h"
#include "model/notices.h"
#include "run/assemble.h"
#include "run/blocks.h"
#include "run/existing_files.h"
#include "run/layouts.h"
#include "run/record.h"

/* A run that fails on bad input within this time leaves no work behind. */
enum { SHORT_RUN_SECONDS = 60 };

typedef struct {
    clift_job_types types;
    const clift_job_type *type;
    const clift_job *job;
    void *state;
    clift_work work;
    json_t *record;
    clift_workspace space;
    size_t saved; /* samples in the journals that this run has opened */
} job_run;

static clift_status check_job(const clift_job *job, clift_error *err)
{
    if (!job->model || !job->device || !job->output)
        return clift_fail(err, CLIFT_EINVAL, "a job needs a model, a device and an output folder");
    if (job->shard_count && (job->shard < 0 || job->shard >= job->shard_count))
        return clift_fail(err, CLIFT_EINVAL, "there is no shard %d of %d; they count from 0",
                          job->shard, job->shard_count);
    return CLIFT_OK;
}

static int unfinished_batch_size(const clift_job *job)
{
    json_t *record = clift_workspace_peek(job->output);
    const char *name;
    int size;
    if (job->overwrite ||
        json_unpack(record, "{s{ss si}}", "device", "name", &name, "batch_rows", &size) ||
        strcmp(name, job->device->name) != 0)
        size = 0;
    json_decref(record);
    return CLIFT_MAX(size, 0);
}

static void log_start(const job_run *run)
{
    const clift_job *job = run->job;
    const clift_observer *observer = &job->observer;
    clift_log_model(job->model, observer);
    clift_log(observer, CLIFT_NOTE, "device: %s, %s precision", job->device->name,
              clift_precision_name(job->device->precision));
    clift_log(observer, CLIFT_NOTE, "work: %s", run->work.amount);
    if (run->type->advise)
        run->type->advise(run->state);
}

/* Opens the job, and makes the record that identifies its work. */
static clift_status open_job(job_run *run, clift_error *err)
{
    clift_work *work = &run->work;
    clift_status status;

    work->batch_size = unfinished_batch_size(run->job);
    if (!(run->state = clift_allocate(&work->memory, 1, run->type->state_size)))
        return clift_out_of_memory(err);
    if ((status = run->type->open(run->state, work, err)))
        return status;
    if (run->job->bigwig && !run->type->add_tracks)
        return clift_fail(err, CLIFT_EINVAL, "%s has no tracks for `bigwig` to write",
                          run->type->name);
    if (work->memory.failed)
        return clift_out_of_memory(err);
    for (clift_file_layout *file = work->files; file < work->files + work->file_count; file++)
        file->samples = file->samples ? file->samples : work->samples;
    if ((status = clift_protect_inputs(run->types, work, err)) ||
        (status = clift_lists_finish(&work->lists, &work->input_crc, err)))
        return status;
    return clift_record_create(run->type->name, work, &run->record, err);
}

static clift_status refuse(const clift_job *job, const char *what, const char *difference,
                           clift_error *err)
{
    return clift_fail(err, CLIFT_EINVAL,
                      "%s holds %s with other settings (they differ in: %s); choose another "
                      "folder, or give `overwrite`",
                      job->output, what, difference);
}

/* Begins the job afresh in the workspace. */
static clift_status set_up(job_run *run, clift_error *err)
{
    const clift_work *work = &run->work;
    json_t *plan = json_pack("{si so s[]}", "parts", CLIFT_MAX(run->job->shard_count, 1), "files",
                             clift_layouts_save(work->files, work->file_count), "lists");
    clift_status status;

    if (json_object_set_new(run->record, "work", plan))
        return clift_out_of_memory(err);
    if ((status = clift_workspace_lock(&run->space, CLIFT_ALL_PARTS, err)))
        return status;
    clift_workspace_clear(&run->space);
    run->space.record = json_incref(run->record);
    status = clift_lists_save(&work->lists, run->space.path, json_object_get(plan, "lists"), err);
    return status ? status : clift_workspace_save_record(&run->space, err);
}

/* The workspace has a record. Work of the same job is kept even with `overwrite`, since every
 * shard of an array, and every restart, is given the same flags. */
static clift_status join_work(job_run *run, clift_error *err)
{
    const clift_job *job = run->job;
    json_t *record = run->space.record, *bigwig = json_boolean(job->bigwig);
    const char *difference = clift_record_difference(run->record, record);

    if (!difference && job->shard_count && job->shard_count != clift_record_parts(record))
        difference = "number of shards";
    if (difference)
        return job->overwrite ? set_up(run, err) : refuse(job, "unfinished work", difference, err);
    if (json_object_get(record, "bigwig") == bigwig)
        return CLIFT_OK;
    return json_object_set(record, "bigwig", bigwig)
               ? clift_out_of_memory(err)
               : clift_workspace_save_record(&run->space, err);
}

/* Such a job is unfinished, so the same command resumes it, with or without `overwrite`. */
static bool lacks_its_tracks(const json_t *record)
{
    return json_is_true(json_object_get(record, "bigwig")) && !json_object_get(record, "tracks");
}

/* The workspace has no record, and gets none if the job's results are there already. */
static clift_status start_work(job_run *run, clift_error *err)
{
    const clift_job *job = run->job;
    json_t *finished = clift_record_load(job->output, CLIFT_RECORD);
    const char *difference = clift_record_difference(run->record, finished);
    bool keep = !difference && clift_has_listed_files(job->output, finished, "files");
    clift_status status = CLIFT_OK;

    if (job->overwrite)
        keep = keep && job->bigwig && lacks_its_tracks(finished);
    else if (!json_object_get(finished, "format_version"))
        status = clift_protect_existing_files(run->types, job->output, err);
    else if (difference)
        status = refuse(job, "results", difference, err);
    json_decref(finished);
    return status || keep ? status : set_up(run, err);
}

static clift_status do_part(job_run *run, int part, clift_error *err)
{
    const int parts = clift_record_parts(run->space.record);
    clift_journal journal;
    clift_status status;

    if (!(status =
              clift_journal_open(&journal, run->space.path, run->work.samples, part, parts, err)) &&
        !(status = clift_journal_resume(&journal, err))) {
        if (journal.left.first > journal.all.first)
            clift_log(&run->job->observer, CLIFT_NOTE,
                      "resuming: %zu of %zu samples%s are done already",
                      journal.left.first - journal.all.first, journal.all.end - journal.all.first,
                      parts > 1 ? " of a shard" : "");
        status = clift_compute_blocks(run->type, run->state, &run->work, &journal, err);
    }
    if (!status && run->job->shard_count)
        status = clift_journal_sync(&journal, err);
    run->saved += journal.left.first - journal.all.first;
    clift_journal_close(&journal);
    return status;
}

static clift_status do_shard(job_run *run, clift_error *err)
{
    const clift_job *job = run->job;
    const clift_status status = do_part(run, job->shard, err);
    if (!status)
        clift_log(&job->observer, CLIFT_NOTE,
                  "shard %d of %d is done, with %zu sample%s; when all are, run: clift merge %s",
                  job->shard, job->shard_count, run->saved, run->saved == 1 ? "" : "s",
                  job->output);
    return status;
}

/* An unsharded run does whatever the job's shards have left undone. */
static clift_status do_all(job_run *run, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int part = 0; !status && part < clift_record_parts(run->space.record); part++)
        status = do_part(run, part, err);
    return status ? status
                  : clift_assemble(run->types, &run->space, &run->job->observer,
                                   run->work.finish_threads, err);
}

static void log_end(const clift_job *job, double seconds)
{
    if (fnmatch("*" CLIFT_INTERIM_SUFFIX, job->output, 0) == 0)
        clift_log(&job->observer, CLIFT_NOTE, "computed in %.2f s", seconds);
    else
        clift_log(&job->observer, CLIFT_NOTE, "wrote %s in %.2f s", job->output, seconds);
}

clift_status clift_runner_run(clift_job_types types, const clift_job_type *type,
                              const clift_job *job, const clift_run_options *overrides,
                              const void *options, clift_error *err)
{
    const double began = clift_seconds();
    job_run run = {.types = types,
                   .type = type,
                   .job = job,
                   .work = {.job = job, .overrides = overrides, .options = options}};
    clift_status status;

    if ((status = check_job(job, err)) || (status = open_job(&run, err)) ||
        (status = clift_workspace_open(&run.space, job->output, &job->observer, err)) ||
        (status = run.space.record ? join_work(&run, err) : start_work(&run, err)) ||
        (status = clift_workspace_begin(&run.space, job->shard_count ? job->shard : CLIFT_ALL_PARTS,
                                        err)))
        goto done;
    log_start(&run);
    if (!run.space.record)
        clift_log(&job->observer, CLIFT_NOTE, "%s holds this job's results already%s", job->output,
                  job->overwrite ? ", but for the tracks" : "; `overwrite` computes them again");
    else
        status = job->shard_count ? do_shard(&run, err) : do_all(&run, err);
    /* The same command would fail again, and a corrected one should not have to overwrite. */
    if ((status == CLIFT_EINVAL || status == CLIFT_EFORMAT) && run.space.record == run.record &&
        !job->shard_count && clift_seconds() < began + SHORT_RUN_SECONDS)
        clift_workspace_clear(&run.space);
    if (!status && !job->shard_count && job->bigwig)
        status = type->add_tracks(&run.space, &job->observer, err);
    if (!status && !job->shard_count && run.saved)
        log_end(job, clift_seconds() - began);
    if ((status == CLIFT_ESTOPPED || status == CLIFT_EIO) && run.saved)
        clift_log(&job->observer, CLIFT_NOTE,
                  "%zu %s saved, and the same command carries on from there", run.saved,
                  run.saved == 1 ? "sample is" : "samples are");
done:
    clift_workspace_close(&run.space);
    if (run.state && type->close)
        type->close(run.state);
    clift_lists_release(&run.work.lists);
    json_decref(run.work.settings);
    json_decref(run.work.inputs_read);
    free(run.work.files);
    free(run.work.inputs);
    clift_allocations_release(&run.work.memory);
    json_decref(run.record);
    return status;
}

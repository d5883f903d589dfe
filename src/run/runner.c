/* Runs a job: checks the output folder, computes the missing samples, and publishes results. */
#include "run/runner.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/cores.h"
#include "base/log.h"
#include "base/paths.h"
#include "graph/backend.h"
#include "model/first_release.h"
#include "model/notices.h"
#include "run/assemble.h"
#include "run/blocks.h"
#include "run/identity.h"
#include "run/joining.h"
#include "run/journal_reading.h"
#include "run/record.h"

/* A run that fails on bad input within this time leaves no work behind. */
enum { SHORT_RUN_SECONDS = 60 };

typedef struct {
    clift_job_types types;
    const clift_job *job;
    clift_open_job open;
    clift_workspace space;
    clift_job as_released; /* see join_first_release */
    clift_allocations memory;
    size_t saved;            /* samples in the journals that this run has opened */
    clift_outlines outlines; /* of those that it has finished */
} job_run;

static clift_status check_job(const clift_job_type *type, const clift_job *job, clift_error *err)
{
    if (!job->model || !job->device || !job->output)
        return clift_fail(err, CLIFT_EINVAL, "a job needs a model, a device and an output folder");
    if (job->shard_count && (job->shard < 0 || job->shard >= job->shard_count))
        return clift_fail(err, CLIFT_EINVAL, "there is no shard %d of %d; they count from 0",
                          job->shard, job->shard_count);
    if (job->bigwig && !type->add_tracks)
        return clift_fail(err, CLIFT_EINVAL, "%s has no tracks for `bigwig` to write", type->name);
    return CLIFT_OK;
}

static void log_start(const job_run *run)
{
    const clift_job *job = run->job;
    const clift_observer *observer = &job->observer;
    clift_log_model(job->model, observer);
    if (run->open.work.job != job)
        clift_log(observer, CLIFT_NOTE,
                  "clift 0.1.0 began this job, so its results have no class names or tasks");
    clift_log(observer, CLIFT_NOTE, "device: %s, %s precision", job->device->name,
              clift_precision_name(job->device->precision));
    clift_log(observer, CLIFT_NOTE, "work: %s", run->open.work.amount);
    if (run->open.type->advise)
        run->open.type->advise(run->open.state);
}

/* Opens the job, and makes the record that identifies its work. */
static clift_status open_job(clift_open_job *job, clift_error *err)
{
    const clift_job_type *type = job->type;
    clift_work *work = &job->work;
    clift_status status;

    if (!(job->state = clift_allocate(&work->memory, 1, type->state_size)))
        return clift_out_of_memory(err);
    if ((status = type->open(job->state, work, err)))
        return status;
    if (work->memory.failed)
        return clift_out_of_memory(err);
    for (clift_file_layout *file = work->files; file < work->files + work->file_count; file++)
        file->samples = file->samples ? file->samples : work->samples;
    status = clift_record_create(type->name, work, &job->record, err);
    return status ? status : clift_record_checksums(job, err);
}

static void close_job(clift_open_job *job)
{
    if (job->state && job->type->close)
        job->type->close(job->state);
    clift_lists_release(&job->work.lists);
    json_decref(job->work.settings);
    json_decref(job->work.more_settings);
    json_decref(job->work.inputs_read);
    free(job->work.files);
    free(job->work.inputs);
    clift_allocations_release(&job->work.memory);
    json_decref(job->record);
}

static clift_status join(job_run *run, clift_error *err)
{
    const clift_job *job = run->job;
    clift_status status;

    if ((status = open_job(&run->open, err)) ||
        (status = clift_workspace_open(&run->space, job->output, &job->observer, err)))
        return status;
    return clift_join_folder(run->types, &run->open, &run->space, err);
}

/* Reads the model as 0.1.0 did, but only to carry on that release's own job. */
static clift_status join_first_release(job_run *run, clift_error *err)
{
    const clift_open_job unopened = run->open;
    clift_job *old = &run->as_released;

    *old = *run->job;
    old->overwrite = false;
    clift_status status = clift_model_as_first_released(old->model, &run->memory, &old->model, err);
    if (status || !old->model)
        return status ? status : join(run, err);
    run->open.work.job = old;
    status = join(run, err);
    if (status != CLIFT_EINVAL || (run->open.record && !run->job->overwrite))
        return status;

    /* It is another job, which replaces that one or needs the present reading. */
    clift_workspace_close(&run->space);
    close_job(&run->open);
    run->space = (clift_workspace){0};
    run->open = unopened;
    return join(run, err);
}

typedef struct {
    const job_run *run;
    const clift_journal *journal;
} saved_work;

static clift_status check_windows(void *context, clift_part samples, uint32_t crc_share,
                                  bool *accepted, clift_error *err)
{
    const job_run *run = ((const saved_work *)context)->run;
    const clift_status status = clift_add_crc_share(&run->open, samples, &crc_share, err);

    *accepted = crc_share == 0;
    if (status || *accepted || run->job->overwrite)
        return status;
    return clift_refuse_other_job(run->job, "unfinished work", "input", err);
}

static clift_status log_checked(void *context, clift_entry entry, clift_error *err)
{
    const saved_work *saved = context;
    const clift_part all = saved->journal->all;
    return clift_log_progress(&saved->run->job->observer, "checking the saved work",
                              entry.samples.first - all.first, all.end - all.first, err);
}

/* Goes past the saved entries that are intact and were computed from this job's windows. */
static clift_status skip_saved(const job_run *run, clift_journal *journal, clift_error *err)
{
    const clift_journal_reader reader = {run->open.work.workers, &(saved_work){run, journal},
                                         clift_journal_has_shares(journal) ? check_windows : NULL,
                                         .visit = log_checked};
    clift_journal_outline outline = {0};
    clift_status status = clift_journal_survey(journal, &outline, err);

    if (!status)
        status = clift_journal_read(journal, outline, &reader, err);
    free(outline.places);
    return status;
}

static clift_status do_part(job_run *run, int part, clift_error *err)
{
    const int parts = clift_record_parts(run->space.record);
    clift_journal journal;
    clift_status status;

    if (!(status = clift_journal_open(&journal, run->space.path, run->open.work.samples, part,
                                      parts, err)) &&
        !(status = skip_saved(run, &journal, err)) &&
        !(status = clift_journal_truncate(&journal, err))) {
        if (journal.left.first > journal.all.first)
            clift_log(&run->job->observer, CLIFT_NOTE,
                      "resuming: %zu of %zu samples%s are done already",
                      journal.left.first - journal.all.first, journal.all.end - journal.all.first,
                      parts > 1 ? " of a shard" : "");
        status = clift_compute_blocks(&run->open, &journal, err);
        run->saved += journal.left.first - journal.all.first;
    }
    if (!status && run->job->shard_count)
        status = clift_journal_sync(&journal, err);
    if (!status)
        status = clift_outlines_take(&run->outlines, &journal.outline, err);
    clift_journal_close(&journal);
    return status;
}

static clift_status do_shard(job_run *run, clift_error *err)
{
    const clift_job *job = run->job;
    const clift_status status = do_part(run, job->shard, err);
    if (!status && !run->open.work.context.is_part)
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
                  : clift_assemble(run->types, &run->space, &run->outlines, &run->job->observer,
                                   clift_thread_count(run->open.work.finish_threads), err);
}

/* A job stops where its engine would start, unless it needs its whole record to be compared with
 * the folder's. */
static clift_status check_only(job_run *run, clift_error *err)
{
    clift_work *work = &run->open.work;
    bool compares = work->context.is_part && !run->job->overwrite;
    clift_status status = compares ? clift_path_find(run->job->output, &compares, err) : CLIFT_OK;

    work->context.only_checks = !compares;
    if (!status && !compares)
        status = open_job(&run->open, err);
    else if (!status && !(status = clift_inspect_folder(run->types, &run->open, err)))
        status = (run->open.meets_first_release ? join_first_release : join)(run, err);
    clift_workspace_close(&run->space);
    close_job(&run->open);
    clift_allocations_release(&run->memory);
    return work->is_checked ? CLIFT_OK : status;
}

static void log_finished(const clift_job *job, clift_job_context context)
{
    const char *more = "";

    if (!context.is_part && !job->overwrite)
        more = "; `overwrite` computes them again";
    else if (!context.is_part && job->bigwig)
        more = ", but for the tracks";
    clift_log(&job->observer, CLIFT_NOTE, "%s holds this job's results already%s", job->output,
              more);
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
                              const void *options, clift_job_context context, clift_error *err)
{
    const double began = clift_seconds();
    job_run run = {
        .types = types,
        .job = job,
        .open = {
            type,
            .work = {.job = job, .overrides = overrides, .options = options, .context = context}}};
    clift_status status;

    if ((status = check_job(type, job, err)))
        return status;
    if (context.only_checks)
        return check_only(&run, err);
    if ((status = clift_inspect_folder(types, &run.open, err)) ||
        (status = (run.open.meets_first_release ? join_first_release : join)(&run, err)) ||
        (status = clift_workspace_begin(&run.space, job->shard_count ? job->shard : CLIFT_ALL_PARTS,
                                        err)))
        goto done;
    log_start(&run);
    if (!run.space.record)
        log_finished(job, context);
    else
        status = job->shard_count ? do_shard(&run, err) : do_all(&run, err);
    /* The same command would fail again, and a corrected one should not have to overwrite. */
    if ((status == CLIFT_EINVAL || status == CLIFT_EFORMAT) &&
        run.space.record == run.open.record && !job->shard_count &&
        clift_seconds() < began + SHORT_RUN_SECONDS)
        (void)!clift_workspace_clear(&run.space, &(clift_error){""});
    if (!status && !job->shard_count && job->bigwig)
        status = type->add_tracks(&run.space, &job->observer, run.open.work.finish_threads, err);
    if (!status && !job->shard_count && run.saved)
        log_end(job, clift_seconds() - began);
    if ((status == CLIFT_ESTOPPED || status == CLIFT_EIO) && run.saved)
        clift_log(&job->observer, CLIFT_NOTE,
                  "%zu %s saved, and the same command carries on from there", run.saved,
                  run.saved == 1 ? "sample is" : "samples are");
done:
    clift_workspace_close(&run.space);
    close_job(&run.open);
    clift_outlines_release(&run.outlines);
    clift_allocations_release(&run.memory);
    return status;
}

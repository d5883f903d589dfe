#include "run/identity.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "base/util.h"
#include "run/record.h"

#define WHOLE "inputs_crc32c"
#define SPOT_CHECK "spot_check_crc32c"
#define WITH_GAPS "crc32c_with_gaps"

enum { SPOT_SAMPLES = 1024, BLOCK_SAMPLES = 128 };

static uint32_t crc_member(const json_t *object, const char *key)
{
    return (uint32_t)strtoul(clift_json_member_text(object, key), NULL, 16);
}

static clift_status set_crc(json_t *record, const char *key, uint32_t crc, clift_error *err)
{
    return json_object_set_new(record, key, json_sprintf("%08x", crc)) ? clift_out_of_memory(err)
                                                                       : CLIFT_OK;
}

clift_status clift_add_crc_share(const clift_open_job *job, clift_part samples, uint32_t *crc,
                                 clift_error *err)
{
    return job->type->checksum
               ? job->type->checksum(job->state, job->work.checksum, samples, crc, err)
               : CLIFT_OK;
}

typedef struct {
    const clift_open_job *job;
    size_t step;
    uint32_t crc;
    uint32_t *shares; /* by slot */
} filling;

static clift_status find_share(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)worker;
    const filling *f = context;
    const size_t first = block * BLOCK_SAMPLES * f->step;
    const size_t end = CLIFT_MIN(first + BLOCK_SAMPLES * f->step, f->job->work.samples);
    clift_status status = CLIFT_OK;
    uint32_t share = 0;

    for (size_t sample = first; !status && sample < end; sample += f->step)
        status = clift_add_crc_share(f->job, (clift_part){sample, sample + 1}, &share, err);
    f->shares[slot] = share;
    return status;
}

static clift_status add_share(void *context, size_t block, int slot, clift_error *err)
{
    filling *f = context;
    f->crc ^= f->shares[slot];
    return clift_log_progress(&f->job->work.job->observer, "checking the input",
                              block * BLOCK_SAMPLES * f->step, f->job->work.samples, err);
}

/* The checksum of the input but the lists, with the window of every `step`-th sample. */
static clift_status fill(const clift_open_job *job, size_t step, uint32_t *crc, clift_error *err)
{
    const int workers = job->work.workers, slots = CLIFT_SLOTS_PER_WORKER * workers;
    filling f = {job, step, job->work.checksum.crc, calloc(slots, sizeof *f.shares)};
    const clift_pipeline pipeline = {CLIFT_CEIL_DIV(job->work.samples, BLOCK_SAMPLES * step),
                                     workers,
                                     slots,
                                     &f,
                                     find_share,
                                     .commit = add_share};
    const clift_status status =
        f.shares ? clift_pipeline_run(&pipeline, err) : clift_out_of_memory(err);

    free(f.shares);
    *crc = f.crc;
    return status;
}

clift_status clift_record_checksums(clift_open_job *job, clift_error *err)
{
    const size_t step = CLIFT_CEIL_DIV(job->work.samples, SPOT_SAMPLES);
    /* Every shard has read all of a FASTA file anyway, and nothing else identifies its bases. */
    const bool is_fasta = job->work.job->fasta != NULL;
    clift_status status = CLIFT_OK;

    if ((job->checks_all |= is_fasta))
        status = fill(job, 1, &job->whole_crc, err);
    uint32_t crc = job->whole_crc;
    if (!status && !is_fasta)
        status = fill(job, step, &crc, err);
    if (status || (status = clift_lists_checksum(&job->work.lists, NULL, NULL, &crc, err)) ||
        (status = set_crc(job->record, SPOT_CHECK, crc, err)))
        return status;
    return set_crc(json_object_get(job->record, "work"), WITH_GAPS, job->work.checksum.crc, err);
}

bool clift_is_first_release(const json_t *record)
{
    return !json_object_get(record, SPOT_CHECK);
}

/* `ours` becomes the job's whole checksum. The lists that match `reworded` may differ from those
 * that `folder` has, without making the input another. */
static clift_status compare_whole(const clift_open_job *job, const json_t *other,
                                  const char *folder, const char *reworded, uint32_t *ours,
                                  const char **difference, clift_error *err)
{
    const uint32_t theirs = crc_member(other, WHOLE);
    *ours = job->whole_crc;
    clift_status status = job->checks_all ? CLIFT_OK : fill(job, 1, ours, err);
    uint32_t with_their_lists = *ours;

    if (status || (status = clift_lists_checksum(&job->work.lists, NULL, NULL, ours, err)) ||
        *ours == theirs ||
        (status = clift_lists_checksum(&job->work.lists, folder, reworded, &with_their_lists, err)))
        return status;
    *difference = with_their_lists == theirs ? NULL : "input";
    return CLIFT_OK;
}

static const char *first_difference(const clift_open_job *job, const json_t *other)
{
    const json_t *spot_check = json_object_get(other, SPOT_CHECK);
    const char *difference = clift_record_difference(job->record, other);

    if (!difference && spot_check &&
        !json_equal(spot_check, json_object_get(job->record, SPOT_CHECK)))
        return "input";
    return difference;
}

clift_status clift_compare_with_work(const clift_open_job *job, clift_workspace *space,
                                     const char **difference, clift_error *err)
{
    json_t *other = space->record;
    clift_status status;
    uint32_t ours;

    if ((*difference = first_difference(job, other)) || !clift_is_first_release(other))
        return CLIFT_OK;
    if ((status = compare_whole(job, other, space->path, "!(.*)", &ours, difference, err)) ||
        *difference || ours == crc_member(other, WHOLE))
        return status;
    /* The record goes first, so that if this is cut short the job resumes with the old lists. */
    if ((status = set_crc(other, WHOLE, ours, err)) ||
        (status = clift_workspace_save_record(space, err)))
        return status;
    return clift_lists_save(&job->work.lists, space->path, err);
}

clift_status clift_compare_with_results(const clift_open_job *job, const json_t *results,
                                        const char **difference, clift_error *err)
{
    if ((*difference = first_difference(job, results)))
        return CLIFT_OK;
    return compare_whole(job, results, job->work.job->output,
                         clift_is_first_release(results) ? "*skipped.tsv" : NULL, &(uint32_t){0},
                         difference, err);
}

clift_status clift_complete_checksum(json_t *record, const char *lists, uint32_t crc_share,
                                     clift_error *err)
{
    const json_t *work = json_object_get(record, "work"), *names = json_object_get(work, "lists");
    uint32_t crc = crc_member(work, WITH_GAPS) ^ crc_share;
    clift_status status = CLIFT_OK;

    if (json_object_get(record, WHOLE))
        return CLIFT_OK;
    for (size_t i = 0; !status && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        status = clift_saved_list_checksum(lists, name ? name : "", &crc, err);
    }
    return status ? status : set_crc(record, WHOLE, crc, err);
}

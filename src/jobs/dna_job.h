/* What the jobs on windows of DNA share. */
#ifndef CLIFT_JOBS_DNA_JOB_H
#define CLIFT_JOBS_DNA_JOB_H

#include "engine/dna_inputs.h"
#include "jobs/jobs.h"

/** The lists that they all write, as part of a job type's `results`. */
#define CLIFT_DNA_LISTS "regions.bed|skipped.tsv|contigs.tsv"

/** Larger outputs are in HDF5 files, but not in tables. */
enum { CLIFT_MOST_TABLE_VALUES = 64 };

/** The first member of such a job's state. */
typedef struct {
    const clift_job *job;
    clift_dna_inputs inputs;
    clift_engine *engine;
    clift_engine_options options; /* that it was started with */
} clift_dna_job;

/** Opens the inputs, and records how they were read. */
CLIFT_NODISCARD clift_status clift_dna_job_open(clift_dna_job *dna, clift_work *work,
                                                clift_smoothed_counts smoothed_counts,
                                                clift_error *err);

/** Once the inputs are open: starts the engine, and describes the work, except for its settings and
 * files. */
CLIFT_NODISCARD clift_status clift_dna_job_start(clift_dna_job *dna, clift_work *work,
                                                 clift_engine_setup setup, clift_error *err);

/* These can serve as a job type's `close`, `advise` and `checksum`. */
void clift_dna_job_close(void *state);
void clift_dna_job_advise(const void *state);
CLIFT_NODISCARD clift_status clift_dna_job_checksum(const void *state, clift_checksum whole,
                                                    clift_part samples, uint32_t *crc_share,
                                                    clift_error *err);
/** The part of that advice that is about reading the inputs. */
void clift_dna_job_log_inputs(const clift_dna_job *dna);

static inline clift_batch *clift_dna_job_batch(const clift_dna_job *dna, clift_block block)
{
    return &dna->engine->batches[block.worker];
}

/** Fills the worker's batch with the block's samples. */
CLIFT_NODISCARD clift_status clift_dna_job_load(const clift_dna_job *dna, clift_block block,
                                                clift_error *err);

/** Computes that batch. A result that is not finite is an error. */
CLIFT_NODISCARD clift_status clift_dna_job_compute(const clift_dna_job *dna, clift_block block,
                                                   clift_error *err);

/** Sets "centre" in run.json's "inputs". */
void clift_work_record_centring(clift_work *work, const clift_centring *centring);

/** Adds to the work's `amount`, as in " x 2 heads". */
void clift_add_to_amount(clift_work *work, const char *before, size_t count, const char *noun);

/** Continues the work's checksum with a gap for the samples' bases, the extra inputs and the
 * control tracks, adds those files to its inputs, and lists the skipped samples in `skipped_list`.
 */
CLIFT_NODISCARD clift_status clift_work_add_dna(clift_work *work, clift_dna_inputs *inputs,
                                                const char *skipped_list, clift_error *err);
/** A job type's `checksum`, for that gap. */
CLIFT_NODISCARD clift_status clift_dna_checksum(const clift_dna_inputs *inputs,
                                                clift_checksum whole, clift_part samples,
                                                uint32_t *crc_share, clift_error *err);

/** Logs the inputs' notices, and warns of skipped samples: `what` they are, and their `list`. */
void clift_log_inputs(const clift_observer *observer, const clift_dna_inputs *inputs,
                      const char *what, const char *list);

#endif

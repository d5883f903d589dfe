/* The job that footprint and marginalize share. It writes motifs into background sequences, notes
 * some floats for each sequence, and averages those. The two differ in what they measure. */
#ifndef CLIFT_JOBS_FOOTPRINT_MOTIF_JOB_H
#define CLIFT_JOBS_FOOTPRINT_MOTIF_JOB_H

#include "jobs/dna_job.h"
#include "motif/motifs.h"

/** A worker's scratch. */
typedef struct {
    bool reverse;        /* the batch holds the reverse complements */
    uint8_t *background; /* a copy of the batch's bases */
    uint8_t *edited;     /* room for one sequence */
    float *notes;        /* for each sample of the block; zeros before the first strand */
    float *work;
} clift_motif_scratch;

/** The first member of such a job's state. */
typedef struct {
    clift_dna_job dna;
    clift_motif_set motifs; /* the input cache owns them */

    /* The job's own `open` sets these. */
    bool both_strands;
    size_t noted_floats; /* for each sample */
    size_t work_floats;
    /** Adds one strand's results to the scratch's notes. The batch holds that strand. */
    clift_status (*measure)(const void *state, clift_block block, clift_error *err);
} clift_motif_job;

/** Reads the motifs. */
CLIFT_NODISCARD clift_status clift_motif_job_open(clift_motif_job *job, clift_work *work,
                                                  const char *path, clift_error *err);

/** Then opens the sequences, and starts the engine. */
CLIFT_NODISCARD clift_status clift_motif_job_start(clift_motif_job *job, clift_work *work,
                                                   clift_engine_setup setup, clift_error *err);

/* These serve as a job type's `make_scratch` and `compute`. */
void *clift_motif_job_scratch(const void *state, clift_allocations *memory);
CLIFT_NODISCARD clift_status clift_motif_job_compute(void *state, clift_block block,
                                                     clift_error *err);

/** Logs how the inputs were read, and how they are reversed. */
void clift_motif_job_log_inputs(const clift_motif_job *job);

/** Averages each of a sample's `count` noted floats, in the samples' order.
 *  @param means,errors zeros at first. The standard errors may be null; one sample gives NaN. */
CLIFT_NODISCARD clift_status clift_average_notes(const clift_finish *finish, size_t count,
                                                 double *means, double *errors, clift_error *err);

#endif

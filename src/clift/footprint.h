/* Motifs in background sequences: their footprints, and their marginal effects. Part of clift.h. */
#ifndef CLIFT_API_FOOTPRINT_H
#define CLIFT_API_FOOTPRINT_H

#include "job.h"

typedef struct {
    const char *motifs; /* a file with a name and bases on each line */
} clift_footprint_job_options;

/** Writes each motif over the centre of the job's rows, and averages the predicted profiles. */
CLIFT_API CLIFT_NODISCARD clift_status clift_footprint_job(
    const clift_job *job, const clift_footprint_job_options *options, clift_error *err);

/** For clift_run_job: the mean change in each head when a motif replaces the centre of the rows. */
typedef struct {
    size_t size;        /* sizeof(clift_marginalize_options) */
    const char *motifs; /* a file, as for footprints */

    const char *heads; /* as for DeepSHAP, but a model with a profile has only "counts" if null */
    int task;
    bool per_strand;
    bool rc_average; /* over each sequence and its reverse complement */
    bool full;       /* recompute the whole network for each insertion, as a check */

    /** Null, or the names of two motifs as "A,B". B then follows A in each of four orientations,
     *  after every gap from the first to the last. No other motif is inserted. */
    const char *pair;
    int first_gap, last_gap;
} clift_marginalize_options;

#endif

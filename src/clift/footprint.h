/* Motif footprints. Part of clift.h. */
#ifndef CLIFT_API_FOOTPRINT_H
#define CLIFT_API_FOOTPRINT_H

#include "job.h"

typedef struct {
    const char *motifs; /* a file with a name and bases on each line */
} clift_footprint_job_options;

/** Writes each motif over the centre of the job's rows, and averages the predicted profiles. */
CLIFT_API CLIFT_NODISCARD clift_status clift_footprint_job(
    const clift_job *job, const clift_footprint_job_options *options, clift_error *err);

typedef struct {
    size_t size; /* sizeof(clift_marginalize_options) */
    const char *motifs;
} clift_marginalize_options;

#endif

/* The tables of marginalize: the means over a job's samples. */
#ifndef CLIFT_JOBS_FOOTPRINT_MARGINALS_H
#define CLIFT_JOBS_FOOTPRINT_MARGINALS_H

#include "run/job_type.h"

/** Averages the notes, and writes marginals.tsv and, for a pair, spacing.tsv. A sample's notes are
 *  floats, one for each head: the change that each motif makes, then that of each pair, and then
 *  each pair's change less those of its parts. */
CLIFT_NODISCARD clift_status clift_marginals_finish(const clift_finish *finish, clift_error *err);

#endif

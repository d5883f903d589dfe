/* DeepSHAP with standard errors. They are those of the folds' mean, so every fold runs a few
 * references before any runs more, and memory does not grow with their number. */
#ifndef CLIFT_ENGINE_STANDARD_ERRORS_H
#define CLIFT_ENGINE_STANDARD_ERRORS_H

#include "engine/batch.h"

/** Each round repeats the sample's own pass, which adds at most 2.5% to the work. */
enum { CLIFT_ROUND_REFERENCES = 20 };

/** Welford's running variance. */
typedef struct clift_moments {
    double mean, squares; /* the sum of the squared deviations */
} clift_moments;

/** Leaves the scores that one run of all references would, to the bit, and the batch's moments. */
CLIFT_NODISCARD clift_status clift_explain_in_rounds(const clift_batch *batch, clift_error *err);

/** Writes the standard error, over the references, of the folds' mean score of each base. */
void clift_batch_standard_errors(const clift_batch *batch, int head, int sample, float *errors);

#endif

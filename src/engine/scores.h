/* Scores and profiles, read from a computed batch. */
#ifndef CLIFT_ENGINE_SCORES_H
#define CLIFT_ENGINE_SCORES_H

#include "clift/observer.h"
#include "engine/batch.h"

typedef struct {
    double error; /* between the sum of the contributions and the change that they explain */
    bool adds_up; /* whether rounding explains that, and it is small beside the change */
} clift_sum_check;

/** Writes DeepSHAP's hypothetical scores, each (length, 4): their mean over the folds, and their
 *  deviation. The second, or both, may be null.
 *  @return the worst of the folds' checks. */
clift_sum_check clift_batch_scores(const clift_batch *batch, int head, int sample, float *mean,
                                   float *deviation);

/** Writes the mean over the folds of a head's gradient, (length, 4). */
void clift_batch_gradient(const clift_batch *batch, int head, int sample, float *mean);

/** For `count` checks that failed. */
void clift_warn_of_sums(const clift_observer *observer, size_t count);

/** For a model with a profile: writes the folds' mean log counts, and the expected counts that
 *  follow from those and their mean logits. */
void clift_batch_profile(const clift_batch *batch, int sample, float *profile, float *logcounts);

#endif

/* The mean and the spread of a result over a model's folds. */
#ifndef CLIFT_ENGINE_FOLD_MEANS_H
#define CLIFT_ENGINE_FOLD_MEANS_H

#include <stddef.h>

/** `values` is [fold][cell]. The sums are in double and in fold order, so one fold gives itself.
 *  @param deviation the sample standard deviation, with n - 1; null if it is not wanted. */
void clift_fold_statistics(const float *values, int folds, size_t cells, float *mean,
                           float *deviation);

#endif

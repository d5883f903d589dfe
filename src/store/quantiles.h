/* Exact quantiles of any number of floats, in fixed memory. One round over the values counts their
 * leading bits; a second counts the remaining bits, of those near a wanted rank alone. */
#ifndef CLIFT_STORE_QUANTILES_H
#define CLIFT_STORE_QUANTILES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/allocations.h"

typedef struct clift_quantiles clift_quantiles;

/** `fractions` lie in [0, 1] and must outlive the result, which `memory` owns.
 *  @return null if memory runs out. */
clift_quantiles *clift_quantiles_create(clift_allocations *memory, const double *fractions,
                                        size_t count, int workers);

/** The values must be finite. Workers may add side by side. */
void clift_quantiles_add(clift_quantiles *quantiles, int worker, const float *values, size_t count);

/** Call it after every round.
 *  @return whether the same values must be added again, in any order. That happens once at most,
 *  and never when they all came from float16. */
bool clift_quantiles_end_round(clift_quantiles *quantiles);

/** The quantile at fractions[index], interpolated linearly as NumPy does; NaN without values. */
double clift_quantiles_get(const clift_quantiles *quantiles, size_t index);

#endif

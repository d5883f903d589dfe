/* What the legacy tools take from SciPy. Whatever is undefined is NaN. */
#ifndef CLIFT_LEGACY_STATISTICS_H
#define CLIFT_LEGACY_STATISTICS_H

#include <stddef.h>

/** Values a fixed step apart, such as one track of a profile. */
typedef struct {
    const double *values;
    size_t count, stride;
} clift_vector;

static inline double clift_vector_at(clift_vector vector, size_t i)
{
    return vector.values[i * vector.stride];
}

double clift_sum(clift_vector x);
double clift_mean_squared_error(clift_vector x, clift_vector y);
double clift_pearson(clift_vector x, clift_vector y);

/** Copies the pairs in which `*x` is not NaN to `kept`, which has room for both vectors, and points
 *  the vectors at them. */
void clift_drop_missing(clift_vector *x, clift_vector *y, double *kept);

/** The scratch space, in doubles for each value, of the two functions below. */
enum { CLIFT_RANKING_SCRATCH = 4 };

/** Equal values share their mean rank. */
double clift_spearman(clift_vector x, clift_vector y, double *scratch);
/** Of the values that are not NaN. */
double clift_median(clift_vector x, double *scratch);

/** The Jensen-Shannon distance, in nats, once each is scaled to sum to 1. */
double clift_js_distance(clift_vector x, clift_vector y);

/** As a vector, for what is compared with a flat profile. */
clift_vector clift_uniform(size_t count);

#endif

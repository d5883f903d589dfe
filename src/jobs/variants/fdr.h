/* Benjamini and Hochberg's false discovery rates. */
#ifndef CLIFT_JOBS_VARIANTS_FDR_H
#define CLIFT_JOBS_VARIANTS_FDR_H

#include <stddef.h>

typedef struct {
    double p_value, rate;
} clift_discovery;

/** Sorts all the tests by their p-values, and sets their rates. */
void clift_set_discovery_rates(clift_discovery *tests, size_t count);

/** The rate of one of those p-values. */
double clift_discovery_rate(const clift_discovery *tests, size_t count, double p_value);

#endif

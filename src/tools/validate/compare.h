/* The tolerances, and the errors that are held to them. */
#ifndef CLIFT_TOOLS_VALIDATE_COMPARE_H
#define CLIFT_TOOLS_VALIDATE_COMPARE_H

#include "base/safe_name.h"
#include "clift/check.h"
#include "engine/engine.h"

typedef struct {
    const clift_engine *engine; /* which gave `actual` */
    clift_precision precision;
    const clift_arrays *actual, *expected;
    void (*report)(void *context, const clift_check *check); /* may be null */
    void *context;
} clift_comparison;

typedef struct {
    bool passed;
    double largest_error;
} clift_agreement;

CLIFT_NODISCARD clift_status clift_compare(const clift_comparison *comparison,
                                           clift_agreement *verdict, clift_error *err);

/** |actual - expected| / |expected|, in the L2 norm. Infinite if either holds a NaN. */
double clift_relative_error(const float *actual, const float *expected, size_t count);

/* The names of results, which are those of their datasets in an expected file. */
clift_name_buffer clift_output_dataset(const clift_model_info *info, int output);
clift_name_buffer clift_score_dataset(const clift_model_info *info, const char *head);

#endif

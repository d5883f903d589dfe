/* Measures errors, and checks them against the tolerances. */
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

    /* Set by clift_compare. */
    bool passed;
    double largest_error;
} clift_comparison;

CLIFT_NODISCARD clift_status clift_compare(clift_comparison *comparison, clift_error *err);

/* The names of results, which are those of their datasets in an expected file. */
clift_name_buffer clift_output_dataset(const clift_model_info *info, int output);
clift_name_buffer clift_score_dataset(const clift_model_info *info, const char *head);

#endif

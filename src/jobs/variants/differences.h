/* Variants' effects on a model without a profile: each output for both alleles, and its difference.
 *
 * A sample's notes are texts with their terminators: the cells of its scores, each of which
 * starts with a tab, and then those of labels.h. */
#ifndef CLIFT_JOBS_VARIANTS_DIFFERENCES_H
#define CLIFT_JOBS_VARIANTS_DIFFERENCES_H

#include "jobs/variants/samples.h"
#include "run/job_type.h"

/** Starts as {0}. */
typedef struct {
    const clift_engine *engine;
    bool both_strands;
    clift_heads columns; /* the values, and sums of them, that are in the table */
    int file, datasets_per_output;
} clift_differences;

/** Refuses the options that need a profile. */
CLIFT_NODISCARD clift_status clift_differences_check(const clift_work *work, clift_error *err);

/** Adds variant_predictions.h5 and the setting "outputs". Release `d` even on failure. */
CLIFT_NODISCARD clift_status clift_differences_open(clift_differences *d, clift_work *work,
                                                    const clift_engine *engine, clift_error *err);
void clift_differences_release(clift_differences *d);
void clift_differences_advise(const clift_differences *d, const clift_observer *observer);

typedef struct clift_differences_scratch clift_differences_scratch;
clift_differences_scratch *clift_differences_allocate(const clift_differences *d,
                                                      clift_allocations *memory);

/** Predicts and stores a block. */
CLIFT_NODISCARD clift_status clift_differences_compute(const clift_differences_scratch *scratch,
                                                       clift_block block,
                                                       const clift_variant_sample *samples,
                                                       clift_error *err);
/** Then writes the first text of one sample's notes. */
void clift_differences_note(const clift_differences_scratch *scratch, clift_block block,
                            int sample);

#endif

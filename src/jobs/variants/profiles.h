/* variant_predictions.h5: both alleles' expected counts, or variant-scorer's counts and logits. */
#ifndef CLIFT_JOBS_VARIANTS_PROFILES_H
#define CLIFT_JOBS_VARIANTS_PROFILES_H

#include "jobs/variants/effects.h"
#include "run/runner.h"

/** Starts as {0}. The datasets are the alleles' profiles, then in the legacy layout their counts.
 */
typedef struct {
    const clift_model_info *model;
    const clift_variants_options *options;
    int batch_rows;
    clift_dataset datasets[2 * CLIFT_ALLELES];
    float *values[2 * CLIFT_ALLELES]; /* [worker][row] */
    clift_file_layout layout;
} clift_profiles;

/** Release the profiles even on failure. */
CLIFT_NODISCARD clift_status clift_profiles_open(const clift_model_info *model,
                                                 const clift_variants_options *options,
                                                 const clift_work *work, size_t variants,
                                                 clift_profiles *profiles, clift_error *err);
void clift_profiles_release(clift_profiles *profiles);

/** One fold's results for one allele of a block's row. */
typedef struct {
    int worker, row, allele, fold;
    const float *logits;   /* of all tasks */
    const double *profile; /* of the task, as is `count` */
    double count;
} clift_profile_share;

/** Adds to the mean over the folds, which come in order. */
void clift_profiles_add(const clift_profiles *profiles, clift_profile_share share);

CLIFT_NODISCARD clift_status clift_profiles_store(const clift_profiles *profiles, clift_block block,
                                                  int file, clift_error *err);

#endif

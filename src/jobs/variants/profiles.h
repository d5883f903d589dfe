/* variant_predictions.h5: both alleles' expected counts, or variant-scorer's counts and logits. */
#ifndef CLIFT_JOBS_VARIANTS_PROFILES_H
#define CLIFT_JOBS_VARIANTS_PROFILES_H

#include "clift/variants.h"
#include "jobs/variants/effects.h"
#include "run/job_type.h"

/** The datasets are the alleles' profiles, then in the legacy layout their counts. */
typedef struct {
    const clift_model_info *model;
    const clift_variants_options *options;
    clift_dataset datasets[2 * CLIFT_ALLELES];
    int file;
} clift_profiles;

void clift_profiles_add_file(clift_profiles *profiles, clift_work *work, size_t variants);

/** One fold's results for one allele of a block's sample. */
typedef struct {
    int sample, allele, fold;
    const float *logits;   /* of all tasks */
    const double *profile; /* of the task, as is `count` */
    double count;
} clift_fold_profile;

/** Adds to the mean over the folds, which come in order. */
void clift_profiles_add(const clift_profiles *profiles, clift_block block, clift_fold_profile part);

#endif

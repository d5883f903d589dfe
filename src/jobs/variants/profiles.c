#include "jobs/variants/profiles.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "model/model.h"
#include "model/profile.h"

enum { COUNTS = CLIFT_ALLELES }; /* the first dataset of them */

void clift_profiles_add_file(clift_profiles *profiles, clift_work *work, size_t variants)
{
    const clift_model_info *model = profiles->model = &work->job->model->info;
    const clift_variants_options *options = profiles->options = work->options;
    const size_t length = model->profile_length, tracks = model->tracks_per_task;
    const clift_stored_type type = options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    const int rank = tracks > 1 ? 2 : 1;
    const clift_dataset own[] = {
        {"allele1_profile", type, 2, {length, tracks}},
        {"allele2_profile", type, 2, {length, tracks}},
    };
    const clift_dataset legacy[] = {
        {"observed/allele1_pred_profiles", CLIFT_STORED_FLOAT32, rank, {length, tracks}},
        {"observed/allele2_pred_profiles", CLIFT_STORED_FLOAT32, rank, {length, tracks}},
        {"observed/allele1_pred_counts", CLIFT_STORED_FLOAT32, 1, {1}},
        {"observed/allele2_pred_counts", CLIFT_STORED_FLOAT32, 1, {1}},
    };
    const int count = options->legacy_layout ? CLIFT_COUNT(legacy) : CLIFT_COUNT(own);

    memcpy(profiles->datasets, options->legacy_layout ? legacy : own, count * sizeof *own);
    profiles->file =
        clift_work_add_file(work, (clift_file_layout){"variant_predictions.h5", profiles->datasets,
                                                      count, .samples = variants});
}

static void add_to_mean(float *mean, double value, int fold, int folds)
{
    *mean = (float)((fold ? *mean : 0) + value / folds);
}

void clift_profiles_add(const clift_profiles *profiles, clift_block block, clift_fold_profile part)
{
    const clift_model_info *model = profiles->model;
    const int tracks = model->tracks_per_task, folds = model->fold_count;
    const bool legacy = profiles->options->legacy_layout;
    const float *logits = part.logits + profiles->options->shap.task * tracks;
    float *mean = clift_block_values(block, profiles->file, part.allele, part.sample);

    for (int i = 0; i < model->profile_length; i++)
        for (int t = 0; t < tracks; t++)
            add_to_mean(&mean[i * tracks + t],
                        legacy ? logits[i * clift_track_count(model) + t]
                               : part.profile[i * tracks + t],
                        part.fold, folds);
    if (legacy)
        add_to_mean(clift_block_values(block, profiles->file, COUNTS + part.allele, part.sample),
                    part.count, part.fold, folds);
}

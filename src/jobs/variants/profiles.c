#include "jobs/variants/profiles.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/profile.h"

enum { COUNTS = CLIFT_ALLELES }; /* the first dataset of them */

static size_t row_cells(const clift_profiles *profiles, int dataset)
{
    const clift_model_info *model = profiles->model;
    return dataset >= COUNTS ? 1 : (size_t)model->profile_length * model->tracks_per_task;
}

static float *row_of(const clift_profiles *profiles, int dataset, int worker, int row)
{
    const size_t place = (size_t)worker * profiles->batch_rows + row;
    return profiles->values[dataset] + place * row_cells(profiles, dataset);
}

clift_status clift_profiles_open(const clift_model_info *model,
                                 const clift_variants_options *options, const clift_work *work,
                                 size_t variants, clift_profiles *profiles, clift_error *err)
{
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

    profiles->model = model;
    profiles->options = options;
    profiles->batch_rows = work->batch_rows;
    profiles->layout =
        (clift_file_layout){"variant_predictions.h5", variants, profiles->datasets, count, 0};
    for (int d = 0; d < count; d++) {
        const size_t rows = (size_t)work->workers * work->batch_rows;
        profiles->datasets[d] = options->legacy_layout ? legacy[d] : own[d];
        if (!(profiles->values[d] = calloc(rows * row_cells(profiles, d), sizeof(float))))
            return clift_out_of_memory(err);
    }
    return CLIFT_OK;
}

void clift_profiles_release(clift_profiles *profiles)
{
    for (size_t d = 0; d < CLIFT_COUNT(profiles->values); d++)
        free(profiles->values[d]);
}

static void add_to_mean(float *mean, double value, int fold, int folds)
{
    *mean = (float)((fold ? *mean : 0) + value / folds);
}

void clift_profiles_add(const clift_profiles *profiles, clift_profile_share share)
{
    const clift_model_info *model = profiles->model;
    const int tracks = model->tracks_per_task, folds = model->fold_count;
    const bool legacy = profiles->options->legacy_layout;
    const float *logits = share.logits + profiles->options->shap.task * tracks;
    float *mean = row_of(profiles, share.allele, share.worker, share.row);

    for (int i = 0; i < model->profile_length; i++)
        for (int t = 0; t < tracks; t++)
            add_to_mean(&mean[i * tracks + t],
                        legacy ? logits[i * clift_track_count(model) + t]
                               : share.profile[i * tracks + t],
                        share.fold, folds);
    if (legacy)
        add_to_mean(row_of(profiles, COUNTS + share.allele, share.worker, share.row), share.count,
                    share.fold, folds);
}

clift_status clift_profiles_store(const clift_profiles *profiles, clift_block block, int file,
                                  clift_error *err)
{
    const void *values[CLIFT_COUNT(profiles->values)];
    for (int d = 0; d < profiles->layout.dataset_count; d++)
        values[d] = row_of(profiles, d, block.worker, 0);
    return clift_block_store(block, file, values, err);
}

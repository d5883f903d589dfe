#include "jobs/predicted.h"

#include <stdlib.h>

#include "base/error.h"
#include "model/profile.h"

enum { PROFILE, LOGCOUNTS, DATASETS };

static size_t profile_cells(const clift_model_info *model)
{
    return model->outputs[model->logits_output].size;
}

static size_t count_cells(const clift_model_info *model)
{
    return model->outputs[model->logcounts_output].size;
}

/* A row's logits, then the totals of its tracks. */
static size_t scratch_cells(const clift_model_info *model)
{
    return profile_cells(model) + clift_track_count(model);
}

clift_status clift_predicted_open(clift_predicted *predicted, const clift_model_info *model,
                                  int workers, int batch_rows, clift_error *err)
{
    const size_t rows = (size_t)workers * batch_rows;
    *predicted = (clift_predicted){
        .layout = {CLIFT_PREDICTED, 0, predicted->datasets, DATASETS, model->profile_length},
        .model = model,
        .datasets[PROFILE] = {"profile",
                              CLIFT_STORED_FLOAT32,
                              2,
                              {model->profile_length, clift_track_count(model)}},
        .datasets[LOGCOUNTS] = {"logcounts", CLIFT_STORED_FLOAT32, 1, {count_cells(model)}},
        .batch_rows = batch_rows,
        .profiles = calloc(rows * profile_cells(model), sizeof(float)),
        .logcounts = calloc(rows * count_cells(model), sizeof(float)),
        .scratch = calloc(workers * scratch_cells(model), sizeof(float))};
    return predicted->profiles && predicted->logcounts && predicted->scratch
               ? CLIFT_OK
               : clift_out_of_memory(err);
}

void clift_predicted_release(clift_predicted *predicted)
{
    free(predicted->profiles);
    free(predicted->logcounts);
    free(predicted->scratch);
}

clift_status clift_predicted_store(const clift_predicted *predicted, clift_block block, int file,
                                   clift_output_reader *read, const void *context, clift_error *err)
{
    const clift_model_info *model = predicted->model;
    const size_t first = (size_t)block.worker * predicted->batch_rows;
    float *profiles = predicted->profiles + first * profile_cells(model);
    float *logcounts = predicted->logcounts + first * count_cells(model);
    float *logits = predicted->scratch + block.worker * scratch_cells(model);

    for (int row = 0; row < block.count; row++) {
        float *counts = logcounts + row * count_cells(model);
        read(context, block.worker, row, model->logits_output, logits);
        read(context, block.worker, row, model->logcounts_output, counts);
        clift_expected_profile(model, logits, counts, profiles + row * profile_cells(model),
                               logits + profile_cells(model));
    }
    const void *values[DATASETS] = {[PROFILE] = profiles, [LOGCOUNTS] = logcounts};
    return clift_block_store(block, file, values, err);
}

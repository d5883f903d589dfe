/* predicted.h5, which jobs that explain a profile model write for the report to draw. */
#ifndef CLIFT_JOBS_PREDICTED_H
#define CLIFT_JOBS_PREDICTED_H

#include "run/runner.h"

#define CLIFT_PREDICTED "predicted.h5"

/** Starts as {0}. */
typedef struct {
    clift_file_layout layout; /* for all rows; it points into this struct */
    const clift_model_info *model;
    clift_dataset datasets[2];
    int batch_rows;
    float *profiles, *logcounts; /* a batch for each worker */
    float *scratch;
} clift_predicted;

/** For a model with a profile head. Release it even on failure. */
CLIFT_NODISCARD clift_status clift_predicted_open(clift_predicted *predicted,
                                                  const clift_model_info *model, int workers,
                                                  int batch_rows, clift_error *err);
void clift_predicted_release(clift_predicted *predicted);

/** Writes the mean over the folds of one of the model's outputs, for a row of a worker's block. */
typedef void clift_output_reader(const void *context, int worker, int row, int output, float *mean);

/** As clift_block_store. */
CLIFT_NODISCARD clift_status clift_predicted_store(const clift_predicted *predicted,
                                                   clift_block block, int file,
                                                   clift_output_reader *read, const void *context,
                                                   clift_error *err);

#endif

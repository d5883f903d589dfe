/* SimCLR's losses. They depend on settings that no checkpoint records, and on how the images
 * fall into batches. */
#ifndef CLIFT_JOBS_EVAL_LOSSES_H
#define CLIFT_JOBS_EVAL_LOSSES_H

#include "clift/eval.h"
#include "jobs/eval/metrics.h"
#include "jobs/eval/settings.h"

/** Starts as {0}. */
typedef struct {
    const clift_network_facts *network;
    clift_loss_settings settings;

    /* Only for the contrastive loss. */
    int output, width;
    double *batch;   /* the batch being gathered */
    double *padding; /* the projection of the black images that pad the last one */
    int gathered;
    size_t images, batches;
    double sum_by_image, sum_by_batch;
} clift_losses;

/** `black` is the model's outputs for a black image. */
CLIFT_NODISCARD clift_status clift_losses_open(clift_losses *losses,
                                               const clift_network_facts *network,
                                               clift_loss_settings settings,
                                               const float *const *black, clift_allocations *memory,
                                               clift_error *err);

/** Takes the model's outputs for the next image. */
void clift_losses_add(clift_losses *losses, const float *const *outputs);

/** NaN where a setting, a label or a part of the model is lacking. */
typedef struct {
    double total, regularization, contrast;
} clift_loss_values;

/** @param predictions the classifier's, for every image; null unless all are labelled. */
clift_loss_values clift_losses_finish(clift_losses *losses, const clift_prediction *predictions,
                                      size_t count);

#endif

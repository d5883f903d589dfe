/* How well images were classified, and SimCLR's contrastive loss. */
#ifndef CLIFT_JOBS_EVAL_METRICS_H
#define CLIFT_JOBS_EVAL_METRICS_H

#include "base/allocations.h"

/** A classifier's result for one image. Equal scores rank the lower class first. */
typedef struct {
    int predicted;
    int label_rank;       /* how many classes rank above the label; unset without one */
    double confidence;    /* the predicted class's probability, or share of the votes */
    double cross_entropy; /* of the label, in nats; only from logits */
} clift_prediction;

/** A negative `label` is none. A class whose logit is -infinity is never predicted. */
clift_prediction clift_classify_logits(const double *logits, int classes, int label);
clift_prediction clift_classify_votes(const double *votes, int classes, int label);

/** Beyond this, no confusion matrix is kept. */
enum { CLIFT_MAX_CONFUSION_CLASSES = 1024 };

/** Over the labelled images. What their labels leave undefined is NaN. */
typedef struct {
    int classes;
    size_t labelled;
    double top_1, top_5, mean_class_accuracy, kappa, cross_entropy;
    size_t *images, *correct; /* by label */
    size_t *confusion;        /* [label][predicted], or null */
} clift_metrics;

/** The arrays are allocated in `memory`. If that fails, the metrics are empty. */
clift_metrics clift_metrics_measure(const int *labels, const clift_prediction *predictions,
                                    size_t count, int classes, clift_allocations *memory);

/** Whether guessing among the classes that have images could do about as well. */
bool clift_is_near_chance(const clift_metrics *metrics);

/** The mean over batches of each one's mean cross-entropy, in which a short last batch weighs as
 *  much as any other. Every image must be labelled. */
double clift_batched_cross_entropy(const clift_prediction *predictions, size_t count, size_t batch);

/** Scales a vector to length 1, as tf.math.l2_normalize does: zeros stay zeros. */
void clift_unit_vector(const float *vector, int width, double *unit);

/** The NT-Xent loss of a batch in which the two views of each image are the same.
 *  @param vectors (rows, width); the last row stands for `last_copies` images. */
double clift_contrast_loss(const double *vectors, int rows, int width, int last_copies,
                           double temperature);

#endif

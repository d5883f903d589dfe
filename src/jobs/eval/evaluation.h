/* The state of an evaluation once all images are embedded, which its parts fill in and report. */
#ifndef CLIFT_JOBS_EVAL_EVALUATION_H
#define CLIFT_JOBS_EVAL_EVALUATION_H

#include "jobs/eval/losses.h"
#include "jobs/eval/probe.h"
#include "run/job_type.h"

/** A way to classify the test images. */
typedef struct {
    clift_prediction *predictions;   /* by row; null if it is not used */
    const int *labels;               /* by row, in the classifier's numbering */
    const clift_images *class_names; /* the set that names its classes */
    int classes;
    clift_metrics metrics;
} clift_classifier;

enum { CLIFT_OWN_CLASSIFIER, CLIFT_KNN, CLIFT_LINEAR, CLIFT_CLASSIFIERS };

/** Starts as {0}. */
typedef struct {
    const clift_finish *finish;
    clift_eval_job_options options;
    clift_allocations memory;
    clift_network_facts network;
    size_t width;                /* of an embedding */
    clift_image_set test, train; /* `train` has no images without probes */

    clift_classifier classifiers[CLIFT_CLASSIFIERS];
    clift_losses losses;
    clift_loss_values loss;

    int *train_labels; /* by test label, the training label */
    int *probe_labels; /* by test row, likewise */
    clift_fit fit;
} clift_evaluation;

/** Reads the embeddings from the notes, classifies the images, and writes every result. */
CLIFT_NODISCARD clift_status clift_eval_finish(const clift_finish *finish, clift_error *err);

/** Fits both probes to the embedded training images, and classifies the test images. */
CLIFT_NODISCARD clift_status clift_run_probes(clift_evaluation *e, clift_error *err);

/** Writes predictions.tsv and metrics.json, and logs the main figures. */
CLIFT_NODISCARD clift_status clift_report_evaluation(const clift_evaluation *e, clift_error *err);

#endif

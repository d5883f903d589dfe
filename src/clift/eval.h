/* Evaluating SimCLR checkpoints on images. Part of clift.h. */
#ifndef CLIFT_API_EVAL_H
#define CLIFT_API_EVAL_H

#include "job.h"

typedef enum {
    CLIFT_OPTIMIZER_UNKNOWN,
    CLIFT_OPTIMIZER_LARS, /* only the classifier's kernel counts in the regularization loss */
    CLIFT_OPTIMIZER_OTHER /* momentum or Adam: every kernel and bias does */
} clift_optimizer;

/** What SimCLR's losses depend on. Unset, each comes from flags.json; a loss that still lacks one
 *  is left out. */
typedef struct {
    bool has_weight_decay;
    double weight_decay;
    clift_optimizer optimizer;
    double temperature;
    int batch_size;
} clift_loss_settings;

typedef struct {
    const char *images;
    const char *split; /* of a TFDS folder; null for eval_split in flags.json, else "test" */
    /* With either of these, two probes are fitted to the embeddings of labelled images. */
    const char *train;       /* null for `images` */
    const char *train_split; /* null for "train" */
    int neighbours;          /* 0 for 20 */
    double probe_l2;         /* 0 for 1 */
    bool ignore_classifier;  /* it was trained for other classes */
    clift_loss_settings loss;
    int threads; /* that fit the probes; 0 for every core that the process may use */
} clift_eval_job_options;

/** Evaluates a SimCLR checkpoint. The job's inputs of DNA are not used. */
CLIFT_API CLIFT_NODISCARD clift_status clift_eval_job(const clift_job *job,
                                                      const clift_eval_job_options *options,
                                                      clift_error *err);

#endif

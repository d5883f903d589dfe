/* What is known of a checkpoint of google-research/simclr, besides its graph. */
#ifndef CLIFT_IMPORT_SIMCLR_SIMCLR_H
#define CLIFT_IMPORT_SIMCLR_SIMCLR_H

#include "clift/model.h"

enum { CLIFT_SIMCLR_GROUPS = 4 };

typedef enum { CLIFT_STEM_CIFAR, CLIFT_STEM_7X7, CLIFT_STEM_DEEP } clift_stem;

/** What the names and shapes of the variables say. */
typedef struct {
    clift_stem stem;
    bool bottleneck, selective_kernels, squeeze_excitation;
    bool averaging_shortcuts; /* which come with sk_ratio, even to basic blocks */
    int blocks[CLIFT_SIMCLR_GROUPS];
    int width;             /* the stem's filters: 64 times the width multiplier */
    int projection_layers; /* 0 without a head, and 1 for a linear one */
} clift_simclr_variant;

/** The settings of upstream's last evaluation, from the flags.json that it leaves. */
typedef struct {
    bool has_train_mode, has_temperature, has_weight_decay, has_optimizer, has_eval_batch_size;
    bool pretrain;            /* train_mode; else it is finetune */
    bool lars;                /* optimizer; else it is momentum or Adam */
    bool without_hidden_norm; /* the contrastive loss takes the projections as they are */
    double temperature, weight_decay;
    int eval_batch_size;
    char eval_split[64]; /* empty if there is none */
} clift_simclr_flags;

typedef struct {
    bool tf2;            /* written by the tf2/ code, which resizes with half-pixel centres */
    int64_t global_step; /* -1 if it is not stored */
    int image_size;
    int least_image_size, most_image_size; /* for which upstream chooses this stem */
    int proj_selector; /* how many projection layers lie before the classifier; never negative */
    clift_origin image_size_origin, proj_selector_origin;
    clift_simclr_variant variant;
    char description[160];                               /* the variant, for people */
    int classes;                                         /* 0 without a classifier */
    int hidden_output, projection_output, logits_output; /* -1 for one that is absent */
    clift_simclr_flags flags;
    /* sum(v^2) / 2, which weight_decay turns into the regularization loss: over the classifier's
     * kernel, as with LARS, and over every kernel and bias, as with the other optimizers. */
    double classifier_l2, all_l2;
} clift_simclr;

#endif

/* A loaded model, and the part that each of its inputs and outputs plays. */
#ifndef CLIFT_MODEL_MODEL_H
#define CLIFT_MODEL_MODEL_H

#include "import/import.h"
#include "store/digest.h"

enum { CLIFT_ACGT = 4 };

/** The two control inputs of one task. */
typedef struct {
    int task;
    int profile_port, counts_port;
    int channels;
} clift_control_pair;

struct clift_model {
    /* `info.fold_count` models with the same inputs and outputs. The first is this one. */
    const clift_model *folds[CLIFT_MAX_FOLDS];
    clift_network network;
    clift_model_info info;
    clift_digest digest; /* of this fold's files as they were loaded, wherever they lay */
    char *path, *name;
    clift_tensor_info *tensors; /* the inputs, then the outputs */
    clift_layer_info *layers;

    int sequence_port; /* -1 if there is none */
    clift_control_pair *pairs;
    int pair_count; /* 0 unless all the other inputs are in pairs */
};

/** Fills in the ports, the pairs and the rest of `info` from the network's shapes and names. */
CLIFT_NODISCARD clift_status clift_model_assign_roles(clift_model *model, clift_error *err);

/** Says why two models cannot be folds of one, without naming them. */
CLIFT_NODISCARD clift_status clift_model_check_folds(const clift_model *a, const clift_model *b,
                                                     clift_error *err);

/** How many positions an output runs along, even if it was flattened; 1 if it has none. */
int clift_model_output_positions(const clift_model *model, int output);

#endif

/* A loaded model, and the part that each of its inputs and outputs plays. */
#ifndef CLIFT_MODEL_MODEL_H
#define CLIFT_MODEL_MODEL_H

#include "clift/tasks.h"
#include "import/digest.h"
#include "import/import.h"

enum { CLIFT_ACGT = 4 };

struct clift_model {
    /* `info.fold_count` models with the same inputs and outputs. The first is this one. */
    const clift_model *folds[CLIFT_MAX_FOLDS];
    clift_network network;
    clift_model_info info;
    clift_digest digest; /* of this fold's files as they were loaded, wherever they lay */
    clift_allocations memory;
    clift_tensor_info *tensors; /* the inputs, then the outputs */

    int sequence_input;               /* CLIFT_NO_PORT if there is none */
    struct clift_control_pair *pairs; /* see model/bpnet.h */
    int pair_count;                   /* 0 unless all the other inputs are in pairs */
    const char *profile_outputs[3]; /* the names of the profile and the counts, if any; then null */
    const clift_task_info *tasks;   /* `info.tasks` of them */
    int own_nodes; /* of the graph, before model/joined_heads.h added any; else 0 */
    const char
        *chosen_roles; /* for run.json; null unless the user chose them, or heads are joined */
};

static inline const clift_port *clift_input_port(const clift_model *model, int input)
{
    return &model->network.graph.inputs[input];
}

static inline const clift_port *clift_output_port(const clift_model *model, int output)
{
    return &model->network.graph.outputs[output];
}

bool clift_is_onnx(const clift_model *model);

/** Fills in the roles of one fold: those given, and the rest from its shapes and names. */
CLIFT_NODISCARD clift_status clift_model_assign_roles(clift_model *model,
                                                      const clift_model_roles *roles,
                                                      clift_error *err);

/** Says why two models cannot be folds of one, without naming them. */
CLIFT_NODISCARD clift_status clift_model_check_folds(const clift_model *a, const clift_model *b,
                                                     clift_error *err);

/** Fails unless the model has an input of one-hot DNA. */
CLIFT_NODISCARD clift_status clift_model_check_dna(const clift_model *model, clift_error *err);

/** Finds an output by its name. The error lists the names that there are. */
CLIFT_NODISCARD clift_status clift_model_find_output(const clift_model *model, const char *name,
                                                     int *number, clift_error *err);

/** How many positions an output runs along, even if it was flattened; 1 if it has none. */
int clift_model_output_positions(const clift_model *model, int output);
/** How many values it has at each of them. */
int clift_model_output_tracks(const clift_model *model, int output);

#endif

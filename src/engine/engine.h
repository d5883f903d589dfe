/* The engine: a model, compiled for one method on one device.
 *
 * Each worker thread has a batch. It fills the batch's inputs, computes it, and reads its results
 * as means over the folds; see engine/batch.h. */
#ifndef CLIFT_ENGINE_ENGINE_H
#define CLIFT_ENGINE_ENGINE_H

#include "clift/ism.h"
#include "engine/value_limits.h"
#include "graph/executor.h"
#include "graph/method.h"
#include "model/heads.h"

/** The public options, and those that only jobs use. */
typedef struct {
    clift_engine_options options;
    /** When predicting: where each sample may have one substitution, whose changes to the outputs
     *  are computed too. If the model rules that out, the engine has no `references`. */
    clift_span positions;
    /** For mutagenesis: if not 0, the caller gives each sample up to this many edits of all those
     *  `positions`, in place of every substitution in a window. See clift_batch_set_edit. */
    int edits;
    int largest_group; /* of heads; 0 for as many as the memory allows */
    int batch_size;    /* 0 to let the device choose */
    /** If not 0, the ops' scalar definitions run on this many threads, in place of the device. */
    int scalar_threads;
} clift_engine_setup;

/** What runs one fold. */
typedef struct {
    clift_heads heads; /* none when predicting */
    clift_graph program;
    clift_executor *executor; /* null if the scalar definitions run */
} clift_fold;

struct clift_engine {
    const clift_model *model;
    clift_method method;        /* CLIFT_METHOD_RUN counts as prediction */
    int sequence_input;         /* the one that takes bases; CLIFT_NO_PORT if none does */
    clift_value_limits *limits; /* by the model's inputs */
    bool is_run;                /* it was CLIFT_METHOD_RUN that was asked for */
    bool full;                  /* mutagenesis runs a whole prediction for each substitution */
    bool each_fold;             /* arrays get each fold's results, and not their mean */
    bool by_outputs; /* it derives the changes of whole outputs, and the host adds up each head's */
    bool *wanted;    /* by the model's outputs */
    clift_span positions; /* that may be mutated */
    int edit_width;       /* how many each of the caller's edits replaces; 0 if there are none */
    int references;       /* at most, for each sample: shuffles or substitutions */
    int round_references; /* with standard errors, how many run at a time; else 0 */
    uint32_t seed;
    clift_precision precision; /* the device's */
    clift_shap_rule shap_rule; /* DeepSHAP's; never CLIFT_SHAP_RULE_AUTO */
    bool fell_back;            /* to whole passes, since substitutions are not local */
    bool *gives_logits;        /* by the model's outputs; null unless logits were asked for */

    clift_fold *folds;
    int fold_count;
    const clift_heads *heads; /* the first fold's; all have the same names */
    int group_size, groups;   /* in which the heads run; prediction has one group of none */

    int workers, batch_size, scalar_threads;
    struct clift_batch *batches;       /* by worker */
    clift_port_info *inputs, *outputs; /* each list ends with a null name */
    int output_count;
    clift_allocations memory;
};

CLIFT_NODISCARD clift_status clift_engine_start(const clift_model *model, clift_device *device,
                                                clift_engine_setup setup, clift_engine **out,
                                                clift_error *err);

/** The engine's options for the released ones. `shap` may be null, to predict only. */
clift_engine_options clift_options_for_shap(const clift_shap_options *shap, size_t samples);
clift_engine_options clift_options_for_ism(const clift_ism_options *ism, size_t samples);

/** The positions that mutagenesis changes. It fails for a model without DNA, or with too little. */
CLIFT_NODISCARD clift_status clift_choose_window(const clift_model *model, int width,
                                                 clift_span *window, clift_error *err);

/** Whether the programs know the heads. Otherwise one run gives the outputs for them all. */
static inline bool clift_engine_runs_targets(const clift_engine *engine)
{
    return !engine->full && !engine->by_outputs;
}

/** Whether DeepSHAP's references have the sample's values of the other inputs, and not zeros. */
static inline bool clift_engine_shares_inputs(const clift_engine *engine)
{
    return engine->shap_rule > CLIFT_SHAP_RULE_BPNET;
}

/** How many neighbouring positions one mutation replaces. */
static inline int clift_engine_mutation_width(const clift_engine *engine)
{
    return CLIFT_MAX(engine->edit_width, 1);
}

/** How many positions have scores. */
static inline int clift_engine_scored_length(const clift_engine *engine)
{
    return engine->method == CLIFT_METHOD_MUTAGENESIS
               ? engine->positions.end - engine->positions.begin
               : engine->model->info.sequence_length;
}

#endif

/* A worker's batch: host memory for some samples, and the results that are read from it. */
#ifndef CLIFT_ENGINE_BATCH_H
#define CLIFT_ENGINE_BATCH_H

#include "engine/engine.h"

/** By the ports of one fold's program. An output by target has a part for each group. */
typedef struct {
    void **inputs;
    float **outputs;
    float *target_changes; /* of mutagenesis: [group][substitution][sample][slot] */
} clift_fold_buffers;

/** Arrays are [sample], or [reference][sample] with `count` samples. Inputs start as zeros. */
typedef struct clift_batch {
    const clift_engine *engine;
    int worker;
    int count; /* of samples; set it before filling the inputs */

    void **inputs;       /* by the model's inputs */
    uint8_t *bases;      /* the one of them that is DNA */
    uint8_t *references; /* DeepSHAP's */
    size_t unshuffled;   /* samples so far that equal their shuffles */
    size_t bad_sums;     /* scores so far that did not add up; its user counts them */
    float *positions, *substitutions;
    int substitution_count; /* for each sample; set it for edits, or to 0 or 1 when predicting */
    float *weights;         /* [sample][weighted head][cell of the output] */

    clift_fold_buffers *folds;
    float **group_outputs;
    float *fold_scratch; /* one result of one sample, from every fold, as last averaged */
    uint8_t *shuffle_scratch;
    struct clift_moments *moments; /* for standard errors: [sample][head][position] */
} clift_batch;

/** What a batch takes for each of its samples, once the first fold has its program. */
size_t clift_batch_sample_bytes(const clift_engine *engine);

/** A failure is left in the engine's `memory`. */
void clift_batch_allocate(clift_engine *engine, int worker);

/** Draws DeepSHAP's references from the bases. */
void clift_batch_shuffle(clift_batch *batch);

/** Runs every fold, and every group of heads. Inputs stay as they are. */
CLIFT_NODISCARD clift_status clift_batch_compute(clift_batch *batch, clift_error *err);

/** Runs the programs alone, without what mutagenesis does before and between their runs. */
CLIFT_NODISCARD clift_status clift_batch_run_programs(const clift_batch *batch, int references,
                                                      clift_error *err);

/** The same for one round of DeepSHAP's references. It leaves the means over them as they are. */
CLIFT_NODISCARD clift_status clift_batch_run_references(const clift_batch *batch, clift_span round,
                                                        clift_error *err);

/** A head's weights for a sample, by cell of its output; null for ones. */
const float *clift_batch_head_weights(const clift_batch *batch, int sample, int head);

/** One fold's result for a sample, from the port with that role; the first reference's if each has
 *  one.
 *  @param index the output's number, or for a result by target, the group's. */
float *clift_batch_result(const clift_batch *batch, int fold, clift_port_role role, int index,
                          int sample);

/** One of the model's wanted outputs, from one fold. */
static inline float *clift_batch_fold_output(const clift_batch *batch, int fold, int output,
                                             int sample)
{
    return clift_batch_result(batch, fold, CLIFT_PORT_NETWORK, output, sample);
}

/** Writes its mean over the folds. `mean` may be the batch's `fold_scratch`. */
void clift_batch_output(const clift_batch *batch, int output, int sample, float *mean);

/** Whether all of a sample's results are finite numbers. */
bool clift_batch_is_finite(const clift_batch *batch, int sample);

#define CLIFT_OVERFLOW \
    "the model's results overflow, and are not finite; check its weights and controls"

/** If they are not: what to tell the user. */
const char *clift_batch_why_not_finite(const clift_batch *batch, int sample);

#endif

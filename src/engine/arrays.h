/* Running an engine on the caller's arrays. */
#ifndef CLIFT_ENGINE_ARRAYS_H
#define CLIFT_ENGINE_ARRAYS_H

#include "engine/engine.h"

/** Whole arrays, a sample after another. Any result, and any list of results, may be null. */
typedef struct {
    size_t samples;
    const void **inputs;       /* by the model's inputs; null for zeros */
    const uint8_t *references; /* null for shuffles */
    const float *weights;
    float *const *outputs;         /* by the model's outputs */
    float *const *scores;          /* by head */
    float *const *standard_errors; /* by head */
    double *sum_errors;
    bool in_file_order; /* the inputs are, and not in the graph's; weights and outputs always are */
    size_t first_row;   /* what messages call the first sample */
} clift_bound_arrays;

CLIFT_NODISCARD clift_status clift_engine_run_bound(clift_engine *engine,
                                                    const clift_bound_arrays *arrays,
                                                    clift_error *err);

/** One worker's part of that: a batch of the samples, from `first`. It does not check bases. */
CLIFT_NODISCARD clift_status clift_engine_run_batch(const clift_engine *engine, int worker,
                                                    const clift_bound_arrays *arrays, size_t first,
                                                    clift_error *err);

/** As clift_engine_run, but inputs for which clift_arrays has no member are zeros. */
CLIFT_NODISCARD clift_status clift_engine_run_with_zeros(clift_engine *engine,
                                                         const clift_arrays *arrays,
                                                         clift_error *err);

/** How many results an array of outputs or scores holds for each sample. */
static inline size_t clift_engine_copies(const clift_engine *engine)
{
    return engine->each_fold ? engine->fold_count : 1;
}

/** Sets the engine's `inputs` and `outputs`. A failure is left in its `memory`. */
void clift_engine_list_ports(clift_engine *engine);

#endif

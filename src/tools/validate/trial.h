/* A trial: a few rows of input with their results, whether computed here or read from a file. */
#ifndef CLIFT_TOOLS_VALIDATE_TRIAL_H
#define CLIFT_TOOLS_VALIDATE_TRIAL_H

#include "engine/engine.h"

/** Starts as {0}. It owns what clift_trial_allocate gives; its arrays may also borrow. */
typedef struct {
    clift_arrays arrays;
    struct clift_trial_block *blocks;
} clift_trial;

/** Zeroed. Null if memory runs out. */
void *clift_trial_allocate(clift_trial *trial, size_t count, size_t size);
void clift_trial_release(clift_trial *trial);

/** Seeded random input, with controls of zeros. */
CLIFT_NODISCARD clift_status clift_trial_invent(clift_trial *trial, const clift_model *model,
                                                size_t rows, clift_error *err);

/** The first `rows` of a job's input, or all if there are fewer. */
CLIFT_NODISCARD clift_status clift_trial_load(clift_trial *trial, const clift_job *job, size_t rows,
                                              clift_error *err);

/** The first `rows` images that can be read, or all if there are fewer. `split` may be null. */
CLIFT_NODISCARD clift_status clift_trial_load_images(clift_trial *trial, const clift_model *model,
                                                     const char *path, const char *split,
                                                     size_t rows, clift_error *err);

/** Makes `trial` the engine's results on the inputs of `inputs`, which must outlive it. */
CLIFT_NODISCARD clift_status clift_trial_run(clift_trial *trial, clift_engine *engine,
                                             clift_arrays inputs, clift_error *err);

/** The same on the CPU, against which `device` is to be judged. Where that is the CPU itself, the
 *  portable kernels stand in, so that the comparison can still fail. */
CLIFT_NODISCARD clift_status clift_trial_run_on_cpu(clift_trial *trial, const clift_model *model,
                                                    const clift_device *device,
                                                    const clift_shap_options *shap,
                                                    clift_arrays inputs, clift_error *err);

#endif

/* A few samples and their results, whether computed here or read from a file. */
#ifndef CLIFT_TOOLS_VALIDATE_SAMPLE_SET_H
#define CLIFT_TOOLS_VALIDATE_SAMPLE_SET_H

#include "engine/dna_inputs.h"
#include "model/bpnet.h"

/** An engine that expects this many has the batches of a long job. */
enum { CLIFT_UNLIMITED_SAMPLES = 1 << 20 };

/** Starts as {0}. Its arrays are in its `memory`, or borrowed. */
typedef struct {
    clift_arrays arrays;
    clift_allocations memory;
} clift_sample_set;

static inline void clift_sample_set_release(clift_sample_set *set)
{
    clift_allocations_release(&set->memory);
    set->arrays = (clift_arrays){0};
}

/** A sample goes forward; each reference goes forward, then back once for each head. */
static inline double clift_passes(int references, int heads)
{
    return 1 + references * (1.0 + heads);
}

/** Seeded random input, with controls of zeros. */
CLIFT_NODISCARD clift_status clift_sample_set_random(clift_sample_set *set,
                                                     const clift_model *model, size_t samples,
                                                     clift_error *err);

/** The first `samples` of a job's input, or all if there are fewer. */
CLIFT_NODISCARD clift_status clift_sample_set_load(clift_sample_set *set, const clift_job *job,
                                                   size_t samples, clift_error *err);

/** Adds the controls of the set's samples. `numbers` are their places in `inputs`; null for the
 *  first ones. */
CLIFT_NODISCARD clift_status clift_sample_set_load_controls(clift_sample_set *set,
                                                            const clift_dna_inputs *inputs,
                                                            const size_t *numbers,
                                                            clift_error *err);

/** The first `samples` images that can be read, or all if there are fewer. `split` may be null. */
CLIFT_NODISCARD clift_status clift_sample_set_load_images(clift_sample_set *set,
                                                          const clift_model *model,
                                                          const char *path, const char *split,
                                                          size_t samples, clift_error *err);

/** Makes `set` the engine's results on the inputs of `inputs`, which must outlive it. */
CLIFT_NODISCARD clift_status clift_sample_set_run(clift_sample_set *set, clift_engine *engine,
                                                  clift_arrays inputs, clift_error *err);

/** bpnet-lite's profile rule divides by differences of logits that may be near 0, and so magnifies
 *  rounding beyond any tolerance. Devices are compared under Cherimoya's instead. */
static inline bool clift_has_unstable_rule(const clift_model *model)
{
    return model->info.tasks &&
           clift_choose_shap_rule(model, CLIFT_SHAP_RULE_AUTO) == CLIFT_SHAP_RULE_BPNET_LITE;
}

/** For an engine that is compared with the CPU. `shap` may be null. */
clift_engine_setup clift_setup_for_check(const clift_model *model, const clift_shap_options *shap,
                                         size_t samples);

/** Runs such an engine on the CPU, as the reference for `device`. If that is the CPU itself, the
 * ops' scalar definitions are used, so that the comparison can still fail. */
CLIFT_NODISCARD clift_status clift_sample_set_run_on_cpu(clift_sample_set *set,
                                                         const clift_model *model,
                                                         const clift_device *device,
                                                         const clift_shap_options *shap,
                                                         clift_arrays inputs, clift_error *err);

#endif

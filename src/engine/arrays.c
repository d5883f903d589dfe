#include "engine/arrays.h"

#include <string.h>

#include "base/pipeline.h"
#include "engine/mutations.h"
#include "engine/scores.h"
#include "genome/bases.h"

typedef struct {
    const clift_engine *engine;
    const clift_bound_arrays *arrays;
} array_run;

static void load_batch(clift_batch *batch, const clift_bound_arrays *arrays, size_t first)
{
    const clift_engine *engine = batch->engine;
    const clift_model_info *info = &engine->model->info;
    const clift_heads *heads = engine->heads;
    const size_t length = info->sequence_length;

    for (int i = 0; i < info->input_count; i++) {
        const size_t bytes = engine->inputs[i].bytes;
        if (arrays->inputs[i])
            memcpy(batch->inputs[i], (const char *)arrays->inputs[i] + first * bytes,
                   batch->count * bytes);
        else
            memset(batch->inputs[i], 0, batch->count * bytes);
    }
    if (heads->weighted)
        batch->weights = arrays->weights + first * heads->weighted * heads->weight_count;
    if (engine->method != CLIFT_METHOD_DEEPSHAP)
        return;
    if (!arrays->references)
        clift_batch_shuffle(batch);
    for (int r = 0; arrays->references && r < engine->references; r++)
        for (int sample = 0; sample < batch->count; sample++)
            memcpy(batch->references + ((size_t)r * batch->count + sample) * length,
                   arrays->references + ((first + sample) * engine->references + r) * length,
                   length);
}

static void unload_sample(const clift_batch *batch, int sample, const clift_bound_arrays *arrays,
                          size_t place)
{
    const clift_engine *engine = batch->engine;
    const clift_model_info *info = &engine->model->info;

    for (int output = 0; arrays->outputs && output < info->output_count; output++)
        if (arrays->outputs[output])
            clift_batch_output(batch, output, sample,
                               arrays->outputs[output] + place * info->outputs[output].size);
    for (int head = 0; head < engine->heads->count; head++) {
        float *scores = arrays->scores ? arrays->scores[head] : NULL;
        if (scores)
            scores += place * clift_engine_scored_length(engine) * CLIFT_ACGT;
        if (engine->method == CLIFT_METHOD_DEEPSHAP) {
            const clift_sum_check check = clift_batch_scores(batch, head, sample, scores, NULL);
            if (arrays->sum_errors)
                arrays->sum_errors[place * engine->heads->count + head] = check.error;
        } else if (scores) {
            clift_batch_deltas(batch, head, sample, scores, NULL);
        }
    }
}

static clift_status run_block(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)slot;
    const array_run *run = context;
    clift_batch *batch = &run->engine->batches[worker];
    const size_t size = run->engine->batch_size, first = block * size;

    batch->count = (int)CLIFT_MIN(size, run->arrays->samples - first);
    load_batch(batch, run->arrays, first);
    const clift_status status = clift_batch_compute(batch, err);
    for (int sample = 0; !status && sample < batch->count; sample++) {
        if (!clift_batch_is_finite(batch, sample))
            return clift_fail(err, CLIFT_EINVAL, "row %zu: the model's results are not finite",
                              first + sample);
        unload_sample(batch, sample, run->arrays, first + sample);
    }
    return status;
}

static bool are_bases(const uint8_t *codes, size_t count)
{
    uint8_t largest = 0;
    for (size_t i = 0; codes && i < count; i++)
        largest = CLIFT_MAX(largest, codes[i]);
    return largest < CLIFT_BASE_CODES;
}

clift_status clift_engine_run_bound(clift_engine *engine, const clift_bound_arrays *arrays,
                                    clift_error *err)
{
    const size_t bases = arrays->samples * engine->model->info.sequence_length;
    const size_t shuffles = engine->method == CLIFT_METHOD_DEEPSHAP ? engine->references : 0;

    if (bases && (!are_bases(arrays->inputs[engine->model->sequence_input], bases) ||
                  !are_bases(arrays->references, bases * shuffles)))
        return clift_fail(err, CLIFT_EINVAL, "bases must be 0 to 3 for ACGT, or 4 if unknown");
    return clift_pipeline_run(
        &(clift_pipeline){.blocks = CLIFT_CEIL_DIV(arrays->samples, engine->batch_size),
                          .workers = engine->workers,
                          .slots = 4 * engine->workers,
                          .context = &(array_run){engine, arrays},
                          .work = run_block},
        err);
}

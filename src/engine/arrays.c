#include "engine/arrays.h"

#include <string.h>

#include "base/pipeline.h"
#include "engine/mutations.h"
#include "engine/scores.h"
#include "engine/standard_errors.h"
#include "genome/bases.h"
#include "model/file_order.h"

typedef struct {
    const clift_engine *engine;
    const clift_bound_arrays *arrays;
} array_run;

static clift_status load_input(const clift_batch *batch, int sample,
                               const clift_bound_arrays *arrays, int input, size_t place,
                               clift_error *err)
{
    const clift_engine *engine = batch->engine;
    const size_t bytes = engine->inputs[input].bytes;
    void *loaded = (char *)batch->inputs[input] + sample * bytes;

    if (!arrays->inputs[input]) {
        memset(loaded, 0, bytes);
        return CLIFT_OK;
    }
    const void *given = (const char *)arrays->inputs[input] + place * bytes;
    if (input == engine->sequence_input || !arrays->in_file_order) {
        memcpy(loaded, given, bytes);
        return CLIFT_OK;
    }
    clift_from_file_order(clift_input_port(engine->model, input), 1, given, loaded);
    return clift_check_input_values(&engine->model->info.inputs[input], engine->limits[input],
                                    given, err);
}

static void load_weights(const clift_batch *batch, const float *weights, size_t first)
{
    const clift_heads *heads = batch->engine->heads;
    if (heads->weighted)
        clift_from_file_order(clift_output_port(batch->engine->model, heads->weighted_output),
                              (size_t)batch->count * heads->weighted,
                              weights + first * heads->weighted * heads->weight_count,
                              batch->weights);
}

static void load_references(clift_batch *batch, const clift_bound_arrays *arrays, size_t first)
{
    const clift_engine *engine = batch->engine;
    const size_t length = engine->model->info.sequence_length;

    if (!arrays->references)
        clift_batch_shuffle(batch);
    for (int r = 0; arrays->references && r < engine->references; r++)
        for (int sample = 0; sample < batch->count; sample++)
            memcpy(batch->references + ((size_t)r * batch->count + sample) * length,
                   arrays->references + ((first + sample) * engine->references + r) * length,
                   length);
}

static clift_status load_batch(clift_batch *batch, const clift_bound_arrays *arrays, size_t first,
                               clift_error *err)
{
    const clift_engine *engine = batch->engine;

    for (int sample = 0; sample < batch->count; sample++)
        for (int input = 0; input < engine->model->info.input_count; input++) {
            const clift_status status =
                load_input(batch, sample, arrays, input, first + sample, err);
            if (status)
                return clift_wrap(err, status, "row %zu", arrays->first_row + first + sample);
        }
    load_weights(batch, arrays->weights, first);
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        load_references(batch, arrays, first);
    return CLIFT_OK;
}

static clift_status unload_outputs(const clift_batch *batch, int sample, float *const *outputs,
                                   size_t place, clift_error *err)
{
    const clift_model *model = batch->engine->model;
    const size_t copies = clift_engine_copies(batch->engine);
    clift_status status = CLIFT_OK;

    if (!batch->engine->is_run && !clift_batch_is_finite(batch, sample))
        return clift_fail(err, CLIFT_EINVAL, "%s", clift_batch_why_not_finite(batch, sample));
    for (int output = 0; !status && outputs && output < model->info.output_count; output++) {
        if (!outputs[output])
            continue;
        for (size_t copy = 0; !status && copy < copies; copy++) {
            float *values =
                outputs[output] + (place * copies + copy) * model->info.outputs[output].size;
            const float *cells = batch->fold_scratch;
            if (copies > 1)
                cells = clift_batch_fold_output(batch, (int)copy, output, sample);
            else
                clift_batch_output(batch, output, sample, batch->fold_scratch);
            clift_to_file_order(clift_output_port(model, output), 1, cells, values);
            if (batch->engine->is_run)
                status = clift_check_output_values(model, output, values, err);
        }
    }
    return status;
}

static void unload_checks(clift_batch *batch, int head, int sample, clift_sum_check check,
                          const clift_bound_arrays *arrays, size_t place)
{
    const clift_engine *engine = batch->engine;
    float *errors = arrays->standard_errors ? arrays->standard_errors[head] : NULL;

    batch->bad_sums += !check.adds_up;
    if (arrays->sum_errors)
        arrays->sum_errors[place * engine->heads->count + head] = check.error;
    if (errors)
        clift_batch_standard_errors(batch, head, sample,
                                    errors + place * engine->model->info.sequence_length);
}

static void unload_scores(clift_batch *batch, int sample, const clift_bound_arrays *arrays,
                          size_t place)
{
    const clift_engine *engine = batch->engine;
    const size_t cells =
        clift_engine_copies(engine) * clift_engine_scored_length(engine) * CLIFT_ACGT;

    for (int head = 0; head < engine->heads->count; head++) {
        float *scores = arrays->scores ? arrays->scores[head] : NULL;
        if (scores)
            scores += place * cells;
        if (engine->method == CLIFT_METHOD_DEEPSHAP)
            unload_checks(batch, head, sample,
                          clift_batch_scores(batch, head, sample, scores, NULL), arrays, place);
        else if (scores && engine->method == CLIFT_METHOD_GRADIENT)
            clift_batch_gradient(batch, head, sample, scores);
        else if (scores)
            clift_batch_deltas(batch, head, sample, scores, NULL);
        if (scores && engine->each_fold)
            memcpy(scores, batch->fold_scratch, cells * sizeof *scores);
    }
}

clift_status clift_engine_run_batch(const clift_engine *engine, int worker,
                                    const clift_bound_arrays *arrays, size_t first,
                                    clift_error *err)
{
    clift_batch *batch = &engine->batches[worker];
    clift_status status;

    batch->count = (int)CLIFT_MIN((size_t)engine->batch_size, arrays->samples - first);
    if ((status = load_batch(batch, arrays, first, err)) ||
        (status = clift_batch_compute(batch, err)))
        return status;
    for (int sample = 0; sample < batch->count; sample++) {
        if ((status = unload_outputs(batch, sample, arrays->outputs, first + sample, err)))
            return clift_wrap(err, status, "row %zu", arrays->first_row + first + sample);
        unload_scores(batch, sample, arrays, first + sample);
    }
    return CLIFT_OK;
}

static clift_status run_block(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)slot;
    const array_run *run = context;
    return clift_engine_run_batch(run->engine, worker, run->arrays, block * run->engine->batch_size,
                                  err);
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
    const bool takes_bases = engine->sequence_input != CLIFT_NO_PORT;
    const size_t bases = takes_bases ? arrays->samples * engine->model->info.sequence_length : 0;
    const size_t shuffles = engine->method == CLIFT_METHOD_DEEPSHAP ? engine->references : 0;

    if (bases && (!are_bases(arrays->inputs[engine->sequence_input], bases) ||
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

#include "engine/mutations.h"

#include <math.h>
#include <string.h>

#include "engine/fold_means.h"
#include "genome/bases.h"

/* An unknown base has four substitutions, and any other three. @return how many the sample has. */
static int list_sample(const clift_batch *batch, int sample)
{
    const uint8_t *bases = clift_window_bases(batch, sample);
    int count = 0;

    for (int position = 0; position < clift_engine_scored_length(batch->engine); position++)
        for (int base = 0; base < CLIFT_ACGT; base++) {
            if (base == bases[position])
                continue;
            const size_t at = (size_t)count++ * batch->count + sample;
            batch->positions[at] = (float)position;
            batch->substitutions[at * CLIFT_ACGT + base] = 1;
            if (bases[position] != CLIFT_BASE_UNKNOWN)
                batch->substitutions[at * CLIFT_ACGT + bases[position]] = -1;
        }
    return count;
}

void clift_list_substitutions(clift_batch *batch)
{
    memset(batch->substitutions, 0,
           sizeof(float) * CLIFT_ACGT * batch->engine->references * batch->count);
    batch->substitution_count = 0;
    for (int sample = 0; sample < batch->count; sample++) {
        const int count = list_sample(batch, sample);
        batch->substitution_count = CLIFT_MAX(batch->substitution_count, count);
    }
}

void clift_batch_set_edit(const clift_batch *batch, int edit, int sample, const uint8_t *bases)
{
    const size_t width = batch->engine->edit_width, at = (size_t)edit * batch->count + sample;
    const uint8_t *old = clift_window_bases(batch, sample);
    float *change = batch->substitutions + at * width * CLIFT_ACGT;

    for (size_t position = 0; position < width; position++)
        for (int base = 0; base < CLIFT_ACGT; base++)
            *change++ = (float)((bases[position] == base) - (old[position] == base));
}

float *clift_target_change(const clift_batch *batch, int fold, int head, int substitution,
                           int sample)
{
    const clift_engine *engine = batch->engine;
    const size_t slots = engine->group_size, group = head / slots;
    const size_t place = group * engine->references * engine->batch_size +
                         (size_t)substitution * batch->count + sample;
    return batch->folds[fold].target_changes + place * slots + head % slots;
}

void clift_sum_output_changes(const clift_batch *batch)
{
    const clift_engine *engine = batch->engine;
    const clift_heads *heads = engine->heads;

    for (int fold = 0; fold < engine->fold_count; fold++)
        for (int place = 0; place < batch->substitution_count * batch->count; place++)
            for (int head = 0; head < heads->count; head++) {
                const clift_target *target = &engine->folds[fold].heads.targets[head];
                const float *changes = clift_batch_result(batch, fold, CLIFT_PORT_OUTPUT_CHANGE,
                                                          target->output, place);
                *clift_target_change(batch, fold, head, place / batch->count,
                                     place % batch->count) =
                    clift_sum_target(engine->model->folds[fold], target, changes);
            }
}

bool clift_deltas_are_finite(const clift_batch *batch, int sample)
{
    bool finite = true;
    for (int fold = 0; fold < batch->engine->fold_count; fold++)
        for (int head = 0; head < batch->engine->heads->count; head++)
            for (int i = 0; i < batch->substitution_count; i++)
                finite &= isfinite(*clift_target_change(batch, fold, head, i, sample));
    return finite;
}

float clift_batch_edit_effect(const clift_batch *batch, int head, int edit, int sample)
{
    double sum = 0;
    for (int fold = 0; fold < batch->engine->fold_count; fold++)
        sum += *clift_target_change(batch, fold, head, edit, sample);
    return (float)(sum / batch->engine->fold_count);
}

void clift_batch_deltas(const clift_batch *batch, int head, int sample, float *mean,
                        float *deviation)
{
    const clift_engine *engine = batch->engine;
    const uint8_t *bases = clift_window_bases(batch, sample);
    const size_t cells = (size_t)clift_engine_scored_length(engine) * CLIFT_ACGT;

    for (int fold = 0; fold < engine->fold_count; fold++)
        for (size_t i = 0, next = 0; i < cells; i++) {
            const bool present = bases[i / CLIFT_ACGT] == i % CLIFT_ACGT;
            batch->fold_scratch[fold * cells + i] =
                present ? 0 : *clift_target_change(batch, fold, head, (int)next++, sample);
        }
    clift_fold_statistics(batch->fold_scratch, engine->fold_count, cells, mean, deviation);
}

#include "engine/standard_errors.h"

#include <math.h>
#include <string.h>

#include "genome/bases.h"

/* Of one sample and one group. */
static size_t score_cells(const clift_engine *engine)
{
    return (size_t)engine->model->info.sequence_length * engine->group_size * CLIFT_BASE_CODES;
}

/* In float32 and in order, as the program takes a mean. */
static void add_to_means(float *means, const float *terms, size_t count, clift_span round,
                         int references)
{
    if (round.begin == 0)
        memset(means, 0, count * sizeof *means);
    for (int r = round.begin; r < round.end; r++, terms += count)
        for (size_t i = 0; i < count; i++)
            means[i] += terms[i];
    for (size_t i = 0; round.end == references && i < count; i++)
        means[i] *= 1 / (float)references;
}

static void update_means(const clift_batch *batch, int fold, int group, clift_span round)
{
    const clift_engine *engine = batch->engine;
    add_to_means(clift_batch_result(batch, fold, CLIFT_PORT_SCORES, group, 0),
                 clift_batch_result(batch, fold, CLIFT_PORT_REFERENCE_SCORES, group, 0),
                 batch->count * score_cells(engine), round, engine->references);
    add_to_means(clift_batch_result(batch, fold, CLIFT_PORT_EXPECTED_SUM, group, 0),
                 clift_batch_result(batch, fold, CLIFT_PORT_REFERENCE_SUM, group, 0),
                 (size_t)batch->count * engine->group_size, round, engine->references);
}

static clift_moments *moments_of(const clift_batch *batch, int head, int sample)
{
    const clift_engine *engine = batch->engine;
    return batch->moments +
           ((size_t)sample * engine->heads->count + head) * engine->model->info.sequence_length;
}

static void update_moments(const clift_batch *batch, int head, int sample, clift_span round)
{
    const clift_engine *engine = batch->engine;
    const int slots = engine->group_size;
    const size_t length = engine->model->info.sequence_length;
    const size_t step = batch->count * score_cells(engine); /* to the next reference */
    clift_moments *moments = moments_of(batch, head, sample);
    const float *folds[CLIFT_MAX_FOLDS];

    for (int fold = 0; fold < engine->fold_count; fold++)
        folds[fold] =
            clift_batch_result(batch, fold, CLIFT_PORT_REFERENCE_SCORES, head / slots, sample);
    if (round.begin == 0)
        memset(moments, 0, length * sizeof *moments);
    for (size_t i = 0; i < length; i++) {
        const uint8_t base = batch->bases[sample * length + i];
        size_t cell = (i * slots + head % slots) * CLIFT_BASE_CODES + base;
        for (int r = round.begin; r < round.end && base != CLIFT_BASE_UNKNOWN; r++, cell += step) {
            double score = 0;
            for (int fold = 0; fold < engine->fold_count; fold++)
                score += folds[fold][cell];
            const double change = score / engine->fold_count - moments[i].mean;
            moments[i].mean += change / (r + 1);
            moments[i].squares += change * change * r / (r + 1);
        }
    }
}

clift_status clift_explain_in_rounds(const clift_batch *batch, clift_error *err)
{
    const clift_engine *engine = batch->engine;
    for (int first = 0; first < engine->references; first += engine->round_references) {
        const clift_span round = {first,
                                  CLIFT_MIN(first + engine->round_references, engine->references)};
        const clift_status status = clift_batch_run_references(batch, round, err);
        if (status)
            return status;
        for (int fold = 0; fold < engine->fold_count; fold++)
            for (int group = 0; group < engine->groups; group++)
                update_means(batch, fold, group, round);
        for (int sample = 0; sample < batch->count; sample++)
            for (int head = 0; head < engine->heads->count; head++)
                update_moments(batch, head, sample, round);
    }
    return CLIFT_OK;
}

void clift_batch_standard_errors(const clift_batch *batch, int head, int sample, float *errors)
{
    const clift_moments *moments = moments_of(batch, head, sample);
    const int n = batch->engine->references;
    for (int i = 0; i < batch->engine->model->info.sequence_length; i++)
        errors[i] = (float)sqrt(moments[i].squares / (n - 1) / n);
}

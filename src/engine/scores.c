#include "engine/scores.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "engine/fold_means.h"
#include "genome/bases.h"
#include "model/profile.h"

/* Rounding errors grow with the terms, and the change in the output has its own. Vast terms that
 * cancel, as the slopes of a division by nearly 0 do, excuse no more than the change is worth. */
static bool adds_up(double error, double magnitude, double change, clift_precision precision)
{
    const double tolerance = precision == CLIFT_PRECISION_FAST ? 1e-2 : 1e-4;
    return error <= tolerance * (1 + fmin(magnitude, 100 * (1 + fabs(change))));
}

/* An unknown base has no stored score, but it too replaces a base of the reference, so it counts in
 * the sum. */
static clift_sum_check fold_scores(const clift_batch *batch, int fold, int head, int sample,
                                   float *scores)
{
    const int length = batch->engine->model->info.sequence_length,
              slots = batch->engine->group_size;
    const int group = head / slots, slot = head % slots;
    const uint8_t *bases = batch->bases + (size_t)sample * length;
    const float *all = clift_batch_result(batch, fold, CLIFT_PORT_SCORES, group, sample);
    const float *expected = clift_batch_result(batch, fold, CLIFT_PORT_EXPECTED_SUM, group, sample);
    double sum = 0, magnitude = 0;

    for (int i = 0; i < length; i++) {
        const float *symbols = all + (i * slots + slot) * CLIFT_BASE_CODES;
        memcpy(scores + i * CLIFT_ACGT, symbols, CLIFT_ACGT * sizeof *scores);
        sum += symbols[bases[i]];
        magnitude += fabsf(symbols[bases[i]]);
    }
    const double error = fabs(sum - expected[slot]);
    return (clift_sum_check){error,
                             adds_up(error, magnitude, expected[slot], batch->engine->precision)};
}

clift_sum_check clift_batch_scores(const clift_batch *batch, int head, int sample, float *mean,
                                   float *deviation)
{
    const clift_engine *engine = batch->engine;
    const size_t cells = (size_t)engine->model->info.sequence_length * CLIFT_ACGT;
    clift_sum_check worst = {0, true};

    for (int fold = 0; fold < engine->fold_count; fold++) {
        const clift_sum_check check =
            fold_scores(batch, fold, head, sample, batch->fold_scratch + fold * cells);
        worst = (clift_sum_check){fmax(worst.error, check.error), worst.adds_up && check.adds_up};
    }
    if (mean)
        clift_fold_statistics(batch->fold_scratch, engine->fold_count, cells, mean, deviation);
    return worst;
}

void clift_batch_gradient(const clift_batch *batch, int head, int sample, float *mean)
{
    const clift_engine *engine = batch->engine;
    const size_t length = engine->model->info.sequence_length;
    const int slots = engine->group_size;
    float *next = batch->fold_scratch;

    for (int fold = 0; fold < engine->fold_count; fold++) {
        const float *all = clift_batch_result(batch, fold, CLIFT_PORT_SCORES, head / slots, sample);
        for (size_t i = 0; i < length; i++, next += CLIFT_ACGT)
            memcpy(next, all + (i * slots + head % slots) * CLIFT_ACGT, CLIFT_ACGT * sizeof *next);
    }
    clift_fold_statistics(batch->fold_scratch, engine->fold_count, length * CLIFT_ACGT, mean, NULL);
}

size_t clift_engine_bad_sum_count(const clift_engine *engine)
{
    size_t count = 0;
    for (int worker = 0; worker < engine->workers; worker++)
        count += engine->batches[worker].bad_sums;
    return count;
}

void clift_warn_of_sums(const clift_observer *observer, size_t count)
{
    if (count)
        clift_log(observer, CLIFT_WARNING,
                  "%zu sums are off by more than rounding explains, or by much of the change that "
                  "they explain; treat these scores with care, and compare with clift ism",
                  count);
}

void clift_batch_profile(const clift_batch *batch, int sample, float *profile, float *logcounts)
{
    const clift_model_info *info = &batch->engine->model->info;
    clift_batch_output(batch, info->logits_output, sample, profile);
    clift_batch_output(batch, info->logcounts_output, sample, logcounts);
    clift_expected_profile(batch->engine->model, profile, logcounts, profile, NULL);
}

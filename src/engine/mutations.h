/* Mutagenesis on a batch. Each sample takes its substitutions in order of position and base, and
 * one with fewer than the others ends with some that change nothing. An engine with
 * `edits` takes the caller's mutations instead. */
#ifndef CLIFT_ENGINE_MUTATIONS_H
#define CLIFT_ENGINE_MUTATIONS_H

#include "engine/batch.h"

/** Writes a head's deltas, each (window, 4): their mean over the folds and, unless null, their
 *  deviation. */
void clift_batch_deltas(const clift_batch *batch, int head, int sample, float *mean,
                        float *deviation);

static inline uint8_t *clift_window_bases(const clift_batch *batch, int sample)
{
    const clift_engine *engine = batch->engine;
    return batch->bases + (size_t)sample * engine->model->info.sequence_length +
           engine->positions.begin;
}

/** Makes a sample's edit number `edit` replace its window with `bases`. A known base cannot become
 *  unknown. Set the batch's `substitution_count` to the number of edits. */
void clift_batch_set_edit(const clift_batch *batch, int edit, int sample, const uint8_t *bases);

/** The change that an edit made to a head, as the mean over the folds. */
float clift_batch_edit_effect(const clift_batch *batch, int head, int edit, int sample);

/* The rest are parts of clift_batch_compute and clift_batch_is_finite. */

void clift_list_substitutions(clift_batch *batch);
CLIFT_NODISCARD clift_status clift_mutate_in_full(const clift_batch *batch, clift_error *err);
void clift_sum_output_changes(const clift_batch *batch);
bool clift_deltas_are_finite(const clift_batch *batch, int sample);

/** Where one fold's change in a head is kept. */
float *clift_target_change(const clift_batch *batch, int fold, int head, int substitution,
                           int sample);

#endif

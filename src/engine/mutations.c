/* A batch's mutations: listing them, running them, and sorting their effects by base. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/fold_means.h"
#include "engine/mutator.h"
#include "genome/bases.h"

/* What one member of a team needs of its own. */
typedef struct clift_share_of_mutations {
    const void **inputs; /* by the program's ports */
    clift_status status;
    clift_error error;
} share;

static size_t window_cells(const clift_mutator *mutator)
{
    return (size_t)clift_mutator_window(mutator) * CLIFT_ACGT;
}

clift_status clift_mutation_tray_open(const clift_mutator *mutator, clift_mutation_tray *tray,
                                      clift_error *err)
{
    const size_t most = window_cells(mutator) * mutator->batch_rows;
    const int ports = mutator->engine->model->info.input_count + CLIFT_MUTATION_PORTS;

    if (!(tray->sites = calloc(most, sizeof(float))) ||
        !(tray->changes = calloc(most * CLIFT_ACGT, sizeof(float))) ||
        !(tray->fold_deltas = calloc(window_cells(mutator) * mutator->fold_count, sizeof(float))) ||
        !(tray->effects = calloc(mutator->fold_count, sizeof *tray->effects)) ||
        !(tray->shares = calloc(mutator->team_size, sizeof *tray->shares)))
        return clift_out_of_memory(err);
    for (int f = 0; f < mutator->fold_count; f++)
        if (!(tray->effects[f] = calloc(most * clift_mutator_head_count(mutator), sizeof(float))))
            return clift_out_of_memory(err);
    for (int member = 0; member < mutator->team_size; member++)
        if (!(tray->shares[member].inputs = calloc(ports, sizeof(void *))))
            return clift_out_of_memory(err);
    return clift_team_open(mutator->team_size, &tray->team, err);
}

void clift_mutation_tray_release(const clift_mutator *mutator, clift_mutation_tray *tray)
{
    clift_team_close(tray->team);
    for (int member = 0; tray->shares && member < mutator->team_size; member++)
        free(tray->shares[member].inputs);
    for (int f = 0; tray->effects && f < mutator->fold_count; f++)
        free(tray->effects[f]);
    free(tray->shares);
    free(tray->effects);
    free(tray->fold_deltas);
    free(tray->changes);
    free(tray->sites);
}

uint8_t *clift_mutator_bases(const clift_mutator *mutator, int worker, int row)
{
    const size_t length = mutator->engine->model->info.sequence_length;
    return mutator->engine->trays[worker].bases + row * length + mutator->window.begin;
}

/* An unknown base has four substitutions, and any other three. @return how many the row has. */
static int list_row(const clift_mutator *mutator, int worker, int row)
{
    const clift_mutation_tray *tray = &mutator->trays[worker];
    const uint8_t *bases = clift_mutator_bases(mutator, worker, row);
    int count = 0;

    for (int site = 0; site < clift_mutator_window(mutator); site++)
        for (int base = 0; base < CLIFT_ACGT; base++) {
            if (base == bases[site])
                continue;
            const size_t at = (size_t)count++ * tray->rows + row;
            tray->sites[at] = (float)site;
            tray->changes[at * CLIFT_ACGT + base] = 1;
            if (bases[site] != CLIFT_BASE_UNKNOWN)
                tray->changes[at * CLIFT_ACGT + bases[site]] = -1;
        }
    return count;
}

static void list_mutations(const clift_mutator *mutator, int worker, int rows)
{
    clift_mutation_tray *tray = &mutator->trays[worker];
    memset(tray->changes, 0, window_cells(mutator) * rows * CLIFT_ACGT * sizeof(float));
    tray->rows = rows;
    tray->mutations = 0;
    for (int row = 0; row < rows; row++) {
        const int count = list_row(mutator, worker, row);
        tray->mutations = CLIFT_MAX(tray->mutations, count);
    }
}

typedef struct {
    const clift_mutator *mutator;
    int worker;
} batch_run;

/* Each member runs the unchanged rows for itself, and then never waits for another. */
static void run_share(void *context, int member)
{
    const batch_run *run = context;
    const clift_mutator *mutator = run->mutator;
    const clift_mutation_tray *tray = &mutator->trays[run->worker];
    const int ports = mutator->engine->model->info.input_count;
    const int each = CLIFT_CEIL_DIV(tray->mutations, mutator->team_size);
    const clift_batch_size batch = {tray->rows, CLIFT_MIN(each, tray->mutations - member * each)};
    const size_t first = (size_t)member * each * tray->rows;
    share *mine = &tray->shares[member];

    mine->status = CLIFT_OK;
    if (batch.references <= 0)
        return;
    memcpy(mine->inputs, mutator->engine->trays[run->worker].inputs, ports * sizeof(void *));
    mine->inputs[ports + CLIFT_MUTATION_SITE] = tray->sites + first;
    mine->inputs[ports + CLIFT_MUTATION_CHANGE] = tray->changes + first * CLIFT_ACGT;
    for (int f = 0; !mine->status && f < mutator->fold_count; f++) {
        float *effects = tray->effects[f] + first * clift_mutator_head_count(mutator);
        mine->status = clift_executor_run_batch(mutator->folds[f].executor,
                                                run->worker * mutator->team_size + member, batch,
                                                mine->inputs, &effects, &mine->error);
    }
}

clift_status clift_mutate(const clift_mutator *mutator, int worker, int rows, clift_error *err)
{
    const clift_mutation_tray *tray = &mutator->trays[worker];

    list_mutations(mutator, worker, rows);
    if (mutator->full)
        return clift_mutate_in_full(mutator, worker, err);
    clift_team_run(tray->team, run_share, &(batch_run){mutator, worker});
    for (const share *part = tray->shares; part < tray->shares + mutator->team_size; part++)
        if (part->status) {
            *err = part->error;
            return part->status;
        }
    return CLIFT_OK;
}

bool clift_mutator_deltas(const clift_mutator *mutator, int worker, int row, int head, float *mean,
                          float *deviation)
{
    const clift_mutation_tray *tray = &mutator->trays[worker];
    const uint8_t *bases = clift_mutator_bases(mutator, worker, row);
    const size_t cells = window_cells(mutator), heads = clift_mutator_head_count(mutator);
    bool finite = true;

    for (int f = 0; f < mutator->fold_count; f++) {
        float *deltas = tray->fold_deltas + f * cells;
        for (size_t i = 0, mutation = 0; i < cells; i++) {
            const bool present = bases[i / CLIFT_ACGT] == i % CLIFT_ACGT;
            deltas[i] =
                present ? 0 : tray->effects[f][(mutation++ * tray->rows + row) * heads + head];
            finite &= isfinite(deltas[i]);
        }
    }
    clift_fold_statistics(tray->fold_deltas, mutator->fold_count, cells, mean, deviation);
    return finite;
}

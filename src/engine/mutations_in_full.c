/* Mutagenesis the plain way, as a check: a whole prediction for each mutation. */
#include <math.h>
#include <stdlib.h>

#include "engine/mutator.h"

/* A target changes by the sum of its terms' weights times their cells' changes. */
typedef struct {
    const float *cell; /* in the engine's tray */
    float before;
    double weight;
    int head;
} term;

typedef struct {
    const clift_mutator *mutator;
    int worker;
    size_t row_terms;  /* of one row of one fold, for all heads */
    term *terms;       /* [fold][row] */
    uint8_t *replaced; /* by row: the base that the mutation under way took out */
} full_run;

static size_t count_terms(const clift_heads *heads)
{
    size_t count = 0;
    for (const clift_target *t = heads->targets; t < heads->targets + heads->count; t++)
        count += (size_t)(t->rows.end - t->rows.begin) * (t->channels.end - t->channels.begin);
    return count;
}

/* Weighing centred logits by a softmax is weighing the logits by the centred softmax. */
static void weigh_by_softmax(term *terms, size_t count)
{
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, terms[i].before);
    for (size_t i = 0; i < count; i++)
        total += terms[i].weight = exp(terms[i].before - largest);
    for (size_t i = 0; i < count; i++)
        terms[i].weight = terms[i].weight / total - 1 / (double)count;
}

/* Channel by channel. @return the end of the terms. */
static term *list_terms(const clift_target *target, int head, clift_view output, term *terms)
{
    term *next = terms;
    for (int channel = target->channels.begin; channel < target->channels.end; channel++) {
        term *track = next;
        for (int row = target->rows.begin; row < target->rows.end; row++) {
            const float *cell = clift_at(output, (clift_cell){row, 0, channel});
            *next++ = (term){cell, *cell, 1, head};
        }
        if (target->kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL)
            weigh_by_softmax(track, next - track);
    }
    if (target->kind == CLIFT_TARGET_SOFTMAX)
        weigh_by_softmax(terms, next - terms);
    return next;
}

static term *terms_of(const full_run *run, int fold, int row)
{
    return run->terms +
           ((size_t)fold * run->mutator->trays[run->worker].rows + row) * run->row_terms;
}

static void note_row(const full_run *run, int fold, int row)
{
    const clift_engine *engine = run->mutator->engine;
    const clift_graph *program = &engine->folds[fold].program;
    const clift_heads *heads = &run->mutator->folds[fold].heads;
    term *terms = terms_of(run, fold, row);

    for (int head = 0; head < heads->count; head++) {
        const clift_target *target = &heads->targets[head];
        const clift_shape shape = clift_graph_shape(program, program->outputs[target->output]);
        float *batch = engine->trays[run->worker].folds[fold][target->output];
        terms = list_terms(target, head,
                           (clift_view){batch + (size_t)row * clift_cells(shape), shape, 0}, terms);
    }
}

static void sum_terms(const full_run *run, int fold, int row, float *effects)
{
    const term *t = terms_of(run, fold, row), *end = t + run->row_terms;
    for (int head = 0; t < end; head++) {
        double sum = 0;
        for (; t < end && t->head == head; t++)
            sum += t->weight * ((double)*t->cell - t->before);
        effects[head] = (float)sum;
    }
}

static clift_status run_mutation(const full_run *run, int mutation, clift_error *err)
{
    const clift_mutator *mutator = run->mutator;
    const clift_mutation_tray *tray = &mutator->trays[run->worker];
    const size_t first = (size_t)mutation * tray->rows, heads = clift_mutator_head_count(mutator);

    for (int row = 0; row < tray->rows; row++) {
        uint8_t *site =
            clift_mutator_bases(mutator, run->worker, row) + (int)tray->sites[first + row];
        run->replaced[row] = *site;
        for (int base = 0; base < CLIFT_ACGT; base++)
            if (tray->changes[(first + row) * CLIFT_ACGT + base] > 0)
                *site = (uint8_t)base;
    }
    const clift_status status = clift_engine_compute(mutator->engine, run->worker, tray->rows, err);
    for (int row = 0; row < tray->rows; row++) {
        clift_mutator_bases(mutator, run->worker, row)[(int)tray->sites[first + row]] =
            run->replaced[row];
        for (int fold = 0; fold < mutator->fold_count; fold++)
            sum_terms(run, fold, row, tray->effects[fold] + (first + row) * heads);
    }
    return status;
}

static clift_status run_all(const full_run *run, clift_error *err)
{
    const clift_mutator *mutator = run->mutator;
    const clift_mutation_tray *tray = &mutator->trays[run->worker];
    clift_status status = CLIFT_OK;

    for (int fold = 0; fold < mutator->fold_count; fold++)
        for (int row = 0; row < tray->rows; row++)
            note_row(run, fold, row);
    for (int mutation = 0; !status && mutation < tray->mutations; mutation++)
        status = run_mutation(run, mutation, err);
    /* Once more, to leave the unchanged rows' results in the tray. */
    return status ? status : clift_engine_compute(mutator->engine, run->worker, tray->rows, err);
}

clift_status clift_mutate_in_full(const clift_mutator *mutator, int worker, clift_error *err)
{
    const size_t rows = mutator->trays[worker].rows, each = count_terms(&mutator->folds->heads);
    const full_run run = {mutator, worker, each,
                          calloc(rows * mutator->fold_count * each + 1, sizeof(term)),
                          malloc(rows)};
    const clift_status status =
        run.terms && run.replaced ? run_all(&run, err) : clift_out_of_memory(err);
    free(run.replaced);
    free(run.terms);
    return status;
}

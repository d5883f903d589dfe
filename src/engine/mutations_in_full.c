/* Mutagenesis the plain way, with a whole prediction for each substitution: as a check, or for a
 * model in which a substitution changes every position. */
#include <math.h>
#include <string.h>

#include "engine/mutations.h"

/* A target changes by the sum of its terms' weights times their cells' changes. */
typedef struct {
    const float *cell; /* in the batch */
    size_t copy_step;  /* from there to the same cell in the next copy of the samples */
    float before;
    double weight;
    int fold, sample, head;
} term;

static size_t count_terms(const clift_batch *batch)
{
    const clift_heads *heads = batch->engine->heads;
    size_t count = 0;
    for (const clift_target *t = heads->targets; t < heads->targets + heads->count; t++)
        count += clift_target_cells(t);
    return count * batch->count * batch->engine->fold_count;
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
static term *list_terms(const clift_batch *batch, int fold, int sample, int head, term *terms)
{
    const clift_target *target = &batch->engine->folds[fold].heads.targets[head];
    const clift_shape shape = batch->engine->folds[fold].program.outputs[target->output].shape;
    const float *output = clift_batch_fold_output(batch, fold, target->output, sample);
    const float *weights = clift_batch_head_weights(batch, sample, head);
    const size_t copy_step = (size_t)clift_cells(shape) * batch->count;
    term *next = terms;

    for (int channel = target->channels.begin; channel < target->channels.end;
         channel += target->skip + 1) {
        term *track = next;
        for (int row = target->rows.begin; row < target->rows.end; row++) {
            const int i = row * shape.channels + channel;
            *next++ = (term){output + i, copy_step, output[i], weights ? weights[i] : 1,
                             fold,       sample,    head};
        }
        if (target->kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL)
            weigh_by_softmax(track, next - track);
    }
    if (target->kind == CLIFT_TARGET_SOFTMAX)
        weigh_by_softmax(terms, next - terms);
    return next;
}

static void sum_terms(const clift_batch *batch, int substitution, int copy, const term *t,
                      const term *end)
{
    while (t < end) {
        const term first = *t;
        double sum = 0;
        for (;
             t < end && t->head == first.head && t->sample == first.sample && t->fold == first.fold;
             t++)
            sum += t->weight * ((double)t->cell[copy * t->copy_step] - t->before);
        *clift_target_change(batch, first.fold, first.head, substitution, first.sample) =
            (float)sum;
    }
}

/* A batch with room to spare holds several copies of its samples, one for each substitution. */
static void copy_samples(const clift_batch *batch, int copies)
{
    const clift_engine *engine = batch->engine;
    for (int i = 0; i < engine->model->info.input_count; i++) {
        const clift_port *port = &engine->folds->program.inputs[i];
        const size_t bytes = clift_tensor_bytes(port->shape, port->type) * batch->count;
        for (int copy = 1; copy < copies; copy++)
            memcpy((char *)batch->inputs[i] + copy * bytes, batch->inputs[i], bytes);
    }
}

/* Substitutions are listed as [substitution][sample], which is also the order of the copies. */
static clift_status predict_mutated(const clift_batch *batch, int first, int copies,
                                    uint8_t *replaced, clift_error *err)
{
    const size_t width = clift_engine_mutation_width(batch->engine), cells = width * CLIFT_ACGT;
    const float *positions = batch->positions + (size_t)first * batch->count;
    const float *changes = batch->substitutions + (size_t)first * batch->count * cells;
    clift_batch all = *batch;

    all.count *= copies;
    for (int row = 0; row < all.count; row++) {
        uint8_t *mutated = clift_window_bases(&all, row) + (int)positions[row];
        memcpy(replaced + row * width, mutated, width);
        for (size_t cell = 0; cell < cells; cell++)
            if (changes[row * cells + cell] > 0)
                mutated[cell / CLIFT_ACGT] = (uint8_t)(cell % CLIFT_ACGT);
    }
    const clift_status status = clift_batch_run_programs(&all, 0, err);
    for (int row = 0; row < all.count; row++)
        memcpy(clift_window_bases(&all, row) + (int)positions[row], replaced + row * width, width);
    return status;
}

clift_status clift_mutate_in_full(const clift_batch *batch, clift_error *err)
{
    clift_allocations memory = {0};
    term *terms = clift_allocate(&memory, count_terms(batch), sizeof *terms), *end = terms;
    uint8_t *replaced = clift_allocate(&memory, batch->engine->batch_size,
                                       clift_engine_mutation_width(batch->engine));
    const int room = batch->engine->batch_size / CLIFT_MAX(1, batch->count);
    clift_status status =
        terms && replaced ? clift_batch_run_programs(batch, 0, err) : clift_out_of_memory(err);

    for (int fold = 0; !status && fold < batch->engine->fold_count; fold++)
        for (int sample = 0; sample < batch->count; sample++)
            for (int head = 0; head < batch->engine->heads->count; head++)
                end = list_terms(batch, fold, sample, head, end);
    copy_samples(batch, room);
    for (int first = 0; !status && first < batch->substitution_count; first += room) {
        const int copies = CLIFT_MIN(room, batch->substitution_count - first);
        status = predict_mutated(batch, first, copies, replaced, err);
        for (int copy = 0; !status && copy < copies; copy++)
            sum_terms(batch, first + copy, copy, terms, end);
    }
    clift_allocations_release(&memory);
    /* Once more, to leave the unchanged samples' outputs in the batch. */
    return status ? status : clift_batch_run_programs(batch, 0, err);
}

#include "engine/mutator.h"

#include <limits.h>
#include <stdlib.h>

#include "cpu/cpu.h"

enum { DEFAULT_WINDOW = 400 };

clift_status clift_choose_window(const clift_model *model, const clift_ism_options *options,
                                 clift_span *window, clift_error *err)
{
    const int length = model->info.sequence_length;
    const int width = options->window ? options->window : CLIFT_MIN(DEFAULT_WINDOW, length);

    if (model->sequence_port == CLIFT_NO_PORT)
        return clift_fail(err, CLIFT_EINVAL, "%s: no input is one-hot DNA, of shape (length, 4)",
                          model->path);
    if (width < 1 || width > length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s reads %d bases, so --window must be 1 to %d, not %d", model->path,
                          length, length, width);
    *window = (clift_span){length / 2 - width / 2, length / 2 - width / 2 + width};
    return CLIFT_OK;
}

static clift_status choose_heads(const clift_mutator *mutator, const clift_model *model,
                                 const clift_ism_options *options, clift_error *err)
{
    const clift_shap_options named = {
        .heads = options->heads, .task = options->task, .per_strand = options->per_strand};
    clift_status status = CLIFT_OK;
    for (int f = 0; !status && f < mutator->fold_count; f++)
        if ((status = clift_heads_choose(model->folds[f], &named, &mutator->folds[f].heads, err)))
            status = clift_wrap(err, status, "%s", model->folds[f]->path);
    return status;
}

static clift_status open_fold(const clift_mutator *mutator, const clift_model *model,
                              clift_device *device, clift_workload workload, clift_fold *fold,
                              clift_error *err)
{
    const clift_mutagenesis request = {model->sequence_port, fold->heads.targets, fold->heads.count,
                                       mutator->window};
    clift_status status;
    if ((status = clift_derive_mutagenesis(&model->network.graph, &request, &fold->program, err)) ||
        (status = clift_executor_open(device, &fold->program, workload, &fold->executor, err)))
        return clift_wrap(err, status, "%s", model->path);
    return CLIFT_OK;
}

/* The first fold's batch is asked of the others. @param queues the fewest that any has. */
static clift_status open_folds(clift_mutator *mutator, const clift_model *model,
                               clift_device *device, size_t rows, int *queues, clift_error *err)
{
    /* A mutation's steps are too short to share, so each thread gets a queue however few the rows.
     */
    const size_t samples = clift_is_cpu(device) ? INT_MAX : CLIFT_MAX(rows, 1);
    const int references = CLIFT_ACGT * clift_mutator_window(mutator);

    *queues = INT_MAX;
    for (int f = 0; f < mutator->fold_count; f++) {
        const int others = 2 * mutator->fold_count - 1 - f; /* the engine's too */
        const clift_workload workload = {samples, references, mutator->batch_rows, others};
        const clift_status status =
            open_fold(mutator, model->folds[f], device, workload, &mutator->folds[f], err);
        if (status)
            return status;
        const clift_schedule schedule = clift_executor_schedule(mutator->folds[f].executor);
        *queues = CLIFT_MIN(*queues, schedule.queues);
        mutator->batch_rows = schedule.batch.samples;
    }
    return CLIFT_OK;
}

static clift_status open_trays(clift_mutator *mutator, int queues, clift_error *err)
{
    const clift_engine *engine = mutator->engine;
    clift_status status = CLIFT_OK;

    mutator->workers = mutator->full ? engine->workers : CLIFT_MIN(engine->workers, queues);
    mutator->team_size = mutator->full ? 1 : queues / mutator->workers;
    mutator->batch_rows = engine->batch_rows;
    if (!(mutator->trays = calloc(mutator->workers, sizeof *mutator->trays)))
        return clift_out_of_memory(err);
    for (int worker = 0; !status && worker < mutator->workers; worker++)
        status = clift_mutation_tray_open(mutator, &mutator->trays[worker], err);
    return status;
}

static clift_status start(clift_mutator *mutator, const clift_model *model, clift_device *device,
                          const clift_ism_options *options, size_t rows, clift_error *err)
{
    int queues = 1;
    clift_status status;

    if (!(mutator->folds = calloc(model->info.fold_count, sizeof *mutator->folds)))
        return clift_out_of_memory(err);
    mutator->fold_count = model->info.fold_count;
    mutator->full = options->full;
    if ((status = clift_choose_window(model, options, &mutator->window, err)) ||
        (status = choose_heads(mutator, model, options, err)) ||
        (!mutator->full && (status = open_folds(mutator, model, device, rows, &queues, err))))
        return status;
    const clift_engine_options predicting = {.rows = rows, .batch_rows = mutator->batch_rows};
    status = clift_engine_start(model, device, predicting, &mutator->engine, err);
    return status ? status : open_trays(mutator, queues, err);
}

clift_status clift_mutator_start(const clift_model *model, clift_device *device,
                                 const clift_ism_options *options, size_t rows, int batch_rows,
                                 clift_mutator **out, clift_error *err)
{
    clift_mutator *mutator = calloc(1, sizeof *mutator);

    *out = NULL;
    if (!mutator)
        return clift_out_of_memory(err);
    mutator->batch_rows = batch_rows;
    const clift_status status = start(mutator, model, device, options, rows, err);
    if (status)
        clift_mutator_close(mutator);
    else
        *out = mutator;
    return status;
}

clift_status clift_mutator_open(const clift_model *model, clift_device *device,
                                const clift_ism_options *options, size_t rows, clift_mutator **out,
                                clift_error *err)
{
    return clift_mutator_start(model, device, options, rows, 0, out, err);
}

void clift_mutator_close(clift_mutator *mutator)
{
    if (!mutator)
        return;
    for (int worker = 0; mutator->trays && worker < mutator->workers; worker++)
        clift_mutation_tray_release(mutator, &mutator->trays[worker]);
    for (int f = 0; f < mutator->fold_count; f++) {
        clift_executor_close(mutator->folds[f].executor);
        clift_graph_release(&mutator->folds[f].program);
        clift_heads_release(&mutator->folds[f].heads);
    }
    clift_engine_close(mutator->engine);
    free(mutator->trays);
    free(mutator->folds);
    free(mutator);
}

int clift_mutator_window(const clift_mutator *mutator)
{
    return mutator->window.end - mutator->window.begin;
}

int clift_mutator_head_count(const clift_mutator *mutator)
{
    return mutator->folds->heads.count;
}

const char *clift_mutator_head_name(const clift_mutator *mutator, int head)
{
    return mutator->folds->heads.names[head];
}

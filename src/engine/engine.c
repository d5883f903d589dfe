#include "engine/engine.h"

#include <limits.h>
#include <stdlib.h>

static clift_status derive_program(const clift_model *model, clift_engine_options options,
                                   clift_fold *fold, clift_error *err)
{
    const clift_shap_options *shap = options.shap;
    clift_status status;

    if (model->sequence_port == CLIFT_NO_PORT && (shap || !model->info.image_size))
        return clift_fail(err, CLIFT_EINVAL, "no input is one-hot DNA, of shape (length, 4)");
    if (!clift_span_empty(options.sites))
        return clift_derive_variation(&model->network.graph, model->sequence_port, options.sites,
                                      &fold->program, err);
    if (!shap)
        return clift_derive_prediction(&model->network.graph, model->sequence_port, &fold->program,
                                       err);
    if (shap->shuffles < 1 + options.each_reference)
        return clift_fail(err, CLIFT_EINVAL, "at least %s needed",
                          options.each_reference ? "two shuffles are" : "one shuffle is");
    if ((status = clift_heads_choose(model, shap, &fold->heads, err)))
        return status;
    const clift_explanation explanation = {model->sequence_port, fold->heads.targets,
                                           fold->heads.count, shap->shuffles,
                                           options.each_reference};
    return clift_derive_explanation(&model->network.graph, &explanation, &fold->program, err);
}

/* The folds share the trays, so the first one's batch is asked of the others. */
static clift_status open_fold(clift_engine *engine, clift_device *device,
                              clift_engine_options options, int number, clift_error *err)
{
    const clift_workload workload = {
        CLIFT_MAX(options.rows, 1), engine->references + !clift_span_empty(options.sites),
        number ? engine->batch_rows : options.batch_rows, engine->fold_count - 1 - number};
    const clift_model *model = engine->model->folds[number];
    clift_fold *fold = &engine->folds[number];
    clift_status status;

    if ((status = derive_program(model, options, fold, err)) ||
        (status = clift_executor_open(device, &fold->program, workload, &fold->executor, err)))
        return clift_wrap(err, status, "%s", model->path);
    const clift_schedule schedule = clift_executor_schedule(fold->executor);
    engine->workers = CLIFT_MIN(engine->workers, schedule.queues);
    engine->batch_rows = CLIFT_MIN(engine->batch_rows, schedule.batch.samples);
    return CLIFT_OK;
}

static clift_status start(clift_engine *engine, clift_device *device, clift_engine_options options,
                          clift_error *err)
{
    clift_status status = CLIFT_OK;

    if (!(engine->folds = calloc(engine->model->info.fold_count, sizeof *engine->folds)))
        return clift_out_of_memory(err);
    engine->fold_count = engine->model->info.fold_count;
    engine->heads = &engine->folds->heads;
    engine->references = options.shap ? options.shap->shuffles : 0;
    engine->sites = options.sites;
    engine->seed = options.shap ? options.shap->seed : 0;
    engine->workers = engine->batch_rows = INT_MAX;
    for (int fold = 0; !status && fold < engine->fold_count; fold++)
        status = open_fold(engine, device, options, fold, err);
    if (status)
        return status;

    if (!(engine->trays = calloc(engine->workers, sizeof *engine->trays)))
        return clift_out_of_memory(err);
    for (int worker = 0; worker < engine->workers; worker++)
        if (!clift_tray_allocate(engine, &engine->trays[worker]))
            return clift_out_of_memory(err);
    return CLIFT_OK;
}

clift_status clift_engine_start(const clift_model *model, clift_device *device,
                                clift_engine_options options, clift_engine **out, clift_error *err)
{
    clift_engine *engine = calloc(1, sizeof *engine);

    *out = NULL;
    if (!engine)
        return clift_out_of_memory(err);
    engine->model = model;
    const clift_status status = start(engine, device, options, err);
    if (status)
        clift_engine_close(engine);
    else
        *out = engine;
    return status;
}

clift_status clift_engine_open(const clift_model *model, clift_device *device,
                               const clift_shap_options *shap, size_t rows, clift_engine **out,
                               clift_error *err)
{
    return clift_engine_start(model, device, (clift_engine_options){.shap = shap, .rows = rows},
                              out, err);
}

void clift_engine_close(clift_engine *engine)
{
    if (!engine)
        return;
    for (int worker = 0; engine->trays && worker < engine->workers; worker++)
        clift_tray_release(engine, &engine->trays[worker]);
    for (int fold = 0; fold < engine->fold_count; fold++) {
        clift_executor_close(engine->folds[fold].executor);
        clift_graph_release(&engine->folds[fold].program);
        clift_heads_release(&engine->folds[fold].heads);
    }
    free(engine->trays);
    free(engine->folds);
    free(engine);
}

int clift_engine_head_count(const clift_engine *engine)
{
    return engine->heads->count;
}

const char *clift_engine_head_name(const clift_engine *engine, int head)
{
    return engine->heads->names[head];
}

static clift_status run_folds(const clift_engine *engine, int worker, clift_batch_size batch,
                              clift_error *err)
{
    const clift_tray *tray = &engine->trays[worker];
    clift_status status = CLIFT_OK;
    for (int fold = 0; !status && fold < engine->fold_count; fold++)
        status =
            clift_executor_run_batch(engine->folds[fold].executor, worker, batch,
                                     (const void *const *)tray->inputs, tray->folds[fold], err);
    return status;
}

clift_status clift_engine_compute(const clift_engine *engine, int worker, int rows,
                                  clift_error *err)
{
    return run_folds(engine, worker, (clift_batch_size){rows, engine->references}, err);
}

clift_status clift_engine_compute_changes(const clift_engine *engine, int worker, int rows,
                                          clift_error *err)
{
    return run_folds(engine, worker, (clift_batch_size){rows, 1}, err);
}

/* Timing each step of an engine's plan. */
#include <string.h>

#include "base/clock.h"
#include "clift/check.h"
#include "cpu/cpu.h"
#include "engine/batch.h"
#include "graph/step_summary.h"
#include "tools/validate/sample_set.h"

/* Waiting for a GPU can take some tens of microseconds. On the CPU there is no wait, and a repeat
 * would find more in the cache than a real run does. */
static const double LEAST_GPU_SECONDS = 1e-3;

static clift_status fill_batch(clift_batch *batch, clift_error *err)
{
    const clift_engine *engine = batch->engine;
    const clift_model_info *info = &engine->model->info;
    clift_sample_set set = {0};
    const clift_status status = clift_sample_set_random(&set, engine->model, batch->count, err);

    if (!status && info->image_size)
        memcpy(batch->inputs[0], set.arrays.images, batch->count * engine->inputs[0].bytes);
    else if (!status)
        memcpy(batch->bases, set.arrays.bases, (size_t)batch->count * info->sequence_length);
    if (!status && engine->references)
        clift_batch_shuffle(batch);
    clift_sample_set_release(&set);
    return status;
}

/* Further references would repeat the same launches, so a pass has only the first launch's. */
static clift_status run_passes(const clift_batch *batch, double seconds, clift_stopwatch *stopwatch,
                               clift_error *err)
{
    clift_executor *executor = batch->engine->folds->executor;
    const int references =
        CLIFT_MIN(batch->engine->references, clift_executor_schedule(executor).batch.references);
    clift_status status = clift_batch_run_programs(batch, references, err); /* to warm up */
    const double began = clift_seconds();

    clift_executor_set_stopwatch(executor, stopwatch);
    for (bool more = true; !status && more; more = clift_seconds() < began + seconds)
        status = clift_batch_run_programs(batch, references, err);
    clift_executor_set_stopwatch(executor, NULL);
    return status;
}

/* The first fold stands for them all. */
static clift_step_timing describe_step(clift_engine *engine, const clift_step_time *times, int step)
{
    static const char *const STAGES[CLIFT_STAGES] = {"sample", "reference", "finish"};
    const clift_executor *executor = engine->folds->executor;
    const clift_plan *plan = clift_executor_plan(executor);
    const clift_stage stage = plan->steps[step].stage;
    clift_step_timing timing = {
        .stage = STAGES[stage],
        .name = clift_allocate_text(&engine->memory, "%s", clift_step_name(plan, step).text),
        .method = clift_executor_method(executor, step),
        .runs = (stage == CLIFT_STAGE_REFERENCE ? engine->references : 1) * engine->groups *
                engine->fold_count,
        .chained = clift_executor_is_chained(executor, step)};
    clift_span chain = {step, step + 1};

    if (timing.chained)
        return timing;
    while (chain.end < plan->step_count && clift_executor_is_chained(executor, chain.end))
        chain.end++;
    const clift_step_work work = clift_work_of_steps(plan, chain);
    timing.seconds = times[step].seconds / times[step].instances * timing.runs;
    timing.flops = work.flops * timing.runs;
    timing.bytes = work.bytes * timing.runs;
    return timing;
}

static clift_status time_steps(clift_engine *engine, const clift_device *device, size_t samples,
                               double seconds, clift_steps_visitor *visit, void *context,
                               clift_error *err)
{
    const int count = clift_executor_plan(engine->folds->executor)->step_count;
    clift_batch *batch = engine->batches;
    clift_stopwatch stopwatch = {clift_is_cpu(device) ? 0 : LEAST_GPU_SECONDS,
                                 clift_allocate(&engine->memory, count, sizeof(clift_step_time))};
    clift_step_timing *steps = clift_allocate(&engine->memory, count, sizeof *steps);
    clift_plan_timing timing = {.job = engine->references ? "shap" : "predict", .steps = steps};
    clift_status status;

    if (engine->memory.failed)
        return clift_out_of_memory(err);
    timing.batch_rows = batch->count = (int)CLIFT_MIN(samples, (size_t)engine->batch_size);
    if ((status = fill_batch(batch, err)) || (status = run_passes(batch, seconds, &stopwatch, err)))
        return status;
    for (int step = 0; step < count; step++)
        if (stopwatch.steps[step].instances) { /* else nothing reads its rows */
            steps[timing.step_count] = describe_step(engine, stopwatch.steps, step);
            timing.seconds += steps[timing.step_count++].seconds;
        }
    if (engine->memory.failed)
        return clift_out_of_memory(err);
    visit(context, &timing);
    return CLIFT_OK;
}

clift_status clift_time_steps(const clift_model *model, clift_device *device,
                              const clift_shap_options *shap, size_t samples, double seconds,
                              clift_steps_visitor *visit, void *context, clift_error *err)
{
    clift_engine *engine;
    samples = samples ? samples : CLIFT_UNLIMITED_SAMPLES;
    clift_status status = clift_engine_open(model, device, shap, samples, &engine, err);
    if (!status)
        status = time_steps(engine, device, samples, seconds, visit, context, err);
    clift_engine_close(engine);
    return status;
}

#include "graph/executor.h"

#include <stdlib.h>

#include "graph/op.h"

struct clift_executor {
    const clift_backend *backend;
    clift_plan plan;
    clift_schedule schedule;
    int references;
    clift_kernels *kernels;
    clift_queue **queues;
};

static clift_status open_queues(clift_executor *executor, clift_error *err)
{
    clift_status status = CLIFT_OK;
    executor->queues = calloc(executor->schedule.queues, sizeof *executor->queues);
    if (!executor->queues)
        return clift_out_of_memory(err);
    for (int q = 0; !status && q < executor->schedule.queues; q++)
        status = executor->backend->open_queue(executor->kernels, &executor->queues[q], err);
    return status;
}

clift_status clift_executor_open(clift_device *device, const clift_graph *program,
                                 clift_workload workload, clift_executor **out, clift_error *err)
{
    const clift_backend *backend = device->backend;
    clift_executor *executor = calloc(1, sizeof *executor);
    clift_status status;

    *out = NULL;
    if (!executor)
        return clift_out_of_memory(err);
    executor->backend = backend;
    executor->references = workload.references;
    clift_plan *plan = &executor->plan;
    if ((status = clift_plan_make(program, backend->measure, plan, err)) ||
        (status = backend->schedule(device, plan, workload, &executor->schedule, err)) ||
        (status = backend->prepare(device, plan, executor->schedule, &executor->kernels, err)) ||
        (status = open_queues(executor, err))) {
        clift_executor_close(executor);
        return status;
    }
    *out = executor;
    return CLIFT_OK;
}

void clift_executor_close(clift_executor *executor)
{
    if (!executor)
        return;
    for (int q = 0; executor->queues && q < executor->schedule.queues; q++)
        executor->backend->close_queue(executor->queues[q]);
    free(executor->queues);
    executor->backend->free_kernels(executor->kernels);
    clift_plan_release(&executor->plan);
    free(executor);
}

clift_schedule clift_executor_schedule(const clift_executor *executor)
{
    return executor->schedule;
}

/* One batch of samples on its way through a queue. */
typedef struct {
    const clift_executor *executor;
    clift_queue *queue;
    int samples;
    const void *const *inputs;
    float *const *outputs;
    clift_error *err;
} run;

static size_t offset_of(const run *r, clift_value value)
{
    return clift_arena_offset(&r->executor->plan, r->executor->schedule.batch, value);
}

/* Outside the reference stage, `first` is 0 and `references` is 1. */
static clift_status run_stage(const run *r, clift_stage stage, int first, int references)
{
    const clift_backend *backend = r->executor->backend;
    const clift_plan *plan = &r->executor->plan;
    clift_status status = CLIFT_OK;

    for (clift_value value = 0; !status && value < plan->graph->count; value++) {
        const clift_node *node = &plan->graph->nodes[value];
        if (node->op != &clift_op_input || node->stage != stage)
            continue;
        const size_t bytes = plan->places[value].bytes * r->samples;
        status = backend->upload(r->queue, offset_of(r, value),
                                 (const char *)r->inputs[node->port] + first * bytes,
                                 references * bytes, r->err);
    }
    for (int s = 0; !status && s < plan->step_count; s++) {
        const clift_launch launch = {s, plan->steps[s].rows, {r->samples, references}, first == 0};
        if (plan->steps[s].stage == stage && !clift_span_empty(launch.rows))
            status = backend->launch(r->queue, &launch, r->err);
    }
    return status;
}

/* The outputs that each of some references has, or with 0 of them, all the others. */
static clift_status download(const run *r, int first, int references)
{
    const clift_plan *plan = &r->executor->plan;
    clift_status status = CLIFT_OK;

    for (int i = 0; !status && i < plan->graph->output_count; i++) {
        const clift_value value = plan->graph->outputs[i];
        const size_t bytes = plan->places[value].bytes * r->samples;
        if (r->outputs[i] && plan->places[value].per_reference == (references > 0))
            status = r->executor->backend->download(r->queue, offset_of(r, value),
                                                    (char *)r->outputs[i] + first * bytes,
                                                    CLIFT_MAX(references, 1) * bytes, r->err);
    }
    return status;
}

clift_status clift_executor_run_batch(clift_executor *executor, int queue, clift_batch_size batch,
                                      const void *const *inputs, float *const *outputs,
                                      clift_error *err)
{
    const run r = {executor, executor->queues[queue], batch.samples, inputs, outputs, err};
    const int group = executor->schedule.batch.references;

    clift_status status = run_stage(&r, CLIFT_STAGE_SAMPLE, 0, 1);
    for (int first = 0; !status && first < batch.references; first += group) {
        const int references = CLIFT_MIN(group, batch.references - first);
        if (!(status = run_stage(&r, CLIFT_STAGE_REFERENCE, first, references)))
            status = download(&r, first, references);
    }
    if (!status && !(status = run_stage(&r, CLIFT_STAGE_FINISH, 0, 1)))
        status = download(&r, 0, 0);

    /* Even after a failure, nothing may still be using the caller's memory. */
    clift_error later;
    const clift_status waited = executor->backend->wait(r.queue, status ? &later : err);
    return status ? status : waited;
}

clift_status clift_executor_run(clift_executor *executor, int queue, int samples,
                                const void *const *inputs, float *const *outputs, clift_error *err)
{
    return clift_executor_run_batch(
        executor, queue, (clift_batch_size){samples, executor->references}, inputs, outputs, err);
}

#include "graph/executor.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/team.h"
#include "graph/op.h"

typedef struct {
    clift_queue *handle;
    bool busy;
} pooled_queue;

struct clift_executor {
    const clift_backend *backend;
    clift_plan plan;
    clift_schedule schedule;
    clift_kernels *kernels;
    clift_stopwatch *stopwatch; /* usually null */

    pooled_queue *queues;
    pthread_mutex_t lock;
    pthread_cond_t queue_freed;
    clift_team **teams; /* by worker */
    int team_size;      /* the queues that a worker runs at once */
};

static clift_status open_queues(clift_executor *executor, clift_error *err)
{
    const clift_schedule schedule = executor->schedule;
    clift_status status = CLIFT_OK;

    executor->team_size = CLIFT_MAX(1, schedule.queues / schedule.workers);
    if (!(executor->queues = calloc(schedule.queues, sizeof *executor->queues)) ||
        !(executor->teams = calloc(schedule.workers, sizeof(clift_team *))))
        return clift_out_of_memory(err);
    for (int q = 0; !status && q < schedule.queues; q++)
        status = executor->backend->open_queue(executor->kernels, &executor->queues[q].handle, err);
    for (int worker = 0; !status && worker < schedule.workers; worker++)
        status = clift_team_open(executor->team_size, &executor->teams[worker], err);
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
    *executor = (clift_executor){.backend = backend,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .queue_freed = PTHREAD_COND_INITIALIZER};
    clift_plan *plan = &executor->plan;
    if ((status = clift_plan_make(program, plan, err)) ||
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
        executor->backend->close_queue(executor->queues[q].handle);
    for (int worker = 0; executor->teams && worker < executor->schedule.workers; worker++)
        clift_team_close(executor->teams[worker]);
    free(executor->teams);
    free(executor->queues);
    executor->backend->free_kernels(executor->kernels);
    clift_plan_release(&executor->plan);
    free(executor);
}

clift_schedule clift_executor_schedule(const clift_executor *executor)
{
    return executor->schedule;
}

const clift_plan *clift_executor_plan(const clift_executor *executor)
{
    return &executor->plan;
}

const char *clift_executor_method(const clift_executor *executor, int step)
{
    return executor->backend->method(executor->kernels, step);
}

bool clift_executor_is_chained(const clift_executor *executor, int step)
{
    return executor->backend->is_chained && executor->backend->is_chained(executor->kernels, step);
}

void clift_executor_set_stopwatch(clift_executor *executor, clift_stopwatch *stopwatch)
{
    executor->stopwatch = stopwatch;
}

/* Starts at the caller's own queue, whose memory is in its cache. */
static pooled_queue *take_queue(clift_executor *executor, int own)
{
    const int count = executor->schedule.queues;
    pthread_mutex_lock(&executor->lock);
    for (int tried = 0;; tried++) {
        pooled_queue *queue = &executor->queues[(own + tried) % count];
        if (!queue->busy) {
            queue->busy = true;
            pthread_mutex_unlock(&executor->lock);
            return queue;
        }
        if (tried == count - 1) {
            pthread_cond_wait(&executor->queue_freed, &executor->lock);
            tried = -1;
        }
    }
}

/* A worker's batch. */
typedef struct {
    clift_executor *executor;
    int worker;
    clift_batch_size batch;
    const void *const *inputs;
    float *const *outputs;
    clift_status status;
    clift_error *err;
} batch_run;

/* The part of a batch that runs on one queue. */
typedef struct {
    const batch_run *run;
    clift_queue *queue;
    clift_error err;
} queue_run;

static clift_status launch_step(queue_run *q, const clift_launch *launch)
{
    clift_executor *executor = q->run->executor;
    if (!executor->stopwatch)
        return executor->backend->launch(q->queue, launch, &q->err);

    pthread_mutex_lock(&executor->lock);
    const clift_status status =
        clift_stopwatch_launch(executor->stopwatch, executor->backend, q->queue, launch, &q->err);
    pthread_mutex_unlock(&executor->lock);
    return status;
}

/* Uploads a port's tensors for `references` from `in`, or else downloads them to `out`. */
static clift_status copy_port(queue_run *q, clift_value value, clift_span references,
                              const char *in, char *out)
{
    const clift_executor *executor = q->run->executor;
    const clift_backend *backend = executor->backend;
    const clift_plan *plan = &executor->plan;
    const clift_batch_size capacity = executor->schedule.batch;
    const size_t bytes = plan->places[value].bytes * q->run->batch.samples;
    const int together = backend->separates_references ? 1 : references.end - references.begin;
    clift_status status = CLIFT_OK;

    for (int r = references.begin; !status && r < references.end; r += together) {
        const size_t offset =
            backend->separates_references
                ? clift_separate_offset(plan, capacity.samples, value, r - references.begin)
                : clift_arena_offset(plan, capacity, value);
        status =
            out ? backend->download(q->queue, offset, out + r * bytes, together * bytes, &q->err)
                : backend->upload(q->queue, offset, in + r * bytes, together * bytes, &q->err);
    }
    return status;
}

/* Outside the reference stage, `references` is [0, 1). */
static clift_status run_stage(queue_run *q, clift_stage stage, clift_span references)
{
    const clift_executor *executor = q->run->executor;
    const clift_plan *plan = &executor->plan;
    const clift_batch_size size = {q->run->batch.samples, references.end - references.begin};
    clift_status status = CLIFT_OK;

    for (int i = 0; !status && i < plan->graph->input_count; i++) {
        const clift_port *port = &plan->graph->inputs[i];
        if (port->value != CLIFT_NO_VALUE && port->stage == stage)
            status = copy_port(q, port->value, references, q->run->inputs[i], NULL);
    }
    for (int s = 0; !status && s < plan->step_count; s++) {
        const clift_launch launch = {s, plan->steps[s].rows, size, references.begin == 0};
        if (plan->steps[s].stage == stage && !clift_span_empty(launch.rows))
            status = launch_step(q, &launch);
    }
    return status;
}

static clift_status download(queue_run *q, bool per_reference, clift_span references)
{
    const clift_plan *plan = &q->run->executor->plan;
    clift_status status = CLIFT_OK;

    for (int i = 0; !status && i < plan->graph->output_count; i++) {
        const clift_value value = plan->graph->outputs[i].value;
        if (q->run->outputs[i] && plan->places[value].per_reference == per_reference)
            status = copy_port(q, value, references, NULL, (char *)q->run->outputs[i]);
    }
    return status;
}

static clift_status run_stages(queue_run *q, clift_span references)
{
    const int group = q->run->executor->schedule.batch.references;
    const clift_span once = {0, 1};

    clift_status status = run_stage(q, CLIFT_STAGE_SAMPLE, once);
    for (int first = references.begin; !status && first < references.end; first += group) {
        const clift_span some = {first, CLIFT_MIN(first + group, references.end)};
        if (!(status = run_stage(q, CLIFT_STAGE_REFERENCE, some)))
            status = download(q, true, some);
    }
    if (!status && references.begin == 0 && !(status = run_stage(q, CLIFT_STAGE_FINISH, once)))
        status = download(q, false, once);

    /* Even after a failure, nothing may still be using the caller's memory. */
    clift_error later;
    const clift_status waited =
        q->run->executor->backend->wait(q->queue, status ? &later : &q->err);
    return status ? status : waited;
}

/* Each member of a team repeats the sample stage, so that it never waits for another. */
static void run_on_queue(void *context, int member)
{
    batch_run *run = context;
    clift_executor *executor = run->executor;
    const int each = CLIFT_CEIL_DIV(run->batch.references, executor->team_size);
    const clift_span references = {member * each,
                                   CLIFT_MIN((member + 1) * each, run->batch.references)};

    if (member > 0 && clift_span_empty(references))
        return;
    pooled_queue *queue = take_queue(executor, run->worker * executor->team_size + member);
    queue_run q = {.run = run, .queue = queue->handle};
    const clift_status status = run_stages(&q, references);

    pthread_mutex_lock(&executor->lock);
    if (status && !run->status) {
        run->status = status;
        *run->err = q.err;
    }
    queue->busy = false;
    pthread_cond_signal(&executor->queue_freed);
    pthread_mutex_unlock(&executor->lock);
}

clift_status clift_executor_run(clift_executor *executor, int worker, clift_batch_size batch,
                                const void *const *inputs, float *const *outputs, clift_error *err)
{
    batch_run run = {executor, worker, batch, inputs, outputs, CLIFT_OK, err};
    clift_team_run(executor->teams[worker], run_on_queue, &run);
    return run.status;
}

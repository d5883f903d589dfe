#include "cuda/queue.h"

#include <stdlib.h>

#include "cuda/launches.h"

enum {
    STAGED_REFERENCES = 32, /* with more, a queue waits now and then to reuse its pinned memory */
    MOST_DELIVERIES = 16
};

/* A download that has yet to go from pinned memory to its caller. */
typedef struct {
    void *to;
    const char *from;
    size_t bytes;
} delivery;

typedef struct {
    const clift_cuda_kernels *kernels;
    const clift_gpu *gpu;
    CUstream stream;
    CUevent finished;
    clift_cuda_libraries libraries;
    char *buffers[CLIFT_CUDA_BUFFERS];
    char *pinned; /* only copies from and to pinned memory overlap other work */
    size_t pinned_bytes, pinned_used;
    delivery deliveries[MOST_DELIVERIES];
    int delivery_count;
} cuda_queue;

/* Enough for all the copies of a batch. */
static size_t staging_bytes(const clift_cuda_kernels *kernels)
{
    const clift_graph *graph = kernels->plan->graph;
    const clift_place *places = kernels->plan->places;
    const int group = kernels->capacity.references, staged = CLIFT_MAX(group, STAGED_REFERENCES);
    size_t bytes = 0;
    for (const clift_port *in = graph->inputs; in < graph->inputs + graph->input_count; in++)
        if (in->value != CLIFT_NO_VALUE)
            bytes += places[in->value].bytes * (in->stage == CLIFT_STAGE_REFERENCE ? staged : 1);
    for (const clift_port *out = graph->outputs; out < graph->outputs + graph->output_count; out++)
        bytes += places[out->value].bytes * (places[out->value].per_reference ? group : 1);
    return bytes * kernels->capacity.samples;
}

static clift_status open_stream(cuda_queue *queue, clift_error *err)
{
    const clift_nvidia *nv = &queue->gpu->nv;
    CUstream stream;
    CUevent event;
    void *pinned;
    clift_status status;

    if ((status = CLIFT_DRIVER(nv, err, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)))
        return status;
    queue->stream = stream;
    /* Waiting on a stream would spin, on a core that another worker could use. */
    if ((status = CLIFT_DRIVER(nv, err, cuEventCreate, &event,
                               CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)))
        return status;
    queue->finished = event;
    if ((status = CLIFT_DRIVER(nv, err, cuMemHostAlloc, &pinned, queue->pinned_bytes, 0)))
        return status;
    queue->pinned = pinned;
    return CLIFT_OK;
}

clift_status clift_cuda_open_queue(const clift_kernels *kernels, clift_queue **out,
                                   clift_error *err)
{
    const clift_cuda_kernels *shared = kernels;
    cuda_queue *queue = calloc(1, sizeof *queue);
    clift_status status;

    if (!(*out = queue))
        return clift_out_of_memory(err);
    queue->kernels = shared;
    queue->gpu = shared->gpu;
    queue->pinned_bytes = staging_bytes(shared);
    if ((status = clift_gpu_enter(queue->gpu, err)) || (status = open_stream(queue, err)))
        return status;
    for (int b = 0; b < CLIFT_CUDA_BUFFERS; b++)
        if ((status =
                 clift_gpu_allocate(queue->gpu, shared->buffer_bytes[b], &queue->buffers[b], err)))
            return status;
    queue->libraries = (clift_cuda_libraries){queue->gpu, .stream = queue->stream};
    for (int s = 0; !status && s < shared->step_count; s++)
        status =
            clift_cuda_libraries_open(&queue->libraries, shared->steps[s].product.library, err);
    return status;
}

void clift_cuda_close_queue(clift_queue *handle)
{
    cuda_queue *queue = handle;
    if (!queue)
        return;
    const clift_nvidia *nv = &queue->gpu->nv;
    nv->cuCtxSetCurrent(queue->gpu->context);
    if (queue->stream)
        nv->cuStreamSynchronize(queue->stream); /* a failed wait may have left work behind */
    clift_cuda_libraries_release(&queue->libraries);
    for (int b = 0; b < CLIFT_CUDA_BUFFERS; b++)
        clift_gpu_free(queue->gpu, queue->buffers[b]);
    if (queue->pinned)
        nv->cuMemFreeHost(queue->pinned);
    if (queue->finished)
        nv->cuEventDestroy(queue->finished);
    if (queue->stream)
        nv->cuStreamDestroy(queue->stream);
    free(queue);
}

clift_status clift_cuda_wait(clift_queue *handle, clift_error *err)
{
    cuda_queue *queue = handle;
    const clift_nvidia *nv = &queue->gpu->nv;
    const int count = queue->delivery_count;
    clift_status status;

    queue->delivery_count = 0;
    if ((status = clift_gpu_enter(queue->gpu, err)) ||
        (status = CLIFT_DRIVER(nv, err, cuEventRecord, queue->finished, queue->stream)) ||
        (status = CLIFT_DRIVER(nv, err, cuEventSynchronize, queue->finished)))
        return status;
    for (const delivery *d = queue->deliveries; d < queue->deliveries + count; d++)
        memcpy(d->to, d->from, d->bytes);
    queue->pinned_used = 0;
    return CLIFT_OK;
}

/* Pinned memory for one copy, which stays as it is until the next wait. */
static clift_status take_pinned(cuda_queue *queue, size_t bytes, char **out, clift_error *err)
{
    if (bytes > queue->pinned_bytes)
        return clift_fail(err, CLIFT_EINVAL, "a copy exceeds a batch's inputs and outputs");
    const bool full = queue->pinned_used + bytes > queue->pinned_bytes ||
                      queue->delivery_count == MOST_DELIVERIES;
    const clift_status status =
        full ? clift_cuda_wait(queue, err) : clift_gpu_enter(queue->gpu, err);
    if (status)
        return status;
    *out = queue->pinned + queue->pinned_used;
    queue->pinned_used += bytes;
    return CLIFT_OK;
}

static CUdeviceptr in_arena(const cuda_queue *queue, size_t offset)
{
    return (CUdeviceptr)queue->buffers[CLIFT_CUDA_ARENA] + offset;
}

clift_status clift_cuda_upload(clift_queue *handle, size_t offset, const void *from, size_t bytes,
                               clift_error *err)
{
    cuda_queue *queue = handle;
    char *pinned;
    clift_status status;

    if (bytes == 0) /* an input that nothing reads */
        return CLIFT_OK;
    if ((status = take_pinned(queue, bytes, &pinned, err)))
        return status;
    memcpy(pinned, from, bytes);
    return CLIFT_DRIVER(&queue->gpu->nv, err, cuMemcpyHtoDAsync, in_arena(queue, offset), pinned,
                        bytes, queue->stream);
}

clift_status clift_cuda_download(clift_queue *handle, size_t offset, void *to, size_t bytes,
                                 clift_error *err)
{
    cuda_queue *queue = handle;
    char *pinned;
    clift_status status;

    if ((status = take_pinned(queue, bytes, &pinned, err)) ||
        (status = CLIFT_DRIVER(&queue->gpu->nv, err, cuMemcpyDtoHAsync, pinned,
                               in_arena(queue, offset), bytes, queue->stream)))
        return status;
    queue->deliveries[queue->delivery_count++] = (delivery){to, pinned, bytes};
    return CLIFT_OK;
}

clift_status clift_cuda_launch_step(clift_queue *handle, const clift_launch *launch,
                                    clift_error *err)
{
    const cuda_queue *queue = handle;
    clift_cuda_launch where = {
        .rows = launch->rows, .batch = launch->batch, .first_reference = launch->first_references};
    const clift_status status = clift_gpu_enter(queue->gpu, err);

    memcpy(where.buffers, queue->buffers, sizeof where.buffers);
    return status ? status
                  : clift_cuda_run_step(&queue->libraries, &queue->kernels->steps[launch->step],
                                        where, err);
}

/* Chooses the batch size and the number of queues.
 *
 * DeepSHAP's batch is many samples and one reference of each. The samples' pass and every
 * reference's pass then make library calls of one shape, so the rescale rule compares values that
 * were rounded alike; and references add up in their order. Mutations need neither, and are small,
 * so a batch takes many of each sample. */
#include "base/cores.h"
#include "cuda/lowering.h"

enum {
    MOST_QUEUES = 3,     /* one computes while one uploads and one downloads */
    MOST_SAMPLES = 1024, /* more would only coarsen progress */
    /* A batch's largest tensor. This keeps a GPU busy, and is far below cuDNN's 2^31 elements. */
    MOST_CELLS = 1 << 26,
    /* The same for the mutations of a small batch, which are grouped until they reach it. */
    GROUP_CELLS = 1 << 24,
    MOST_GROUPED = 4096,
    /* Beside the arena: a prologue's result, the product, and a workspace that holds both. */
    TEMPORARIES = 4,
    QUEUE_OVERHEAD = 128 << 20 /* bytes, for the libraries' handles and the code that they load */
};

/* In host memory: one worker's batch, and those of all workers. */
static const size_t MOST_BATCH_BYTES = (size_t)1 << 30, MOST_HOST_BYTES = (size_t)4 << 30;

typedef struct {
    size_t largest_bytes;                /* of any tensor of one sample */
    size_t largest_reference_bytes;      /* the same in the reference stage */
    size_t fallback_bytes[CLIFT_STAGES]; /* of temporaries, should cuBLAS replace another method */
    size_t weight_bytes, largest_weight_bytes;
} demand;

/* The guard or cuDNN may send a layer to cuBLAS after the batch is chosen, so that must fit too. */
static size_t fallback_bytes(const clift_plan *plan, const clift_step *step)
{
    const clift_cuda_policy cublas = {.forced = CLIFT_CUDA_CUBLAS};
    clift_cuda_step lowered;
    clift_error ignored;

    if (clift_span_empty(step->rows) ||
        clift_cuda_plan_step(&cublas, plan, (clift_batch_size){1, 1}, step, &lowered, &ignored))
        return 0;
    return lowered.prologue.instructions[0].out.bytes + lowered.product.y.bytes;
}

/* Tables and constants go to the device as they are. Only a first op's weights may be packed. */
static size_t weight_bytes(const clift_plan *plan, const clift_step *step, size_t packed_bytes)
{
    size_t bytes = packed_bytes;
    for (int n = 0; n < step->count; n++) {
        const clift_node *node = &plan->graph->nodes[step->values[n]];
        bytes += clift_constant_bytes(node->bias) +
                 (n == 0 && packed_bytes ? 0 : clift_constant_bytes(node->weights));
    }
    return bytes;
}

static clift_status add_step(const clift_cuda_policy *policy, const clift_plan *plan,
                             const clift_step *step, demand *total, clift_error *err)
{
    const clift_node *first = &plan->graph->nodes[step->values[0]];
    clift_cuda_step lowered = {0};
    const clift_cuda_product *product = &lowered.product;
    clift_status status = CLIFT_OK;

    if (!clift_span_empty(step->rows))
        status = clift_cuda_plan_step(policy, plan, (clift_batch_size){1, 1}, step, &lowered, err);
    const size_t largest = CLIFT_MAX(clift_cells(first->shape) * sizeof(float),
                                     CLIFT_MAX(product->x.bytes, product->y.bytes));
    total->largest_bytes = CLIFT_MAX(total->largest_bytes, largest);
    if (step->stage == CLIFT_STAGE_REFERENCE)
        total->largest_reference_bytes = CLIFT_MAX(total->largest_reference_bytes, largest);
    const size_t fallback = fallback_bytes(plan, step);
    total->fallback_bytes[step->stage] = CLIFT_MAX(total->fallback_bytes[step->stage], fallback);
    total->weight_bytes += weight_bytes(plan, step, product->weight_bytes);
    total->largest_weight_bytes = CLIFT_MAX(total->largest_weight_bytes, product->weight_bytes);
    return status;
}

static size_t bytes_needed(const clift_plan *plan, demand d, clift_schedule schedule)
{
    const size_t arena = clift_arena_bytes(plan, schedule.batch);
    const size_t references = schedule.batch.references;
    size_t each = TEMPORARIES * CLIFT_MAX(d.largest_bytes, d.largest_reference_bytes * references);

    for (clift_stage stage = 0; stage < CLIFT_STAGES; stage++)
        each = CLIFT_MAX(each, d.fallback_bytes[stage] *
                                   (stage == CLIFT_STAGE_REFERENCE ? references : 1));
    const size_t temporaries = each * schedule.batch.samples + d.largest_weight_bytes;
    return d.weight_bytes + schedule.queues * (arena + temporaries + QUEUE_OVERHEAD);
}

/* In even groups, each of whose tensors is no larger than the samples' own, or than `cells`. */
static int references_at_once(demand d, int references, int samples, size_t cells)
{
    if (!d.largest_reference_bytes || references < 1)
        return 1;
    const size_t bytes = CLIFT_MAX(d.largest_bytes, cells * sizeof(float) / samples);
    const int most = (int)CLIFT_MIN(bytes / d.largest_reference_bytes, MOST_GROUPED);
    return CLIFT_CEIL_DIV(references, CLIFT_CEIL_DIV(references, most));
}

static clift_schedule fit_to_job(clift_workload workload, int threads, int most_queues,
                                 int most_samples)
{
    const size_t samples = CLIFT_MAX(workload.samples, 1);
    const size_t batches = CLIFT_CEIL_DIV(samples, most_samples);
    const size_t queues = CLIFT_MIN(batches, (size_t)most_queues);
    /* A batch costs the same however full it is, so a job of a few divides its samples evenly. */
    const bool divides = batches == queues && !workload.batch;
    const size_t share = CLIFT_CEIL_DIV(samples, batches) * CLIFT_MAX(1, workload.copies);
    const size_t size = divides ? CLIFT_MIN(share, (size_t)most_samples) : (size_t)most_samples;
    const size_t affordable = CLIFT_MAX(queues, MOST_HOST_BYTES / (size * workload.host_bytes + 1));
    const size_t workers = CLIFT_MIN(CLIFT_MIN(batches, (size_t)threads), affordable);
    return (clift_schedule){(int)queues, {(int)size, 1}, (int)workers};
}

static clift_status no_room(clift_workload workload, size_t needed, size_t free_bytes,
                            size_t total_bytes, clift_error *err)
{
    clift_error_set(err,
                    "%zu MiB are needed, and %zu of %zu are free; end other jobs on it (see "
                    "nvidia-smi), or choose another by setting `device` to cuda:N",
                    CLIFT_CEIL_DIV(needed, 1 << 20), free_bytes >> 20, total_bytes >> 20);
    if (workload.batch > 1)
        return clift_wrap(
            err, CLIFT_EDEVICE,
            "the GPU's memory is too little for batches of %d samples, as this run began with",
            workload.batch);
    return clift_wrap(err, CLIFT_EDEVICE, "the GPU's memory is exhausted by a single sample");
}

/* Batches shrink by halves, so that a small change in free memory seldom changes a result's last
 * bits. One of a given size never shrinks. */
clift_status clift_cuda_schedule(clift_device *device, const clift_plan *plan,
                                 clift_workload workload, clift_schedule *schedule,
                                 clift_error *err)
{
    const clift_gpu *gpu = (clift_gpu *)device;
    int queues = device->threads > 0 ? CLIFT_MIN(device->threads, MOST_QUEUES) : MOST_QUEUES;
    const int on_cores = clift_thread_count(device->threads), threads = CLIFT_MAX(on_cores, queues);
    int samples = workload.batch ? workload.batch : MOST_SAMPLES;
    const int groupable = clift_sums_over_references(plan->graph) ? 1 : workload.references;
    size_t free_bytes, total_bytes;
    const clift_cuda_policy policy = clift_cuda_policy_for(gpu, plan);
    demand d = {0};
    clift_status status = clift_gpu_enter(gpu, err);

    for (int s = 0; !status && s < plan->step_count; s++)
        status = add_step(&policy, plan, &plan->steps[s], &d, err);
    if (status || (status = CLIFT_DRIVER(&gpu->nv, err, cuMemGetInfo, &free_bytes, &total_bytes)))
        return status;
    while (!workload.batch && samples > 1 &&
           (samples * d.largest_bytes > MOST_CELLS * sizeof(float) ||
            samples * workload.host_bytes > MOST_BATCH_BYTES))
        samples /= 2;
    if (samples < 1 || samples > MOST_SAMPLES ||
        samples * (d.largest_bytes / sizeof(float)) > INT32_MAX)
        return clift_fail(err, CLIFT_EINVAL,
                          "a GPU cannot take this model in batches of %d samples", samples);

    for (size_t group_cells = GROUP_CELLS;;) {
        *schedule = fit_to_job(workload, threads, queues, samples);
        schedule->batch.references =
            references_at_once(d, groupable, schedule->batch.samples, group_cells);
        const size_t needed = bytes_needed(plan, d, *schedule) * (1 + workload.others);
        if (needed <= free_bytes)
            return CLIFT_OK;
        if (samples > 1 && !workload.batch)
            samples /= 2;
        else if (queues > 1)
            queues--;
        else if ((group_cells /= 2) == 0)
            return no_room(workload, needed, free_bytes, total_bytes, err);
    }
}

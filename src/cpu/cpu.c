/* The CPU back end. It is fast because it multiplies less, and keeps its work in cache:
 *
 *   kernels/sparse.h   skips the zeros around ReLUs; conv/sparse.c and product.c decide when
 *   conv/winograd.c    halves the dense work, except where a max pool needs equal windows to tie
 *   conv/split.c       lets those two serve a long window with few filters
 *   conv/integers.c    multiplies 16-bit integers in `fast` precision
 *   fused_epilogue.c   applies the residual, ReLU and slopes to a few positions at a time
 *   chain.c            runs several layers in turn on a block of positions
 *   matmul.c           gives attention to the dense kernels
 *   schedule.c         divides the work among threads
 *
 * An op without a kernel runs its scalar definition, which is slow on large tensors. That holds for
 * logarithms, floors, sines, powers other than 2, 3 and -1, log-sum-exp, resampling across
 * channels, average pooling's multipliers, and a softmax over more than 8,192 channels or 512
 * columns. A recurrent layer runs one sample at a time, so beyond about 256 LSTM units it waits for
 * its weights, which no longer fit in the L2 cache. */
#include "cpu/cpu.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cores.h"
#include "base/team.h"
#include "cpu/blas.h"
#include "cpu/chain.h"
#include "cpu/memory.h"
#include "cpu/schedule.h"

typedef struct {
    clift_device base;
    const clift_cpu_isa *isa;
} cpu_device;

typedef struct {
    size_t arena_bytes, reference_bytes, scratch_bytes;
    int members; /* threads that share each queue's steps */
    int step_count;
    clift_cpu_chain *chains; /* by their first step */
    clift_cpu_step steps[];
} cpu_kernels;

/* How many slices of a reference's rows are taken. Each has a cache line to itself. */
typedef struct {
    alignas(64) atomic_int taken;
} slice_count;

typedef struct {
    const cpu_kernels *kernels;
    char *arena, *scratch; /* scratch for each member */
    clift_team *team;
    slice_count *slices; /* by reference, of which there are no more than members */
    int waiting;
    clift_launch launches[]; /* that are waiting, or else the one that is under way */
} cpu_queue;

static void cpu_close(clift_device *device)
{
    free(device);
}

static clift_status cpu_peak_flops(clift_device *device, double *flops, clift_error *err)
{
    return clift_cpu_peak_flops(device->threads, flops, err);
}

static clift_status cpu_schedule(clift_device *device, const clift_plan *plan,
                                 clift_workload workload, clift_schedule *schedule,
                                 clift_error *err)
{
    return clift_cpu_schedule(device, ((cpu_device *)device)->isa, plan, workload, schedule, err);
}

static clift_status cpu_prepare(clift_device *device, const clift_plan *plan,
                                clift_schedule schedule, clift_kernels **out, clift_error *err)
{
    const cpu_device *cpu = (cpu_device *)device;
    cpu_kernels *kernels = calloc(1, sizeof *kernels + plan->step_count * sizeof(clift_cpu_step));
    clift_status status = CLIFT_OK;

    if (!(*out = kernels) ||
        !(kernels->chains = calloc(plan->step_count + 1, sizeof *kernels->chains)))
        return clift_out_of_memory(err);
    kernels->arena_bytes = clift_arena_bytes(plan, schedule.batch);
    kernels->reference_bytes = plan->reference_bytes * schedule.batch.samples;
    kernels->members = CLIFT_MAX(1, cpu->base.threads / schedule.queues);
    kernels->step_count = plan->step_count;
    const clift_cpu_setup setup = {cpu->isa, plan, schedule.batch, kernels->members,
                                   clift_precision_for(plan->graph, device->precision) ==
                                       CLIFT_PRECISION_FAST};
    for (int s = 0; !status && s < plan->step_count; s++) {
        status = clift_cpu_step_prepare(&setup, kernels->steps, s, err);
        kernels->scratch_bytes = CLIFT_MAX(kernels->scratch_bytes, kernels->steps[s].scratch_bytes);
        kernels->chains[s] =
            clift_cpu_chain_at(plan, schedule.batch, kernels->steps, s, kernels->members > 1);
    }
    return status;
}

static void cpu_free_kernels(clift_kernels *handle)
{
    cpu_kernels *kernels = handle;
    if (!kernels)
        return;
    for (int s = 0; s < kernels->step_count; s++)
        clift_cpu_step_release(&kernels->steps[s]);
    free(kernels->chains);
    free(kernels);
}

static const char *cpu_method(const clift_kernels *kernels, int step)
{
    return clift_cpu_step_method(&((const cpu_kernels *)kernels)->steps[step]);
}

static bool cpu_is_chained(const clift_kernels *kernels, int step)
{
    return !((const cpu_kernels *)kernels)->chains[step].count;
}

static clift_status cpu_open_queue(const clift_kernels *handle, clift_queue **out, clift_error *err)
{
    const cpu_kernels *kernels = handle;
    cpu_queue *queue = calloc(1, sizeof *queue + kernels->step_count * sizeof(clift_launch));

    if (!(*out = queue))
        return clift_out_of_memory(err);
    queue->kernels = kernels;
    queue->arena = clift_cpu_allocate(kernels->arena_bytes);
    queue->scratch = clift_cpu_allocate(kernels->scratch_bytes * kernels->members);
    queue->slices = clift_cpu_allocate(sizeof *queue->slices * kernels->members);
    if (!queue->arena || !queue->scratch || !queue->slices)
        return clift_fail(err, CLIFT_ENOMEM,
                          "out of memory: each thread needs %zu MB; lower `threads`",
                          CLIFT_CEIL_DIV(kernels->arena_bytes, 1000000));
    return clift_team_open(kernels->members, &queue->team, err);
}

static void cpu_close_queue(clift_queue *handle)
{
    cpu_queue *queue = handle;
    if (!queue)
        return;
    clift_team_close(queue->team);
    free(queue->slices);
    free(queue->scratch);
    free(queue->arena);
    free(queue);
}

static void run_reference(const cpu_queue *queue, const clift_launch *launch, int member,
                          int reference, clift_slice slice)
{
    const clift_cpu_instance instance = {
        .arena = queue->arena,
        .scratch = queue->scratch + member * queue->kernels->scratch_bytes,
        .samples = launch->batch.samples,
        .reference_offset = reference * queue->kernels->reference_bytes,
        .first_reference = launch->first_references && reference == 0};
    clift_cpu_chain_run(&queue->kernels->chains[launch->step], &instance, launch->rows, slice);
}

static void run_own_reference(void *context, int member)
{
    const cpu_queue *queue = context;
    for (int i = 0; i < queue->waiting; i++)
        run_reference(queue, &queue->launches[i], member, member, (clift_slice){0, 1});
}

/* With a reference for each member, launches wait until something needs their results. Each member
 * then runs them all without a barrier. */
static void run_waiting(cpu_queue *queue)
{
    if (queue->waiting)
        clift_team_run(queue->team, run_own_reference, queue);
    queue->waiting = 0;
}

/* Otherwise the members share one step. Each begins with a reference that is in its cache. */
static void run_slices(void *context, int member)
{
    enum { SLICES_PER_MEMBER = 8 };
    const cpu_queue *queue = context;
    const int references = queue->launches->batch.references;
    const int slices = SLICES_PER_MEMBER * CLIFT_CEIL_DIV(queue->kernels->members, references);

    for (int turn = 0; turn < references; turn++) {
        const int reference = (member + turn) % references;
        atomic_int *taken = &queue->slices[reference].taken;
        for (int slice; *taken < slices && (slice = (*taken)++) < slices;)
            run_reference(queue, queue->launches, member, reference, (clift_slice){slice, slices});
    }
}

static clift_status cpu_launch(clift_queue *handle, const clift_launch *launch, clift_error *err)
{
    (void)err;
    cpu_queue *queue = handle;
    const cpu_kernels *kernels = queue->kernels;
    const bool is_serial =
        kernels->members == 1 ||
        kernels->steps[launch->step].nodes[0].node->op->role == CLIFT_ACCUMULATES;
    if (cpu_is_chained(kernels, launch->step))
        return CLIFT_OK;
    if (!is_serial && launch->batch.references == kernels->members) {
        if (queue->waiting == kernels->step_count) /* a stopwatch repeats launches */
            run_waiting(queue);
        queue->launches[queue->waiting++] = *launch;
        return CLIFT_OK;
    }
    run_waiting(queue);
    if (is_serial) {
        for (int reference = 0; reference < launch->batch.references; reference++)
            run_reference(queue, launch, 0, reference, (clift_slice){0, 1});
        return CLIFT_OK;
    }
    *queue->launches = *launch;
    for (int reference = 0; reference < launch->batch.references; reference++)
        queue->slices[reference].taken = 0;
    clift_team_run(queue->team, run_slices, queue);
    return CLIFT_OK;
}

static clift_status cpu_wait(clift_queue *queue, clift_error *err)
{
    (void)err;
    run_waiting(queue);
    return CLIFT_OK;
}

static clift_status cpu_upload(clift_queue *queue, size_t offset, const void *from, size_t bytes,
                               clift_error *err)
{
    (void)err;
    run_waiting(queue);
    memcpy(((cpu_queue *)queue)->arena + offset, from, bytes);
    return CLIFT_OK;
}

static clift_status cpu_download(clift_queue *queue, size_t offset, void *to, size_t bytes,
                                 clift_error *err)
{
    (void)err;
    run_waiting(queue);
    memcpy(to, ((cpu_queue *)queue)->arena + offset, bytes);
    return CLIFT_OK;
}

static const clift_backend cpu_backend = {
    .separates_references = true,
    .close = cpu_close,
    .peak_flops = cpu_peak_flops,
    .schedule = cpu_schedule,
    .prepare = cpu_prepare,
    .free_kernels = cpu_free_kernels,
    .method = cpu_method,
    .is_chained = cpu_is_chained,
    .open_queue = cpu_open_queue,
    .close_queue = cpu_close_queue,
    .upload = cpu_upload,
    .launch = cpu_launch,
    .download = cpu_download,
    .wait = cpu_wait,
};

bool clift_is_cpu(const clift_device *device)
{
    return device->backend == &cpu_backend;
}

clift_status clift_cpu_open(int threads, const char *isa, clift_device **out, clift_error *err)
{
    cpu_device cpu = {.base = {&cpu_backend, .threads = clift_thread_count(threads)}};
    char kernels[64];
    clift_status status;

    *out = NULL;
    if ((status = clift_cpu_isa_find(isa ? isa : getenv(CLIFT_CPU_VARIABLE), &cpu.isa, err)))
        return status;
    if (cpu.isa->lanes)
        snprintf(kernels, sizeof kernels, "%s", cpu.isa->name);
    else
        snprintf(kernels, sizeof kernels, "%s with OpenBLAS %s", cpu.isa->name,
                 clift_blas_kernels());
    if (threads > cpu.base.threads)
        snprintf(cpu.base.name, sizeof cpu.base.name, "cpu (%s, %d of %d threads)", kernels,
                 cpu.base.threads, threads);
    else
        snprintf(cpu.base.name, sizeof cpu.base.name, "cpu (%s, %d thread%s)", kernels,
                 cpu.base.threads, cpu.base.threads == 1 ? "" : "s");

    cpu_device *opened = malloc(sizeof cpu);
    if (!opened)
        return clift_out_of_memory(err);
    *opened = cpu;
    *out = &opened->base;
    return CLIFT_OK;
}

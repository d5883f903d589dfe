#include "cpu/schedule.h"

#include "base/free_memory.h"
#include "base/log.h"
#include "base/text.h"
#include "graph/op.h"

enum {
    SMALL_BYTES =
        32 << 20, /* is taken without asking the system, and kept spare for a job's files */
    THREAD_BYTES = 4 << 20, /* a thread's scratch, and its part of an arena's last huge page */
    HOST_COPIES = 4         /* of a batch's results, as a job averages, compresses and saves them */
};

/* Sequences go one at a time, so that a thread's tensors stay in cache. The last layers of an image
 * network have large weights and few pixels, so a batch shares the cost of fetching them. */
static int choose_samples(const clift_cpu_isa *isa, const clift_plan *plan)
{
    enum { FEWEST_PIXELS = 96, MOST_SAMPLES = 16, MOST_BYTES = 32 << 20 };
    int pixels = FEWEST_PIXELS;
    for (clift_value value = 0; isa->lanes && value < plan->graph->count; value++) {
        const clift_node *node = &plan->graph->nodes[value];
        if (node->op == &clift_op_conv && node->params.window.columns.taps > 1)
            pixels = CLIFT_MIN(pixels, node->shape.rows * node->shape.columns / 4);
    }
    const size_t affordable = CLIFT_MIN(MOST_SAMPLES, MOST_BYTES / plan->sample_bytes);
    return (int)CLIFT_MAX(1, CLIFT_MIN(affordable, (size_t)FEWEST_PIXELS / CLIFT_MAX(pixels, 1)));
}

/* A worker and a queue for each thread, so that none waits for another. With too few samples, spare
 * threads take references. They share the worker's queue if references are summed; mutations, whose
 * steps are too short to divide, get a queue each. A huge prediction has steps long enough for
 * several threads to share at no cost, which saves their arenas. */
static clift_schedule divide(const clift_plan *plan, clift_workload workload, int samples,
                             int threads)
{
    enum { HUGE_ARENA = 512 << 20, SHARING_THREADS = 8 };
    const bool shares = !plan->reference_bytes && plan->sample_bytes > HUGE_ARENA;
    const size_t most = shares ? CLIFT_CEIL_DIV(threads, SHARING_THREADS) : threads;
    const int workers = (int)CLIFT_MAX(1, CLIFT_MIN(most, workload.samples));
    const int team = CLIFT_MAX(1, CLIFT_MIN(threads / workers, workload.references));
    return clift_sums_over_references(plan->graph)
               ? (clift_schedule){workers, {samples, team}, workers}
               : (clift_schedule){workers * team, {samples, 1}, workers};
}

static bool is_first_use(const clift_graph *graph, const clift_node *node)
{
    const clift_node *first = graph->nodes;
    while (first->weights.data != node->weights.data)
        first++;
    return first == node;
}

/* An estimate of the copies that kernels make of weights. Winograd's method turns three or five
 * taps into eight, and a sequence's layers of several taps have a further copy for sparse inputs.
 */
static size_t packed_bytes(const clift_graph *graph)
{
    size_t values = 0;
    for (const clift_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->op == &clift_op_conv && is_first_use(graph, node)) {
            const int taps = node->params.window.rows.taps;
            const int dense = taps == 3 || taps == 5 ? CLIFT_MOST_POINTS : taps;
            const int sparse =
                taps > 1 && node->shape.columns == 1 ? CLIFT_ROUND_UP(taps, CLIFT_SPARSE_TAPS) : 0;
            values += node->weights.count / taps * (dense + sparse);
        }
    return (values + values / 8) * sizeof(float); /* with their padding to panels and pages */
}

static size_t bytes_needed(const clift_plan *plan, clift_workload workload, clift_schedule schedule,
                           size_t weights)
{
    const size_t each_fold = weights + schedule.queues * clift_arena_bytes(plan, schedule.batch);
    return each_fold * (1 + workload.others) +
           HOST_COPIES * workload.host_bytes * schedule.batch.samples * schedule.workers;
}

static clift_name_buffer show_bytes(size_t bytes)
{
    return bytes < 1e9 ? clift_named("%.0f MB", bytes / 1e6) : clift_named("%.2f GB", bytes / 1e9);
}

static clift_status refuse(const clift_plan *plan, clift_workload workload, size_t needed,
                           clift_free_memory memory, clift_error *err)
{
    const bool explains = clift_sums_over_references(plan->graph);
    return clift_fail(
        err, CLIFT_ENOMEM,
        "%s needs %s of memory even for one sample at a time, but only %s is free %s; "
        "ask for more memory, or use %sa shorter input%s",
        explains ? "DeepSHAP" : "the model", show_bytes(needed).text, show_bytes(memory.bytes).text,
        memory.limit, workload.others ? "fewer folds or " : "",
        explains ? ". Mutagenesis needs less" : "");
}

static int arenas(clift_schedule schedule)
{
    return schedule.queues * schedule.batch.references;
}

/* With fewer arenas than threads, the threads share each step, and the results are the same. */
clift_status clift_cpu_schedule(const clift_device *device, const clift_cpu_isa *isa,
                                const clift_plan *plan, clift_workload workload,
                                clift_schedule *schedule, clift_error *err)
{
    const int samples = choose_samples(isa, plan);
    const size_t weights = packed_bytes(plan->graph);
    int threads = device->threads;

    *schedule = divide(plan, workload, samples, threads);
    if (workload.first) {
        while (threads > 1 && arenas(*schedule) > arenas(*workload.first))
            *schedule = divide(plan, workload, samples, --threads);
        return CLIFT_OK;
    }
    const size_t wanted = bytes_needed(plan, workload, *schedule, weights);
    if (wanted < SMALL_BYTES)
        return CLIFT_OK;
    const clift_free_memory memory = clift_find_free_memory();
    const size_t overhead =
        SMALL_BYTES + (THREAD_BYTES + memory.thread_bytes) * threads * (1 + workload.others);
    for (size_t needed;
         (needed = overhead + bytes_needed(plan, workload, *schedule, weights)) > memory.bytes;) {
        if (--threads == 0)
            return refuse(plan, workload, needed, memory, err);
        *schedule = divide(plan, workload, samples, threads);
    }
    if (threads < device->threads)
        clift_log(&device->observer, CLIFT_NOTE,
                  "only %s of memory is free %s, so the threads share %d sample%s at a time, which "
                  "is slower; full speed needs %s",
                  show_bytes(memory.bytes).text, memory.limit, schedule->workers,
                  schedule->workers == 1 ? "" : "s", show_bytes(wanted + overhead).text);
    return CLIFT_OK;
}

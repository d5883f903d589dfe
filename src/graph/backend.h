/* What a device must provide. The executor decides the order of steps and where tensors lie; a back
 * end allocates, copies and computes. Every function but `is_chained` is required. */
#ifndef CLIFT_GRAPH_BACKEND_H
#define CLIFT_GRAPH_BACKEND_H

#include "clift/device.h"
#include "graph/plan.h"

typedef struct clift_backend clift_backend;

/* Opaque: each back end has its own structs for these. */
typedef void clift_kernels; /* a plan's steps, ready to launch; shared by all queues */
typedef void clift_queue;   /* an arena and an ordered stream of work; one thread at a time */

/** The start of every back end's own device struct. */
struct clift_device {
    const clift_backend *backend;
    clift_precision precision;
    int threads;    /* of the host, at most, as clift_thread_count takes them */
    char name[224]; /* for people */
    clift_observer observer;
};

/** The precision that a program runs in, when `asked` is the device's. */
static inline clift_precision clift_precision_for(const clift_graph *program, clift_precision asked)
{
    return program->needs_exact_precision ? CLIFT_PRECISION_EXACT : asked;
}

typedef struct {
    size_t samples;    /* in the whole job */
    int references;    /* for each */
    int batch;         /* a fixed batch size, for results that depend on it; 0 to choose */
    int others;        /* executors like this one that are yet to open, and need memory too */
    size_t host_bytes; /* that a worker holds for each sample of its batch */
    int copies;        /* of each sample, that the caller can use if a batch has room; or 0 */
    /** The schedule of an earlier executor, which counted this one among its others; or null. */
    const struct clift_schedule *first;
} clift_workload;

typedef struct clift_schedule {
    int queues;
    clift_batch_size batch;
    /** Host threads that fill batches and run them. With more workers than queues, they take turns.
     *  With fewer, each worker divides its references among several queues. */
    int workers;
} clift_schedule;

typedef struct {
    int step;
    clift_span rows;        /* the step's, or some of them */
    clift_batch_size batch; /* within the schedule's */
    bool first_references;
} clift_launch;

struct clift_backend {
    bool separates_references; /* its arenas follow clift_separate_offset, not clift_arena_offset */

    void (*close)(clift_device *device);
    /** Finds the most float32 operations a second that the device's multiply-add units can do. */
    clift_status (*peak_flops)(clift_device *device, double *flops, clift_error *err);

    clift_status (*schedule)(clift_device *device, const clift_plan *plan, clift_workload workload,
                             clift_schedule *schedule, clift_error *err);

    /** Once for each plan: choose algorithms and pack weights. Sets *out even on failure. */
    clift_status (*prepare)(clift_device *device, const clift_plan *plan, clift_schedule schedule,
                            clift_kernels **out, clift_error *err);
    void (*free_kernels)(clift_kernels *kernels);
    /** A short name for how a step is computed, which lasts as long as the kernels. */
    const char *(*method)(const clift_kernels *kernels, int step);
    /** Whether a step is computed with the one before it, so that its own launch does nothing. */
    bool (*is_chained)(const clift_kernels *kernels, int step);
    /** Sets *out even on failure. */
    clift_status (*open_queue)(const clift_kernels *kernels, clift_queue **out, clift_error *err);
    void (*close_queue)(clift_queue *queue);

    /* These never allocate, and may return before the work ends: host memory must stay as it is
     * until `wait`, which reports any failure that they did not. */
    clift_status (*upload)(clift_queue *queue, size_t offset, const void *from, size_t bytes,
                           clift_error *err);
    clift_status (*launch)(clift_queue *queue, const clift_launch *launch, clift_error *err);
    clift_status (*download)(clift_queue *queue, size_t offset, void *to, size_t bytes,
                             clift_error *err);
    clift_status (*wait)(clift_queue *queue, clift_error *err);
};

#endif

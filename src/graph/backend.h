/* What a device must provide. The executor owns order and memory layout; a back end owns bytes and
 * arithmetic. Every member is required. */
#ifndef CLIFT_GRAPH_BACKEND_H
#define CLIFT_GRAPH_BACKEND_H

#include "clift/device.h"
#include "graph/plan.h"

typedef struct clift_backend clift_backend;

/* Each back end defines these for itself, behind the pointers that it hands out. */
typedef void clift_kernels; /* a plan's steps, ready to launch; shared by all queues */
typedef void clift_queue;   /* an arena, and work in order; one thread at a time */

/** The start of every back end's own device struct. */
struct clift_device {
    const clift_backend *backend;
    clift_precision precision;
    char name[160]; /* for people */
};

typedef struct {
    size_t samples; /* in the whole job */
    int references; /* for each */
    int batch;      /* samples at once, where the size would change a result's bits; 0 to choose */
    int others;     /* executors like this one that are yet to open, and need memory too */
    size_t host_bytes; /* that a worker holds for each sample of its batch */
} clift_workload;

typedef struct {
    int queues;
    clift_batch_size batch;
    /** Host threads that fill batches and run them. More workers than queues take turns on them.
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
    void (*close)(clift_device *device);
    /** Finds the most float32 operations a second that the device's multiply-add units can do. */
    clift_status (*peak_flops)(clift_device *device, double *flops, clift_error *err);

    /** Inputs and outputs have their plain layout. Any other tensor is the back end's own affair.
     */
    clift_measure *measure;
    clift_status (*schedule)(clift_device *device, const clift_plan *plan, clift_workload workload,
                             clift_schedule *schedule, clift_error *err);

    /** Once for each plan: choose algorithms and pack weights. Sets *out even on failure. */
    clift_status (*prepare)(clift_device *device, const clift_plan *plan, clift_schedule schedule,
                            clift_kernels **out, clift_error *err);
    void (*free_kernels)(clift_kernels *kernels);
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

/** The measure of a back end that keeps every tensor in its plain layout. */
static inline size_t clift_measure_plain(const clift_graph *graph, clift_value value)
{
    return clift_tensor_bytes(graph->nodes[value].shape, graph->nodes[value].type);
}

#endif

/* Lead kernels: for ops that begin a step and need packed weights, scratch memory or tiles of their
 * own. Any other op needs at most a clift_cpu_kernel. */
#ifndef CLIFT_CPU_LEAD_H
#define CLIFT_CPU_LEAD_H

#include "cpu/isa.h"

/** Part number `index` of some work that threads divide into `count` equal parts. */
typedef struct {
    int index, count;
} clift_slice;

static inline clift_span clift_slice_of(clift_slice slice, int tiles)
{
    return (clift_span){(int)((long long)tiles * slice.index / slice.count),
                        (int)((long long)tiles * (slice.index + 1) / slice.count)};
}

typedef struct {
    const clift_cpu_isa *isa;
    const clift_node *node;
    clift_shape in[CLIFT_MAX_ARITY];
    bool one_sample; /* in every launch, so a choice by its values depends on no other sample */
    bool keeps_ties; /* equal windows must give equal outputs, to the bit */
    bool is_fast;    /* its precision */
    int threads;     /* that share a launch; at least 1 */
} clift_lead_task;

typedef struct {
    const float *in[CLIFT_MAX_ARITY]; /* sample after sample */
    int samples;
    clift_span rows;
    clift_slice slice;
    float *scratch;
    clift_prefetch *prefetch; /* null outside a chain */
    /** Takes the results a few rows at a time, while they are still in cache. */
    void (*emit)(void *context, int sample, clift_span rows, const float *values);
    void *context;
} clift_lead_work;

typedef struct {
    /** Sets *state, which must be released even on failure. */
    clift_status (*prepare)(const clift_lead_task *task, void **state, size_t *scratch_floats,
                            clift_error *err);
    void (*run)(const void *state, const clift_lead_work *work);
    void (*release)(void *state);
    /** As a back end's. */
    const char *(*method)(const void *state);
} clift_cpu_lead;

/* cpu/step.c lists these by op. */
extern const clift_cpu_lead clift_cpu_conv_lead, clift_cpu_matmul_lead;

#endif

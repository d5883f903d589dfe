/* Convolution on the CPU. Shapes choose the dense method when a plan is prepared. Where a sparse
 * one might win, each launch samples its own input and takes the cheaper, so the choice follows
 * from a row's values alone and never from timing. */
#ifndef CLIFT_CPU_CONV_CONV_H
#define CLIFT_CPU_CONV_CONV_H

#include "cpu/conv/panels.h"

/** Part number `index` of some work that threads divide into `count` equal parts. */
typedef struct {
    int index, count;
} clift_slice;

static inline clift_span clift_slice_of(clift_slice slice, int tiles)
{
    return (clift_span){(int)((long long)tiles * slice.index / slice.count),
                        (int)((long long)tiles * (slice.index + 1) / slice.count)};
}

/** Results leave a few rows at a time, while they are still in cache. */
typedef void clift_emit(void *context, int sample, clift_span rows, const float *values);

typedef struct {
    const float *x; /* each sample's follows the last's */
    const float
        *mask; /* the same, of one column; outputs where it is zero may be anything finite */
    int samples;
    clift_span rows;
    clift_slice slice;
    float *scratch;
    clift_emit *emit;
    void *context;
} clift_conv_work;

/** What is to be computed. */
typedef struct {
    const clift_cpu_isa *isa;
    clift_conv conv;
    clift_shape in, out;
    bool lone_samples; /* every launch has one; in a batch, a choice would depend on the others */
    bool has_mask;
    bool keeps_ties; /* equal windows must give equal outputs, to the bit */
} clift_conv_task;

typedef struct clift_cpu_conv clift_cpu_conv;
typedef void clift_dense_method(const clift_cpu_conv *conv, const clift_conv_work *work);

struct clift_cpu_conv {
    clift_conv_task task;
    clift_dense_method *run_dense;
    clift_panels dense[CLIFT_WINOGRAD_POINTS]; /* only Winograd has more than the first */
    clift_panels sparse;                       /* masked, if there is a mask; perhaps empty */
    int tile_lines;                            /* of the dense method */
    int *pixel_offsets;
    float *row_bias;
    size_t scratch_floats;
};

/** Release `out` even on failure. */
CLIFT_NODISCARD clift_status clift_cpu_conv_prepare(const clift_conv_task *task,
                                                    clift_cpu_conv *out, clift_error *err);
void clift_cpu_conv_release(clift_cpu_conv *conv);
void clift_cpu_conv_run(const clift_cpu_conv *conv, const clift_conv_work *work);

/** Whether one prepared convolution would serve both. */
bool clift_same_conv_task(const clift_conv_task *a, const clift_conv_task *b);

#endif

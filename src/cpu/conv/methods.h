/* Convolution on the CPU. The dense method is chosen from the shapes, when a plan is prepared.
 * Where the sparse one might be faster, each launch chooses by counting zeros, and never by timing.
 *
 * Each method's `prepare` sets run_dense and dense_name, and raises scratch_floats to its needs. */
#ifndef CLIFT_CPU_CONV_METHODS_H
#define CLIFT_CPU_CONV_METHODS_H

#include <stdatomic.h>

#include "cpu/conv/panels.h"
#include "cpu/lead.h"

typedef struct {
    const clift_cpu_isa *isa;
    clift_conv conv;
    clift_shape in, out; /* with their targets merged into their columns */
    bool has_mask, keeps_ties;
    int threads;
} clift_conv_task;

typedef struct clift_cpu_conv {
    clift_conv_task task;
    void (*run_dense)(const struct clift_cpu_conv *conv, const clift_lead_work *work);
    const char *dense_name;
    atomic_bool ran_dense, ran_sparse;         /* in any launch so far */
    clift_panels dense[CLIFT_WINOGRAD_POINTS]; /* only Winograd has more than the first */
    clift_panels sparse;                       /* masked, if there is a mask; perhaps empty */
    int tile_lines;                            /* of the dense method */
    int *pixel_offsets;
    float *row_bias;
    size_t scratch_floats;
} clift_cpu_conv;

/* Direct: kernels read a sequence in place, without copying its windows. */
bool clift_direct_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_direct_prepare(clift_cpu_conv *conv, clift_error *err);
/** Adds the sparse or masked form, which is a direct one too. */
CLIFT_NODISCARD clift_status clift_sparse_prepare(clift_cpu_conv *conv, clift_error *err);
void clift_sparse_run(const clift_cpu_conv *conv, const clift_lead_work *work);

/* Winograd: half the multiplications for three taps along the rows, and 0.6 for five. */
bool clift_winograd_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_winograd_prepare(clift_cpu_conv *conv, clift_error *err);

/* im2col: windows are copied into a matrix, for one product. It takes any shape. */
CLIFT_NODISCARD clift_status clift_im2col_prepare(clift_cpu_conv *conv, clift_error *err);

/** How many of a sample's `lines`, of `line_pixels` each, make a tile. Large weights get larger
 * tiles, to be fetched less often. */
int clift_tile_lines(const clift_conv_task *task, int lines, int line_pixels);

#endif

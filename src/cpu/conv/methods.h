/* Convolution on the CPU. The dense method is chosen from the shapes, when a plan is prepared.
 * Where the sparse one might be faster, each launch chooses by counting zeros, and never by timing.
 *
 * Each method's `prepare` sets run_dense and dense_name, and raises scratch_floats to its needs. */
#ifndef CLIFT_CPU_CONV_METHODS_H
#define CLIFT_CPU_CONV_METHODS_H

#include <stdatomic.h>

#include "cpu/conv/panels.h"
#include "cpu/conv/phases.h"

typedef struct {
    const clift_cpu_isa *isa;
    clift_conv conv;
    clift_shape in, out;                  /* with their targets merged into their columns */
    bool is_sequence;                     /* so that those columns are only targets */
    bool one_sample, keeps_ties, is_fast; /* as in clift_lead_task */
    int threads;
} clift_conv_task;

typedef struct clift_cpu_conv {
    clift_conv_task task;
    void (*run_dense)(const struct clift_cpu_conv *conv, const clift_lead_work *work);
    const char *dense_name;
    double dense_cost;                     /* its time, over that of direct float32 convolution */
    bool integers;                         /* whether its products are of 16-bit integers */
    atomic_bool ran_dense, ran_sparse;     /* in any launch so far */
    clift_panels dense[CLIFT_MOST_POINTS]; /* only Winograd has more than the first */
    clift_panels sparse;                   /* perhaps empty */
    struct clift_cpu_conv *wide;           /* if the window is split */
    int points;                            /* Winograd's, or 0 */
    int tile_lines;                        /* of the dense method */
    int *pixel_offsets;
    float *row_bias;
    size_t scratch_floats;
} clift_cpu_conv;

/** Chooses and prepares the methods. Sets *out, which must be released even on failure. */
CLIFT_NODISCARD clift_status clift_cpu_conv_open(const clift_conv_task *task, clift_cpu_conv **out,
                                                 clift_error *err);
void clift_cpu_conv_run(const void *state, const clift_lead_work *work);
/** Notes whether zeros were skipped, for the name of the method. */
void clift_record_method(const clift_cpu_conv *conv, bool sparse);

/* Direct: kernels read a sequence in place, without copying its windows. */
bool clift_direct_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_direct_prepare(clift_cpu_conv *conv, clift_error *err);

/* Sparse: a second method, beside the dense one. */
bool clift_sparse_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_sparse_prepare(clift_cpu_conv *conv, clift_error *err);
bool clift_sparse_is_cheaper(const clift_cpu_conv *conv, const clift_lead_work *work);
void clift_sparse_convolve(const clift_cpu_conv *conv, const clift_lead_work *work);

/* Split: a long, narrow convolution as a short, wide one, which then chooses its own method. */
bool clift_split_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_split_prepare(clift_cpu_conv *conv, clift_error *err);

/* Winograd: half the multiplications or fewer, for three or five taps along the rows. */
bool clift_winograd_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_winograd_prepare(clift_cpu_conv *conv, clift_error *err);

/* im2col: windows are copied into a matrix, for one product. It takes any shape. */
CLIFT_NODISCARD clift_status clift_im2col_prepare(clift_cpu_conv *conv, clift_error *err);

enum { CLIFT_MOST_TILE_LINES = 96 };

/** How many of a sample's `lines`, of `line_pixels` each, make a tile. Large weights get larger
 * tiles, to be fetched less often. */
int clift_tile_lines(const clift_conv_task *task, int lines, int line_pixels);

/** Packs [channel][filter] weights for clift_panels_multiply. `bias` may be null. */
CLIFT_NODISCARD clift_status clift_pack_matrix(const clift_cpu_conv *conv, int channels,
                                               const float *weights, const float *bias,
                                               clift_panels *panels, clift_error *err);

#endif

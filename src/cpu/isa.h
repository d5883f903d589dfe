/* The kernels for one instruction set (ISA). */
#ifndef CLIFT_CPU_ISA_H
#define CLIFT_CPU_ISA_H

#include "cpu/prefetch.h"
#include "graph/op.h"

/** The signature of an op's scalar definition, which a kernel replaces. */
typedef void clift_cpu_kernel(const clift_call *call);

/** Sums of integers start from zero rather than a bias, and stay integers in y until their last
 *  channels are added. That run has these scales, which are otherwise null. */
typedef struct {
    const float *pixel_scales, *filter_scales, *bias;
} clift_dequantise;

/** One panel of filters, over pixels whose windows have the same taps in bounds, so that a kernel
 * needs no bounds checks. All steps count floats. */
typedef struct {
    int pixels, taps, channels;
    int filters, panel_filters; /* those that exist, and the packed width */
    const float *x;             /* the first tap of the first pixel */
    ptrdiff_t pixel_step, tap_step;
    const int *pixel_offsets; /* if not null, in place of the step */
    const float *weights;
    ptrdiff_t weight_tap_step;
    clift_floats prefetch; /* such as the next run's weights; perhaps empty */
    const float *bias;     /* padded to the panel; null to add to what y holds */
    float *y;
    ptrdiff_t y_step;
    clift_dequantise dequantise; /* only for integers */
} clift_panel_run;

typedef void clift_panel_kernel(const clift_panel_run *run);

enum { CLIFT_INPUT_NORM = 32700 };

/** Multiplies each pixel by the channels' gains, scales it to that L2 norm, and rounds it to 16-bit
 *  integers. A pair of those takes the place of a float: lane i of two successive vectors. */
typedef struct {
    int pixels, channels;
    const float *x;
    const int *offsets; /* of each pixel in x; null if they follow each other */
    const float *gains; /* padded to whole pairs of vectors, as the results are */
    float *pairs, *scales;
} clift_quantise;

enum { CLIFT_LINE_FLOATS = 16 }; /* in a cache line */

enum { CLIFT_SPARSE_TAPS = 3, CLIFT_MASK_BITS = 64 };

/** The words in one row's mask of nonzero channels. */
static inline int clift_mask_words(int channels)
{
    return CLIFT_CEIL_DIV(channels, CLIFT_MASK_BITS);
}

/** The scratch that the masks of `rows` take, in floats. */
static inline size_t clift_mask_floats(size_t rows, int channels)
{
    return rows * clift_mask_words(channels) * sizeof(uint64_t) / sizeof(float);
}

/** One panel of filters and one mask word of channels, over a phase: rows a dilation apart, of
 *  which output i reads inputs i to i + 2. */
typedef struct {
    int outputs;
    int targets;                /* one, or two adjacent ones */
    int filters, panel_filters; /* those that exist, and the packed width */
    const float *x;
    ptrdiff_t first_input; /* in x; an input may lie outside it if its mask is empty */
    ptrdiff_t x_step, x_target_step;
    const uint64_t *masks; /* as find_nonzero gives them */
    ptrdiff_t mask_step;
    const float *weights; /* [channel][tap][filter] */
    const float *bias;    /* padded to the panel; null to add to what y holds */
    float *y;
    ptrdiff_t y_step, y_target_step;
} clift_sparse_run;

enum { CLIFT_SPARSE_VECTORS = 8 };

/** A product of matrices for that many vectors of filters, from several of the widest panels, and
 *  for one mask word of channels. */
typedef struct {
    int pixels;
    const float *x;
    const uint64_t *masks;
    const float *weights, *bias; /* the bias is null to add to what y holds */
    float *y;
    ptrdiff_t x_step, mask_step, panel_step, y_step;
    bool integers;
    clift_dequantise dequantise;
} clift_sparse_product;

enum { CLIFT_MOST_POINTS = 8 };

/** Winograd's planes are for the points 0 and infinity, then p and -p for some of these pairs.
 *  Their first two and first three both lose little accuracy, unlike the textbook's 1, 2 and 1/2.
 */
static inline double clift_winograd_pair(int pair)
{
    static const double pairs[CLIFT_MOST_POINTS / 2 - 1] = {0.5625, 1.75, 1};
    return pairs[pair];
}

/** From `count` values in each of Winograd's planes to as many in each of some adjacent rows. */
typedef struct {
    const float *planes, *bias;
    ptrdiff_t plane_step;
    float *y;
    int rows, count;
} clift_winograd_outputs;

/** The usual end of a step, in one pass. Any pointer but `values` may be null. With v the value:
 *
 *      v = v * gate + addend;  sums = v;  slopes = ReLU's, from v to `sample`;
 *      v = relu(v) * late_gate + late_addend;  out = v
 *
 *  A gate has one target, which all targets share. With a `base`, v is a change to that, and
 *  relu(v) stands for the change in its ReLU. */
typedef struct {
    clift_shape shape; /* with as many rows as are to be done */
    const float *values, *gate, *addend, *sample, *base, *late_gate, *late_addend;
    float *sums, *slopes, *out;
    bool relu;
} clift_epilogue;

typedef struct {
    const char *name;
    /** Floats in a vector. An ISA with 0 has only the last three kernels, and leaves products of
     *  matrices to OpenBLAS. */
    int lanes;

    /** Vectors run across filters. Weights are [tap][channel][filter]. */
    clift_panel_kernel *wide;
    int wide_panel; /* the most filters in a panel */
    /** For few filters, vectors run across channels: [tap][vector of channels][filter][lane]. */
    clift_panel_kernel *narrow;
    int narrow_panel;

    /** As `wide`, with a pair of integers for each input and weight. They may be used only if the
     *  processor multiplies those faster than floats. */
    bool (*has_fast_integers)(void);
    clift_panel_kernel *wide_integers;
    void (*quantise)(const clift_quantise *quantise);

    /** Sets a bit for each channel that is not zero in some target. Each row starts a new word. */
    void (*find_nonzero)(const float *x, ptrdiff_t row_step, clift_shape shape, uint64_t *masks);
    void (*sparse)(const clift_sparse_run *run);
    void (*sparse_product)(const clift_sparse_product *product);
    int sparse_panel[2]; /* for one target, and for a pair */

    /** From `count` values in a row for each point, where null is zeros, to planes a step apart. */
    void (*to_winograd)(int points, const float *const *rows, float *planes, ptrdiff_t step,
                        int count);
    void (*from_winograd)(int points, const clift_winograd_outputs *outputs);

    void (*epilogue)(const clift_epilogue *epilogue);

    /** Copies a matrix of `rows` x `columns` to its transpose. The steps are between rows. */
    void (*transpose)(const float *from, ptrdiff_t from_step, int rows, int columns, float *to,
                      ptrdiff_t to_step);

    /** A kernel for an op without a lead kernel; null if there is only the definition. */
    clift_cpu_kernel *(*find_kernel)(const clift_graph *graph, const clift_node *node);

    /** Does nothing but multiply and add, in `rounds` of equal length. @return the operations. */
    double (*spin)(long rounds);
} clift_cpu_isa;

extern const clift_cpu_isa clift_cpu_avx512, clift_cpu_avx2, clift_cpu_generic;

/** If the machine cannot run the ISA `name`, this gives the best that it can. */
CLIFT_NODISCARD clift_status clift_cpu_isa_find(const char *name, const clift_cpu_isa **out,
                                                clift_error *err);

/** Measures the float32 operations a second of `threads` threads on the machine's best ISA. */
CLIFT_NODISCARD clift_status clift_cpu_peak_flops(int threads, double *flops, clift_error *err);

#endif

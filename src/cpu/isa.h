/* The kernels for one instruction set (ISA). */
#ifndef CLIFT_CPU_ISA_H
#define CLIFT_CPU_ISA_H

#include "cpu/prefetch.h"
#include "graph/op.h"

/** The signature of an op's scalar definition, which a kernel replaces. */
typedef void clift_cpu_kernel(const clift_call *call);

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
    /* For the sparse kernels, a pixel is one or two adjacent targets, whose outputs are
     * y_target_step apart. */
    int targets;
    ptrdiff_t y_target_step;
    const float *mask; /* [pixel][filter]: only outputs where it is not zero are wanted */
    ptrdiff_t weight_filter_step;
} clift_panel_run;

typedef void clift_panel_kernel(const clift_panel_run *run);

/** The sparse kernel takes windows of at most this many words of 64 channels. */
enum { CLIFT_SPARSE_WORDS = 128 };

enum { CLIFT_WINOGRAD_OUTPUTS = 4, CLIFT_WINOGRAD_POINTS = 6 };
/* F(4,3) and F(2,5) are evaluated at 0, these two with either sign, and infinity. They lose several
 * times less accuracy than the textbook's 1 and 2. */
#define CLIFT_WINOGRAD_A 0.625f
#define CLIFT_WINOGRAD_B 1.5f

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
    /** Skips inputs that are zero. Weights are as for `wide`. */
    clift_panel_kernel *sparse;
    int sparse_panel[2]; /* for one target, and for a pair */
    /** Leaves the outputs that are not wanted as they are. Takes all filters, as narrow panels of
     * one. */
    clift_panel_kernel *masked;
    /** The rows in a tile of those two kernels. Fewer overlap their arithmetic better with the
     *  epilogue's memory traffic; more need fewer calls. */
    int sparse_rows;

    /** Winograd's transforms of `count` values: from six rows, where null is zeros, to six planes
     * that lie a step apart; and from those to two or four adjacent rows. */
    void (*to_winograd)(const float *const *rows, float *planes, ptrdiff_t step, int count);
    void (*from_winograd)(const float *planes, ptrdiff_t step, const float *bias, float *rows,
                          int row_count, int count);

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

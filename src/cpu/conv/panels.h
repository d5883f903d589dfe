/* Weights packed for a kernel, in panels of filters. */
#ifndef CLIFT_CPU_CONV_PANELS_H
#define CLIFT_CPU_CONV_PANELS_H

#include "cpu/isa.h"

/** Starts as {0}. Weights are [panel][tap][channel / depth][filter in panel][channel % depth]. */
typedef struct {
    clift_panel_kernel *kernel;
    int taps, channels, filters;
    int panel_filters, depth;
    ptrdiff_t tap_step, panel_step;
    float *weights, *bias;
    /* Only for integers, where each of the `channels` is a pair: */
    int unpaired;          /* the input's channels */
    float *gains, *scales; /* by those, and by filter */
} clift_panels;

/** Sets the kernel and layout that suit dense input. The sizes must be set. */
void clift_panels_choose_dense(clift_panels *panels, const clift_cpu_isa *isa);

/** The filters in each panel: a multiple of `unit`, up to `most`, in few equal panels. */
int clift_panel_filters(int filters, int unit, int most);

/** Sets the steps of the chosen layout. @return the floats that the weights take. */
size_t clift_panels_lay_out(clift_panels *panels);
/** Copies [tap][channel][filter] weights into that layout. */
void clift_panels_fill(const clift_panels *panels, const float *weights);

/** Does both, in new memory. `bias` may be null. */
CLIFT_NODISCARD clift_status clift_panels_pack(clift_panels *panels, const float *weights,
                                               const float *bias, clift_error *err);
void clift_panels_release(clift_panels *panels);

enum { CLIFT_MOST_INTEGER_CHANNELS = 32 << 10 };

/** Packs a matrix as 16-bit integers, and chooses its layout. Its channels and filters must be set.
 */
CLIFT_NODISCARD clift_status clift_panels_pack_integers(clift_panels *panels,
                                                        const clift_cpu_isa *isa,
                                                        const float *weights, const float *bias,
                                                        clift_error *err);

/** y[pixel] = x[pixel] times the weights, plus the bias. */
typedef struct {
    int pixels;
    const float *x;
    const int *offsets; /* of each pixel in x; null if they follow each other */
    float *y, *scratch;
    const clift_panels *next; /* to be used afterwards, whose first weights are prefetched */
    clift_prefetch *other;    /* what to prefetch instead, if the weights are few; may be null */
    bool may_be_sparse;       /* only if its pixels follow each other */
} clift_product;

/** For panels of one tap. @return whether it skipped zeros. */
bool clift_panels_multiply(const clift_cpu_isa *isa, const clift_panels *panels,
                           clift_product product);
/** The floats of scratch that it needs. Floats that are never sparse need none. */
size_t clift_product_scratch(const clift_panels *panels, int pixels);

#endif

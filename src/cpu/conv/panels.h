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

/** The matrix product of panels of one tap: y[pixel] = x[pixel] times the weights, plus the bias.
 *  @param offsets of each pixel in x; null if they follow each other.
 *  @param next the panels to be used afterwards, whose first weights are prefetched.
 *  @param other what to prefetch instead, if the weights are few; may be null. */
void clift_panels_multiply(const clift_panels *panels, const float *x, const int *offsets,
                           int pixels, float *y, const clift_panels *next, clift_prefetch *other);

#endif

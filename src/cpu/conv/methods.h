/* The ways to convolve. Each `prepare` sets run_dense, and raises scratch_floats to its needs. */
#ifndef CLIFT_CPU_CONV_METHODS_H
#define CLIFT_CPU_CONV_METHODS_H

#include "cpu/conv/conv.h"

/* Direct: kernels read the taps of a sequence where they lie. */
bool clift_direct_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_direct_prepare(clift_cpu_conv *conv, clift_error *err);
/** Adds the sparse or masked form, which is a direct one too. */
CLIFT_NODISCARD clift_status clift_sparse_prepare(clift_cpu_conv *conv, clift_error *err);
void clift_sparse_run(const clift_cpu_conv *conv, const clift_conv_work *work);

/* Winograd: half the multiplications, for three taps along the rows. */
bool clift_winograd_suits(const clift_conv_task *task);
CLIFT_NODISCARD clift_status clift_winograd_prepare(clift_cpu_conv *conv, clift_error *err);

/* Gathered: windows are copied into a matrix, for one product. It suits anything. */
CLIFT_NODISCARD clift_status clift_im2col_prepare(clift_cpu_conv *conv, clift_error *err);

/** How many lines of `line_pixels` make a tile. More pixels repay fetching more weights. */
int clift_tile_lines(const clift_conv_task *task, int line_pixels);

#endif

/* OpenBLAS, which runs on its caller's thread. Convolution uses it on processors without kernels of
 * our own. */
#ifndef CLIFT_CPU_BLAS_H
#define CLIFT_CPU_BLAS_H

#include "graph/graph.h"

/** Reserves the memory that OpenBLAS needs. Call it before any product of matrices. */
CLIFT_NODISCARD clift_status clift_blas_start(clift_error *err);

/** The name of the kernels that OpenBLAS chose. */
const char *clift_blas_kernels(void);

/** The convolution's outputs for `pixels` windows, each gathered into `depth` values of x. */
void clift_blas_product(const clift_conv *conv, int depth, const float *x, int pixels, float *y);

/** Multiplies matrices that fit in cache, `rounds` times. @return the operations. */
double clift_blas_spin(long rounds);

#endif

/* Checking each method on a model's own layers, before it is trusted with them. */
#ifndef CLIFT_CUDA_GUARD_H
#define CLIFT_CUDA_GUARD_H

#include "cuda/context.h"

/** Compares the methods that `policy` gives to the plan's layers with float32 cuBLAS. One that
 *  differs becomes unusable, and a sentence about it is added to `warning`. */
CLIFT_NODISCARD clift_status clift_cuda_guard(const clift_gpu *gpu, const clift_plan *plan,
                                              clift_cuda_policy *policy, clift_error *warning,
                                              clift_error *err);

#endif

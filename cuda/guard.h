/* Checking each method on a model's own layers, before it is trusted with them. */
#ifndef CLIFT_CUDA_GUARD_H
#define CLIFT_CUDA_GUARD_H

#include "cuda/context.h"

/** The most that a layer's split products may differ from float32's, as a relative L2 error. */
#define CLIFT_SPLIT_TOLERANCE 3e-6

/** Compares the methods that `policy` gives to the plan's layers with float32 cuBLAS. One that
 *  differs becomes unusable, and the device's observer is warned. */
CLIFT_NODISCARD clift_status clift_cuda_guard(const clift_gpu *gpu, const clift_plan *plan,
                                              clift_cuda_policy *policy, clift_error *err);

#endif

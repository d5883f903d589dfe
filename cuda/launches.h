/* Launching a lowered step's kernels and library call. */
#ifndef CLIFT_CUDA_LAUNCHES_H
#define CLIFT_CUDA_LAUNCHES_H

#include "cuda/lowering.h"

/** Queues them on the libraries' stream. */
CLIFT_NODISCARD clift_status clift_cuda_run_step(const clift_cuda_libraries *libraries,
                                                 const clift_cuda_step *step,
                                                 clift_cuda_launch where, clift_error *err);

#endif

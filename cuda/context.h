/* An open GPU, and its memory. Pointers to that memory mean nothing on the host. */
#ifndef CLIFT_CUDA_CONTEXT_H
#define CLIFT_CUDA_CONTEXT_H

#include <string.h>

#include "cuda/kernel/instructions.h"
#include "cuda/method.h"
#include "cuda/nvidia.h"
#include "graph/backend.h"

typedef struct {
    clift_device base;
    clift_nvidia nv;
    CUdevice ordinal;
    CUcontext context;
    CUmodule module;
    CUfunction kernels[CLIFT_CUDA_KERNELS];
    int major, minor; /* its compute capability */
    int multiprocessors;
    clift_cuda_policy policy;
    bool in_trial; /* a copy, on which the guard tries one method */
} clift_gpu;

static inline clift_cuda_policy clift_cuda_policy_for(const clift_gpu *gpu, const clift_plan *plan)
{
    clift_cuda_policy policy = gpu->policy;
    policy.precision = clift_precision_for(plan->graph, policy.precision);
    return policy;
}

/** The driver keeps a context for each thread, so every entry to the back end begins with this. */
static inline clift_status clift_gpu_enter(const clift_gpu *gpu, clift_error *err)
{
    return CLIFT_DRIVER(&gpu->nv, err, cuCtxSetCurrent, gpu->context);
}

/** What clift_gpu_copy takes for it. */
static inline size_t clift_constant_bytes(clift_constant constant)
{
    return constant.data ? constant.count * clift_element_bytes(constant.type) : 0;
}

/** Sets *out, to null for no bytes or on failure. */
CLIFT_NODISCARD clift_status clift_gpu_allocate(const clift_gpu *gpu, size_t bytes, char **out,
                                                clift_error *err);
/** Copies a constant to new memory; null data gives null. Free *out even on failure. */
CLIFT_NODISCARD clift_status clift_gpu_copy(const clift_gpu *gpu, clift_constant constant,
                                            const float **out, clift_error *err);
void clift_gpu_free(const clift_gpu *gpu, const void *memory);

CLIFT_NODISCARD clift_status clift_cuda_schedule(clift_device *device, const clift_plan *plan,
                                                 clift_workload workload, clift_schedule *schedule,
                                                 clift_error *err);

#endif

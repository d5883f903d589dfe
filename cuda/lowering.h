/* A step on the GPU is at most three launches: a gather, a library call, and a epilogue that
 * finishes the lead op and runs all the others. */
#ifndef CLIFT_CUDA_LOWERING_H
#define CLIFT_CUDA_LOWERING_H

#include "cuda/libraries.h"

typedef struct {
    clift_cuda_program prologue; /* empty if there is none */
    clift_cuda_conv conv;
    clift_cuda_program epilogue;
} clift_cuda_step;

/** A plan's steps, with their weights on the device. Queues share them, and never change them. */
typedef struct {
    const clift_gpu *gpu;
    const clift_plan *plan;
    clift_batch_size capacity;
    size_t buffer_bytes[CLIFT_CUDA_BUFFERS];
    int step_count;
    clift_cuda_step steps[];
} clift_cuda_kernels;

/** Where `value` lies in the arena. */
clift_cuda_tensor clift_cuda_place(const clift_plan *plan, clift_batch_size capacity,
                                   clift_value value);

CLIFT_NODISCARD clift_status clift_cuda_prepare(clift_device *device, const clift_plan *plan,
                                                clift_schedule schedule, clift_kernels **out,
                                                clift_error *err);
void clift_cuda_free_kernels(clift_kernels *handle);

#endif

/* Lowering turns a step into at most three launches: a prologue that rearranges its input, a
 * product, and an epilogue that finishes the first op and runs all the others. */
#ifndef CLIFT_CUDA_LOWERING_H
#define CLIFT_CUDA_LOWERING_H

#include "cuda/kernel/tensor_cores.h"
#include "cuda/libraries.h"

typedef struct {
    clift_cuda_method method;
    clift_cuda_program prologue; /* empty if there is none */
    clift_cuda_split split;      /* the split method's prologue */
    clift_cuda_product product;
    /* The fused method's launch, in place of a library call. */
    clift_fused_layer fused;
    clift_cuda_kernel fused_kernel;
    clift_cuda_whole_op whole; /* a first op from cuda/lower_whole.c; or all zeros */
    bool skips_epilogue;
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

/** For an op that begins a step and needs a prologue or a product. The queue runs those, and
 *  clift_cuda_free_kernels frees their weights. */
typedef struct {
    /** Fills them in from shapes alone, and points the first instruction at their results. */
    clift_status (*plan)(const clift_cuda_policy *policy, const clift_node *node, clift_span rows,
                         clift_cuda_step *step, clift_error *err);
    /** Packs and uploads the weights. Null to upload them as they are. */
    clift_status (*prepare)(const clift_node *node, const clift_gpu *gpu, clift_cuda_step *step,
                            clift_error *err);
} clift_cuda_lead;

/* For convolutions. cuda/lowering.c lists these by method. */
extern const clift_cuda_lead clift_cuda_library_lead, clift_cuda_split_lead, clift_cuda_fused_lead;

/* For the ops that are computed whole, forward and backward. */
extern const clift_cuda_lead clift_cuda_matmul_lead, clift_cuda_softmax_lead,
    clift_cuda_recurrent_lead;

/** For a step that begins with the sum of each pixel's channels. */
void clift_cuda_plan_channel_sums(clift_cuda_step *step);

/** Gives the step a prologue of one instruction on its first input. @return that instruction. */
clift_cuda_instruction *clift_cuda_add_prologue(clift_cuda_step *step, int opcode,
                                                clift_shape shape);

/** Lowers a step into `out`, without touching the device. */
CLIFT_NODISCARD clift_status clift_cuda_plan_step(const clift_cuda_policy *policy,
                                                  const clift_plan *plan, clift_batch_size capacity,
                                                  const clift_step *step, clift_cuda_step *out,
                                                  clift_error *err);

CLIFT_NODISCARD clift_status clift_cuda_prepare(clift_device *device, const clift_plan *plan,
                                                clift_schedule schedule, clift_kernels **out,
                                                clift_error *err);
void clift_cuda_free_kernels(clift_kernels *handle);
const char *clift_cuda_step_method(const clift_kernels *handle, int number);

#endif

/* How a convolution becomes one call of cuDNN or cuBLAS. Both are given whole, tightly packed
 * tensors; the kernel gathers their input where it must, and the step's epilogue finishes their
 * output.
 */
#ifndef CLIFT_CUDA_LOWER_CONV_H
#define CLIFT_CUDA_LOWER_CONV_H

#include "cuda/context.h"
#include "cuda/kernel/instructions.h"

typedef enum {
    CLIFT_CONV_NONE,
    /* Wide layers. Margins that cuDNN cannot express are first written out. */
    CLIFT_CONV_CUDNN,
    /* Few channels: windows are gathered into patches, which cuBLAS multiplies by the weights. */
    CLIFT_CONV_IM2COL,
    /* Few filters, or one tap: cuBLAS multiplies each pixel by every tap's weights, and the
     * epilogue adds up the products that belong to one window. */
    CLIFT_CONV_TAPS
} clift_conv_method;

typedef struct {
    clift_conv_method method;
    clift_cuda_tensor x, y; /* the library's input and output */
    clift_pool gather;      /* the windows that make `x`, if it lies in CLIFT_CUDA_SCRATCH */
    clift_pool finish;      /* the windows of `y` that the epilogue adds up */
    const float *weights;   /* on the device */
    size_t weight_bytes;
    /* For cuDNN only. */
    clift_pool window; /* with the same margin at both ends */
    cudnnConvolutionFwdAlgo_t algorithm;
    size_t workspace_bytes;
} clift_cuda_conv;

/** Chooses, from shapes alone, how to compute `rows` of a conv node with the input `x`. */
CLIFT_NODISCARD clift_status clift_cuda_conv_plan(const clift_node *node, clift_cuda_tensor x,
                                                  clift_span rows, bool may_use_cudnn,
                                                  clift_cuda_conv *out, clift_error *err);

/** Sets conv->weights, in the order that the method needs. Free them even on failure. */
CLIFT_NODISCARD clift_status clift_cuda_conv_pack(const clift_gpu *gpu, const clift_conv *source,
                                                  int channels, clift_cuda_conv *conv,
                                                  clift_error *err);

static inline size_t clift_conv_weight_count(const clift_conv *conv, int channels)
{
    return (size_t)conv->rows.taps * conv->columns.taps * channels * conv->filters;
}

#endif

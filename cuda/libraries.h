/* Every call that computes with cuDNN or cuBLAS. */
#ifndef CLIFT_CUDA_LIBRARIES_H
#define CLIFT_CUDA_LIBRARIES_H

#include "cuda/lower_conv.h"

/** Handles bound to one stream, which is what makes cuBLAS repeat its results while other streams
 *  run. One thread at a time. */
typedef struct {
    const clift_gpu *gpu;
    CUstream stream;
    int instances; /* in every call */
    /* The rest start as null. */
    cublasHandle_t cublas;
    cudnnHandle_t cudnn;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
} clift_cuda_libraries;

/** Opens the library that `method` needs, unless it is open. Release `libraries` even on failure;
 *  all zeros may be released too. */
CLIFT_NODISCARD clift_status clift_cuda_libraries_open(clift_cuda_libraries *libraries,
                                                       clift_conv_method method, clift_error *err);
void clift_cuda_libraries_release(clift_cuda_libraries *libraries);

/** Sets the algorithm and workspace of a convolution planned for cuDNN, if cuDNN supports it. */
CLIFT_NODISCARD clift_status clift_cudnn_choose(clift_cuda_libraries *libraries,
                                                clift_cuda_conv *conv, bool *supported,
                                                clift_error *err);

/** Queues the library call that makes conv->y from conv->x. */
CLIFT_NODISCARD clift_status clift_cuda_convolve(const clift_cuda_libraries *libraries,
                                                 const clift_cuda_conv *conv, char *const *buffers,
                                                 clift_error *err);

#endif

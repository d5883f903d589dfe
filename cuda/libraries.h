/* Every call that computes with cuDNN or cuBLAS. */
#ifndef CLIFT_CUDA_LIBRARIES_H
#define CLIFT_CUDA_LIBRARIES_H

#include "cuda/context.h"

typedef enum { CLIFT_NO_LIBRARY, CLIFT_USE_CUBLAS, CLIFT_USE_CUDNN } clift_cuda_library;

/** Sums are always float32. */
typedef enum { CLIFT_OPERANDS_FLOAT32, CLIFT_OPERANDS_TF32, CLIFT_OPERANDS_FP16 } clift_operands;

/** One product of a whole, tightly packed tensor with weights: by pixel in cuBLAS, or as a
 *  convolution in cuDNN. */
typedef struct {
    clift_cuda_library library;
    clift_operands operands;
    clift_cuda_tensor x, y;
    const float *weights; /* on the device */
    size_t weight_bytes;
    int instances; /* in every call, so that it has one shape and rounds one way */
    int samples;   /* of a full batch */
    /* For cuDNN only. */
    clift_window window; /* with the same margin at both ends */
    cudnnConvolutionFwdAlgo_t algorithm;
    size_t workspace_bytes;
} clift_cuda_product;

/** Handles bound to one stream, which is what makes cuBLAS repeat its results while other streams
 *  run. One thread at a time. */
typedef struct {
    const clift_gpu *gpu;
    CUstream stream;
    /* The rest start as null. */
    cublasHandle_t cublas;
    cudnnHandle_t cudnn;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
} clift_cuda_libraries;

/** Opens a library, unless it is open. Release `libraries` even on failure;
 *  all zeros may be released too. */
CLIFT_NODISCARD clift_status clift_cuda_libraries_open(clift_cuda_libraries *libraries,
                                                       clift_cuda_library library,
                                                       clift_error *err);
void clift_cuda_libraries_release(clift_cuda_libraries *libraries);

/** Sets the algorithm and workspace of a convolution planned for cuDNN, if cuDNN supports it. */
CLIFT_NODISCARD clift_status clift_cudnn_choose(clift_cuda_libraries *libraries,
                                                clift_cuda_product *product, bool *supported,
                                                clift_error *err);

/** Queues the library call that makes product->y from product->x. */
CLIFT_NODISCARD clift_status clift_cuda_multiply(const clift_cuda_libraries *libraries,
                                                 const clift_cuda_product *product,
                                                 char *const *buffers, clift_error *err);

/** Queues the calls that compute a matmul. `product` gives only their operands and samples. */
CLIFT_NODISCARD clift_status clift_cuda_multiply_matrices(const clift_cuda_libraries *libraries,
                                                          const clift_cuda_product *product,
                                                          const clift_cuda_instruction *op,
                                                          const clift_cuda_launch *launch,
                                                          clift_error *err);

#endif

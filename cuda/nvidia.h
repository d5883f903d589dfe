/* NVIDIA's driver and libraries, opened at run time so that each one that is missing has its own
 * message. NVIDIA's headers give the functions' types and versioned names. */
#ifndef CLIFT_CUDA_NVIDIA_H
#define CLIFT_CUDA_NVIDIA_H

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>

#include "cuda/search.h"

/* clang-format off */
#define CLIFT_DRIVER_FUNCTIONS(X)                                                                  \
    X(cuCtxSetCurrent) X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetName)                   \
    X(cuDevicePrimaryCtxRetain) X(cuDeviceTotalMem)                                                \
    X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord)                      \
    X(cuEventSynchronize) X(cuFuncSetAttribute) X(cuGetErrorName) X(cuInit) X(cuLaunchKernel)      \
    X(cuMemAlloc) X(cuMemFree)                                                                     \
    X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemHostAlloc) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoD)        \
    X(cuMemcpyHtoDAsync) X(cuModuleGetFunction) X(cuModuleLoadData) X(cuModuleUnload)              \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize)

#define CLIFT_CUDNN_FUNCTIONS(X)                                                                   \
    X(cudnnConvolutionForward) X(cudnnCreate) X(cudnnCreateConvolutionDescriptor)                  \
    X(cudnnCreateFilterDescriptor) X(cudnnCreateTensorDescriptor) X(cudnnDestroy)                  \
    X(cudnnDestroyConvolutionDescriptor) X(cudnnDestroyFilterDescriptor)                           \
    X(cudnnDestroyTensorDescriptor) X(cudnnGetConvolutionForwardWorkspaceSize)                     \
    X(cudnnGetCudartVersion) X(cudnnGetErrorString) X(cudnnGetLastErrorString) X(cudnnGetVersion)  \
    X(cudnnSetConvolution2dDescriptor) X(cudnnSetConvolutionMathType)                              \
    X(cudnnSetFilter4dDescriptor) X(cudnnSetStream) X(cudnnSetTensor4dDescriptor)

#define CLIFT_CUBLAS_FUNCTIONS(X)                                                                  \
    X(cublasCreate) X(cublasDestroy) X(cublasGemmEx) X(cublasGetProperty) X(cublasGetStatusName)   \
    X(cublasSetMathMode) X(cublasSetStream) X(cublasSgemm) X(cublasSgemmStridedBatched)
/* clang-format on */

typedef struct {
#define CLIFT_MEMBER(name) __typeof__(name) *(name);
    CLIFT_DRIVER_FUNCTIONS(CLIFT_MEMBER)
    CLIFT_CUDNN_FUNCTIONS(CLIFT_MEMBER)
    CLIFT_CUBLAS_FUNCTIONS(CLIFT_MEMBER)
#undef CLIFT_MEMBER
    int driver_version; /* the newest CUDA that it supports: 1000 major + 10 minor */
} clift_nvidia;

/* The libraries stay loaded: they keep threads and exit handlers of their own. */

/** Fails if the driver is too old for the kernel's images. */
CLIFT_NODISCARD clift_status clift_nvidia_open_driver(clift_nvidia *nv, clift_error *err);
/** cuDNN, and the cuBLAS of the same CUDA release. The driver must be open. */
CLIFT_NODISCARD clift_status clift_nvidia_open_libraries(clift_nvidia *nv, clift_error *err);

/* Each turns the result of `call` into a status, and a failure into its cause and remedy. */

clift_status clift_driver_status(const clift_nvidia *nv, CUresult result, const char *call,
                                 clift_error *err);
clift_status clift_cudnn_status(const clift_nvidia *nv, cudnnStatus_t result, const char *call,
                                clift_error *err);
clift_status clift_cublas_status(const clift_nvidia *nv, cublasStatus_t result, const char *call,
                                 clift_error *err);

/* Each calls `function` from the table and yields a status. */

#define CLIFT_DRIVER(nv, err, function, ...) \
    clift_driver_status((nv), (nv)->function(__VA_ARGS__), #function, (err))
#define CLIFT_CUDNN(nv, err, function, ...) \
    clift_cudnn_status((nv), (nv)->function(__VA_ARGS__), #function, (err))
#define CLIFT_CUBLAS(nv, err, function, ...) \
    clift_cublas_status((nv), (nv)->function(__VA_ARGS__), #function, (err))

#endif

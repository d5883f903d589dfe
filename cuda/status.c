/* What NVIDIA's error codes mean for a user. */
#include <stdio.h>
#include <string.h>

#include "cuda/nvidia.h"

static const char NO_MEMORY[] = "memory is exhausted; end other jobs on this GPU (see nvidia-smi), "
                                "or choose another by setting `device` to cuda:N";
static const char OLD_DRIVER[] = "the NVIDIA driver is too old for this GPU's code; update it";
static const char BUSY[] = "the GPU is reserved for another process; wait for it, or choose "
                           "another by setting `device` to cuda:N";
static const char WRONG_GPU[] = "the library has no code for this GPU; install a release that has";
static const char NO_START[] = "the library cannot start; check with nvidia-smi that the GPU has "
                               "free memory, and that the driver supports the library's CUDA";
static const char BROKEN_CUDNN[] =
    "parts of cuDNN are missing, or come from different releases; name one whole installation "
    "in " CLIFT_CUDA_LIBRARIES_VARIABLE;
static const char UNKNOWN[] = "check the GPU with clift devices and nvidia-smi";

static clift_status report(const char *call, const char *code, const char *meaning,
                           clift_error *err)
{
    return clift_fail(err, CLIFT_EDEVICE, "%s gave %s: %s", call, code, meaning);
}

static const char *driver_meaning(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return NO_MEMORY;
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return OLD_DRIVER;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return BUSY;
    default:
        return UNKNOWN;
    }
}

clift_status clift_driver_status(const clift_nvidia *nv, CUresult result, const char *call,
                                 clift_error *err)
{
    const char *code;
    if (result == CUDA_SUCCESS)
        return CLIFT_OK;
    if (nv->cuGetErrorName(result, &code) != CUDA_SUCCESS)
        code = "an unknown error";
    return report(call, code, driver_meaning(result), err);
}

static const char *cudnn_meaning(cudnnStatus_t result)
{
    switch (result) {
    case CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED:
    case CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED:
        return NO_MEMORY;
    case CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER:
        return OLD_DRIVER;
    case CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH:
        return WRONG_GPU;
    case CUDNN_STATUS_NOT_INITIALIZED:
        return NO_START;
    case CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH:
    case CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED:
    case CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE:
    case CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING:
        return BROKEN_CUDNN;
    default:
        return UNKNOWN;
    }
}

clift_status clift_cudnn_status(const clift_nvidia *nv, cudnnStatus_t result, const char *call,
                                clift_error *err)
{
    if (result == CUDNN_STATUS_SUCCESS)
        return CLIFT_OK;
    char detail[160] = "", code[256];
    nv->cudnnGetLastErrorString(detail, sizeof detail);
    snprintf(code, sizeof code, "%s (%.*s)", nv->cudnnGetErrorString(result),
             (int)strcspn(detail, "\n"), detail);
    return report(call, *detail ? code : nv->cudnnGetErrorString(result), cudnn_meaning(result),
                  err);
}

static const char *cublas_meaning(cublasStatus_t result)
{
    switch (result) {
    case CUBLAS_STATUS_ALLOC_FAILED:
        return NO_MEMORY;
    case CUBLAS_STATUS_ARCH_MISMATCH:
        return WRONG_GPU;
    case CUBLAS_STATUS_NOT_INITIALIZED:
        return NO_START;
    default:
        return UNKNOWN;
    }
}

clift_status clift_cublas_status(const clift_nvidia *nv, cublasStatus_t result, const char *call,
                                 clift_error *err)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return CLIFT_OK;
    return report(call, nv->cublasGetStatusName(result), cublas_meaning(result), err);
}

#include "cuda/context.h"

clift_status clift_gpu_allocate(const clift_gpu *gpu, size_t bytes, char **out, clift_error *err)
{
    CUdeviceptr address = 0;
    *out = NULL;
    const clift_status status =
        bytes ? CLIFT_DRIVER(&gpu->nv, err, cuMemAlloc, &address, bytes) : CLIFT_OK;
    if (!status)
        memcpy(out, &address, sizeof *out);
    return status;
}

clift_status clift_gpu_copy(const clift_gpu *gpu, clift_constant constant, const float **out,
                            clift_error *err)
{
    const size_t bytes = clift_constant_bytes(constant);
    char *memory;
    clift_status status = clift_gpu_allocate(gpu, bytes, &memory, err);

    if (!(*out = (const float *)memory) ||
        (status =
             CLIFT_DRIVER(&gpu->nv, err, cuMemcpyHtoD, (CUdeviceptr)memory, constant.data, bytes)))
        return status;
    /* A copy from ordinary memory may return before it lands, and the queues would not wait. */
    return CLIFT_DRIVER(&gpu->nv, err, cuStreamSynchronize, NULL);
}

void clift_gpu_free(const clift_gpu *gpu, const void *memory)
{
    if (memory)
        gpu->nv.cuMemFree((CUdeviceptr)memory);
}

/* The driver's devices, contexts and allocations. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "simulator.h"

enum { MOST_GPUS = 8 };

struct CUctx_st {
    atomic_bool retained;
};

static atomic_bool started;
static struct CUctx_st primary[MOST_GPUS];
static _Thread_local CUcontext current;

int sim_enter(const char *function)
{
    if (!current)
        sim_violation("%s was called on a thread without a context", function);
    return sim_injected(function);
}

static CUresult on_device(const char *function, CUdevice device)
{
    REQUIRE(started);
    REQUIRE(device >= 0 && device < sim_setting("CLIFT_SIM_GPUS", 1) && device < MOST_GPUS);
    return sim_injected(function);
}

CUresult cuInit(unsigned Flags)
{
    REQUIRE(Flags == 0);
    const CUresult result =
        sim_setting("CLIFT_SIM_GPUS", 1) ? (CUresult)sim_injected(__func__) : CUDA_ERROR_NO_DEVICE;
    started = result == CUDA_SUCCESS;
    return result;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)sim_setting("CLIFT_SIM_DRIVER", CUDA_VERSION);
    return sim_injected(__func__);
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "CUDA error %d", error);
    *pStr = name;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (int)sim_setting("CLIFT_SIM_GPUS", 1);
    return on_device(__func__, 0);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return on_device(__func__, ordinal);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, len, "simulated GPU");
    return on_device(__func__, dev);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    *bytes = sim_total_bytes();
    return on_device(__func__, dev);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    const int capability = sim_capability();
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *pi = capability / 10;
        break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *pi = capability % 10;
        break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *pi = (int)sim_setting("CLIFT_SIM_PROCESSORS", 4);
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        *pi = sim_most_shared_bytes();
        break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        *pi = 2000000;
        break;
    default:
        sim_violation("attribute %d is not simulated", attrib);
    }
    return on_device(__func__, dev);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    const CUresult result = on_device(__func__, dev);
    if (result)
        return result;
    *pctx = &primary[dev];
    primary[dev].retained = true;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    REQUIRE(!ctx || ctx->retained);
    current = ctx;
    return sim_injected(__func__);
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = sim_free_bytes();
    *total = sim_total_bytes();
    return sim_enter(__func__);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    const CUresult result = sim_enter(__func__);
    if (result)
        return result;
    *dptr = (CUdeviceptr)sim_allocate(SIM_DEVICE, bytesize);
    return *dptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    void *memory;
    memcpy(&memory, &dptr, sizeof memory);
    sim_free(SIM_DEVICE, memory);
    return sim_enter(__func__);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    const CUresult result = sim_enter(__func__);
    REQUIRE(Flags == 0);
    if (!result)
        *pp = sim_allocate(SIM_PINNED, bytesize);
    return result;
}

CUresult cuMemFreeHost(void *p)
{
    sim_free(SIM_PINNED, p);
    return sim_enter(__func__);
}

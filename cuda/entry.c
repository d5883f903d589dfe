/* The module's entry point: opening a GPU, in the order that finds each fault soonest. */
#include "cuda/context.h"

#include <stdio.h>
#include <stdlib.h>

#include "cuda/queue.h"
#include "graph/module.h"

/* cuobjdump looks for images in a section of this name. */
__asm__(".pushsection .nv_fatbin, \"a\"\n"
        ".balign 16\n"
        "clift_kernel_images: .incbin \"" CLIFT_FATBIN "\"\n"
        ".popsection");
extern const unsigned char clift_kernel_images[] __attribute__((visibility("hidden")));

static void cuda_close(clift_device *device)
{
    clift_gpu *gpu = (clift_gpu *)device;
    if (gpu->module) {
        gpu->nv.cuCtxSetCurrent(gpu->context);
        gpu->nv.cuModuleUnload(gpu->module);
    }
    free(gpu);
}

static clift_status attribute(const clift_gpu *gpu, CUdevice_attribute which, int *value,
                              clift_error *err)
{
    return CLIFT_DRIVER(&gpu->nv, err, cuDeviceGetAttribute, value, which, gpu->ordinal);
}

static clift_status cuda_peak_flops(clift_device *device, double *flops, clift_error *err)
{
    const clift_gpu *gpu = (clift_gpu *)device;
    /* Float32 multiply-add units in a multiprocessor, which the driver does not report. */
    const int units = gpu->major * 10 + gpu->minor <= 80 ? 64 : 128;
    int kilohertz;
    const clift_status status = attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &kilohertz, err);

    if (!status)
        *flops = 2e3 * kilohertz * gpu->multiprocessors * units;
    return status;
}

static const clift_backend cuda_backend = {
    .close = cuda_close,
    .peak_flops = cuda_peak_flops,
    .schedule = clift_cuda_schedule,
    .prepare = clift_cuda_prepare,
    .free_kernels = clift_cuda_free_kernels,
    .method = clift_cuda_step_method,
    .open_queue = clift_cuda_open_queue,
    .close_queue = clift_cuda_close_queue,
    .upload = clift_cuda_upload,
    .launch = clift_cuda_launch_step,
    .download = clift_cuda_download,
    .wait = clift_cuda_wait,
};

/* The primary context is the one that cuDNN and cuBLAS share with anything else in the process. It
 * is never released, since they keep state in it that outlives their handles. */
static clift_status attach(clift_gpu *gpu, int index, clift_error *err)
{
    const clift_nvidia *nv = &gpu->nv;
    clift_status status;

    if ((status = CLIFT_DRIVER(nv, err, cuDeviceGet, &gpu->ordinal, index)) ||
        (status = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &gpu->major, err)) ||
        (status = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &gpu->minor, err)) ||
        (status = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->multiprocessors,
                            err)) ||
        (status = CLIFT_DRIVER(nv, err, cuDevicePrimaryCtxRetain, &gpu->context, gpu->ordinal)))
        return status;
    gpu->policy.unusable[CLIFT_CUDA_SPLIT] = gpu->policy.unusable[CLIFT_CUDA_FUSED] =
        gpu->major < 8;
    return clift_gpu_enter(gpu, err);
}

static clift_status no_image(const clift_gpu *gpu, clift_error *err)
{
    /* The kernels' __grid_constant__ begins at 7.0, and CUDA 13 at 7.5. */
    const int capability = gpu->major * 10 + gpu->minor;
    if (capability < 70)
        clift_error_set(err, "none can be built below 7.0, so choose a newer GPU");
    else
        clift_error_set(err, "build clift with %s-DCLIFT_CUDA_ARCHITECTURES=%d",
                        capability < 75 ? "CUDA 12 and " : "", capability);
    return clift_wrap(
        err, CLIFT_EDEVICE,
        "there is no kernel image for compute capability %d.%d, only for %s and later", gpu->major,
        gpu->minor, CLIFT_ARCHITECTURES);
}

static clift_status load_kernels(clift_gpu *gpu, clift_error *err)
{
    static const char *const names[] = {CLIFT_CUDA_KERNEL_NAMES};
    const clift_nvidia *nv = &gpu->nv;
    CUmodule module;
    CUresult result = nv->cuModuleLoadData(&module, clift_kernel_images);
    if (result == CUDA_SUCCESS)
        gpu->module = module;
    for (int k = 0; result == CUDA_SUCCESS && k < CLIFT_CUDA_KERNELS; k++)
        result = nv->cuModuleGetFunction(&gpu->kernels[k], module, names[k]);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return no_image(gpu, err);
    return clift_driver_status(nv, result, "loading the kernels", err);
}

static clift_status describe(clift_gpu *gpu, int index, clift_error *err)
{
    const clift_nvidia *nv = &gpu->nv;
    const size_t cudnn = nv->cudnnGetVersion();
    const clift_cuda_method forced = gpu->policy.forced;
    char model[56];
    size_t bytes;
    int cublas[2];
    clift_status status;

    if ((status = CLIFT_DRIVER(nv, err, cuDeviceGetName, model, sizeof model, gpu->ordinal)) ||
        (status = CLIFT_DRIVER(nv, err, cuDeviceTotalMem, &bytes, gpu->ordinal)) ||
        (status = CLIFT_CUBLAS(nv, err, cublasGetProperty, MAJOR_VERSION, &cublas[0])) ||
        (status = CLIFT_CUBLAS(nv, err, cublasGetProperty, MINOR_VERSION, &cublas[1])))
        return status;
    snprintf(gpu->base.name, sizeof gpu->base.name,
             "cuda:%d (%.*s, compute capability %d.%d, %.1f GiB, driver for CUDA %d.%d, "
             "cuDNN %zu.%zu.%zu, cuBLAS %d.%d%s%s)",
             index, (int)strnlen(model, sizeof model), model, gpu->major, gpu->minor,
             (double)bytes / (1 << 30), nv->driver_version / 1000, nv->driver_version % 1000 / 10,
             cudnn / 10000, cudnn / 100 % 100, cudnn % 100, cublas[0], cublas[1],
             forced ? ", method " : "", forced ? clift_cuda_method_name(forced) : "");
    return CLIFT_OK;
}

__attribute__((visibility("default"))) clift_module_entry clift_module_open;

clift_status clift_module_open(const char *version, int index, const clift_device_options *options,
                               clift_device **out, clift_error *err)
{
    clift_status status;

    *out = NULL;
    if (strcmp(version, clift_module_version) != 0)
        return clift_fail(err, CLIFT_EDEVICE,
                          "the CUDA module is from clift %s, not %s; install clift again",
                          clift_module_version, version);
    clift_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return clift_out_of_memory(err);
    gpu->base = (clift_device){
        .backend = &cuda_backend, .precision = options->precision, .threads = options->threads};
    gpu->policy.precision = options->precision;
    if ((status = clift_cuda_forced_method(&gpu->policy.forced, err)) ||
        (status = clift_nvidia_open_driver(&gpu->nv, err)) || (status = attach(gpu, index, err)) ||
        (status = load_kernels(gpu, err)) ||
        (status = clift_nvidia_open_libraries(&gpu->nv, err)) ||
        (status = describe(gpu, index, err))) {
        cuda_close(&gpu->base);
        return status;
    }
    *out = &gpu->base;
    return CLIFT_OK;
}

/* cuDNN's forward convolution on packed float32 NHWC tensors. */
#include <cblas.h>
#include <cudnn.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "adder.h"
#include "simulator.h"

enum { ALIGNMENT = 16 }; /* which tensor-core kernels need */

/* For a filter, `n` counts filters. */
typedef struct {
    int n, c, h, w;
} dimensions;

typedef struct {
    int pad, stride, dilation;
} axis;

struct cudnnContext {
    CUstream stream;
};
struct cudnnTensorStruct {
    dimensions size;
};
struct cudnnFilterStruct {
    dimensions size;
};
struct cudnnConvolutionStruct {
    axis h, w;
    cudnnMathType_t math; /* starts as CUDNN_DEFAULT_MATH, which allows TF32 */
};

size_t cudnnGetVersion(void)
{
    return CUDNN_VERSION;
}

size_t cudnnGetCudartVersion(void)
{
    return sim_setting("CLIFT_SIM_CUDNN", CUDA_VERSION);
}

const char *cudnnGetErrorString(cudnnStatus_t status)
{
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "cuDNN error %d", status);
    return name;
}

void cudnnGetLastErrorString(char *message, size_t max_size)
{
    snprintf(message, max_size, "its reason\nand a trace");
}

static cudnnStatus_t create(const char *function, void *handle, size_t bytes)
{
    const cudnnStatus_t result = sim_enter(function);
    void *made = result ? NULL : sim_new(bytes);
    memcpy(handle, &made, sizeof made);
    return result;
}

static cudnnStatus_t destroy(const char *function, void *handle)
{
    sim_delete(handle);
    return sim_enter(function);
}

/* The real one opens these by name, and in some installations cannot find them by itself. */
cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    REQUIRE(dlopen("libcudnn_engines_precompiled.so.9", RTLD_LAZY | RTLD_NOLOAD));
    REQUIRE(dlopen("libcublasLt.so.13", RTLD_LAZY | RTLD_NOLOAD));
    return create(__func__, handle, sizeof **handle);
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    return destroy(__func__, handle);
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *tensorDesc)
{
    return create(__func__, tensorDesc, sizeof **tensorDesc);
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensorDesc)
{
    return destroy(__func__, tensorDesc);
}

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *filterDesc)
{
    return create(__func__, filterDesc, sizeof **filterDesc);
}

cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filterDesc)
{
    return destroy(__func__, filterDesc);
}

cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t *convDesc)
{
    return create(__func__, convDesc, sizeof **convDesc);
}

cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t convDesc)
{
    return destroy(__func__, convDesc);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    return sim_enter(__func__);
}

static size_t cells(dimensions size)
{
    return (size_t)size.n * size.c * size.h * size.w;
}

static dimensions checked(cudnnTensorFormat_t format, cudnnDataType_t type, dimensions size)
{
    REQUIRE(format == CUDNN_TENSOR_NHWC && type == CUDNN_DATA_FLOAT);
    REQUIRE(size.n > 0 && size.c > 0 && size.h > 0 && size.w > 0 && cells(size) <= INT32_MAX);
    return size;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc,
                                         cudnnTensorFormat_t format, cudnnDataType_t dataType,
                                         int n, int c, int h, int w)
{
    tensorDesc->size = checked(format, dataType, (dimensions){n, c, h, w});
    return sim_injected(__func__);
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int k, int c, int h, int w)
{
    filterDesc->size = checked(format, dataType, (dimensions){k, c, h, w});
    return sim_injected(__func__);
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convDesc, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType)
{
    REQUIRE(pad_h >= 0 && pad_w >= 0 && u > 0 && v > 0 && dilation_h > 0 && dilation_w > 0);
    REQUIRE(mode == CUDNN_CROSS_CORRELATION && computeType == CUDNN_DATA_FLOAT);
    convDesc->h = (axis){pad_h, u, dilation_h};
    convDesc->w = (axis){pad_w, v, dilation_w};
    return sim_injected(__func__);
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convDesc,
                                          cudnnMathType_t mathType)
{
    REQUIRE(mathType != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION); /* float16 is not simulated */
    convDesc->math = mathType;
    return sim_injected(__func__);
}

typedef struct {
    dimensions in, filter, out;
    struct cudnnConvolutionStruct how;
    float alpha, beta;
    const float *x, *weights;
    float *y;
    void *workspace;
    size_t workspace_bytes;
} convolution;

static void check_axis(axis a, int in, int taps, int out)
{
    const int slack = in + 2 * a.pad - ((taps - 1) * a.dilation + 1);
    REQUIRE(slack >= 0 && out == 1 + slack / a.stride);
}

/* Sets the workspace's size. */
static cudnnStatus_t check(convolution *c, cudnnConvolutionFwdAlgo_t algorithm)
{
    REQUIRE(c->in.n == c->out.n && c->in.c == c->filter.c && c->filter.n == c->out.c);
    check_axis(c->how.h, c->in.h, c->filter.h, c->out.h);
    check_axis(c->how.w, c->in.w, c->filter.w, c->out.w);
    /* No others take NHWC filters. */
    REQUIRE(algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM ||
            algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM);
    if (sim_setting("CLIFT_SIM_REFUSALS", 0) >> algorithm & 1)
        return CUDNN_STATUS_NOT_SUPPORTED;
    const bool transposes = algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
    c->workspace_bytes = transposes ? (cells(c->in) + cells(c->filter)) * sizeof(float) : 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc, cudnnFilterDescriptor_t wDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t yDesc,
    cudnnConvolutionFwdAlgo_t algo, size_t *sizeInBytes)
{
    convolution c = {xDesc->size, wDesc->size, yDesc->size, .how = *convDesc};
    REQUIRE(handle);
    cudnnStatus_t result = sim_enter(__func__);
    if (!result && !(result = check(&c, algo)))
        *sizeInBytes = c.workspace_bytes;
    return result;
}

static void gather_patches(const convolution *c, const float *image, float *patches)
{
    const size_t bytes = c->in.c * sizeof *image;
    for (int pixel = 0; pixel < c->out.h * c->out.w; pixel++)
        for (int tap = 0; tap < c->filter.h * c->filter.w; tap++, patches += c->in.c) {
            const axis down = c->how.h, across = c->how.w;
            const int h =
                pixel / c->out.w * down.stride + tap / c->filter.w * down.dilation - down.pad;
            const int w =
                pixel % c->out.w * across.stride + tap % c->filter.w * across.dilation - across.pad;
            if (h >= 0 && h < c->in.h && w >= 0 && w < c->in.w)
                memcpy(patches, image + (h * c->in.w + w) * c->in.c, bytes);
            else
                memset(patches, 0, bytes);
        }
}

static void convolve(void *arguments)
{
    const convolution *c = arguments;
    const bool tf32 = sim_uses_tf32(c->how.math != CUDNN_FMA_MATH);
    const int pixels = c->out.h * c->out.w, depth = c->filter.h * c->filter.w * c->in.c;
    float *patches = sim_new((size_t)pixels * depth * sizeof *patches);

    if (c->workspace_bytes)
        memset(c->workspace, 0xff, c->workspace_bytes);
    for (int n = 0; n < c->in.n; n++) {
        float *y = c->y + (size_t)n * pixels * c->out.c;
        gather_patches(c, c->x + n * (cells(c->in) / c->in.n), patches);
        if (tf32)
            sim_multiply_matrices(
                sim_adder_for(SIM_TF32), (sim_matrix){c->weights, c->out.c, depth, 1},
                (sim_matrix){patches, pixels, depth, 1}, depth, c->alpha, c->beta, y, c->out.c);
        else
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, pixels, c->out.c, depth, c->alpha,
                        patches, depth, c->weights, depth, c->beta, y, c->out.c);
    }
    sim_delete(patches);
}

static size_t check_tensor(const void *data, dimensions size)
{
    sim_check_range(SIM_DEVICE, data, cells(size) * sizeof(float), ALIGNMENT, "cuDNN's tensor");
    return cells(size) * sizeof(float);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha,
                                      cudnnTensorDescriptor_t xDesc, const void *x,
                                      cudnnFilterDescriptor_t wDesc, const void *w,
                                      cudnnConvolutionDescriptor_t convDesc,
                                      cudnnConvolutionFwdAlgo_t algo, void *workSpace,
                                      size_t workSpaceSizeInBytes, const void *beta,
                                      cudnnTensorDescriptor_t yDesc, void *y)
{
    convolution c = {
        xDesc->size,          wDesc->size, yDesc->size, *convDesc, *(const float *)alpha,
        *(const float *)beta, x,           w,           y,         .workspace = workSpace};
    cudnnStatus_t result = sim_enter(__func__);
    if (result || (result = check(&c, algo)))
        return result;

    REQUIRE(workSpaceSizeInBytes >= c.workspace_bytes);
    if (workSpaceSizeInBytes)
        sim_check_range(SIM_DEVICE, workSpace, workSpaceSizeInBytes, ALIGNMENT, "the workspace");
    const size_t written = check_tensor(y, c.out);
    sim_check_apart(x, check_tensor(x, c.in), y, written);
    sim_check_apart(w, check_tensor(w, c.filter), y, written);
    sim_enqueue(handle->stream, convolve, &c, sizeof c);
    return CUDNN_STATUS_SUCCESS;
}

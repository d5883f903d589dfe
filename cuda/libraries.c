#include "cuda/libraries.h"

#include "graph/ops/matmul_math.h"

/* cuDNN may transpose both tensors and the weights into its workspace, and keeps tables there. */
enum { WORKSPACE_SLACK = 32 << 20 };

/* Alpha and beta. With a beta of zero, neither library reads its output. */
static const float ONE = 1, ZERO = 0;

static clift_status open_cublas(clift_cuda_libraries *l, clift_error *err)
{
    const clift_nvidia *nv = &l->gpu->nv;
    cublasHandle_t handle;
    clift_status status;

    if ((status = CLIFT_CUBLAS(nv, err, cublasCreate, &handle)))
        return status;
    l->cublas = handle;
    return CLIFT_CUBLAS(nv, err, cublasSetStream, handle, l->stream);
}

static clift_status open_cudnn(clift_cuda_libraries *l, clift_error *err)
{
    const clift_nvidia *nv = &l->gpu->nv;
    cudnnHandle_t handle;
    clift_status status;

    if ((status = CLIFT_CUDNN(nv, err, cudnnCreate, &handle)))
        return status;
    l->cudnn = handle;
    if ((status = CLIFT_CUDNN(nv, err, cudnnSetStream, handle, l->stream)) ||
        (status = CLIFT_CUDNN(nv, err, cudnnCreateTensorDescriptor, &l->x)) ||
        (status = CLIFT_CUDNN(nv, err, cudnnCreateTensorDescriptor, &l->y)) ||
        (status = CLIFT_CUDNN(nv, err, cudnnCreateFilterDescriptor, &l->filter)))
        return status;
    return CLIFT_CUDNN(nv, err, cudnnCreateConvolutionDescriptor, &l->convolution);
}

clift_status clift_cuda_libraries_open(clift_cuda_libraries *libraries, clift_cuda_library library,
                                       clift_error *err)
{
    if (library == CLIFT_USE_CUDNN)
        return libraries->cudnn ? CLIFT_OK : open_cudnn(libraries, err);
    return libraries->cublas || library == CLIFT_NO_LIBRARY ? CLIFT_OK
                                                            : open_cublas(libraries, err);
}

void clift_cuda_libraries_release(clift_cuda_libraries *libraries)
{
    if (!libraries->gpu)
        return;
    const clift_nvidia *nv = &libraries->gpu->nv;
    if (libraries->convolution)
        nv->cudnnDestroyConvolutionDescriptor(libraries->convolution);
    if (libraries->filter)
        nv->cudnnDestroyFilterDescriptor(libraries->filter);
    if (libraries->y)
        nv->cudnnDestroyTensorDescriptor(libraries->y);
    if (libraries->x)
        nv->cudnnDestroyTensorDescriptor(libraries->x);
    if (libraries->cudnn)
        nv->cudnnDestroy(libraries->cudnn);
    if (libraries->cublas)
        nv->cublasDestroy(libraries->cublas);
}

static clift_status describe_tensor(const clift_cuda_libraries *l, cudnnTensorDescriptor_t tensor,
                                    int instances, clift_shape shape, bool as_row, clift_error *err)
{
    return CLIFT_CUDNN(&l->gpu->nv, err, cudnnSetTensor4dDescriptor, tensor, CUDNN_TENSOR_NHWC,
                       CUDNN_DATA_FLOAT, instances, shape.channels, as_row ? 1 : shape.rows,
                       as_row ? shape.rows : clift_row_pixels(shape));
}

static clift_status describe(const clift_cuda_libraries *l, const clift_cuda_product *product,
                             clift_error *err)
{
    const clift_nvidia *nv = &l->gpu->nv;
    /* A single column is the same memory as a single row, which is how cuDNN usually meets 1D. */
    const bool as_row =
        clift_row_pixels(product->x.shape) == 1 && product->window.columns.taps == 1;
    const clift_slide h = as_row ? CLIFT_NO_SLIDE : product->window.rows;
    const clift_slide w =
        as_row ? product->window.rows
               : clift_merged_slide(product->window.columns, product->x.shape.targets);
    clift_status status;

    if ((status = describe_tensor(l, l->x, product->instances, product->x.shape, as_row, err)) ||
        (status = describe_tensor(l, l->y, product->instances, product->y.shape, as_row, err)) ||
        (status = CLIFT_CUDNN(nv, err, cudnnSetFilter4dDescriptor, l->filter, CUDNN_DATA_FLOAT,
                              CUDNN_TENSOR_NHWC, product->y.shape.channels,
                              product->x.shape.channels, h.taps, w.taps)) ||
        (status = CLIFT_CUDNN(nv, err, cudnnSetConvolution2dDescriptor, l->convolution,
                              h.margin.before, w.margin.before, h.stride, w.stride, h.dilation,
                              w.dilation, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT)))
        return status;
    /* cuDNN's default allows TF32. It is never allowed unscaled FP16, in which multipliers vanish.
     */
    return CLIFT_CUDNN(nv, err, cudnnSetConvolutionMathType, l->convolution,
                       product->operands == CLIFT_OPERANDS_TF32 ? CUDNN_DEFAULT_MATH
                                                                : CUDNN_FMA_MATH);
}

/* Whether cuDNN turns down this one problem, rather than being unable to work at all. */
static bool is_refusal(cudnnStatus_t result)
{
    return CUDNN_STATUS_CATEGORY(result) == CUDNN_STATUS_NOT_SUPPORTED &&
           (result < CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER ||
            result > CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE);
}

/* These two algorithms are deterministic and add up plain products. The transforms, Winograd and
 * FFT, would mix rounding errors between positions. The second has no tensor cores, so TF32 is
 * better served by cuBLAS. */
clift_status clift_cudnn_choose(clift_cuda_libraries *libraries, clift_cuda_product *product,
                                bool *supported, clift_error *err)
{
    static const cudnnConvolutionFwdAlgo_t fastest_first[] = {
        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM};
    const clift_nvidia *nv = &libraries->gpu->nv;
    const size_t limit = (product->x.bytes + product->y.bytes) * product->instances +
                         product->weight_bytes + WORKSPACE_SLACK;
    const size_t choices =
        product->operands == CLIFT_OPERANDS_TF32 ? 1 : CLIFT_COUNT(fastest_first);
    clift_status status = clift_cuda_libraries_open(libraries, CLIFT_USE_CUDNN, err);

    if (!status)
        status = describe(libraries, product, err);
    *supported = false;
    for (size_t i = 0; !status && !*supported && i < choices; i++) {
        product->algorithm = fastest_first[i];
        const cudnnStatus_t result = nv->cudnnGetConvolutionForwardWorkspaceSize(
            libraries->cudnn, libraries->x, libraries->filter, libraries->convolution, libraries->y,
            product->algorithm, &product->workspace_bytes);
        if (result != CUDNN_STATUS_SUCCESS && !is_refusal(result))
            return clift_cudnn_status(nv, result, "cudnnGetConvolutionForwardWorkspaceSize", err);
        *supported = result == CUDNN_STATUS_SUCCESS && product->workspace_bytes <= limit;
    }
    return status;
}

static clift_status set_operands(const clift_cuda_libraries *l, clift_operands operands,
                                 clift_error *err)
{
    return CLIFT_CUBLAS(&l->gpu->nv, err, cublasSetMathMode, l->cublas,
                        operands == CLIFT_OPERANDS_TF32 ? CUBLAS_TF32_TENSOR_OP_MATH
                                                        : CUBLAS_DEFAULT_MATH);
}

/* cuBLAS is column-major, so it is asked for the transpose: y' = weights' x'. */
static clift_status multiply_pixels(const clift_cuda_libraries *l,
                                    const clift_cuda_product *product, const void *x, float *y,
                                    clift_error *err)
{
    const clift_nvidia *nv = &l->gpu->nv;
    const clift_shape shape = product->y.shape;
    const int pixels = product->instances * clift_pixels(shape);
    const int depth = product->x.shape.channels, width = shape.channels;
    const clift_status status = set_operands(l, product->operands, err);
    if (status)
        return status;
    if (product->operands != CLIFT_OPERANDS_FP16)
        return CLIFT_CUBLAS(nv, err, cublasSgemm, l->cublas, CUBLAS_OP_N, CUBLAS_OP_N, width,
                            pixels, depth, &ONE, product->weights, width, x, depth, &ZERO, y,
                            width);
    /* These weights have the depth innermost, as x has, which is how tensor cores read both. */
    return CLIFT_CUBLAS(nv, err, cublasGemmEx, l->cublas, CUBLAS_OP_T, CUBLAS_OP_N, width, pixels,
                        depth, &ONE, product->weights, CUDA_R_16F, depth, x, CUDA_R_16F, depth,
                        &ZERO, y, CUDA_R_32F, width, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

clift_status clift_cuda_multiply(const clift_cuda_libraries *libraries,
                                 const clift_cuda_product *product, char *const *buffers,
                                 clift_error *err)
{
    const clift_nvidia *nv = &libraries->gpu->nv;
    const void *x = buffers[product->x.buffer] + product->x.offset;
    float *y = (float *)buffers[product->y.buffer];

    if (product->library == CLIFT_USE_CUBLAS)
        return multiply_pixels(libraries, product, x, y, err);
    const clift_status status = describe(libraries, product, err);
    return status
               ? status
               : CLIFT_CUDNN(nv, err, cudnnConvolutionForward, libraries->cudnn, &ONE, libraries->x,
                             x, libraries->filter, product->weights, libraries->convolution,
                             product->algorithm, buffers[CLIFT_CUDA_WORKSPACE],
                             product->workspace_bytes, &ZERO, libraries->y, y);
}

/* One call takes every head of every sample. The matrices of a call must lie evenly spaced, and
 * cuBLAS's manual forbids a spacing of zero. So an operand that is shared costs a call for each
 * reference, and one for each target, unless the targets can pass for more rows or columns.
 *
 * In a batch that is not full, a call runs on into the results of the next reference, whose own
 * call then replaces them. */
clift_status clift_cuda_multiply_matrices(const clift_cuda_libraries *libraries,
                                          const clift_cuda_product *product,
                                          const clift_cuda_instruction *op,
                                          const clift_cuda_launch *launch, clift_error *err)
{
    const clift_matmul how = op->params.matmul;
    const clift_shape shape = op->out.shape;
    const clift_matrices a = clift_matrices_of(op->in[0].shape, how.batches, how.transpose_a),
                         b = clift_matrices_of(op->in[1].shape, how.batches, how.transpose_b),
                         y = clift_matrices_of(shape, how.batches, false);
    /* How many targets pass for rows of a, or for columns of b. */
    const int in_rows = !b.target_step && !how.transpose_a ? shape.targets : 1;
    const int in_columns = !a.target_step && !how.transpose_b ? shape.targets : 1;
    const int a_leading = clift_row_cells(op->in[0].shape) / in_rows,
              b_leading = clift_row_cells(op->in[1].shape);
    const int targets = shape.targets / (in_rows * in_columns);
    clift_status status = set_operands(libraries, product->operands, err);

    for (int call = 0; !status && call < launch->batch.references * targets; call++) {
        const cuda_instance first = {0, call / targets};
        const int target = call % targets;
        /* As for pixels, cuBLAS is asked for y' = b' a'. */
        status = CLIFT_CUBLAS(
            &libraries->gpu->nv, err, cublasSgemmStridedBatched, libraries->cublas,
            how.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
            how.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, y.columns * in_columns, y.rows * in_rows,
            how.depth, &ONE,
            (float *)tensor_data(launch, &op->in[1], first) + target * b.target_step, b_leading,
            b.batch_step, (float *)tensor_data(launch, &op->in[0], first) + target * a.target_step,
            a_leading, a.batch_step, &ZERO,
            (float *)tensor_data(launch, &op->out, first) + target * y.target_step,
            y.row_step / in_rows, y.batch_step, how.batches * product->samples);
    }
    return status;
}

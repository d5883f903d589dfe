#include <cblas.h>
#include <cublas_v2.h>
#include <stdio.h>

#include "adder.h"
#include "simulator.h"

struct cublasContext {
    CUstream stream;
    cublasMath_t math;
};

const char *cublasGetStatusName(cublasStatus_t status)
{
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "cuBLAS error %d", status);
    return name;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0;
    return sim_injected(__func__);
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    const cublasStatus_t result = sim_enter(__func__);
    openblas_set_num_threads(1);
    if (!result)
        *handle = sim_new(sizeof **handle);
    return result;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    sim_delete(handle);
    return sim_enter(__func__);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    return sim_enter(__func__);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    /* Sums are never split here, so this flag has nothing to forbid. */
    handle->math = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    REQUIRE(handle->math == CUBLAS_DEFAULT_MATH || handle->math == CUBLAS_TF32_TENSOR_OP_MATH);
    return sim_enter(__func__);
}

typedef struct {
    sim_matrix a, b;
    int k, ldc;
    float alpha, beta;
    float *c;
    sim_adder adder;
    bool transa, transb;
} product;

static void multiply_in_float32(void *arguments)
{
    const product *p = arguments;
    cblas_sgemm(CblasColMajor, p->transa ? CblasTrans : CblasNoTrans,
                p->transb ? CblasTrans : CblasNoTrans, p->a.lines, p->b.lines, p->k, p->alpha,
                p->a.cells, p->transa ? p->a.line_step : p->a.k_step, p->b.cells,
                p->transb ? p->b.k_step : p->b.line_step, p->beta, p->c, p->ldc);
}

static void multiply_on_tensor_cores(void *arguments)
{
    const product *p = arguments;
    sim_multiply_matrices(p->adder, p->a, p->b, p->k, p->alpha, p->beta, p->c, p->ldc);
}

/* @return the bytes from its first cell to the end of its last. */
static size_t check_matrix(const void *cells, int rows, int columns, int leading, size_t cell_bytes,
                           size_t alignment)
{
    REQUIRE(rows > 0 && columns > 0 && leading >= rows && leading * cell_bytes % alignment == 0);
    const size_t bytes = ((size_t)(columns - 1) * leading + rows) * cell_bytes;
    sim_check_range(SIM_DEVICE, cells, bytes, alignment, "a matrix");
    return bytes;
}

/* One operand of a batch of products: `lines` by k cells, with k along its rows or its columns. */
typedef struct {
    const float *cells;
    int lines, leading;
    bool k_innermost;
    long long stride;
} operand;

/* @return the bytes from the start of the first matrix to the end of the last. */
static size_t check_batch(operand x, int k, int count)
{
    const int rows = x.k_innermost ? k : x.lines, columns = x.k_innermost ? x.lines : k;
    const size_t bytes =
        (count - 1) * x.stride * sizeof(float) +
        check_matrix(x.cells, rows, columns, x.leading, sizeof(float), sizeof(float));
    sim_check_range(SIM_DEVICE, x.cells, bytes, sizeof(float), "a batch of matrices");
    return bytes;
}

static sim_matrix matrix_of(operand x, int number)
{
    return (sim_matrix){x.cells + number * x.stride, x.lines, x.k_innermost ? x.leading : 1,
                        x.k_innermost ? 1 : x.leading};
}

static void multiply_floats(cublasHandle_t handle, operand a, operand b, operand c, int k,
                            float alpha, float beta, int count)
{
    const bool tf32 = sim_uses_tf32(handle->math == CUBLAS_TF32_TENSOR_OP_MATH);
    const size_t written = check_batch(c, b.lines, count);

    sim_check_apart(a.cells, check_batch(a, k, count), c.cells, written);
    sim_check_apart(b.cells, check_batch(b, k, count), c.cells, written);
    for (int i = 0; i < count; i++) {
        const product p = {matrix_of(a, i),
                           matrix_of(b, i),
                           k,
                           c.leading,
                           alpha,
                           beta,
                           (float *)matrix_of(c, i).cells,
                           sim_adder_for(SIM_TF32),
                           a.k_innermost,
                           !b.k_innermost};
        sim_enqueue(handle->stream, tf32 ? multiply_on_tensor_cores : multiply_in_float32, &p,
                    sizeof p);
    }
}

static bool transposes(cublasOperation_t operation)
{
    REQUIRE(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T);
    return operation == CUBLAS_OP_T;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc)
{
    const cublasStatus_t result = sim_enter(__func__);
    if (!result)
        multiply_floats(handle, (operand){A, m, lda, transposes(transa), 0},
                        (operand){B, n, ldb, !transposes(transb), 0},
                        (operand){C, m, ldc, false, 0}, k, *alpha, *beta, 1);
    return result;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const float *alpha, const float *A, int lda,
                                         long long strideA, const float *B, int ldb,
                                         long long strideB, const float *beta, float *C, int ldc,
                                         long long strideC, int batchCount)
{
    const cublasStatus_t result = sim_enter(__func__);
    if (result)
        return result;
    /* The manual forbids strides of zero, and results that overlap. Negative strides and
     * interleaved results are not simulated. */
    REQUIRE(batchCount > 0 && strideA > 0 && strideB > 0);
    REQUIRE(strideC >= (n - 1LL) * ldc + m);
    multiply_floats(handle, (operand){A, m, lda, transposes(transa), strideA},
                    (operand){B, n, ldb, !transposes(transb), strideB},
                    (operand){C, m, ldc, false, strideC}, k, *alpha, *beta, batchCount);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo)
{
    enum { HALF = 2, ALIGNMENT = 16 }; /* which tensor-core kernels need */
    const cublasStatus_t result = sim_enter(__func__);
    if (result)
        return result;
    /* All that is simulated. */
    REQUIRE(transa == CUBLAS_OP_T && transb == CUBLAS_OP_N);
    REQUIRE(Atype == CUDA_R_16F && Btype == CUDA_R_16F && Ctype == CUDA_R_32F);
    REQUIRE(computeType == CUBLAS_COMPUTE_32F && algo == CUBLAS_GEMM_DEFAULT);
    const size_t written = check_matrix(C, m, n, ldc, sizeof(float), ALIGNMENT);
    sim_check_apart(A, check_matrix(A, k, m, lda, HALF, ALIGNMENT), C, written);
    sim_check_apart(B, check_matrix(B, k, n, ldb, HALF, ALIGNMENT), C, written);

    const float *scale = alpha, *kept = beta;
    const product p = {{A, m, lda, 1},          {B, n, ldb, 1}, k,    ldc, *scale, *kept, C,
                       sim_adder_for(SIM_FP16), true,           false};
    sim_enqueue(handle->stream, multiply_on_tensor_cores, &p, sizeof p);
    return CUBLAS_STATUS_SUCCESS;
}

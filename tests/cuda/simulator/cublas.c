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
} product;

static void multiply_in_float32(void *arguments)
{
    const product *p = arguments;
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, p->a.lines, p->b.lines, p->k, p->alpha,
                p->a.cells, p->a.k_step, p->b.cells, p->b.line_step, p->beta, p->c, p->ldc);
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

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc)
{
    const cublasStatus_t result = sim_enter(__func__);
    if (result)
        return result;
    REQUIRE(transa == CUBLAS_OP_N && transb == CUBLAS_OP_N); /* all that is simulated */
    const size_t written = check_matrix(C, m, n, ldc, sizeof *C, sizeof *C);
    sim_check_apart(A, check_matrix(A, m, k, lda, sizeof *A, sizeof *A), C, written);
    sim_check_apart(B, check_matrix(B, k, n, ldb, sizeof *B, sizeof *B), C, written);

    const bool tf32 = sim_uses_tf32(handle->math == CUBLAS_TF32_TENSOR_OP_MATH);
    const product p = {{A, m, 1, lda}, {B, n, ldb, 1}, k, ldc,
                       *alpha,         *beta,          C, sim_adder_for(SIM_TF32)};
    sim_enqueue(handle->stream, tf32 ? multiply_on_tensor_cores : multiply_in_float32, &p,
                sizeof p);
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
    const product p = {{A, m, lda, 1}, {B, n, ldb, 1}, k, ldc,
                       *scale,         *kept,          C, sim_adder_for(SIM_FP16)};
    sim_enqueue(handle->stream, multiply_on_tensor_cores, &p, sizeof p);
    return CUBLAS_STATUS_SUCCESS;
}

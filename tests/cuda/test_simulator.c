/* The simulated GPU computes as NVIDIA's do, and catches the mistakes that it is there to catch. */
#include <cublas_v2.h>
#include <cuda.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/half.h"
#include "support/testing.h"

enum { BYTES = 4000, FLOATS = BYTES / sizeof(float) }; /* which end within a page */

static CUdeviceptr memory;
static CUstream stream;
static CUmodule module;
static cublasHandle_t cublas;
static char *pinned;

static int set_up(void **state)
{
    (void)state;
    CUcontext context;
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) || cuMemAlloc(&memory, BYTES) ||
           cuMemHostAlloc((void **)&pinned, BYTES, 0) ||
           cuModuleLoadData(&module, read_file(CLIFT_TEST_KERNELS, NULL)) ||
           cublasCreate(&cublas) || cublasSetStream(cublas, stream);
}

static int tear_down(void **state)
{
    (void)state;
    return cublasDestroy(cublas) || cuModuleUnload(module) || cuMemFreeHost(pinned) ||
           cuMemFree(memory) || cuStreamDestroy(stream);
}

static void work_waits_for_its_own_stream_and_memory_starts_as_garbage(void **state)
{
    (void)state;
    static const char zeros[BYTES];
    memset(pinned, 1, BYTES);
    cuMemcpyHtoD(memory, zeros, BYTES);
    cuMemcpyDtoHAsync(pinned, memory, BYTES, stream);
    assert_int_equal(pinned[0], 1);
    cuStreamSynchronize(stream);
    assert_int_equal((unsigned char)pinned[0], 0xff);

    cuStreamSynchronize(NULL);
    cuMemcpyDtoHAsync(pinned, memory, BYTES, stream);
    cuStreamSynchronize(stream);
    assert_memory_equal(pinned, zeros, BYTES);
}

static void *on_device(size_t offset)
{
    char *pointer;
    memcpy(&pointer, &memory, sizeof pointer);
    return pointer + offset;
}

static void upload(const void *data, size_t bytes)
{
    cuMemcpyHtoDAsync(memory, memcpy(pinned, data, bytes), bytes, stream);
}

static void download(void *data, size_t bytes)
{
    cuMemcpyDtoHAsync(pinned, memory, bytes, stream);
    cuStreamSynchronize(stream);
    memcpy(data, pinned, bytes);
}

static void touch_device_memory(void)
{
    *(volatile char *)on_device(0) = 0;
}

static void copy_past_the_end(void)
{
    cuMemcpyHtoDAsync(memory + 1, pinned, BYTES, stream);
}

static void copy_from_ordinary_memory(void)
{
    cuMemcpyHtoDAsync(memory, "text", 4, stream);
}

static void *synchronise(void *unused)
{
    cuStreamSynchronize(stream);
    return unused;
}

static void call_without_a_context(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, synchronise, NULL);
    pthread_join(thread, NULL);
}

static void leak(void)
{
    exit(0);
}

/* @return what it printed. */
static const char *assert_dies(void (*mistake)(void), int expected_signal)
{
    char message[4096] = "";
    int status, ends[2];
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        mistake();
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == expected_signal);
    return text("%s", message);
}

static void mistakes_end_the_program(void **state)
{
    (void)state;
    assert_dies(touch_device_memory, SIGSEGV);
    assert_contains(assert_dies(copy_past_the_end, SIGABRT), "one allocation of device memory");
    assert_contains(assert_dies(copy_from_ordinary_memory, SIGABRT), "of pinned memory");
    assert_contains(assert_dies(call_without_a_context, SIGABRT), "without a context");
    assert_contains(assert_dies(leak, SIGABRT), "never freed");
}

/* Kernels */

enum { UNASKED = 48 << 10, MOST = 227 << 10 }; /* bytes of shared memory */

typedef struct {
    const char *kernel;
    int threads, n;
    int shared_bytes; /* which are asked for first, if they are MOST or more */
} launch;

static void start(launch l, unsigned blocks_y, unsigned blocks_z)
{
    int second[4] = {l.n}; /* an int, or a table that begins with one */
    CUfunction kernel;
    assert_false(cuModuleGetFunction(&kernel, module, l.kernel));
    if (l.shared_bytes >= MOST)
        cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, l.shared_bytes);
    assert_false(cuLaunchKernel(kernel, 1, blocks_y, blocks_z, l.threads, 1, 1, l.shared_bytes,
                                stream, (void *[]){&memory, second}, NULL));
}

static launch current;

static void run_current(void)
{
    start(current, 1, 1);
    cuStreamSynchronize(stream);
}

static void faulty_kernels_are_caught(void **state)
{
    (void)state;
    static const struct {
        launch right, wrong;
        const char *message;
    } cases[] = {
        {{"read_quad", 1, 4, 0}, {"read_quad", 1, 2, 0}, "is not aligned to 16 bytes"},
        {{"read_quad", 1, FLOATS - 4, 0},
         {"read_quad", 1, FLOATS, 0},
         "offset 4000 of 4000 are out of"},
        {{"write_global", 1, FLOATS - 1, 0}, {"write_global", 1, FLOATS, 0}, "out of bounds"},
        {{"write_global", 1, 0, 0}, {"write_global", 1, -1, 0}, "out of bounds"},
        {{"read_shared", 1, 9, 40}, {"read_shared", 1, 10, 40}, "offset 40 of 40 are out of"},
        {{"read_shared", 1, 0, 40}, {"read_shared", 1, -1, 40}, "offset -4 of 40 are out of"},
        {{"read_local", 1, 7, 0}, {"read_local", 1, 8, 0}, "offset 32 of 32 are out of"},
        {{"read_parameter", 1, 2, 0}, {"read_parameter", 1, 3, 0}, "offset 16 of 16 are out of"},
        {{"read_neighbour", 64, 0, 0}, {"read_neighbour", 64, 1, 0}, "reads what another writes"},
        {{"read_neighbour", 64, 64, 0}, {"read_neighbour", 64, 32, 0}, "reads what another writes"},
        {{"pass_twice", 64, 0, 0}, {"pass_twice", 64, 1, 0}, "reads what another writes"},
        {{"pass_twice", 64, 0, 0}, {"pass_twice", 64, 2, 0}, "reads what another writes"},
        {{"shuffle_from", 64, 32, 0}, {"shuffle_from", 64, 4, 0}, "only the lanes 0xfffffff0"},
        {{"multiply_fragments", 32, 0, 0},
         {"multiply_fragments", 31, 0, 0},
         "only the lanes 0x7fffffff"},
        {{"write_global", 64, 0, 0}, {"write_global", 65, 0, 0}, "most_threads"},
        {{"read_shared", 1, 0, UNASKED}, {"read_shared", 1, 0, UNASKED + 1}, "most_dynamic_bytes"},
        {{"read_shared", 1, 0, MOST}, {"read_shared", 1, 0, MOST + 1}, "most_shared_bytes"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        current = cases[i].right;
        run_current();
        current = cases[i].wrong;
        assert_contains(assert_dies(run_current, SIGABRT), cases[i].message);
    }
}

static void a_fault_names_its_place(void **state)
{
    (void)state;
    current = (launch){"shuffle_from", 64, 36, 0};
    const char *message = assert_dies(run_current, SIGABRT);
    assert_contains(message, "shuffle_from, block (0, 0, 0), thread 36, shfl.sync.bfly.b32 at /");
}

static void load_an_unknown_instruction(void)
{
    size_t size;
    CUmodule changed;
    char *image = read_file(CLIFT_TEST_KERNELS, &size);
    char *opcode = memmem(image, size, "m16n8k16", 8);
    opcode[4] = '4';
    cuModuleLoadData(&changed, image);
}

static void an_unknown_instruction_is_named(void **state)
{
    (void)state;
    assert_contains(assert_dies(load_an_unknown_instruction, SIGABRT), "mma.sync.aligned.m16n4k16");
}

static void shared_memory_starts_as_garbage(void **state)
{
    (void)state;
    float value = 0;
    upload(&value, sizeof value);
    start((launch){"read_shared", 1, 0, 4}, 1, 1);
    download(&value, sizeof value);
    assert_true(isnan(value));
}

static void threads_meet_at_barriers_and_shuffles(void **state)
{
    (void)state;
    int numbers[6 * 64];
    for (int i = 0; i < 6 * 64; i++)
        numbers[i] = i * i;
    upload(numbers, sizeof numbers);
    start((launch){"reverse_and_pair", 64, 5, 0}, 2, 3);
    download(numbers, sizeof numbers);
    for (int i = 0; i < 6 * 64; i++)
        assert_int_equal(numbers[i], (i ^ 63) * (i ^ 63) + (i ^ 63 ^ 5) * (i ^ 63 ^ 5));
}

static void halves_round_to_even_and_keep_their_places(void **state)
{
    (void)state;
    float pair[] = {2049, -2051};
    upload(pair, sizeof pair);
    start((launch){"round_pair", 1, 0, 0}, 1, 1);
    download(pair, sizeof pair);
    assert_true(pair[0] == 2048 && pair[1] == -2052);
}

static void integers_follow_the_manual(void **state)
{
    (void)state;
    /* -1000 is 0xfffffc18, and -7000 / 16 is -437.5. */
    static const uint32_t expected[] = {-142, -6,    613566613,  -1,         6,    -1,
                                        0,    0xfc1, 0xffff0718, 0x0700ff18, 0x18, -438};
    uint32_t words[CLIFT_COUNT(expected)] = {-1000, 7};
    upload(words, sizeof words);
    start((launch){"compute_integers", 1, 0, 0}, 1, 1);
    download(words, sizeof words);
    for (size_t i = 0; i < CLIFT_COUNT(expected); i++)
        assert_int_equal(words[i], expected[i]);
}

/* Tensor cores */

/** As CUTLASS stores them: A is [k][row], B is [k][column], and C is [column][row]. */
typedef struct {
    float a[16 * 16], b[16 * 8], c[8 * 16];
} matrices;

/* The simulator follows the PTX manual's formulas. These are the strides of ALayout, BLayout and
 * CLayout in CUTLASS's cute/atom/mma_traits_sm80.hpp, for a lane and its value `v`. */
static int cell_of_a_or_c(int lane, int v)
{
    return lane % 4 * 32 + lane / 4 + v % 2 * 16 + v / 2 % 2 * 8 + v / 4 * 128;
}

static int cell_of_b(int lane, int v)
{
    return lane % 4 * 16 + lane / 4 + v % 2 * 8 + v / 2 * 64;
}

static void run_mma(matrices *m)
{
    struct {
        uint16_t a[8], b[4];
        float c[4];
    } lanes[32];
    for (int lane = 0; lane < 32; lane++)
        for (int v = 0; v < 8; v++) {
            clift_halves_from_floats(&m->a[cell_of_a_or_c(lane, v)], 1, &lanes[lane].a[v]);
            clift_halves_from_floats(&m->b[cell_of_b(lane, v % 4)], 1, &lanes[lane].b[v % 4]);
            lanes[lane].c[v % 4] = m->c[cell_of_a_or_c(lane, v % 4)];
        }
    upload(lanes, sizeof lanes);
    start((launch){"multiply_fragments", 32, 0, 0}, 1, 1);
    download(lanes, sizeof lanes);
    for (int lane = 0; lane < 32; lane++)
        for (int v = 0; v < 4; v++)
            m->c[cell_of_a_or_c(lane, v)] = lanes[lane].c[v];
}

static void random_integers(test_random *random, float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = random_int(random, -99, 99);
}

static void mma_has_the_layout_of_cutlass_unless_told_otherwise(void **state)
{
    (void)state;
    test_random random = {1};
    matrices right;
    random_integers(&random, right.a, CLIFT_COUNT(right.a));
    random_integers(&random, right.b, CLIFT_COUNT(right.b));
    random_integers(&random, right.c, CLIFT_COUNT(right.c));
    matrices expected = right, wrong = right;
    for (int cell = 0; cell < 8 * 16; cell++)
        for (int k = 0; k < 16; k++)
            expected.c[cell] += right.a[k * 16 + cell % 16] * right.b[k * 8 + cell / 16];

    run_mma(&right);
    setenv("CLIFT_SIM_WRONG_FRAGMENTS", "1", 1);
    run_mma(&wrong);
    unsetenv("CLIFT_SIM_WRONG_FRAGMENTS");
    assert_memory_equal(right.c, expected.c, sizeof expected.c);
    assert_true(relative_error(wrong.c, expected.c, CLIFT_COUNT(wrong.c)) > 0.5);
}

typedef struct {
    float c, a[16], b[16];
    float on_90, on_80;
} dot_product;

static float dot_by_mma(const dot_product *dot)
{
    matrices m = {.c = {dot->c}};
    for (int k = 0; k < 16; k++) {
        m.a[k * 16] = dot->a[k];
        m.b[k * 8] = dot->b[k];
    }
    run_mma(&m);
    return m.c[0];
}

static float dot_in_tf32(const dot_product *dot)
{
    dot_product copy = *dot;
    upload(&copy, sizeof copy);
    cublasSetMathMode(cublas, CUBLAS_TF32_TENSOR_OP_MATH);
    cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 16, &(float){1},
                on_device(offsetof(dot_product, a)), 1, on_device(offsetof(dot_product, b)), 16,
                &(float){0}, on_device(0), 1);
    download(&copy, sizeof copy);
    return copy.c;
}

static void assert_dots(float (*compute)(const dot_product *), const dot_product *dots,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float on_90 = compute(&dots[i]);
        setenv("CLIFT_SIM_CAPABILITY", "80", 1);
        const float on_80 = compute(&dots[i]);
        unsetenv("CLIFT_SIM_CAPABILITY");
        if (isnan(dots[i].on_90) ? !isnan(on_90) || !isnan(on_80)
                                 : on_90 != dots[i].on_90 || on_80 != dots[i].on_80)
            fail_test("case %zu gives %a on 9.0 and %a on 8.0", i, on_90, on_80);
    }
}

#define FOUR(x) x, x, x, x
#define SIXTEEN(x) FOUR(x), FOUR(x), FOUR(x), FOUR(x)

/* Beside a term of 1, a unit is 2^-25 on 9.0 and 2^-24 on 8.0. */
static void the_adder_aligns_and_truncates(void **state)
{
    (void)state;
    static const dot_product dots[] = {
        /* Products are exact. */
        {0, {1 + 0x1p-10f}, {1 + 0x1p-10f}, 1 + 0x1p-9f + 0x1p-20f, 1 + 0x1p-9f + 0x1p-20f},
        /* Terms below a unit are lost, however many there are, and whatever their sign. */
        {1, {FOUR(0x1p-12f)}, {FOUR(0x1p-13f)}, 1 + 0x1p-23f, 1},
        {1, {SIXTEEN(0x1p-13f)}, {SIXTEEN(-0x1p-13f)}, 1, 1},
        /* So is the accumulator. */
        {0x1p-25f, {1, -1}, {1, 1}, 0x1p-25f, 0},
        /* The sum, 1 + 1.75 or 1.5 times 2^-23, goes towards zero. */
        {1, {0x7p-12f}, {0x1p-13f}, 1 + 0x1p-23f, 1 + 0x1p-23f},
        {-1, {0x7p-12f}, {-0x1p-13f}, -1 - 0x1p-23f, -1 - 0x1p-23f},
        /* On 8.0 the ninth product begins a new block, after the large ones have cancelled. */
        {0, {1, -1, [8] = 0x1p-14f}, {1, 1, [8] = 0x1p-14f}, 0, 0x1p-28f},
        /* 1.5 * 1.5 is aligned by its factors' exponents, which are 0, though it is above 2. */
        {0x1p-25f, {1.5f, -1.5f}, {1.5f, 1.5f}, 0x1p-25f, 0},
        /* A subnormal half has the exponent -14, and a zero has none. */
        {0x1p-40f, {0x1p-24f}, {1}, 0x1p-24f, 0x1p-24f},
        {0x1p-40f, {0}, {1024}, 0x1p-40f, 0x1p-40f},
        /* 1.5 + 16 (2 - 2^-10)^2 is over 2^31 units. On 8.0 the second block is aligned to 32, and
         * its products lose their 2^-20. */
        {1.5f,
         {SIXTEEN(0x1.ffcp0f)},
         {SIXTEEN(0x1.ffcp0f)},
         65.4375f + 0x1p-16f,
         65.4375f + 0x1p-17f},
        {1, {INFINITY, 1}, {-1, 1}, -INFINITY, -INFINITY},
        {INFINITY, {1}, {1}, INFINITY, INFINITY},
        {1, {INFINITY, INFINITY}, {1, -1}, NAN, NAN},
        {1, {INFINITY}, {0}, NAN, NAN},
        {1, {0}, {NAN}, NAN, NAN},
    };
    assert_dots(dot_by_mma, dots, CLIFT_COUNT(dots));

    setenv("CLIFT_SIM_ADDER_BITS", "10", 1);
    assert_dots(dot_by_mma, &(dot_product){1, {0x3p-11f}, {1}, 1 + 0x1p-10f, 1 + 0x1p-10f}, 1);
    unsetenv("CLIFT_SIM_ADDER_BITS");
}

static void tf32_truncates_its_operands_and_has_shorter_blocks(void **state)
{
    (void)state;
    static const dot_product dots[] = {
        {0, {1 + 0x7p-12f}, {-1 - 0x3p-12f}, -1 - 0x1p-10f, -1 - 0x1p-10f},
        {0, {0x1p60f}, {0x1p-100f}, 0x1p-40f, 0x1p-40f},
        {0, {1, -1, [4] = 0x1p-14f}, {1, 1, [4] = 0x1p-14f}, 0, 0x1p-28f},
        {0, {1, -1, [8] = 0x1p-14f}, {1, 1, [8] = 0x1p-14f}, 0x1p-28f, 0x1p-28f},
    };
    assert_dots(dot_in_tf32, dots, CLIFT_COUNT(dots));
}

/* No size is a whole number of tiles, and every matrix has gaps. */
enum { M = 18, N = 17, K = 21, LD_HALVES = 24, LD_FLOATS = 20 };

typedef struct {
    uint16_t a[M * LD_HALVES], b[N * LD_HALVES];
    float c[N * LD_FLOATS];
} gemm;

static void multiply_halves(int lda)
{
    cublasGemmEx(cublas, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &(float){2}, on_device(0), CUDA_R_16F,
                 lda, on_device(offsetof(gemm, b)), CUDA_R_16F, LD_HALVES, &(float){3},
                 on_device(offsetof(gemm, c)), CUDA_R_32F, LD_FLOATS, CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
}

static void multiply_misaligned_halves(void)
{
    multiply_halves(LD_HALVES - 2);
}

static void gemm_multiplies_halves(void **state)
{
    (void)state;
    test_random random = {2};
    float a[M * LD_HALVES], b[N * LD_HALVES];
    gemm found;
    random_integers(&random, a, CLIFT_COUNT(a));
    random_integers(&random, b, CLIFT_COUNT(b));
    random_integers(&random, found.c, CLIFT_COUNT(found.c));
    clift_halves_from_floats(a, CLIFT_COUNT(a), found.a);
    clift_halves_from_floats(b, CLIFT_COUNT(b), found.b);
    gemm expected = found;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++) {
            float *cell = &expected.c[j * LD_FLOATS + i];
            *cell *= 3;
            for (int k = 0; k < K; k++)
                *cell += 2 * a[i * LD_HALVES + k] * b[j * LD_HALVES + k];
        }

    upload(&found, sizeof found);
    multiply_halves(LD_HALVES);
    download(&found, sizeof found);
    assert_memory_equal(found.c, expected.c, sizeof found.c);
    assert_contains(assert_dies(multiply_misaligned_halves, SIGABRT), "alignment");
}

/* Two products of 3 x 5 and 5 x 4. Every matrix has gaps, whichever way it is stored. */
enum { LEADING = 6, STRIDE = 32 };

typedef struct {
    float a[2 * STRIDE], b[2 * STRIDE], c[2 * STRIDE];
} batched_gemm;

static void multiply_batch(bool transpose_a, bool transpose_b, int stride_a, int stride_c)
{
    cublasSgemmStridedBatched(
        cublas, transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, 3,
        4, 5, &(float){1}, on_device(0), LEADING, stride_a, on_device(offsetof(batched_gemm, b)),
        LEADING, STRIDE, &(float){1}, on_device(offsetof(batched_gemm, c)), LEADING, stride_c, 2);
}

static void share_a_matrix(void)
{
    multiply_batch(false, false, 0, STRIDE);
}

static void overlap_results(void)
{
    multiply_batch(false, false, STRIDE, 3 * LEADING);
}

static void stride_past_the_end(void)
{
    multiply_batch(false, false, STRIDE, FLOATS);
}

static void batches_are_multiplied_within_the_rules(void **state)
{
    (void)state;
    test_random random = {3};
    for (int way = 0; way < 8; way++) {
        const bool transpose_a = way & 1, transpose_b = way & 2;
        batched_gemm found;
        random_integers(&random, (float *)&found, sizeof found / sizeof(float));
        batched_gemm expected = found;
        for (int first = 0; first < 2 * STRIDE; first += STRIDE)
            for (int cell = 0; cell < 3 * 4; cell++)
                for (int i = cell % 3, j = cell / 3, k = 0; k < 5; k++)
                    expected.c[first + j * LEADING + i] +=
                        found.a[first + (transpose_a ? i * LEADING + k : k * LEADING + i)] *
                        found.b[first + (transpose_b ? k * LEADING + j : j * LEADING + k)];

        cublasSetMathMode(cublas, way & 4 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
        upload(&found, sizeof found);
        multiply_batch(transpose_a, transpose_b, STRIDE, STRIDE);
        download(&found, sizeof found);
        assert_memory_equal(found.c, expected.c, sizeof found.c);
    }
    assert_contains(assert_dies(share_a_matrix, SIGABRT), "strideA > 0");
    assert_contains(assert_dies(overlap_results, SIGABRT), "strideC >=");
    assert_contains(assert_dies(stride_past_the_end, SIGABRT), "a batch of matrices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_waits_for_its_own_stream_and_memory_starts_as_garbage),
        cmocka_unit_test(mistakes_end_the_program),
        cmocka_unit_test(faulty_kernels_are_caught),
        cmocka_unit_test(a_fault_names_its_place),
        cmocka_unit_test(an_unknown_instruction_is_named),
        cmocka_unit_test(shared_memory_starts_as_garbage),
        cmocka_unit_test(threads_meet_at_barriers_and_shuffles),
        cmocka_unit_test(halves_round_to_even_and_keep_their_places),
        cmocka_unit_test(integers_follow_the_manual),
        cmocka_unit_test(mma_has_the_layout_of_cutlass_unless_told_otherwise),
        cmocka_unit_test(the_adder_aligns_and_truncates),
        cmocka_unit_test(tf32_truncates_its_operands_and_has_shorter_blocks),
        cmocka_unit_test(gemm_multiplies_halves),
        cmocka_unit_test(batches_are_multiplied_within_the_rules),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

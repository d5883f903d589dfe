/* Kernels for the simulator's own tests. Most make a mistake when `n` is large enough. */
#include <stdint.h>

#define KERNEL extern "C" __global__ void __launch_bounds__(64)

KERNEL read_quad(float *memory, int n)
{
    const float4 quad = *(const float4 *)(memory + n);
    memory[0] = quad.x + quad.y + quad.z + quad.w;
}

KERNEL write_global(float *memory, int n)
{
    memory[n] = 1;
}

KERNEL read_shared(float *memory, int n)
{
    extern __shared__ float shared[];
    memory[0] = shared[n];
}

KERNEL read_local(float *memory, int n)
{
    volatile float local[8];
    for (int i = 0; i < 8; i++)
        local[i] = memory[i];
    memory[0] = local[n];
}

struct table {
    int index, entries[3];
};

KERNEL read_parameter(int *memory, const __grid_constant__ table t)
{
    memory[0] = t.entries[t.index];
}

KERNEL read_neighbour(float *memory, int n)
{
    memory[threadIdx.x] = memory[threadIdx.x + n] + 1;
}

/* It writes, reads a neighbour's and writes again, and lacks barrier number `n`. */
KERNEL pass_twice(float *memory, int n)
{
    volatile __shared__ float shared[64];
    shared[threadIdx.x] = memory[threadIdx.x];
    if (n != 1)
        __syncthreads();
    memory[threadIdx.x] = shared[threadIdx.x ^ 1];
    if (n != 2)
        __syncthreads();
    shared[threadIdx.x] = 0;
}

KERNEL shuffle_from(float *memory, int n)
{
    if (threadIdx.x >= n)
        memory[threadIdx.x] = __shfl_xor_sync(~0U, memory[threadIdx.x], 1);
}

/* Each block reverses its own 64 numbers. Then each lane adds the number of lane ^ n. */
KERNEL reverse_and_pair(int *memory, int n)
{
    __shared__ int shared[64];
    int *mine = memory + (blockIdx.z * gridDim.y + blockIdx.y) * 64 + threadIdx.x;
    shared[threadIdx.x] = *mine;
    __syncthreads();
    const int reversed = shared[63 - threadIdx.x];
    *mine = reversed + __shfl_xor_sync(~0U, reversed, n);
}

/* Rounds two floats to halves, and widens them again. */
KERNEL round_pair(float *memory, int)
{
    uint32_t pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(memory[1]), "f"(memory[0]));
    asm("{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %2; cvt.f32.f16 %0, lo; cvt.f32.f16 %1, hi; }"
        : "=f"(memory[0]), "=f"(memory[1])
        : "r"(pair));
}

/* Integer instructions that nvcc may choose, on the first two words of memory. */
KERNEL compute_integers(uint32_t *memory, int)
{
    const uint32_t a = memory[0], b = memory[1];
#define COMPUTE(text) asm volatile(text : "=r"(*memory++) : "r"(a), "r"(b))
    COMPUTE("div.s32 %0, %1, %2;");
    COMPUTE("rem.s32 %0, %1, %2;");
    COMPUTE("div.u32 %0, %1, %2;");
    COMPUTE("mul.hi.s32 %0, %1, %2;");
    COMPUTE("mul.hi.u32 %0, %1, %2;");
    COMPUTE("shr.s32 %0, %1, 40;");
    COMPUTE("shr.u32 %0, %1, 40;");
    COMPUTE("bfe.u32 %0, %1, 4, 12;");
    COMPUTE("bfi.b32 %0, %2, %1, 8, 8;");
    COMPUTE("prmt.b32 %0, %1, %2, 0x4890;");
    COMPUTE("cvt.s32.s8 %0, %1;");
    COMPUTE("{ .reg .b64 x; mul.wide.s32 x, %1, %2; shl.b64 x, x, 28; mov.b64 {_, %0}, x; }");
}

/* Memory holds each lane's registers in turn: four of A, two of B and four of C. */
KERNEL multiply_fragments(uint32_t *memory, int)
{
    const uint32_t *a = memory + 10 * threadIdx.x, *b = a + 4;
    float *c = (float *)(b + 2);
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#include "cuda/kernel/fused.h"
#include "cuda/kernel/interpreter.h"
#include "cuda/kernel/recurrent.h"
#include "cuda/kernel/softmax.h"

static_assert(sizeof(clift_cuda_launch) + sizeof(clift_cuda_program) <= 4096,
              "a kernel's arguments are limited to 4 KB");

/* __grid_constant__ lets threads index the program where it lies, without a copy each. Asking for
 * several blocks a multiprocessor limits registers, so that enough threads hide memory latency. */

/* In all but the fused and recurrent kernels, y counts samples, and z references. */
static __device__ cuda_instance own_instance(void)
{
    return (cuda_instance){(int)blockIdx.y, (int)blockIdx.z};
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_BLOCK, 8)
    clift_general(const __grid_constant__ clift_cuda_launch launch,
                  const __grid_constant__ clift_cuda_program program)
{
    clift_cuda_interpret(CLIFT_CUDA_GENERAL, &launch, &program, own_instance(),
                         blockIdx.x * blockDim.x + threadIdx.x);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_BLOCK, 10)
    clift_lean(const __grid_constant__ clift_cuda_launch launch,
               const __grid_constant__ clift_cuda_program program)
{
    clift_cuda_interpret(CLIFT_CUDA_LEAN, &launch, &program, own_instance(),
                         blockIdx.x * blockDim.x + threadIdx.x);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_TEAM_BLOCK, 6)
    clift_channel_sums(const __grid_constant__ clift_cuda_launch launch,
                       const __grid_constant__ clift_cuda_whole_op job)
{
    run_channel_sums((cuda_call){&launch, &job.op, own_instance()}, job.team);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_TEAM_BLOCK, 6)
    clift_softmax_forward(const __grid_constant__ clift_cuda_launch launch,
                          const __grid_constant__ clift_cuda_whole_op job)
{
    run_softmax((cuda_call){&launch, &job.op, own_instance()}, job.team);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_TEAM_BLOCK, 4)
    clift_softmax_backward(const __grid_constant__ clift_cuda_launch launch,
                           const __grid_constant__ clift_cuda_whole_op job)
{
    run_softmax_backward((cuda_call){&launch, &job.op, own_instance()}, job.team);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_RECURRENT_BLOCK)
    clift_recurrent_forward(const __grid_constant__ clift_cuda_launch launch,
                            const __grid_constant__ clift_cuda_whole_op job)
{
    run_recurrent(&launch, &job, false);
}

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_RECURRENT_BLOCK)
    clift_recurrent_backward(const __grid_constant__ clift_cuda_launch launch,
                             const __grid_constant__ clift_cuda_whole_op job)
{
    run_recurrent(&launch, &job, true);
}

/* Older GPUs lack these instructions, and never launch these kernels. */
#if __CUDA_ARCH__ >= 800
#define FROM_AMPERE(call) call
#else
#define FROM_AMPERE(call)
#endif

extern "C" __global__ void __launch_bounds__(CLIFT_CUDA_BLOCK)
    clift_split(const __grid_constant__ clift_cuda_launch launch,
                const __grid_constant__ clift_cuda_split job)
{
    FROM_AMPERE(split_pixel(&launch, &job, own_instance()));
}

extern "C" __global__ void __launch_bounds__(CLIFT_FUSED_BLOCK, 1)
    clift_fused_exact(const __grid_constant__ clift_cuda_launch launch,
                      const __grid_constant__ clift_fused_layer layer)
{
    FROM_AMPERE(run_fused(&launch, &layer, true));
}

extern "C" __global__ void __launch_bounds__(CLIFT_FUSED_BLOCK, 1)
    clift_fused_fast(const __grid_constant__ clift_cuda_launch launch,
                     const __grid_constant__ clift_fused_layer layer)
{
    FROM_AMPERE(run_fused(&launch, &layer, false));
}

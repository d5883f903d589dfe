/* Splitting activations into FP16, as kernel/tensor_cores.h describes. */
#ifndef CLIFT_CUDA_KERNEL_SPLIT_H
#define CLIFT_CUDA_KERNEL_SPLIT_H

#include "cuda/kernel/quads.h"
#include "cuda/kernel/tensor_cores.h"

/** A quad in FP16, two values to a register, with the first in the lower half. */
typedef struct {
    uint2 high, low;
} split_quad;

CLIFT_PORTABLE unsigned halves_of(float first, float second)
{
    unsigned pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

/* What rounding to `pair` left out. */
CLIFT_PORTABLE unsigned remainders(float first, float second, unsigned pair)
{
    float rounded[2];
    asm("cvt.f32.f16 %0, %1;" : "=f"(rounded[0]) : "h"((uint16_t)pair));
    asm("cvt.f32.f16 %0, %1;" : "=f"(rounded[1]) : "h"((uint16_t)(pair >> 16)));
    return halves_of(first - rounded[0], second - rounded[1]);
}

CLIFT_PORTABLE split_quad split(quad q, float scale)
{
    q = times(q, inverse_of_scale(scale));
    const float *x = q.lanes;
    const uint2 high = {halves_of(x[0], x[1]), halves_of(x[2], x[3])};
    return (split_quad){high, {remainders(x[0], x[1], high.x), remainders(x[2], x[3], high.y)}};
}

CLIFT_PORTABLE float largest_of(quad q, float largest)
{
    EACH_LANE (lane)
        largest = fmaxf(largest, fabsf(q.lanes[lane]));
    return largest;
}

/** For a pixel whose channels are spread over `threads` adjacent threads. The whole warp calls. */
CLIFT_PORTABLE float shared_scale(float largest, int threads)
{
    UNROLLED
    for (int distance = 1; distance < threads; distance *= 2)
        largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, distance));
    return scale_for(largest);
}

/** The split kernel's body: a warp takes one pixel, which may lie past the last. */
CLIFT_PORTABLE void split_pixel(const clift_cuda_launch *launch, const clift_cuda_split *job,
                                cuda_instance instance)
{
    enum { STRIDE = CLIFT_CUDA_WARP * CLIFT_CUDA_LANES };
    const int pixel =
        blockIdx.x * (CLIFT_CUDA_BLOCK / CLIFT_CUDA_WARP) + threadIdx.x / CLIFT_CUDA_WARP;
    const int channels = job->x.shape.channels, padded = job->padded_channels;
    const int first = threadIdx.x % CLIFT_CUDA_WARP * CLIFT_CUDA_LANES;
    if (pixel >= clift_cells(job->scales.shape))
        return;

    const float *x = (float *)tensor_data(launch, &job->x, instance) + pixel * channels;
    float largest = 0;
    for (int c = first; c < channels; c += STRIDE)
        largest = largest_of(read_only(x + c), largest);
    const float scale = shared_scale(largest, CLIFT_CUDA_WARP);
    if (first == 0)
        ((float *)tensor_data(launch, &job->scales, instance))[pixel] = scale;

    uint16_t *out = (uint16_t *)tensor_data(launch, &job->out, instance);
    out += pixel * job->terms * padded;
    for (int c = first; c < padded; c += STRIDE) {
        const split_quad q = split(c < channels ? read_only(x + c) : zeros(), scale);
        *(uint2 *)(out + c) = job->terms == 1 ? q.high : q.low;
        if (job->terms > 1)
            *(uint2 *)(out + padded + c) = *(uint2 *)(out + 2 * padded + c) = q.high;
    }
}

#endif

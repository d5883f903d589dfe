/* A quad: four adjacent channels of one pixel, which make one 16-byte access. */
#ifndef CLIFT_CUDA_KERNEL_QUADS_H
#define CLIFT_CUDA_KERNEL_QUADS_H

#include "cuda/kernel/instructions.h"

/* Loops of a fixed length unroll, which keeps arrays in registers. */
#define UNROLLED _Pragma("unroll")
#define EACH_LANE(lane) for (int(lane) = 0; (lane) < CLIFT_CUDA_LANES; (lane)++)

typedef struct __attribute__((aligned(16))) {
    float lanes[CLIFT_CUDA_LANES];
} quad;

CLIFT_PORTABLE quad zeros(void)
{
    return (quad){{0}};
}

CLIFT_PORTABLE quad add(quad a, quad b)
{
    EACH_LANE (lane)
        a.lanes[lane] += b.lanes[lane];
    return a;
}

CLIFT_PORTABLE quad multiply(quad a, quad b)
{
    EACH_LANE (lane)
        a.lanes[lane] *= b.lanes[lane];
    return a;
}

CLIFT_PORTABLE quad times(quad q, float factor)
{
    EACH_LANE (lane)
        q.lanes[lane] *= factor;
    return q;
}

/** From aligned memory that the running kernel does not write. */
CLIFT_PORTABLE quad read_only(const float *cells)
{
    const float4 q = __ldg((const float4 *)cells);
    return (quad){{q.x, q.y, q.z, q.w}};
}

#endif

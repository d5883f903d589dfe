/* The loop that measures the peak rate, compiled once for each SIMD ISA with its `vec`. */
#ifndef CLIFT_CPU_KERNELS_SPIN_H
#define CLIFT_CPU_KERNELS_SPIN_H

static double spin(long rounds)
{
    enum { CHAINS = 12, ROUND = 4096 }; /* enough chains to hide the latency of two units */
    volatile float opaque = 0.5f;
    const vec half = vec_splat(opaque);
    vec chains[CHAINS];

#pragma GCC unroll 12
    for (int c = 0; c < CHAINS; c++)
        chains[c] = vec_splat(opaque);
    for (long i = 0; i < rounds * ROUND; i++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = vec_multiply_add(chains[c], half, half);
    }
#pragma GCC unroll 12
    for (int c = 0; c < CHAINS; c++)
        opaque = vec_sum(chains[c]);
    return 2.0 * LANES * CHAINS * ROUND * (double)rounds;
}

#endif

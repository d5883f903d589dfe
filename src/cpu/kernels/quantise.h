/* Rounds a layer's inputs to 16-bit integers, for `fast` precision; see clift_quantise. */
#ifndef CLIFT_CPU_KERNELS_QUANTISE_H
#define CLIFT_CPU_KERNELS_QUANTISE_H

#include <math.h>

#include "cpu/kernels/simd.h"

/* The L2 norm of x times the gains, times `factor`. */
INLINE float scaled_norm(const float *x, const float *gains, int count, const float factor)
{
    vec sums[2] = {vec_splat(0), vec_splat(0)};
    for (int c = 0; c < count; c += 2 * LANES)
        UNROLLED for (int half = 0, at = c; half < 2; half++, at += LANES)
        {
            const vec v = vec_load_some(x + at, count - at) * vec_load(gains + at) * factor;
            sums[half] = vec_multiply_add(v, v, sums[half]);
        }
    return sqrtf(vec_sum(sums[0] + sums[1]));
}

/* Squares of very small or large values leave float32's range, and are summed again, scaled. */
INLINE float norm_of(const float *x, const float *gains, int count)
{
    const float norm = scaled_norm(x, gains, count, 1);
    if (norm >= 0x1p-40f && norm < INFINITY)
        return norm;
    const float factor = norm < 1 ? 0x1p70f : 0x1p-70f;
    return scaled_norm(x, gains, count, factor) / factor + 0x1p-110f; /* never zero */
}

/* All norms are found first, so that their latencies overlap. */
static void quantise(const clift_quantise *given)
{
    const clift_quantise q = *given; /* a copy, which no store can change */
    float *pairs = q.pairs;
    for (int p = 0; p < q.pixels; p++)
        q.scales[p] =
            norm_of(q.x + (q.offsets ? q.offsets[p] : p * q.channels), q.gains, q.channels) *
            (1.0f / CLIFT_INPUT_NORM);
    for (int p = 0; p < q.pixels; p++) {
        const float *x = q.x + (q.offsets ? q.offsets[p] : p * q.channels);
        const float factor = 1 / q.scales[p];
        for (int c = 0; c < q.channels; c += 2 * LANES, pairs += LANES) {
            const vec low = vec_load_some(x + c, q.channels - c) * vec_load(q.gains + c);
            const vec high = vec_load_some(x + c + LANES, q.channels - c - LANES) *
                             vec_load(q.gains + c + LANES);
            vec_store(pairs, vec_round_pairs(low * factor, high * factor));
        }
    }
}

#endif

/* Rounds a layer's inputs to 16-bit integers, for `fast` precision; see clift_quantise. */
#ifndef CLIFT_CPU_KERNELS_QUANTISE_H
#define CLIFT_CPU_KERNELS_QUANTISE_H

#include <math.h>

#include "cpu/kernels/simd.h"

/* The products of a vector of inputs and their gains. Only a pixel's last pair may be partial. */
INLINE vec gained(const float *x, const float *gains, int at, int count, const bool is_last)
{
    return (is_last ? vec_load_some(x + at, count - at) : vec_load(x + at)) * vec_load(gains + at);
}

INLINE void add_squares(vec sums[2], const float *x, const float *gains, int at, int count,
                        const float factor, const bool is_last)
{
    UNROLLED for (int half = 0; half < 2; half++)
    {
        const vec v = gained(x, gains, at + half * LANES, count, is_last) * factor;
        sums[half] = vec_multiply_add(v, v, sums[half]);
    }
}

/* Their L2 norm, times `factor`. */
INLINE float scaled_norm(const float *x, const float *gains, int count, const float factor)
{
    vec sums[2] = {vec_splat(0), vec_splat(0)};
    int at = 0;
    for (; at + 2 * LANES <= count; at += 2 * LANES)
        add_squares(sums, x, gains, at, count, factor, false);
    if (at < count)
        add_squares(sums, x, gains, at, count, factor, true);
    return sqrtf(vec_sum(sums[0] + sums[1]));
}

INLINE vec round_pair(const float *x, const float *gains, int at, int count, float factor,
                      const bool is_last)
{
    return vec_round_pairs(gained(x, gains, at, count, is_last) * factor,
                           gained(x, gains, at + LANES, count, is_last) * factor);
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
        int at = 0;
        for (; at + 2 * LANES <= q.channels; at += 2 * LANES, pairs += LANES)
            vec_store(pairs, round_pair(x, q.gains, at, q.channels, factor, false));
        for (; at < q.channels; at += 2 * LANES, pairs += LANES)
            vec_store(pairs, round_pair(x, q.gains, at, q.channels, factor, true));
    }
}

#endif

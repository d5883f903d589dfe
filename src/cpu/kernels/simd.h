/* What SIMD kernels share. Each is compiled once for each ISA, with that ISA's `vec`.
 *
 * Tile sizes are constants wherever a tile is inlined, so the loops over them unroll and its sums
 * stay in registers. An output adds its terms in one order, whatever tile it falls in. */
#ifndef CLIFT_CPU_KERNELS_SIMD_H
#define CLIFT_CPU_KERNELS_SIMD_H

#include "cpu/isa.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

/* For a vector with several uses, which the compiler would otherwise load again for each. */
INLINE vec vec_load_once(const float *from, const int uses)
{
    vec v = vec_load(from);
    if (uses > 1)
        __asm__("" : "+v"(v));
    return v;
}

/* Any `count`: lanes beyond it read as zero, and are not written. */

INLINE vec vec_load_some(const float *from, int count)
{
    return count >= LANES ? vec_load(from) : count > 0 ? vec_load_first(from, count) : vec_splat(0);
}

INLINE void vec_store_some(float *to, vec v, int count)
{
    if (count >= LANES)
        vec_store(to, v);
    else if (count > 0)
        vec_store_first(to, v, count);
}

INLINE void vec_store_many(float *to, const vec *v, const int vectors, int count)
{
    if (count >= vectors * LANES)
        UNROLLED for (int i = 0; i < vectors; i++) vec_store(to + i * LANES, v[i]);
    else
        UNROLLED for (int i = 0; i < vectors; i++)
            vec_store_some(to + i * LANES, v[i], count - i * LANES);
}

/* These let one kernel serve both floats and pairs of integers. */

INLINE vec first_sums(const float *bias, const bool integers)
{
    return integers ? vec_splat(0) : vec_load(bias);
}

INLINE vec add_products(vec a, vec b, vec sums, const bool integers)
{
    return integers ? vec_multiply_add_pairs(a, b, sums) : vec_multiply_add(a, b, sums);
}

INLINE vec dequantise(clift_dequantise d, vec sums, int pixel, const int vector)
{
    return vec_multiply_add(vec_from_integers(sums) * vec_load(d.filter_scales + vector * LANES),
                            vec_splat(d.pixel_scales[pixel]), vec_load(d.bias + vector * LANES));
}

#endif

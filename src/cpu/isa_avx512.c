/* 32 registers of 16 floats. */
#include <immintrin.h>
#include <stdbool.h>

typedef __m512 vec;
enum { LANES = 16, REGISTERS = 32, WIDE_VECTORS = 4, NARROW_FILTERS = 4 };

static inline vec vec_load(const float *from)
{
    return _mm512_loadu_ps(from);
}

static inline void vec_store(float *to, vec v)
{
    _mm512_storeu_ps(to, v);
}

static inline vec vec_load_first(const float *from, int count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

static inline void vec_store_first(float *to, vec v, int count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
}

static inline vec vec_splat(float value)
{
    return _mm512_set1_ps(value);
}

static inline vec vec_multiply_add(vec a, vec b, vec sum)
{
    return _mm512_fmadd_ps(a, b, sum);
}

static inline float vec_sum(vec v)
{
    return _mm512_reduce_add_ps(v);
}

/* The sums of four vectors. */
static inline __m128 vec_sum_four(vec a, vec b, vec c, vec d)
{
    const vec ab = _mm512_unpacklo_ps(a, b) + _mm512_unpackhi_ps(a, b);
    const vec cd = _mm512_unpacklo_ps(c, d) + _mm512_unpackhi_ps(c, d);
    const vec all = _mm512_shuffle_ps(ab, cd, 0x44) + _mm512_shuffle_ps(ab, cd, 0xee);
    const __m256 half = _mm512_castps512_ps256(all) + _mm512_extractf32x8_ps(all, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}

/* A bit for each lane that is not zero: by its bits, so that it serves pairs of integers too. */
static inline unsigned vec_nonzero(vec v)
{
    /* Left to widen the mask itself, GCC 12 may spill its 16 bits and reload 64. */
    unsigned bits;
    __asm__("kmovw %1, %0"
            : "=r"(bits)
            : "k"(_mm512_test_epi32_mask(_mm512_castps_si512(v), _mm512_set1_epi32(0x7fffffff))));
    return bits;
}

/* The same for 32 values. */
static inline unsigned nonzero_of_32(const float *values)
{
    return vec_nonzero(vec_load(values)) | vec_nonzero(vec_load(values + LANES)) << LANES;
}

/* `v` if either is NaN. */
static inline vec vec_at_least(vec v, vec least)
{
    return _mm512_max_ps(least, v);
}

static inline vec vec_abs(vec v)
{
    return _mm512_abs_ps(v);
}

/* a < b ? then : otherwise. */
static inline vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

/* These three keep integers in a `vec`: a pair of 16 bits or a sum of 32 in each lane. */

static inline vec vec_round_pairs(vec low, vec high)
{
    const __m512i shifted = _mm512_slli_epi32(_mm512_cvtps_epi32(high), 16);
    return _mm512_castsi512_ps(
        _mm512_mask_blend_epi16(0xaaaaaaaa, _mm512_cvtps_epi32(low), shifted));
}

/* In assembly, so that the rest of this file is compiled without VNNI. */
static inline vec vec_multiply_add_pairs(vec a, vec b, vec sum)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

static inline vec vec_from_integers(vec sums)
{
    return _mm512_cvtepi32_ps(_mm512_castps_si512(sums));
}

/* Without VNNI, a separate addition takes up what the pairs would save. */
static bool has_fast_integers(void)
{
    return __builtin_cpu_supports("avx512vnni");
}

#include "cpu/kernels/dense.h"
#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/portable.h"
#include "cpu/kernels/quantise.h"
#include "cpu/kernels/sparse.h"
#include "cpu/kernels/spin.h"
#include "cpu/kernels/winograd.h"

const clift_cpu_isa clift_cpu_avx512 = {
    .name = "avx512",
    .lanes = LANES,
    .wide = conv_wide,
    .wide_panel = WIDE_VECTORS * LANES,
    .narrow = conv_narrow,
    .narrow_panel = NARROW_FILTERS,
    .has_fast_integers = has_fast_integers,
    .wide_integers = conv_wide_integers,
    .quantise = quantise,
    .find_nonzero = find_nonzero,
    .sparse = conv_sparse,
    .sparse_product = sparse_product,
    .sparse_panel = {4 * LANES, 4 * LANES},
    .to_winograd = to_winograd,
    .from_winograd = from_winograd,
    .epilogue = epilogue,
    .transpose = transpose,
    .find_kernel = find_kernel,
    .spin = spin,
};

/* 16 registers of 8 floats. */
#include <immintrin.h>
#include <stdbool.h>

typedef __m256 vec;
enum { LANES = 8, REGISTERS = 16, WIDE_VECTORS = 2, NARROW_FILTERS = 2 };

static inline vec vec_load(const float *from)
{
    return _mm256_loadu_ps(from);
}

static inline void vec_store(float *to, vec v)
{
    _mm256_storeu_ps(to, v);
}

static inline __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

static inline vec vec_load_first(const float *from, int count)
{
    return _mm256_maskload_ps(from, first_lanes(count));
}

static inline void vec_store_first(float *to, vec v, int count)
{
    _mm256_maskstore_ps(to, first_lanes(count), v);
}

static inline vec vec_splat(float value)
{
    return _mm256_set1_ps(value);
}

static inline vec vec_multiply_add(vec a, vec b, vec sum)
{
    return _mm256_fmadd_ps(a, b, sum);
}

static inline float vec_sum(vec v)
{
    __m128 sum = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    sum = _mm_add_ps(sum, _mm_movehl_ps(sum, sum));
    return _mm_cvtss_f32(_mm_add_ss(sum, _mm_movehdup_ps(sum)));
}

/* The sums of four vectors. */
static inline __m128 vec_sum_four(vec a, vec b, vec c, vec d)
{
    const vec all = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
    return _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
}

/* By its bits, so that it serves pairs of integers too. */
static inline __m256i vec_is_zero(vec v)
{
    return _mm256_cmpeq_epi32(_mm256_slli_epi32(_mm256_castps_si256(v), 1), _mm256_setzero_si256());
}

/* A bit for each lane that is not zero. */
static inline unsigned vec_nonzero(vec v)
{
    return 0xff ^ _mm256_movemask_ps(_mm256_castsi256_ps(vec_is_zero(v)));
}

/* The same for 32 values. Packing interleaves the vectors' halves, which the permutation undoes. */
static inline unsigned nonzero_of_32(const float *values)
{
    __m256i zero[4];
    for (int i = 0; i < 4; i++)
        zero[i] = vec_is_zero(vec_load(values + i * LANES));
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(zero[0], zero[1]),
                                             _mm256_packs_epi32(zero[2], zero[3]));
    return ~_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

/* `v` if either is NaN. */
static inline vec vec_at_least(vec v, vec least)
{
    return _mm256_max_ps(least, v);
}

static inline vec vec_abs(vec v)
{
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0f), v);
}

/* a < b ? then : otherwise. */
static inline vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

/* These three keep integers in a `vec`: a pair of 16 bits or a sum of 32 in each lane. */

static inline vec vec_round_pairs(vec low, vec high)
{
    const __m256i shifted = _mm256_slli_epi32(_mm256_cvtps_epi32(high), 16);
    return _mm256_castsi256_ps(_mm256_blend_epi16(_mm256_cvtps_epi32(low), shifted, 0xaa));
}

/* In assembly, so that the compiler cannot reorder the additions and spill sums. */
static inline vec vec_multiply_add_pairs(vec a, vec b, vec sum)
{
    const __m256i products = _mm256_madd_epi16(_mm256_castps_si256(a), _mm256_castps_si256(b));
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(products));
    return sum;
}

static inline vec vec_from_integers(vec sums)
{
    return _mm256_cvtepi32_ps(_mm256_castps_si256(sums));
}

/* These have one unit for 16-bit products, and so do no more of them than of floats. */
static bool has_fast_integers(void)
{
    return !__builtin_cpu_is("haswell") && !__builtin_cpu_is("broadwell") &&
           !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

#include "cpu/kernels/dense.h"
#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/portable.h"
#include "cpu/kernels/quantise.h"
#include "cpu/kernels/sparse.h"
#include "cpu/kernels/spin.h"
#include "cpu/kernels/winograd.h"

const clift_cpu_isa clift_cpu_avx2 = {
    .name = "avx2",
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
    .sparse_panel = {4 * LANES, 2 * LANES},
    .to_winograd = to_winograd,
    .from_winograd = from_winograd,
    .epilogue = epilogue,
    .transpose = transpose,
    .find_kernel = find_kernel,
    .spin = spin,
};

/* The transforms of Winograd's F(4,3), which gives four outputs of a 3-tap filter for six
 * multiplications instead of twelve; and of F(2,5), which gives two of a 5-tap filter for six
 * instead of ten. conv/winograd.c transforms the weights. */
#ifndef CLIFT_CPU_KERNELS_WINOGRAD_H
#define CLIFT_CPU_KERNELS_WINOGRAD_H

#include "cpu/kernels/simd.h"

static const float POINT_A = CLIFT_WINOGRAD_A, POINT_B = CLIFT_WINOGRAD_B;

/* k x + y. */
INLINE vec scaled_sum(float k, vec x, vec y)
{
    return vec_multiply_add(vec_splat(k), x, y);
}

/* A plane's coefficients are those of the polynomial whose roots are the other points. */
static void to_winograd(const float *const *rows, float *planes, ptrdiff_t step, int count)
{
    const float a = POINT_A, b = POINT_B, aa = a * a, bb = b * b;
    for (int i = 0; i < count; i += LANES) {
        vec d[CLIFT_WINOGRAD_POINTS];
        UNROLLED for (int r = 0; r < CLIFT_WINOGRAD_POINTS; r++) d[r] =
            rows[r] ? vec_load_some(rows[r] + i, count - i) : vec_splat(0);

        const vec even_a = scaled_sum(-bb, d[2], d[4]), odd_a = scaled_sum(-bb, d[1], d[3]);
        const vec even_b = scaled_sum(-aa, d[2], d[4]), odd_b = scaled_sum(-aa, d[1], d[3]);
        const vec points[CLIFT_WINOGRAD_POINTS] = {
            scaled_sum(aa * bb, d[0], scaled_sum(-aa - bb, d[2], d[4])),
            scaled_sum(a, odd_a, even_a),
            scaled_sum(-a, odd_a, even_a),
            scaled_sum(b, odd_b, even_b),
            scaled_sum(-b, odd_b, even_b),
            scaled_sum(aa * bb, d[1], scaled_sum(-aa - bb, d[3], d[5])),
        };
        UNROLLED for (int p = 0; p < CLIFT_WINOGRAD_POINTS; p++)
            vec_store_some(planes + p * step + i, points[p], count - i);
    }
}

/* Output k weighs each plane by its point to the power k. Only the last has the plane at infinity.
 */
static void from_winograd(const float *planes, ptrdiff_t step, const float *bias, float *rows,
                          int row_count, int count)
{
    const float a = POINT_A, b = POINT_B;
    for (int i = 0; i < count; i += LANES) {
        vec m[CLIFT_WINOGRAD_POINTS];
        UNROLLED for (int p = 0; p < CLIFT_WINOGRAD_POINTS; p++) m[p] =
            vec_load_some(planes + p * step + i, count - i);

        const vec even_a = m[1] + m[2], odd_a = m[1] - m[2];
        const vec even_b = m[3] + m[4], odd_b = m[3] - m[4];
        vec outputs[CLIFT_WINOGRAD_OUTPUTS]; /* GCC 8 refuses these as an initializer */
        outputs[0] = m[0] + even_a + even_b;
        outputs[1] = scaled_sum(a, odd_a, b * odd_b);
        if (row_count == 2)
            outputs[1] += m[5];
        outputs[2] = scaled_sum(a * a, even_a, b * b * even_b);
        outputs[3] = scaled_sum(a * a * a, odd_a, scaled_sum(b * b * b, odd_b, m[5]));
        UNROLLED for (int k = 0; k < CLIFT_WINOGRAD_OUTPUTS; k++) if (k < row_count) vec_store_some(
            rows + k * count + i, outputs[k] + vec_load_some(bias + i, count - i), count - i);
    }
}

#endif

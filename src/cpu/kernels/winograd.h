/* The transforms of Winograd's algorithm. With n points it gives n - 2 outputs of a 3-tap filter,
 * or n - 4 of a 5-tap one, for n multiplications. conv/winograd.c transforms the weights. */
#ifndef CLIFT_CPU_KERNELS_WINOGRAD_H
#define CLIFT_CPU_KERNELS_WINOGRAD_H

#include "cpu/kernels/simd.h"

enum { MOST_POINTS = CLIFT_MOST_POINTS, MOST_PAIRS = MOST_POINTS / 2 - 1 };

/* k x + y. */
INLINE vec scaled_sum(float k, vec x, vec y)
{
    return vec_multiply_add(vec_splat(k), x, y);
}

/* Weighs every second row by the coefficients of the product of x^2 - p^2, over the pairs of points
 * p and -p other than `skipped`. */
INLINE vec weigh_rows(const vec *rows, const int skipped, const int points)
{
    const int pairs = points / 2 - 1;
    vec terms[MOST_PAIRS + 1];
    int degree = skipped < 0 ? pairs : pairs - 1;
    UNROLLED for (int i = 0; i <= degree; i++) terms[i] = rows[2 * i];
    UNROLLED for (int pair = 0; pair < pairs; pair++) if (pair != skipped)
    {
        const float p = clift_winograd_point(points, 2 * pair + 1);
        UNROLLED for (int i = 0; i < degree; i++) terms[i] =
            scaled_sum(-p * p, terms[i], terms[i + 1]);
        degree--;
    }
    return terms[0];
}

/* A plane's coefficients are those of the polynomial whose roots are the other points. */
INLINE void transform_inputs(const float *const *rows, float *planes, ptrdiff_t step, int count,
                             const int points)
{
    for (int i = 0; i < count; i += LANES) {
        vec d[MOST_POINTS], m[MOST_POINTS];
        UNROLLED for (int r = 0; r < points; r++) d[r] =
            rows[r] ? vec_load_some(rows[r] + i, count - i) : vec_splat(0);

        m[0] = weigh_rows(d, -1, points);
        m[points - 1] = weigh_rows(d + 1, -1, points);
        UNROLLED for (int p = 1; p < points - 1; p += 2)
        {
            const vec odd = weigh_rows(d + 1, p / 2, points),
                      even = weigh_rows(d + 2, p / 2, points);
            m[p] = scaled_sum(clift_winograd_point(points, p), odd, even);
            m[p + 1] = scaled_sum(clift_winograd_point(points, p + 1), odd, even);
        }
        UNROLLED for (int p = 0; p < points; p++)
            vec_store_some(planes + p * step + i, m[p], count - i);
    }
}

static void to_winograd(int points, const float *const *rows, float *planes, ptrdiff_t step,
                        int count)
{
    if (points == 6)
        transform_inputs(rows, planes, step, count, 6);
    else
        transform_inputs(rows, planes, step, count, 8);
}

/* Output k weighs each plane by its point to the power k. Only the last has the plane at infinity.
 */
INLINE void transform_outputs(const clift_winograd_outputs *given, const int points)
{
    const clift_winograd_outputs o = *given; /* a copy, which no store can change */
    for (int i = 0; i < o.count; i += LANES) {
        const vec bias = vec_load_some(o.bias + i, o.count - i);
        vec m[MOST_POINTS];
        UNROLLED for (int p = 0; p < points; p++) m[p] =
            vec_load_some(o.planes + p * o.plane_step + i, o.count - i);

        UNROLLED for (int k = 0; k < points - 2; k++) if (k < o.rows)
        {
            vec sum = k == 0 ? m[0] : k == o.rows - 1 ? m[points - 1] : vec_splat(0);
            UNROLLED for (int p = 1; p < points - 1; p += 2) sum =
                scaled_sum(__builtin_powif(clift_winograd_point(points, p), k),
                           k % 2 ? m[p] - m[p + 1] : m[p] + m[p + 1], sum);
            vec_store_some(o.y + k * o.y_step + i, sum + bias, o.count - i);
        }
    }
}

static void from_winograd(int points, const clift_winograd_outputs *outputs)
{
    if (points == 6)
        transform_outputs(outputs, 6);
    else
        transform_outputs(outputs, 8);
}

#endif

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
        const float p = (float)clift_winograd_pair(pair);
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
        m[1] = weigh_rows(d + 1, -1, points);
        UNROLLED for (int pair = 0; pair < points / 2 - 1; pair++)
        {
            const vec odd = weigh_rows(d + 1, pair, points), even = weigh_rows(d + 2, pair, points);
            m[2 * pair + 2] = scaled_sum((float)clift_winograd_pair(pair), odd, even);
            m[2 * pair + 3] = scaled_sum((float)-clift_winograd_pair(pair), odd, even);
        }
        UNROLLED for (int p = 0; p < points; p++)
            vec_store_some(planes + p * step + i, m[p], count - i);
    }
}

static void to_winograd(int points, const float *const *rows, float *planes, ptrdiff_t step,
                        int count)
{
    UNROLLED for (int n = 4; n <= MOST_POINTS; n += 2) if (points == n)
        transform_inputs(rows, planes, step, count, n);
}

/* Output k weighs a plane by its point to the power k, over the product of that point's distances
 * to the others. The pair -1 stands for 0. */
INLINE float plane_weight(const int pair, const int k, const int points)
{
    const double p = pair < 0 ? 0 : clift_winograd_pair(pair);
    double weight = pair < 0 ? 1 : 1 / (2 * p * p);
    UNROLLED for (int other = 0; other < points / 2 - 1; other++) if (other != pair) weight /=
        p * p - clift_winograd_pair(other) * clift_winograd_pair(other);
    UNROLLED for (int i = 0; i < k; i++) weight *= p;
    return (float)weight;
}

/* Only the last output has the plane at infinity. */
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
            vec sum = k == o.rows - 1 ? m[1] : vec_splat(0);
            if (k == 0)
                sum = plane_weight(-1, 0, points) * m[0];
            UNROLLED for (int p = 2; p < points; p += 2) sum = scaled_sum(
                plane_weight(p / 2 - 1, k, points), k % 2 ? m[p] - m[p + 1] : m[p] + m[p + 1], sum);
            vec_store_some(o.y + k * o.count + i, sum + bias, o.count - i);
        }
    }
}

static void from_winograd(int points, const clift_winograd_outputs *outputs)
{
    UNROLLED for (int n = 4; n <= MOST_POINTS; n += 2) if (points == n)
        transform_outputs(outputs, n);
}

#endif

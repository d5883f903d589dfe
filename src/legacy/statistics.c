#include "legacy/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

clift_vector clift_uniform(size_t count)
{
    static const double ONE = 1;
    return (clift_vector){&ONE, count, 0};
}

double clift_sum(clift_vector x)
{
    double sum = 0;
    for (size_t i = 0; i < x.count; i++)
        sum += clift_vector_at(x, i);
    return sum;
}

double clift_mean_squared_error(clift_vector x, clift_vector y)
{
    double sum = 0;
    for (size_t i = 0; i < x.count; i++) {
        const double gap = clift_vector_at(x, i) - clift_vector_at(y, i);
        sum += gap * gap;
    }
    return sum / x.count;
}

/* Rounding in the mean would give equal values a variance. */
static bool is_constant(clift_vector x)
{
    for (size_t i = 1; i < x.count; i++)
        if (clift_vector_at(x, i) != x.values[0])
            return false;
    return true;
}

double clift_pearson(clift_vector x, clift_vector y)
{
    if (is_constant(x) || is_constant(y))
        return NAN;
    const double x_mean = clift_sum(x) / x.count, y_mean = clift_sum(y) / y.count;
    double xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < x.count; i++) {
        const double dx = clift_vector_at(x, i) - x_mean, dy = clift_vector_at(y, i) - y_mean;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }
    return xy / sqrt(xx * yy);
}

void clift_drop_missing(clift_vector *x, clift_vector *y, double *kept)
{
    double *kept_y = kept + x->count;
    size_t count = 0;
    for (size_t i = 0; i < x->count; i++)
        if (!isnan(clift_vector_at(*x, i))) {
            kept[count] = clift_vector_at(*x, i);
            kept_y[count++] = clift_vector_at(*y, i);
        }
    *x = (clift_vector){kept, count, 1};
    *y = (clift_vector){kept_y, count, 1};
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* `pairs` has room for each value and its index. */
static clift_vector rank(clift_vector x, double *pairs, double *ranks)
{
    for (size_t i = 0; i < x.count; i++) {
        pairs[2 * i] = clift_vector_at(x, i);
        pairs[2 * i + 1] = i;
    }
    qsort(pairs, x.count, 2 * sizeof *pairs, ascending);
    for (size_t first = 0, end; first < x.count; first = end) {
        for (end = first + 1; end < x.count && pairs[2 * end] == pairs[2 * first];)
            end++;
        for (size_t i = first; i < end; i++)
            ranks[(size_t)pairs[2 * i + 1]] = (double)(first + end) / 2;
    }
    return (clift_vector){ranks, x.count, 1};
}

double clift_spearman(clift_vector x, clift_vector y, double *scratch)
{
    const clift_vector x_ranks = rank(x, scratch, scratch + 2 * x.count);
    return clift_pearson(x_ranks, rank(y, scratch, scratch + 3 * x.count));
}

double clift_median(clift_vector x, double *scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < x.count; i++)
        if (!isnan(clift_vector_at(x, i)))
            scratch[count++] = clift_vector_at(x, i);
    qsort(scratch, count, sizeof *scratch, ascending);
    return count ? (scratch[(count - 1) / 2] + scratch[count / 2]) / 2 : NAN;
}

double clift_js_distance(clift_vector x, clift_vector y)
{
    const double x_sum = clift_sum(x), y_sum = clift_sum(y);
    double divergence = 0;
    if (x_sum == 0 || y_sum == 0)
        return NAN;
    for (size_t i = 0; i < x.count; i++) {
        const double p = clift_vector_at(x, i) / x_sum, q = clift_vector_at(y, i) / y_sum;
        divergence +=
            (p > 0 ? p * log(2 * p / (p + q)) : 0) + (q > 0 ? q * log(2 * q / (p + q)) : 0);
    }
    return sqrt(fmax(divergence / 2, 0));
}

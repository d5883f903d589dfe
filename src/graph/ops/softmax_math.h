/* The arithmetic of sums of exponentials, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_SOFTMAX_MATH_H
#define CLIFT_GRAPH_OPS_SOFTMAX_MATH_H

#include <math.h>

#include "base/util.h"

/* log(sum(exp(x))), in two parts. Masked logits near -FLT_MAX would leave no trace of the second.
 */
typedef struct {
    double largest, log_rest;
} exponential_sum;

/* The largest term is left out of the sum, so that the others count however small they are. */
CLIFT_PORTABLE exponential_sum sum_exponentials(const float *x, int count, int step)
{
    int top = 0;
    for (int i = 1; i < count; i++)
        top = x[i * step] > x[top * step] ? i : top;
    const double largest = x[top * step];
    double rest = largest - largest; /* NaN unless it is finite */
    for (int i = 0; i < count; i++)
        rest += i == top ? 0 : exp(x[i * step] - largest);
    return (exponential_sum){largest, log1p(rest)};
}

CLIFT_PORTABLE double log_sum_exp(const float *x, int count, int step)
{
    const exponential_sum sum = sum_exponentials(x, count, step);
    return sum.largest + sum.log_rest;
}

CLIFT_PORTABLE double log_softmax(float x, exponential_sum sum)
{
    return x - sum.largest - sum.log_rest;
}

/* The slope of exp between a and b, with no cancellation where they are close. */
CLIFT_PORTABLE double exp_secant(double a, double b)
{
    const double gap = a == b ? 0 : fabs(a - b); /* both may be masked by -INFINITY */
    return exp(fmax(a, b)) * (gap == 0 ? 1 : -expm1(-gap) / gap);
}

/* The rescale rule on exp, then on log, whose slope is the reciprocal of exp's between its
 * outputs. One shift serves sample and reference, so that contributions add up. */
CLIFT_PORTABLE double exponential_sum_slope(float x, float r, exponential_sum of_x,
                                            exponential_sum of_r)
{
    const double shift = fmax(of_x.largest, of_r.largest);
    return exp_secant(x - shift, r - shift) /
           exp_secant(of_x.largest - shift + of_x.log_rest, of_r.largest - shift + of_r.log_rest);
}

CLIFT_PORTABLE float log_sum_exp_slope(float x, float r, double y_x, double y_r)
{
    return (float)exponential_sum_slope(x, r, (exponential_sum){y_x, 0}, (exponential_sum){y_r, 0});
}

/* `normaliser` is the log-sum-exp of all `count` logits. */
CLIFT_PORTABLE float softmax_weight(float logit, double normaliser, int count)
{
    return (float)((exp(logit - normaliser) - 1.0 / count) / 2);
}

#endif

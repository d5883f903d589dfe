/* Softmax and its multipliers, in float32. A team of threads shares each line, and reads it again
 * for each pass, which the caches then serve. graph/ops/softmax.c defines what they must give. */
#ifndef CLIFT_CUDA_KERNEL_SOFTMAX_H
#define CLIFT_CUDA_KERNEL_SOFTMAX_H

#include "cuda/kernel/lines.h"
#include "graph/activation_float.h"

CLIFT_PORTABLE float exp_f32(float x)
{
    return activate_f32((clift_activation){CLIFT_EXP}, x).value;
}

CLIFT_PORTABLE float largest_in(line_cells x, line_share mine)
{
    float largest = -INFINITY;
    EACH_IN_SHARE (i, mine)
        largest = fmaxf(largest, read_cell(x, i));
    return reduce_in_team(mine.team, TEAM_MAXIMUM, largest);
}

/** As exponential_sum. */
typedef struct {
    float largest, log_sum;
} normaliser;

/* The largest terms, which are 1, are counted apart, or they would round the rest away. */
CLIFT_PORTABLE normaliser normaliser_of(line_cells x, line_share mine)
{
    const float largest = largest_in(x, mine);
    float ones = 0, rest = 0;
    EACH_IN_SHARE (i, mine) {
        const float below = read_cell(x, i) - largest;
        ones += below == 0;
        rest += below == 0 ? 0 : exp_f32(below);
    }
    ones = reduce_in_team(mine.team, TEAM_SUM, ones);
    return (normaliser){largest, log1pf(ones - 1 + reduce_in_team(mine.team, TEAM_SUM, rest))};
}

CLIFT_PORTABLE float log_probability(float x, normaliser of_x)
{
    return x - of_x.largest - of_x.log_sum;
}

CLIFT_PORTABLE void run_softmax(cuda_call call, cuda_team team)
{
    const line_share mine = own_share(call, team, call.op->params.softmax.axis);
    const line_cells x = line_in(input(call, 0), mine),
                     y = line_in(view_of(call, &call.op->out), mine);

    if (call.op->params.softmax.logarithm) {
        const normaliser of_x = normaliser_of(x, mine);
        EACH_IN_SHARE (i, mine)
            y.first[i * y.step] = log_probability(read_cell(x, i), of_x);
        return;
    }
    const float largest = largest_in(x, mine);
    float sum = 0;
    EACH_IN_SHARE (i, mine)
        sum += exp_f32(read_cell(x, i) - largest);
    const float scale = 1 / reduce_in_team(team, TEAM_SUM, sum);
    EACH_IN_SHARE (i, mine)
        y.first[i * y.step] = exp_f32(read_cell(x, i) - largest) * scale;
}

/* As exp_secant. */
CLIFT_PORTABLE float exp_secant_f32(float a, float b)
{
    const float gap = a == b ? 0 : fabsf(a - b);
    return exp_f32(fmaxf(a, b)) * (gap == 0 ? 1 : -bounded_expm1(-gap) / gap);
}

CLIFT_PORTABLE void run_softmax_backward(cuda_call call, cuda_team team)
{
    const line_share mine = own_share(call, team, call.op->params.softmax.axis);
    const line_cells m = line_in(input(call, 0), mine), x = line_in(input(call, 1), mine),
                     r = line_in(input(call, 2), mine),
                     out = line_in(view_of(call, &call.op->out), mine);
    const normaliser of_x = normaliser_of(x, mine), of_r = normaliser_of(r, mine);
    float total = 0;

    EACH_IN_SHARE (i, mine) {
        const float slope = call.op->params.softmax.logarithm
                                ? 1
                                : exp_secant_f32(log_probability(read_cell(x, i), of_x),
                                                 log_probability(read_cell(r, i), of_r));
        total += out.first[i * out.step] = read_cell(m, i) * slope;
    }
    total = reduce_in_team(team, TEAM_SUM, total);
    const float shift = fmaxf(of_x.largest, of_r.largest);
    const float sum_slope =
        exp_secant_f32(of_x.largest - shift + of_x.log_sum, of_r.largest - shift + of_r.log_sum);
    /* Dividing each cell gives exactly zero where one cell has all the probability. */
    EACH_IN_SHARE (i, mine)
        out.first[i * out.step] -=
            total * (exp_secant_f32(read_cell(x, i) - shift, read_cell(r, i) - shift) / sum_slope);
}

#endif

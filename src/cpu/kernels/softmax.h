/* Softmax and its multipliers. The compiler vectorises these loops by itself. */
#ifndef CLIFT_CPU_KERNELS_SOFTMAX_H
#define CLIFT_CPU_KERNELS_SOFTMAX_H

#include <stdalign.h>
#include <string.h>

#include "cpu/kernels/channelwise.h"

enum { STRIP_LANES = SUM_LANES, STRIP_CELLS = 8192 };

/* A strip is a copy of some cells, in rows of 16 lanes. A softmax across channels fills a strip;
 * one across columns takes a lane, beside those of the next channels. */
typedef struct {
    bool across_lanes;
    int runs, run_cells; /* its cells in a tensor: a run of channels from each column */
    int cells;           /* with the padding */
} strip_layout;

/* A softmax of one cell is left to the definition, whose multipliers are exactly 0. */
static inline bool fits_strip(const clift_node *node, clift_shape in)
{
    const clift_axis axis = node->params.softmax.axis;
    const int count = clift_axis_size(in, axis);
    return count > 1 && count <= STRIP_CELLS / (axis == CLIFT_COLUMNS ? STRIP_LANES : 1);
}

static inline strip_layout strip_at(const clift_call *call, int channel)
{
    const clift_shape shape = call->out.shape;
    if (call->node->params.softmax.axis == CLIFT_CHANNELS)
        return (strip_layout){true, 1, shape.channels, CLIFT_ROUND_UP(shape.channels, STRIP_LANES)};
    return (strip_layout){false, shape.columns, CLIFT_MIN(STRIP_LANES, shape.channels - channel),
                          shape.columns * STRIP_LANES};
}

CLIFT_INLINED void copy_run(float *to, const float *from, int count)
{
    if (count == STRIP_LANES) /* a constant size needs no call */
        memcpy(to, from, STRIP_LANES * sizeof *to);
    else
        memcpy(to, from, count * sizeof *to);
}

CLIFT_INLINED void load_strip(float *strip, strip_layout l, clift_view x, clift_cell at, float pad)
{
    do {
        float *last = strip + (l.across_lanes ? l.cells - STRIP_LANES : 0);
        EACH_LANE last[lane] = pad;
        copy_run(strip, clift_at(x, at), l.run_cells);
        at.column++;
        strip += STRIP_LANES;
    } while (--l.runs > 0);
}

CLIFT_INLINED void store_strip(const float *strip, strip_layout l, clift_view y, clift_cell at)
{
    for (int run = 0; run < l.runs; run++, at.column++, strip += STRIP_LANES)
        copy_run(clift_at(y, at), strip, l.run_cells);
}

CLIFT_INLINED void add_up_lanes(const float *strip, int cells, float *lanes)
{
    for (int first = 0; first < STRIP_LANES; first += NATIVE_LANES) {
        native_vector sum = {0}, terms;
        for (int i = first; i < cells; i += STRIP_LANES) {
            memcpy(&terms, strip + i, sizeof terms);
            sum += terms;
        }
        memcpy(lanes + first, &sum, sizeof sum);
    }
}

CLIFT_INLINED void share_sum(float *lanes)
{
    const float sum = sum_of_lanes(lanes);
    EACH_LANE lanes[lane] = sum;
}

CLIFT_INLINED void share_largest(float *lanes)
{
    float half[8], quarter[4];
#pragma GCC unroll 1
    for (int i = 0; i < 8; i++)
        half[i] = CLIFT_MAX(lanes[i], lanes[i + 8]);
#pragma GCC unroll 1
    for (int i = 0; i < 4; i++)
        quarter[i] = CLIFT_MAX(half[i], half[i + 4]);
    const float a = CLIFT_MAX(quarter[0], quarter[2]), b = CLIFT_MAX(quarter[1], quarter[3]);
    EACH_LANE lanes[lane] = CLIFT_MAX(a, b);
}

/* For x up to 0. A masked logit gives exactly 0, and none gives a slow subnormal number. */
CLIFT_INLINED float exp_or_zero(float x)
{
    const split_exp e = exp_parts(x < -78 ? -88 : x);
    return multiply_add(e.power, e.rest, e.power);
}

typedef struct {
    float largest[STRIP_LANES], sum[STRIP_LANES];
} strip_sums;

/* Sets e to exp(x - largest), and adds those up. */
CLIFT_INLINED strip_sums exponentiate(strip_layout l, const float *restrict x, float *restrict e)
{
    strip_sums s;
    EACH_LANE s.largest[lane] = x[lane], s.sum[lane] = 0;
    for (int i = STRIP_LANES; i < l.cells; i += STRIP_LANES)
        EACH_LANE s.largest[lane] = CLIFT_MAX(x[i + lane], s.largest[lane]);
    if (l.across_lanes)
        share_largest(s.largest);
    for (int i = 0; i < l.cells; i += STRIP_LANES)
        EACH_LANE s.sum[lane] += e[i + lane] = exp_or_zero(x[i + lane] - s.largest[lane]);
    if (l.across_lanes)
        share_sum(s.sum);
    return s;
}

/* For a normal, positive x. With x = 2^n m, log(m) is 2 atanh((m - 1) / (m + 1)). */
CLIFT_INLINED float positive_log(float x)
{
    enum { ROOT_OF_HALF = 0x3f3504f3, EXPONENT_ONE = 1 << 23 };
    union {
        float value;
        int32_t bits;
    } m = {x};
    const int32_t n = (m.bits - ROOT_OF_HALF) >> 23;
    m.bits -= n * EXPONENT_ONE;
    const float z = (m.value - 1) / (m.value + 1), square = z * z;
    float p = multiply_add(square, 2.0f / 9, 2.0f / 7);
    p = multiply_add(square, p, 2.0f / 5);
    p = multiply_add(square, p, 2.0f / 3);
    /* The last term keeps a NaN. */
    return multiply_add((float)n, (float)M_LN2, z * multiply_add(square, p, 2)) + (x - x);
}

/* Replaces each sum by its logarithm. Near 1 that is what the smaller terms add, which the sum has
 * lost by rounding, so they are added up again. */
CLIFT_INLINED void log_of_sums(strip_layout l, const float *e, float *sums)
{
    float small[STRIP_LANES] = {0};
    for (int i = 0; i < l.cells; i += STRIP_LANES)
        EACH_LANE small[lane] += e[i + lane] < 1 ? e[i + lane] : 0;
    if (l.across_lanes)
        share_sum(small);
    EACH_LANE
    {
        const float sum = sums[lane], rest = sum < 1.5f ? small[lane] : sum - 1;
        sums[lane] = sum == 1 ? rest : positive_log(sum) * (rest / (sum - 1));
    }
}

CLIFT_INLINED void softmax_strip(const clift_call *call, strip_layout l, clift_cell at)
{
    alignas(64) float x[STRIP_CELLS], y[STRIP_CELLS];
    load_strip(x, l, call->in[0], at, -INFINITY);
    strip_sums s = exponentiate(l, x, y);
    if (call->node->params.softmax.logarithm) {
        log_of_sums(l, y, s.sum);
        for (int i = 0; i < l.cells; i += STRIP_LANES)
            EACH_LANE y[i + lane] = x[i + lane] - s.largest[lane] - s.sum[lane];
    } else {
        EACH_LANE s.sum[lane] = 1 / s.sum[lane];
        for (int i = 0; i < l.cells; i += STRIP_LANES)
            EACH_LANE y[i + lane] *= s.sum[lane];
    }
    store_strip(y, l, call->out, at);
}

/* The slope of exp between the points, `gap` apart, at which it is u and v; over `divisor`. Where
 * u - v would cancel, it is (u + v) tanh(gap / 2). Two masked points have a gap of NaN, and give 0.
 */
CLIFT_INLINED float slope_of_exp(float u, float v, float gap, float divisor)
{
    const bool is_long = gap * gap >= 0.25f;
    const float square = gap * gap < 0.25f ? gap * gap : 0;
    float p = multiply_add(square, -17.0f / 40320, 1.0f / 240);
    p = multiply_add(square, multiply_add(square, p, -1.0f / 24), 0.5f);
    return (is_long ? u - v : (u + v) * p) / (is_long ? gap * divisor : divisor);
}

/* Replaces x by the slopes of the outer exp, and r by those of log(sum(exp(x))). */
CLIFT_INLINED void softmax_slopes(strip_layout l, float *restrict x, float *restrict r)
{
    alignas(64) float e_x[STRIP_CELLS], e_r[STRIP_CELLS];
    const strip_sums of_x = exponentiate(l, x, e_x), of_r = exponentiate(l, r, e_r);
    /* What makes e a probability; and what moves it to the larger of the two maxima. */
    float share_x[STRIP_LANES], share_r[STRIP_LANES], shift_x[STRIP_LANES], shift_r[STRIP_LANES];
    float log_ratio[STRIP_LANES], sum_slope[STRIP_LANES];

    EACH_LANE
    {
        const float apart = of_x.largest[lane] - of_r.largest[lane];
        const float lower = exp_or_zero(-fabsf(apart));
        share_x[lane] = 1 / of_x.sum[lane];
        share_r[lane] = 1 / of_r.sum[lane];
        shift_x[lane] = apart < 0 ? lower : 1;
        shift_r[lane] = apart < 0 ? 1 : lower;
        log_ratio[lane] = positive_log(of_x.sum[lane] * share_r[lane]);
        sum_slope[lane] = slope_of_exp(of_x.sum[lane] * shift_x[lane],
                                       of_r.sum[lane] * shift_r[lane], apart + log_ratio[lane], 1);
    }
    for (int i = 0; i < l.cells; i += STRIP_LANES)
        EACH_LANE
        {
            const float a = x[i + lane], b = r[i + lane], u = e_x[i + lane], v = e_r[i + lane];
            const float gap = (a - of_x.largest[lane]) - (b - of_r.largest[lane]) - log_ratio[lane];
            x[i + lane] = slope_of_exp(u * share_x[lane], v * share_r[lane], gap, 1);
            r[i + lane] =
                slope_of_exp(u * shift_x[lane], v * shift_r[lane], a - b, sum_slope[lane]);
        }
}

/* All targets share the slopes. */
CLIFT_INLINED void softmax_backward_strip(const clift_call *call, strip_layout l, clift_cell at)
{
    alignas(64) float outer[STRIP_CELLS], inner[STRIP_CELLS], m[STRIP_CELLS];
    load_strip(outer, l, call->in[1], at, -INFINITY);
    load_strip(inner, l, call->in[2], at, -INFINITY);
    softmax_slopes(l, outer, inner);
    for (int i = 0; call->node->params.softmax.logarithm && i < l.cells; i++)
        outer[i] = 1;

    for (; at.target < call->out.shape.targets; at.target++) {
        float total[STRIP_LANES];
        load_strip(m, l, call->in[0], at, 0);
        for (int i = 0; i < l.cells; i++)
            m[i] *= outer[i];
        add_up_lanes(m, l.cells, total);
        if (l.across_lanes)
            share_sum(total);
        for (int i = 0; i < l.cells; i += STRIP_LANES)
            EACH_LANE m[i + lane] = multiply_add(-total[lane], inner[i + lane], m[i + lane]);
        store_strip(m, l, call->out, at);
    }
}

CLIFT_INLINED void each_strip(const clift_call *call, const bool backward)
{
    clift_shape pixels = clift_with_channels(call->out.shape, 1);
    pixels = clift_with_size(pixels, call->node->params.softmax.axis, 1);
    pixels.targets = backward ? 1 : pixels.targets;
    CLIFT_EACH_CELL (pixel, pixels, call->rows)
        for (clift_cell at = pixel; at.channel < call->out.shape.channels;) {
            const strip_layout l = strip_at(call, at.channel);
            if (backward)
                softmax_backward_strip(call, l, at);
            else
                softmax_strip(call, l, at);
            at.channel += l.run_cells;
        }
}

static void softmax(const clift_call *call)
{
    each_strip(call, false);
}

static void softmax_backward(const clift_call *call)
{
    each_strip(call, true);
}

#endif

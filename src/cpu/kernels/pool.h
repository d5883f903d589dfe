/* Pooling, a pixel's channels at a time. The compiler vectorises these loops by itself. */
#ifndef CLIFT_CPU_KERNELS_POOL_H
#define CLIFT_CPU_KERNELS_POOL_H

#include "cpu/kernels/channelwise.h"
#include "cpu/kernels/copies.h"
#include "graph/ops/pool_math.h"

/* A window's pixels that lie inside the input, taken a pixel's channels at a time. */
static inline __attribute__((always_inline)) void pool_pixels(const clift_call *call,
                                                              const bool is_max)
{
    const clift_window *pool = &call->node->params.window;
    const clift_view x = call->in[0];
    const int channels = x.shape.channels;
    CLIFT_EACH_CELL (at, clift_with_channels(call->out.shape, 1), call->rows) {
        float *restrict y = clift_at(call->out, at);
        int count = 0;
        for (int c = 0; c < channels; c++)
            y[c] = is_max ? -INFINITY : 0;
        for (int i = 0; i < pool->rows.taps; i++)
            for (int j = 0; j < pool->columns.taps; j++) {
                const clift_cell source = {clift_slide_source(pool->rows, at.row, i),
                                           clift_slide_source(pool->columns, at.column, j),
                                           at.target, 0};
                if (!clift_inside(x.shape, source))
                    continue;
                const float *restrict from = clift_at(x, source);
                for (int c = 0; c < channels; c++)
                    y[c] = !is_max                             ? y[c] + from[c]
                           : (from[c] > y[c]) | isnan(from[c]) ? from[c]
                                                               : y[c];
                count++;
            }
        for (int c = 0; !is_max && c < channels; c++)
            y[c] /= (float)count;
    }
}

static void max_pool(const clift_call *call)
{
    pool_pixels(call, true);
}

static void average_pool(const clift_call *call)
{
    pool_pixels(call, false);
}

/* For a block of channels: the first of a window's largest values, as `winner` finds it. */
typedef struct {
    float value[BLOCK];
    float delta[BLOCK]; /* the sample less the reference, there */
    int pixel[BLOCK];
} winners;

CLIFT_INLINED void challenge(winners *w, int c, float value, float delta, int pixel, bool is_first)
{
    const bool wins = is_first | (value > w->value[c]) | (value != value);
    w->value[c] = wins ? value : w->value[c];
    w->delta[c] = wins ? delta : w->delta[c];
    w->pixel[c] = wins ? pixel : w->pixel[c];
}

/* As max_pool_route, for `block` channels of the window at `at`. */
CLIFT_INLINED void unpool_block(const clift_call *call, clift_cell at, const int block)
{
    const clift_shape in = call->in[1].shape;
    const clift_span rows = window(call->node->params.window.rows, at.row, in.rows);
    const clift_span columns = window(call->node->params.window.columns, at.column, in.columns);
    const clift_span wanted = clift_span_overlap(rows, call->rows);
    winners of_x = {{0}, {0}, {0}}, of_r = of_x;
    float slope[BLOCK];
    int won[BLOCK];

    for (clift_cell from = {rows.begin, 0, 0, at.channel}; from.row < rows.end; from.row++)
        for (from.column = columns.begin; from.column < columns.end; from.column++) {
            const float *x = clift_at(call->in[1], from), *r = clift_at(call->in[2], from);
            const int pixel = from.row * in.columns + from.column;
            const bool is_first = from.row == rows.begin && from.column == columns.begin;
            for (int c = 0; c < block; c++) {
                challenge(&of_x, c, x[c], x[c] - r[c], pixel, is_first);
                challenge(&of_r, c, r[c], x[c] - r[c], pixel, is_first);
            }
        }
    for (int c = 0; c < block; c++) {
        const float change = of_x.value[c] - of_r.value[c];
        const float delta = change > 0 ? of_x.delta[c] : of_r.delta[c];
        const int pixel = change > 0 ? of_x.pixel[c] : of_r.pixel[c];
        won[c] = fabsf(delta) >= CLIFT_MAX_POOL_MIN_DELTA ? pixel : -1;
        slope[c] = change / delta;
    }
    for (clift_cell to = {wanted.begin, 0, 0, at.channel}; to.row < wanted.end; to.row++)
        for (to.column = columns.begin; to.column < columns.end; to.column++)
            for (at.target = 0; (to.target = at.target) < call->out.shape.targets; at.target++) {
                const float *m = clift_at(call->in[0], at);
                float *restrict y = clift_at(call->out, to);
                const int pixel = to.row * in.columns + to.column;
                for (int c = 0; c < block; c++) {
                    const float term = m[c] * slope[c];
                    y[c] += won[c] == pixel ? term : 0;
                }
            }
}

static void max_unpool(const clift_call *call)
{
    const clift_shape m = call->in[0].shape, windows = {m.rows, m.columns, 1, 1};
    clear_rows(call);
    CLIFT_EACH_CELL (pixel, windows, ((clift_span){0, m.rows})) {
        clift_cell at = pixel;
        for (; at.channel + BLOCK <= m.channels; at.channel += BLOCK)
            unpool_block(call, at, BLOCK);
        if (at.channel < m.channels)
            unpool_block(call, at, m.channels - at.channel);
    }
}

#endif

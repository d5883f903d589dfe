/* Kernels that move values without computing much, a run of cells at a time. */
#ifndef CLIFT_CPU_KERNELS_COPIES_H
#define CLIFT_CPU_KERNELS_COPIES_H

#include <limits.h>
#include <string.h>

#include "cpu/isa.h"
#include "graph/ops/excerpt_math.h"
#include "graph/ops/layout_math.h"

static size_t bytes_of_rows(const clift_call *call)
{
    return (call->rows.end - call->rows.begin) * clift_row_cells(call->out.shape) * sizeof(float);
}

static void clear_rows(const clift_call *call)
{
    memset(clift_row_data(call->out, call->rows.begin), 0, bytes_of_rows(call));
}

/* `all` has the cells of the whole output, in order. */
static void copy_rows(const clift_call *call, const float *all)
{
    memcpy(clift_row_data(call->out, call->rows.begin),
           all + call->rows.begin * clift_row_cells(call->out.shape), bytes_of_rows(call));
}

static void constant(const clift_call *call)
{
    if (call->node->weights.data)
        copy_rows(call, call->node->weights.data);
    else
        clear_rows(call);
}

/* The input's rows come after `before` rows of zeros. */
static void shift_rows(const clift_call *call, int before)
{
    const size_t row_bytes = clift_row_cells(call->out.shape) * sizeof(float);
    const clift_span all = call->rows;
    const clift_span kept =
        clift_span_overlap(all, (clift_span){before, before + call->in[0].shape.rows});
    if (kept.begin != all.begin || kept.end != all.end)
        clear_rows(call);
    if (!clift_span_empty(kept))
        memcpy(clift_row_data(call->out, kept.begin),
               clift_row_data(call->in[0], kept.begin - before),
               (kept.end - kept.begin) * row_bytes);
}

static void pad_rows(const clift_call *call)
{
    shift_rows(call, call->node->params.padding.rows.before);
}

static void excerpt(const clift_call *call)
{
    shift_rows(call, -clift_excerpt_start(call->node->weights.data, call->node->params.positions,
                                          call->in[1]));
}

static bool only_crops(const clift_padding *padding)
{
    const clift_margin margins[] = {padding->rows, padding->columns, padding->targets,
                                    padding->channels};
    for (size_t i = 0; i < CLIFT_COUNT(margins); i++)
        if (margins[i].before > 0 || margins[i].after > 0)
            return false;
    return true;
}

/* Any padding, a pixel's channels at a time. */
static void pad(const clift_call *call)
{
    const clift_padding *padding = &call->node->params.padding;
    const clift_view x = call->in[0];
    const clift_shape out = call->out.shape;
    const int before = padding->channels.before;
    const clift_span kept = clift_span_overlap((clift_span){0, out.channels},
                                               (clift_span){before, before + x.shape.channels});
    if (!only_crops(padding))
        clear_rows(call);
    if (clift_span_empty(kept))
        return;
    CLIFT_EACH_CELL (pixel, clift_with_channels(out, 1), call->rows) {
        clift_cell source = pad_source(padding, pixel);
        source.channel += kept.begin;
        if (clift_inside(x.shape, source))
            memcpy(clift_at(call->out, pixel) + kept.begin, clift_at(x, source),
                   (kept.end - kept.begin) * sizeof(float));
    }
}

static void repeat(const clift_call *call)
{
    const clift_view x = call->in[0];
    const clift_shape out = call->out.shape;
    const float factor = call->node->params.factor;
    float *restrict to = clift_row_data(call->out, call->rows.begin);
    const int target_step = x.shape.targets > 1 ? x.shape.channels : 0;
    const int column_step = x.shape.columns > 1 ? x.shape.targets * x.shape.channels : 0;
    for (int row = call->rows.begin; row < call->rows.end; row++) {
        const float *pixels = clift_row_data(x, x.shape.rows > 1 ? row : 0);
        for (int column = 0; column < out.columns; column++, pixels += column_step)
            for (int t = 0; t < out.targets; t++, to += out.channels)
                if (x.shape.channels == out.channels)
                    for (int c = 0; c < out.channels; c++)
                        to[c] = factor * pixels[t * target_step + c];
                else
                    for (int c = 0; c < out.channels; c++)
                        to[c] = factor * pixels[t * target_step];
    }
}

/* Where a loop's cells lie among those of all targets. They are evenly spaced only until the loop
 * leaves a pixel, unless it steps by whole pixels. */
typedef struct {
    int first, step, count;
} spacing;

static inline spacing spacing_of(clift_shape shape, int cell, int step)
{
    if (shape.targets == 1)
        return (spacing){cell, step, INT_MAX};
    const int channel = cell % shape.channels, first = (cell - channel) * shape.targets + channel;
    if (step % shape.channels == 0)
        return (spacing){first, step * shape.targets, INT_MAX};
    return (spacing){first, step, 1 + (step < 0 ? -channel : shape.channels - 1 - channel) / step};
}

/* The innermost loop of a strided copy. */
static inline void copy_loop(const clift_call *call, clift_stride loop, int from, int to)
{
    const clift_view x = call->in[0], y = call->out;
    for (int count; loop.extent > 0; loop.extent -= count) {
        const spacing in = spacing_of(x.shape, from, loop.from),
                      out = spacing_of(y.shape, to, loop.to);
        const float *source = (float *)x.data + (in.first - x.first_row * clift_row_cells(x.shape));
        float *place = (float *)y.data + (out.first - y.first_row * clift_row_cells(y.shape));
        count = CLIFT_MIN(loop.extent, CLIFT_MIN(in.count, out.count));
        for (int t = 0; t < y.shape.targets; t++) {
            const float *a = source + t * x.shape.channels;
            float *restrict b = place + t * y.shape.channels;
            if (in.step == 1 && out.step == 1)
                memcpy(b, a, count * sizeof *b);
            else
                for (ptrdiff_t i = 0; i < count; i++)
                    b[i * out.step] = a[i * in.step];
        }
        from += count * loop.from;
        to += count * loop.to;
    }
}

/* Runs the turns of `count` nested loops that write any of `cells`. */
static void copy_loops(const clift_call *call, const clift_stride *loops, int count, int from,
                       int to, clift_span cells)
{
    clift_stride loop = count ? *loops : (clift_stride){1, 1, 1};
    const int before = CLIFT_MAX(0, cells.begin - to), last = to + (loop.extent - 1) * loop.to;
    const int begin = !before ? 0 : count > 1 ? before / loop.to : CLIFT_CEIL_DIV(before, loop.to);
    const int end =
        last < cells.end ? loop.extent : CLIFT_CEIL_DIV(CLIFT_MAX(0, cells.end - to), loop.to);
    if (count > 1) {
        for (int turn = begin; turn < end; turn++)
            copy_loops(call, loops + 1, count - 1, from + turn * loop.from, to + turn * loop.to,
                       cells);
    } else if (begin < end) {
        loop.extent = end - begin;
        copy_loop(call, loop, from + begin * loop.from, to + begin * loop.to);
    }
}

static void copy_strided(const clift_call *call, const clift_strides *strides)
{
    const int width = call->out.shape.columns * call->out.shape.channels;
    int written = 1;
    for (int i = 0; i < strides->count; i++)
        written *= strides->axes[i].extent;
    if (written < call->out.shape.rows * width)
        clear_rows(call);
    copy_loops(call, strides->axes, strides->count, strides->from, strides->to,
               (clift_span){call->rows.begin * width, call->rows.end * width});
}

static void rearrange(const clift_call *call)
{
    copy_strided(call, call->node->weights.data);
}

static void reshape(const clift_call *call)
{
    const clift_shape out = call->out.shape;
    if (keeps_order(call->in[0].shape, out))
        copy_rows(call, clift_row_data(call->in[0], 0));
    else
        copy_strided(
            call, &(clift_strides){.count = 1, .axes = {{clift_cells(out) / out.targets, 1, 1}}});
}

/* Along the rows or the columns, so each term is a whole run of cells. */
static void resample(const clift_call *call)
{
    const clift_resampling_entry *table = call->node->weights.data;
    const bool by_row = call->node->params.axis == CLIFT_ROWS;
    const clift_shape runs = {call->out.shape.rows, by_row ? 1 : call->out.shape.columns, 1, 1};
    const int width = clift_row_cells(call->out.shape) / runs.columns;

    clear_rows(call);
    CLIFT_EACH_CELL (at, runs, call->rows) {
        float *restrict y = clift_at(call->out, at);
        clift_cell source = at;
        int *along = by_row ? &source.row : &source.column;
        for (int term = table[*along].index, end = table[*along + 1].index; term < end; term++) {
            *along = table[term].index;
            const float *x = clift_at(call->in[0], source), weight = table[term].weight;
            for (int c = 0; c < width; c++)
                y[c] += weight * x[c];
        }
    }
}

static void embedding(const clift_call *call)
{
    const int channels = call->out.shape.channels, entries = call->node->params.entries;
    const float *table = call->node->weights.data;
    CLIFT_EACH_CELL (pixel, clift_with_channels(call->out.shape, 1), call->rows) {
        const int entry = embedded_entry(*clift_at(call->in[0], pixel), entries);
        float *y = clift_at(call->out, pixel);
        for (int c = 0; c < channels; c++)
            y[c] = entry < 0 ? NAN : table[(size_t)entry * channels + c];
    }
}

#endif

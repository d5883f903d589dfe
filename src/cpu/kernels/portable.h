/* Kernels whose loops the compiler vectorises by itself, compiled once for each ISA. */
#ifndef CLIFT_CPU_KERNELS_PORTABLE_H
#define CLIFT_CPU_KERNELS_PORTABLE_H

#include <math.h>
#include <string.h>

#include "cpu/kernels/channelwise.h"
#include "cpu/kernels/copies.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/kernels/pool.h"
#include "cpu/kernels/recurrent.h"
#include "cpu/kernels/softmax.h"
#include "cpu/kernels/transpose.h"
#include "graph/ops/excerpt_math.h"
#include "graph/ops/layout_math.h"

/* Adds up `count` values, `width` apart, for each of `block` cells. */
CLIFT_INLINED void sum_block(const float *x, int count, int width, float factor, float *y,
                             const int block)
{
    double sums[BLOCK];
    for (int c = 0; c < block; c++)
        sums[c] = 0;
    for (int i = 0; i < count; i++, x += width)
        for (int c = 0; c < block; c++)
            sums[c] += x[c];
    for (int c = 0; c < block; c++)
        y[c] = (float)(factor * sums[c]);
}

/* A sum over the outer axes of a tensor or of each row, which keeps at least the channels. */
static void sum_pixels(const clift_call *call)
{
    const int width = clift_row_cells(call->out.shape);
    const int count = clift_cells(call->in[0].shape) / clift_cells(call->out.shape);
    const float factor = call->node->params.factor;
    for (int row = call->rows.begin; row < call->rows.end; row++) {
        const float *x = clift_row_data(call->in[0], row);
        float *y = clift_row_data(call->out, row);
        int c = 0;
        for (; c + BLOCK <= width; c += BLOCK)
            sum_block(x + c, count, width, factor, y + c, BLOCK);
        if (c < width)
            sum_block(x + c, count, width, factor, y + c, width - c);
    }
}

static inline __attribute__((always_inline)) void dot_block(const clift_call *call, int start,
                                                            clift_cell at, const int block)
{
    const clift_view x = call->in[0], weights = call->in[1];
    const clift_span rows = clift_dot_rows(x, weights, start, at.row);
    float sums[BLOCK] = {0};
    for (int row = rows.begin; row < rows.end; row++) {
        const float *values = clift_row_data(x, row) + at.channel;
        const float *by = clift_at(weights, (clift_cell){row + start, 0, at.target, at.channel});
        for (int c = 0; c < block; c++)
            sums[c] += values[c] * by[c];
    }
    memcpy(clift_at(call->out, at), sums, block * sizeof *sums);
}

static void excerpt_dot(const clift_call *call)
{
    const int start =
        clift_excerpt_start(call->node->weights.data, call->node->params.positions, call->in[2]);
    const int channels = call->out.shape.channels;
    CLIFT_EACH_CELL (pixel, clift_with_channels(call->out.shape, 1), call->rows) {
        clift_cell at = pixel;
        for (; at.channel + BLOCK <= channels; at.channel += BLOCK)
            dot_block(call, start, at, BLOCK);
        for (; at.channel + BLOCK / 4 <= channels; at.channel += BLOCK / 4)
            dot_block(call, start, at, BLOCK / 4);
        if (at.channel < channels)
            dot_block(call, start, at, channels - at.channel);
    }
}

CLIFT_INLINED void one_hot_block(const clift_call *call, int row, int first, const int block)
{
    const clift_slide slide = call->node->params.window.rows;
    const float *weights = (const float *)call->node->weights.data + first;
    const clift_view x = call->in[0];
    const ptrdiff_t symbols = x.shape.channels, filters = call->out.shape.channels;
    block_sums sums;
    start_block(sums, call->node->bias.data, first, block);
    for (int tap = 0; tap < slide.taps; tap++, weights += symbols * filters) {
        const int source = clift_slide_source(slide, row, tap);
        if ((unsigned)source >= (unsigned)x.shape.rows || clift_index_at(x, source) >= symbols)
            continue;
        const float *term = weights + clift_index_at(x, source) * filters;
        EACH_VECTOR_OF(block) sums[v] += load_from_block(term, v, block);
    }
    store_block(clift_row_data(call->out, row) + first, sums, block);
}

static void one_hot_conv(const clift_call *call)
{
    const int filters = call->out.shape.channels;
    for (int row = call->rows.begin; row < call->rows.end; row++) {
        int first = 0;
        for (; first + BLOCK <= filters; first += BLOCK)
            one_hot_block(call, row, first, BLOCK);
        for (; first + BLOCK / 4 <= filters; first += BLOCK / 4)
            one_hot_block(call, row, first, BLOCK / 4);
        for (; first + 4 <= filters; first += 4)
            one_hot_block(call, row, first, 4);
        for (; first < filters; first++)
            one_hot_block(call, row, first, 1);
    }
}

static void hypothetical(const clift_call *call)
{
    const int symbols = call->in[0].shape.channels, pixels = clift_row_pixels(call->out.shape);
    const float *m = clift_row_data(call->in[0], call->rows.begin);
    float *y = clift_row_data(call->out, call->rows.begin);
    for (int row = call->rows.begin; row < call->rows.end; row++) {
        const int index = clift_index_at(call->in[1], row);
        for (int pixel = 0; pixel < pixels; pixel++, m += symbols, y += symbols + 1) {
            const float replaced = index < symbols ? m[index] : 0;
            for (int s = 0; s < symbols; s++)
                y[s] = m[s] - replaced;
            y[symbols] = 0 - replaced;
        }
    }
}

static bool is_relu(const clift_node *node, clift_shape in)
{
    (void)in;
    return node->params.activation.kind == CLIFT_RELU;
}

static bool has_float_form(const clift_node *node, clift_shape in)
{
    (void)in;
    return clift_has_float_form(node->params.activation.kind);
}

static bool is_common_power(const clift_node *node, clift_shape in)
{
    (void)in;
    const clift_activation f = node->params.activation;
    return f.kind == CLIFT_POWER && (f.alpha == 2 || f.alpha == 3 || f.alpha == -1);
}

static bool slides_only_rows(const clift_node *node, clift_shape in)
{
    (void)in;
    return clift_keeps_axis(node->params.window.columns);
}

static bool pads_only_rows(const clift_node *node, clift_shape in)
{
    (void)in;
    return clift_pads_only_rows(&node->params.padding);
}

static bool resamples_runs(const clift_node *node, clift_shape in)
{
    (void)in;
    return node->params.axis != CLIFT_CHANNELS;
}

static bool sums_pixels(const clift_node *node, clift_shape in)
{
    const clift_shape out = node->shape;
    return out.channels == in.channels && (out.columns == 1 || out.targets == in.targets);
}

/* A single row's sum may be of thousands of terms that cancel, and is left in double. */
static bool sums_channels(const clift_node *node, clift_shape in)
{
    return in.rows > 1 && clift_same_shape(node->shape, clift_with_channels(in, 1));
}

static clift_cpu_kernel *find_kernel(const clift_graph *graph, const clift_node *node)
{
    static const struct {
        const clift_op *op;
        clift_cpu_kernel *kernel;
        bool (*suits)(const clift_node *node, clift_shape in); /* null for always */
    } kernels[] = {
        {&clift_op_accumulate, accumulate, NULL},
        {&clift_op_activation, relu, is_relu},
        {&clift_op_activation, activation, has_float_form},
        {&clift_op_activation, power, is_common_power},
        {&clift_op_add, add, NULL},
        {&clift_op_affine, affine, NULL},
        {&clift_op_average_pool, average_pool, NULL},
        {&clift_op_change, relu_change, is_relu},
        {&clift_op_change, activation, has_float_form},
        {&clift_op_constant, constant, NULL},
        {&clift_op_depthwise_conv, depthwise_conv, slides_only_rows},
        {&clift_op_divide, divide, NULL},
        {&clift_op_embedding, embedding, NULL},
        {&clift_op_excerpt, excerpt, NULL},
        {&clift_op_excerpt_dot, excerpt_dot, NULL},
        {&clift_op_hypothetical, hypothetical, NULL},
        {&clift_op_max_pool, max_pool, NULL},
        {&clift_op_max_unpool, max_unpool, NULL},
        {&clift_op_multiply, multiply, NULL},
        {&clift_op_normalise, normalise, NULL},
        {&clift_op_one_hot_conv, one_hot_conv, NULL},
        {&clift_op_pad, pad_rows, pads_only_rows},
        {&clift_op_pad, pad, NULL},
        {&clift_op_rearrange, rearrange, NULL},
        {&clift_op_recurrent, recurrent, NULL},
        {&clift_op_recurrent_backward, recurrent_backward, NULL},
        {&clift_op_repeat, repeat, NULL},
        {&clift_op_resample, resample, resamples_runs},
        {&clift_op_reshape, reshape, NULL},
        {&clift_op_select, select_cells, NULL},
        {&clift_op_slopes, relu_slopes, is_relu},
        {&clift_op_slopes, activation, has_float_form},
        {&clift_op_slopes, power_slopes, is_common_power},
        {&clift_op_softmax, softmax, fits_strip},
        {&clift_op_softmax_backward, softmax_backward, fits_strip},
        {&clift_op_sum, sum_pixels, sums_pixels},
        {&clift_op_sum, sum_channels, sums_channels},
    };
    for (size_t i = 0; i < CLIFT_COUNT(kernels); i++)
        if (kernels[i].op == node->op &&
            (!kernels[i].suits || kernels[i].suits(node, graph->nodes[node->inputs[0]].shape)))
            return kernels[i].kernel;
    return NULL;
}

#endif

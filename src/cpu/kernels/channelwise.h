/* Depthwise convolution and the parts of a normalisation, a pixel's channels at a time. The
 * compiler vectorises their loops by itself. */
#ifndef CLIFT_CPU_KERNELS_CHANNELWISE_H
#define CLIFT_CPU_KERNELS_CHANNELWISE_H

#include <string.h>

#include "cpu/isa.h"
#include "graph/activation_float.h"
#include "graph/ops/layout_math.h"

/* Sums of this many cells at a time fit in registers, or nearly. */
enum { BLOCK = 64 };

/* For running sums that a compiler would keep in memory if they were an array. */
#ifdef __AVX512F__
typedef float native_vector __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef float native_vector __attribute__((vector_size(32)));
#else
typedef float native_vector __attribute__((vector_size(16)));
#endif
enum { NATIVE_LANES = sizeof(native_vector) / sizeof(float) };

/* Sums of up to BLOCK cells. */
typedef native_vector block_sums[BLOCK / NATIVE_LANES];

#define EACH_VECTOR_OF(block) \
    _Pragma("GCC unroll 16") for (int v = 0; v < CLIFT_CEIL_DIV(block, NATIVE_LANES); v++)

/* Vector `v` of a block, in which cells beyond the block are zero. */
CLIFT_INLINED native_vector load_from_block(const float *from, int v, const int block)
{
    native_vector values = {0};
    memcpy(&values, from + v * NATIVE_LANES,
           CLIFT_MIN(NATIVE_LANES, block - v * NATIVE_LANES) * sizeof *from);
    return values;
}

CLIFT_INLINED void start_block(block_sums sums, const float *bias, int first, const int block)
{
    EACH_VECTOR_OF(block)
    sums[v] = bias ? load_from_block(bias + first, v, block) : (native_vector){0};
}

CLIFT_INLINED void store_block(float *to, const block_sums sums, const int block)
{
    EACH_VECTOR_OF(block)
    {
        const native_vector values = sums[v];
        memcpy(to + v * NATIVE_LANES, &values,
               CLIFT_MIN(NATIVE_LANES, block - v * NATIVE_LANES) * sizeof *to);
    }
}

/* `block` cells of an output row, from `cell`, which is in the channel `channel`. */
CLIFT_INLINED void depthwise_block(const clift_call *call, int row, int cell, int channel,
                                   const int block)
{
    const clift_slide slide = call->node->params.window.rows;
    const float *weights = (const float *)call->node->weights.data + channel;
    const clift_view x = call->in[0];
    block_sums sums;
    start_block(sums, call->node->bias.data, channel, block);
    for (int tap = 0; tap < slide.taps; tap++, weights += x.shape.channels) {
        const int source = clift_slide_source(slide, row, tap);
        if ((unsigned)source >= (unsigned)x.shape.rows)
            continue;
        const float *from = clift_row_data(x, source) + cell;
        EACH_VECTOR_OF(block)
        sums[v] += load_from_block(from, v, block) * load_from_block(weights, v, block);
    }
    store_block(clift_row_data(call->out, row) + cell, sums, block);
}

static void depthwise_conv(const clift_call *call)
{
    const int channels = call->out.shape.channels, cells = clift_row_cells(call->out.shape);
    for (int row = call->rows.begin; row < call->rows.end; row++)
        for (int pixel = 0; pixel < cells; pixel += channels) {
            int c = 0;
            for (; c + BLOCK <= channels; c += BLOCK)
                depthwise_block(call, row, pixel + c, c, BLOCK);
            for (; c + BLOCK / 4 <= channels; c += BLOCK / 4)
                depthwise_block(call, row, pixel + c, c, BLOCK / 4);
            for (; c + 4 <= channels; c += 4)
                depthwise_block(call, row, pixel + c, c, 4);
            for (; c < channels; c++)
                depthwise_block(call, row, pixel + c, c, 1);
        }
}

/* The distances between a tensor's pixels, which are 0 along the axes on which it is repeated. */
typedef struct {
    const float *first;
    int row, column, target, channel;
} repeated_view;

static inline repeated_view repeated_from(clift_view x, int row)
{
    const clift_shape s = x.shape;
    return (repeated_view){
        clift_row_data(x, s.rows > 1 ? row : 0), s.rows > 1 ? clift_row_cells(s) : 0,
        s.columns > 1 ? s.targets * s.channels : 0, s.targets > 1 ? s.channels : 0, s.channels > 1};
}

static inline const float *repeated_pixel(repeated_view x, int row, int column, int target)
{
    return x.first + row * x.row + column * x.column + target * x.target;
}

static void normalise(const clift_call *call)
{
    const clift_shape out = call->out.shape;
    const int first = call->rows.begin;
    const repeated_view xs = repeated_from(call->in[0], first),
                        means = repeated_from(call->in[1], first),
                        scales = repeated_from(call->in[2], first);
    float *restrict y = clift_row_data(call->out, first);

    for (int row = 0; row < call->rows.end - first; row++)
        for (int column = 0; column < out.columns; column++)
            for (int t = 0; t < out.targets; t++, y += out.channels) {
                const float *x = repeated_pixel(xs, row, column, t),
                            *mean = repeated_pixel(means, row, column, t),
                            *scale = repeated_pixel(scales, row, column, t);
                if (xs.channel && !means.channel && !scales.channel)
                    for (int c = 0; c < out.channels; c++)
                        y[c] = (x[c] - *mean) * *scale;
                else
                    for (int c = 0; c < out.channels; c++)
                        y[c] = (x[c * xs.channel] - mean[c * means.channel]) *
                               scale[c * scales.channel];
            }
}

/* A long sum is sixteen running sums, whatever the width of a vector, and then a tree. */
enum { SUM_LANES = 16 };

#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < SUM_LANES; lane++)

CLIFT_INLINED float sum_of_lanes(const float *lanes)
{
    typedef float four __attribute__((vector_size(16)));
    four quarters[4];
    memcpy(quarters, lanes, sizeof quarters);
    const four all = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    return (all[0] + all[2]) + (all[1] + all[3]);
}

static void sum_channels(const clift_call *call)
{
    const int channels = call->in[0].shape.channels;
    const int pixels = (call->rows.end - call->rows.begin) * clift_row_pixels(call->out.shape);
    const float *x = clift_row_data(call->in[0], call->rows.begin);
    float *y = clift_row_data(call->out, call->rows.begin);

    for (int pixel = 0; pixel < pixels; pixel++, x += channels) {
        float sums[SUM_LANES] = {0}, rest = 0;
        int c = 0;
        for (; c + SUM_LANES <= channels; c += SUM_LANES)
            EACH_LANE sums[lane] += x[c + lane];
        for (; c < channels; c++)
            rest += x[c];
        y[pixel] = call->node->params.factor * (sum_of_lanes(sums) + rest);
    }
}

#endif

/* Instructions that read memory, a cell at a time. Each cell gathers what it needs, so no two
 * threads write to one place. */
#ifndef CLIFT_CUDA_KERNEL_CELLS_H
#define CLIFT_CUDA_KERNEL_CELLS_H

#include "cuda/kernel/instructions.h"
#include "graph/ops/excerpt_math.h"
#include "graph/ops/pool_math.h"
#include "graph/ops/softmax_math.h"

/** One instruction, on one instance. */
typedef struct {
    const clift_cuda_launch *launch;
    const clift_cuda_instruction *op;
    int instance;
} cuda_call;

/* An instance's cells are counted in an int, but a batch's bytes are not. */
CLIFT_PORTABLE clift_view view_of(cuda_call call, const clift_cuda_tensor *tensor)
{
    char *first = call.launch->buffers[tensor->buffer] + tensor->offset;
    return (clift_view){first + (size_t)call.instance * tensor->bytes, tensor->shape, 0};
}

CLIFT_PORTABLE clift_view input(cuda_call call, int number)
{
    return view_of(call, &call.op->in[number]);
}

CLIFT_PORTABLE float cell_or_zero(clift_view x, clift_cell at)
{
    return clift_inside(x.shape, at) ? *clift_at(x, at) : 0;
}

CLIFT_PORTABLE clift_cell unpadded(const clift_padding *padding, clift_cell at)
{
    return (clift_cell){at.row - padding->rows.before, at.column - padding->columns.before,
                        at.channel - padding->channels.before};
}

CLIFT_PORTABLE clift_cell unrepeated(clift_shape small, clift_cell at)
{
    return (clift_cell){small.rows == 1 ? 0 : at.row, small.columns == 1 ? 0 : at.column,
                        small.channels == 1 ? 0 : at.channel};
}

CLIFT_PORTABLE float reshaped(clift_view x, clift_shape shape, clift_cell at)
{
    const int flat = at.row * shape.channels + at.channel;
    return *clift_at(x, (clift_cell){flat / x.shape.channels, at.column, flat % x.shape.channels});
}

CLIFT_PORTABLE clift_cell im2col_source(const clift_pool *window, int channels, clift_cell at)
{
    const clift_cell output = {at.row, at.column, at.channel % channels};
    return clift_tap_source(window->rows, window->columns, output, at.channel / channels);
}

/* Those of `count` pooling windows that cover input row `row`. */
CLIFT_PORTABLE clift_span windows_over(clift_slide slide, int row, int count)
{
    const int reach = row + slide.margin.before;
    return (clift_span){reach < slide.taps ? 0 : (reach - slide.taps) / slide.stride + 1,
                        CLIFT_MIN(count, reach / slide.stride + 1)};
}

CLIFT_PORTABLE float max_unpooled(cuda_call call, clift_cell at)
{
    const clift_view m = input(call, 0);
    const clift_span windows = windows_over(call.op->window.rows, at.row, m.shape.rows);
    float sum = 0;
    for (clift_cell w = {windows.begin, at.column, at.channel}; w.row < windows.end; w.row++) {
        const pool_route route =
            max_pool_route(&call.op->window, input(call, 1), input(call, 2), w);
        if (route.row == at.row)
            sum += *clift_at(m, w) * route.slope;
    }
    return sum;
}

CLIFT_PORTABLE float average_unpooled(cuda_call call, clift_cell at)
{
    const clift_view m = input(call, 0);
    const clift_span windows = windows_over(call.op->window.rows, at.row, m.shape.rows);
    float sum = 0;
    for (clift_cell w = {windows.begin, at.column, at.channel}; w.row < windows.end; w.row++) {
        const clift_span rows = window(call.op->window.rows, w.row, call.op->out.shape.rows);
        sum += *clift_at(m, w) / (float)(rows.end - rows.begin);
    }
    return sum;
}

/* The all-zero symbol lies past the last channel, and so has no multiplier. */
CLIFT_PORTABLE float hypothetical(clift_view m, clift_view reference, clift_cell at)
{
    const clift_cell replaced = {at.row, at.column, clift_index_at(reference, at.row)};
    return cell_or_zero(m, at) - cell_or_zero(m, replaced);
}

CLIFT_PORTABLE double pixel_log_sum_exp(clift_view x, clift_cell at)
{
    return log_sum_exp(clift_at(x, (clift_cell){at.row, at.column, 0}), x.shape.channels, 1);
}

/* With no overflow. NaN survives. */
CLIFT_PORTABLE double log_add_exp(double a, double b)
{
    return a == b ? a + M_LN2 : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

/* A result reduces a box that is one cell, or the whole input, along each axis. Its parts take the
 * box's cells in turn, so that neighbouring threads read neighbouring memory. */
CLIFT_PORTABLE float partial_result(cuda_call call, clift_cell at)
{
    const clift_view x = input(call, 0);
    const clift_shape out = call.op->out.shape;
    const int parts = call.op->reduction.parts;
    const clift_shape box = {x.shape.rows / (out.rows / parts), x.shape.columns / out.columns,
                             x.shape.channels / out.channels};
    const bool plain = call.op->opcode == CLIFT_CUDA_PARTIAL_SUM;
    double total = plain ? 0 : -INFINITY;
    for (int i = at.row % parts; i < clift_cells(box); i += parts) {
        const int pixel = i / box.channels;
        const float term = *clift_at(x, (clift_cell){at.row / parts + pixel / box.columns,
                                                     at.column + pixel % box.columns,
                                                     at.channel + i % box.channels});
        total = plain ? total + term : log_add_exp(total, term);
    }
    return (float)total;
}

CLIFT_PORTABLE float sum_of_parts(clift_view partials, clift_cuda_reduction how, clift_cell at)
{
    double sum = 0;
    for (int part = 0; part < how.parts; part++)
        sum += *clift_at(partials, (clift_cell){at.row * how.parts + part, at.column, at.channel});
    return (float)(how.factor * sum);
}

CLIFT_PORTABLE float softmax_weight_at(clift_view logits, clift_view partials, clift_cell at)
{
    const int groups = partials.shape.channels;
    const float *first = clift_row_data(partials, 0) + at.channel % groups;
    return softmax_weight(*clift_at(logits, at), log_sum_exp(first, partials.shape.rows, groups),
                          clift_cells(logits.shape) / groups);
}

CLIFT_PORTABLE int excerpt_start(cuda_call call, int position_input)
{
    const clift_excerpt excerpt = {call.op->weights, call.op->positions};
    return clift_excerpt_start(&excerpt, input(call, position_input));
}

CLIFT_PORTABLE float compute_cell(cuda_call call, clift_cell at)
{
    const clift_cuda_instruction *op = call.op;
    const clift_view x = input(call, 0);
    switch (op->opcode) {
    case CLIFT_CUDA_ACCUMULATE:
        return (call.launch->first_reference ? 0 : *clift_at(view_of(call, &op->out), at)) +
               *clift_at(x, at);
    case CLIFT_CUDA_AVERAGE_POOL:
        return window_mean(&op->window, x, at);
    case CLIFT_CUDA_AVERAGE_UNPOOL:
        return average_unpooled(call, at);
    case CLIFT_CUDA_CONSTANT:
        return op->weights ? *clift_at((clift_view){(void *)op->weights, op->out.shape, 0}, at) : 0;
    case CLIFT_CUDA_EXCERPT_DOT:
        return clift_dot_cell(x, input(call, 1), excerpt_start(call, 2), at);
    case CLIFT_CUDA_HYPOTHETICAL:
        return hypothetical(x, input(call, 1), at);
    case CLIFT_CUDA_LOG_SUM_EXP:
        return (float)pixel_log_sum_exp(x, at);
    case CLIFT_CUDA_LOG_SUM_EXP_SLOPES:
        return log_sum_exp_slope(*clift_at(x, at), *clift_at(input(call, 1), at),
                                 pixel_log_sum_exp(x, at), pixel_log_sum_exp(input(call, 1), at));
    case CLIFT_CUDA_MAX_POOL:
        return *clift_at(x, winner(&op->window, x, at));
    case CLIFT_CUDA_MAX_UNPOOL:
        return max_unpooled(call, at);
    case CLIFT_CUDA_ONE_HOT:
        return clift_index_at(x, at.row) == at.channel;
    case CLIFT_CUDA_PAD:
        return cell_or_zero(x, unpadded(&op->padding, at));
    case CLIFT_CUDA_PARTIAL_LOG_SUM_EXP:
    case CLIFT_CUDA_PARTIAL_SUM:
        return partial_result(call, at);
    case CLIFT_CUDA_IM2COL:
        return cell_or_zero(x, im2col_source(&op->window, x.shape.channels, at));
    case CLIFT_CUDA_REPEAT:
        return op->factor * *clift_at(x, unrepeated(x.shape, at));
    case CLIFT_CUDA_RESHAPE:
        return reshaped(x, op->out.shape, at);
    case CLIFT_CUDA_SOFTMAX_WEIGHTS:
        return softmax_weight_at(x, input(call, 1), at);
    case CLIFT_CUDA_SPREAD:
        if (at.row % op->stride)
            return 0;
        return *clift_at(x, (clift_cell){at.row / op->stride, at.column, at.channel});
    case CLIFT_CUDA_SUM:
        return sum_of_parts(x, op->reduction, at);
    default:
        return NAN; /* the others work on whole quads */
    }
}

#endif

/* Instructions that read memory, a cell at a time. Each cell gathers what it needs, so no two
 * threads write to one place. */
#ifndef CLIFT_CUDA_KERNEL_CELLS_H
#define CLIFT_CUDA_KERNEL_CELLS_H

#include "cuda/kernel/instructions.h"
#include "graph/ops/excerpt_math.h"
#include "graph/ops/layout_math.h"
#include "graph/ops/pool_math.h"
#include "graph/ops/softmax_math.h"

/** One instruction, on one instance. */
typedef struct {
    const clift_cuda_launch *launch;
    const clift_cuda_instruction *op;
    cuda_instance instance;
} cuda_call;

CLIFT_PORTABLE clift_view view_of(cuda_call call, const clift_cuda_tensor *tensor)
{
    return (clift_view){tensor_data(call.launch, tensor, call.instance), tensor->shape, 0};
}

CLIFT_PORTABLE clift_view input(cuda_call call, int number)
{
    return view_of(call, &call.op->in[number]);
}

CLIFT_PORTABLE clift_cell im2col_source(const clift_window *window, int channels, clift_cell at)
{
    const int tap = at.channel / channels;
    at.channel %= channels;
    return clift_tap_source(window, at, tap);
}

/* Those of `count` pooling windows that cover cell `cell` of an axis. */
CLIFT_PORTABLE clift_span windows_over(clift_slide slide, int cell, int count)
{
    const int reach = cell + slide.margin.before;
    return (clift_span){reach < slide.taps ? 0 : (reach - slide.taps) / slide.stride + 1,
                        CLIFT_MIN(count, reach / slide.stride + 1)};
}

/* What the multiplier of window `w` adds to the input cell `at`, which the window covers. */
CLIFT_PORTABLE float unpooled_term(cuda_call call, clift_cell w, clift_cell at)
{
    const clift_window *pool = &call.op->params.window;
    const float m = *clift_at(input(call, 0), w);
    if (call.op->opcode == CLIFT_OP_MAX_UNPOOL) {
        const pool_route to = max_pool_route(pool, input(call, 1), input(call, 2), w);
        return to.row == at.row && to.column == at.column ? m * to.slope : 0;
    }
    const clift_span rows = window(pool->rows, w.row, call.op->out.shape.rows);
    const clift_span columns = window(pool->columns, w.column, call.op->out.shape.columns);
    return m / (float)((rows.end - rows.begin) * (columns.end - columns.begin));
}

CLIFT_PORTABLE float unpooled(cuda_call call, clift_cell at)
{
    const clift_shape m = call.op->in[0].shape;
    const clift_span rows = windows_over(call.op->params.window.rows, at.row, m.rows);
    const clift_span columns = windows_over(call.op->params.window.columns, at.column, m.columns);
    float sum = 0;
    for (clift_cell w = {rows.begin, 0, at.target, at.channel}; w.row < rows.end; w.row++)
        for (w.column = columns.begin; w.column < columns.end; w.column++)
            sum += unpooled_term(call, w, at);
    return sum;
}

/* The all-zero symbol lies past the last channel, and so has no multiplier. */
CLIFT_PORTABLE float hypothetical(clift_view m, clift_view reference, clift_cell at)
{
    const clift_cell replaced = {at.row, at.column, at.target, clift_index_at(reference, at.row)};
    return clift_cell_or_zero(m, at) - clift_cell_or_zero(m, replaced);
}

CLIFT_PORTABLE double pixel_log_sum_exp(clift_view x, clift_cell at)
{
    return log_sum_exp(clift_at(x, (clift_cell){at.row, at.column, at.target, 0}), x.shape.channels,
                       1);
}

/* log(e^a + e^b), without overflow. NaN gives NaN. */
CLIFT_PORTABLE double log_add_exp(double a, double b)
{
    return a == b ? a + M_LN2 : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

/* The parts take a box's cells in turn, so that neighbouring threads read neighbouring memory. */
CLIFT_PORTABLE float partial_result(cuda_call call, clift_cell at)
{
    const clift_view x = input(call, 0);
    const int parts = call.op->parts;
    clift_shape result = call.op->out.shape;
    result.rows /= parts;
    const clift_shape box = summed_box(x.shape, result);
    const bool plain = call.op->opcode == CLIFT_CUDA_PARTIAL_SUM;
    double total = plain ? 0 : -INFINITY;
    for (int i = at.row % parts; i < clift_cells(box); i += parts) {
        const int pixel = i / box.channels, column = pixel / box.targets;
        const float term = *clift_at(
            x, (clift_cell){at.row / parts + column / box.columns, at.column + column % box.columns,
                            at.target + pixel % box.targets, at.channel + i % box.channels});
        total = plain ? total + term : log_add_exp(total, term);
    }
    return (float)total;
}

CLIFT_PORTABLE float sum_of_parts(const clift_cuda_instruction *op, clift_view partials,
                                  clift_cell at)
{
    double sum = 0;
    for (int part = 0; part < op->parts; part++)
        sum += *clift_at(partials,
                         (clift_cell){at.row * op->parts + part, at.column, at.target, at.channel});
    return (float)(op->params.factor * sum);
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
    return clift_excerpt_start(call.op->weights, call.op->params.positions,
                               input(call, position_input));
}

CLIFT_PORTABLE float compute_cell(cuda_call call, clift_cell at)
{
    const clift_cuda_instruction *op = call.op;
    const clift_view x = input(call, 0);
    switch (op->opcode) {
    case CLIFT_OP_ACCUMULATE:
        return (call.launch->first_reference ? 0 : *clift_at(view_of(call, &op->out), at)) +
               *clift_at(x, at);
    case CLIFT_OP_AVERAGE_POOL:
        return window_mean(&op->params.window, x, at);
    case CLIFT_OP_AVERAGE_UNPOOL:
    case CLIFT_OP_MAX_UNPOOL:
        return unpooled(call, at);
    case CLIFT_OP_CONSTANT:
        return op->weights ? *clift_at((clift_view){(void *)op->weights, op->out.shape, 0}, at) : 0;
    case CLIFT_OP_EMBEDDING:
        return embedded_cell(op->weights, op->params.entries, op->out.shape.channels, x, at);
    case CLIFT_OP_EXCERPT_DOT:
        return clift_dot_cell(x, input(call, 1), excerpt_start(call, 2), at);
    case CLIFT_OP_HYPOTHETICAL:
        return hypothetical(x, input(call, 1), at);
    case CLIFT_OP_LOG_SUM_EXP:
        return (float)pixel_log_sum_exp(x, at);
    case CLIFT_OP_LOG_SUM_EXP_SLOPES:
        return log_sum_exp_slope(*clift_at(x, at), *clift_at(input(call, 1), at),
                                 pixel_log_sum_exp(x, at), pixel_log_sum_exp(input(call, 1), at));
    case CLIFT_OP_MAX_POOL:
        return *clift_at(x, winner(&op->params.window, x, at));
    case CLIFT_OP_ONE_HOT:
        return clift_index_at(x, at.row) == at.channel;
    case CLIFT_OP_PAD:
        return clift_cell_or_zero(x, pad_source(&op->params.padding, at));
    case CLIFT_CUDA_PARTIAL_LOG_SUM_EXP:
    case CLIFT_CUDA_PARTIAL_SUM:
        return partial_result(call, at);
    case CLIFT_CUDA_IM2COL:
        return clift_cell_or_zero(x, im2col_source(&op->params.window, x.shape.channels, at));
    case CLIFT_OP_REARRANGE:
        return rearranged_cell((const clift_strides *)op->weights, x, op->out.shape, at);
    case CLIFT_OP_RESAMPLE:
        return resampled_cell((const clift_resampling_entry *)op->weights, op->params.axis, x, at);
    case CLIFT_OP_RESHAPE:
        return *clift_at(x, reshape_source(x.shape, op->out.shape, at));
    case CLIFT_OP_SOFTMAX_WEIGHTS:
        return softmax_weight_at(x, input(call, 1), at);
    case CLIFT_OP_SUM:
        return sum_of_parts(op, x, at);
    default:
        return NAN; /* the others work on whole quads */
    }
}

#endif

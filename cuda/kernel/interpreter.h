/* The interpreter. A thread runs the whole program on one quad. Elementwise ops, convolutions and
 * copies take a quad at once; the rest go through kernel/cells.h. */
#ifndef CLIFT_CUDA_KERNEL_INTERPRETER_H
#define CLIFT_CUDA_KERNEL_INTERPRETER_H

#include "cuda/kernel/activations.h"
#include "cuda/kernel/cells.h"
#include "cuda/kernel/quads.h"

/** A thread's first cell, and how many of its lanes lie within the tensor. */
typedef struct {
    clift_cell at;
    unsigned offset; /* of `at`, in any tensor of the program's shape */
    int width;
    bool lean; /* a constant in each kernel, so the compiler drops the other's paths */
} thread_lanes;

CLIFT_PORTABLE bool is_whole_quad(const float *cells, thread_lanes mine)
{
    return mine.lean || (mine.width == CLIFT_CUDA_LANES && (uintptr_t)cells % sizeof(quad) == 0);
}

CLIFT_PORTABLE quad load(const float *cells, thread_lanes mine)
{
    if (is_whole_quad(cells, mine))
        return *(const quad *)cells;
    quad q = zeros();
    EACH_LANE (lane)
        if (lane < mine.width)
            q.lanes[lane] = cells[lane];
    return q;
}

CLIFT_PORTABLE void store(float *cells, thread_lanes mine, quad q)
{
    if (is_whole_quad(cells, mine)) {
        *(quad *)cells = q;
        return;
    }
    EACH_LANE (lane)
        if (lane < mine.width)
            cells[lane] = q.lanes[lane];
}

CLIFT_PORTABLE quad by_channel(const float *values, thread_lanes mine)
{
    return values ? load(values + mine.at.channel, mine) : zeros();
}

CLIFT_PORTABLE quad activations(const clift_activation *f, thread_lanes mine, quad x)
{
    EACH_LANE (lane)
        x.lanes[lane] = activation_of(f, mine.lean, x.lanes[lane]);
    return x;
}

CLIFT_PORTABLE quad slopes(const clift_activation *f, thread_lanes mine, quad x, quad r)
{
    EACH_LANE (lane)
        x.lanes[lane] = slope_of(f, mine.lean, x.lanes[lane], r.lanes[lane]);
    return x;
}

CLIFT_PORTABLE quad changes(const clift_activation *f, thread_lanes mine, quad x, quad change)
{
    EACH_LANE (lane)
        x.lanes[lane] = change_of(f, mine.lean, x.lanes[lane], change.lanes[lane]);
    return x;
}

CLIFT_PORTABLE quad secants(quad rise, quad run, quad derivative)
{
    EACH_LANE (lane)
        rise.lanes[lane] = clift_secant(rise.lanes[lane], run.lanes[lane], derivative.lanes[lane]);
    return rise;
}

CLIFT_PORTABLE quad quotients(quad a, quad b)
{
    EACH_LANE (lane)
        a.lanes[lane] /= b.lanes[lane];
    return a;
}

CLIFT_PORTABLE quad selected(quad condition, quad a, quad b)
{
    EACH_LANE (lane)
        a.lanes[lane] = condition.lanes[lane] != 0 ? a.lanes[lane] : b.lanes[lane];
    return a;
}

/* The product holds, for each of its pixels, what every tap would add to every filter. A split
 * product is scaled: the second input has each pixel's scale, and `weights` has each filter's.
 */
CLIFT_PORTABLE quad sum_taps(cuda_call call, thread_lanes mine)
{
    const clift_window *window = &call.op->params.window;
    const clift_view product = input(call, 0);
    const bool scaled = call.op->in[1].bytes;
    quad sum = zeros();
    clift_cell from = mine.at;
    for (int i = 0; i < window->rows.taps; i++)
        for (int j = 0; j < window->columns.taps;
             j++, from.channel += call.op->out.shape.channels) {
            from.row = clift_slide_source(window->rows, mine.at.row, i);
            from.column = clift_slide_source(window->columns, mine.at.column, j);
            if (!clift_inside(product.shape, from))
                continue;
            const float scale = scaled ? *repeated_cell(input(call, 1), from) : 1;
            sum = add(sum, times(load(clift_at(product, from), mine), scale));
        }
    if (scaled)
        sum = multiply(sum, by_channel(call.op->weights, mine));
    return add(sum, by_channel(call.op->bias, mine));
}

CLIFT_PORTABLE quad sum_weight_rows(cuda_call call, thread_lanes mine)
{
    const clift_view x = input(call, 0);
    const int symbols = x.shape.channels, filters = call.op->out.shape.channels;
    quad sum = by_channel(call.op->bias, mine);
    for (int tap = 0; tap < call.op->params.window.rows.taps; tap++) {
        const int row = clift_slide_source(call.op->params.window.rows, mine.at.row, tap);
        const int index = row >= 0 && row < x.shape.rows ? clift_index_at(x, row) : symbols;
        if (index < symbols)
            sum = add(sum, by_channel(call.op->weights + (tap * symbols + index) * filters, mine));
    }
    return sum;
}

CLIFT_PORTABLE quad quad_or_zeros(clift_view x, clift_cell at, thread_lanes mine)
{
    return clift_inside(x.shape, at) ? load(clift_at(x, at), mine) : zeros();
}

CLIFT_PORTABLE quad depthwise_conv(cuda_call call, thread_lanes mine)
{
    const clift_window *window = &call.op->params.window;
    const clift_view x = input(call, 0);
    quad sum = by_channel(call.op->bias, mine);
    for (int tap = 0; tap < window->rows.taps * window->columns.taps; tap++)
        sum = add(sum, multiply(quad_or_zeros(x, clift_tap_source(window, mine.at, tap), mine),
                                by_channel(call.op->weights + tap * x.shape.channels, mine)));
    return sum;
}

CLIFT_PORTABLE quad repeated_quad(clift_view x, thread_lanes mine)
{
    const float *first = repeated_cell(x, mine.at);
    return x.shape.channels > 1 ? load(first, mine) : (quad){{*first, *first, *first, *first}};
}

CLIFT_PORTABLE quad normalise(cuda_call call, thread_lanes mine)
{
    quad x = repeated_quad(input(call, 0), mine);
    const quad mean = repeated_quad(input(call, 1), mine);
    EACH_LANE (lane)
        x.lanes[lane] -= mean.lanes[lane];
    return multiply(x, repeated_quad(input(call, 2), mine));
}

CLIFT_PORTABLE quad rearranged_quad(cuda_call call, thread_lanes mine)
{
    const clift_view x = input(call, 0);
    const int from = rearranged_source((const clift_strides *)call.op->weights,
                                       cell_number(call.op->out.shape, mine.at));
    return from < 0 ? zeros()
                    : load(clift_at(x, numbered_cell(x.shape, from, mine.at.target)), mine);
}

/* Along rows or columns, so that all lanes have the same terms. */
CLIFT_PORTABLE quad resample_pixels(cuda_call call, thread_lanes mine)
{
    const clift_resampling_entry *table = (const clift_resampling_entry *)call.op->weights;
    const bool along_rows = call.op->params.axis == CLIFT_ROWS;
    const int cell = along_rows ? mine.at.row : mine.at.column;
    const clift_view x = input(call, 0);
    quad sum = zeros();
    for (int term = table[cell].index; term < table[cell + 1].index; term++) {
        clift_cell from = mine.at;
        from.row = along_rows ? table[term].index : from.row;
        from.column = along_rows ? from.column : table[term].index;
        sum = add(sum, times(load(clift_at(x, from), mine), table[term].weight));
    }
    return sum;
}

CLIFT_PORTABLE quad copy_lanes(cuda_call call, thread_lanes mine)
{
    const clift_view x = input(call, 0);
    if (call.op->opcode == CLIFT_OP_PAD)
        return quad_or_zeros(x, pad_source(&call.op->params.padding, mine.at), mine);
    if (call.op->opcode == CLIFT_CUDA_IM2COL)
        return quad_or_zeros(x, im2col_source(&call.op->params.window, x.shape.channels, mine.at),
                             mine);
    if (call.op->opcode == CLIFT_OP_EXCERPT)
        return quad_or_zeros(x, clift_rows_down(mine.at, excerpt_start(call, 1)), mine);
    return times(load(repeated_cell(x, mine.at), mine), call.op->params.factor);
}

/** What the instructions so far have given. */
typedef struct {
    const quad *quads;
    int count;
} earlier_results;

CLIFT_PORTABLE quad operand(cuda_call call, int number, earlier_results earlier, thread_lanes mine)
{
    const int producer = call.op->producers[number];
    if (producer < 0 || earlier.count == 0)
        return load((const float *)input(call, number).data + mine.offset, mine);
    if (!mine.lean)
        return earlier.quads[producer];
    /* An index that is not a constant would move the whole array from registers to memory. */
    quad q = earlier.quads[0];
    UNROLLED
    for (int i = 1; i < earlier.count; i++)
        EACH_LANE (lane)
            q.lanes[lane] = i == producer ? earlier.quads[i].lanes[lane] : q.lanes[lane];
    return q;
}

CLIFT_PORTABLE quad combine(cuda_call call, earlier_results earlier, thread_lanes mine)
{
    const clift_cuda_instruction *op = call.op;
    const quad a = operand(call, 0, earlier, mine);
    if (op->opcode == CLIFT_OP_ACTIVATION)
        return activations(&op->params.activation, mine, a);
    if (op->opcode == CLIFT_OP_AFFINE)
        return add(multiply(a, by_channel(op->weights, mine)), by_channel(op->bias, mine));
    const quad b = operand(call, 1, earlier, mine);
    if (op->opcode == CLIFT_OP_SLOPES)
        return slopes(&op->params.activation, mine, a, b);
    if (op->opcode == CLIFT_OP_CHANGE)
        return changes(&op->params.activation, mine, a, b);
    if (op->opcode == CLIFT_OP_MULTIPLY)
        return multiply(a, b);
    if (!mine.lean && op->opcode == CLIFT_OP_DIVIDE)
        return quotients(a, b);
    if (!mine.lean && op->opcode == CLIFT_OP_SECANT)
        return secants(a, b, operand(call, 2, earlier, mine));
    if (!mine.lean && op->opcode == CLIFT_OP_SELECT)
        return selected(a, b, operand(call, 2, earlier, mine));
    return op->opcode == CLIFT_OP_ADD ? add(a, b) : (quad){{NAN, NAN, NAN, NAN}};
}

CLIFT_PORTABLE quad execute(cuda_call call, earlier_results earlier, thread_lanes mine)
{
    if (call.op->elementwise)
        return combine(call, earlier, mine);
    if (earlier.count == 0 && call.op->opcode == CLIFT_OP_CONV)
        return sum_taps(call, mine);
    if (earlier.count == 0 && call.op->opcode == CLIFT_OP_ONE_HOT_CONV)
        return sum_weight_rows(call, mine);
    if (mine.lean || copies_lanes(call.op))
        return copy_lanes(call, mine);
    if (call.op->opcode == CLIFT_OP_DEPTHWISE_CONV)
        return depthwise_conv(call, mine);
    if (call.op->opcode == CLIFT_OP_NORMALISE)
        return normalise(call, mine);
    if (call.op->in_quads)
        return rearranged_quad(call, mine);
    if (call.op->opcode == CLIFT_OP_REPEAT)
        return times(repeated_quad(input(call, 0), mine), call.op->params.factor);
    if (call.op->opcode == CLIFT_OP_RESAMPLE && call.op->params.axis != CLIFT_CHANNELS)
        return resample_pixels(call, mine);
    quad q = zeros();
    for (int lane = 0; lane < mine.width; lane++, mine.at.channel++)
        q.lanes[lane] = compute_cell(call, mine.at);
    return q;
}

CLIFT_PORTABLE void run_instruction(cuda_call call, int number, quad *results, thread_lanes mine)
{
    call.op += number;
    results[number] = execute(call, (earlier_results){results, number}, mine);
    if (call.op->out.bytes)
        store((float *)view_of(call, &call.op->out).data + mine.offset, mine, results[number]);
}

/** `thread` counts from the launch's first row, and may lie past its last. */
CLIFT_PORTABLE void clift_cuda_interpret(clift_cuda_kernel kernel, const clift_cuda_launch *launch,
                                         const clift_cuda_program *program, cuda_instance instance,
                                         unsigned thread)
{
    const clift_shape shape = program->instructions[0].out.shape;
    const unsigned quads = CLIFT_CEIL_DIV(shape.channels, CLIFT_CUDA_LANES);
    const unsigned pixel = thread / quads, targets = shape.targets, columns = shape.columns;
    const unsigned column = targets == 1 ? pixel : pixel / targets;
    const unsigned row = columns == 1 ? column : column / columns;
    const clift_cell at = {launch->rows.begin + (int)row, (int)(column - row * columns),
                           (int)(pixel - column * targets),
                           (int)(thread % quads) * CLIFT_CUDA_LANES};
    const unsigned first_pixel = launch->rows.begin * targets * columns;
    const thread_lanes mine = {at, (first_pixel + pixel) * shape.channels + at.channel,
                               CLIFT_MIN(shape.channels - at.channel, (int)CLIFT_CUDA_LANES),
                               kernel == CLIFT_CUDA_LEAN};
    const cuda_call first = {launch, program->instructions, instance};
    quad results[CLIFT_MAX_FUSED];

    if (at.row >= launch->rows.end)
        return;
    if (mine.lean) {
        UNROLLED
        for (int i = 0; i < CLIFT_CUDA_LEAN_LENGTH; i++) {
            if (i == program->count)
                return;
            run_instruction(first, i, results, mine);
        }
        return;
    }
    for (int i = 0; i < program->count; i++)
        run_instruction(first, i, results, mine);
}

#endif

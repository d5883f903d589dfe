/* Recurrent layers and their multipliers, in float32. graph/ops/recurrent_math.h defines them.
 *
 * A block takes four sequences through all their rows, so each weight that it reads serves four
 * products. A unit has four adjacent threads, which take a gate each in a product, and otherwise a
 * sequence each. With more units than that allows, the block takes them in rounds. Only the thread
 * that wrote a cell of global memory reads it, and the others get it through shared memory. */
#ifndef CLIFT_CUDA_KERNEL_RECURRENT_H
#define CLIFT_CUDA_KERNEL_RECURRENT_H

#include "cuda/kernel/activations.h"
#include "cuda/kernel/cells.h"
#include "cuda/kernel/quads.h"
#include "graph/ops/recurrent_math.h"

/** A thread's sequence, at one row. */
typedef struct {
    const clift_cuda_instruction *op;
    int units;
    bool exists;        /* the last block may have fewer than four */
    const float *in;    /* what the input adds to the gates; or backward, the row's multipliers */
    const float *last;  /* the last turn's row; at first the initial state, or backward, null */
    const float *x, *r; /* backward: the forward row, for the sample and for a reference */
    float *row;
} sequence_turn;

/* All threads of a block take the same rounds, and in the last, `unit` may lie past the end. */
#define EACH_ROUND(unit, turn)                                        \
    for (int(unit) = threadIdx.x / CLIFT_CUDA_LANES;                  \
         (unit) - (int)threadIdx.x / CLIFT_CUDA_LANES < (turn).units; \
         (unit) += blockDim.x / CLIFT_CUDA_LANES)

CLIFT_PORTABLE bool owns(sequence_turn turn, int unit)
{
    return turn.exists && unit < turn.units;
}

CLIFT_PORTABLE const clift_recurrence *recurrence(sequence_turn turn)
{
    return &turn.op->params.recurrence;
}

CLIFT_PORTABLE float gate_value(sequence_turn turn, float x)
{
    return activation_of(&recurrence(turn)->gate, false, x);
}

CLIFT_PORTABLE float state_value(sequence_turn turn, float x)
{
    return activation_of(&recurrence(turn)->activation, false, x);
}

/** What multiplies the weights. */
typedef enum {
    LAST_OUTPUTS,
    RESET_OUTPUTS,   /* the same, but for a GRU's candidate they first pass its reset gate */
    GATE_MULTIPLIERS /* for a GRU's candidate, those of its product */
} recurrent_operand;

enum { GRU_CANDIDATE_LANE = CLIFT_GRU_CANDIDATE - CLIFT_RNN_GATES };

/* One unit's values, with a lane for each gate. */
CLIFT_PORTABLE quad operand_of(sequence_turn turn, recurrent_operand operand, int unit)
{
    const clift_cell_kind kind = recurrence(turn)->kind;
    const int n = turn.units;
    quad q = zeros();
    EACH_LANE (gate) {
        const bool is_product = gate == GRU_CANDIDATE_LANE && kind != CLIFT_LSTM;
        if (operand != GATE_MULTIPLIERS)
            q.lanes[gate] = turn.last[unit];
        else if (gate < clift_gate_count(kind))
            q.lanes[gate] =
                turn.row[(is_product ? (int)CLIFT_RNN_PRODUCT : CLIFT_RNN_GATES + gate) * n + unit];
    }
    if (operand == RESET_OUTPUTS)
        q.lanes[GRU_CANDIDATE_LANE] *= gate_value(turn, turn.row[CLIFT_GRU_RESET * n + unit]);
    return q;
}

/** The products for this thread's sequence and `unit`, with a lane for each gate. The weights are
 *  [unit read][unit written][four gates]. The whole block calls. */
CLIFT_PORTABLE quad gate_products(sequence_turn turn, recurrent_operand operand, int unit)
{
    /* [unit of the round][gate], with a lane for each sequence. */
    __shared__ quad operands[CLIFT_CUDA_RECURRENT_BLOCK], sums[CLIFT_CUDA_RECURRENT_BLOCK];
    const int own = threadIdx.x % CLIFT_CUDA_LANES, first_of_unit = threadIdx.x - own;
    const int n = turn.units, per_round = blockDim.x / CLIFT_CUDA_LANES;
    const float *weights = turn.op->weights + unit * CLIFT_CUDA_LANES + own;
    quad sum = zeros();

    for (int first = 0; first < n; first += per_round) {
        const int from = first + threadIdx.x / CLIFT_CUDA_LANES;
        const quad values = owns(turn, from) ? operand_of(turn, operand, from) : zeros();
        EACH_LANE (gate)
            operands[first_of_unit + gate].lanes[own] = values.lanes[gate];
        __syncthreads();
        const int count = unit < n ? CLIFT_MIN(per_round, n - first) : 0;
#pragma unroll 8
        for (int i = 0; i < count; i++, weights += n * CLIFT_CUDA_LANES) {
            const float weight = __ldg(weights);
            const quad q = operands[i * CLIFT_CUDA_LANES + own];
            EACH_LANE (sequence)
                sum.lanes[sequence] = fmaf(weight, q.lanes[sequence], sum.lanes[sequence]);
        }
        sums[threadIdx.x] = sum;
        __syncthreads();
    }
    EACH_LANE (gate)
        sum.lanes[gate] = sums[first_of_unit + gate].lanes[own];
    return sum;
}

/* Writes a gate's input to the row, and gives it. */
CLIFT_PORTABLE float open_gate(sequence_turn turn, int block, int unit, quad products)
{
    const int gate = block - CLIFT_RNN_GATES;
    return turn.row[block * turn.units + unit] =
               __ldg(turn.in + gate * turn.units + unit) + products.lanes[gate];
}

CLIFT_PORTABLE void lstm_forward(sequence_turn turn, int unit, quad products)
{
    const int n = turn.units;
    const float previous = turn.last[CLIFT_RNN_CELL * n + unit];
    const float input = open_gate(turn, CLIFT_LSTM_INPUT, unit, products),
                forget = open_gate(turn, CLIFT_LSTM_FORGET, unit, products),
                candidate = open_gate(turn, CLIFT_LSTM_CANDIDATE, unit, products),
                output = open_gate(turn, CLIFT_LSTM_OUTPUT, unit, products);
    const float cell = gate_value(turn, forget) * previous +
                       gate_value(turn, input) * state_value(turn, candidate);
    turn.row[CLIFT_RNN_PREVIOUS * n + unit] = previous;
    turn.row[CLIFT_RNN_CELL * n + unit] = cell;
    turn.row[unit] = gate_value(turn, output) * state_value(turn, cell);
}

CLIFT_PORTABLE void gru_forward(sequence_turn turn, int unit, quad products)
{
    const int n = turn.units;
    const float previous = turn.last[unit];
    const float update = gate_value(turn, open_gate(turn, CLIFT_GRU_UPDATE, unit, products)),
                reset = open_gate(turn, CLIFT_GRU_RESET, unit, products);
    float *product = &products.lanes[GRU_CANDIDATE_LANE];
    turn.row[CLIFT_RNN_PRODUCT * n + unit] = *product += turn.op->bias ? turn.op->bias[unit] : 0;
    if (recurrence(turn)->kind == CLIFT_GRU)
        *product *= gate_value(turn, reset);
    const float candidate = state_value(turn, open_gate(turn, CLIFT_GRU_CANDIDATE, unit, products));
    turn.row[CLIFT_RNN_PREVIOUS * n + unit] = previous;
    turn.row[unit] = update * previous + (1 - update) * candidate;
}

CLIFT_PORTABLE void simple_forward(sequence_turn turn, int unit, quad products)
{
    turn.row[CLIFT_RNN_CELL * turn.units + unit] = 0;
    turn.row[CLIFT_RNN_PREVIOUS * turn.units + unit] = turn.last[unit];
    turn.row[unit] = state_value(turn, open_gate(turn, CLIFT_RNN_GATES, unit, products));
}

CLIFT_PORTABLE void turn_forward(sequence_turn turn)
{
    const clift_cell_kind kind = recurrence(turn)->kind;
    const bool resets_first = kind == CLIFT_GRU_RESET_FIRST;

    if (resets_first)
        EACH_ROUND (unit, turn) {
            const quad products = gate_products(turn, LAST_OUTPUTS, unit);
            if (owns(turn, unit))
                open_gate(turn, CLIFT_GRU_RESET, unit, products);
        }
    EACH_ROUND (unit, turn) {
        const quad products =
            gate_products(turn, resets_first ? RESET_OUTPUTS : LAST_OUTPUTS, unit);
        if (!owns(turn, unit))
            continue;
        if (kind == CLIFT_LSTM)
            lstm_forward(turn, unit, products);
        else if (kind == CLIFT_SIMPLE_RNN)
            simple_forward(turn, unit, products);
        else
            gru_forward(turn, unit, products);
    }
}

/* Backward. */

typedef struct {
    float midpoint, slope;
} rescaled_f32;

CLIFT_PORTABLE rescaled_f32 rescale_at(const clift_activation *f, sequence_turn turn, int cell)
{
    const float x = __ldg(turn.x + cell), r = __ldg(turn.r + cell);
    return (rescaled_f32){(activation_of(f, false, x) + activation_of(f, false, r)) / 2,
                          slope_of(f, false, x, r)};
}

CLIFT_PORTABLE float midpoint_at(sequence_turn turn, int cell)
{
    return (__ldg(turn.x + cell) + __ldg(turn.r + cell)) / 2;
}

CLIFT_PORTABLE float multiplier_at(sequence_turn turn, int cell)
{
    return __ldg(turn.in + cell) + (turn.last ? turn.last[cell] : 0);
}

CLIFT_PORTABLE void lstm_backward(sequence_turn turn, int unit)
{
    const clift_activation *gate = &recurrence(turn)->gate, *f = &recurrence(turn)->activation;
    const int n = turn.units;
    const rescaled_f32 input = rescale_at(gate, turn, CLIFT_LSTM_INPUT * n + unit),
                       forget = rescale_at(gate, turn, CLIFT_LSTM_FORGET * n + unit),
                       candidate = rescale_at(f, turn, CLIFT_LSTM_CANDIDATE * n + unit),
                       output = rescale_at(gate, turn, CLIFT_LSTM_OUTPUT * n + unit),
                       cell = rescale_at(f, turn, CLIFT_RNN_CELL * n + unit);
    const float m = multiplier_at(turn, unit);
    const float m_cell =
        multiplier_at(turn, CLIFT_RNN_CELL * n + unit) + m * output.midpoint * cell.slope;
    float *row = turn.row + unit;
    row[CLIFT_RNN_CELL * n] = m_cell * forget.midpoint;
    row[CLIFT_LSTM_INPUT * n] = m_cell * candidate.midpoint * input.slope;
    row[CLIFT_LSTM_FORGET * n] =
        m_cell * midpoint_at(turn, CLIFT_RNN_PREVIOUS * n + unit) * forget.slope;
    row[CLIFT_LSTM_CANDIDATE * n] = m_cell * input.midpoint * candidate.slope;
    row[CLIFT_LSTM_OUTPUT * n] = m * cell.midpoint * output.slope;
}

CLIFT_PORTABLE void gru_backward(sequence_turn turn, int unit)
{
    const clift_recurrence *how = recurrence(turn);
    const int n = turn.units;
    const rescaled_f32 update = rescale_at(&how->gate, turn, CLIFT_GRU_UPDATE * n + unit),
                       reset = rescale_at(&how->gate, turn, CLIFT_GRU_RESET * n + unit),
                       candidate =
                           rescale_at(&how->activation, turn, CLIFT_GRU_CANDIDATE * n + unit);
    const float m = multiplier_at(turn, unit),
                m_candidate = m * (1 - update.midpoint) * candidate.slope;
    float *row = turn.row + unit;
    *row = m * update.midpoint;
    row[CLIFT_RNN_PRODUCT * n] = m_candidate * (how->kind == CLIFT_GRU ? reset.midpoint : 1);
    row[CLIFT_GRU_UPDATE * n] =
        m * (midpoint_at(turn, CLIFT_RNN_PREVIOUS * n + unit) - candidate.midpoint) * update.slope;
    row[CLIFT_GRU_RESET * n] =
        m_candidate * midpoint_at(turn, CLIFT_RNN_PRODUCT * n + unit) * reset.slope;
    row[CLIFT_GRU_CANDIDATE * n] = m_candidate;
}

CLIFT_PORTABLE void gates_backward(sequence_turn turn, int unit)
{
    const clift_recurrence *how = recurrence(turn);
    const int candidate = CLIFT_RNN_GATES * turn.units + unit;

    for (int block = 0; block < CLIFT_RNN_GATES; block++)
        turn.row[block * turn.units + unit] = 0;
    if (how->kind == CLIFT_LSTM)
        lstm_backward(turn, unit);
    else if (how->kind == CLIFT_SIMPLE_RNN)
        turn.row[candidate] =
            multiplier_at(turn, unit) * rescale_at(&how->activation, turn, candidate).slope;
    else
        gru_backward(turn, unit);
}

/* `m` is the multiplier of the last output once it has passed the reset gate. */
CLIFT_PORTABLE void first_reset_backward(sequence_turn turn, int unit, float m)
{
    const int n = turn.units;
    const rescaled_f32 reset =
        rescale_at(&recurrence(turn)->gate, turn, CLIFT_GRU_RESET * n + unit);
    turn.row[CLIFT_GRU_RESET * n + unit] =
        m * midpoint_at(turn, CLIFT_RNN_PREVIOUS * n + unit) * reset.slope;
    turn.row[unit] += m * reset.midpoint;
}

CLIFT_PORTABLE void turn_backward(sequence_turn turn)
{
    const bool resets_first = recurrence(turn)->kind == CLIFT_GRU_RESET_FIRST;

    EACH_ROUND (unit, turn)
        if (owns(turn, unit))
            gates_backward(turn, unit);
    if (resets_first)
        EACH_ROUND (unit, turn) {
            const quad m = gate_products(turn, GATE_MULTIPLIERS, unit);
            if (owns(turn, unit))
                first_reset_backward(turn, unit, m.lanes[GRU_CANDIDATE_LANE]);
        }
    EACH_ROUND (unit, turn) {
        quad m = gate_products(turn, GATE_MULTIPLIERS, unit);
        if (resets_first)
            m.lanes[GRU_CANDIDATE_LANE] = 0;
        if (owns(turn, unit))
            turn.row[unit] += (m.lanes[0] + m.lanes[1]) + (m.lanes[2] + m.lanes[3]);
    }
}

/** Sequences are numbered [reference][sample][target]. They start at one end, and stop after the
 *  last of the launch's rows. */
CLIFT_PORTABLE void run_recurrent(const clift_cuda_launch *launch, const clift_cuda_whole_op *job,
                                  bool backward)
{
    const clift_cuda_instruction *op = &job->op;
    const clift_shape shape = op->out.shape;
    const int sequence = blockIdx.x * CLIFT_CUDA_LANES + threadIdx.x % CLIFT_CUDA_LANES;
    const int instance = sequence / shape.targets, samples = launch->batch.samples;
    const cuda_call call = {launch, op, {instance % samples, instance / samples}};
    const bool descends = op->params.recurrence.reversed != backward;
    const int turns = descends ? shape.rows - launch->rows.begin : launch->rows.end;
    sequence_turn turn = {op, job->units, call.instance.reference < launch->batch.references};

    turn.last = backward ? NULL : clift_row_data(input(call, 1), 0);
    for (int done = 0; done < turns; done++, turn.last = turn.row) {
        const clift_cell at = {descends ? shape.rows - 1 - done : done, 0,
                               sequence % shape.targets};
        turn.in = clift_at(input(call, 0), at);
        turn.row = clift_at(view_of(call, &op->out), at);
        if (backward) {
            turn.x = clift_row_data(input(call, 1), at.row);
            turn.r = clift_row_data(input(call, 2), at.row);
            turn_backward(turn);
        } else {
            turn_forward(turn);
        }
    }
}

#endif

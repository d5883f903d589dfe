/* Recurrent layers, with all the units of a step side by side. graph/ops/recurrent_math.h has the
 * layout of their rows. The compiler vectorises these loops by itself. */
#ifndef CLIFT_CPU_KERNELS_RECURRENT_H
#define CLIFT_CPU_KERNELS_RECURRENT_H

#include "cpu/kernels/channelwise.h"
#include "cpu/kernels/elementwise.h"
#include "graph/ops/recurrent.h"

#define EACH_UNIT for (int u = 0; u < n; u++)

/* The weights of the gate in `block`, from the first output. */
static inline const float *gate_weights(recurrent_layer layer, int block)
{
    return layer.weights + (block - CLIFT_RNN_GATES) * layer.units;
}

/* Adds the outputs h, times their weights, to `gates` gates from the one in `block`. */
static void add_recurrent_product(recurrent_layer layer, const float *h, int block, int gates,
                                  float *restrict sums)
{
    enum { AT_ONCE = 8 }; /* outputs, which share each load and store of a sum */
    const ptrdiff_t step = (ptrdiff_t)clift_gate_count(layer.how->kind) * layer.units;
    const float *w = gate_weights(layer, block);
    const int count = gates * layer.units;
    int from = 0;

    for (; from + AT_ONCE <= layer.units; from += AT_ONCE, w += AT_ONCE * step)
        for (int i = 0; i < count; i++) {
            float sum = sums[i];
            for (int k = 0; k < AT_ONCE; k++)
                sum = multiply_add(h[from + k], w[k * step + i], sum);
            sums[i] = sum;
        }
    for (; from < layer.units; from++, w += step)
        for (int i = 0; i < count; i++)
            sums[i] = multiply_add(h[from], w[i], sums[i]);
}

static inline void activate_units(const clift_activation *f, const float *x, int count, float *y)
{
    activate_arrays(&clift_op_activation, *f, (arrays){x, x, y, count});
}

static void lstm_forward(recurrent_layer layer, forward_step step)
{
    const int n = layer.units;
    float *row = step.row, *cell = row + CLIFT_RNN_CELL * n;
    float gates[2 * CLIFT_MAX_UNITS], squashed[CLIFT_MAX_UNITS];

    activate_units(&layer.how->gate, row + CLIFT_LSTM_INPUT * n, 2 * n, gates);
    activate_units(&layer.how->activation, row + CLIFT_LSTM_CANDIDATE * n, n, squashed);
    EACH_UNIT cell[u] = gates[n + u] * row[CLIFT_RNN_PREVIOUS * n + u] + gates[u] * squashed[u];
    activate_units(&layer.how->gate, row + CLIFT_LSTM_OUTPUT * n, n, gates);
    activate_units(&layer.how->activation, cell, n, squashed);
    EACH_UNIT row[u] = gates[u] * squashed[u];
}

static void gru_forward(recurrent_layer layer, forward_step step)
{
    const int n = layer.units;
    const bool resets_first = layer.how->kind == CLIFT_GRU_RESET_FIRST;
    float *row = step.row, *product = row + CLIFT_RNN_PRODUCT * n;
    float gates[2 * CLIFT_MAX_UNITS];
    const float *update = gates, *reset = gates + n;

    activate_units(&layer.how->gate, row + CLIFT_GRU_UPDATE * n, 2 * n, gates);
    /* The output holds the state that the product reads, and then the candidate. */
    EACH_UNIT row[u] = step.previous[u] * (resets_first ? reset[u] : 1);
    EACH_UNIT product[u] = layer.bias ? layer.bias[u] : 0;
    add_recurrent_product(layer, row, CLIFT_GRU_CANDIDATE, 1, product);
    EACH_UNIT row[CLIFT_GRU_CANDIDATE * n + u] += product[u] * (resets_first ? 1 : reset[u]);
    activate_units(&layer.how->activation, row + CLIFT_GRU_CANDIDATE * n, n, row);
    EACH_UNIT row[u] = update[u] * step.previous[u] + (1 - update[u]) * row[u];
}

static void units_forward(recurrent_layer layer, forward_step step)
{
    const clift_cell_kind kind = layer.how->kind;
    const int n = layer.units, gates = clift_gate_count(kind);
    const bool is_gru = clift_is_gru(kind);
    float *sums = step.row + CLIFT_RNN_GATES * n;

    memcpy(step.row + CLIFT_RNN_PREVIOUS * n,
           step.previous + (kind == CLIFT_LSTM ? CLIFT_RNN_CELL * n : 0), n * sizeof *sums);
    memcpy(sums, step.gates, gates * n * sizeof *sums);
    add_recurrent_product(layer, step.previous, CLIFT_RNN_GATES, gates - is_gru, sums);
    if (is_gru) {
        gru_forward(layer, step);
    } else if (kind == CLIFT_LSTM) {
        lstm_forward(layer, step);
    } else {
        activate_units(&layer.how->activation, sums, n, step.row);
        memset(step.row + CLIFT_RNN_CELL * n, 0, n * sizeof *sums);
    }
}

static void recurrent(const clift_call *call)
{
    clift_recur_forward(call, units_forward);
}

enum { DOTS_AT_ONCE = 8 };

/* Adds to each of `dots` sums the product of m and a row of w. */
CLIFT_INLINED void add_dots(const float *m, int count, const float *w, ptrdiff_t step,
                            float *restrict sums, const int dots)
{
    native_vector running[DOTS_AT_ONCE] = {{0}}, a, b;
    int i = 0;
    for (; i + NATIVE_LANES <= count; i += NATIVE_LANES) {
        memcpy(&a, m + i, sizeof a);
#pragma GCC unroll 8
        for (int d = 0; d < dots; d++) {
            memcpy(&b, w + d * step + i, sizeof b);
            running[d] += a * b;
        }
    }
#pragma GCC unroll 8
    for (int d = 0; d < dots; d++) {
        float lanes[SUM_LANES] = {0};
        memcpy(lanes, &running[d], sizeof *running);
        sums[d] += sum_of_lanes(lanes);
    }
    for (; i < count; i++)
        for (int d = 0; d < dots; d++)
            sums[d] = multiply_add(m[i], w[d * step + i], sums[d]);
}

/* Adds to `sums` what the multipliers m of `gates` gates carry back to each output. */
static void add_carried_back(recurrent_layer layer, const float *m, int block, int gates,
                             float *restrict sums)
{
    const ptrdiff_t step = (ptrdiff_t)clift_gate_count(layer.how->kind) * layer.units;
    const float *w = gate_weights(layer, block);
    int from = 0;
    for (; from + DOTS_AT_ONCE <= layer.units; from += DOTS_AT_ONCE)
        add_dots(m, gates * layer.units, w + from * step, step, sums + from, DOTS_AT_ONCE);
    for (; from < layer.units; from++)
        add_dots(m, gates * layer.units, w + from * step, step, sums + from, 1);
}

typedef struct {
    float midpoint[CLIFT_MAX_UNITS], slope[CLIFT_MAX_UNITS];
} rescaled_block;

static void rescale_block(const clift_activation *f, backward_step step, int block, int n,
                          rescaled_block *out)
{
    const float *x = step.x + block * n, *r = step.r + block * n;
    activate_units(f, x, n, out->midpoint);
    activate_units(f, r, n, out->slope);
    EACH_UNIT out->midpoint[u] = (out->midpoint[u] + out->slope[u]) / 2;
    activate_arrays(&clift_op_slopes, *f, (arrays){x, r, out->slope, n});
}

static inline float midpoint_of(backward_step step, int cell)
{
    return (step.x[cell] + step.r[cell]) / 2;
}

/* Multipliers fade from row to row, and would end as slow subnormal numbers. */
static void state_multipliers(backward_step step, int count, float *restrict m)
{
    for (int i = 0; i < count; i++) {
        const float later = step.later ? step.later[i] : 0;
        m[i] = step.m[i] + (fabsf(later) < 1e-30f ? 0 : later);
    }
}

/* These take the multipliers of the states in step.row, and leave what goes to the states before.
 */

static void lstm_backward(recurrent_layer layer, backward_step step)
{
    const clift_activation *gate = &layer.how->gate, *f = &layer.how->activation;
    const int n = layer.units;
    float *row = step.row, *m_cell = row + CLIFT_RNN_CELL * n;
    rescaled_block a, b;

    rescale_block(gate, step, CLIFT_LSTM_OUTPUT, n, &a);
    rescale_block(f, step, CLIFT_RNN_CELL, n, &b);
    EACH_UNIT row[CLIFT_LSTM_OUTPUT * n + u] = row[u] * b.midpoint[u] * a.slope[u];
    EACH_UNIT m_cell[u] += row[u] * a.midpoint[u] * b.slope[u];
    rescale_block(gate, step, CLIFT_LSTM_INPUT, n, &a);
    rescale_block(f, step, CLIFT_LSTM_CANDIDATE, n, &b);
    EACH_UNIT row[CLIFT_LSTM_INPUT * n + u] = m_cell[u] * b.midpoint[u] * a.slope[u];
    EACH_UNIT row[CLIFT_LSTM_CANDIDATE * n + u] = m_cell[u] * a.midpoint[u] * b.slope[u];
    rescale_block(gate, step, CLIFT_LSTM_FORGET, n, &a);
    EACH_UNIT row[CLIFT_LSTM_FORGET * n + u] =
        m_cell[u] * midpoint_of(step, CLIFT_RNN_PREVIOUS * n + u) * a.slope[u];
    EACH_UNIT m_cell[u] *= a.midpoint[u];
    EACH_UNIT row[u] = 0;
}

static void gru_backward(recurrent_layer layer, backward_step step)
{
    const int n = layer.units;
    float *row = step.row, *m_candidate = row + CLIFT_GRU_CANDIDATE * n;
    float *m_product = row + CLIFT_RNN_PRODUCT * n, *m_reset = row + CLIFT_GRU_RESET * n;
    rescaled_block gate, candidate;

    rescale_block(&layer.how->gate, step, CLIFT_GRU_UPDATE, n, &gate);
    rescale_block(&layer.how->activation, step, CLIFT_GRU_CANDIDATE, n, &candidate);
    EACH_UNIT m_candidate[u] = row[u] * (1 - gate.midpoint[u]) * candidate.slope[u];
    EACH_UNIT row[CLIFT_GRU_UPDATE * n + u] =
        row[u] * (midpoint_of(step, CLIFT_RNN_PREVIOUS * n + u) - candidate.midpoint[u]) *
        gate.slope[u];
    EACH_UNIT row[u] *= gate.midpoint[u];

    rescale_block(&layer.how->gate, step, CLIFT_GRU_RESET, n, &gate);
    if (layer.how->kind == CLIFT_GRU) {
        EACH_UNIT m_product[u] = m_candidate[u] * gate.midpoint[u];
        EACH_UNIT m_reset[u] =
            m_candidate[u] * midpoint_of(step, CLIFT_RNN_PRODUCT * n + u) * gate.slope[u];
        add_carried_back(layer, m_product, CLIFT_GRU_CANDIDATE, 1, row);
        return;
    }
    EACH_UNIT m_product[u] = m_candidate[u];
    EACH_UNIT m_reset[u] = 0;
    add_carried_back(layer, m_product, CLIFT_GRU_CANDIDATE, 1, m_reset);
    EACH_UNIT row[u] += m_reset[u] * gate.midpoint[u];
    EACH_UNIT m_reset[u] *= midpoint_of(step, CLIFT_RNN_PREVIOUS * n + u) * gate.slope[u];
}

static void units_backward(recurrent_layer layer, backward_step step)
{
    const clift_cell_kind kind = layer.how->kind;
    const int n = layer.units;
    const bool is_gru = clift_is_gru(kind);
    float *row = step.row, *m_gates = row + CLIFT_RNN_GATES * n;

    memset(row, 0, CLIFT_RNN_GATES * n * sizeof *row);
    state_multipliers(step, kind == CLIFT_LSTM ? 2 * n : n, row);
    if (is_gru) {
        gru_backward(layer, step);
    } else if (kind == CLIFT_LSTM) {
        lstm_backward(layer, step);
    } else {
        activate_arrays(
            &clift_op_slopes, layer.how->activation,
            (arrays){step.x + CLIFT_RNN_GATES * n, step.r + CLIFT_RNN_GATES * n, m_gates, n});
        EACH_UNIT m_gates[u] *= row[u];
        EACH_UNIT row[u] = 0;
    }
    add_carried_back(layer, m_gates, CLIFT_RNN_GATES, clift_gate_count(kind) - is_gru, row);
}

static void recurrent_backward(const clift_call *call)
{
    clift_recur_backward(call, units_backward);
}

#endif

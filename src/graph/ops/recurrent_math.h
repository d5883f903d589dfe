/* One step of a recurrent layer, a unit at a time, in a form that GPU kernels compile too.
 *
 * A step has phases, since a unit reads what all others gave in the phase before. Rows are blocks
 * of `units` channels. */
#ifndef CLIFT_GRAPH_OPS_RECURRENT_MATH_H
#define CLIFT_GRAPH_OPS_RECURRENT_MATH_H

#include "graph/activation_math.h"
#include "graph/op.h"

/** The blocks of a forward row. A backward row holds their multipliers, but its OUTPUT and CELL are
 * those of the states before the step, and its PREVIOUS is zeros. */
enum {
    CLIFT_RNN_OUTPUT,
    CLIFT_RNN_CELL,                     /* an LSTM's cell state */
    CLIFT_RNN_PRODUCT = CLIFT_RNN_CELL, /* a GRU's recurrent product for its candidate */
    CLIFT_RNN_PREVIOUS, /* the cell state before the step; or for a GRU, the output */
    CLIFT_RNN_GATES     /* each before its activation */
};
enum {
    CLIFT_LSTM_INPUT = CLIFT_RNN_GATES,
    CLIFT_LSTM_FORGET,
    CLIFT_LSTM_CANDIDATE,
    CLIFT_LSTM_OUTPUT
};
enum { CLIFT_GRU_UPDATE = CLIFT_RNN_GATES, CLIFT_GRU_RESET, CLIFT_GRU_CANDIDATE };
enum { CLIFT_FORWARD_PHASES = 2, CLIFT_BACKWARD_PHASES = 3 };

CLIFT_PORTABLE bool clift_is_gru(clift_cell_kind kind)
{
    return kind == CLIFT_GRU || kind == CLIFT_GRU_RESET_FIRST;
}

CLIFT_PORTABLE int clift_gate_count(clift_cell_kind kind)
{
    return kind == CLIFT_LSTM ? 4 : kind == CLIFT_SIMPLE_RNN ? 1 : 3;
}

CLIFT_PORTABLE int clift_row_blocks(clift_cell_kind kind)
{
    return CLIFT_RNN_GATES + clift_gate_count(kind);
}

typedef struct {
    const clift_recurrence *how;
    int units;
    const float *weights, *bias;
} recurrent_layer;

/** The recurrent weight from output `from` to `unit` of the gate in `block`. */
CLIFT_PORTABLE float recurrent_weight(recurrent_layer layer, int from, int block, int unit)
{
    return layer.weights[(from * clift_gate_count(layer.how->kind) + block - CLIFT_RNN_GATES) *
                             layer.units +
                         unit];
}

typedef struct {
    const float *gates;    /* the input's row */
    const float *previous; /* the last step's row, or the initial state */
    float *row;
} forward_step;

CLIFT_PORTABLE double recurrent_product(recurrent_layer layer, const float *outputs, int block,
                                        int unit)
{
    double sum = 0;
    for (int from = 0; from < layer.units; from++)
        sum += (double)outputs[from] * recurrent_weight(layer, from, block, unit);
    return sum;
}

CLIFT_PORTABLE void sum_gates(recurrent_layer layer, forward_step step, int unit)
{
    const clift_cell_kind kind = layer.how->kind;
    const int n = layer.units;
    const bool is_gru = clift_is_gru(kind);
    for (int block = CLIFT_RNN_GATES; block < clift_row_blocks(kind) - is_gru; block++)
        step.row[block * n + unit] = (float)(step.gates[(block - CLIFT_RNN_GATES) * n + unit] +
                                             recurrent_product(layer, step.previous, block, unit));
    step.row[CLIFT_RNN_PREVIOUS * n + unit] =
        step.previous[(kind == CLIFT_LSTM ? CLIFT_RNN_CELL * n : 0) + unit];
}

CLIFT_PORTABLE double gru_candidate_product(recurrent_layer layer, forward_step step, int unit)
{
    if (layer.how->kind == CLIFT_GRU)
        return recurrent_product(layer, step.previous, CLIFT_GRU_CANDIDATE, unit);
    double sum = 0;
    for (int from = 0; from < layer.units; from++)
        sum += activate(&layer.how->gate, step.row[CLIFT_GRU_RESET * layer.units + from]).value *
               step.previous[from] * recurrent_weight(layer, from, CLIFT_GRU_CANDIDATE, unit);
    return sum;
}

CLIFT_PORTABLE void update_states(recurrent_layer layer, forward_step step, int unit)
{
    const clift_activation *gate = &layer.how->gate, *f = &layer.how->activation;
    const int n = layer.units;
    float *row = step.row + unit;
    if (layer.how->kind == CLIFT_SIMPLE_RNN) {
        row[CLIFT_RNN_CELL * n] = 0;
        *row = (float)activate(f, row[CLIFT_RNN_GATES * n]).value;
    } else if (layer.how->kind == CLIFT_LSTM) {
        row[CLIFT_RNN_CELL * n] =
            (float)(activate(gate, row[CLIFT_LSTM_FORGET * n]).value * row[CLIFT_RNN_PREVIOUS * n] +
                    activate(gate, row[CLIFT_LSTM_INPUT * n]).value *
                        activate(f, row[CLIFT_LSTM_CANDIDATE * n]).value);
        *row = (float)(activate(gate, row[CLIFT_LSTM_OUTPUT * n]).value *
                       activate(f, row[CLIFT_RNN_CELL * n]).value);
    } else {
        const double update = activate(gate, row[CLIFT_GRU_UPDATE * n]).value;
        const double reset =
            layer.how->kind == CLIFT_GRU ? activate(gate, row[CLIFT_GRU_RESET * n]).value : 1;
        row[CLIFT_RNN_PRODUCT * n] =
            (float)(gru_candidate_product(layer, step, unit) + (layer.bias ? layer.bias[unit] : 0));
        row[CLIFT_GRU_CANDIDATE * n] =
            (float)(step.gates[(CLIFT_GRU_CANDIDATE - CLIFT_RNN_GATES) * n + unit] +
                    reset * row[CLIFT_RNN_PRODUCT * n]);
        *row = (float)(update * row[CLIFT_RNN_PREVIOUS * n] +
                       (1 - update) * activate(f, row[CLIFT_GRU_CANDIDATE * n]).value);
    }
}

CLIFT_PORTABLE void step_forward(recurrent_layer layer, forward_step step, int phase, int unit)
{
    if (phase == 0)
        sum_gates(layer, step, unit);
    else
        update_states(layer, step, unit);
}

/* Backward, each activation takes the rescale rule and each product the rule for products. */

typedef struct {
    const float *m;     /* the multipliers of the step's forward row */
    const float *x, *r; /* that row, for the sample and for a reference */
    const float *later; /* the backward row of the step after this one; null if there is none */
    float *row;
} backward_step;

typedef struct {
    double midpoint, slope;
} rescaled;

CLIFT_PORTABLE rescaled rescale_cell(const clift_activation *f, backward_step step, int cell)
{
    return (rescaled){(activate(f, step.x[cell]).value + activate(f, step.r[cell]).value) / 2,
                      rescale_slope(f, step.x[cell], step.r[cell])};
}

CLIFT_PORTABLE double cell_midpoint(backward_step step, int cell)
{
    return ((double)step.x[cell] + step.r[cell]) / 2;
}

CLIFT_PORTABLE double state_multiplier(backward_step step, int cell)
{
    return step.m[cell] + (step.later ? step.later[cell] : 0);
}

CLIFT_PORTABLE void lstm_gates_backward(recurrent_layer layer, backward_step step, int unit)
{
    const clift_activation *gate = &layer.how->gate, *f = &layer.how->activation;
    const int n = layer.units;
    const rescaled input = rescale_cell(gate, step, CLIFT_LSTM_INPUT * n + unit),
                   forget = rescale_cell(gate, step, CLIFT_LSTM_FORGET * n + unit),
                   candidate = rescale_cell(f, step, CLIFT_LSTM_CANDIDATE * n + unit),
                   output = rescale_cell(gate, step, CLIFT_LSTM_OUTPUT * n + unit),
                   cell = rescale_cell(f, step, CLIFT_RNN_CELL * n + unit);
    const double m = state_multiplier(step, unit);
    const double m_cell =
        state_multiplier(step, CLIFT_RNN_CELL * n + unit) + m * output.midpoint * cell.slope;
    float *row = step.row + unit;
    row[CLIFT_RNN_CELL * n] = (float)(m_cell * forget.midpoint);
    row[CLIFT_LSTM_INPUT * n] = (float)(m_cell * candidate.midpoint * input.slope);
    row[CLIFT_LSTM_FORGET * n] =
        (float)(m_cell * cell_midpoint(step, CLIFT_RNN_PREVIOUS * n + unit) * forget.slope);
    row[CLIFT_LSTM_CANDIDATE * n] = (float)(m_cell * input.midpoint * candidate.slope);
    row[CLIFT_LSTM_OUTPUT * n] = (float)(m * cell.midpoint * output.slope);
}

CLIFT_PORTABLE void gru_gates_backward(recurrent_layer layer, backward_step step, int unit)
{
    const int n = layer.units;
    const rescaled update = rescale_cell(&layer.how->gate, step, CLIFT_GRU_UPDATE * n + unit),
                   reset = rescale_cell(&layer.how->gate, step, CLIFT_GRU_RESET * n + unit),
                   candidate =
                       rescale_cell(&layer.how->activation, step, CLIFT_GRU_CANDIDATE * n + unit);
    const double m = state_multiplier(step, unit),
                 m_candidate = m * (1 - update.midpoint) * candidate.slope;
    float *row = step.row + unit;
    *row = (float)(m * update.midpoint);
    row[CLIFT_RNN_PRODUCT * n] =
        (float)(m_candidate * (layer.how->kind == CLIFT_GRU ? reset.midpoint : 1));
    row[CLIFT_GRU_UPDATE * n] =
        (float)(m * (cell_midpoint(step, CLIFT_RNN_PREVIOUS * n + unit) - candidate.midpoint) *
                update.slope);
    row[CLIFT_GRU_RESET * n] =
        (float)(m_candidate * cell_midpoint(step, CLIFT_RNN_PRODUCT * n + unit) * reset.slope);
    row[CLIFT_GRU_CANDIDATE * n] = (float)m_candidate;
}

/** What `multipliers` of the gate in `block` carry back to the output `from`. */
CLIFT_PORTABLE double carried_back(recurrent_layer layer, const float *multipliers, int block,
                                   int from)
{
    double sum = 0;
    for (int unit = 0; unit < layer.units; unit++)
        sum += (double)multipliers[unit] * recurrent_weight(layer, from, block, unit);
    return sum;
}

CLIFT_PORTABLE void gru_product_backward(recurrent_layer layer, backward_step step, int unit)
{
    const int n = layer.units;
    double m = carried_back(layer, step.row + CLIFT_RNN_PRODUCT * n, CLIFT_GRU_CANDIDATE, unit);
    if (layer.how->kind == CLIFT_GRU_RESET_FIRST) {
        const rescaled reset = rescale_cell(&layer.how->gate, step, CLIFT_GRU_RESET * n + unit);
        step.row[CLIFT_GRU_RESET * n + unit] =
            (float)(m * cell_midpoint(step, CLIFT_RNN_PREVIOUS * n + unit) * reset.slope);
        m *= reset.midpoint;
    }
    step.row[unit] += (float)m;
}

CLIFT_PORTABLE void step_backward(recurrent_layer layer, backward_step step, int phase, int unit)
{
    const clift_cell_kind kind = layer.how->kind;
    const int n = layer.units;
    const bool is_gru = clift_is_gru(kind);
    if (phase == 0) {
        for (int block = 0; block < CLIFT_RNN_GATES; block++)
            step.row[block * n + unit] = 0;
        if (is_gru)
            gru_gates_backward(layer, step, unit);
        else if (kind == CLIFT_LSTM)
            lstm_gates_backward(layer, step, unit);
        else
            step.row[CLIFT_RNN_GATES * n + unit] =
                (float)(state_multiplier(step, unit) *
                        rescale_cell(&layer.how->activation, step, CLIFT_RNN_GATES * n + unit)
                            .slope);
    } else if (phase == 1) {
        if (is_gru)
            gru_product_backward(layer, step, unit);
    } else {
        for (int block = CLIFT_RNN_GATES; block < clift_row_blocks(kind) - is_gru; block++)
            step.row[unit] += (float)carried_back(layer, step.row + block * n, block, unit);
    }
}

#endif

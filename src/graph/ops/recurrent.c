/* LSTMs, GRUs and simple recurrent layers. What the input adds to the gates is a dense layer of its
 * own, so only the work that must go row by row is here. */
#include "graph/ops/recurrent.h"

#include <stdalign.h>
#include <string.h>

enum { GATES, INITIAL }; /* the inputs */
enum { LONGEST_ROW = (CLIFT_LSTM_OUTPUT + 1) * CLIFT_MAX_UNITS };

static recurrent_layer layer_of(const clift_node *node)
{
    const clift_recurrence *how = &node->params.recurrence;
    return (recurrent_layer){how, node->shape.channels / clift_row_blocks(how->kind),
                             node->weights.data, node->bias.data};
}

static clift_status recurrent_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    const clift_cell_kind kind = node->params.recurrence.kind;
    const int gates = clift_gate_count(kind), units = in[INITIAL].channels / 2;
    if (units > CLIFT_MAX_UNITS)
        return clift_fail(err, CLIFT_EFORMAT, "it has %d units, and at most %d are supported",
                          units, CLIFT_MAX_UNITS);
    if (!clift_same_shape(in[GATES], (clift_shape){in[GATES].rows, 1, 1, gates * units}) ||
        !clift_same_shape(in[INITIAL], (clift_shape){1, 1, 1, 2 * units}))
        return clift_fail(err, CLIFT_EFORMAT, "its gates and its initial state do not match");
    node->shape = clift_with_channels(in[GATES], clift_row_blocks(kind) * units);
    node->weights.count = (size_t)units * gates * units;
    node->bias.count = units;
    return CLIFT_OK;
}

static void keep_if_wanted(const clift_call *call, clift_cell at, const float *row)
{
    if (at.row >= call->rows.begin && at.row < call->rows.end)
        memcpy(clift_at(call->out, at), row, call->out.shape.channels * sizeof *row);
}

void clift_recur_forward(const clift_call *call, void (*fill_row)(recurrent_layer, forward_step))
{
    const recurrent_layer layer = layer_of(call->node);
    const int count = call->out.shape.rows;
    alignas(64) float rows[2][LONGEST_ROW];
    forward_step step = {.previous = clift_row_data(call->in[INITIAL], 0)};

    for (int turn = 0; turn < count; turn++, step.previous = step.row) {
        const clift_cell at = {.row = layer.how->reversed ? count - 1 - turn : turn};
        step.gates = clift_at(call->in[GATES], at);
        step.row = rows[turn % 2];
        fill_row(layer, step);
        keep_if_wanted(call, at, step.row);
    }
}

static void define_forward_row(recurrent_layer layer, forward_step step)
{
    memset(step.row, 0, clift_row_blocks(layer.how->kind) * layer.units * sizeof *step.row);
    for (int phase = 0; phase < CLIFT_FORWARD_PHASES; phase++)
        for (int unit = 0; unit < layer.units; unit++)
            step_forward(layer, step, phase, unit);
}

static void recurrent_define(const clift_call *call)
{
    clift_recur_forward(call, define_forward_row);
}

static clift_value recurrent_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    const recurrent_layer layer = layer_of(rule->node);
    const clift_shape shape = rule->node->shape;
    const clift_value m =
        clift_graph_append(graph, (clift_node){.op = &clift_op_recurrent_backward,
                                               .inputs = {rule->m, rule->y, rule->y_r},
                                               .params = rule->node->params,
                                               .weights = rule->node->weights});

    if (rule->input == GATES)
        return clift_build_channels(graph, m,
                                    (clift_span){CLIFT_RNN_GATES * layer.units, shape.channels});
    const int first = layer.how->reversed ? shape.rows - 1 : 0;
    const int states = (layer.how->kind == CLIFT_LSTM ? 2 : 1) * layer.units;
    const clift_value used =
        clift_build_pad(graph, m,
                        (clift_padding){.rows = {-first, first + 1 - shape.rows},
                                        .channels = {0, states - shape.channels}});
    return clift_build_channels(graph, used, (clift_span){0, 2 * layer.units});
}

const clift_op clift_op_recurrent = {
    .id = CLIFT_OP_RECURRENT,
    .arity = 2,
    .shape = recurrent_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = recurrent_define,
    .multipliers = recurrent_multipliers,
};

clift_value clift_build_recurrent(clift_graph *graph, clift_value gates, clift_value initial,
                                  clift_recurrent_layer layer)
{
    if (initial == CLIFT_NO_VALUE)
        initial = clift_build_constant(graph, (clift_shape){1, 1, 1, 2 * layer.units}, NULL);
    return clift_graph_append(graph, (clift_node){.op = &clift_op_recurrent,
                                                  .inputs = {gates, initial},
                                                  .params.recurrence = layer.recurrence,
                                                  .weights.data = layer.weights,
                                                  .bias.data = layer.candidate_bias});
}

static clift_status backward_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->shape = *in;
    const recurrent_layer layer = layer_of(node);
    node->weights.count = (size_t)layer.units * clift_gate_count(layer.how->kind) * layer.units;
    return CLIFT_OK;
}

void clift_recur_backward(const clift_call *call, void (*fill_row)(recurrent_layer, backward_step))
{
    const recurrent_layer layer = layer_of(call->node);
    const int count = call->out.shape.rows;
    alignas(64) float rows[2][LONGEST_ROW];

    for (int target = 0; target < call->out.shape.targets; target++) {
        backward_step step = {0};
        for (int turn = 0; turn < count; turn++, step.later = step.row) {
            const clift_cell at = {.row = layer.how->reversed ? turn : count - 1 - turn,
                                   .target = target};
            step.m = clift_at(call->in[0], at);
            step.x = clift_row_data(call->in[1], at.row);
            step.r = clift_row_data(call->in[2], at.row);
            step.row = rows[turn % 2];
            fill_row(layer, step);
            keep_if_wanted(call, at, step.row);
        }
    }
}

static void define_backward_row(recurrent_layer layer, backward_step step)
{
    for (int phase = 0; phase < CLIFT_BACKWARD_PHASES; phase++)
        for (int unit = 0; unit < layer.units; unit++)
            step_backward(layer, step, phase, unit);
}

static void backward_define(const clift_call *call)
{
    clift_recur_backward(call, define_backward_row);
}

/* Inputs: the layer's multipliers, then its output for the sample and for a reference. */
const clift_op clift_op_recurrent_backward = {
    .id = CLIFT_OP_RECURRENT_BACKWARD,
    .arity = 3,
    .shape = backward_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = backward_define,
};

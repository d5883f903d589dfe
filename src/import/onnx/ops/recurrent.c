/* LSTM, GRU and RNN. */
#include <string.h>

#include "graph/ops/recurrent_math.h"
#include "import/onnx/algebra.h"

enum { X, WEIGHTS, RECURRENT_WEIGHTS, BIASES, LENGTHS, INITIAL_OUTPUT, INITIAL_CELL, PEEPHOLES };

typedef struct {
    clift_cell_kind kind;
    onnx_tensor x; /* (batch, positions, channels) */
    int64_t place; /* of its samples */
    int directions, gates, units;
    bool is_batch_first;
} recurrence;

static clift_activation activation_named(onnx_builder *b, const char *name)
{
    static const struct {
        const char *name;
        clift_activation_kind kind;
    } KNOWN[] = {{"Sigmoid", CLIFT_SIGMOID},
                 {"Tanh", CLIFT_TANH},
                 {"Relu", CLIFT_RELU},
                 {"HardSigmoid", CLIFT_HARD_SIGMOID},
                 {"Softsign", CLIFT_SOFTSIGN}};
    for (size_t i = 0; i < CLIFT_COUNT(KNOWN); i++)
        if (strcmp(name, KNOWN[i].name) == 0)
            return (clift_activation){KNOWN[i].kind, .alpha = 0.2f};
    onnx_refuse(b, "its activation %.40s is not supported", name);
}

static clift_recurrence settings_of(onnx_builder *b, const recurrence *r, int direction)
{
    const Onnx__Attribute *given = onnx_attribute(b, "activations", ONNX_TEXTS);
    const int each = r->kind == CLIFT_LSTM ? 3 : r->kind == CLIFT_SIMPLE_RNN ? 1 : 2;
    const char *gate = "Sigmoid", *activation = "Tanh";
    if (given) {
        onnx_require(b, given->n_texts >= (size_t)each * r->directions,
                     "it names too few activations");
        char *const *names = given->texts + direction * each;
        gate = names[0];
        activation = names[each - 1];
        onnx_require(b, strcmp(activation, names[each > 1]) == 0,
                     "its candidate and its output must have the same activation");
    }
    return (clift_recurrence){r->kind, direction || onnx_text_is(b, "direction", "reverse"),
                              activation_named(b, gate), activation_named(b, activation)};
}

/* One direction of an input of (directions, copies x gates x units, width), as (copies, gates x
 * units, width) with the gates in the graph's order. */
static onnx_tensor weights_of(onnx_builder *b, const recurrence *r, int input, int direction,
                              int copies, int64_t width)
{
    static const int64_t LSTM_GATES[] = {0, 2, 3, 1};
    onnx_tensor all = onnx_reshape(b, onnx_constant_input(b, input, "weights"),
                                   ONNX_DIMS(r->directions, copies, r->gates, r->units, width));
    all = onnx_slice(b, all, 0, direction, 1, 1);
    if (r->kind == CLIFT_LSTM)
        all = onnx_take(b, all, 2, onnx_integer_list(b, LSTM_GATES, CLIFT_COUNT(LSTM_GATES)));
    return onnx_reshape(b, all, ONNX_DIMS(copies, (int64_t)r->gates * r->units, width));
}

/* Both biases are added to the gates, except a GRU's recurrent one for its candidate. */
static onnx_tensor add_biases(onnx_builder *b, const recurrence *r, int direction,
                              onnx_tensor gates, clift_recurrent_layer *layer)
{
    const int size = r->gates * r->units,
              apart = r->gates == clift_gate_count(CLIFT_GRU) ? r->units : 0;
    const onnx_tensor both =
        onnx_reshape(b, weights_of(b, r, BIASES, direction, 2, 1), ONNX_DIMS(2LL * size));
    const onnx_tensor recurrent =
        onnx_pad(b, onnx_slice(b, both, 0, size, size - apart, 1), 0, 0, apart);
    if (apart)
        layer->candidate_bias =
            onnx_weights(b, onnx_slice(b, both, 0, 2 * size - apart, apart, 1), apart);
    return onnx_add(b, gates, onnx_add(b, onnx_slice(b, both, 0, 0, size, 1), recurrent));
}

/* @return (batch, 1, 2 x units). */
static onnx_tensor initial_state(onnx_builder *b, const recurrence *r, int direction)
{
    const int64_t batch = r->x.dims.sizes[0];
    onnx_tensor states[2];
    for (int i = 0; i < 2; i++) {
        states[i] = onnx_filled(b, ONNX_FLOAT, ONNX_DIMS(batch, r->directions, r->units), 0);
        if (onnx_has_input(b, INITIAL_OUTPUT + i))
            states[i] = onnx_reshape(b, onnx_input(b, INITIAL_OUTPUT + i),
                                     r->is_batch_first ? states[i].dims
                                                       : ONNX_DIMS(r->directions, batch, r->units));
        if (onnx_has_input(b, INITIAL_OUTPUT + i) && !r->is_batch_first)
            states[i] = onnx_move_axis(b, states[i], 0, 1);
        states[i] = onnx_slice(b, states[i], 1, direction, 1, 1);
    }
    return onnx_concatenate(b, states, 2, 2);
}

/* @return (batch, positions, blocks, units), whose first blocks are the output and the cell state.
 */
static onnx_tensor run_direction(onnx_builder *b, const recurrence *r, int direction)
{
    const int64_t *sizes = r->x.dims.sizes, blocks = clift_row_blocks(r->kind);
    const onnx_tensor recurrent =
        onnx_transpose(b, weights_of(b, r, RECURRENT_WEIGHTS, direction, 1, r->units));
    clift_recurrent_layer layer = {settings_of(b, r, direction), r->units,
                                   .weights = onnx_weights(b, recurrent, onnx_size(&recurrent))};
    onnx_tensor gates =
        onnx_matmul(b, r->x, onnx_transpose(b, weights_of(b, r, WEIGHTS, direction, 1, sizes[2])));

    if (onnx_has_input(b, BIASES))
        gates = add_biases(b, r, direction, gates, &layer);

    const onnx_tensor initial = initial_state(b, r, direction);
    const int count = onnx_stacked_count(b, &r->x, r->place), place = r->place != 0;
    onnx_tensor *results = onnx_allocate(b, count, sizeof *results);
    for (int i = 0; i < count; i++) {
        const onnx_tensor own = onnx_unstack(b, gates, r->place, i);
        const clift_value in =
            onnx_to_graph(b, own, place, onnx_shape(b, sizes[1], 1, (int64_t)r->gates * r->units));
        const clift_value start = onnx_to_graph(b, onnx_unstack(b, initial, r->place, i), place,
                                                onnx_shape(b, 1, 1, 2LL * r->units));
        results[i] =
            onnx_from_graph(b, clift_build_recurrent(b->graph, in, start, layer), r->x.type,
                            ONNX_DIMS(own.dims.sizes[0], sizes[1], blocks, r->units), place);
    }
    return onnx_stack(b, results, count, r->place);
}

static recurrence read_recurrence(onnx_builder *b)
{
    recurrence r = {b->op->variant, onnx_input(b, X),
                    .directions = onnx_text_is(b, "direction", "bidirectional") ? 2 : 1,
                    .is_batch_first = onnx_integer(b, "layout", 0)};
    const onnx_tensor recurrent = onnx_input(b, RECURRENT_WEIGHTS);
    double length;

    onnx_require(b, r.x.dims.rank == 3 && recurrent.dims.rank == 3,
                 "its input and its weights must have 3 axes");
    onnx_require(b, recurrent.dims.sizes[2] >= 1 && recurrent.dims.sizes[2] <= CLIFT_MAX_UNITS,
                 "it must have 1 to %d units", CLIFT_MAX_UNITS);
    if (r.kind == CLIFT_GRU && !onnx_integer(b, "linear_before_reset", 0))
        r.kind = CLIFT_GRU_RESET_FIRST;
    r.gates = clift_gate_count(r.kind);
    r.units = (int)recurrent.dims.sizes[2];
    r.x = r.is_batch_first ? r.x : onnx_move_axis(b, r.x, 0, 1);
    r.place = onnx_sample_place(&r.x);
    if (!onnx_samples_lead(b, &r.x, 1))
        onnx_refuse(
            b, "it runs along the samples of a batch; should the module have batch_first=True?");
    onnx_require(b, !onnx_has_input(b, PEEPHOLES), "peepholes are not supported");
    if (onnx_has_input(b, LENGTHS)) {
        const onnx_tensor lengths = onnx_input(b, LENGTHS);
        onnx_require(b,
                     onnx_is_uniform(b, &lengths, &length) && length == (double)r.x.dims.sizes[1],
                     "packed sequences, whose lengths differ, are not supported");
    }
    return r;
}

static onnx_tensor recurrent(onnx_builder *b)
{
    const recurrence r = read_recurrence(b);
    const int64_t batch = r.x.dims.sizes[0], length = r.x.dims.sizes[1];
    onnx_tensor outputs[2], last[2][2];

    for (int direction = 0; direction < r.directions; direction++) {
        const onnx_tensor rows = run_direction(b, &r, direction);
        const onnx_tensor end =
            onnx_slice(b, rows, 1, settings_of(b, &r, direction).reversed ? 0 : length - 1, 1, 1);
        outputs[direction] = onnx_reshape(b, onnx_slice(b, rows, 2, CLIFT_RNN_OUTPUT, 1, 1),
                                          ONNX_DIMS(batch, length, r.units));
        for (int state = 0; state < 2; state++)
            last[state][direction] =
                onnx_reshape(b, onnx_slice(b, end, 2, state, 1, 1), ONNX_DIMS(batch, r.units));
    }
    for (int state = 0; state <= (r.kind == CLIFT_LSTM); state++) {
        const onnx_tensor both = onnx_reshape(b, onnx_concatenate(b, last[state], r.directions, 1),
                                              ONNX_DIMS(batch, r.directions, r.units));
        onnx_set_output(b, 1 + state, r.is_batch_first ? both : onnx_move_axis(b, both, 0, 1));
    }
    const onnx_tensor y = onnx_reshape(b, onnx_concatenate(b, outputs, r.directions, 2),
                                       ONNX_DIMS(batch, length, r.directions, r.units));
    return r.is_batch_first ? y : onnx_move_axis(b, y, 0, 2);
}

#define ATTRIBUTES "activations direction=forward|reverse|bidirectional hidden_size layout "

const onnx_op onnx_recurrent_ops[] = {
    {"GRU", recurrent, ATTRIBUTES "linear_before_reset", .variant = CLIFT_GRU},
    {"LSTM", recurrent, ATTRIBUTES "input_forget=0", .variant = CLIFT_LSTM},
    {"RNN", recurrent, ATTRIBUTES, .variant = CLIFT_SIMPLE_RNN},
    {0},
};

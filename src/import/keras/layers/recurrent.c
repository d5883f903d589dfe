/* LSTM, GRU and SimpleRNN; RNN with one of their cells; and Bidirectional around any of them. */
#include <math.h>
#include <string.h>

#include "graph/ops/recurrent_math.h"
#include "import/keras/layers/layers.h"

static const struct cell_class {
    const char *layer, *cell; /* the cuDNN layers have no cell */
    clift_cell_kind kind;
} CELLS[] = {
    {"LSTM", "LSTMCell", CLIFT_LSTM},
    {"GRU", "GRUCell", CLIFT_GRU},
    {"SimpleRNN", "SimpleRNNCell", CLIFT_SIMPLE_RNN},
    {"CuDNNLSTM", NULL, CLIFT_LSTM},
    {"CuDNNGRU", NULL, CLIFT_GRU},
};

/* A layer alone, or one of a Bidirectional's two. */
typedef struct {
    int number;               /* in the layer's settings */
    const char *layer, *cell; /* as holders of weights */
    const char *kernel, *recurrent_kernel, *bias;
} direction;

static const direction ALONE = {0, "", "cell", "kernel", "recurrent_kernel", "bias"};
static const direction FORWARD = {0,
                                  "forward_layer",
                                  "forward_layer/cell",
                                  "forward/kernel",
                                  "forward/recurrent_kernel",
                                  "forward/bias"};
static const direction BACKWARD = {1,
                                   "backward_layer",
                                   "backward_layer/cell",
                                   "backward/kernel",
                                   "backward/recurrent_kernel",
                                   "backward/bias"};

static int state_count(const clift_recurrent_settings *s)
{
    return s->recurrence.kind == CLIFT_LSTM ? 2 : 1;
}

static const struct cell_class *find_cell(const char *class_name, bool is_cell)
{
    for (const struct cell_class *c = CELLS; c < CELLS + CLIFT_COUNT(CELLS); c++) {
        const char *name = is_cell ? c->cell : c->layer;
        if (name && strcmp(name, class_name) == 0)
            return c;
    }
    return NULL;
}

static clift_activation read_function(clift_options *options, const char *key, bool keras3)
{
    const clift_layer_activation activation = clift_option_activation(options, key, keras3);
    if (activation.kind == CLIFT_THEN_APPLY)
        return activation.function;
    if (activation.kind != CLIFT_THEN_NOTHING || !json_object_get(options->config, key))
        clift_option_refuse(options, key);
    return (clift_activation){.kind = CLIFT_SHAPED_RELU, .alpha = 1, .ceiling = INFINITY};
}

static bool is_trainable(const clift_options *options)
{
    return !json_is_false(json_object_get(options->config, "trainable"));
}

static void read_cell(clift_options *options, const struct cell_class *class, bool trainable,
                      clift_layer *layer, const direction *d)
{
    clift_recurrent_settings *s = &layer->settings.directions[d->number];
    clift_recurrence *how = &s->recurrence;
    const char *holder = class->cell ? d->cell : d->layer;

    s->is_cudnn = !class->cell;
    s->units = clift_option_int(options, "units", 1, 0);
    how->kind = class->kind;
    how->gate.kind = CLIFT_SIGMOID;
    how->activation.kind = CLIFT_TANH;
    if (!s->is_cudnn) {
        how->activation = read_function(options, "activation", layer->keras3);
        if (how->kind != CLIFT_SIMPLE_RNN)
            how->gate = read_function(options, "recurrent_activation", layer->keras3);
        if (how->kind == CLIFT_GRU && !clift_option_flag(options, "reset_after", false))
            how->kind = CLIFT_GRU_RESET_FIRST;
    }
    clift_options_ignore(options,
                         CLIFT_WORDS("unit_forget_bias", "dropout", "recurrent_dropout", "seed",
                                     "implementation", "enable_caching_device", "use_cudnn"));
    trainable &= is_trainable(options);
    clift_declare_held_weight(layer, holder, d->kernel, trainable);
    clift_declare_held_weight(layer, holder, d->recurrent_kernel, trainable);
    if (clift_option_flag(options, "use_bias", true))
        clift_declare_held_weight(layer, holder, d->bias, trainable);
}

static void read_given_cell(clift_options *options, clift_layer *layer, const direction *d)
{
    const char *class_name = clift_entry_class(clift_option(options, "cell"));
    const struct cell_class *class = find_cell(class_name, true);
    if (!class) {
        clift_options_fail(options,
                           "its cell has the class \"%s\", and only LSTMCell, GRUCell and "
                           "SimpleRNNCell are supported",
                           class_name);
        return;
    }
    clift_options inner = clift_options_enter(options, "cell");
    read_cell(&inner, class, is_trainable(options), layer, d);
    clift_options_leave(options, &inner);
}

static void read_direction(clift_options *options, const char *class_name, clift_layer *layer,
                           const direction *d)
{
    clift_recurrent_settings *s = &layer->settings.directions[d->number];
    const struct cell_class *class = find_cell(class_name, false);

    if (class)
        read_cell(options, class, true, layer, d);
    else if (strcmp(class_name, "RNN") == 0)
        read_given_cell(options, layer, d);
    else
        clift_options_fail(options,
                           "it wraps the class \"%s\", which is not a supported recurrent layer",
                           class_name);
    s->gives_sequence = clift_option_flag(options, "return_sequences", false);
    s->gives_states = clift_option_flag(options, "return_state", false);
    s->recurrence.reversed = clift_option_flag(options, "go_backwards", false);
    layer->settings.further_outputs += s->gives_states ? state_count(s) : 0;
    if (clift_option_flag(options, "stateful", false))
        clift_options_fail(options, "stateful = true makes each batch depend on the one before, "
                                    "which is not supported; rebuild the model without it");
    if (clift_option_flag(options, "time_major", false))
        clift_option_refuse(options, "time_major");
    clift_options_ignore(options, CLIFT_WORDS("unroll", "zero_output_for_mask"));
}

static void read_recurrent(clift_options *options, clift_layer *layer)
{
    read_direction(options, layer->kind->name, layer, &ALONE);
}

static void read_wrapped(clift_options *options, const char *key, clift_layer *layer,
                         const direction *d)
{
    clift_options inner = clift_options_enter(options, key);
    read_direction(&inner, clift_entry_class(clift_option(options, key)), layer, d);
    clift_options_leave(options, &inner);
}

static void read_bidirectional(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    clift_recurrent_settings *forward = &s->directions[0], *backward = &s->directions[1];
    const bool has_own = clift_option(options, "backward_layer");

    read_wrapped(options, "layer", layer, &FORWARD);
    read_wrapped(options, has_own ? "backward_layer" : "layer", layer, &BACKWARD);
    backward->recurrence.reversed ^= !has_own;
    if (forward->gives_sequence != backward->gives_sequence ||
        forward->gives_states != backward->gives_states)
        clift_options_fail(options, "its two layers differ in return_sequences or return_state");
    if (!json_is_null(json_object_get(options->config, "merge_mode")))
        s->merge_mode =
            CLIFT_MERGE_CONCATENATE +
            clift_option_choice(options, "merge_mode", CLIFT_WORDS("concat", "sum", "mul", "ave"));
    clift_option(options, "merge_mode");
    s->further_outputs += s->merge_mode == CLIFT_MERGE_NONE;
}

/* cuDNN stores each gate's matrix transposed, and Keras keeps those values in its own shape. */
static const float *from_cudnn(clift_graph *graph, const float *stored, int rows, int gates,
                               int units)
{
    const int width = gates * units;
    float *kernel = clift_graph_floats(graph, (size_t)rows * width);
    for (int row = 0; kernel && row < rows; row++)
        for (int column = 0; column < width; column++) {
            const int place = column % units * rows + row; /* within the gate's matrix */
            kernel[row * width + column] =
                stored[place / units * width + column / units * units + place % units];
        }
    return kernel;
}

/* There are biases for the input and for the state. Only a GRU's candidate needs them apart. */
static void add_biases(clift_graph *graph, const float *both, clift_conv *input,
                       clift_recurrent_layer *state)
{
    const int width = input->filters;
    const int shared = state->recurrence.kind == CLIFT_GRU ? width - state->units : width;
    float *sum = clift_graph_floats(graph, width);
    for (int i = 0; sum && i < width; i++)
        sum[i] = both[i] + (i < shared ? both[width + i] : 0);
    input->bias = sum;
    state->candidate_bias = shared < width ? both + width + shared : NULL;
}

/* Sets the weights of the dense layer on the input, and those that act on the state. */
static void find_weights(const clift_layer_builder *builder, const direction *d, clift_conv *input,
                         clift_recurrent_layer *state)
{
    clift_graph *graph = builder->graph;
    const clift_cell_kind kind = state->recurrence.kind;
    const int channels = builder->inputs->shape.channels, units = state->units;
    const int gates = clift_gate_count(kind), width = input->filters = gates * units;
    const clift_weight *stored = clift_find_weight(builder->layer, d->bias);
    /* Keras also loads a cuDNN layer's weights into an LSTM or a GRU, and knows them by the bias.
     */
    const bool is_cudnn = builder->layer->settings.directions[d->number].is_cudnn ||
                          ((kind == CLIFT_LSTM || kind == CLIFT_GRU) && stored &&
                           stored->rank == 1 && stored->dims[0] == 2 * width);

    input->weights = clift_builder_weight(builder, d->kernel, 2, (int[]){channels, width});
    state->weights = clift_builder_weight(builder, d->recurrent_kernel, 2, (int[]){units, width});
    input->bias = is_cudnn ? clift_builder_weight(builder, d->bias, 1, (int[]){2 * width})
                  : kind == CLIFT_GRU ? clift_builder_weight(builder, d->bias, 2, (int[]){2, width})
                                      : clift_builder_weight(builder, d->bias, 1, &width);
    if (input->bias && (is_cudnn || kind == CLIFT_GRU))
        add_biases(graph, input->bias, input, state);
    if (is_cudnn) {
        input->weights = from_cudnn(graph, input->weights, channels, gates, units);
        state->weights = from_cudnn(graph, state->weights, units, gates, units);
    }
}

/* The direction's part of initial_state, as the op takes it. */
static clift_value initial_state(const clift_layer_builder *builder, const direction *d)
{
    const clift_recurrent_settings *all = builder->layer->settings.directions, *s = &all[d->number];
    const int given = builder->input_count - 1, count = state_count(s);
    const int needed = state_count(all) + (d == &ALONE ? 0 : state_count(all + 1));

    if (!given)
        return CLIFT_NO_VALUE;
    if (given != needed)
        return clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                                "it has %d states, and is given %d initial ones", needed, given);
    const clift_layer_tensor *states = builder->inputs + 1 + (d->number ? needed - count : 0);
    for (int i = 0; i < count; i++)
        if (states[i].rank != 1 || states[i].shape.channels != s->units)
            return clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                                    "its initial states must be vectors of %d values", s->units);
    return count == 2
               ? clift_build_concatenate(builder->graph, states[0].value, states[1].value,
                                         CLIFT_CHANNELS)
               : clift_build_channels(builder->graph, states->value, (clift_span){0, 2 * s->units});
}

static clift_layer_tensor state_of(const clift_layer_builder *builder, clift_layer_tensor steps,
                                   int number, int units)
{
    const clift_span channels = {number * units, (number + 1) * units};
    return clift_builder_result(
        builder, clift_build_channels(builder->graph, steps.value, channels), steps.rank);
}

/* Gives the direction's output. If it returns its states, they go to `states`. */
static clift_layer_tensor run(const clift_layer_builder *builder, const direction *d,
                              clift_layer_tensor *states)
{
    clift_graph *graph = builder->graph;
    const clift_recurrent_settings *s = &builder->layer->settings.directions[d->number];
    const clift_layer_tensor x = *builder->inputs;
    clift_conv input = {.rows = CLIFT_NO_SLIDE, .columns = CLIFT_NO_SLIDE};
    clift_recurrent_layer state = {.recurrence = s->recurrence, .units = s->units};

    if (x.rank != 2)
        return clift_builder_fail(builder, "its input must have the shape (length, channels)");
    if (s->units > CLIFT_MAX_UNITS)
        return clift_builder_fail(builder, "it has %d units, and at most %d are supported",
                                  s->units, CLIFT_MAX_UNITS);
    find_weights(builder, d, &input, &state);
    const clift_value initial = initial_state(builder, d);
    const clift_value gates = clift_build_conv(graph, x.value, input);
    const clift_layer_tensor steps =
        clift_builder_result(builder, clift_build_recurrent(graph, gates, initial, state), 2);
    const clift_layer_tensor last =
        clift_builder_step(builder, steps, s->recurrence.reversed ? 0 : x.shape.rows - 1);

    for (int i = 0; s->gives_states && i < state_count(s); i++)
        states[i] = state_of(builder, last, i, s->units);
    if (!s->gives_sequence)
        return state_of(builder, last, 0, s->units);
    /* Keras gives outputs in the order of the steps, and Bidirectional reverses its second's. */
    const clift_layer_tensor y = state_of(builder, steps, 0, s->units);
    return s->recurrence.reversed != (d == &BACKWARD) ? clift_builder_reverse(builder, y, 0) : y;
}

static clift_layer_tensor build_recurrent(const clift_layer_builder *builder)
{
    return run(builder, &ALONE, builder->further_outputs);
}

static clift_layer_tensor build_bidirectional(const clift_layer_builder *builder)
{
    static const char *const MERGERS[] = {[CLIFT_MERGE_SUM] = "Add",
                                          [CLIFT_MERGE_PRODUCT] = "Multiply",
                                          [CLIFT_MERGE_MEAN] = "Average"};
    const clift_layer_settings *s = &builder->layer->settings;
    clift_layer_tensor *states = builder->further_outputs + (s->merge_mode == CLIFT_MERGE_NONE);
    clift_layer_tensor both[2];

    both[0] = run(builder, &FORWARD, states);
    states += s->directions->gives_states ? state_count(s->directions) : 0;
    both[1] = run(builder, &BACKWARD, states);
    if (s->merge_mode == CLIFT_MERGE_NONE) {
        *builder->further_outputs = both[1];
        return both[0];
    }
    if (s->merge_mode == CLIFT_MERGE_CONCATENATE)
        return clift_builder_result(
            builder,
            clift_build_concatenate(builder->graph, both[0].value, both[1].value, CLIFT_CHANNELS),
            both->rank);
    return clift_layer_class_find(MERGERS[s->merge_mode])
        ->build(&(clift_layer_builder){builder->graph, builder->layer, both, .input_count = 2});
}

#define ARGUMENTS .arguments = {"sequences", "initial_state"}

const clift_layer_class clift_recurrent_layers[] = {
    {"LSTM", read_recurrent, build_recurrent, ARGUMENTS},
    {"GRU", read_recurrent, build_recurrent, ARGUMENTS},
    {"SimpleRNN", read_recurrent, build_recurrent, ARGUMENTS},
    {"RNN", read_recurrent, build_recurrent, ARGUMENTS},
    {"CuDNNLSTM", read_recurrent, build_recurrent, ARGUMENTS},
    {"CuDNNGRU", read_recurrent, build_recurrent, ARGUMENTS},
    {"Bidirectional", read_bidirectional, build_bidirectional, ARGUMENTS},
    {0},
};

#include "support/op_cases.h"

#include <math.h>

#include "graph/build.h"
#include "graph/ops/recurrent_math.h"

static int any(op_case *c, int low, int high)
{
    return random_int(&c->random, low, high);
}

/* On and around the widths of vectors, panels and tiles. */
static int any_width(op_case *c)
{
    static const int widths[] = {1,  2,  3,  4,  5,  7,  8,  9,  15, 16,
                                 17, 24, 31, 33, 48, 63, 64, 65, 130};
    return widths[any(c, 0, CLIFT_COUNT(widths) - 1)];
}

static clift_shape any_shape(op_case *c)
{
    const int rows = any_width(c), columns = any(c, 0, 1) ? 1 : any(c, 2, 3),
              targets = any(c, 1, 3);
    return (clift_shape){rows, columns, targets, any_width(c)};
}

static float *floats(op_case *c, size_t count)
{
    float *values = allocate(count, sizeof *values);
    random_floats(&c->random, values, count, 2);
    return values;
}

static clift_value input_of(op_case *c, clift_shape shape, clift_element_type type, void *data)
{
    const clift_stage stage = any(c, 0, 1) ? CLIFT_STAGE_REFERENCE : CLIFT_STAGE_SAMPLE;
    c->inputs[c->graph.input_count] = data;
    return clift_graph_add_input(&c->graph,
                                 (clift_port){.type = type, .shape = shape, .stage = stage});
}

/* A third of the values are whole, which makes ties and zeros. */
static clift_value dense(op_case *c, clift_shape shape)
{
    const size_t count = (size_t)CASE_SAMPLES * CASE_REFERENCES * clift_cells(shape);
    float *values = floats(c, count);
    for (size_t i = 0; i < count; i++)
        if (any(c, 0, 2) == 0)
            values[i] = truncf(values[i]);
    return input_of(c, shape, CLIFT_FLOAT32, values);
}

static clift_value indices(op_case *c, int rows, int symbols)
{
    const int count = CASE_SAMPLES * CASE_REFERENCES * rows;
    uint8_t *values = allocate(count, 1);
    for (int i = 0; i < count; i++)
        values[i] = any(c, 0, symbols);
    return input_of(c, (clift_shape){rows, 1, 1, symbols}, CLIFT_ONE_HOT_INDEX, values);
}

/* Margins may crop, or pass the window's extent; they grow until a window fits. */
static clift_slide any_slide(op_case *c, int size, int most_taps)
{
    clift_slide slide;
    slide.taps = any(c, 1, most_taps);
    slide.stride = any(c, 0, 2) ? 1 : any(c, 2, 3);
    slide.dilation = any(c, 0, 1) ? 1 : any(c, 2, 9);
    const int extent = clift_slide_extent(slide);
    slide.margin.before = any(c, 0, 1) ? 0 : any(c, -1, extent + 1);
    slide.margin.after = any(c, 0, 1) ? 0 : any(c, -1, extent + 1);
    slide.margin.after = CLIFT_MAX(slide.margin.after, extent - size - slide.margin.before);
    return slide;
}

static void any_conv(op_case *c, clift_node *node, bool slides_columns)
{
    const clift_shape in = clift_graph_shape(&c->graph, node->inputs[0]);
    const int filters = node->shape.channels = any_width(c);
    clift_window *window = &node->params.window;
    window->rows = any_slide(c, in.rows, in.channels < 8 && !slides_columns ? 21 : 4);
    window->columns = slides_columns ? any_slide(c, in.columns, 3) : CLIFT_NO_SLIDE;
    if (in.targets > 1)
        window->columns.stride = 1;
    node->weights.data =
        floats(c, window->rows.taps * window->columns.taps * in.channels * filters);
    node->bias.data = any(c, 0, 3) ? floats(c, filters) : NULL;
}

static clift_slide any_window(op_case *c, int size)
{
    clift_slide slide = {.taps = any(c, 1, CLIFT_MIN(size, 5)), .dilation = 1};
    if (any(c, 0, 7) == 0)
        slide.taps = size;
    slide.stride = any(c, 1, 4);
    slide.margin.before = any(c, 0, slide.taps - 1);
    slide.margin.after = any(c, 0, slide.taps - 1);
    return slide;
}

clift_activation test_activation(clift_activation_kind kind)
{
    const bool needs_positive = kind == CLIFT_LOG || kind == CLIFT_INVERSE_ROOT;
    return (clift_activation){kind,
                              .alpha = needs_positive        ? 4.5f
                                       : kind == CLIFT_POWER ? 3
                                                             : 0.2f,
                              .threshold = 0.25f, .ceiling = 1.5f};
}

static clift_activation any_activation(op_case *c)
{
    return test_activation(any(c, 0, 3) ? any(c, 0, CLIFT_ACTIVATION_KINDS - 1) : CLIFT_RELU);
}

static clift_margin any_margin(op_case *c, int size)
{
    if (any(c, 0, 1))
        return (clift_margin){0, 0};
    const int before = any(c, -size, 5);
    return (clift_margin){before, any(c, 1 - size - before, 6)};
}

/* With some axes reduced to one cell. */
static clift_shape collapse(op_case *c, clift_shape shape)
{
    const int axes = any(c, 0, 15);
    return (clift_shape){axes & 1 ? 1 : shape.rows, axes & 2 ? 1 : shape.columns,
                         axes & 4 ? 1 : shape.targets, axes & 8 ? 1 : shape.channels};
}

/* Each of these fills in a node's inputs and parameters. */

static void constant_case(op_case *c, clift_node *node)
{
    node->shape = any_shape(c);
    node->weights.data = any(c, 0, 1) ? floats(c, clift_cells(node->shape)) : NULL;
}

static void conv_case(op_case *c, clift_node *node)
{
    const bool is_image = any(c, 0, 3) == 0;
    clift_shape in = any_shape(c);
    if (is_image) {
        in.rows = any(c, 1, 9);
        in.columns = any(c, 1, 12);
    }
    node->inputs[0] = dense(c, in);
    any_conv(c, node, is_image);
}

static void depthwise_conv_case(op_case *c, clift_node *node)
{
    conv_case(c, node);
    const clift_window *window = &node->params.window;
    const int channels = clift_graph_shape(&c->graph, node->inputs[0]).channels;
    node->weights.data = floats(c, window->rows.taps * window->columns.taps * channels);
    node->bias.data = node->bias.data ? floats(c, channels) : NULL;
}

static void normalise_case(op_case *c, clift_node *node)
{
    const clift_shape shape = any_shape(c),
                      shared = clift_with_channels(shape, any(c, 0, 2) ? 1 : shape.channels);
    node->inputs[0] = dense(c, any(c, 0, 2) ? shape : collapse(c, shape));
    for (int i = 1; i < node->op->arity; i++)
        node->inputs[i] = dense(c, collapse(c, shared));
}

static void one_hot_case(op_case *c, clift_node *node)
{
    node->inputs[0] = indices(c, any_width(c), 4);
}

static void one_hot_conv_case(op_case *c, clift_node *node)
{
    one_hot_case(c, node);
    any_conv(c, node, false);
}

static void plain_case(op_case *c, clift_node *node)
{
    const clift_shape shape = any_shape(c);
    for (int i = 0; i < node->op->arity; i++)
        node->inputs[i] = dense(c, shape);
}

static clift_shape plain_input(op_case *c, clift_node *node)
{
    plain_case(c, node);
    return clift_graph_shape(&c->graph, node->inputs[0]);
}

static void divide_case(op_case *c, clift_node *node)
{
    const int count = CASE_SAMPLES * CASE_REFERENCES * clift_cells(plain_input(c, node));
    float *divisors = c->inputs[1];
    for (int i = 0; i < count; i++)
        divisors[i] += divisors[i] < 0 ? -1 : 1;
}

static void affine_case(op_case *c, clift_node *node)
{
    const int channels = plain_input(c, node).channels;
    node->weights.data = floats(c, channels);
    node->bias.data = any(c, 0, 3) ? floats(c, channels) : NULL;
}

static void activation_case(op_case *c, clift_node *node)
{
    plain_case(c, node);
    node->params.activation = any_activation(c);
    if (node->params.activation.kind == CLIFT_POWER)
        node->params.activation.alpha = (float)any(c, 2, 4);
}

static void pad_case(op_case *c, clift_node *node)
{
    const clift_shape in = plain_input(c, node);
    node->params.padding.rows = any_margin(c, in.rows);
    node->params.padding.columns = any_margin(c, in.columns);
    node->params.padding.targets = any_margin(c, in.targets);
    node->params.padding.channels = any_margin(c, in.channels);
}

static void reshape_case(op_case *c, clift_node *node)
{
    const clift_shape in = plain_input(c, node);
    node->shape = any(c, 0, 1) ? (clift_shape){1, 1, in.targets, in.rows * in.columns * in.channels}
                               : (clift_shape){in.channels, in.rows, in.targets, in.columns};
}

static void repeat_case(op_case *c, clift_node *node)
{
    node->shape = any_shape(c);
    node->inputs[0] = dense(c, collapse(c, node->shape));
    node->params.factor = *floats(c, 1);
}

static void sum_case(op_case *c, clift_node *node)
{
    node->shape = collapse(c, plain_input(c, node));
    node->params.factor = *floats(c, 1);
}

static void pool_case(op_case *c, clift_node *node)
{
    const clift_shape in = plain_input(c, node);
    node->params.window.rows = any_window(c, in.rows);
    node->params.window.columns = any_window(c, in.columns);
}

static void unpool_case(op_case *c, clift_node *node)
{
    clift_shape in = any_shape(c);
    clift_error err;
    node->params.window.rows = any_window(c, in.rows);
    node->params.window.columns = any_window(c, in.columns);
    node->shape = in;
    assert_ok(clift_window_shape(node, in, &err), &err);
    node->inputs[0] = dense(c, node->shape);
    node->shape = in;
    in.targets = 1;
    for (int i = 1; i < node->op->arity; i++)
        node->inputs[i] = dense(c, in);
}

static void softmax_case(op_case *c, clift_node *node)
{
    clift_shape shape = any_shape(c);
    for (int i = 0; i < node->op->arity; i++, shape.targets = 1)
        node->inputs[i] = dense(c, shape);
    node->params.softmax.axis = shape.columns > 1 && any(c, 0, 1) ? CLIFT_COLUMNS : CLIFT_CHANNELS;
    node->params.softmax.logarithm = any(c, 0, 3) == 0;
}

static void matmul_case(op_case *c, clift_node *node)
{
    clift_matmul *how = &node->params.matmul;
    const int depth = any_width(c), targets = any(c, 1, 3), with_targets = any(c, 0, 1);
    how->batches = any(c, 1, 3);
    how->transpose_a = any(c, 0, 1);
    how->transpose_b = any(c, 0, 1);
    for (int i = 0; i < node->op->arity; i++) {
        const bool depth_in_rows = i ? !how->transpose_b : how->transpose_a;
        const int other = any_width(c);
        node->inputs[i] =
            dense(c, (clift_shape){how->batches * (depth_in_rows ? depth : other), 1,
                                   i == with_targets ? targets : 1, depth_in_rows ? other : depth});
    }
}

/* The input's axes in any order, some reversed, thinned or repeated, and perhaps with gaps. */
static void rearrange_case(op_case *c, clift_node *node)
{
    const clift_shape in = plain_input(c, node);
    clift_strides *strides = allocate(1, sizeof *strides);
    int sizes[3], cells = 1;
    *strides = (clift_strides){.count = 3,
                               .axes = {{in.rows, in.columns * in.channels, 0},
                                        {in.columns, in.channels, 0},
                                        {in.channels, 1, 0}}};
    for (int i = 2; i >= 0; i--) {
        const int other = any(c, 0, 1) ? i : any(c, 0, i), change = any(c, 0, 9);
        clift_stride axis = strides->axes[other];
        strides->axes[other] = strides->axes[i];
        if (change == 0)
            strides->from += (axis.extent - 1) * axis.from;
        axis.from *= change == 0 ? -1 : change == 1 ? 2 : change == 2 ? 0 : 1;
        axis.extent = change == 1 ? CLIFT_CEIL_DIV(axis.extent, 2) : axis.extent;
        axis.to = cells * (change == 3 ? 2 : 1);
        strides->to += change == 4 ? cells : 0;
        cells *= sizes[i] = axis.extent * (change == 3 ? 2 : 1) + (change == 4);
        strides->axes[i] = axis;
    }
    *strides = clift_tidy_strides(*strides);
    node->weights.data = strides;
    node->shape = any(c, 0, 1) ? (clift_shape){sizes[0], sizes[1], 1, sizes[2]}
                               : (clift_shape){sizes[0], 1, 1, sizes[1] * sizes[2]};
}

static void resample_case(op_case *c, clift_node *node)
{
    const clift_shape in = plain_input(c, node);
    const clift_axis axis = any(c, CLIFT_ROWS, CLIFT_CHANNELS);
    const int size = axis == CLIFT_COLUMNS ? any(c, 1, 4) : any_width(c), count = 2 * size;
    clift_resampling_term *terms = allocate(count, sizeof *terms);
    for (int i = 0; i < count; i++) {
        terms[i].to = any(c, 0, size - 1);
        terms[i].from = any(c, 0, clift_axis_size(in, axis) - 1);
        terms[i].weight = *floats(c, 1);
    }
    const clift_value built =
        clift_build_resample(&c->graph, node->inputs[0], axis, size, terms, count);
    *node = c->graph.nodes[c->graph.count = built]; /* the caller appends it again */
}

static void embedding_case(op_case *c, clift_node *node)
{
    const clift_shape shape = clift_with_channels(any_shape(c), 1);
    const int count = CASE_SAMPLES * CASE_REFERENCES * clift_cells(shape);
    const int entries = node->params.entries = any(c, 3, 40);
    float *values = floats(c, count);
    for (int i = 0; i < count; i++)
        values[i] = (float)any(c, -entries, entries - 3); /* a test may add a little */
    node->inputs[0] = input_of(c, shape, CLIFT_FLOAT32, values);
    node->shape.channels = any_width(c);
    node->weights.data = floats(c, entries * node->shape.channels);
}

/* @return its units. Weights are small, or rounding errors would grow from row to row. */
static int any_recurrence(op_case *c, clift_node *node)
{
    clift_recurrence *how = &node->params.recurrence;
    const int units = any(c, 0, 3) ? any(c, 1, 18) : 33;
    how->kind = any(c, CLIFT_LSTM, CLIFT_SIMPLE_RNN);
    how->reversed = any(c, 0, 1);
    how->gate = test_activation(any(c, 0, 2) ? CLIFT_SIGMOID : CLIFT_HARD_SIGMOID);
    how->activation = test_activation(any(c, 0, 2) ? CLIFT_TANH : CLIFT_SOFTSIGN);
    const int count = units * clift_gate_count(how->kind) * units;
    float *weights = allocate(count, sizeof *weights);
    random_floats(&c->random, weights, count, 1 / sqrtf((float)units));
    node->weights.data = weights;
    return units;
}

static void recurrent_case(op_case *c, clift_node *node)
{
    const int units = any_recurrence(c, node),
              gates = clift_gate_count(node->params.recurrence.kind);
    node->inputs[0] = dense(c, (clift_shape){any(c, 1, 9), 1, 1, gates * units});
    node->inputs[1] = dense(c, (clift_shape){1, 1, 1, 2 * units});
    node->bias.data = any(c, 0, 1) ? floats(c, units) : NULL;
}

static void recurrent_backward_case(op_case *c, clift_node *node)
{
    const int units = any_recurrence(c, node), rows = any(c, 1, 9);
    clift_shape shape = {rows, 1, any(c, 1, 3),
                         clift_row_blocks(node->params.recurrence.kind) * units};
    for (int i = 0; i < node->op->arity; i++, shape.targets = 1)
        node->inputs[i] = dense(c, shape);
}

static void softmax_weights_case(op_case *c, clift_node *node)
{
    const int rows = 1 + any_width(c);
    node->inputs[0] = dense(c, (clift_shape){rows, 1, 1, any(c, 1, 3)});
    node->params.by_channel = any(c, 0, 1);
}

static void hypothetical_case(op_case *c, clift_node *node)
{
    const int rows = any_width(c);
    node->inputs[0] = dense(c, (clift_shape){rows, 1, any(c, 1, 3), 4});
    node->inputs[1] = indices(c, rows, 4);
}

/* The last input is the position. Excerpts start anywhere from wholly before `size` rows to after.
 */
static void add_positions(op_case *c, clift_node *node, int rows, int size)
{
    enum { POSITIONS = 5 };
    float *starts = floats(c, POSITIONS), *positions = floats(c, CASE_SAMPLES * CASE_REFERENCES);
    for (int i = 0; i < POSITIONS; i++)
        starts[i] = (float)any(c, -rows, size);
    for (int i = 0; i < CASE_SAMPLES * CASE_REFERENCES; i++)
        positions[i] = (float)any(c, 0, POSITIONS - 1);
    node->weights.data = starts;
    node->params.positions = POSITIONS;
    node->inputs[node->op->arity - 1] =
        input_of(c, (clift_shape){1, 1, 1, 1}, CLIFT_FLOAT32, positions);
}

static void excerpt_case(op_case *c, clift_node *node)
{
    const clift_shape in = any_shape(c);
    node->inputs[0] = dense(c, in);
    node->shape.rows = any_width(c);
    add_positions(c, node, node->shape.rows, in.rows);
}

static void excerpt_dot_case(op_case *c, clift_node *node)
{
    clift_shape weights = any_shape(c);
    const clift_shape x = {any_width(c), 1, 1, weights.channels};
    weights.columns = 1;
    node->inputs[0] = dense(c, x);
    node->inputs[1] = dense(c, weights);
    add_positions(c, node, x.rows, weights.rows);
}

static void input_case(op_case *c, clift_node *node)
{
    node->shape = any_shape(c);
    c->inputs[0] = floats(c, CASE_SAMPLES * clift_cells(node->shape));
}

static const struct {
    const clift_op *op;
    void (*fill)(op_case *c, clift_node *node);
} cases[] = {
    {&clift_op_input, input_case},
    {&clift_op_constant, constant_case},
    {&clift_op_conv, conv_case},
    {&clift_op_depthwise_conv, depthwise_conv_case},
    {&clift_op_normalise, normalise_case},
    {&clift_op_affine, affine_case},
    {&clift_op_activation, activation_case},
    {&clift_op_add, plain_case},
    {&clift_op_multiply, plain_case},
    {&clift_op_divide, divide_case},
    {&clift_op_pad, pad_case},
    {&clift_op_reshape, reshape_case},
    {&clift_op_repeat, repeat_case},
    {&clift_op_sum, sum_case},
    {&clift_op_max_pool, pool_case},
    {&clift_op_average_pool, pool_case},
    {&clift_op_log_sum_exp, plain_case},
    {&clift_op_softmax, softmax_case},
    {&clift_op_softmax_backward, softmax_case},
    {&clift_op_matmul, matmul_case},
    {&clift_op_select, plain_case},
    {&clift_op_rearrange, rearrange_case},
    {&clift_op_resample, resample_case},
    {&clift_op_embedding, embedding_case},
    {&clift_op_recurrent, recurrent_case},
    {&clift_op_recurrent_backward, recurrent_backward_case},
    {&clift_op_one_hot, one_hot_case},
    {&clift_op_one_hot_conv, one_hot_conv_case},
    {&clift_op_slopes, activation_case},
    {&clift_op_secant, plain_case},
    {&clift_op_max_unpool, unpool_case},
    {&clift_op_average_unpool, unpool_case},
    {&clift_op_log_sum_exp_slopes, plain_case},
    {&clift_op_softmax_weights, softmax_weights_case},
    {&clift_op_hypothetical, hypothetical_case},
    {&clift_op_accumulate, plain_case},
    {&clift_op_change, activation_case},
    {&clift_op_excerpt, excerpt_case},
    {&clift_op_excerpt_dot, excerpt_dot_case},
};

void make_op_case(op_case *made, const clift_op *op, int seed)
{
    *made = (op_case){.random = {0x9e3779b97f4a7c15U * (seed + 1)}};
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        if (cases[i].op == op) {
            clift_node node = {.op = op};
            cases[i].fill(made, &node);
            made->value = op == &clift_op_input ? clift_build_input(&made->graph, node.shape)
                                                : clift_graph_append(&made->graph, node);
            assert_ok(made->graph.status, &made->graph.error);
            return;
        }
    fail_test("the op %s has no cases", clift_op_name(op));
}

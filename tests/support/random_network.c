#include "support/random_network.h"

#include <float.h>
#include <math.h>

#include "graph/build.h"
#include "graph/op.h"

typedef struct {
    test_random random;
    clift_graph *graph;
    bool with_max_pools, with_far_reach;
} builder;

static int any(builder *b, int low, int high)
{
    return random_int(&b->random, low, high);
}

static float *floats(builder *b, size_t count, float scale)
{
    float *values = allocate(count, sizeof *values);
    random_floats(&b->random, values, count, scale);
    return values;
}

static clift_shape shape_of(const builder *b, clift_value x)
{
    return clift_graph_shape(b->graph, x);
}

static clift_value convolve(builder *b, clift_value x, clift_slide slide, int filters)
{
    const int fan_in = slide.taps * shape_of(b, x).channels;
    const float *weights = floats(b, fan_in * filters, sqrtf(4.0f / (float)fan_in));
    return clift_build_conv(
        b->graph, x,
        (clift_conv){slide, CLIFT_NO_SLIDE, filters, weights, .bias = floats(b, filters, 0.3f)});
}

/* Keeps the rows, whatever the split of its padding. */
static clift_value convolve_same(builder *b, clift_value x, int filters)
{
    clift_slide slide = {.taps = any(b, 1, 4), .stride = 1};
    slide.dilation = any(b, 1, 5);
    slide.margin.before = any(b, 0, (slide.taps - 1) * slide.dilation);
    slide.margin.after = (slide.taps - 1) * slide.dilation - slide.margin.before;
    return convolve(b, x, slide, filters);
}

/* Not exp, whose growth would drown everything else. */
static clift_value activate(builder *b, clift_value x)
{
    const clift_activation_kind kind = any(b, 0, 1) ? CLIFT_RELU : any(b, 0, CLIFT_EXP);
    return clift_build_activation(
        b->graph, x, (clift_activation){kind == CLIFT_EXP ? CLIFT_GELU_TANH : kind, 0.2f, 0, 3});
}

static clift_value residual(builder *b, clift_value x)
{
    const int channels = shape_of(b, x).channels, dilation = any(b, 1, 3);
    const clift_slide slide = {3, 1, dilation, {0, 0}};
    const clift_value branch = any(b, 0, 1) ? convolve(b, activate(b, x), slide, channels)
                                            : activate(b, convolve(b, x, slide, channels));
    return clift_build_add(
        b->graph, branch,
        clift_build_pad(b->graph, x, (clift_padding){.rows = {-dilation, -dilation}}));
}

static clift_value strided(builder *b, clift_value x)
{
    const clift_slide slide = {any(b, 2, 5), 2, 1, {1, 0}};
    return activate(b, convolve(b, x, slide, any(b, 3, 20)));
}

static clift_value batch_normalised(builder *b, clift_value x)
{
    const int filters = any(b, 3, 20);
    x = convolve_same(b, x, filters);
    if (any(b, 0, 1))
        x = activate(b, x);
    const float *scale = floats(b, filters, 2);
    return clift_build_affine(b->graph, x, scale, floats(b, filters, 0.5f));
}

static clift_value normalised(builder *b, clift_value x)
{
    const int axes = b->with_far_reach ? any(b, 1, 3) : 1;
    x = convolve_same(b, x, any(b, 3, 20));
    return clift_build_normalise(b->graph, x,
                                 (clift_normalisation){axes & 2, axes & 1, 1e-2f, false});
}

/* Half of them are depthwise. */
static clift_value grouped(builder *b, clift_value x)
{
    clift_conv conv = {
        .rows = {any(b, 1, 4), 1, 2, {3, 1}}, .columns = CLIFT_NO_SLIDE, .filters = 0};
    const int most = any(b, 0, 1) ? 1 : 5, channels = any(b, 1, most);
    conv.rows.stride = any(b, 1, 2);
    conv.groups = any(b, 2, 18);
    conv.filters = conv.groups * any(b, 1, most);
    conv.weights = floats(b, conv.rows.taps * channels * conv.filters, 1);
    conv.bias = floats(b, conv.filters, 0.3f);
    x = activate(b, convolve(b, x, CLIFT_NO_SLIDE, conv.groups * channels));
    return clift_build_conv(b->graph, x, conv);
}

static clift_value padded(builder *b, clift_value x)
{
    clift_padding padding = {0};
    padding.rows.before = any(b, -3, 6);
    padding.rows.after = any(b, -3, 6);
    return convolve_same(b, clift_build_pad(b->graph, x, padding), any(b, 3, 20));
}

static clift_value pooled(builder *b, clift_value x)
{
    const clift_window pool = {{3, any(b, 1, 2), 1, {1, 2}}, CLIFT_NO_SLIDE};
    /* Averages of the same values in another order tie, and rounding would pick the winner. */
    const bool of_averages = b->graph->nodes[x].op == &clift_op_average_pool;
    return b->with_max_pools && any(b, 0, 2) && !of_averages
               ? clift_build_max_pool(b->graph, x, pool)
               : clift_build_average_pool(b->graph, x, pool);
}

static clift_value joined(builder *b, clift_value x)
{
    const clift_value other = activate(b, convolve_same(b, x, shape_of(b, x).channels));
    return clift_build_concatenate(b->graph, x, other, any(b, 0, 2) ? CLIFT_CHANNELS : CLIFT_ROWS);
}

static clift_value gated(builder *b, clift_value x)
{
    const clift_value source = any(b, 0, 1) ? clift_build_mean(b->graph, x) : x;
    const clift_value gate = convolve(b, source, CLIFT_NO_SLIDE, shape_of(b, x).channels);
    return clift_build_multiply(
        b->graph, x, clift_build_softmax(b->graph, gate, (clift_softmax){CLIFT_CHANNELS, false}));
}

static clift_value regrouped(builder *b, clift_value x)
{
    const clift_shape in = shape_of(b, x);
    x = clift_build_pad(b->graph, x, (clift_padding){.rows = {0, in.rows % 2}});
    return clift_build_reshape(b->graph, x, (in.rows + 1) / 2, 2 * in.channels);
}

static clift_value build_body(builder *b, clift_value x)
{
    static clift_value (*const layers[])(builder *, clift_value) = {
        residual, residual, strided, batch_normalised, normalised, grouped, padded,
        pooled,   joined,   gated,   regrouped};
    x = convolve(b, x, (clift_slide){any(b, 3, 9), 1, 1, {0, 0}}, any(b, 3, 20));
    for (int depth = any(b, 2, 5); depth > 0 && shape_of(b, x).rows > 16; depth--)
        x = layers[any(b, 0, CLIFT_COUNT(layers) - 1)](b, x);
    return x;
}

static clift_value dense(builder *b, clift_value x, int filters)
{
    return convolve(b, x, CLIFT_NO_SLIDE, filters);
}

static clift_value rms_normalised(builder *b, clift_value x)
{
    const int axes = b->with_far_reach ? any(b, 1, 3) : 1;
    x = convolve_same(b, x, any(b, 3, 20));
    return clift_build_normalise(b->graph, x,
                                 (clift_normalisation){axes & 2, axes & 1, 1e-1f, true});
}

static clift_value transposed(builder *b, clift_value x)
{
    clift_conv conv = {
        .rows = {any(b, 1, 4), 2, 1, {1, 0}}, .columns = CLIFT_NO_SLIDE, .filters = 0};
    const int fan_in = conv.rows.taps * shape_of(b, x).channels;
    conv.rows.dilation = any(b, 1, 2);
    conv.rows.margin.after = any(b, -1, 2);
    conv.filters = any(b, 3, 12);
    conv.weights = floats(b, fan_in * conv.filters, sqrtf(4.0f / (float)fan_in));
    conv.bias = floats(b, conv.filters, 0.3f);
    return activate(b, clift_build_transposed_conv(b->graph, x, conv));
}

/* Every other row twice, perhaps backwards, and perhaps with the channels reversed. */
static clift_value rearranged(builder *b, clift_value x)
{
    const clift_shape in = shape_of(b, x);
    const int width = in.channels, pairs = in.rows / 2;
    const bool flips_rows = any(b, 0, 1), flips_channels = any(b, 0, 1);
    const clift_strides strides = {.from = (flips_rows ? (in.rows - 1) * width : 0) +
                                           (flips_channels ? width - 1 : 0),
                                   .count = 3,
                                   .axes = {{pairs, (flips_rows ? -2 : 2) * width, 2 * width},
                                            {2, 0, width},
                                            {width, flips_channels ? -1 : 1, 1}}};
    x = clift_build_rearrange(b->graph, x, (clift_shape){2 * pairs, 1, 1, width}, strides);
    return activate(b, convolve_same(b, x, any(b, 3, 20)));
}

static clift_value resampled(builder *b, clift_value x)
{
    const clift_axis axis = any(b, 0, 2) ? CLIFT_ROWS : CLIFT_CHANNELS;
    const int cells = clift_axis_size(shape_of(b, x), axis), size = cells + any(b, -1, 9);
    clift_resampling_term *terms = allocate(2 * (size_t)size, sizeof *terms);
    for (int i = 0; i < 2 * size; i++)
        terms[i] = (clift_resampling_term){i / 2, (i / 2 * cells / size + i % 2) % cells,
                                           *floats(b, 1, 1)};
    return activate(b, clift_build_resample(b->graph, x, axis, size, terms, 2 * (size_t)size));
}

/* Ones and zeros, with a one at the start of each row. */
static clift_value any_condition(builder *b, clift_shape shape)
{
    float *values = allocate(clift_cells(shape), sizeof *values);
    for (int i = 0; i < clift_cells(shape); i++)
        values[i] = i % shape.channels == 0 || any(b, 0, 2);
    return clift_build_constant(b->graph, shape, values);
}

static clift_value is_first_symbol(builder *b, int rows)
{
    const clift_value sequence = b->graph->inputs[SEQUENCE_PORT].value;
    return clift_build_pad(
        b->graph, sequence,
        (clift_padding){.rows = {0, rows - shape_of(b, sequence).rows}, .channels = {0, -3}});
}

static clift_value selected(builder *b, clift_value x)
{
    const clift_shape in = shape_of(b, x);
    const clift_value condition = any(b, 0, 1) ? any_condition(b, in) : is_first_symbol(b, in.rows);
    return clift_build_select(b->graph, condition, x, convolve_same(b, x, in.channels));
}

/* The last of these has a pole, as has a divisor that varies, so neither is local. */
static clift_value curved(builder *b, clift_value x)
{
    const clift_activation curves[] = {{.kind = CLIFT_ERF},
                                       {CLIFT_CLIP, .threshold = -0.5f, .ceiling = 1},
                                       {.kind = CLIFT_SIGMOID},
                                       {.kind = CLIFT_EXP},
                                       {CLIFT_POWER, .alpha = any(b, 0, 1) ? -1 : -1.5f}};
    x = convolve_same(b, x, any(b, 3, 20));
    for (size_t i = any(b, 0, 2); i < CLIFT_COUNT(curves) - !b->with_far_reach; i++)
        x = clift_build_activation(b->graph, x, curves[i]);
    const clift_shape shape = shape_of(b, x);
    const clift_value fixed =
        clift_build_constant(b->graph, shape, floats(b, clift_cells(shape), 1));
    const clift_value divisor =
        b->with_far_reach && any(b, 0, 1)
            ? x
            : clift_build_activation(b->graph, fixed, (clift_activation){.kind = CLIFT_EXP});
    x = clift_build_divide(b->graph, convolve_same(b, x, shape.channels), divisor);
    return convolve_same(b, x, any(b, 3, 20));
}

/* As a mask of padding is when there is none: computed from the sequence, but always 1. */
static clift_value has_any_base(builder *b)
{
    const clift_value bases = clift_build_sum(b->graph, b->graph->inputs[SEQUENCE_PORT].value,
                                              (clift_shape){1, 1, 1, 1}, 1);
    return clift_build_activation(b->graph, bases, (clift_activation){.kind = CLIFT_STEP});
}

/* Without a mask, or with one of those that exporters write. */
static clift_value masked(builder *b, clift_value scores)
{
    static const float never[] = {-INFINITY, -FLT_MAX};
    const clift_shape one = {1, 1, 1, 1}, shape = shape_of(b, scores);
    const int way = any(b, 0, 2);
    if (way == 0)
        return scores;
    const clift_value low = clift_build_constant(b->graph, one, &never[any(b, 0, 1)]);
    clift_value kept =
        any_condition(b, any(b, 0, 1) ? shape : clift_with_channels(one, shape.channels));
    if (any(b, 0, 1))
        kept = clift_build_multiply(b->graph, kept, has_any_base(b));
    if (way == 1)
        return clift_build_select(b->graph, kept, scores, low);
    const clift_value zero = clift_build_constant(b->graph, one, NULL);
    return clift_build_add(b->graph, scores, clift_build_select(b->graph, kept, zero, low));
}

/* A matrix of rows x `width` for each head, or its transpose. */
static clift_value project(builder *b, clift_value x, int heads, int width, bool transpose)
{
    const int rows = shape_of(b, x).rows;
    const clift_strides strides = {.count = 3,
                                   .axes = {{heads, width, rows * width},
                                            {rows, heads * width, transpose ? 1 : width},
                                            {width, 1, transpose ? rows : 1}}};
    const clift_shape shape = {heads * (transpose ? width : rows), 1, 1, transpose ? rows : width};
    return clift_build_rearrange(b->graph, dense(b, x, heads * width), shape, strides);
}

static clift_value attended(builder *b, clift_value x)
{
    clift_graph *graph = b->graph;
    const int heads = any(b, 1, 3), width = any(b, 2, 9), rows = shape_of(b, x).rows;
    const int turns = any(b, 0, 7);
    const clift_matmul first = {heads, turns & 1, turns & 2, 0},
                       last = {heads, false, turns & 4, 0};
    const clift_value queries = project(b, x, heads, width, first.transpose_a);
    const clift_value keys = project(b, x, heads, width, !first.transpose_b);
    const clift_value values = project(b, x, heads, width, last.transpose_b);

    clift_value scores = clift_build_matmul(graph, queries, keys, first);
    scores = masked(b, clift_build_scale(graph, scores, 1 / (float)width));
    scores = clift_build_softmax(graph, scores, (clift_softmax){CLIFT_CHANNELS, false});
    const clift_strides join = {
        .count = 3,
        .axes = {{heads, rows * width, width}, {rows, width, heads * width}, {width, 1, 1}}};
    const clift_value y =
        clift_build_rearrange(graph, clift_build_matmul(graph, scores, values, last),
                              (clift_shape){rows, 1, 1, heads * width}, join);
    return clift_build_add(graph, x, dense(b, y, shape_of(b, x).channels));
}

/* As in Enformer's attention pooling, but along either axis, and perhaps with a logarithm. */
static clift_value softmax_pooled(builder *b, clift_value x)
{
    clift_graph *graph = b->graph;
    const clift_shape in = shape_of(b, x), pairs = {in.rows / 2, 2, 1, in.channels};
    const int way = any(b, 0, 3);
    x = clift_build_pad(graph, x, (clift_padding){.rows = {0, -(in.rows % 2)}});
    x = clift_build_reshape_to(graph, x, pairs);
    const clift_value weights =
        clift_build_softmax(graph, dense(b, x, in.channels),
                            (clift_softmax){way & 1 ? CLIFT_COLUMNS : CLIFT_CHANNELS, way & 2});
    return clift_build_sum(graph, clift_build_multiply(graph, x, weights),
                           clift_with_size(pairs, CLIFT_COLUMNS, 1), way & 2 ? 0.1f : 1);
}

/* An LSTM's cell state is read too. */
static clift_value recurred(builder *b, clift_value x)
{
    clift_recurrent_layer layer = {.units = any(b, 2, 9)};
    clift_recurrence *how = &layer.recurrence;
    how->kind = any(b, CLIFT_LSTM, CLIFT_SIMPLE_RNN);
    how->reversed = any(b, 0, 1);
    how->gate = (clift_activation){any(b, 0, 2) ? CLIFT_SIGMOID : CLIFT_HARD_SIGMOID, 0.2f, 0, 0};
    how->activation.kind = CLIFT_TANH;
    const int gates = (how->kind == CLIFT_LSTM         ? 4
                       : how->kind == CLIFT_SIMPLE_RNN ? 1
                                                       : 3) *
                      layer.units;
    layer.weights = floats(b, layer.units * gates, 1 / sqrtf((float)layer.units));
    layer.candidate_bias = how->kind == CLIFT_GRU ? floats(b, layer.units, 0.3f) : NULL;
    const clift_value initial =
        any(b, 0, 1) ? dense(b, clift_build_mean(b->graph, x), 2 * layer.units) : CLIFT_NO_VALUE;
    x = clift_build_recurrent(b->graph, dense(b, x, gates), initial, layer);
    return clift_build_channels(b->graph, x,
                                (clift_span){0, (how->kind == CLIFT_LSTM ? 2 : 1) * layer.units});
}

static clift_value build_mixed_body(builder *b, clift_value x)
{
    enum { FAR_LAYERS = 5 }; /* the last of these */
    static clift_value (*const layers[])(builder *, clift_value) = {
        residual, rms_normalised, transposed, rearranged, resampled, selected,
        curved,   attended,       attended,   recurred,   recurred,  softmax_pooled};
    const int count = CLIFT_COUNT(layers) - (b->with_far_reach ? 0 : FAR_LAYERS);
    x = convolve(b, x, (clift_slide){any(b, 3, 9), 1, 1, {0, 0}}, any(b, 3, 20));
    for (int depth = any(b, 2, 3); depth > 0 && shape_of(b, x).rows > 16; depth--)
        x = layers[any(b, 0, count - 1)](b, x);
    return x;
}

static clift_slide any_slide(builder *b, int most_stride)
{
    clift_slide slide = {.taps = any(b, 1, 3)};
    slide.stride = any(b, 1, most_stride);
    slide.dilation = any(b, 1, 2);
    slide.margin.before = any(b, 0, (slide.taps - 1) * slide.dilation);
    slide.margin.after = (slide.taps - 1) * slide.dilation - slide.margin.before;
    return slide;
}

static clift_value convolve_2d(builder *b, clift_value x, int most_stride, int filters)
{
    clift_conv conv = {.rows = any_slide(b, most_stride), .filters = filters};
    conv.columns = any_slide(b, most_stride);
    const int fan_in = conv.rows.taps * conv.columns.taps * shape_of(b, x).channels;
    conv.weights = floats(b, fan_in * filters, sqrtf(4.0f / (float)fan_in));
    conv.bias = floats(b, filters, 0.3f);
    return activate(b, clift_build_conv(b->graph, x, conv));
}

/* As in a contact map: the sequence is repeated across columns, and ends as one column again. */
static clift_value build_2d_body(builder *b, clift_value x)
{
    clift_graph *graph = b->graph;
    x = convolve(b, x, (clift_slide){any(b, 3, 9), 1, 1, {0, 0}}, any(b, 3, 12));
    clift_shape shape = shape_of(b, x);
    shape.columns = any(b, 4, 7);
    const clift_value by_column =
        clift_build_constant(graph, shape, floats(b, clift_cells(shape), 1));
    x = convolve_2d(b, clift_build_multiply(graph, x, by_column), 2, any(b, 3, 12));
    x = clift_build_pad(graph, x, (clift_padding){.columns = {any(b, -1, 1), 2}});
    x = clift_build_add(graph, x, convolve_2d(b, x, 1, shape_of(b, x).channels));

    const clift_window pool = {{3, 1, 1, {1, 2}}, {3, any(b, 1, 2), 1, {1, 0}}};
    x = b->with_max_pools && any(b, 0, 1) ? clift_build_max_pool(graph, x, pool)
                                          : clift_build_average_pool(graph, x, pool);
    shape = shape_of(b, x);
    if (any(b, 0, 1))
        return clift_build_reshape(graph, x, shape.rows, clift_row_cells(shape));
    shape.columns = 1;
    return clift_build_sum(graph, x, shape, 0.5f);
}

static uint8_t *symbols(builder *b, int count)
{
    uint8_t *values = allocate(count, 1);
    for (int i = 0; i < count; i++)
        values[i] = any(b, 0, 30) ? any(b, 0, 3) : 4;
    return values;
}

void make_random_network(random_network *made, network_kind kind, int seed, bool with_max_pools)
{
    *made = (random_network){0};
    const bool is_mixed = kind == NETWORK_MIXED || kind == NETWORK_MIXED_LOCAL;
    builder b = {{0x9e3779b97f4a7c15U * (seed + 1)},
                 &made->graph,
                 with_max_pools,
                 kind != NETWORK_LOCAL && kind != NETWORK_MIXED_LOCAL};
    clift_graph *graph = b.graph;

    /* The long ones have chains. Attention takes time as the square of the length. */
    made->length =
        any(&b, 40, is_mixed ? 60 : 150) + (kind == NETWORK_1D && seed % 3 == 0 ? 150 : 0);
    const clift_value sequence = clift_build_input(graph, (clift_shape){made->length, 1, 1, 4});
    const clift_value control = clift_build_input(graph, (clift_shape){1, 1, 1, 2});
    const clift_value body = kind == NETWORK_2D ? build_2d_body(&b, sequence)
                             : is_mixed         ? build_mixed_body(&b, sequence)
                                                : build_body(&b, sequence);
    const clift_value profile =
        clift_build_pad(graph, convolve_same(&b, body, 2), (clift_padding){.rows = {-2, -1}});
    const clift_value mean = clift_build_mean(graph, body);
    const clift_value features = clift_build_concatenate(
        graph, mean, clift_build_log_sum_exp(graph, control), CLIFT_CHANNELS);
    clift_build_output(graph, profile);
    clift_build_output(graph, activate(&b, convolve(&b, features, CLIFT_NO_SLIDE, 6)));
    assert_ok(graph->status, &graph->error);

    const clift_span all = {0, shape_of(&b, profile).rows};
    made->targets[0] = (clift_target){
        seed % 2 ? CLIFT_TARGET_SOFTMAX : CLIFT_TARGET_SOFTMAX_BY_CHANNEL, 0, all, {0, 2}, 0};
    made->targets[1] = (clift_target){CLIFT_TARGET_SUM, 1, {0, 1}, {1, 6}, 0};
    made->targets[2] = (clift_target){CLIFT_TARGET_SUM, 0, {1, 3}, {1, 2}, 0};
    made->request =
        (clift_request){SEQUENCE_PORT, .targets = made->targets, .target_count = NETWORK_TARGETS,
                        .references = NETWORK_REFERENCES};
    made->inputs[SEQUENCE_PORT] = symbols(&b, NETWORK_SAMPLES * made->length);
    made->inputs[CONTROL_PORT] = floats(&b, NETWORK_SAMPLES * 2, 1);
    made->inputs[REFERENCE_PORT] = symbols(&b, NETWORK_REFERENCES * NETWORK_SAMPLES * made->length);
}

float *blurred_sequences(const random_network *network)
{
    const uint8_t *symbols = network->inputs[SEQUENCE_PORT];
    const int cells = NETWORK_SAMPLES * network->length * 4;
    float *x = allocate(cells, sizeof *x);
    random_floats(&(test_random){network->length}, x, cells, 0.5f);
    for (int i = 0; i < cells; i++)
        x[i] = (float)(symbols[i / 4] == i % 4) + (i % 4 ? fabsf(x[i]) : 0);
    return x;
}

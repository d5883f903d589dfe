#include "support/random_network.h"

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
    clift_conv conv = {.rows = {any(b, 1, 4), 1, 2, {3, 1}}, .columns = CLIFT_NO_SLIDE};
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
    builder b = {
        {0x9e3779b97f4a7c15U * (seed + 1)}, &made->graph, with_max_pools, kind != NETWORK_LOCAL};
    clift_graph *graph = b.graph;

    /* The long ones have chains. */
    made->length = any(&b, 40, 150) + (kind == NETWORK_1D && seed % 3 == 0 ? 150 : 0);
    const clift_value sequence = clift_build_input(graph, (clift_shape){made->length, 1, 1, 4});
    const clift_value control = clift_build_input(graph, (clift_shape){1, 1, 1, 2});
    const clift_value body =
        kind == NETWORK_2D ? build_2d_body(&b, sequence) : build_body(&b, sequence);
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

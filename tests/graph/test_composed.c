/* Layers that are composed from several ops, against their textbook formulas. */
#include <math.h>

#include "graph/build.h"
#include "support/evaluate.h"
#include "support/testing.h"

enum { ROWS = 23, TAPS = 3 };

static float *floats(test_random *random, size_t count)
{
    float *values = allocate(count, sizeof *values);
    random_floats(random, values, count, 1);
    return values;
}

static const float *result_of(clift_graph *graph, clift_value y, const float *x)
{
    clift_build_output(graph, y);
    assert_ok(graph->status, &graph->error);
    const float *result = evaluate_graph(graph, (const void *[]){x})[0];
    clift_graph_release(graph);
    return result;
}

/* `channels` and `filters` are those of one group. */
static void check_groups(int groups, int channels, int filters)
{
    test_random random = {1};
    const int width = groups * channels;
    const float *x = floats(&random, ROWS * width), *bias = floats(&random, groups * filters);
    const clift_conv conv = {{TAPS, 1, 1, {0, 0}},
                             CLIFT_NO_SLIDE,
                             groups * filters,
                             floats(&random, TAPS * width * filters),
                             bias,
                             groups};
    clift_graph graph = {0};
    const clift_value input = clift_build_input(&graph, (clift_shape){ROWS, 1, 1, width});
    const float *y = result_of(&graph, clift_build_conv(&graph, input, conv), x);

    for (int row = 0; row <= ROWS - TAPS; row++)
        for (int f = 0; f < conv.filters; f++) {
            double sum = bias[f];
            for (int tap = 0; tap < TAPS; tap++)
                for (int c = 0; c < channels; c++)
                    sum += x[(row + tap) * width + f / filters * channels + c] *
                           conv.weights[(tap * channels + c) * conv.filters + f];
            assert_below(fabs(y[row * conv.filters + f] - sum), 1e-5, "a filter's error");
        }
}

static void a_filter_reads_only_its_own_group(void **state)
{
    (void)state;
    check_groups(7, 1, 1);
    check_groups(50, 1, 3);
    check_groups(3, 5, 70);
    check_groups(11, 4, 1);
    check_groups(13, 2, 16);
}

static void uneven_groups_are_refused(void **state)
{
    (void)state;
    clift_graph graph = {0};
    const clift_value x = clift_build_input(&graph, (clift_shape){ROWS, 1, 1, 8});
    clift_build_conv(&graph, x, (clift_conv){CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, 6, .groups = 4});
    assert_string_equal(graph.error.message,
                        "4 groups must divide both the 8 channels and the 6 filters");
    clift_graph_release(&graph);
}

enum { CHANNELS = 19 };

static double normalised(const float *x, int cell, clift_normalisation how)
{
    double count = 0, sum = 0, squares = 0;
    for (int i = 0; i < ROWS * CHANNELS; i++)
        if ((how.across_rows || i / CHANNELS == cell / CHANNELS) &&
            (how.across_channels || i % CHANNELS == cell % CHANNELS)) {
            count++;
            sum += x[i];
            squares += (double)x[i] * x[i];
        }
    const double mean = how.keeps_mean ? 0 : sum / count;
    return (x[cell] - mean) / sqrt(squares / count - mean * mean + how.epsilon);
}

/* Around 100, a float32 mean of squares less the squared mean would be wrong by 1e-3. */
static void normalisation_is_accurate_far_from_zero(void **state)
{
    (void)state;
    float *x = floats(&(test_random){1}, ROWS * CHANNELS);
    for (int i = 0; i < ROWS * CHANNELS; i++)
        x[i] += 100;
    for (int way = 0; way < 6; way++) {
        const int axes = 1 + way / 2;
        const clift_normalisation how = {axes & 1, axes & 2, 0.01f, way % 2};
        clift_graph graph = {0};
        const clift_value input = clift_build_input(&graph, (clift_shape){ROWS, 1, 1, CHANNELS});
        const float *y = result_of(&graph, clift_build_normalise(&graph, input, how), x);
        for (int i = 0; i < ROWS * CHANNELS; i++)
            assert_below(fabs(y[i] - normalised(x, i, how)), 3e-5, "a normalised value's error");
    }
}

/* Each input row adds a copy of the kernel to the output. */
static void check_transposed(clift_slide slide, int groups)
{
    enum { WIDTH = 6, FILTERS = 12 };
    test_random random = {1};
    const int channels = WIDTH / groups;
    const float *x = floats(&random, ROWS * WIDTH), *bias = floats(&random, FILTERS);
    const float *weights = floats(&random, slide.taps * channels * FILTERS);
    const int rows = (ROWS - 1) * slide.stride + (slide.taps - 1) * slide.dilation + 1 -
                     slide.margin.before - slide.margin.after;
    clift_graph graph = {0};
    const clift_value output = clift_build_transposed_conv(
        &graph, clift_build_input(&graph, (clift_shape){ROWS, 1, 1, WIDTH}),
        (clift_conv){slide, CLIFT_NO_SLIDE, FILTERS, weights, bias, groups});
    assert_int_equal(clift_graph_shape(&graph, output).rows, rows);
    const float *y = result_of(&graph, output, x);

    float *expected = allocate(rows * FILTERS, sizeof *expected);
    for (int i = 0; i < rows * FILTERS; i++)
        expected[i] = bias[i % FILTERS];
    for (int row = 0; row < ROWS; row++)
        for (int tap = 0; tap < slide.taps; tap++) {
            const int to = row * slide.stride + tap * slide.dilation - slide.margin.before;
            for (int f = 0; to >= 0 && to < rows && f < FILTERS; f++)
                for (int c = 0; c < channels; c++)
                    expected[to * FILTERS + f] +=
                        x[row * WIDTH + f * groups / FILTERS * channels + c] *
                        weights[(tap * channels + c) * FILTERS + f];
        }
    assert_below(largest_error(y, expected, rows * FILTERS), 1e-5, "the error");
}

static void a_transposed_convolution_scatters_its_kernel(void **state)
{
    (void)state;
    check_transposed((clift_slide){4, 2, 1, {1, 1}}, 1);
    check_transposed((clift_slide){3, 3, 2, {5, -2}}, 2);
    check_transposed((clift_slide){1, 2, 1, {0, -1}}, 6);
    check_transposed((clift_slide){5, 1, 3, {0, 0}}, 3);
}

enum { UNITS = 5 };

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

/* One step, as PyTorch's and Keras' manuals write it. */
static void step_cell(clift_recurrent_layer layer, int gates, const float *x, double *h, double *c)
{
    const clift_cell_kind kind = layer.recurrence.kind;
    double u[4][UNITS] = {0};
    for (int g = 0; g < gates; g++)
        for (int i = 0; i < UNITS; i++)
            for (int j = 0; j < UNITS; j++) {
                const bool is_reset = kind == CLIFT_GRU_RESET_FIRST && g == 2;
                u[g][i] += (is_reset ? logistic(x[UNITS + j] + u[1][j]) : 1) * h[j] *
                           layer.weights[(j * gates + g) * UNITS + i];
            }
    for (int i = 0; i < UNITS; i++, x++)
        if (kind == CLIFT_SIMPLE_RNN) {
            h[i] = tanh(x[0] + u[0][i]);
        } else if (kind == CLIFT_LSTM) {
            c[i] = logistic(x[UNITS] + u[1][i]) * c[i] +
                   logistic(x[0] + u[0][i]) * tanh(x[2 * UNITS] + u[2][i]);
            h[i] = logistic(x[3 * UNITS] + u[3][i]) * tanh(c[i]);
        } else {
            const double z = logistic(x[0] + u[0][i]);
            const double r = kind == CLIFT_GRU ? logistic(x[UNITS] + u[1][i]) : 1;
            h[i] =
                z * h[i] + (1 - z) * tanh(x[2 * UNITS] + r * (u[2][i] + layer.candidate_bias[i]));
        }
}

static void check_cell(clift_cell_kind kind, int gates, bool reversed)
{
    test_random random = {1};
    const float *x = floats(&random, ROWS * gates * UNITS),
                *start = floats(&random, 2 * (size_t)UNITS);
    clift_recurrent_layer layer = {{kind, reversed, {.kind = CLIFT_SIGMOID}, {.kind = CLIFT_TANH}},
                                   UNITS,
                                   .weights = floats(&random, UNITS * gates * UNITS)};
    layer.candidate_bias = floats(&random, UNITS);
    clift_graph graph = {0};
    const clift_value input = clift_build_input(&graph, (clift_shape){ROWS, 1, 1, gates * UNITS});
    const clift_value initial =
        clift_build_constant(&graph, (clift_shape){1, 1, 1, 2 * UNITS}, start);
    const clift_value all = clift_build_recurrent(&graph, input, initial, layer);
    const float *y =
        result_of(&graph, clift_build_channels(&graph, all, (clift_span){0, 2 * UNITS}), x);

    double states[2 * UNITS];
    for (int i = 0; i < 2 * UNITS; i++)
        states[i] = start[i];
    for (int turn = 0; turn < ROWS; turn++) {
        const int row = reversed ? ROWS - 1 - turn : turn;
        step_cell(layer, gates, x + row * gates * UNITS, states, states + UNITS);
        for (int i = 0; i < (kind == CLIFT_LSTM ? 2 : 1) * UNITS; i++)
            assert_below(fabs(y[row * 2 * UNITS + i] - states[i]), 1e-5, "a state's error");
    }
}

static void recurrent_cells_follow_their_formulas(void **state)
{
    (void)state;
    for (int reversed = 0; reversed < 2; reversed++) {
        check_cell(CLIFT_LSTM, 4, reversed);
        check_cell(CLIFT_GRU, 3, reversed);
        check_cell(CLIFT_GRU_RESET_FIRST, 3, reversed);
        check_cell(CLIFT_SIMPLE_RNN, 1, reversed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_reads_only_its_own_group),
        cmocka_unit_test(uneven_groups_are_refused),
        cmocka_unit_test(normalisation_is_accurate_far_from_zero),
        cmocka_unit_test(a_transposed_convolution_scatters_its_kernel),
        cmocka_unit_test(recurrent_cells_follow_their_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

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
    const double mean = sum / count;
    return (x[cell] - mean) / sqrt(squares / count - mean * mean + how.epsilon);
}

/* Around 100, a float32 mean of squares less the squared mean would be wrong by 1e-3. */
static void normalisation_is_accurate_far_from_zero(void **state)
{
    (void)state;
    float *x = floats(&(test_random){1}, ROWS * CHANNELS);
    for (int i = 0; i < ROWS * CHANNELS; i++)
        x[i] += 100;
    for (int axes = 1; axes <= 3; axes++) {
        const clift_normalisation how = {axes & 1, axes & 2, 0.01f, false};
        clift_graph graph = {0};
        const clift_value input = clift_build_input(&graph, (clift_shape){ROWS, 1, 1, CHANNELS});
        const float *y = result_of(&graph, clift_build_normalise(&graph, input, how), x);
        for (int i = 0; i < ROWS * CHANNELS; i++)
            assert_below(fabs(y[i] - normalised(x, i, how)), 3e-5, "a normalised value's error");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_reads_only_its_own_group),
        cmocka_unit_test(uneven_groups_are_refused),
        cmocka_unit_test(normalisation_is_accurate_far_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Masks and poles: DeepSHAP stays finite and adds up, and mutagenesis takes whole passes. */
#include <float.h>
#include <math.h>

#include "graph/build.h"
#include "support/evaluate.h"
#include "support/testing.h"

enum { LENGTH = 12, SYMBOLS = 4 };

static const uint8_t sample[LENGTH] = {0, 1, 2, 3, 3, 2, 1, 0, 1, 1, 2, 2},
                     reference[LENGTH] = {0, 3, 0, 0, 1, 1, 1, 2, 3, 1, 0, 2};
static const float kernel[SYMBOLS] = {0.5f, -1, 2, 0.25f};
static const float place[LENGTH] = {1, -2, 3, 0.5f, 2, -1, 1, 4, -3, 2, 1, -1};

static clift_value constant(clift_graph *graph, const float *values, int rows)
{
    return clift_build_constant(graph, (clift_shape){rows, 1, 1, 1}, values);
}

static clift_value weigh_bases(clift_graph *graph)
{
    const clift_value x = clift_build_input(graph, (clift_shape){LENGTH, 1, 1, SYMBOLS});
    return clift_build_conv(graph, x,
                            (clift_conv){CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, 1, .weights = kernel});
}

/* Every A is masked. The two sequences share only the first. */
static clift_value masked(clift_graph *graph, const float *mask)
{
    const clift_value x = weigh_bases(graph);
    const clift_value is_a =
        clift_build_channels(graph, graph->inputs[0].value, (clift_span){0, 1});
    return clift_build_select(graph, is_a, constant(graph, mask, 1), x);
}

static clift_value apply(clift_graph *graph, clift_value x, clift_activation_kind kind, float alpha)
{
    return clift_build_activation(graph, x, (clift_activation){kind, .alpha = alpha});
}

static clift_value softmax_of_rows(clift_graph *graph, clift_value x)
{
    x = clift_build_reshape(graph, x, 1, LENGTH);
    x = clift_build_softmax(graph, x, (clift_softmax){CLIFT_CHANNELS, false});
    return clift_build_reshape(graph, x, LENGTH, 1);
}

static float predict(const clift_graph *network, const uint8_t *symbols)
{
    float one_hot[LENGTH][SYMBOLS] = {0};
    for (int i = 0; i < LENGTH; i++)
        one_hot[i][symbols[i]] = 1;
    return *evaluate_graph(network, (const void *[]){one_hot})[0];
}

static bool is_local(const clift_graph *network)
{
    bool local;
    clift_error err;
    assert_ok(clift_check_locality(network, 0, &local, &err), &err);
    return local;
}

/* Ends the network with a weighted sum of y, and releases it. */
static void check_network(clift_graph *graph, clift_value y)
{
    const clift_target target = {CLIFT_TARGET_SUM, 0, {0, 1}, {0, 1}, 0};
    const clift_request request = {.targets = &target, .target_count = 1, .references = 1};
    clift_graph program;
    clift_error err;

    y = clift_build_multiply(graph, y, constant(graph, place, LENGTH));
    clift_build_output(graph, clift_build_sum(graph, y, (clift_shape){1, 1, 1, 1}, 1));
    assert_ok(clift_derive_deepshap(graph, &request, &program, &err), &err);
    float **results = evaluate_stages(
        &program, with_target_weights(&program, &request, (const void *[]){sample, reference}, 1),
        1);
    const float change = predict(graph, sample) - predict(graph, reference);
    float sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += results[1][i * (SYMBOLS + 1) + sample[i]];

    assert_true(*results[0] == predict(graph, sample));
    assert_true(fabsf(change) > 1e-2);
    assert_below(fabsf(sum - change), 1e-5, "the gap");
    assert_false(is_local(graph));
    clift_graph_release(&program);
    clift_graph_release(graph);
}

static void masks_that_differ_add_up(void **state)
{
    (void)state;
    static const float masks[] = {-INFINITY, -FLT_MAX, -1e9f, -1e4f};
    clift_graph graph = {0};
    for (const float *mask = masks; mask < masks + CLIFT_COUNT(masks); mask++) {
        check_network(&graph, softmax_of_rows(&graph, masked(&graph, mask)));
        check_network(&graph, apply(&graph, masked(&graph, mask), CLIFT_EXP, 0));
        check_network(&graph, apply(&graph, masked(&graph, mask), CLIFT_SIGMOID, 0));
    }
}

static void a_constant_infinity_has_a_slope(void **state)
{
    (void)state;
    static const float mask[LENGTH] = {0, -INFINITY, 0, -INFINITY};
    clift_graph graph = {0};
    const clift_value x = weigh_bases(&graph);
    const clift_value sum = clift_build_add(&graph, x, constant(&graph, mask, LENGTH));
    check_network(&graph, apply(&graph, sum, CLIFT_RELU, 0));
}

/* Both sequences have a C, which the ReLU makes 0, at positions 6 and 9. */
static void a_root_of_zero_has_a_slope(void **state)
{
    (void)state;
    clift_graph graph = {0};
    const clift_value x = apply(&graph, weigh_bases(&graph), CLIFT_RELU, 0);
    check_network(&graph, apply(&graph, x, CLIFT_POWER, 0.5f));
}

static void only_a_pole_that_mutations_reach_needs_whole_passes(void **state)
{
    (void)state;
    clift_graph graph = {0};
    const clift_value x = apply(&graph, weigh_bases(&graph), CLIFT_POWER, 2);
    apply(&graph, clift_build_input(&graph, (clift_shape){1, 1, 1, 1}), CLIFT_LOG, 0);
    const clift_value counts = apply(&graph, clift_build_mean(&graph, x), CLIFT_EXP, 0);
    apply(&graph, clift_build_add(&graph, counts, counts), CLIFT_LOG, 0);
    assert_true(is_local(&graph));
    apply(&graph, x, CLIFT_LOG, 1e-6f);
    assert_false(is_local(&graph));
    clift_graph_release(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_that_differ_add_up),
        cmocka_unit_test(a_constant_infinity_has_a_slope),
        cmocka_unit_test(a_root_of_zero_has_a_slope),
        cmocka_unit_test(only_a_pole_that_mutations_reach_needs_whole_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

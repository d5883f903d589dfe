/* Explaining a few tracks of a wide output computes those tracks alone, and gives the same scores.
 */
#include <math.h>

#include "graph/build.h"
#include "support/evaluate.h"
#include "support/testing.h"

enum { LENGTH = 12, SYMBOLS = 4, FILTERS = 8, TRACKS = 5000, TARGETS = 3 };

typedef enum { PLAIN, CONCATENATED, SOFTMAX } head_kind;

static clift_value layer(clift_graph *graph, test_random *random, clift_value x, int filters)
{
    const size_t count = (size_t)(clift_graph_shape(graph, x).channels + 1) * filters;
    float *weights = clift_graph_floats(graph, count);
    random_floats(random, weights, count, 1);
    const clift_conv dense = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, filters, weights,
                              .bias = weights + count - filters};
    return clift_build_activation(graph, clift_build_conv(graph, x, dense),
                                  (clift_activation){.kind = CLIFT_SOFTPLUS});
}

/* The second output is as wide, and no target reads it. */
static void build_network(clift_graph *graph, head_kind kind)
{
    test_random random = {9};
    const clift_value x = layer(
        graph, &random, clift_build_input(graph, (clift_shape){LENGTH, 1, 1, SYMBOLS}), FILTERS);
    clift_value tracks = layer(graph, &random, x, kind == CONCATENATED ? TRACKS / 2 : TRACKS);

    if (kind == CONCATENATED)
        tracks = clift_build_concatenate(graph, tracks, layer(graph, &random, x, TRACKS / 2),
                                         CLIFT_CHANNELS);
    float *scale = clift_graph_floats(graph, 2 * (size_t)TRACKS);
    random_floats(&random, scale, 2 * (size_t)TRACKS, 1);
    tracks = clift_build_affine(graph, tracks, scale, scale + TRACKS);
    clift_build_output(
        graph, kind == SOFTMAX
                   ? clift_build_softmax(graph, tracks, (clift_softmax){CLIFT_CHANNELS, true})
                   : tracks);
    clift_build_output(graph, layer(graph, &random, x, TRACKS));
}

static float *predict(const clift_graph *network, const uint8_t *symbols)
{
    float one_hot[LENGTH][SYMBOLS] = {0};
    for (int i = 0; i < LENGTH; i++)
        one_hot[i][symbols[i]] = 1;
    return evaluate_graph(network, (const void *[]){one_hot})[0];
}

/* @return the program's cost, in passes of the whole network. */
static double check_scores(head_kind kind, const int tracks[TARGETS])
{
    static const uint8_t sample[LENGTH] = {0, 1, 2, 3, 3, 2, 1, 0, 1, 1, 2, 2},
                         reference[LENGTH] = {3, 3, 0, 0, 1, 1};
    clift_target targets[TARGETS];
    clift_graph network = {0}, program;
    clift_error err;

    for (int t = 0; t < TARGETS; t++)
        targets[t] =
            (clift_target){CLIFT_TARGET_SUM, 0, {t + 1, t + 2}, {tracks[t], tracks[t] + 1}, 0};
    const clift_request request = {
        .outputs = (bool[2]){false}, .targets = targets, .target_count = TARGETS, .references = 1};
    build_network(&network, kind);
    assert_ok(clift_derive_deepshap(&network, &request, &program, &err), &err);

    const void **inputs =
        with_target_weights(&program, &request, (const void *[]){sample, reference}, 1);
    const int port = clift_find_port(program.outputs, program.output_count, CLIFT_PORT_SCORES, 0);
    const float *scores = evaluate_stages(&program, inputs, 1)[port];
    const float *x = predict(&network, sample), *r = predict(&network, reference);
    for (int t = 0; t < TARGETS; t++) {
        const int cell = (t + 1) * TRACKS + tracks[t];
        double sum = 0;
        for (int i = 0; i < LENGTH; i++)
            sum += scores[(i * TARGETS + t) * (SYMBOLS + 1) + sample[i]];
        assert_true(fabsf(x[cell] - r[cell]) > 1e-3);
        assert_below(fabs(sum - (x[cell] - r[cell])), 1e-5, text("the gap of track %d", tracks[t]));
    }
    const double cost = clift_graph_flops(&program) / clift_graph_flops(&network);
    clift_graph_release(&program);
    clift_graph_release(&network);
    return cost;
}

static void unread_tracks_and_outputs_are_not_computed(void **state)
{
    (void)state;
    assert_below(check_scores(PLAIN, (int[]){4999, 7, 2600}), 0.01, "the cost");
    assert_below(check_scores(CONCATENATED, (int[]){4999, 7, 2500}), 0.01, "the cost");
    assert_below(check_scores(CONCATENATED, (int[]){2600, 2601, 2600}), 0.01, "the cost");
}

static void a_softmax_keeps_all_its_tracks(void **state)
{
    (void)state;
    assert_true(check_scores(SOFTMAX, (int[]){4999, 7, 2600}) > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unread_tracks_and_outputs_are_not_computed),
        cmocka_unit_test(a_softmax_keeps_all_its_tracks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

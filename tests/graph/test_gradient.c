/* Derived gradients against finite differences of the untouched network. */
#include <math.h>

#include "graph/build.h"
#include "graph/op.h"
#include "support/evaluate.h"
#include "support/random_network.h"

enum { NETWORKS = 40, SYMBOLS = 4 };

static double value_along(const random_network *network, int number, const float *start,
                          const float *direction, float step)
{
    const clift_target *target = &network->targets[number];
    float *x = allocate(network->length * SYMBOLS, sizeof *x);
    for (int i = 0; i < network->length * SYMBOLS; i++)
        x[i] = start[i] + step * direction[i];

    const int width = network->graph.outputs[target->output].shape.channels;
    const float *y = evaluate_graph(
        &network->graph, (const void *[]){x, network->inputs[CONTROL_PORT]})[target->output];
    double sum = 0;
    for (int row = target->rows.begin; row < target->rows.end; row++)
        for (int c = target->channels.begin; c < target->channels.end; c++)
            sum += y[row * width + c];
    return sum;
}

/* A long step may cross a kink on either side, and a short one is lost in rounding, so the best
 * difference counts. The first target is a softmax, whose gradient is not that of any value. */
static void check_network(network_kind kind, int seed)
{
    random_network network;
    test_random random = {seed + 1};
    clift_graph program;
    clift_error err;

    make_random_network(&network, kind, seed, true);
    const int cells = network.length * SYMBOLS;
    float *x = blurred_sequences(&network), *direction = allocate(cells, sizeof *direction);
    for (int i = 0; i < cells; i += SYMBOLS)
        random_floats(&random, direction + i + 1, SYMBOLS - 1, 1);
    assert_ok(clift_derive_gradient(&network.graph, &network.request, &program, &err), &err);
    const void *inputs[] = {x, network.inputs[CONTROL_PORT]};
    const int port = clift_find_port(program.outputs, program.output_count, CLIFT_PORT_SCORES, 0);
    const float *gradient =
        evaluate_graph(&program, with_target_weights(&program, &network.request, inputs, 1))[port];

    for (int t = 1; t < NETWORK_TARGETS; t++) {
        double slope = 0, squares = 0, error = INFINITY;
        for (int i = 0; i < cells; i++) {
            const double term =
                gradient[(i / SYMBOLS * NETWORK_TARGETS + t) * SYMBOLS + i % SYMBOLS] *
                direction[i];
            slope += term;
            squares += term * term;
        }
        const double here = value_along(&network, t, x, direction, 0);
        for (int power = 6; power <= 14; power++) {
            const float step = ldexpf(1, -power);
            const double after = (value_along(&network, t, x, direction, step) - here) / step;
            const double before = (here - value_along(&network, t, x, direction, -step)) / step;
            error = fmin(error, fabs(slope - (after + before) / 2));
            error = fmin(error, fmin(fabs(slope - after), fabs(slope - before)));
        }
        assert_below(error, 1e-2 * sqrt(squares) + 1e-4,
                     text("the error of target %d in network %d", t, seed));
    }
    clift_graph_release(&program);
    clift_graph_release(&network.graph);
}

static void gradients_are_the_slopes_of_random_networks(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS; seed++) {
        check_network(NETWORK_1D, seed);
        check_network(NETWORK_2D, seed);
        check_network(NETWORK_MIXED, seed);
    }
}

static void an_op_without_a_gradient_is_named(void **state)
{
    (void)state;
    static const float table[2] = {1, 2};
    const clift_target target = {CLIFT_TARGET_SUM, 0, {0, 1}, {0, 1}, 0};
    clift_graph network = {0}, program;
    clift_error err;

    const clift_value x = clift_build_input(&network, (clift_shape){3, 1, 1, SYMBOLS});
    const clift_value ids = clift_build_channels(&network, x, (clift_span){0, 1});
    clift_build_output(&network,
                       clift_graph_append(&network, (clift_node){.op = &clift_op_embedding,
                                                                 .inputs = {ids},
                                                                 .shape.channels = 1,
                                                                 .params.entries = 2,
                                                                 .weights.data = table}));
    assert_ok(clift_graph_status(&network, &err), &err);
    const clift_request request = {.targets = &target, .target_count = 1};
    assert_int_equal(clift_derive_gradient(&network, &request, &program, &err), CLIFT_EINVAL);
    assert_contains(err.message, "no rule for the model's embedding");
    clift_graph_release(&program);
    clift_graph_release(&network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_are_the_slopes_of_random_networks),
        cmocka_unit_test(an_op_without_a_gradient_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

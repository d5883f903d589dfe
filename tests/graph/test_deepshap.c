/* Derived programs against the untouched network, evaluated by the scalar definitions. */
#include <math.h>

#include "graph/build.h"
#include "support/evaluate.h"
#include "support/random_network.h"

enum { NETWORKS = 150, SYMBOLS = 4 };

static float **run_network(const random_network *network, const uint8_t *symbols,
                           const float *control)
{
    float *one_hot = allocate(network->length * SYMBOLS, sizeof *one_hot);
    for (int i = 0; i < network->length * SYMBOLS; i++)
        one_hot[i] = symbols[i / SYMBOLS] == i % SYMBOLS;
    return evaluate_graph(&network->graph, (const void *[]){one_hot, control});
}

static int centre(const float *logits, clift_shape shape, clift_span channels, double *centred,
                  double *softmax)
{
    int count = 0;
    double mean = 0, total = 0;
    for (int row = 0; row < shape.rows; row++)
        for (int c = channels.begin; c < channels.end; c++)
            mean += centred[count++] = logits[row * shape.channels + c];
    for (int i = 0; i < count; i++)
        total += softmax[i] = exp(centred[i] -= mean / count);
    for (int i = 0; i < count; i++)
        softmax[i] /= total;
    return count;
}

static double profile_change(clift_shap_rule rule, const float *x, const float *r,
                             clift_shape shape, clift_span channels)
{
    const int cells = clift_cells(shape);
    double *u_x = allocate(4 * cells, sizeof *u_x), *u_r = u_x + cells;
    double *p_x = u_r + cells, *p_r = p_x + cells, change = 0;
    centre(x, shape, channels, u_x, p_x);
    for (int i = centre(r, shape, channels, u_r, p_r) - 1; i >= 0; i--)
        change += rule == CLIFT_SHAP_RULE_BPNET ? (p_x[i] + p_r[i]) / 2 * (u_x[i] - u_r[i])
                                                : p_x[i] * u_x[i] - p_r[i] * u_r[i];
    return change;
}

static double target_change(const random_network *network, const clift_target *target,
                            float **outputs_x, float **outputs_r)
{
    const clift_shap_rule rule = network->request.profile_rule;
    const clift_shape shape = network->graph.outputs[target->output].shape;
    const float *x = outputs_x[target->output], *r = outputs_r[target->output];
    double change = 0;
    if (target->kind == CLIFT_TARGET_SOFTMAX)
        return profile_change(rule, x, r, shape, target->channels);
    for (int c = target->channels.begin; c < target->channels.end; c++) {
        if (target->kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL)
            change += profile_change(rule, x, r, shape, (clift_span){c, c + 1});
        else
            for (int row = target->rows.begin; row < target->rows.end; row++)
                change += x[row * shape.channels + c] - r[row * shape.channels + c];
    }
    return change;
}

/* @return the sum of the sample's own symbols' scores, and in *magnitude of their sizes. */
static double sum_scores(const random_network *network, const float *scores, int target,
                         double *magnitude)
{
    const uint8_t *symbols = network->inputs[SEQUENCE_PORT];
    double sum = 0;
    *magnitude = 0;
    for (int i = 0; i < network->length; i++) {
        const float score = scores[(i * NETWORK_TARGETS + target) * (SYMBOLS + 1) + symbols[i]];
        sum += score;
        *magnitude += fabsf(score);
    }
    return sum;
}

/* With the same control as the references', the scores explain the whole change. With any
 * other, they explain what the program says is left. */
static void check_network(network_kind kind, int seed, bool with_control, clift_shap_rule rule)
{
    static const float zeros[2];
    random_network network;
    clift_graph program;
    clift_error err;

    make_random_network(&network, kind, seed, true);
    const bool shared = network.request.share_inputs = rule != CLIFT_SHAP_RULE_BPNET;
    network.request.profile_rule = rule;
    const bool explains_all = shared || !with_control;
    const uint8_t *references = network.inputs[REFERENCE_PORT];
    const void *inputs[] = {network.inputs[SEQUENCE_PORT],
                            with_control ? network.inputs[CONTROL_PORT] : zeros, references};
    assert_ok(clift_derive_deepshap(&network.graph, &network.request, &program, &err), &err);
    float **results = evaluate_stages(
        &program, with_target_weights(&program, &network.request, inputs, 1), NETWORK_REFERENCES);
    float **x = run_network(&network, inputs[SEQUENCE_PORT], inputs[CONTROL_PORT]);

    for (int o = 0; o < 2; o++)
        assert_below(largest_error(results[o], x[o], clift_cells(program.outputs[o].shape)), 1e-4,
                     text("what the passes change in network %d", seed));
    double changes[NETWORK_TARGETS] = {0};
    for (int r = 0; explains_all && r < NETWORK_REFERENCES; r++) {
        float **reference =
            run_network(&network, references + r * network.length, inputs[CONTROL_PORT]);
        for (int t = 0; t < NETWORK_TARGETS; t++)
            changes[t] +=
                target_change(&network, &network.targets[t], x, reference) / NETWORK_REFERENCES;
    }
    for (int t = 0; t < NETWORK_TARGETS; t++) {
        double magnitude;
        const double sum = sum_scores(&network, results[2], t, &magnitude);
        const char *what = text("the gap of target %d in network %d", t, seed);
        assert_below(fabs(sum - results[3][t]), 1e-5 * (1 + magnitude), what);
        if (explains_all)
            assert_below(fabs(sum - changes[t]), 1e-5 * (1 + magnitude), what);
    }
    clift_graph_release(&program);
    clift_graph_release(&network.graph);
}

static void contributions_add_up_to_the_change(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS; seed++)
        check_network(NETWORK_1D, seed, false, CLIFT_SHAP_RULE_BPNET);
}

static void controls_take_their_own_share(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS / 3; seed++)
        check_network(NETWORK_1D, seed, true, CLIFT_SHAP_RULE_BPNET);
}

static void contributions_add_up_under_the_pytorch_tools_rules(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS / 5; seed++) {
        check_network(NETWORK_1D, seed, true, CLIFT_SHAP_RULE_CHERIMOYA);
        check_network(NETWORK_1D, seed, true, CLIFT_SHAP_RULE_BPNET_LITE);
    }
}

static void contributions_add_up_through_2d_layers(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS / 2; seed++)
        check_network(NETWORK_2D, seed, false, CLIFT_SHAP_RULE_BPNET);
}

static void contributions_add_up_through_attention_and_recurrence(void **state)
{
    (void)state;
    for (int seed = 0; seed < NETWORKS; seed++)
        check_network(NETWORK_MIXED, seed, false, CLIFT_SHAP_RULE_BPNET);
}

/* The head reads the last 3 of 5 columns, which are alike, and are numbered as rows. */
static void a_2d_head_is_explained(void **state)
{
    (void)state;
    random_network network;
    float *sums[2];
    make_random_network(&network, NETWORK_2D, 0, true);
    clift_build_output(&network.graph,
                       clift_build_repeat(&network.graph, network.graph.outputs[1].value,
                                          (clift_shape){1, 5, 1, 6}, 1));
    for (int is_2d = 0; is_2d < 2; is_2d++) {
        clift_graph program;
        clift_error err;
        if (is_2d)
            network.targets[1] = (clift_target){CLIFT_TARGET_SUM, 2, {2, 5}, {1, 6}, 0};
        assert_ok(clift_derive_deepshap(&network.graph, &network.request, &program, &err), &err);
        const void **inputs =
            with_target_weights(&program, &network.request, (const void *const *)network.inputs, 1);
        const int port =
            clift_find_port(program.outputs, program.output_count, CLIFT_PORT_EXPECTED_SUM, 0);
        sums[is_2d] = evaluate_stages(&program, inputs, NETWORK_REFERENCES)[port];
        clift_graph_release(&program);
    }
    assert_below(fabsf(sums[1][1] / sums[0][1] - 3), 1e-4, "the error of the ratio");
    clift_graph_release(&network.graph);
}

static void mutagenesis_of_2d_layers_is_refused(void **state)
{
    (void)state;
    random_network network;
    clift_graph program;
    clift_error err;

    make_random_network(&network, NETWORK_2D, 0, true);
    network.request.positions = (clift_span){0, 1};
    assert_int_equal(clift_derive_mutagenesis(&network.graph, &network.request, &program, &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, "needs a whole pass");
    clift_graph_release(&program);
    clift_graph_release(&network.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contributions_add_up_to_the_change),
        cmocka_unit_test(controls_take_their_own_share),
        cmocka_unit_test(contributions_add_up_under_the_pytorch_tools_rules),
        cmocka_unit_test(contributions_add_up_through_2d_layers),
        cmocka_unit_test(contributions_add_up_through_attention_and_recurrence),
        cmocka_unit_test(a_2d_head_is_explained),
        cmocka_unit_test(mutagenesis_of_2d_layers_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

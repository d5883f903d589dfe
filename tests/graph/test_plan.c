/* What passes and the planner save. That they keep results is tested on the back ends. */
#include <string.h>

#include "graph/backend.h"
#include "graph/build.h"
#include "graph/method.h"
#include "graph/op.h"
#include "support/testing.h"

enum { LENGTH = 400, FILTERS = 16, BLOCKS = 6, CROP = 50 };

static const float weights[3 * FILTERS * FILTERS];

static clift_value convolve(clift_graph *graph, clift_value x, int filters)
{
    return clift_build_conv(
        graph, x, (clift_conv){{3, 1, 1, {0, 0}}, CLIFT_NO_SLIDE, filters, .weights = weights});
}

/* BPNet's shape, with a batch normalisation after each convolution. */
static void build_network(clift_graph *graph)
{
    const clift_activation relu = {.kind = CLIFT_RELU};
    clift_value x =
        convolve(graph, clift_build_input(graph, (clift_shape){LENGTH, 1, 1, 4}), FILTERS);
    for (int block = 0; block < BLOCKS; block++) {
        clift_value branch = convolve(graph, clift_build_activation(graph, x, relu), FILTERS);
        branch = clift_build_affine(graph, branch, weights, weights);
        x = clift_build_add(graph, branch,
                            clift_build_pad(graph, x, (clift_padding){.rows = {-1, -1}}));
    }
    clift_build_output(graph, clift_build_pad(graph, convolve(graph, x, 2),
                                              (clift_padding){.rows = {-CROP, -CROP}}));
}

static int count_steps(const clift_plan *plan, clift_stage stage, const char *ops)
{
    int count = 0;
    for (const clift_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *names = "";
        for (int n = 0; n < step->count; n++)
            names = text("%s%s%s", names, n ? " " : "",
                         clift_op_name(plan->graph->nodes[step->values[n]].op));
        count += step->stage == stage && strcmp(names, ops) == 0;
    }
    return count;
}

static void prediction_is_fused_cropped_and_small(void **state)
{
    (void)state;
    clift_graph network = {0}, program;
    clift_plan plan;
    clift_error err;

    build_network(&network);
    assert_ok(clift_derive_prediction(&network, &(clift_request){0}, &program, &err), &err);
    assert_ok(clift_plan_make(&program, &plan, &err), &err);

    assert_int_equal(count_steps(&plan, CLIFT_STAGE_SAMPLE, "one_hot_conv activation"), 1);
    assert_int_equal(count_steps(&plan, CLIFT_STAGE_SAMPLE, "conv pad add activation"), BLOCKS - 1);
    assert_int_equal(plan.steps[0].rows.begin, CROP);
    assert_int_equal(plan.steps[0].rows.end, LENGTH - 2 - CROP);
    /* A step reads two tensors and writes two. */
    assert_true(plan.sample_bytes <=
                4 * (LENGTH * FILTERS * sizeof(float) + CLIFT_ARENA_ALIGNMENT));
    assert_int_equal(plan.reference_bytes, 0);

    clift_plan_release(&plan);
    clift_graph_release(&program);
    clift_graph_release(&network);
}

static void targets_share_one_pass_each_way(void **state)
{
    (void)state;
    const clift_span rows = {0, LENGTH - 2 * (BLOCKS + 2 + CROP)};
    const clift_target targets[] = {{CLIFT_TARGET_SUM, 0, rows, {0, 1}, 0},
                                    {CLIFT_TARGET_SOFTMAX, 0, rows, {0, 2}, 0}};
    clift_graph network = {0}, program;
    clift_plan plan;
    clift_error err;

    build_network(&network);
    assert_ok(clift_derive_deepshap(
                  &network,
                  &(clift_request){.targets = targets, .target_count = 2, .references = 20},
                  &program, &err),
              &err);
    assert_ok(clift_plan_make(&program, &plan, &err), &err);

    assert_int_equal(count_steps(&plan, CLIFT_STAGE_SAMPLE, "conv pad add activation"), BLOCKS - 1);
    assert_int_equal(count_steps(&plan, CLIFT_STAGE_REFERENCE, "conv pad add activation slopes"),
                     BLOCKS - 1);
    assert_int_equal(count_steps(&plan, CLIFT_STAGE_REFERENCE, "conv repeat multiply pad add"),
                     BLOCKS);

    clift_plan_release(&plan);
    clift_graph_release(&program);
    clift_graph_release(&network);
}

static clift_value dense(clift_graph *graph, clift_value x, int filters)
{
    return clift_build_conv(
        graph, x, (clift_conv){CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, filters, .weights = weights});
}

/* In a Cherimoya block, only the slopes of the hidden layer need to reach memory. */
static void a_hidden_layer_stays_within_its_chain(void **state)
{
    (void)state;
    enum { HIDDEN = 2 * FILTERS };
    const clift_target target = {CLIFT_TARGET_SUM, 0, {0, LENGTH}, {0, 1}, 0};
    clift_graph network = {0}, program;
    clift_plan plan;
    clift_error err;

    clift_value x =
        dense(&network, clift_build_input(&network, (clift_shape){LENGTH, 1, 1, 4}), FILTERS);
    for (int block = 0; block < BLOCKS; block++) {
        const clift_conv depthwise = {
            {3, 1, 2, {2, 2}}, CLIFT_NO_SLIDE, FILTERS, weights, .groups = FILTERS};
        clift_value y = clift_build_normalise(&network, clift_build_conv(&network, x, depthwise),
                                              (clift_normalisation){true, true, 1e-3f, false});
        y = clift_build_activation(&network, dense(&network, y, HIDDEN),
                                   (clift_activation){.kind = CLIFT_GELU_TANH});
        x = clift_build_add(&network, x, dense(&network, y, FILTERS));
    }
    clift_build_output(&network, x);
    assert_ok(clift_derive_deepshap(
                  &network,
                  &(clift_request){.targets = &target, .target_count = 1, .references = 2},
                  &program, &err),
              &err);
    assert_ok(clift_plan_make(&program, &plan, &err), &err);

    int stored = 0, in_chain = 0;
    for (clift_value value = 0; value < program.count; value++)
        if (program.nodes[value].shape.channels == HIDDEN && plan.places[value].per_reference) {
            stored += plan.places[value].bytes && !plan.places[value].in_chain;
            in_chain += plan.places[value].in_chain;
        }
    assert_int_equal(stored, BLOCKS);
    /* Forward and back, except that the last block turns round within one step. */
    assert_int_equal(in_chain, 2 * BLOCKS - 1);

    clift_plan_release(&plan);
    clift_graph_release(&program);
    clift_graph_release(&network);
}

/* The input must then last as long as the reshape's result does. */
static void a_reshape_shares_its_inputs_place(void **state)
{
    (void)state;
    clift_graph graph = {0};
    clift_plan plan;
    clift_error err;

    const clift_value x = clift_build_input(&graph, (clift_shape){LENGTH, 1, 1, FILTERS});
    const clift_value pairs = clift_build_reshape(&graph, x, LENGTH / 2, 2 * FILTERS);
    const clift_value y = dense(&graph, pairs, 1);
    clift_build_output(&graph, y);
    assert_ok(clift_plan_make(&graph, &plan, &err), &err);

    assert_true(clift_span_empty(plan.steps[0].rows));
    assert_int_equal(plan.places[pairs].offset, plan.places[x].offset);
    assert_int_equal(plan.places[y].offset, plan.places[x].bytes);
    clift_plan_release(&plan);
    clift_graph_release(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prediction_is_fused_cropped_and_small),
        cmocka_unit_test(targets_share_one_pass_each_way),
        cmocka_unit_test(a_hidden_layer_stays_within_its_chain),
        cmocka_unit_test(a_reshape_shares_its_inputs_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

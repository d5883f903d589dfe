#include <float.h>
#include <math.h>

#include "cpu/isas.h"
#include "graph/build.h"
#include "graph/op.h"
#include "support/conformance.h"
#include "support/evaluate.h"

static void op_table(clift_device *device)
{
    check_op_table(device, 48);
}

static void random_networks(clift_device *device)
{
    check_random_networks(device, 40);
}

static void random_mutations(clift_device *device)
{
    check_random_mutations(device, 60);
}

static void conv_steps(clift_device *device)
{
    check_conv_steps(device, 200);
}

static void every_convolution_method_matches(void **state)
{
    (void)state;
    on_every_isa(1, conv_steps);
}

static void every_kernel_matches_its_definition(void **state)
{
    (void)state;
    on_every_isa(1, op_table);
}

static void fused_steps_match_the_definitions(void **state)
{
    (void)state;
    on_every_isa(1, random_networks);
}

static void mutations_match_whole_passes(void **state)
{
    (void)state;
    on_every_isa(1, random_mutations);
}

/* With twice as many threads as samples, every queue has a team. */
static void shared_steps_match_the_definitions(void **state)
{
    (void)state;
    on_every_isa(6, random_networks);
}

/* The reference is from 1e-7 to 100 away, and masks hide logits from one side or both. */
static void softmax_extremes(clift_device *device)
{
    enum { LINES = 20, CELLS = 37 };
    const clift_shape shape = {1, 1, 1, CELLS};
    test_random random = {1};
    for (int line = 0; line < LINES; line++) {
        float m[CELLS], x[CELLS], r[CELLS];
        random_floats(&random, m, CELLS, 1);
        random_floats(&random, x, CELLS, 4);
        random_floats(&random, r, CELLS, powf(10, (float)(line % 10 - 7)));
        for (int i = 0; i < CELLS; i++)
            r[i] += x[i];
        x[3] = r[3] = x[5] = -INFINITY;
        x[20] = r[20] = r[36] = -FLT_MAX;

        clift_graph graph = {0};
        clift_node node = {&clift_op_softmax_backward,
                           .params.softmax = {CLIFT_CHANNELS, line >= 10}};
        for (int i = 0; i < node.op->arity; i++)
            node.inputs[i] = clift_build_input(&graph, shape);
        clift_build_output(&graph, clift_graph_append(&graph, node));
        check_program(device, &graph, (void *[]){m, x, r}, (clift_workload){.samples = 1}, 2e-6,
                      text("softmax's multipliers on line %d", line));
        clift_graph_release(&graph);
    }
}

/* A likely class's logarithm is tiny, and would be lost in a sum with 1. */
static void small_log_probability(clift_device *device)
{
    clift_graph graph = {0};
    const clift_value x = clift_build_input(&graph, (clift_shape){9, 1, 1, 3});
    const clift_value y = clift_build_softmax(&graph, x, (clift_softmax){CLIFT_CHANNELS, true});
    clift_build_output(&graph, clift_build_channels(&graph, y, (clift_span){0, 1}));
    for (int gap = 10; gap <= 40; gap += 10) {
        float logits[9][3] = {0};
        for (int row = 0; row < 9; row++)
            logits[row][0] = (float)gap;
        const float *defined = evaluate_graph(&graph, (const void *[]){logits})[0];
        assert_below(fabs(*defined / -log1p(2 * exp(-gap)) - 1), 1e-6, "the definition's error");
        check_program(device, &graph, (void *[]){logits}, (clift_workload){.samples = 1}, 1e-6,
                      "a small log probability");
    }
    clift_graph_release(&graph);
}

static void softmax_keeps_its_digits(void **state)
{
    (void)state;
    on_every_isa(1, softmax_extremes);
    on_every_isa(1, small_log_probability);
}

static void an_unknown_isa_is_refused(void **state)
{
    (void)state;
    clift_device *device;
    clift_error err;
    assert_int_equal(clift_cpu_open(1, "avx9", &device, &err), CLIFT_EINVAL);
    assert_contains(err.message, "CLIFT_CPU is \"avx9\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_matches_its_definition),
        cmocka_unit_test(every_convolution_method_matches),
        cmocka_unit_test(fused_steps_match_the_definitions),
        cmocka_unit_test(mutations_match_whole_passes),
        cmocka_unit_test(shared_steps_match_the_definitions),
        cmocka_unit_test(softmax_keeps_its_digits),
        cmocka_unit_test(an_unknown_isa_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

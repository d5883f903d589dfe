#include <stdlib.h>
#include <string.h>

#include "cpu/isas.h"
#include "cpu/lead.h"
#include "cpu/memory.h"
#include "support/conformance.h"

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

enum { RUN_ROWS = 131, RUN_WIDTH = 67, RUN_TAPS = 3 };

static void keep_rows(void *y, int sample, clift_span rows, const float *values)
{
    (void)sample;
    memcpy((float *)y + rows.begin * RUN_WIDTH, values,
           (rows.end - rows.begin) * RUN_WIDTH * sizeof *values);
}

/* As in a run of one base, where a max pool must find the first cell to be as large as any. */
static void equal_windows_give_equal_bits(void **state)
{
    static float x[RUN_ROWS + RUN_TAPS - 1][RUN_WIDTH], y[RUN_ROWS][RUN_WIDTH];
    static float weights[RUN_TAPS * RUN_WIDTH * RUN_WIDTH], bias[RUN_WIDTH];
    const clift_node node = {
        &clift_op_conv, .shape = {RUN_ROWS, 1, 1, RUN_WIDTH},
        .params.window = {{.taps = RUN_TAPS, .stride = 1, .dilation = 1}, CLIFT_NO_SLIDE},
        .weights.data = weights, .bias.data = bias};
    clift_lead_task task = {
        .node = &node, .in = {{CLIFT_COUNT(x), 1, 1, RUN_WIDTH}}, .keeps_ties = true, .threads = 1};
    test_random random = {1};
    (void)state;
    random_floats(&random, weights, CLIFT_COUNT(weights), 1);
    random_floats(&random, bias, RUN_WIDTH, 1);
    for (size_t row = 0; row < CLIFT_COUNT(x); row++)
        random_floats(&(test_random){2}, x[row], RUN_WIDTH, 1);

    for (int i = 0; clift_cpu_isa_name(i); i++) {
        void *conv;
        size_t floats;
        clift_error err;
        assert_ok(clift_cpu_isa_find(clift_cpu_isa_name(i), &task.isa, &err), &err);
        assert_ok(clift_cpu_conv_lead.prepare(&task, &conv, &floats, &err), &err);
        float *scratch = clift_cpu_allocate(floats * sizeof *scratch);
        memset(y, 0, sizeof y);
        clift_cpu_conv_lead.run(conv, &(clift_lead_work){.in = {(const float *)x},
                                                         .samples = 1,
                                                         .rows = {0, RUN_ROWS},
                                                         .slice = {0, 1},
                                                         .scratch = scratch,
                                                         .emit = keep_rows,
                                                         .context = y});
        free(scratch);
        clift_cpu_conv_lead.release(conv);
        assert_true(y[0][0] != 0);
        for (int row = 1; row < RUN_ROWS; row++)
            assert_memory_equal(y[row], y[0], sizeof y[0]);
    }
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
        cmocka_unit_test(equal_windows_give_equal_bits),
        cmocka_unit_test(an_unknown_isa_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

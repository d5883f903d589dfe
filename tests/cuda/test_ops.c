/* Ops against their definitions: the table of cases, and the sizes and values that it lacks. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "gpu.h"
#include "graph/build.h"
#include "graph/executor.h"
#include "graph/ops/recurrent_math.h"
#include "support/conformance.h"
#include "support/evaluate.h"

static void op_table(clift_device *device)
{
    check_op_table(device, 30);
    check_conv_steps(device, 60);
}

static void every_op_meets_its_definition(void **state)
{
    (void)state;
    in_both_precisions(op_table);
}

static void random_networks(clift_device *device)
{
    check_random_networks(device, 30);
    check_random_mutations(device, 30);
}

static void random_networks_meet_their_definitions(void **state)
{
    (void)state;
    in_both_precisions(random_networks);
}

static void convolutions_that_cudnn_refuses_still_run(void **state)
{
    (void)state;
    static const char *const refusals[] = {"2", "3"}; /* the faster algorithm, then both */
    if (gpu_is_real())
        skip();
    for (size_t i = 0; i < CLIFT_COUNT(refusals); i++) {
        setenv("CLIFT_SIM_REFUSALS", refusals[i], 1);
        clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
        check_op_cases(device, &clift_op_conv, 40);
        clift_device_close(device);
    }
    unsetenv("CLIFT_SIM_REFUSALS");
}

/* A graph under construction, with random values for its inputs. */
typedef struct {
    clift_graph graph;
    test_random random;
    int samples;
    float *inputs[4];
} trial;

static float *floats(trial *t, size_t count, float scale)
{
    float *values = allocate(count, sizeof *values);
    random_floats(&t->random, values, count, scale);
    return values;
}

static clift_value input(trial *t, clift_shape shape, float scale)
{
    t->inputs[t->graph.input_count] = floats(t, (size_t)t->samples * clift_cells(shape), scale);
    return clift_build_input(&t->graph, shape);
}

static void finish(trial *t, clift_device *device, const char *what)
{
    check_program(device, &t->graph, (void *const *)t->inputs,
                  (clift_workload){.samples = t->samples}, 1e-5, what);
    clift_graph_release(&t->graph);
}

/* As attention masks do, in either of their ways. The first line is masked from end to end. */
static void mask(float *logits, clift_shape shape, clift_axis axis)
{
    CLIFT_EACH_CELL (at, shape, ((clift_span){0, shape.rows})) {
        const int place = axis == CLIFT_COLUMNS ? at.column : at.channel;
        if (at.row == 0 && at.column + at.channel == place)
            *logits = -FLT_MAX;
        else if (place % 3 == 1)
            *logits = at.row % 2 ? -INFINITY : -FLT_MAX;
        logits++;
    }
}

static void softmax_takes_long_and_masked_lines(void **state)
{
    (void)state;
    static const struct {
        clift_shape shape;
        clift_axis axis;
    } cases[] = {{{300, 1, 1, 2}, CLIFT_CHANNELS},  {{5, 1, 2, 600}, CLIFT_CHANNELS},
                 {{3, 1, 1, 1536}, CLIFT_CHANNELS}, {{2, 1, 2, 8193}, CLIFT_CHANNELS},
                 {{3, 2, 2, 150}, CLIFT_COLUMNS},   {{2, 8192, 1, 1}, CLIFT_COLUMNS},
                 {{3, 300, 2, 3}, CLIFT_COLUMNS},   {{2, 130, 1, 40}, CLIFT_COLUMNS}};
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    for (size_t i = 0; i < 2 * CLIFT_COUNT(cases); i++) {
        const clift_softmax how = {cases[i / 2].axis, false};
        clift_shape shape = cases[i / 2].shape;
        trial t = {.random = {i + 1}, .samples = 1};
        const clift_value m = input(&t, shape, 1);
        shape.targets = 1;
        const clift_value x = input(&t, shape, 8), r = input(&t, shape, 8);
        for (int port = 1; i % 2 && port <= 2; port++)
            mask(t.inputs[port], shape, how.axis);
        clift_build_output(&t.graph, clift_build_softmax(&t.graph, x, how));
        clift_build_output(
            &t.graph, clift_graph_append(&t.graph, (clift_node){.op = &clift_op_softmax_backward,
                                                                .inputs = {m, x, r},
                                                                .params.softmax = how}));
        finish(&t, device, text("softmax %zu", i));
    }
    clift_device_close(device);
}

/* Each output is only the logarithm of the nearly certain class, which is just below zero. */
static void log_softmax_keeps_tiny_results(void **state)
{
    (void)state;
    enum { ROWS = 9, CLASSES = 5 };
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    trial t = {.random = {1}, .samples = 1};
    const clift_value x = input(&t, (clift_shape){ROWS, 1, 1, CLASSES}, 1);
    for (int row = 0; row < ROWS; row++)
        t.inputs[0][row * CLASSES] = 20;
    const clift_value y = clift_build_softmax(&t.graph, x, (clift_softmax){CLIFT_CHANNELS, true});
    clift_build_output(&t.graph, clift_build_channels(&t.graph, y, (clift_span){0, 1}));
    finish(&t, device, "a log softmax");
    clift_device_close(device);
}

static void sums_take_long_pixels(void **state)
{
    (void)state;
    static const int widths[] = {768, 8192, 8193};
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    for (size_t i = 0; i < CLIFT_COUNT(widths); i++) {
        trial t = {.random = {i + 1}, .samples = 1};
        const clift_value x = input(&t, (clift_shape){5, 1, 2, widths[i]}, 1);
        clift_build_output(&t.graph, clift_build_sum(&t.graph, x, (clift_shape){5, 1, 2, 1}, 0.5f));
        finish(&t, device, text("sums of %d", widths[i]));
    }
    clift_device_close(device);
}

/* Two heads from the middle of 24 channels, and back again with gaps. Only the first case keeps
 * quads whole. */
static void copies_may_or_may_not_keep_quads(void **state)
{
    (void)state;
    enum { ROWS = 5, CHANNELS = 24 };
    static const struct {
        int first, width, step;
    } cases[] = {{4, 8, 8}, {2, 8, 8}, {4, 6, 8}, {4, 8, 10}};
    const clift_shape shape = {ROWS, 1, 2, CHANNELS};
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const int first = cases[i].first, width = cases[i].width;
        const clift_strides strides = {
            first, 0, 3, {{2, cases[i].step, ROWS * 8}, {ROWS, CHANNELS, 8}, {width, 1, 1}}};
        trial t = {.random = {i + 1}, .samples = 2};
        const clift_value x = input(&t, shape, 1);
        const clift_value heads =
            clift_build_rearrange(&t.graph, x, (clift_shape){2 * ROWS, 1, 1, 8}, strides);
        clift_build_output(&t.graph, heads);
        clift_build_output(&t.graph, clift_build_rearrange(&t.graph, heads, shape,
                                                           clift_reverse_strides(strides)));
        const clift_value slice =
            clift_build_channels(&t.graph, x, (clift_span){first, first + width});
        clift_build_output(&t.graph, clift_build_concatenate(&t.graph, slice, x, CLIFT_CHANNELS));
        finish(&t, device, text("copies %zu", i));
    }
    clift_device_close(device);
}

/* 261 units take two rounds, and the second is short. Five samples leave a block part empty. */
static void recurrent_layers_may_outgrow_a_block(void **state)
{
    (void)state;
    enum { UNITS = 261, ROWS = 3 };
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    for (clift_cell_kind kind = CLIFT_LSTM; kind <= CLIFT_SIMPLE_RNN; kind++) {
        const int gates = clift_gate_count(kind);
        trial t = {.random = {kind + 1}, .samples = 5};
        const clift_recurrent_layer layer = {
            {kind, kind % 2, {.kind = CLIFT_SIGMOID}, {.kind = CLIFT_TANH}},
            UNITS,
            floats(&t, (size_t)UNITS * gates * UNITS, 0.1f),
            floats(&t, UNITS, 1)};
        const clift_value added = input(&t, (clift_shape){ROWS, 1, 1, gates * UNITS}, 1);
        const clift_value initial = input(&t, (clift_shape){1, 1, 1, 2 * UNITS}, 1);
        const clift_value y = clift_build_recurrent(&t.graph, added, initial, layer);
        const clift_value m = input(&t, clift_graph_shape(&t.graph, y), 1);
        const clift_value y_r = input(&t, clift_graph_shape(&t.graph, y), 1);
        clift_build_output(&t.graph, y);
        clift_build_output(
            &t.graph,
            clift_graph_append(&t.graph, (clift_node){.op = &clift_op_recurrent_backward,
                                                      .inputs = {m, y, y_r},
                                                      .params.recurrence = layer.recurrence,
                                                      .weights.data = layer.weights}));
        finish(&t, device, text("cells of kind %d", kind));
    }
    clift_device_close(device);
}

/* The last exponent has no shortcut. References are far from their inputs, near them, or equal. */
static void powers_and_their_slopes(void **state)
{
    (void)state;
    static const float exponents[] = {0.5f, -0.5f, -1, 2, 3, 1.7f}, gaps[] = {1, 1e-5f, 0};
    const clift_shape shape = {30, 1, 1, 3};
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    for (size_t i = 0; i < CLIFT_COUNT(exponents); i++) {
        const clift_activation f = {.kind = CLIFT_POWER, .alpha = exponents[i]};
        trial t = {.random = {i + 1}, .samples = 1};
        const clift_value x = input(&t, shape, 1), r = input(&t, shape, 1);
        for (int cell = 0; cell < clift_cells(shape); cell++) {
            t.inputs[0][cell] += cell % 2 && f.alpha == rintf(f.alpha) ? -2.5f : 2.5f;
            t.inputs[1][cell] = t.inputs[0][cell] + gaps[cell % 3] * t.inputs[1][cell];
        }
        clift_build_output(&t.graph, clift_build_activation(&t.graph, x, f));
        clift_build_output(&t.graph,
                           clift_graph_append(&t.graph, (clift_node){.op = &clift_op_slopes,
                                                                     .inputs = {x, r},
                                                                     .params.activation = f}));
        finish(&t, device, text("the power %g", f.alpha));
    }
    clift_device_close(device);
}

/* From 2^31 on, NVIDIA's sine reduces its argument in long integers. */
static void sines_take_huge_angles(void **state)
{
    (void)state;
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    trial t = {.random = {1}, .samples = 1};
    const clift_value x = input(&t, (clift_shape){120, 1, 1, 1}, 1);
    for (int row = 0; row < 120; row++)
        t.inputs[0][row] = ldexpf(t.inputs[0][row], row);
    clift_build_output(&t.graph,
                       clift_build_activation(&t.graph, x, (clift_activation){.kind = CLIFT_SINE}));
    finish(&t, device, "the sine");
    clift_device_close(device);
}

/* DeepSHAP, and so the op table, launches one reference at a time. */
static void references_share_an_operand_in_a_short_batch(void **state)
{
    (void)state;
    enum { SAMPLES = 2, REFERENCES = 3 };
    const clift_shape shape = {10, 1, 1, 5};
    const size_t cells = clift_cells(shape);
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    trial t = {.random = {1}, .samples = SAMPLES};
    const clift_value a = input(&t, shape, 1);
    const clift_value b = clift_graph_add_input(
        &t.graph, (clift_port){.shape = shape, .stage = CLIFT_STAGE_REFERENCE});
    const float *each = floats(&t, cells * REFERENCES * SAMPLES, 1);
    float *actual = allocate(cells * REFERENCES * SAMPLES, sizeof *actual);
    clift_executor *executor;
    clift_error err;

    clift_build_output(&t.graph, clift_build_matmul(&t.graph, a, b, (clift_matmul){.batches = 2}));
    assert_ok(clift_executor_open(device, &t.graph,
                                  (clift_workload){SAMPLES, REFERENCES, .batch = SAMPLES + 1},
                                  &executor, &err),
              &err);
    assert_int_equal(clift_executor_schedule(executor).batch.references, REFERENCES);
    assert_ok(clift_executor_run(executor, 0, (clift_batch_size){SAMPLES, REFERENCES},
                                 (const void *[]){t.inputs[0], each}, &actual, &err),
              &err);
    for (int i = 0; i < REFERENCES * SAMPLES; i++) {
        const void *own[] = {t.inputs[0] + i % SAMPLES * cells, each + i * cells};
        assert_below(
            relative_error(actual + i * cells, evaluate_stages(&t.graph, own, 1)[0], cells), 1e-5,
            "the error");
    }
    clift_executor_close(executor);
    clift_graph_release(&t.graph);
    clift_device_close(device);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_meets_its_definition),
        cmocka_unit_test(random_networks_meet_their_definitions),
        cmocka_unit_test(convolutions_that_cudnn_refuses_still_run),
        cmocka_unit_test(softmax_takes_long_and_masked_lines),
        cmocka_unit_test(log_softmax_keeps_tiny_results),
        cmocka_unit_test(sums_take_long_pixels),
        cmocka_unit_test(copies_may_or_may_not_keep_quads),
        cmocka_unit_test(recurrent_layers_may_outgrow_a_block),
        cmocka_unit_test(powers_and_their_slopes),
        cmocka_unit_test(sines_take_huge_angles),
        cmocka_unit_test(references_share_an_operand_in_a_short_batch),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The methods of convolution: which layers get them, their accuracy, and their guard. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "networks.h"
#include "support/command.h"
#include "support/conformance.h"

static const char *const METHODS[] = {"fused", "split", "cublas", "cudnn"};

/* The network is run as it is, without the passes that would simplify it. */
static void end_program(model *m, clift_value output)
{
    clift_build_output(&m->network, output);
    m->program = m->network;
    m->network = (clift_graph){0};
}

static void make_layer(model *m, clift_shape in, clift_slide rows, clift_slide columns, int filters)
{
    *m = (model){.random = {7}};
    const clift_value x = clift_build_input(&m->network, in);
    end_program(m, conv(m, x, rows, columns, filters));
}

static int steps_by(const clift_executor *executor, const char *method)
{
    int count = 0;
    for (int step = 0; step < clift_executor_plan(executor)->step_count; step++)
        count += strcmp(clift_executor_method(executor, step), method) == 0;
    return count;
}

static void each_layer_gets_its_method(void **state)
{
    (void)state;
    static const struct {
        int columns, channels, filters, taps, stride, dilation;
        const char *forced, *exact, *fast;
    } cases[] = {
        {1, 64, 64, 3, 1, 16, "", "fused", "fused fp16"},       /* BPNet */
        {1, 128, 128, 3, 1, 2, "auto", "fused", "fused fp16"},  /* a bias model */
        {1, 512, 512, 3, 1, 4, "", "split", "split fp16"},      /* ChromBPNet */
        {1, 128, 256, 1, 1, 1, "", "split", "split fp16"},      /* Cherimoya */
        {1, 8, 8, 3, 1, 2, "", "fused", "fused"},               /* it waits for memory */
        {1, 50, 50, 3, 1, 16, "", "cublas", "cublas tf32"},     /* not whole quads */
        {1, 1028, 96, 1, 1, 1, "", "cublas", "cublas tf32"},    /* too long a sum */
        {1, 64, 2, 25, 1, 1, "fused", "cublas", "cublas tf32"}, /* a profile head */
        {1, 64, 64, 7, 1, 1, "", "cudnn", "cudnn tf32"},
        {1, 64, 64, 3, 2, 1, "split", "cudnn", "cudnn tf32"},
        {3, 64, 64, 3, 1, 1, "", "cudnn", "cudnn tf32"},
        {1, 64, 64, 3, 1, 16, "cudnn", "cudnn", "cudnn tf32"},
        {1, 64, 64, 3, 1, 16, "split", "split", "split fp16"},
        {1, 64, 64, 3, 1, 16, "cublas", "cublas", "cublas tf32"},
        {1, 128, 256, 1, 1, 1, "fused", "fused", "fused fp16"},
        {1, 192, 192, 3, 1, 4, "fused", "split", "split fp16"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        for (clift_precision p = CLIFT_PRECISION_EXACT; p <= CLIFT_PRECISION_FAST; p++) {
            const char *expected = p == CLIFT_PRECISION_EXACT ? cases[i].exact : cases[i].fast;
            clift_device *device = open_gpu_forcing(cases[i].forced, p);
            model m;
            make_layer(&m, (clift_shape){60, cases[i].columns, 1, cases[i].channels},
                       slide(cases[i].taps, cases[i].stride, cases[i].dilation, 0, 0),
                       slide(cases[i].columns, 1, 1, 0, 0), cases[i].filters);
            clift_executor *executor = open_executor(device, &m, (clift_workload){.samples = 1});
            const char *method = clift_executor_method(executor, 0);
            /* What the real cuDNN takes, and with which algorithm, is its own choice. */
            if (!(gpu_is_real() && strstr(expected, "cudnn")) && strcmp(method, expected) != 0)
                fail_test("case %zu has the method %s, not %s", i, method, expected);
            clift_executor_close(executor);
            release(&m);
            clift_device_close(device);
        }
}

static void every_method_meets_the_definitions(void **state)
{
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(METHODS); i++)
        for (clift_precision p = CLIFT_PRECISION_EXACT; p <= CLIFT_PRECISION_FAST; p++) {
            clift_device *device = open_gpu_forcing(METHODS[i], p);
            check_conv_steps(device, 20);
            clift_device_close(device);
        }
}

/* Ragged tiles and chunks, margins that pad and crop, several targets, and several samples. */
static void tensor_cores_take_any_shape_in_quads(void **state)
{
    (void)state;
    test_random random = {3};
    for (int method = 0; method < 2; method++) {
        clift_device *device = open_gpu_forcing(METHODS[method], CLIFT_PRECISION_EXACT);
        for (int i = 0; i < 25; i++) {
            const int taps = random_int(&random, 1, 3), dilation = random_int(&random, 1, 9);
            const int samples = random_int(&random, 1, 3), filters = 4 * random_int(&random, 2, 36);
            clift_shape in = {.rows = random_int(&random, 30, 70)};
            in.columns = random_int(&random, 1, 2);
            in.targets = random_int(&random, 1, 3);
            in.channels = 4 * random_int(&random, 2, 32);
            const int before = random_int(&random, -4, 20), after = random_int(&random, -4, 20);
            const size_t cells = (size_t)samples * clift_cells(in);
            float *x = allocate(cells, sizeof *x);
            model m;

            make_layer(&m, in, slide(taps, 1, dilation, before, after), CLIFT_NO_SLIDE, filters);
            random_floats(&random, x, cells, 1);
            check_program(device, &m.program, (void *[]){x}, (clift_workload){.samples = samples},
                          2e-6, METHODS[method]);
            release(&m);
        }
        clift_device_close(device);
    }
}

/* Each letter is an op on y, which starts as the convolution h of x. */
static clift_value follow(model *m, char op, clift_value x, clift_value h, clift_value y)
{
    clift_graph *graph = &m->network;
    const clift_shape shape = clift_graph_shape(graph, y);
    switch (op) {
    case 'r':
        return relu(m, y);
    case 't':
        return clift_build_activation(graph, y, (clift_activation){.kind = CLIFT_TANH});
    case 'x':
        return clift_build_add(graph, x, y);
    case 'h':
        return clift_build_add(graph, y, h);
    case 'm':
        return clift_build_multiply(graph, y, x);
    case 's': /* x, shifted */
        return clift_build_add(graph, y,
                               clift_build_pad(graph, x, (clift_padding){.rows = {3, -3}}));
    case 'c': /* x, with its channels shifted */
        return clift_build_add(graph, y,
                               clift_build_pad(graph, x, (clift_padding){.channels = {4, -4}}));
    default: /* twice x */
        return clift_build_add(graph, y, clift_build_repeat(graph, x, shape, 2));
    }
}

static void the_fused_kernel_takes_only_epilogues_that_it_can_run(void **state)
{
    (void)state;
    enum { ROWS = 40, CHANNELS = 16 };
    static const struct {
        const char *ops;
        bool fused;
    } cases[] = {{"", true},      {"rx", true},      {"sr", true}, {"sm", true},
                 {"rxrxm", true}, {"rxrxmr", false}, {"h", false}, {"rh", false},
                 {"t", false},    {"c", false},      {"2", false}};
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    float in[ROWS * CHANNELS];

    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        model m = {.random = {5}};
        const clift_value x = clift_build_input(&m.network, (clift_shape){ROWS, 1, 1, CHANNELS});
        const clift_value h = conv(&m, x, slide(3, 1, 2, 2, 2), CLIFT_NO_SLIDE, CHANNELS);
        clift_value y = h;
        for (const char *op = cases[i].ops; *op; op++)
            y = follow(&m, *op, x, h, y);
        end_program(&m, y);

        clift_executor *executor = open_executor(device, &m, (clift_workload){.samples = 1});
        if (steps_by(executor, cases[i].fused ? "fused" : "fused + epilogue") != 1)
            fail_test("\"%s\" has the method %s", cases[i].ops, clift_executor_method(executor, 0));
        clift_executor_close(executor);
        random_floats(&m.random, in, CLIFT_COUNT(in), 1);
        check_program(device, &m.program, (void *[]){in}, (clift_workload){.samples = 1}, 2e-6,
                      cases[i].ops);
        release(&m);
    }
    clift_device_close(device);
}

/* Multipliers are tiny, and nothing bounds an activation. Each pixel must keep its own accuracy,
 * and a NaN must stay within its windows. */
static void no_magnitude_overflows_or_vanishes(void **state)
{
    (void)state;
    enum { ROWS = 51, CHANNELS = 32, NAN_ROW = 20, ZERO_ROW = 21 };
    float x[ROWS][CHANNELS];
    model m;
    make_layer(&m, (clift_shape){ROWS, 1, 1, CHANNELS}, CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, CHANNELS);
    clift_node *layer = &m.program.nodes[m.program.outputs->value];
    float *weights = (float *)layer->weights.data;

    layer->bias.data = NULL;
    for (int i = 0; i < CHANNELS * CHANNELS; i++)
        weights[i] *= i % 2 ? 1e6f : 1e-6f;
    for (int row = 0; row < ROWS; row++)
        random_floats(&m.random, x[row], CHANNELS, row == ZERO_ROW ? 0 : powf(10, (float)row - 25));
    x[NAN_ROW][5] = NAN;

    for (int method = 0; method < 2; method++) {
        clift_device *device = open_gpu_forcing(METHODS[method], CLIFT_PRECISION_EXACT);
        clift_executor *executor = open_executor(device, &m, (clift_workload){.samples = 1});
        const float *y = run(executor, &m, 0, 1, (const void *[]){x}, 0);
        assert_int_equal(steps_by(executor, METHODS[method]), 1);
        for (int i = 0; i < ROWS * CHANNELS; i++) {
            double sum = 0, size = 0;
            for (int c = 0; c < CHANNELS; c++) {
                const double term =
                    (double)x[i / CHANNELS][c] * weights[c * CHANNELS + i % CHANNELS];
                sum += term;
                size += fabs(term);
            }
            if (isnan(sum) ? !isnan(y[i]) : !(fabs(y[i] - sum) <= 5e-7 * size))
                fail_test("%s gives %g for %g", METHODS[method], y[i], sum);
        }
        clift_executor_close(executor);
        clift_device_close(device);
    }
    release(&m);
}

/* Explains one sequence, and compares that with the CPU. @return the steps that `method` took. */
static int explain(clift_device *device, int filters, const char *method)
{
    enum { LENGTH = 140, REFERENCES = 2 };
    model m;
    make_chrombpnet(&m, LENGTH, filters, 3, REFERENCES);
    const void *inputs[] = {random_bases(&m, LENGTH), random_bases(&m, REFERENCES * LENGTH)};
    clift_executor *executor =
        open_executor(device, &m, (clift_workload){1, .references = REFERENCES});
    const int count = steps_by(executor, method);

    assert_matches_cpu(device, &m, REFERENCES, inputs, SCORES,
                       run(executor, &m, 0, 1, inputs, SCORES));
    clift_executor_close(executor);
    release(&m);
    return count;
}

enum { DILATED_STEPS = 9 }; /* three layers: for the sample, for a reference, and back */

static void every_method_explains_a_chrombpnet(void **state)
{
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(METHODS); i++) {
        clift_device *device = open_gpu_forcing(METHODS[i], CLIFT_PRECISION_EXACT);
        const int steps = explain(device, 72, METHODS[i]);
        assert_true(steps >= DILATED_STEPS || (gpu_is_real() && strcmp(METHODS[i], "cudnn") == 0));
        clift_device_close(device);
    }
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    assert_int_equal(explain(device, 512, "split"), DILATED_STEPS);
    clift_device_close(device);
}

static void keep_warning(void *context, clift_severity severity, const char *line)
{
    const char **warnings = context;
    assert_int_equal(severity, CLIFT_WARNING);
    assert_null(*warnings);
    *warnings = text("%s", line);
}

static void a_wrong_method_is_replaced_with_a_warning(void **state)
{
    (void)state;
    static const struct {
        const char *fault, *value, *method;
        int filters;
    } cases[] = {{"CLIFT_SIM_WRONG_FRAGMENTS", "1", "fused", 64},
                 {"CLIFT_SIM_ADDER_BITS", "18", "fused", 64},
                 {"CLIFT_SIM_ADDER_BITS", "20", "split", 256}};
    if (gpu_is_real())
        skip();
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *warning = NULL;
        setenv(cases[i].fault, cases[i].value, 1);
        clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
        clift_device_set_observer(device,
                                  &(clift_observer){.message = keep_warning, .context = &warning});
        assert_int_equal(explain(device, cases[i].filters, cases[i].method), 0);
        unsetenv(cases[i].fault);
        assert_non_null(warning);
        assert_contains(warning, text("the method %s gives wrong numbers", cases[i].method));
        clift_device_close(device);
    }
}

/* As the layers that carry multipliers back are. */
static void a_padded_layer_gets_a_full_trial(void **state)
{
    (void)state;
    if (gpu_is_real())
        skip();
    const char *warning = NULL;
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    model m;

    clift_device_set_observer(device,
                              &(clift_observer){.message = keep_warning, .context = &warning});
    make_layer(&m, (clift_shape){1000, 1, 2, 16}, slide(3, 1, 256, 512, 512), CLIFT_NO_SLIDE, 16);
    setenv("CLIFT_SIM_WRONG_FRAGMENTS", "1", 1);
    clift_executor_close(open_executor(device, &m, (clift_workload){.samples = 1}));
    unsetenv("CLIFT_SIM_WRONG_FRAGMENTS");
    assert_non_null(warning);
    assert_contains(warning, "on 1028 pixels");
    release(&m);
    clift_device_close(device);
}

static command_result run_on_gpu(const char *settings, const char *command)
{
    return run_in(fixture_path("."), "%s clift %s -m models/bpnet.h5 --device cuda", settings,
                  command);
}

static void commands_show_the_warning_and_the_method(void **state)
{
    (void)state;
    static const char *const commands[] = {"validate --expected expected/bpnet.h5",
                                           "bench --job predict --rows 1 --seconds 0.01"};
    for (size_t i = 0; !gpu_is_real() && i < CLIFT_COUNT(commands); i++)
        assert_contains(succeeded(run_on_gpu("CLIFT_SIM_WRONG_FRAGMENTS=1", commands[i])).err,
                        "warning: the method fused gives wrong numbers");
    if (!gpu_is_real())
        assert_contains(succeeded(run_in(".", "CLIFT_SIM_WRONG_FRAGMENTS=1 clift devices")).out,
                        "a method gives wrong numbers");
    assert_contains(succeeded(run_on_gpu("CLIFT_CUDA_METHOD=split", commands[0])).err,
                    ", method split)");
    assert_refused(run_on_gpu("CLIFT_CUDA_METHOD=Fused", commands[0]),
                   "CLIFT_CUDA_METHOD is \"Fused\", but must be auto, fused", NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layer_gets_its_method),
        cmocka_unit_test(every_method_meets_the_definitions),
        cmocka_unit_test(tensor_cores_take_any_shape_in_quads),
        cmocka_unit_test(the_fused_kernel_takes_only_epilogues_that_it_can_run),
        cmocka_unit_test(no_magnitude_overflows_or_vanishes),
        cmocka_unit_test(every_method_explains_a_chrombpnet),
        cmocka_unit_test(a_wrong_method_is_replaced_with_a_warning),
        cmocka_unit_test(a_padded_layer_gets_a_full_trial),
        cmocka_unit_test(commands_show_the_warning_and_the_method),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

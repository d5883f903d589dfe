/* Each method of convolution, on shapes large enough to have several tiles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/isa.h"
#include "cpu/isas.h"
#include "cpu/lead.h"
#include "cpu/memory.h"
#include "graph/build.h"
#include "graph/executor.h"
#include "graph/op.h"
#include "support/evaluate.h"

typedef struct {
    int taps, dilation, rows, targets, channels, filters;
    int percent_nonzero;
    const char *exact, *fast; /* the methods that SIMD kernels must choose */
} conv_case;

typedef struct {
    clift_shape in;
    clift_conv conv;
    float *x, *weights, *bias;
} layer;

static size_t weight_count(const layer *l)
{
    return (size_t)l->conv.rows.taps * l->in.channels * l->conv.filters;
}

static layer random_layer(conv_case c, test_random *random)
{
    const int reach = (c.taps - 1) * c.dilation;
    layer l = {.in = {c.rows, 1, c.targets, c.channels},
               .conv = {{c.taps, 1, c.dilation, {random_int(random, 0, reach), reach / 2}},
                        CLIFT_NO_SLIDE,
                        .filters = c.filters}};
    l.x = allocate(clift_cells(l.in), sizeof(float));
    l.conv.weights = l.weights = allocate(weight_count(&l), sizeof(float));
    l.conv.bias = l.bias = allocate(c.filters, sizeof(float));
    random_floats(random, l.x, clift_cells(l.in), 1);
    random_floats(random, l.weights, weight_count(&l), 1);
    random_floats(random, l.bias, c.filters, 1);
    for (int i = 0; i < clift_cells(l.in); i++)
        l.x[i] = random_int(random, 0, 99) < c.percent_nonzero ? l.x[i] : 0;
    return l;
}

static clift_graph graph_of(const layer *l, clift_margin crop)
{
    clift_graph graph = {0};
    const clift_value y = clift_build_conv(&graph, clift_build_input(&graph, l->in), l->conv);
    clift_build_output(&graph, clift_build_pad(&graph, y, (clift_padding){.rows = crop}));
    return graph;
}

typedef struct {
    float *y;
    const char *method;
} outcome;

/* With one sample, the threads share its step. */
static outcome run_on(clift_device *device, int threads, const clift_graph *graph, const float *x)
{
    clift_executor *executor;
    clift_error err;
    float *y = allocate(clift_cells(graph->outputs->shape), sizeof *y);
    device->threads = threads;
    assert_ok(clift_executor_open(device, graph, (clift_workload){.samples = 1}, &executor, &err),
              &err);
    assert_ok(clift_executor_run(executor, 0, (clift_batch_size){1, 0}, (const void *[]){x},
                                 (float *[]){y}, &err),
              &err);
    const char *method = text("%s", clift_executor_method(executor, 0));
    clift_executor_close(executor);
    return (outcome){y, method};
}

static const clift_cpu_isa *isa_of(const clift_device *device)
{
    const clift_cpu_isa *isa = NULL;
    clift_error err;
    for (int i = 0; clift_cpu_isa_name(i); i++)
        if (strstr(device->name, clift_cpu_isa_name(i)))
            assert_ok(clift_cpu_isa_find(clift_cpu_isa_name(i), &isa, &err), &err);
    if (!isa)
        fail_test("%s names no instruction set", device->name);
    return isa;
}

static const conv_case cases[] = {
    /* Phases: one, whole blocks of them, more than a tile holds, and more than there are rows. */
    {3, 1, 1100, 1, 64, 64, 8, "sparse", "sparse"},
    {3, 7, 900, 2, 70, 49, 8, "sparse", "sparse"},
    {3, 100, 777, 3, 24, 130, 8, "sparse", "sparse"},
    {3, 64, 100, 1, 130, 32, 8, "sparse", "sparse"},
    /* Groups of three taps. */
    {2, 3, 300, 2, 64, 64, 4, "sparse", "sparse"},
    {7, 2, 300, 1, 65, 33, 4, "sparse", "sparse"},
    /* Windows that are split, with each remainder. */
    {75, 1, 1100, 1, 64, 2, 5, "sparse", "sparse"},
    {22, 1, 600, 2, 50, 4, 100, "winograd", "winograd"},
    {26, 2, 530, 3, 48, 3, 100, "winograd", "winograd"},
    /* Winograd's last groups, with every number of outputs. */
    {3, 16, 16 * 7 + 5, 1, 96, 96, 100, "winograd", "winograd16"},
    {3, 16, 16 * 9 + 5, 2, 100, 97, 100, "winograd", "winograd16"},
    {3, 16, 16 * 11 + 5, 1, 96, 96, 100, "winograd", "winograd16"},
    {5, 3, 200, 2, 96, 96, 100, "winograd", "winograd16"},
    {7, 1, 100, 2, 33, 70, 100, "direct", "im2col16"},
    {1, 1, 100, 1, 1600, 65, 100, "im2col", "im2col16"},
    {1, 1, 100, 2, 150, 256, 20, "sparse", "sparse"},
    {1, 1, 100, 1, 1600, 128, 55, "sparse", "im2col16"}, /* few pairs are both zero */
};

/* Input rows that no wanted output reads hold NaN, as reused memory may. */
static void check_case(clift_device *device, conv_case c, int seed)
{
    test_random random = {seed + 1};
    const layer l = random_layer(c, &random);
    const clift_margin crop = {-random_int(&random, 0, 5), -random_int(&random, 0, 5)};
    clift_graph graph = graph_of(&l, crop);
    const clift_shape out = graph.outputs->shape;
    const float *expected = evaluate_graph(&graph, (const void *[]){l.x})[0];
    const clift_span read = clift_slide_reads(
        l.conv.rows, (clift_span){-crop.before, out.rows - crop.before}, l.in.rows);
    for (int i = 0; i < clift_cells(l.in); i++)
        if (i < read.begin * clift_row_cells(l.in) || i >= read.end * clift_row_cells(l.in))
            l.x[i] = NAN;

    const clift_cpu_isa *isa = isa_of(device);
    for (int fast = 0; fast < 2; fast++) {
        const char *method = fast && isa->lanes && isa->has_fast_integers() ? c.fast : c.exact;
        device->precision = fast ? CLIFT_PRECISION_FAST : CLIFT_PRECISION_EXACT;
        const outcome alone = run_on(device, 1, &graph, l.x);
        assert_string_equal(alone.method, isa->lanes ? method : "im2col");
        assert_below(relative_error(alone.y, expected, clift_cells(out)), fast ? 1e-3 : 3e-6,
                     text("the error of case %d", seed));
        assert_memory_equal(run_on(device, 3, &graph, l.x).y, alone.y,
                            clift_cells(out) * sizeof(float));
    }
    clift_graph_release(&graph);
}

static void all_cases(clift_device *device)
{
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        check_case(device, cases[i], (int)i);
}

static void each_method_matches_the_definition_on_any_threads(void **state)
{
    (void)state;
    on_every_isa(1, all_cases);
}

enum { ROWS = 96, CHANNELS = 512, FILTERS = 128 };

static layer dense_layer(void)
{
    test_random random = {7};
    return random_layer((conv_case){1, 1, ROWS, 1, CHANNELS, FILTERS, .percent_nonzero = 100},
                        &random);
}

/* Which kernel a row gets depends on its neighbours, which may be another sample's. */
static void check_skipped_zeros(clift_device *device)
{
    enum { DEEP = 1600 }; /* so that the dense kernel takes its channels in several blocks */
    const layer l = random_layer((conv_case){1, 1, ROWS, 1, DEEP, FILTERS, .percent_nonzero = 100},
                                 &(test_random){7});
    for (int i = 0; i < 2 * DEEP; i++)
        l.x[i] = i < DEEP || i % 3 ? 0 : l.x[i];
    l.bias[0] = l.bias[1] = l.bias[2] = -0.0f;
    clift_graph graph = graph_of(&l, (clift_margin){0});
    const outcome among_dense = run_on(device, 1, &graph, l.x);
    memset(l.x + 2 * DEEP, 0, (ROWS - 2) * DEEP * sizeof *l.x);
    const outcome among_zeros = run_on(device, 1, &graph, l.x);
    assert_contains(among_dense.method, "im2col");
    assert_string_equal(among_zeros.method, "sparse");
    assert_memory_equal(among_zeros.y, among_dense.y, 2 * FILTERS * sizeof(float));
    clift_graph_release(&graph);
}

static void skipped_zeros(clift_device *device)
{
    for (int fast = 0; isa_of(device)->lanes && fast < 2; fast++) {
        device->precision = fast ? CLIFT_PRECISION_FAST : CLIFT_PRECISION_EXACT;
        check_skipped_zeros(device);
    }
}

static void skipping_zeros_changes_no_bit(void **state)
{
    (void)state;
    on_every_isa(1, skipped_zeros);
}

static void keep_rows(void *context, int sample, clift_span rows, const float *values)
{
    const clift_view *y = context;
    (void)sample;
    memcpy(clift_row_data(*y, rows.begin), values,
           (rows.end - rows.begin) * clift_row_cells(y->shape) * sizeof *values);
}

/* Without a plan, so that the task can ask for ties. */
static const float *convolve_on(const char *isa, clift_lead_task task, const float *x)
{
    const clift_shape shape = task.node->shape;
    clift_view y = {allocate(clift_cells(shape), sizeof(float)), shape, 0};
    void *conv;
    size_t floats;
    clift_error err;
    assert_ok(clift_cpu_isa_find(isa, &task.isa, &err), &err);
    assert_ok(clift_cpu_conv_lead.prepare(&task, &conv, &floats, &err), &err);
    float *scratch = clift_cpu_allocate(floats * sizeof *scratch);
    clift_cpu_conv_lead.run(conv, &(clift_lead_work){.in = {x},
                                                     .samples = 1,
                                                     .rows = {0, shape.rows},
                                                     .slice = {0, 1},
                                                     .scratch = scratch,
                                                     .emit = keep_rows,
                                                     .context = &y});
    free(scratch);
    clift_cpu_conv_lead.release(conv);
    return y.data;
}

enum { RUN_ROWS = 131, RUN_WIDTH = 67, RUN_TAPS = 3 };

/* As in a run of one base, where a max pool must find the first cell to be as large as any. */
static void equal_windows_give_equal_bits(void **state)
{
    static float x[RUN_ROWS + RUN_TAPS - 1][RUN_WIDTH];
    static float weights[RUN_TAPS * RUN_WIDTH * RUN_WIDTH], bias[RUN_WIDTH];
    const clift_node node = {
        &clift_op_conv, .shape = {RUN_ROWS, 1, 1, RUN_WIDTH},
        .params.window = {{.taps = RUN_TAPS, .stride = 1, .dilation = 1}, CLIFT_NO_SLIDE},
        .weights.data = weights, .bias.data = bias};
    const clift_lead_task task = {
        .node = &node, .in = {{CLIFT_COUNT(x), 1, 1, RUN_WIDTH}}, .keeps_ties = true, .threads = 1};
    test_random random = {1};
    (void)state;
    random_floats(&random, weights, CLIFT_COUNT(weights), 1);
    random_floats(&random, bias, RUN_WIDTH, 1);
    for (size_t row = 0; row < CLIFT_COUNT(x); row++)
        random_floats(&(test_random){2}, x[row], RUN_WIDTH, 1);

    for (int i = 0; clift_cpu_isa_name(i); i++) {
        const float *y = convolve_on(clift_cpu_isa_name(i), task, (const float *)x);
        assert_true(y[0] != 0);
        for (int row = 1; row < RUN_ROWS; row++)
            assert_memory_equal(y + row * RUN_WIDTH, y, RUN_WIDTH * sizeof *y);
    }
}

/* A max pool's multipliers go to the first of equal cells, wherever the dense rows lie. */
static void equal_windows_tie_across_dense_and_sparse_rows(void **state)
{
    enum { LENGTH = 1000, TAPS = 25, WIDTH = 128, FEW = 4, FIRST = 100, SECOND = 700 };
    const layer l =
        random_layer((conv_case){TAPS, 1, LENGTH + TAPS - 1, 1, WIDTH, FEW, .percent_nonzero = 100},
                     &(test_random){3});
    const clift_node node = {
        &clift_op_conv, .shape = {LENGTH, 1, 1, FEW},
        .params.window = {{.taps = TAPS, .stride = 1, .dilation = 1}, CLIFT_NO_SLIDE},
        .weights.data = l.weights};
    const clift_lead_task task = {
        .node = &node, .in = {l.in}, .one_sample = true, .keeps_ties = true, .threads = 1};
    (void)state;
    memset(l.x + LENGTH / 2 * WIDTH, 0, LENGTH / 2 * WIDTH * sizeof *l.x);
    memcpy(l.x + SECOND * WIDTH, l.x + FIRST * WIDTH, TAPS * WIDTH * sizeof *l.x);
    for (int i = 0; clift_cpu_isa_name(i); i++) {
        const float *y = convolve_on(clift_cpu_isa_name(i), task, l.x);
        assert_memory_equal(y + FIRST * FEW, y + SECOND * FEW, FEW * sizeof *y);
    }
}

/* Each row is judged by itself. @return the outputs. */
static const float *check_fast(clift_device *device, const layer *l, const char *what)
{
    clift_graph graph = graph_of(l, (clift_margin){0});
    const float *expected = evaluate_graph(&graph, (const void *[]){l->x})[0];
    device->precision = CLIFT_PRECISION_FAST;
    const float *y = run_on(device, 1, &graph, l->x).y;
    for (int row = 0; row < ROWS; row++)
        if (!isnan(expected[row * FILTERS]))
            assert_below(relative_error(y + row * FILTERS, expected + row * FILTERS, FILTERS), 5e-4,
                         text("the error of row %d, with %s", row, what));
    clift_graph_release(&graph);
    return y;
}

static void integer_extremes(clift_device *device)
{
    layer l = dense_layer();
    for (int i = 0; i < CHANNELS * FILTERS; i++)
        l.weights[i] = copysignf(1, l.weights[i]);
    for (int i = 0; i < ROWS * CHANNELS; i++)
        l.x[i] = l.weights[i % CHANNELS * FILTERS + i / CHANNELS] * (i / CHANNELS % 2 ? 1 : -1);
    check_fast(device, &l, "rows parallel to filters, which give the largest sums");

    l = dense_layer();
    for (int i = 0; i < ROWS * CHANNELS; i++)
        l.x[i] *= i % CHANNELS == i / CHANNELS;
    for (int i = 0; i < CHANNELS * FILTERS; i++)
        l.weights[i] *= i / FILTERS == i % FILTERS;
    check_fast(device, &l, "one value in each row and filter, which gives the largest integers");

    l = dense_layer();
    l.conv.bias = NULL;
    for (int i = 0; i < ROWS * CHANNELS; i++)
        l.x[i] = ldexpf(l.x[i], 2 * (i / CHANNELS) - 90);
    check_fast(device, &l, "rows from 1e-27 to 1e30");

    l = dense_layer();
    for (int i = 0; i < ROWS * CHANNELS; i++)
        l.x[i] = ldexpf(l.x[i], i % CHANNELS % 41 - 20);
    for (int i = 0; i < CHANNELS * FILTERS; i++)
        l.weights[i] = ldexpf(l.weights[i], 20 - i / FILTERS % 41);
    check_fast(device, &l, "channels in units from 1e-6 to 1e6");

    l = dense_layer();
    memset(l.x, 0, CHANNELS * sizeof *l.x);
    l.x[CHANNELS + 5] = NAN;
    const float *y = check_fast(device, &l, "zeros and a NaN");
    assert_memory_equal(y, l.bias, FILTERS * sizeof *y);
    for (int f = 0; f < FILTERS; f++)
        assert_true(isnan(y[FILTERS + f]));
}

static void integers_neither_overflow_nor_lose_small_values(void **state)
{
    (void)state;
    on_every_isa(1, integer_extremes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_matches_the_definition_on_any_threads),
        cmocka_unit_test(skipping_zeros_changes_no_bit),
        cmocka_unit_test(equal_windows_give_equal_bits),
        cmocka_unit_test(equal_windows_tie_across_dense_and_sparse_rows),
        cmocka_unit_test(integers_neither_overflow_nor_lose_small_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

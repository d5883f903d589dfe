/* Convolutions as networks use them: wide, often sparse, and followed by elementwise nodes. */
#include "support/conformance.h"

#include <math.h>

#include "graph/build.h"
#include "graph/op.h"

enum { SAMPLES = 3, REFERENCES = 2, MOST_INPUTS = 8 };

typedef struct {
    test_random random;
    clift_graph graph;
    void *inputs[MOST_INPUTS];
    clift_stage stage;
    int percent_nonzero;
} step_case;

static int any(step_case *c, int low, int high)
{
    return random_int(&c->random, low, high);
}

static int any_width(step_case *c)
{
    static const int widths[] = {16, 23, 48, 49, 64, 70, 96, 128, 137};
    return widths[any(c, 0, CLIFT_COUNT(widths) - 1)];
}

static float *floats(step_case *c, size_t count, float scale, int percent_nonzero)
{
    float *values = allocate(count, sizeof *values);
    random_floats(&c->random, values, count, scale);
    for (size_t i = 0; percent_nonzero < 100 && i < count; i++)
        values[i] = any(c, 0, 99) < percent_nonzero ? values[i] : 0;
    return values;
}

static clift_value input(step_case *c, clift_shape shape, int percent_nonzero)
{
    c->inputs[c->graph.input_count] =
        floats(c, (size_t)SAMPLES * REFERENCES * clift_cells(shape), 1, percent_nonzero);
    return clift_graph_add_input(&c->graph, (clift_port){.shape = shape, .stage = c->stage});
}

static void output(step_case *c, clift_value value)
{
    if (c->stage == CLIFT_STAGE_REFERENCE)
        value = clift_graph_append(&c->graph,
                                   (clift_node){.op = &clift_op_accumulate, .inputs = {value}});
    clift_build_output(&c->graph, value);
}

static clift_value convolution(step_case *c)
{
    const bool is_image = any(c, 0, 3) == 0, is_deep = any(c, 0, 15) == 0;
    clift_conv conv = {.rows = {3, 1, 1, {1, 1}}, .columns = {3, 1, 1, {1, 1}}};
    clift_shape in = {.channels = is_deep ? 780 : any_width(c)};
    conv.filters = any_width(c);
    in.rows = is_image ? any(c, 1, 7) : any(c, 20, 70);
    in.columns = is_image ? any(c, 1, 7) : 1;
    in.targets = any(c, 1, is_image ? 2 : 5);
    if (!is_image) {
        conv.columns = CLIFT_NO_SLIDE;
        conv.rows.taps = any(c, 0, 3) ? 3 : 5;
        conv.rows.dilation = any(c, 1, conv.rows.taps == 3 ? 8 : 4);
        conv.rows.margin.before = any(c, 0, 2) * conv.rows.dilation;
        conv.rows.margin.after = any(c, -1, 3 * conv.rows.dilation);
    }
    const int fan_in = conv.rows.taps * conv.columns.taps * in.channels;
    conv.weights = floats(c, fan_in * conv.filters, 3 / sqrtf((float)fan_in), 100);
    conv.bias = any(c, 0, 1) ? floats(c, conv.filters, 0.2f, 100) : NULL;
    return clift_build_conv(&c->graph, input(c, in, c->percent_nonzero), conv);
}

static clift_value gate(step_case *c, clift_value x)
{
    const clift_shape shape = clift_graph_shape(&c->graph, x);
    const clift_value slopes =
        input(c, (clift_shape){shape.rows, shape.columns, 1, shape.channels}, c->percent_nonzero);
    return clift_build_multiply(&c->graph, x, slopes);
}

static clift_value residual(step_case *c, clift_value x)
{
    clift_shape shape = clift_graph_shape(&c->graph, x);
    clift_margin margin;
    margin.before = any(c, -3, shape.rows / 3);
    margin.after = any(c, -3, shape.rows / 3);
    shape.rows -= margin.before + margin.after;
    const clift_value other = input(c, shape, 100);
    return clift_build_add(&c->graph, x,
                           clift_build_pad(&c->graph, other, (clift_padding){.rows = margin}));
}

/* An excerpt that may overhang either end of its input. */
static clift_value excerpt(step_case *c, clift_shape shape)
{
    float *start = allocate(1, sizeof *start);
    clift_node node = {
        .op = &clift_op_excerpt, .shape = shape, .params.positions = 1, .weights.data = start};
    shape.rows = any(c, 1, 2 * shape.rows);
    *start = (float)any(c, -node.shape.rows / 2, shape.rows / 2);
    node.inputs[0] = input(c, shape, 100);
    node.inputs[1] = input(c, (clift_shape){1, 1, 1, 1}, 0);
    return clift_graph_append(&c->graph, node);
}

/* A ReLU, or the change in one. */
static clift_value relu(step_case *c, clift_value x)
{
    const clift_shape shape = clift_graph_shape(&c->graph, x);
    if (any(c, 0, 1))
        return clift_build_activation(&c->graph, x, (clift_activation){.kind = CLIFT_RELU});
    const clift_value base = any(c, 0, 2) ? excerpt(c, shape) : input(c, shape, 100);
    return clift_graph_append(&c->graph, (clift_node){.op = &clift_op_change, .inputs = {base, x}});
}

static clift_value keep(step_case *c, clift_value x)
{
    output(c, x);
    return x;
}

static clift_value keep_slopes(step_case *c, clift_value x)
{
    const clift_value sample = input(c, clift_graph_shape(&c->graph, x), 100);
    output(c, clift_graph_append(&c->graph,
                                 (clift_node){.op = &clift_op_slopes, .inputs = {sample, x}}));
    return x;
}

void check_conv_steps(clift_device *device, int cases)
{
    static clift_value (*const tail[])(step_case *, clift_value) = {
        gate, residual, keep, keep_slopes, relu, keep, gate, residual};
    static const int densities[] = {2, 10, 25, 100, 100};

    for (int seed = 0; seed < cases; seed++) {
        step_case c = {.random = {0x9e3779b97f4a7c15U * (seed + 1)},
                       .stage = seed % 2 ? CLIFT_STAGE_REFERENCE : CLIFT_STAGE_SAMPLE,
                       .percent_nonzero = densities[seed % CLIFT_COUNT(densities)]};
        clift_value value = convolution(&c);
        for (size_t i = 0; i < CLIFT_COUNT(tail); i++)
            if (any(&c, 0, 2) == 0)
                value = tail[i](&c, value);
        if (any(&c, 0, 2) == 0 && clift_graph_shape(&c.graph, value).rows > 3)
            value = clift_build_pad(&c.graph, value, (clift_padding){.rows = {-2, -1}});
        output(&c, value);
        check_program(device, &c.graph, c.inputs,
                      (clift_workload){.samples = SAMPLES, .references = REFERENCES},
                      device->precision == CLIFT_PRECISION_EXACT ? 1e-5 : 1e-2,
                      text("convolution step %d", seed));
        clift_graph_release(&c.graph);
    }
}

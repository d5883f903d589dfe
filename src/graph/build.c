#include "graph/build.h"

#include "graph/grouped_conv.h"
#include "graph/op.h"

/* `node`, applied to x. */
static clift_value apply(clift_graph *graph, clift_value x, clift_node node)
{
    node.inputs[0] = x;
    return clift_graph_append(graph, node);
}

clift_value clift_build_input(clift_graph *graph, clift_shape shape)
{
    return clift_graph_add_input(graph, (clift_port){.index = graph->input_count, .shape = shape});
}

void clift_build_output(clift_graph *graph, clift_value value)
{
    clift_graph_add_output(graph, (clift_port){.index = graph->output_count, .value = value});
}

clift_value clift_build_constant(clift_graph *graph, clift_shape shape, const float *values)
{
    return clift_graph_append(
        graph, (clift_node){.op = &clift_op_constant, .shape = shape, .weights.data = values});
}

clift_value clift_build_conv(clift_graph *graph, clift_value x, clift_conv conv)
{
    if (conv.groups > 1)
        return clift_build_grouped_conv(graph, x, conv);
    return apply(graph, x,
                 (clift_node){.op = &clift_op_conv,
                              .shape.channels = conv.filters,
                              .params.window = {conv.rows, conv.columns},
                              .weights.data = conv.weights,
                              .bias.data = conv.bias});
}

clift_value clift_build_matmul(clift_graph *graph, clift_value a, clift_value b, clift_matmul how)
{
    return clift_graph_append(
        graph, (clift_node){.op = &clift_op_matmul, .inputs = {a, b}, .params.matmul = how});
}

clift_value clift_build_embedding(clift_graph *graph, clift_value x, const float *table,
                                  int entries, int channels)
{
    return apply(graph, x,
                 (clift_node){.op = &clift_op_embedding,
                              .shape.channels = channels,
                              .params.entries = entries,
                              .weights.data = table});
}

clift_value clift_build_affine(clift_graph *graph, clift_value x, const float *scale,
                               const float *shift)
{
    return apply(graph, x,
                 (clift_node){.op = &clift_op_affine, .weights.data = scale, .bias.data = shift});
}

clift_value clift_build_activation(clift_graph *graph, clift_value x, clift_activation f)
{
    return apply(graph, x, (clift_node){.op = &clift_op_activation, .params.activation = f});
}

static clift_value combine(clift_graph *graph, const clift_op *op, clift_value a, clift_value b)
{
    const clift_shape shape =
        clift_common_shape(clift_graph_shape(graph, a), clift_graph_shape(graph, b));
    a = clift_build_repeat(graph, a, shape, 1);
    b = clift_build_repeat(graph, b, shape, 1);
    return clift_graph_append(graph, (clift_node){.op = op, .inputs = {a, b}});
}

clift_value clift_build_add(clift_graph *graph, clift_value a, clift_value b)
{
    return combine(graph, &clift_op_add, a, b);
}

clift_value clift_build_subtract(clift_graph *graph, clift_value a, clift_value b)
{
    const clift_shape shape =
        clift_common_shape(clift_graph_shape(graph, a), clift_graph_shape(graph, b));
    return clift_build_add(graph, a, clift_build_repeat(graph, b, shape, -1));
}

clift_value clift_build_multiply(clift_graph *graph, clift_value a, clift_value b)
{
    return combine(graph, &clift_op_multiply, a, b);
}

clift_value clift_build_divide(clift_graph *graph, clift_value a, clift_value b)
{
    return combine(graph, &clift_op_divide, a, b);
}

clift_value clift_build_scale(clift_graph *graph, clift_value x, float factor)
{
    return clift_build_repeat(graph, x, clift_graph_shape(graph, x), factor);
}

clift_value clift_build_select(clift_graph *graph, clift_value condition, clift_value a,
                               clift_value b)
{
    clift_node node = {.op = &clift_op_select, .inputs = {condition, a, b}};
    for (int i = 0; i < CLIFT_MAX_ARITY; i++)
        node.shape = clift_common_shape(node.shape, clift_graph_shape(graph, node.inputs[i]));
    for (int i = 0; i < CLIFT_MAX_ARITY; i++)
        node.inputs[i] = clift_build_repeat(graph, node.inputs[i], node.shape, 1);
    return clift_graph_append(graph, node);
}

clift_value clift_build_pad(clift_graph *graph, clift_value x, clift_padding padding)
{
    if (!padding.rows.before && !padding.rows.after && clift_pads_only_rows(&padding))
        return x;
    return apply(graph, x, (clift_node){.op = &clift_op_pad, .params.padding = padding});
}

clift_value clift_build_pad_axis(clift_graph *graph, clift_value x, clift_axis axis,
                                 clift_margin margin)
{
    clift_padding padding = {0};
    *(axis == CLIFT_ROWS      ? &padding.rows
      : axis == CLIFT_COLUMNS ? &padding.columns
                              : &padding.channels) = margin;
    return clift_build_pad(graph, x, padding);
}

clift_value clift_build_channels(clift_graph *graph, clift_value x, clift_span channels)
{
    const int after = channels.end - clift_graph_shape(graph, x).channels;
    return clift_build_pad(graph, x, (clift_padding){.channels = {-channels.begin, after}});
}

/* Built as a sum of padded parts, so it needs no op, kernel or multiplier rule of its own. */
clift_value clift_build_concatenate(clift_graph *graph, clift_value a, clift_value b,
                                    clift_axis axis)
{
    const int first = clift_axis_size(clift_graph_shape(graph, a), axis);
    const int second = clift_axis_size(clift_graph_shape(graph, b), axis);
    a = clift_build_pad_axis(graph, a, axis, (clift_margin){0, second});
    b = clift_build_pad_axis(graph, b, axis, (clift_margin){first, 0});
    if (!clift_same_shape(clift_graph_shape(graph, a), clift_graph_shape(graph, b)))
        return clift_graph_fail(graph, CLIFT_EFORMAT,
                                "the inputs differ on an axis other than the joined one");
    return clift_build_add(graph, a, b);
}

clift_value clift_build_reshape_to(clift_graph *graph, clift_value x, clift_shape shape)
{
    const clift_shape in = clift_graph_shape(graph, x);
    shape.targets = in.targets;
    if (clift_same_shape(in, shape))
        return x;
    return apply(graph, x, (clift_node){.op = &clift_op_reshape, .shape = shape});
}

clift_value clift_build_reshape(clift_graph *graph, clift_value x, int rows, int channels)
{
    return clift_build_reshape_to(graph, x, (clift_shape){rows, 1, 1, channels});
}

clift_value clift_build_repeat(clift_graph *graph, clift_value x, clift_shape shape, float factor)
{
    if (factor == 1 && clift_same_shape(clift_graph_shape(graph, x), shape))
        return x;
    return apply(graph, x,
                 (clift_node){.op = &clift_op_repeat, .shape = shape, .params.factor = factor});
}

clift_value clift_build_sum(clift_graph *graph, clift_value x, clift_shape shape, float factor)
{
    if (clift_same_shape(clift_graph_shape(graph, x), shape))
        return clift_build_scale(graph, x, factor);
    return apply(graph, x,
                 (clift_node){.op = &clift_op_sum, .shape = shape, .params.factor = factor});
}

clift_value clift_build_mean(clift_graph *graph, clift_value x)
{
    const clift_shape in = clift_graph_shape(graph, x);
    return clift_build_sum(graph, x, (clift_shape){1, 1, in.targets, in.channels},
                           1 / (float)(in.rows * in.columns));
}

clift_value clift_build_max_pool(clift_graph *graph, clift_value x, clift_window pool)
{
    return apply(graph, x, (clift_node){.op = &clift_op_max_pool, .params.window = pool});
}

clift_value clift_build_average_pool(clift_graph *graph, clift_value x, clift_window pool)
{
    return apply(graph, x, (clift_node){.op = &clift_op_average_pool, .params.window = pool});
}

clift_value clift_build_log_sum_exp(clift_graph *graph, clift_value x)
{
    return apply(graph, x, (clift_node){.op = &clift_op_log_sum_exp});
}

clift_value clift_build_softmax(clift_graph *graph, clift_value x, clift_softmax how)
{
    return apply(graph, x, (clift_node){.op = &clift_op_softmax, .params.softmax = how});
}

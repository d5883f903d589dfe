#include "graph/graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "graph/op.h"

void clift_graph_release(clift_graph *graph)
{
    clift_allocations_release(&graph->memory);
    free(graph->nodes);
    free(graph->inputs);
    free(graph->outputs);
    *graph = (clift_graph){0};
}

clift_status clift_graph_status(const clift_graph *graph, clift_error *err)
{
    if (graph->status)
        *err = graph->error;
    return graph->status;
}

clift_value clift_graph_fail(clift_graph *graph, clift_status status, const char *format, ...)
{
    if (graph->status)
        return CLIFT_NO_VALUE;
    clift_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    graph->status = clift_fail(&graph->error, status, "%s", cause.message);
    return CLIFT_NO_VALUE;
}

void *clift_graph_allocate(clift_graph *graph, size_t count, size_t size)
{
    if (count > CLIFT_MAX_CELLS)
        clift_graph_fail(graph, CLIFT_EFORMAT, "%zu weights are too many for one tensor", count);
    void *block = graph->status ? NULL : clift_allocate(&graph->memory, count, size);
    if (!block)
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
    return block;
}

static clift_status check_size(clift_shape shape, clift_error *err)
{
    if (shape.rows < 1 || shape.columns < 1 || shape.targets < 1 || shape.channels < 1)
        return clift_fail(err, CLIFT_EFORMAT, "the result would be empty");
    if ((double)shape.rows * shape.columns * shape.targets * shape.channels > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EFORMAT, "the result would hold more than %d values",
                          CLIFT_MAX_CELLS);
    return CLIFT_OK;
}

static clift_status infer_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (node->op->shape)
        return node->op->shape(node, in, err);
    for (int i = 0; i < node->op->arity; i++)
        if (!clift_same_shape(node->shape = in[0], in[i]))
            return clift_fail(err, CLIFT_EFORMAT, "the inputs of %s differ in shape",
                              clift_op_name(node->op));
    return CLIFT_OK;
}

static clift_stage stage_of(const clift_graph *graph, const clift_node *node)
{
    if (node->op == &clift_op_input)
        return node->stage;
    clift_stage stage =
        node->op->role == CLIFT_ACCUMULATES ? CLIFT_STAGE_REFERENCE : CLIFT_STAGE_SAMPLE;
    for (int i = 0; i < node->op->arity; i++) {
        const clift_node *input = &graph->nodes[node->inputs[i]];
        const bool is_total = input->op->role == CLIFT_ACCUMULATES;
        stage = CLIFT_MAX(stage, is_total ? CLIFT_STAGE_FINISH : input->stage);
    }
    return stage;
}

static clift_status append(clift_graph *graph, clift_node node, clift_error *err)
{
    clift_shape in[CLIFT_MAX_ARITY] = {0};
    clift_status status;

    for (int i = 0; i < node.op->arity; i++) {
        if (node.inputs[i] < 0 || node.inputs[i] >= graph->count)
            return clift_fail(err, CLIFT_EINVAL, "%s lacks an input", clift_op_name(node.op));
        in[i] = graph->nodes[node.inputs[i]].shape;
    }
    if ((status = infer_shape(&node, in, err)) || (status = check_size(node.shape, err)))
        return status;
    node.stage = stage_of(graph, &node);

    if (graph->count == graph->capacity) {
        const int capacity = CLIFT_MAX(64, 2 * graph->capacity);
        clift_node *nodes = realloc(graph->nodes, capacity * sizeof *nodes);
        if (!nodes)
            return clift_out_of_memory(err);
        graph->nodes = nodes;
        graph->capacity = capacity;
    }
    graph->nodes[graph->count++] = node;
    return CLIFT_OK;
}

clift_value clift_graph_append(clift_graph *graph, clift_node node)
{
    if (graph->status || (graph->status = append(graph, node, &graph->error)))
        return CLIFT_NO_VALUE;
    return graph->count - 1;
}

static void add_port(clift_graph *graph, clift_port **ports, int *count, clift_port port)
{
    clift_port *more = graph->status ? NULL : realloc(*ports, (*count + 1) * sizeof *more);
    if (!more) {
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
        return;
    }
    *ports = more;
    more[(*count)++] = port;
}

clift_value clift_graph_add_input(clift_graph *graph, clift_port port)
{
    port.value = clift_graph_append(graph, (clift_node){.op = &clift_op_input,
                                                        .shape = port.shape,
                                                        .type = port.type,
                                                        .stage = port.stage,
                                                        .params.port = graph->input_count});
    add_port(graph, &graph->inputs, &graph->input_count, port);
    return graph->status ? CLIFT_NO_VALUE : port.value;
}

void clift_graph_add_output(clift_graph *graph, clift_port port)
{
    if (port.value == CLIFT_NO_VALUE)
        clift_graph_fail(graph, CLIFT_EINVAL, "an output is missing");
    if (graph->status)
        return;
    const clift_node *node = &graph->nodes[port.value];
    port.type = node->type;
    port.shape = node->shape;
    port.stage = node->op->role == CLIFT_ACCUMULATES ? CLIFT_STAGE_FINISH : node->stage;
    add_port(graph, &graph->outputs, &graph->output_count, port);
}

void clift_graph_name_port(clift_graph *graph, clift_port *port, const char *name, int repeat,
                           int rank)
{
    port->rank = rank;
    if (!(port->name = clift_allocate_text(&graph->memory, repeat ? "%s_%d" : "%s", name, repeat)))
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
}

int clift_find_port(const clift_port *ports, int count, clift_port_role role, int index)
{
    for (int port = 0; port < count; port++)
        if (ports[port].role == role && ports[port].index == index)
            return port;
    return CLIFT_NO_PORT;
}

clift_shape clift_graph_shape(const clift_graph *graph, clift_value value)
{
    return value == CLIFT_NO_VALUE ? (clift_shape){0} : graph->nodes[value].shape;
}

bool clift_sums_over_references(const clift_graph *graph)
{
    for (clift_value value = 0; value < graph->count; value++)
        if (graph->nodes[value].op->role == CLIFT_ACCUMULATES)
            return true;
    return false;
}

double clift_node_flops(const clift_node *node)
{
    if (node->op == &clift_op_matmul)
        return 2.0 * clift_cells(node->shape) * node->params.matmul.depth;
    if (node->op == &clift_op_recurrent || node->op == &clift_op_recurrent_backward)
        return 2.0 * clift_pixels(node->shape) * node->weights.count;
    if (!node->op->has_filters && node->op != &clift_op_depthwise_conv)
        return 0;
    return 2.0 * clift_cells(node->shape) * node->weights.count / node->shape.channels;
}

double clift_graph_flops(const clift_graph *graph)
{
    double flops = 0;
    for (clift_value value = 0; value < graph->count; value++)
        flops += clift_node_flops(&graph->nodes[value]);
    return flops;
}

#include "graph/logits.h"

#include "graph/op.h"

/* Bounds the work on a graph whose branches split and join. */
enum { MOST_VISITS = 8192 };

/* What goes into the node, if that is a final activation; else CLIFT_NO_VALUE. */
static clift_value activation_input(const clift_graph *graph, const clift_node *node)
{
    if (node->op != &clift_op_activation)
        return node->op == &clift_op_softmax ? node->inputs[0] : CLIFT_NO_VALUE;
    const clift_activation_kind kind = node->params.activation.kind;
    const clift_node *source = &graph->nodes[node->inputs[0]];
    if (kind == CLIFT_EXP && source->op == &clift_op_softmax && source->params.softmax.logarithm)
        return source->inputs[0];
    return kind == CLIFT_SIGMOID || kind == CLIFT_SOFTPLUS ? node->inputs[0] : CLIFT_NO_VALUE;
}

/* A concatenation is a sum of two padded parts that do not overlap. */
static bool is_concatenation(const clift_graph *graph, const clift_node *node)
{
    if (node->op != &clift_op_add)
        return false;
    const clift_node *a = &graph->nodes[node->inputs[0]], *b = &graph->nodes[node->inputs[1]];
    if (a->op != &clift_op_pad || b->op != &clift_op_pad)
        return false;
    const clift_padding first = a->params.padding, second = b->params.padding;
    return first.rows.after + second.rows.before >= node->shape.rows ||
           first.columns.after + second.columns.before >= node->shape.columns ||
           first.channels.after + second.channels.before >= node->shape.channels;
}

/* Appends the nodes that rearrange the logits as `value` rearranges the activations.
 * @return CLIFT_NO_VALUE unless all its cells come from such activations. */
static clift_value logits_of(clift_graph *graph, clift_value value, int *visits)
{
    clift_node node = graph->nodes[value];
    const clift_value input = activation_input(graph, &node);
    const bool rearranges = node.op == &clift_op_reshape || node.op == &clift_op_pad ||
                            node.op == &clift_op_rearrange || is_concatenation(graph, &node);

    if (input != CLIFT_NO_VALUE || !rearranges || ++*visits > MOST_VISITS)
        return input;
    for (int i = 0; i < node.op->arity; i++)
        if ((node.inputs[i] = logits_of(graph, node.inputs[i], visits)) == CLIFT_NO_VALUE)
            return CLIFT_NO_VALUE;
    return clift_graph_append(graph, node);
}

clift_status clift_network_of_logits(const clift_graph *network, clift_graph *copy, bool *changed,
                                     clift_error *err)
{
    *copy = (clift_graph){0};
    for (const clift_node *node = network->nodes; node < network->nodes + network->count; node++)
        if (node->op == &clift_op_input)
            clift_graph_add_input(copy, network->inputs[node->params.port]);
        else
            clift_graph_append(copy, *node);
    for (int output = 0; !copy->status && output < network->output_count; output++) {
        clift_port port = network->outputs[output];
        const clift_value logits = logits_of(copy, port.value, &(int){0});
        if ((changed[output] = logits != CLIFT_NO_VALUE))
            port.value = logits;
        clift_graph_add_output(copy, port);
    }
    return clift_graph_status(copy, err);
}

#include "graph/derivation.h"

#include <stdlib.h>

#include "graph/build.h"
#include "graph/op.h"

static clift_value append_indices(clift_graph *graph, clift_node input)
{
    input.type = CLIFT_ONE_HOT_INDEX;
    const clift_value indices = clift_graph_append(graph, input);
    return clift_graph_append(graph, (clift_node){.op = &clift_op_one_hot, .inputs = {indices}});
}

void clift_copy_network(const clift_graph *network, int one_hot_port, clift_graph *program)
{
    *program = (clift_graph){.input_count = network->input_count};
    clift_value *copies = calloc(network->count, sizeof *copies);
    if (!copies) {
        clift_graph_fail(program, CLIFT_ENOMEM, "out of memory");
        return;
    }
    for (clift_value value = 0; value < network->count; value++) {
        clift_node node = network->nodes[value];
        for (int i = 0; i < node.op->arity; i++)
            node.inputs[i] = copies[node.inputs[i]];
        const bool is_one_hot = node.op == &clift_op_input && node.port == one_hot_port;
        copies[value] =
            is_one_hot ? append_indices(program, node) : clift_graph_append(program, node);
    }
    for (int i = 0; i < network->output_count; i++)
        clift_graph_output(program, copies[network->outputs[i]]);
    free(copies);
}

static int end_of(const clift_graph *graph, clift_by_target part)
{
    return part.first + clift_graph_shape(graph, part.value).columns;
}

clift_value clift_widen_to_targets(clift_graph *graph, clift_by_target part, int first, int end)
{
    return clift_build_pad(
        graph, part.value,
        (clift_padding){.columns = {part.first - first, end - end_of(graph, part)}});
}

void clift_add_by_target(clift_graph *graph, clift_by_target *total, clift_by_target part)
{
    if (total->value == CLIFT_NO_VALUE) {
        *total = part;
        return;
    }
    const int first = CLIFT_MIN(total->first, part.first);
    const int end = CLIFT_MAX(end_of(graph, *total), end_of(graph, part));
    const clift_value so_far = clift_widen_to_targets(graph, *total, first, end);
    *total = (clift_by_target){
        clift_build_add(graph, so_far, clift_widen_to_targets(graph, part, first, end)), first};
}

static clift_value softmax_weights(clift_graph *graph, clift_value logits, clift_target_kind kind)
{
    return clift_graph_append(graph,
                              (clift_node){.op = &clift_op_softmax_weights,
                                           .inputs = {logits},
                                           .by_channel = kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL});
}

clift_value clift_target_multipliers(clift_graph *graph, const clift_target *target, clift_value x,
                                     clift_value r)
{
    static const float one = 1;
    const clift_target_kind kind = target->kind;
    if (kind == CLIFT_TARGET_SUM)
        return clift_build_repeat(graph, clift_build_constant(graph, (clift_shape){1, 1, 1}, &one),
                                  clift_graph_shape(graph, x), 1);
    const clift_value for_x = softmax_weights(graph, x, kind);
    return clift_build_add(graph, for_x, r == x ? for_x : softmax_weights(graph, r, kind));
}

/* The margin that takes `part` of an axis out to all of it; with `sign` -1, the reverse. */
static clift_margin around(clift_span part, int size, int sign)
{
    return (clift_margin){sign * part.begin, sign * (size - part.end)};
}

static clift_value pad_target(clift_graph *graph, const clift_target *target, clift_value x,
                              int sign)
{
    const clift_shape shape = graph->nodes[graph->outputs[target->output]].shape;
    return clift_build_pad(
        graph, x,
        (clift_padding){.rows = around(target->rows, shape.rows, sign),
                        .channels = around(target->channels, shape.channels, sign)});
}

clift_value clift_target_part(clift_graph *graph, const clift_target *target, clift_value output)
{
    return pad_target(graph, target, output, -1);
}

clift_value clift_target_in_output(clift_graph *graph, const clift_target *target, clift_value m)
{
    return pad_target(graph, target, m, 1);
}

#include "graph/backward.h"

#include "graph/op.h"

void clift_carry_back(clift_graph *graph, clift_backward_tensor *tensors, clift_value value)
{
    const clift_node node = graph->nodes[value]; /* a copy, since appending moves the nodes */
    const clift_by_target m = tensors[value].m;
    clift_rule rule = {graph, &node, .y = value, .y_r = tensors[value].reference, .m = m.value};

    if (!node.op->multipliers) {
        clift_graph_fail(graph, CLIFT_EINVAL,
                         "DeepSHAP and gradients have no rule for the model's %s",
                         clift_op_name(node.op));
        return;
    }
    for (int i = 0; i < node.op->arity; i++) {
        rule.x[i] = node.inputs[i];
        rule.r[i] = tensors[node.inputs[i]].reference;
    }
    for (rule.input = 0; rule.input < node.op->arity; rule.input++) {
        clift_backward_tensor *input = &tensors[node.inputs[rule.input]];
        if (input->varies)
            clift_add_by_target(graph, &input->m,
                                (clift_by_target){node.op->multipliers(&rule), m.first});
    }
}

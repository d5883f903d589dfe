/* Gradients as a graph transform. Each multiplier rule gives the derivative where a sample and its
 * reference meet, so this is DeepSHAP's backward pass with the sample as its own reference. */
#include "graph/method.h"

#include <stdlib.h>

#include "graph/backward.h"
#include "graph/op.h"
#include "graph/passes.h"

static void derive(clift_graph *graph, const clift_request *request, clift_backward_tensor *tensors)
{
    const int network_size = graph->count;
    const clift_value sequence = graph->inputs[request->sequence_input].value;

    for (clift_value value = 0; value < network_size; value++) {
        tensors[value] = (clift_backward_tensor){value, value == sequence, CLIFT_NO_TARGETS};
        for (int i = 0; i < graph->nodes[value].op->arity; i++)
            tensors[value].varies |= tensors[graph->nodes[value].inputs[i]].varies;
    }
    for (int i = 0; i < graph->output_count; i++) {
        const clift_port part = graph->outputs[i];
        if (part.part)
            clift_add_by_target(
                graph, &tensors[part.value].m,
                clift_part_multipliers(graph, part, part.value, CLIFT_SHAP_RULE_BPNET));
    }
    for (clift_value value = network_size - 1; value > sequence && !graph->status; value--)
        if (tensors[value].varies && tensors[value].m.value != CLIFT_NO_VALUE)
            clift_carry_back(graph, tensors, value);

    if (sequence == CLIFT_NO_VALUE || tensors[sequence].m.value == CLIFT_NO_VALUE)
        clift_graph_fail(graph, CLIFT_EINVAL, "no target depends on the input to be scored");
    else
        clift_output_by_target(graph, request, "gradient", CLIFT_PORT_SCORES, tensors[sequence].m);
}

clift_status clift_derive_gradient(const clift_graph *network, const clift_request *request,
                                   clift_graph *program, clift_error *err)
{
    clift_request on_floats = *request;
    on_floats.sequence_input = CLIFT_NO_PORT;
    clift_begin_derivation(network, &on_floats, program);
    clift_soften_masks(program);
    clift_narrow_rows(program);

    clift_backward_tensor *tensors = calloc(program->count + 1, sizeof *tensors);
    if (!tensors)
        return clift_out_of_memory(err);
    if (!program->status)
        derive(program, request, tensors);
    free(tensors);
    return clift_end_derivation(program, err);
}

/* DeepSHAP as a graph transform: a forward pass on each reference, then one backward pass that
 * carries the multipliers of all targets. */
#include "graph/method.h"

#include <stdlib.h>

#include "graph/backward.h"
#include "graph/build.h"
#include "graph/op.h"
#include "graph/passes.h"

typedef struct {
    clift_graph *graph;
    const clift_request *request;
    int network_size; /* the graph's first nodes are the network, run on the sample */
    clift_backward_tensor *tensors;
    clift_by_target expected_sum;
} deepshap;

/* Adds `sign` times the sum of m (x - r) to what the scores must add up to. */
static void add_to_expected_sum(deepshap *d, clift_by_target m, clift_value x, clift_value r,
                                float sign)
{
    clift_graph *graph = d->graph;
    const clift_value change = clift_build_subtract(graph, x, r);
    const clift_value terms = clift_build_multiply(graph, m.value, change);
    const clift_shape by_target = {1, 1, clift_graph_shape(graph, terms).targets, 1};
    clift_add_by_target(graph, &d->expected_sum,
                        (clift_by_target){clift_build_sum(graph, terms, by_target, sign), m.first});
}

static clift_value run_on_reference(deepshap *d, clift_value value)
{
    clift_node node = d->graph->nodes[value];
    if (node.op == &clift_op_input && node.type == CLIFT_FLOAT32)
        return d->request->share_inputs || d->graph->inputs[node.params.port].is_integer
                   ? value
                   : clift_build_constant(d->graph, node.shape, NULL);
    if (node.op == &clift_op_input)
        return clift_graph_add_input(d->graph, (clift_port){.name = "references",
                                                            .role = CLIFT_PORT_REFERENCES,
                                                            .type = node.type,
                                                            .shape = node.shape,
                                                            .rank = 1,
                                                            .stage = CLIFT_STAGE_REFERENCE});
    bool differs = false;
    for (int i = 0; i < node.op->arity; i++) {
        const clift_value for_reference = d->tensors[node.inputs[i]].reference;
        differs |= for_reference != node.inputs[i];
        node.inputs[i] = for_reference;
    }
    return differs ? clift_graph_append(d->graph, node) : value;
}

static void start_from(deepshap *d, clift_port part)
{
    clift_backward_tensor *cells = &d->tensors[part.value];
    const clift_by_target m =
        clift_part_multipliers(d->graph, part, cells->reference, d->request->profile_rule);
    add_to_expected_sum(d, m, part.value, cells->reference, 1);
    clift_add_by_target(d->graph, &cells->m, m);
}

static clift_by_target mean_over_references(clift_graph *graph, clift_by_target m, int references)
{
    const clift_node sum = {.op = &clift_op_accumulate, .inputs = {m.value}};
    m.value = clift_build_scale(graph, clift_graph_append(graph, sum), 1 / (float)references);
    return m;
}

static void derive(deepshap *d)
{
    const clift_request *request = d->request;
    clift_graph *graph = d->graph;
    clift_by_target scores = CLIFT_NO_TARGETS;

    for (clift_value value = 0; value < d->network_size; value++) {
        const clift_value reference = run_on_reference(d, value);
        d->tensors[value] =
            (clift_backward_tensor){reference, reference != value, CLIFT_NO_TARGETS};
    }
    for (int i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].part)
            start_from(d, graph->outputs[i]);

    for (clift_value value = d->network_size - 1; value >= 0 && !graph->status; value--) {
        const clift_node node = graph->nodes[value]; /* a copy, since appending moves the nodes */
        const clift_backward_tensor here = d->tensors[value];
        if (here.m.value == CLIFT_NO_VALUE || !here.varies)
            continue;
        if (node.op == &clift_op_input) {
            add_to_expected_sum(d, here.m, value, here.reference, -1);
        } else if (node.op == &clift_op_one_hot) {
            const clift_node projection = {
                .op = &clift_op_hypothetical,
                .inputs = {here.m.value, d->tensors[node.inputs[0]].reference}};
            scores = (clift_by_target){clift_graph_append(graph, projection), here.m.first};
        } else {
            clift_carry_back(graph, d->tensors, value);
        }
    }
    if (scores.value == CLIFT_NO_VALUE)
        clift_graph_fail(graph, CLIFT_EINVAL, "no target depends on the input to be scored");
    clift_output_by_target(graph, request, "scores", CLIFT_PORT_SCORES,
                           mean_over_references(graph, scores, request->references));
    clift_output_by_target(graph, request, "expected_sum", CLIFT_PORT_EXPECTED_SUM,
                           mean_over_references(graph, d->expected_sum, request->references));
    if (request->each_reference) {
        clift_output_by_target(graph, request, "reference_scores", CLIFT_PORT_REFERENCE_SCORES,
                               scores);
        clift_output_by_target(graph, request, "reference_sum", CLIFT_PORT_REFERENCE_SUM,
                               d->expected_sum);
    }
}

clift_status clift_derive_deepshap(const clift_graph *network, const clift_request *request,
                                   clift_graph *program, clift_error *err)
{
    clift_begin_derivation(network, request, program);
    clift_soften_masks(program);
    clift_narrow_rows(program);
    deepshap d = {.graph = program,
                  .request = request,
                  .network_size = program->count,
                  .tensors = calloc(program->count + 1, sizeof *d.tensors),
                  .expected_sum = CLIFT_NO_TARGETS};
    if (!d.tensors)
        return clift_out_of_memory(err);
    if (!program->status)
        derive(&d);
    free(d.tensors);
    return clift_end_derivation(program, err);
}

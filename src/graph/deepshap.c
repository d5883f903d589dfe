#include "graph/method.h"

#include <stdlib.h>

#include "graph/build.h"
#include "graph/derivation.h"
#include "graph/op.h"
#include "graph/passes.h"

/* What is known of one tensor of the network. */
typedef struct {
    clift_value reference; /* its twin in a reference's pass; itself if no input reaches it */
    clift_by_target m;     /* its multipliers */
} trace;

typedef struct {
    clift_graph *graph;
    int network_size; /* the graph's first nodes are the network, run on the sample */
    trace *traces;
    clift_by_target owed;
} derivation;

clift_status clift_derive_prediction(const clift_graph *network, int one_hot_port,
                                     clift_graph *program, clift_error *err)
{
    clift_copy_network(network, one_hot_port, program);
    clift_optimise(program);
    return clift_graph_status(program, err);
}

/* Adds `sign` times the sum of m (x - r) to what the scores owe. */
static void owe(derivation *d, clift_by_target m, clift_value x, clift_value r, float sign)
{
    clift_graph *graph = d->graph;
    const clift_value change = clift_build_add(graph, x, clift_build_scale(graph, r, -1));
    const clift_value terms = clift_build_multiply(graph, m.value, change);
    const clift_shape by_target = {1, clift_graph_shape(graph, terms).columns, 1};
    clift_add_by_target(graph, &d->owed,
                        (clift_by_target){clift_build_sum(graph, terms, by_target, sign), m.first});
}

static clift_value run_on_reference(derivation *d, clift_value value)
{
    clift_node node = d->graph->nodes[value];
    if (node.shape.columns != 1)
        return clift_graph_fail(d->graph, CLIFT_EINVAL, "only 1D networks can be explained");
    if (node.op == &clift_op_input && node.type == CLIFT_FLOAT32)
        return clift_build_constant(d->graph, node.shape, NULL);
    if (node.op == &clift_op_input) {
        node.port = d->graph->input_count;
        node.stage = CLIFT_STAGE_REFERENCE;
        return clift_graph_append(d->graph, node);
    }
    bool differs = false;
    for (int i = 0; i < node.op->arity; i++) {
        const clift_value twin = d->traces[node.inputs[i]].reference;
        differs |= twin != node.inputs[i];
        node.inputs[i] = twin;
    }
    return differs ? clift_graph_append(d->graph, node) : value;
}

static void start_from(derivation *d, const clift_target *target, int number)
{
    clift_graph *graph = d->graph;
    const clift_value output = graph->outputs[target->output];
    const clift_value x = clift_target_part(graph, target, output);
    const clift_value r = clift_target_part(graph, target, d->traces[output].reference);
    const clift_value m = clift_target_multipliers(graph, target, x, r);
    owe(d, (clift_by_target){m, number}, x, r, 1);
    clift_add_by_target(graph, &d->traces[output].m,
                        (clift_by_target){clift_target_in_output(graph, target, m), number});
}

static void carry_back(derivation *d, const clift_node *node, clift_by_target m)
{
    clift_rule rule = {.graph = d->graph, .node = node, .m = m.value};
    for (int i = 0; i < node->op->arity; i++) {
        rule.x[i] = node->inputs[i];
        rule.r[i] = d->traces[node->inputs[i]].reference;
    }
    for (rule.input = 0; rule.input < node->op->arity; rule.input++)
        if (rule.r[rule.input] != rule.x[rule.input])
            clift_add_by_target(d->graph, &d->traces[node->inputs[rule.input]].m,
                                (clift_by_target){node->op->multipliers(&rule), m.first});
}

static void output_mean(clift_graph *graph, clift_by_target m, const clift_explanation *explanation)
{
    m.value =
        clift_graph_append(graph, (clift_node){.op = &clift_op_accumulate, .inputs = {m.value}});
    m.value = clift_build_scale(graph, m.value, 1 / (float)explanation->references);
    clift_graph_output(graph, clift_widen_to_targets(graph, m, 0, explanation->target_count));
}

static void derive(derivation *d, const clift_explanation *explanation)
{
    clift_graph *graph = d->graph;
    clift_by_target scores = CLIFT_NO_TARGETS;

    for (clift_value value = 0; value < d->network_size; value++)
        d->traces[value] = (trace){run_on_reference(d, value), CLIFT_NO_TARGETS};
    graph->input_count++;
    for (int t = 0; t < explanation->target_count; t++)
        start_from(d, &explanation->targets[t], t);

    for (clift_value value = d->network_size - 1; value >= 0 && !graph->status; value--) {
        const clift_node node = graph->nodes[value]; /* a copy, since appending moves the nodes */
        const trace here = d->traces[value];
        if (here.m.value == CLIFT_NO_VALUE || here.reference == value)
            continue;
        if (node.op == &clift_op_input) {
            owe(d, here.m, value, here.reference, -1);
        } else if (node.op == &clift_op_one_hot) {
            const clift_node projection = {
                .op = &clift_op_hypothetical,
                .inputs = {here.m.value, d->traces[node.inputs[0]].reference}};
            scores = (clift_by_target){clift_graph_append(graph, projection), here.m.first};
        } else {
            carry_back(d, &node, here.m);
        }
    }
    if (scores.value == CLIFT_NO_VALUE)
        clift_graph_fail(graph, CLIFT_EINVAL, "no target depends on the input to be scored");
    output_mean(graph, scores, explanation);
    output_mean(graph, d->owed, explanation);
    if (explanation->each_reference)
        clift_graph_output(graph,
                           clift_widen_to_targets(graph, scores, 0, explanation->target_count));
}

clift_status clift_derive_explanation(const clift_graph *network,
                                      const clift_explanation *explanation, clift_graph *program,
                                      clift_error *err)
{
    clift_copy_network(network, explanation->one_hot_port, program);
    clift_simplify(program);
    if (program->status)
        return clift_graph_status(program, err);

    derivation d = {.graph = program,
                    .network_size = program->count,
                    .traces = calloc(program->count, sizeof *d.traces),
                    .owed = CLIFT_NO_TARGETS};
    if (!d.traces)
        return clift_out_of_memory(err);
    derive(&d, explanation);
    free(d.traces);
    clift_optimise(program);
    return clift_graph_status(program, err);
}

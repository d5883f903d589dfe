#include "graph/derivation.h"

#include <stdlib.h>

#include "graph/build.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "graph/profile_rules.h"

static clift_value copy_input(clift_graph *program, clift_port port, bool is_sequence)
{
    if (!is_sequence)
        return clift_graph_add_input(program, port);
    port.type = CLIFT_ONE_HOT_INDEX;
    const clift_value indices = clift_graph_add_input(program, port);
    return clift_graph_append(program, (clift_node){.op = &clift_op_one_hot, .inputs = {indices}});
}

static void copy_network(const clift_graph *network, int sequence_input, clift_graph *program)
{
    clift_value *copies = calloc(network->count, sizeof *copies);
    if (!copies) {
        clift_graph_fail(program, CLIFT_ENOMEM, "out of memory");
        return;
    }
    for (clift_value value = 0; value < network->count; value++) {
        clift_node node = network->nodes[value];
        for (int i = 0; i < node.op->arity; i++)
            node.inputs[i] = copies[node.inputs[i]];
        copies[value] = node.op == &clift_op_input
                            ? copy_input(program, network->inputs[node.params.port],
                                         node.params.port == sequence_input)
                            : clift_graph_append(program, node);
    }
    for (int i = 0; i < network->output_count; i++) {
        clift_port port = network->outputs[i];
        port.value = copies[port.value];
        clift_graph_add_output(program, port);
    }
    free(copies);
}

/* Of the outputs with that role, keeps those whose index is `wanted`; none if that is null. */
static void drop_outputs(clift_graph *program, clift_port_role role, const bool *wanted)
{
    int kept = 0;
    for (int i = 0; i < program->output_count; i++)
        if (program->outputs[i].role != role || (wanted && wanted[program->outputs[i].index]))
            program->outputs[kept++] = program->outputs[i];
    program->output_count = kept;
}

static int group_size(const clift_request *request)
{
    return clift_target_group_size(request->target_count, request->largest_group);
}

void clift_begin_derivation(const clift_graph *network, const clift_request *request,
                            clift_graph *program)
{
    *program = (clift_graph){0};
    copy_network(network, request->sequence_input, program);
    clift_simplify(program);
    clift_add_output_parts(program, request->targets, request->target_count, group_size(request));
    if (request->outputs)
        drop_outputs(program, CLIFT_PORT_NETWORK, request->outputs);
    clift_prune(program);
}

clift_status clift_end_derivation(clift_graph *program, clift_error *err)
{
    drop_outputs(program, CLIFT_PORT_TARGET_WEIGHTS, NULL);
    clift_optimise(program);
    return clift_graph_status(program, err);
}

clift_status clift_derive_prediction(const clift_graph *network, const clift_request *request,
                                     clift_graph *program, clift_error *err)
{
    clift_begin_derivation(network, request, program);
    clift_split_heads(program);
    return clift_end_derivation(program, err);
}

static int end_of(const clift_graph *graph, clift_by_target part)
{
    return part.first + clift_graph_shape(graph, part.value).targets;
}

static clift_value widen(clift_graph *graph, clift_by_target part, int first, int end)
{
    return clift_build_pad(
        graph, part.value,
        (clift_padding){.targets = {part.first - first, end - end_of(graph, part)}});
}

void clift_add_by_target(clift_graph *graph, clift_by_target *total, clift_by_target part)
{
    if (part.value == CLIFT_NO_VALUE)
        return;
    if (total->value == CLIFT_NO_VALUE) {
        *total = part;
        return;
    }
    const int first = CLIFT_MIN(total->first, part.first);
    const int end = CLIFT_MAX(end_of(graph, *total), end_of(graph, part));
    const clift_value so_far = widen(graph, *total, first, end);
    *total =
        (clift_by_target){clift_build_add(graph, so_far, widen(graph, part, first, end)), first};
}

void clift_output_by_target(clift_graph *graph, const clift_request *request, const char *name,
                            clift_port_role role, clift_by_target part)
{
    const clift_value value = widen(graph, part, 0, group_size(request));
    clift_graph_add_output(graph, (clift_port){.name = name, .role = role, .value = value});
}

clift_by_target clift_part_multipliers(clift_graph *graph, clift_port part, clift_value r,
                                       clift_shap_rule rule)
{
    const clift_target_kind kind = part.part->bounds.kind;
    clift_port weights = part;
    weights.shape.targets = part.part->slots.end - part.part->slots.begin;
    clift_value m = clift_graph_add_input(graph, weights);
    if (kind != CLIFT_TARGET_SUM) {
        const bool by_channel = kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL;
        m = clift_build_multiply(
            graph, clift_profile_multipliers(graph, rule, by_channel, part.value, r), m);
    }
    return (clift_by_target){m, part.part->slots.begin};
}

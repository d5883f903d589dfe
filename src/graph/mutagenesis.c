/* Mutagenesis as a graph transform. The network runs once on the sample. Each mutation then carries
 * only its change forward, on the patch of rows that it can reach. So no two large results are ever
 * subtracted, and what does not change is exactly zero.
 *
 * The linear layers that end the network never run for a mutation. Their gradient is carried back
 * once for the sample, and multiplies the change in their inputs. */
#include <stdlib.h>

#include "graph/build.h"
#include "graph/derivation.h"
#include "graph/op.h"
#include "graph/patch.h"

/* What is known of one tensor of the network. */
typedef struct {
    bool varies;              /* with the sequence */
    bool followed;            /* each mutation computes its change */
    clift_by_target gradient; /* from those of its readers that are not followed */
    clift_patch change;       /* no value if there is none */
} ism_tensor;

typedef struct {
    clift_graph *graph;
    const clift_request *request;
    int network_size; /* the graph's first nodes are the network, run on the sample */
    ism_tensor *tensors;
    clift_patcher patcher;
    clift_patch mutation;
} mutagenesis;

static void find_what_varies(mutagenesis *d)
{
    for (clift_value value = 0; value < d->network_size; value++) {
        const clift_node *node = &d->graph->nodes[value];
        bool varies = node->op == &clift_op_one_hot;
        for (int i = 0; i < node->op->arity; i++)
            varies |= d->tensors[node->inputs[i]].varies;
        d->tensors[value] = (ism_tensor){
            .varies = varies, .gradient = CLIFT_NO_TARGETS, .change.value = CLIFT_NO_VALUE};
    }
}

static void carry_back(mutagenesis *d, const clift_node *node, clift_by_target gradient)
{
    clift_rule rule = {.graph = d->graph, .node = node, .m = gradient.value};
    for (int i = 0; i < node->op->arity; i++)
        rule.x[i] = rule.r[i] = node->inputs[i];
    for (rule.input = 0; rule.input < node->op->arity; rule.input++) {
        ism_tensor *input = &d->tensors[node->inputs[rule.input]];
        if (input->varies)
            clift_add_by_target(d->graph, &input->gradient,
                                (clift_by_target){node->op->multipliers(&rule), gradient.first});
    }
}

/* Gradients stop at a nonlinear node, or one that feeds it; its change is followed instead. */
static void find_gradients(mutagenesis *d)
{
    for (int i = 0; i < d->graph->output_count; i++) {
        const clift_port part = d->graph->outputs[i];
        if (part.part && d->tensors[part.value].varies)
            clift_add_by_target(
                d->graph, &d->tensors[part.value].gradient,
                clift_part_multipliers(d->graph, part, part.value, CLIFT_SHAP_RULE_BPNET));
    }

    for (clift_value value = d->network_size - 1; value >= 0 && !d->graph->status; value--) {
        const clift_node node = d->graph->nodes[value]; /* a copy: appending moves the nodes */
        ism_tensor *here = &d->tensors[value];
        if (!here->followed && here->gradient.value == CLIFT_NO_VALUE)
            continue;
        here->followed |= !node.op->linear;
        for (int i = 0; here->followed && i < node.op->arity; i++)
            d->tensors[node.inputs[i]].followed = d->tensors[node.inputs[i]].varies;
        if (!here->followed)
            carry_back(d, &node, here->gradient);
    }
}

static bool changes(const mutagenesis *d, clift_value value)
{
    return d->tensors[value].change.value != CLIFT_NO_VALUE;
}

/* A node, restricted to the rows that a mutation reaches. */
typedef struct {
    clift_node node;
    clift_frame in, out;
    bool reads_padding; /* so rows beyond the input's ends must be zeros */
} patched_node;

/* `changed` covers the changes of all the node's inputs, which have the shape `in`. */
static patched_node restrict_to_patch(const mutagenesis *d, clift_node node, clift_shape in,
                                      clift_frame changed)
{
    const patched_node whole = {node, clift_whole_frame(in.rows),
                                clift_whole_frame(node.shape.rows), false};
    const clift_slide reach = clift_node_reach(&node, in);
    if (reach.stride == 0)
        return whole;

    patched_node part = {.node = node, .out = clift_frame_changed(&d->patcher, reach, changed)};
    if (part.out.rows >= node.shape.rows)
        return whole;
    part.in = clift_frame_read(&d->patcher, reach, part.out);
    part.node.shape.rows = part.out.rows;
    part.reads_padding = (reach.margin.before > 0 || reach.margin.after > 0) &&
                         clift_frame_overhangs(&d->patcher, part.in, in.rows);
    if (node.op->reach == CLIFT_WINDOW)
        part.node.params.window.rows.margin = (clift_margin){0, 0};
    if (node.op->reach == CLIFT_SHIFTED_ROW)
        part.node.params.padding.rows = (clift_margin){0, 0};
    /* Rows of zeros cannot replace padding that the op ignores. */
    return node.op->ignores_padding && part.reads_padding ? whole : part;
}

static clift_value change_of_input(const mutagenesis *d, const patched_node *cut, int number)
{
    const clift_value input = cut->node.inputs[number];
    clift_patch change = d->tensors[input].change;
    if (cut->reads_padding)
        change = clift_trim_patch(&d->patcher, change, d->graph->nodes[input].shape.rows);
    return clift_reframe(&d->patcher, change, cut->in);
}

/* The same op on the changes, without its bias. */
static clift_value linear_change(const mutagenesis *d, const patched_node *cut)
{
    clift_node node = cut->node;
    if (node.op == &clift_op_add && changes(d, node.inputs[0]) != changes(d, node.inputs[1]))
        return change_of_input(d, cut, changes(d, node.inputs[1]));
    for (int i = 0; i < node.op->arity; i++)
        node.inputs[i] = change_of_input(d, cut, i);
    if (node.op == &clift_op_pad)
        return clift_build_pad(d->graph, node.inputs[0],
                               node.params.padding); /* perhaps none is left */
    node.bias.data = NULL;
    return clift_graph_append(d->graph, node);
}

static clift_value activation_change(const mutagenesis *d, const patched_node *cut)
{
    const clift_value x = clift_cut_out(&d->patcher, cut->node.inputs[0], cut->in);
    return clift_graph_append(d->graph,
                              (clift_node){.op = &clift_op_change,
                                           .inputs = {x, change_of_input(d, cut, 0)},
                                           .params.activation = cut->node.params.activation});
}

/* The divisor is the sample's, and would read as 0 beyond its ends. */
static clift_value quotient_change(const mutagenesis *d, const patched_node *cut)
{
    const clift_value reciprocal = clift_build_activation(
        d->graph, cut->node.inputs[1], (clift_activation){CLIFT_POWER, .alpha = -1});
    const clift_value factor = clift_cut_out(&d->patcher, reciprocal, cut->in);
    return clift_build_multiply(d->graph, change_of_input(d, cut, 0), factor);
}

/* The op on its changed inputs, minus the sample's `result`. */
static clift_value general_change(const mutagenesis *d, const patched_node *cut, clift_value result)
{
    clift_graph *graph = d->graph;
    clift_node node = cut->node;
    for (int i = 0; i < node.op->arity; i++) {
        node.inputs[i] = clift_cut_out(&d->patcher, node.inputs[i], cut->in);
        if (changes(d, cut->node.inputs[i]))
            node.inputs[i] = clift_build_add(graph, node.inputs[i], change_of_input(d, cut, i));
    }
    const clift_value after = clift_graph_append(graph, node);
    const clift_value less = clift_build_scale(graph, result, -1);
    return clift_build_add(graph, after, clift_cut_out(&d->patcher, less, cut->out));
}

static clift_patch follow(const mutagenesis *d, clift_value value)
{
    const clift_node node = d->graph->nodes[value];
    const clift_patch none = {.value = CLIFT_NO_VALUE};
    clift_frame changed = {0};

    if (node.op == &clift_op_one_hot)
        return d->mutation;
    for (int i = 0; i < node.op->arity; i++)
        changed = clift_frame_hull(&d->patcher, changed, d->tensors[node.inputs[i]].change.frame);
    if (changed.rows == 0)
        return none;
    const patched_node cut =
        restrict_to_patch(d, node, d->graph->nodes[node.inputs[0]].shape, changed);
    if (cut.out.rows == 0) /* a stride steps over every position */
        return none;
    if (node.op->linear)
        return (clift_patch){linear_change(d, &cut), cut.out};
    if (node.op == &clift_op_activation)
        return (clift_patch){activation_change(d, &cut), cut.out};
    if (node.op == &clift_op_divide)
        return (clift_patch){quotient_change(d, &cut), cut.out};
    return (clift_patch){general_change(d, &cut, value), cut.out};
}

static clift_value mutation_input(clift_graph *graph, const char *name, clift_port_role role,
                                  int rows, int channels)
{
    return clift_graph_add_input(graph, (clift_port){.name = name,
                                                     .role = role,
                                                     .shape = {rows, 1, 1, channels},
                                                     .stage = CLIFT_STAGE_REFERENCE});
}

static void add_inputs(mutagenesis *d)
{
    clift_graph *graph = d->graph;
    const clift_span positions = d->request->positions;
    const int symbols = graph->inputs[d->request->sequence_input].shape.channels;
    const int width = CLIFT_MAX(d->request->mutation_width, 1);
    const clift_value position = mutation_input(graph, "position", CLIFT_PORT_POSITION, 1, 1);

    d->patcher = (clift_patcher){graph, position, positions.end - positions.begin - width + 1};
    d->mutation.value =
        mutation_input(graph, "substitution", CLIFT_PORT_SUBSTITUTION, width, symbols);
    d->mutation.frame = clift_position_frame(&d->patcher, positions.begin, width);
}

static void derive_effects(mutagenesis *d)
{
    clift_graph *graph = d->graph;
    clift_by_target effects = CLIFT_NO_TARGETS;

    find_gradients(d);
    for (clift_value value = 0; value < d->network_size && !graph->status; value++) {
        ism_tensor *here = &d->tensors[value];
        if (here->followed)
            here->change = follow(d, value);
        if (!changes(d, value) || here->gradient.value == CLIFT_NO_VALUE)
            continue;
        const clift_value part = clift_weigh_patch(&d->patcher, here->change, here->gradient.value);
        clift_add_by_target(graph, &effects, (clift_by_target){part, here->gradient.first});
    }
    if (effects.value == CLIFT_NO_VALUE)
        clift_graph_fail(graph, CLIFT_EINVAL, "no target depends on the positions to be mutated");
    clift_output_by_target(graph, d->request, "target_change", CLIFT_PORT_TARGET_CHANGE, effects);
}

/* Whole outputs are wanted, so the change is followed to the end. */
static void derive_changes(mutagenesis *d)
{
    clift_graph *graph = d->graph;

    for (clift_value value = 0; value < d->network_size && !graph->status; value++)
        if (d->tensors[value].varies)
            d->tensors[value].change = follow(d, value);
    for (int i = 0, count = graph->output_count; i < count && !graph->status; i++) {
        const clift_port output = graph->outputs[i];
        const clift_frame whole = clift_whole_frame(output.shape.rows);
        const clift_value change =
            changes(d, output.value)
                ? clift_reframe(&d->patcher, d->tensors[output.value].change, whole)
                : clift_build_repeat(graph, d->patcher.position, output.shape, 0);
        clift_graph_add_output(graph, (clift_port){.name = "output_change",
                                                   .role = CLIFT_PORT_OUTPUT_CHANGE,
                                                   .index = output.index,
                                                   .value = change});
    }
}

static clift_status transform(const clift_graph *network, const clift_request *request,
                              void (*derive)(mutagenesis *), clift_graph *program, clift_error *err)
{
    bool is_local;
    clift_begin_derivation(network, request, program);
    const clift_status status =
        clift_check_locality(program, request->sequence_input, &is_local, err);
    if (status)
        return status;
    mutagenesis d = {.graph = program,
                     .request = request,
                     .network_size = program->count,
                     .tensors = calloc(program->count + 1, sizeof *d.tensors)};
    if (!d.tensors)
        return clift_out_of_memory(err);
    if (!is_local)
        clift_graph_fail(program, CLIFT_EINVAL,
                         "a mutation reaches all of the model, and so needs a whole pass");
    if (!program->status) {
        add_inputs(&d);
        find_what_varies(&d);
        derive(&d);
    }
    free(d.tensors);
    return clift_end_derivation(program, err);
}

clift_status clift_derive_mutagenesis(const clift_graph *network, const clift_request *request,
                                      clift_graph *program, clift_error *err)
{
    return transform(network, request, derive_effects, program, err);
}

clift_status clift_derive_output_changes(const clift_graph *network, const clift_request *request,
                                         clift_graph *program, clift_error *err)
{
    return transform(network, request, derive_changes, program, err);
}

#include "import/onnx/walk.h"

#include <string.h>

#include "base/buffer.h"
#include "import/bounds.h"
#include "import/onnx/node.h"
#include "import/onnx/patterns.h"
#include "import/onnx/refusals.h"
#include "import/onnx/stored.h"
#include "import/onnx/symbols.h"
#include "import/onnx/ties.h"
#include "import/tensorflow/message.h"

static void read_initializer(onnx_builder *b, const void *stored)
{
    onnx_symbol *symbol = onnx_new_symbol(b);
    *symbol = (onnx_symbol){true, .tensor = onnx_read_stored(b, stored)};
    if (symbol->tensor.dims.rank && !onnx_info(symbol->tensor.type)->is_integer)
        symbol->parameters = onnx_size(&symbol->tensor);
    onnx_name_symbol(b, ((const Onnx__Tensor *)stored)->name, symbol);
}

void onnx_read_initializers(onnx_builder *b, const Onnx__Graph *graph)
{
    onnx_require(b, !graph->n_sparse_initializers, "sparse weights are not supported");
    for (size_t i = 0; i < graph->n_initializers; i++) {
        const clift_status status = onnx_attempt(b, read_initializer, graph->initializers[i]);
        if (status)
            onnx_check(b, clift_wrap(&b->error, status, "%.100s", graph->initializers[i]->name));
    }
}

static const onnx_op *find_op(const Onnx__Node *node)
{
    static const onnx_op *const LISTS[] = {
        onnx_activation_ops, onnx_arithmetic_ops, onnx_attention_ops, onnx_constant_ops,
        onnx_einsum_ops,     onnx_indexing_ops,   onnx_joining_ops,   onnx_normalising_ops,
        onnx_product_ops,    onnx_recurrent_ops,  onnx_reducing_ops,  onnx_resizing_ops,
        onnx_shaping_ops,    onnx_splitting_ops,  onnx_window_ops,
    };
    for (size_t i = 0; onnx_is_standard(node->domain) && i < CLIFT_COUNT(LISTS); i++)
        for (const onnx_op *op = LISTS[i]; op->name; op++)
            if (strcmp(op->name, node->op) == 0)
                return op;
    return NULL;
}

/* @return whether `test` holds for every input that the node has. */
static bool all_inputs(const onnx_builder *b, bool (*test)(const onnx_symbol *))
{
    for (size_t i = 0; i < b->node->n_inputs; i++)
        if (b->inputs[i] && !test(b->inputs[i]))
            return false;
    return true;
}

static bool is_known(const onnx_symbol *symbol)
{
    return symbol->is_known;
}

static bool is_constant(const onnx_symbol *symbol)
{
    return onnx_is_constant(&symbol->tensor);
}

static size_t take_parameters(const onnx_builder *b)
{
    size_t count = 0;
    for (size_t i = 0; i < b->node->n_inputs; i++)
        if (b->inputs[i]) {
            count += b->inputs[i]->parameters;
            b->inputs[i]->parameters = 0;
        }
    return count;
}

/* For `clift inspect`. Of a result with over three axes a sample, the first are shown as one. */
static void add_layer(onnx_builder *b, const onnx_tensor *result, clift_value first_value)
{
    const onnx_dims *dims = &result->dims;
    const int first = dims->rank && dims->sizes[0] == b->batch,
              rank = CLIFT_MIN(dims->rank - first, 3);
    const int64_t channels = rank ? dims->sizes[dims->rank - 1] : 1,
                  columns = rank == 3 ? dims->sizes[dims->rank - 2] : 1;
    const int64_t rows = onnx_product(dims, first, dims->rank) / channels / columns;
    clift_network_layer layer = {.rank = rank,
                                 .shape = {(int)CLIFT_MIN(rows, INT_MAX),
                                           (int)CLIFT_MIN(columns, INT_MAX), 1,
                                           (int)CLIFT_MIN(channels, INT_MAX)},
                                 .parameters = take_parameters(b)};

    for (clift_value value = first_value; value < b->graph->count; value++)
        layer.flops += clift_node_flops(&b->graph->nodes[value]);
    onnx_check(b, clift_network_add_layer(b->network, onnx_node_name(b->node), b->node->op, layer,
                                          &b->error));
}

static void build_node(onnx_builder *b, const void *unused)
{
    (void)unused;
    onnx_check_attributes(b);
    if (!all_inputs(b, is_known))
        return;

    const bool folds = b->graph != &b->network->graph;
    const clift_value first_value = b->graph->count;
    onnx_tensor result;
    onnx_require(b, folds || b->op->build, "its input must not depend on the inputs' values");
    if (folds && b->op->fold)
        result = onnx_fold(b);
    else if (folds || !onnx_build_pattern(b, &result))
        result = b->op->build(b);
    onnx_set_output(b, 0, result);

    for (size_t i = 0; folds && i < b->node->n_outputs; i++)
        if (b->outputs[i] && b->outputs[i]->is_known) {
            if (!is_constant(b->outputs[i]))
                b->outputs[i]->tensor = onnx_evaluate(b, b->outputs[i]->tensor);
            b->outputs[i]->parameters = take_parameters(b);
        }
    if (folds || onnx_is_constant(&result))
        return;
    add_layer(b, &result, first_value);
    for (size_t i = 0; i < b->node->n_inputs; i++)
        if (b->inputs[i])
            onnx_checksum_operand(b, &b->inputs[i]->tensor);
}

/* A node of constants is built in a graph of its own, which is evaluated at once. */
static void try_node(onnx_builder *b)
{
    clift_graph scratch = {0}, *own = &b->network->graph;
    b->graph = all_inputs(b, is_constant) ? &scratch : own;
    const clift_status status = onnx_attempt(b, build_node, NULL);
    clift_graph_release(&scratch);
    b->graph = own;
    own->status = CLIFT_OK;

    if (status != CLIFT_EFORMAT && status != CLIFT_EINVAL)
        onnx_check(b, status);
    if (status)
        onnx_note_refusal(b, b->node, b->error.message);
    for (size_t i = 0; i < b->node->n_outputs; i++) {
        if (b->outputs[i] && status)
            b->outputs[i]->is_known = false;
        else if (b->outputs[i] && !b->outputs[i]->is_known && all_inputs(b, is_known))
            onnx_note_refusal(b, b->node,
                              clift_named("its output number %zu is not supported", i + 1).text);
    }
}

/* Exporters branch on shapes, so the condition is known at load. */
static void take_branch(onnx_builder *b)
{
    const Onnx__Node *node = b->node;
    double condition;
    onnx_require(b, node->n_inputs == 1 && b->inputs[0], "an If lacks its condition");
    if (!b->inputs[0]->is_known)
        return;
    if (!onnx_is_uniform(b, &b->inputs[0]->tensor, &condition)) {
        onnx_note_refusal(b, node, "its condition must not depend on the inputs' values");
        return;
    }
    const Onnx__Attribute *packed =
        onnx_attribute(b, condition != 0 ? "then_branch" : "else_branch", ONNX_GRAPH);
    clift_status status = CLIFT_EFORMAT;
    onnx_require(b, packed && b->depth++ < CLIFT_MAX_NESTING,
                 "an If lacks a branch, or is nested over %d deep", CLIFT_MAX_NESTING);
    onnx_charge(b, (double)packed->graph.len);
    if (!clift_grow_array(&b->branches, b->branch_count, sizeof(Onnx__Graph *)))
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    Onnx__Graph *branch = b->branches[b->branch_count++] = clift_message_unpack(
        &onnx__graph__descriptor, packed->graph.data, packed->graph.len, &status, &b->error);
    if (!branch || branch->n_outputs != node->n_outputs)
        onnx_fail(b, status,
                  status == CLIFT_ENOMEM ? "out of memory" : "a branch of an If is damaged");

    onnx_read_initializers(b, branch);
    onnx_read_nodes(b, branch);
    for (size_t i = 0; i < node->n_outputs; i++)
        onnx_name_symbol(b, node->outputs[i], onnx_symbol_named(b, branch->outputs[i]->name));
    b->depth--;
}

static void find_operands(onnx_builder *b, const Onnx__Node *node)
{
    onnx_require(b,
                 node->n_inputs <= CLIFT_MAX_ONNX_OPERANDS && node->n_outputs >= 1 &&
                     node->n_outputs <= CLIFT_MAX_ONNX_OPERANDS,
                 "a node has no outputs, or over %d inputs or outputs", CLIFT_MAX_ONNX_OPERANDS);
    b->node = node;
    b->inputs =
        onnx_allocate(b, (int64_t)(node->n_inputs + node->n_outputs), sizeof(onnx_symbol *));
    b->outputs = b->inputs + node->n_inputs;
    for (size_t i = 0; i < node->n_inputs; i++)
        b->inputs[i] = *node->inputs[i] ? onnx_symbol_named(b, node->inputs[i]) : NULL;
    for (size_t i = 0; i < node->n_outputs; i++)
        if (*node->outputs[i]) {
            *(b->outputs[i] = onnx_new_symbol(b)) =
                (onnx_symbol){.node = node, .inputs = b->inputs};
            onnx_name_symbol(b, node->outputs[i], b->outputs[i]);
        }
}

/* A cast that changes nothing must not hide a pattern, so its output is its input's symbol. */
static void see_through_cast(onnx_builder *b)
{
    const bool is_cast = !strcmp(b->node->op, "Cast") || !strcmp(b->node->op, "Identity");
    if (is_cast && b->outputs[0] && b->outputs[0]->is_known && !is_constant(b->inputs[0]) &&
        b->outputs[0]->tensor.type == b->inputs[0]->tensor.type)
        onnx_name_symbol(b, b->node->outputs[0], b->inputs[0]);
}

static bool is_if(const Onnx__Node *node)
{
    return onnx_is_standard(node->domain) && strcmp(node->op, "If") == 0;
}

void onnx_note_unknown_ops(onnx_builder *b, const Onnx__Graph *graph)
{
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (!is_if(graph->nodes[i]) && !find_op(graph->nodes[i]))
            onnx_note_refusal(b, graph->nodes[i], NULL);
}

void onnx_read_nodes(onnx_builder *b, const Onnx__Graph *graph)
{
    onnx_require(b, (b->node_count += graph->n_nodes) <= CLIFT_MAX_ONNX_NODES,
                 "it has over %d nodes", CLIFT_MAX_ONNX_NODES);
    onnx_find_compared(b, graph);
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Onnx__Node *node = graph->nodes[i];
        find_operands(b, node);
        if (is_if(node)) {
            take_branch(b);
        } else if ((b->op = find_op(node))) {
            try_node(b);
            see_through_cast(b);
        } else {
            onnx_note_refusal(b, node, NULL);
        }
        onnx_require(b,
                     b->network->layer_count <= CLIFT_MAX_LAYER_CALLS &&
                         b->graph->count <= CLIFT_MAX_ONNX_NODES,
                     "over %d of its nodes compute on the inputs", CLIFT_MAX_LAYER_CALLS);
    }
}

#include "graph/passes.h"

#include <stdlib.h>

#include "graph/op.h"

/* Changes `node` in place so that it bypasses `source`, its first input, which pruning may then
 * drop. */
typedef void rewrite(clift_graph *graph, clift_node *node, const clift_node *source,
                     bool only_reader);

/* A bias comes with a scale of ones, for which large weights are not worth copying. */
static const float *scale_filters(clift_graph *graph, const clift_node *conv, const float *scale)
{
    const float *weights = conv->weights.data;
    const int filters = conv->shape.channels;
    int ones = 0;
    while (ones < filters && scale[ones] == 1)
        ones++;
    if (ones == filters)
        return weights;
    float *scaled = clift_graph_floats(graph, conv->weights.count);
    for (size_t first = 0; scaled && first < conv->weights.count; first += filters)
        for (int f = 0; f < filters; f++)
            scaled[first + f] = weights[first + f] * scale[f];
    return scaled;
}

/* Batch normalisation after a convolution is folded into its weights. */
static void fold_affine(clift_graph *graph, clift_node *node, const clift_node *source,
                        bool only_reader)
{
    if (node->op != &clift_op_affine || !source->op->has_filters || !only_reader)
        return;
    const int filters = source->shape.channels;
    const float *scale = node->weights.data, *shift = node->bias.data;
    const float *old_bias = source->bias.data;
    const float *weights = scale_filters(graph, source, scale);
    float *bias = clift_graph_floats(graph, filters);
    if (graph->status)
        return;
    for (int f = 0; f < filters; f++)
        bias[f] = (old_bias ? old_bias[f] * scale[f] : 0) + (shift ? shift[f] : 0);
    *node = *source;
    node->weights.data = weights;
    node->bias.data = bias;
}

/* Zero rows before a convolution become its own padding, which kernels skip. */
static void fold_padding(clift_graph *graph, clift_node *node, const clift_node *source,
                         bool only_reader)
{
    (void)graph, (void)only_reader;
    if (node->op->reach != CLIFT_WINDOW || node->op->ignores_padding || source->op != &clift_op_pad)
        return;
    const clift_padding *padding = &source->params.padding;
    if (padding->rows.before < 0 || padding->rows.after < 0 || !clift_pads_only_rows(padding))
        return;
    node->inputs[0] = source->inputs[0];
    node->params.window.rows.margin.before += padding->rows.before;
    node->params.window.rows.margin.after += padding->rows.after;
}

static void read_indices(clift_graph *graph, clift_node *node, const clift_node *source,
                         bool only_reader)
{
    (void)graph, (void)only_reader;
    if (node->op != &clift_op_conv || source->op != &clift_op_one_hot || node->shape.columns != 1 ||
        node->params.window.columns.taps != 1 || node->params.window.columns.margin.before != 0)
        return;
    node->op = &clift_op_one_hot_conv;
    node->inputs[0] = source->inputs[0];
}

/* Readers that are themselves unread do not count. */
int *clift_count_readers(const clift_graph *graph)
{
    int *readers = calloc(graph->count + 1, sizeof *readers);
    if (!readers)
        return NULL;
    for (int i = 0; i < graph->output_count; i++)
        readers[graph->outputs[i].value]++;
    for (clift_value value = graph->count - 1; value >= 0; value--)
        for (int i = 0; readers[value] && i < graph->nodes[value].op->arity; i++)
            readers[graph->nodes[value].inputs[i]]++;
    return readers;
}

static int *count_readers(clift_graph *graph)
{
    int *readers = graph->status ? NULL : clift_count_readers(graph);
    if (!readers)
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
    return readers;
}

static void apply(clift_graph *graph, rewrite *change)
{
    int *readers = count_readers(graph);
    for (clift_value value = 0; readers && value < graph->count; value++) {
        clift_node *node = &graph->nodes[value];
        if (node->op->arity > 0)
            change(graph, node, &graph->nodes[node->inputs[0]], readers[node->inputs[0]] == 1);
    }
    free(readers);
}

void clift_prune(clift_graph *graph)
{
    int *readers = count_readers(graph);
    if (!readers)
        return;
    clift_value *renamed = readers; /* each count is used once, before it is overwritten */
    int kept = 0;
    for (clift_value value = 0; value < graph->count; value++) {
        if (!readers[value]) {
            renamed[value] = CLIFT_NO_VALUE;
            continue;
        }
        clift_node node = graph->nodes[value];
        for (int i = 0; i < node.op->arity; i++)
            node.inputs[i] = renamed[node.inputs[i]];
        graph->nodes[kept] = node;
        renamed[value] = kept++;
    }
    for (int i = 0; i < graph->output_count; i++)
        graph->outputs[i].value = renamed[graph->outputs[i].value];
    for (clift_port *port = graph->inputs; port < graph->inputs + graph->input_count; port++)
        if (port->value != CLIFT_NO_VALUE)
            port->value = renamed[port->value];
    graph->count = kept;
    free(readers);
}

void clift_simplify(clift_graph *graph)
{
    apply(graph, fold_affine);
    clift_prune(graph);
}

void clift_optimise(clift_graph *graph)
{
    apply(graph, fold_affine);
    apply(graph, fold_padding);
    apply(graph, read_indices);
    clift_prune(graph);
}

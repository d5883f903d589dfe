/* Attention a few heads at a time. Its scores grow as the square of the length, and only its last
 * product reads them. So that product is rebuilt in parts, each from the same part of everything
 * back to the first product, and the parts take turns in the same memory.
 *
 * Part p of n is the p-th of n equal runs of a tensor's rows. */
#include <stdlib.h>

#include "graph/build.h"
#include "graph/op.h"
#include "graph/passes.h"

enum {
    PART_CELLS = 1 << 18, /* scores that stay in a core's cache */
    HEAD_CELLS = 1 << 22, /* a head with more is itself divided, by its queries */
    MOST_PARTS = 64,
    MOST_NODES = 64 /* in a part */
};

typedef struct {
    clift_graph *graph;
    int parts, part;
    int large;         /* the cells of a tensor that is worth computing in parts */
    bool found_scores; /* a product among those */
    bool needs_whole;  /* of one of those, after all */
    struct {
        clift_value whole, part;
    } made[MOST_NODES];
    int made_count, visits;
} splitter;

static clift_value part_of(splitter *s, clift_value value);

static clift_shape part_shape(const splitter *s, clift_value value)
{
    clift_shape shape = clift_graph_shape(s->graph, value);
    shape.rows /= s->parts;
    return shape;
}

static bool divides(const splitter *s, clift_value value)
{
    return clift_graph_shape(s->graph, value).rows % s->parts == 0;
}

static clift_value take_rows(clift_graph *graph, clift_value value, int part, int parts)
{
    const int rows = clift_graph_shape(graph, value).rows / parts;
    const clift_margin margin = {-part * rows, (part + 1 - parts) * rows};
    return clift_build_pad_axis(graph, value, CLIFT_ROWS, margin);
}

static clift_value whole(splitter *s, clift_value value)
{
    s->needs_whole |= clift_cells(clift_graph_shape(s->graph, value)) >= s->large;
    return value;
}

static clift_value crop(splitter *s, clift_value value)
{
    return take_rows(s->graph, whole(s, value), s->part, s->parts);
}

/* Keeps the turns of the outer loops that write a part of `cells`. @return whether they divide. */
static bool narrow_loops(clift_strides *strides, int cells, int part, int parts)
{
    for (clift_stride *loop = strides->axes; parts > 1; loop++) {
        if (loop == strides->axes + strides->count)
            return false;
        const int ways = CLIFT_MIN(parts, loop->extent);
        if (parts % ways || loop->extent % ways || (long long)loop->extent * loop->to != cells)
            return false;
        loop->extent /= ways;
        cells /= ways;
        parts /= ways;
        strides->from += part / parts * loop->extent * loop->from;
        part %= parts;
    }
    return clift_strides_write_within(*strides, cells);
}

/* The loops of a part may in turn read only the same part of their input. */
static clift_value part_of_rearrange(splitter *s, clift_value value)
{
    const clift_node node = s->graph->nodes[value];
    const clift_shape shape = part_shape(s, value);
    const clift_value x = node.inputs[0];
    clift_strides strides = *(const clift_strides *)node.weights.data;

    if (!narrow_loops(&strides, clift_cells(node.shape), s->part, s->parts))
        return crop(s, value);
    const int cells = clift_cells(part_shape(s, x));
    clift_strides within = strides;
    within.from -= s->part * cells;
    if (clift_cells(clift_graph_shape(s->graph, x)) >= s->large && divides(s, x) &&
        clift_strides_write_within(clift_reverse_strides(within), cells))
        return clift_build_rearrange(s->graph, part_of(s, x), shape, within);
    return clift_build_rearrange(s->graph, whole(s, x), shape, strides);
}

/* Whether each part of the node comes from the same part of its inputs, or from their one row. */
static bool keeps_parts(const splitter *s, const clift_node *node)
{
    const clift_op *op = node->op;
    if (op == &clift_op_matmul)
        return node->params.matmul.batches % s->parts == 0 ||
               (s->parts % node->params.matmul.batches == 0 && !node->params.matmul.transpose_a);
    if (op == &clift_op_pad)
        return !node->params.padding.rows.before && !node->params.padding.rows.after;
    if (op == &clift_op_resample)
        return node->params.axis != CLIFT_ROWS;
    if (op == &clift_op_reshape)
        return divides(s, node->inputs[0]);
    return op->role == CLIFT_ELEMENTWISE || op == &clift_op_repeat || op == &clift_op_softmax ||
           op == &clift_op_sum;
}

/* Sums of the scores count as large too, since they could not be had without the scores. */
static bool is_large(const splitter *s, const clift_node *node)
{
    for (int depth = 0; depth < 4 && clift_cells(node->shape) < s->large; depth++)
        if (node->op == &clift_op_sum || node->op->role == CLIFT_ELEMENTWISE)
            node = &s->graph->nodes[node->inputs[0]];
    return clift_cells(node->shape) >= s->large;
}

/* Some heads, or some of the queries of one head with all of its keys. */
static clift_value rebuild_product(splitter *s, clift_node node)
{
    clift_matmul how = node.params.matmul;
    const int heads = how.batches;
    const clift_value a = part_of(s, node.inputs[0]);
    const clift_value b = s->parts <= heads ? part_of(s, node.inputs[1])
                                            : take_rows(s->graph, whole(s, node.inputs[1]),
                                                        s->part / (s->parts / heads), heads);
    how.batches = CLIFT_CEIL_DIV(heads, s->parts);
    return clift_build_matmul(s->graph, a, b, how);
}

static clift_value rebuild(splitter *s, clift_value value)
{
    clift_node node = s->graph->nodes[value];
    if (node.op == &clift_op_matmul)
        return rebuild_product(s, node);
    node.shape = part_shape(s, value);
    for (int i = 0; i < node.op->arity; i++)
        if (divides(s, node.inputs[i]))
            node.inputs[i] = part_of(s, node.inputs[i]);
    return clift_graph_append(s->graph, node);
}

static clift_value make_part(splitter *s, clift_value value)
{
    const clift_node *node = &s->graph->nodes[value];
    if (node->op == &clift_op_rearrange)
        return part_of_rearrange(s, value);
    if (node->op == &clift_op_constant) {
        const clift_shape shape = part_shape(s, value);
        const float *values = node->weights.data;
        return clift_build_constant(s->graph, shape,
                                    values ? values + s->part * clift_cells(shape) : NULL);
    }
    if (!is_large(s, node) || !keeps_parts(s, node))
        return crop(s, value);
    s->found_scores |= node->op == &clift_op_matmul;
    return rebuild(s, value);
}

static clift_value part_of(splitter *s, clift_value value)
{
    if (s->graph->status)
        return CLIFT_NO_VALUE;
    for (int i = 0; i < s->made_count; i++)
        if (s->made[i].whole == value)
            return s->made[i].part;
    if (++s->visits > MOST_NODES)
        return crop(s, value);
    const clift_value part = make_part(s, value);
    s->made[s->made_count].whole = value;
    return s->made[s->made_count++].part = part;
}

/* Joining halves copies each row fewer times than joining one part after another would. */
static clift_value join_parts(splitter *s, clift_value product, clift_span parts)
{
    if (parts.end - parts.begin == 1) {
        s->part = parts.begin;
        s->made_count = s->visits = 0;
        return rebuild(s, product);
    }
    const int middle = (parts.begin + parts.end) / 2;
    const clift_value first = join_parts(s, product, (clift_span){parts.begin, middle});
    const clift_value second = join_parts(s, product, (clift_span){middle, parts.end});
    return clift_build_concatenate(s->graph, first, second, CLIFT_ROWS);
}

/* The fewest parts, up to `most`, that divide `count` and have at most `goal` cells; or the most.
 */
static int count_parts(int count, int most, int cells, int goal)
{
    int parts = 1;
    for (int more = 2; more <= most && cells / parts > goal; more++)
        if (count % more == 0)
            parts = more;
    return parts;
}

/* @return what stands for the product, which is itself unless it reads large scores. */
static clift_value split_product(clift_graph *graph, clift_value product)
{
    const clift_node node = graph->nodes[product];
    const int heads = node.params.matmul.batches;
    const int scores = CLIFT_MAX(clift_cells(graph->nodes[node.inputs[0]].shape),
                                 clift_cells(graph->nodes[node.inputs[1]].shape));
    const int in_head =
        count_parts(node.shape.rows / heads, MOST_PARTS / heads, scores / heads, HEAD_CELLS);
    if (clift_cells(node.shape) >= scores)
        return product;

    /* Relative positions, for one, do not divide by queries. An attempt that fails is pruned. */
    splitter s = {graph, heads * in_head, .large = scores};
    if (in_head > 1 && keeps_parts(&s, &node)) {
        const clift_value joined = join_parts(&s, product, (clift_span){0, s.parts});
        if (s.found_scores && !s.needs_whole)
            return joined;
    }
    s = (splitter){graph, count_parts(heads, MOST_PARTS, scores, PART_CELLS), .large = scores};
    const clift_value joined =
        s.parts > 1 ? join_parts(&s, product, (clift_span){0, s.parts}) : product;
    return s.found_scores ? joined : product;
}

/* Every node is appended again, so that the parts run where their product did. */
void clift_split_heads(clift_graph *graph)
{
    const int count = graph->count;
    clift_value *copies = graph->status ? NULL : calloc(count + 1, sizeof *copies);
    if (!copies) {
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
        return;
    }
    for (clift_value value = 0; value < count && !graph->status; value++) {
        clift_node node = graph->nodes[value];
        for (int i = 0; i < node.op->arity; i++)
            node.inputs[i] = copies[node.inputs[i]];
        copies[value] = node.op == &clift_op_input ? value : clift_graph_append(graph, node);
        if (node.op == &clift_op_matmul && !graph->status)
            copies[value] = split_product(graph, copies[value]);
    }
    for (int i = 0; !graph->status && i < graph->output_count; i++)
        graph->outputs[i].value = copies[graph->outputs[i].value];
    free(copies);
    clift_prune(graph);
}

/* A sparse matrix, applied along one axis. Its weights hold a table of clift_resampling_entry. */
#include <stdlib.h>

#include "graph/build.h"
#include "graph/ops/layout_math.h"

static clift_status resample_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    const clift_resampling_entry *table = node->weights.data;
    const int size = table[0].index - 1, end = table[size].index;
    for (int term = size + 1; term < end; term++)
        if (table[term].index < 0 || table[term].index >= clift_axis_size(*in, node->params.axis))
            return clift_fail(err, CLIFT_EFORMAT, "the index %d is outside an axis of %d",
                              table[term].index, clift_axis_size(*in, node->params.axis));
    node->shape = clift_with_size(*in, node->params.axis, size);
    node->weights.count = end * sizeof *table / sizeof(float);
    return CLIFT_OK;
}

static void resample_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            resampled_cell(call->node->weights.data, call->node->params.axis, call->in[0], at);
}

static clift_value resample_multipliers(const clift_rule *rule)
{
    const clift_resampling_entry *table = rule->node->weights.data;
    const clift_axis axis = rule->node->params.axis;
    const int size = table[0].index - 1;
    clift_resampling_term *terms = calloc(table[size].index, sizeof *terms);
    size_t count = 0;

    if (!terms)
        return clift_graph_fail(rule->graph, CLIFT_ENOMEM, "out of memory");
    for (int cell = 0; cell < size; cell++)
        for (int term = table[cell].index; term < table[cell + 1].index; term++)
            terms[count++] = (clift_resampling_term){table[term].index, cell, table[term].weight};
    const clift_value m = clift_build_resample(
        rule->graph, rule->m, axis, clift_axis_size(clift_rule_shape(rule), axis), terms, count);
    free(terms);
    return m;
}

const clift_op clift_op_resample = {
    .id = CLIFT_OP_RESAMPLE,
    .arity = 1,
    .role = CLIFT_COPIES,
    .linear = true,
    .shape = resample_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = resample_define,
    .multipliers = resample_multipliers,
};

/* A counting sort by output cell, which keeps the order of each cell's terms. */
clift_value clift_build_resample(clift_graph *graph, clift_value x, clift_axis axis, int size,
                                 const clift_resampling_term *terms, size_t count)
{
    clift_resampling_entry *table = clift_graph_allocate(graph, size + 1 + count, sizeof *table);
    if (!table)
        return CLIFT_NO_VALUE;
    for (size_t i = 0; i < count; i++)
        table[terms[i].to].index++;
    for (int cell = 0, end = size + 1; cell <= size; cell++)
        table[cell].index = end += table[cell].index;
    while (count--)
        table[--table[terms[count].to].index] =
            (clift_resampling_entry){terms[count].from, terms[count].weight};
    return clift_graph_append(graph, (clift_node){.op = &clift_op_resample,
                                                  .inputs = {x},
                                                  .params.axis = axis,
                                                  .weights.data = table});
}

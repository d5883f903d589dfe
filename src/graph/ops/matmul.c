/* Products of two activations' matrices, as in attention. */
#include "graph/build.h"
#include "graph/ops/matmul_math.h"

static clift_status matmul_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    clift_matmul *how = &node->params.matmul;
    if (how->batches < 1 || in[0].rows % how->batches || in[1].rows % how->batches ||
        in[0].columns != 1 || in[1].columns != 1 || (in[0].targets > 1 && in[1].targets > 1))
        return clift_fail(err, CLIFT_EINVAL, "the inputs of matmul are not %d matrices",
                          how->batches);
    const clift_matrices a = clift_matrices_of(in[0], how->batches, how->transpose_a),
                         b = clift_matrices_of(in[1], how->batches, how->transpose_b);
    if (a.columns != b.rows || (long long)how->batches * a.rows > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EFORMAT,
                          "matrices of %d x %d and %d x %d cannot be multiplied", a.rows, a.columns,
                          b.rows, b.columns);
    how->depth = a.columns;
    node->shape =
        (clift_shape){how->batches * a.rows, 1, CLIFT_MAX(in[0].targets, in[1].targets), b.columns};
    return CLIFT_OK;
}

static void matmul_define(const clift_call *call)
{
    const clift_matmul how = call->node->params.matmul;
    const clift_matrices a = clift_matrices_of(call->in[0].shape, how.batches, how.transpose_a),
                         b = clift_matrices_of(call->in[1].shape, how.batches, how.transpose_b);
    CLIFT_EACH_CELL (at, call->out.shape, call->rows) {
        const int batch = at.row / a.rows;
        const float *row = clift_row_data(call->in[0], 0) + batch * a.batch_step +
                           at.target * a.target_step + at.row % a.rows * a.row_step;
        const float *column = clift_row_data(call->in[1], 0) + batch * b.batch_step +
                              at.target * b.target_step + at.channel * b.column_step;
        double sum = 0;
        for (int i = 0; i < how.depth; i++)
            sum += (double)row[i * a.column_step] * column[i * b.row_step];
        *clift_at(call->out, at) = (float)sum;
    }
}

/* The rule for products: the gradient, with the other operand at its midpoint. */
static clift_value matmul_multipliers(const clift_rule *rule)
{
    const clift_matmul how = rule->node->params.matmul;
    const int n = how.batches;
    const clift_value x = rule->x[1 - rule->input], r = rule->r[1 - rule->input];
    clift_graph *graph = rule->graph;
    /* Halving the multipliers instead saves a pass over attention's weights. */
    const bool halves_m = x != r && clift_cells(clift_graph_shape(graph, rule->m)) <
                                        clift_cells(clift_graph_shape(graph, x));
    const clift_value other =
        halves_m ? clift_build_add(graph, x, r) : clift_rule_midpoint(rule, 1 - rule->input);
    const clift_value m = clift_build_scale(graph, rule->m, halves_m ? 0.5f : 1);
    if (rule->input == 0)
        return how.transpose_a ? clift_build_matmul(graph, other, m,
                                                    (clift_matmul){n, how.transpose_b, true, 0})
                               : clift_build_matmul(graph, m, other,
                                                    (clift_matmul){n, false, !how.transpose_b, 0});
    return how.transpose_b
               ? clift_build_matmul(graph, m, other, (clift_matmul){n, true, how.transpose_a, 0})
               : clift_build_matmul(graph, other, m, (clift_matmul){n, !how.transpose_a, false, 0});
}

const clift_op clift_op_matmul = {
    .id = CLIFT_OP_MATMUL,
    .arity = 2,
    .shape = matmul_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = matmul_define,
    .multipliers = matmul_multipliers,
};

/* Ops that read some rows of a tensor, chosen at run time. Their last input is one cell, a
 * position; their weights are a table of the first row for each position. */
#include "graph/ops/excerpt_math.h"

static clift_status excerpt_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->weights.count = node->params.positions;
    node->shape = (clift_shape){node->shape.rows, in->columns, in->targets, in->channels};
    return CLIFT_OK;
}

static void excerpt_define(const clift_call *call)
{
    const int start =
        clift_excerpt_start(call->node->weights.data, call->node->params.positions, call->in[1]);
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = clift_cell_or_zero(call->in[0], clift_rows_down(at, start));
}

/* As many rows as the node was given. Those that lie outside the input are zeros. */
const clift_op clift_op_excerpt = {
    .id = CLIFT_OP_EXCERPT,
    .arity = 2,
    .role = CLIFT_COPIES,
    .shape = excerpt_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = excerpt_define,
};

static clift_status dot_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (clift_row_pixels(in[0]) != 1 || in[1].columns != 1 || in[0].channels != in[1].channels)
        return clift_fail(err, CLIFT_EINVAL, "values and weights differ in shape");
    node->weights.count = node->params.positions;
    node->shape = (clift_shape){CLIFT_CEIL_DIV(in[0].rows, CLIFT_DOT_ROWS), in[1].columns,
                                in[1].targets, in[1].channels};
    return CLIFT_OK;
}

static void dot_define(const clift_call *call)
{
    const int start =
        clift_excerpt_start(call->node->weights.data, call->node->params.positions, call->in[2]);
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = clift_dot_cell(call->in[0], call->in[1], start, at);
}

/* The first input times each target of an excerpt of the second, summed over blocks of rows. */
const clift_op clift_op_excerpt_dot = {
    .id = CLIFT_OP_EXCERPT_DOT,
    .arity = 3,
    .shape = dot_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = dot_define,
};

/* Ops that read some rows of a tensor, at a place that is known only when they run. Their last
 * input is one cell: the number of a position, for which the node's table gives the first row. */
#include "graph/ops/excerpt_math.h"

static clift_status excerpt_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->shape = (clift_shape){node->shape.rows, in->columns, in->channels};
    return CLIFT_OK;
}

static void excerpt_define(const clift_call *call)
{
    const clift_view x = call->in[0];
    const int start = clift_excerpt_start(&call->node->excerpt, call->in[1]);
    CLIFT_EACH_CELL (at, call->out.shape, call->rows) {
        const clift_cell source = {at.row + start, at.column, at.channel};
        *clift_at(call->out, at) = clift_inside(x.shape, source) ? *clift_at(x, source) : 0;
    }
}

/* As many rows as the node was given. Those that lie outside the input are zeros. */
const clift_op clift_op_excerpt = {
    .name = "excerpt",
    .arity = 2,
    .role = CLIFT_COPIES,
    .shape = excerpt_shape,
    .reach = clift_reach_all,
    .define = excerpt_define,
};

static clift_status dot_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (in[0].columns != 1 || in[0].channels != in[1].channels)
        return clift_fail(err, CLIFT_EINVAL, "values and weights differ in shape");
    node->shape =
        (clift_shape){CLIFT_CEIL_DIV(in[0].rows, CLIFT_DOT_ROWS), in[1].columns, in[1].channels};
    return CLIFT_OK;
}

static void dot_define(const clift_call *call)
{
    const int start = clift_excerpt_start(&call->node->excerpt, call->in[2]);
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = clift_dot_cell(call->in[0], call->in[1], start, at);
}

/* The first input times each column of an excerpt of the second, summed over blocks of rows. */
const clift_op clift_op_excerpt_dot = {
    .name = "excerpt_dot",
    .arity = 3,
    .shape = dot_shape,
    .reach = clift_reach_all,
    .define = dot_define,
};

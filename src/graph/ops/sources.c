/* Ops that bring values into a graph. */
#include "graph/ops/layout_math.h"

const clift_op clift_op_input = {.id = CLIFT_OP_INPUT};

static clift_status constant_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)in, (void)err;
    node->weights.count = (size_t)node->shape.rows * clift_row_cells(node->shape);
    return CLIFT_OK;
}

static void constant_define(const clift_call *call)
{
    const clift_view values = {(void *)call->node->weights.data, call->out.shape, 0};
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = values.data ? *clift_at(values, at) : 0;
}

const clift_op clift_op_constant = {
    .id = CLIFT_OP_CONSTANT,
    .shape = constant_shape,
    .define = constant_define,
};

static void one_hot_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = clift_index_at(call->in[0], at.row) == at.channel;
}

/* Indices, written out as floats. */
const clift_op clift_op_one_hot = {
    .id = CLIFT_OP_ONE_HOT,
    .arity = 1,
    .define = one_hot_define,
};

static clift_status embedding_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (in->channels != 1 || node->params.entries < 1)
        return clift_fail(err, CLIFT_EINVAL, "an embedding takes one index for each pixel");
    node->shape = clift_with_channels(*in, node->shape.channels);
    node->weights.count = (size_t)node->params.entries * node->shape.channels;
    return CLIFT_OK;
}

static void embedding_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            embedded_cell(call->node->weights.data, call->node->params.entries,
                          call->out.shape.channels, call->in[0], at);
}

const clift_op clift_op_embedding = {
    .id = CLIFT_OP_EMBEDDING,
    .arity = 1,
    .shape = embedding_shape,
    .define = embedding_define,
};

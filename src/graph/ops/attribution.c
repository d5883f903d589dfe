/* Ops that turn the multipliers at a one-hot input into scores. */
#include "graph/op.h"

static clift_status hypothetical_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (in[0].rows != in[1].rows || in[0].channels != in[1].channels)
        return clift_fail(err, CLIFT_EINVAL, "multipliers and indices differ in shape");
    node->shape = clift_with_channels(*in, in->channels + 1);
    return CLIFT_OK;
}

/* The multiplier of symbol `index`. The last symbol, all zeros, has none. */
static float multiplier(clift_view m, clift_cell at, int index)
{
    return index < m.shape.channels
               ? *clift_at(m, (clift_cell){at.row, at.column, at.target, index})
               : 0;
}

static void hypothetical_define(const clift_call *call)
{
    const clift_view m = call->in[0], reference = call->in[1];
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            multiplier(m, at, at.channel) - multiplier(m, at, clift_index_at(reference, at.row));
}

/* What each symbol would contribute in place of the reference's. Inputs: multipliers, and the
 * reference's indices. An extra channel scores the all-zero symbol. */
const clift_op clift_op_hypothetical = {
    .id = CLIFT_OP_HYPOTHETICAL,
    .arity = 2,
    .shape = hypothetical_shape,
    .define = hypothetical_define,
};

static void accumulate_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows) {
        float *total = clift_at(call->out, at);
        *total = (call->first_reference ? 0 : *total) + *clift_at(call->in[0], at);
    }
}

/* The sum over a sample's references, in their order. */
const clift_op clift_op_accumulate = {
    .id = CLIFT_OP_ACCUMULATE,
    .arity = 1,
    .role = CLIFT_ACCUMULATES,
    .define = accumulate_define,
};

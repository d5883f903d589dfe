/* Pooling, and the ops that carry multipliers back through it. */
#include <string.h>

#include "graph/build.h"
#include "graph/ops/pool_math.h"

static bool overlaps_input(clift_slide slide)
{
    return slide.dilation == 1 && slide.margin.before >= 0 && slide.margin.before < slide.taps &&
           slide.margin.after >= 0 && slide.margin.after < slide.taps;
}

static clift_status pool_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    if (!overlaps_input(node->params.window.rows) || !overlaps_input(node->params.window.columns))
        return clift_fail(err, CLIFT_EFORMAT, "a pooling window must overlap its input");
    node->shape = *in;
    return clift_window_shape(node, *in, err);
}

static void max_pool_define(const clift_call *call)
{
    const clift_view x = call->in[0];
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = *clift_at(x, winner(&call->node->params.window, x, at));
}

static void average_pool_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = window_mean(&call->node->params.window, call->in[0], at);
}

static clift_value unpool(const clift_rule *rule, const clift_op *op)
{
    return clift_graph_append(rule->graph,
                              (clift_node){.op = op,
                                           .inputs = {rule->m, rule->x[0], rule->r[0]},
                                           .shape = clift_rule_shape(rule),
                                           .params.window = rule->node->params.window});
}

/* Inputs that meet get no credit. So for a gradient, the reference is a constant far below them
 * all, which gives each window's winner the slope 1. */
static clift_value max_pool_multipliers(const clift_rule *rule)
{
    static const float far_below = -0x1p100f;
    clift_graph *graph = rule->graph;
    clift_rule routed = *rule;

    if (rule->r[0] == rule->x[0]) {
        const clift_value cell = clift_build_constant(graph, (clift_shape){1, 1, 1, 1}, &far_below);
        routed.r[0] = clift_build_repeat(graph, cell, clift_graph_shape(graph, rule->x[0]), 1);
    }
    return unpool(&routed, &clift_op_max_unpool);
}

static clift_value average_pool_multipliers(const clift_rule *rule)
{
    return unpool(rule, &clift_op_average_unpool);
}

const clift_op clift_op_max_pool = {
    .id = CLIFT_OP_MAX_POOL,
    .arity = 1,
    .channelwise = true,
    .ignores_padding = true,
    .shape = pool_shape,
    .reach = CLIFT_WINDOW,
    .define = max_pool_define,
    .multipliers = max_pool_multipliers,
};

const clift_op clift_op_average_pool = {
    .id = CLIFT_OP_AVERAGE_POOL,
    .arity = 1,
    .linear = true,
    .channelwise = true,
    .ignores_padding = true,
    .shape = pool_shape,
    .reach = CLIFT_WINDOW,
    .define = average_pool_define,
    .multipliers = average_pool_multipliers,
};

/* The multiplier rule gives the rows and columns, which the windows alone do not determine. */
static clift_status unpool_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->shape.targets = in->targets;
    node->shape.channels = in->channels;
    return CLIFT_OK;
}

static void clear(const clift_call *call)
{
    const int cells = (call->rows.end - call->rows.begin) * clift_row_cells(call->out.shape);
    memset(clift_row_data(call->out, call->rows.begin), 0, cells * sizeof(float));
}

static void max_unpool_define(const clift_call *call)
{
    const clift_view m = call->in[0];
    const clift_shape windows = {m.shape.rows, m.shape.columns, 1, m.shape.channels};
    clear(call);
    CLIFT_EACH_CELL (at, windows, ((clift_span){0, m.shape.rows})) {
        const pool_route to =
            max_pool_route(&call->node->params.window, call->in[1], call->in[2], at);
        if (to.row >= call->rows.begin && to.row < call->rows.end)
            for (clift_cell w = at; w.target < m.shape.targets; w.target++)
                *clift_at(call->out, (clift_cell){to.row, to.column, w.target, w.channel}) +=
                    *clift_at(m, w) * to.slope;
    }
}

/* Inputs: the pool's multipliers, then its input for the sample and for a reference. */
const clift_op clift_op_max_unpool = {
    .id = CLIFT_OP_MAX_UNPOOL,
    .arity = 3,
    .shape = unpool_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = max_unpool_define,
};

static void average_unpool_define(const clift_call *call)
{
    const clift_view m = call->in[0];
    const clift_window *pool = &call->node->params.window;
    clear(call);
    CLIFT_EACH_CELL (at, clift_with_channels(m.shape, 1), ((clift_span){0, m.shape.rows})) {
        const clift_span rows = window(pool->rows, at.row, call->out.shape.rows);
        const clift_span columns = window(pool->columns, at.column, call->out.shape.columns);
        const clift_span wanted = clift_span_overlap(rows, call->rows);
        const float count = (float)((rows.end - rows.begin) * (columns.end - columns.begin));
        for (clift_cell to = {wanted.begin, 0, at.target, 0}; to.row < wanted.end; to.row++)
            for (to.column = columns.begin; to.column < columns.end; to.column++)
                for (int c = 0; c < m.shape.channels; c++)
                    clift_at(call->out, to)[c] += clift_at(m, at)[c] / count;
    }
}

const clift_op clift_op_average_unpool = {
    .id = CLIFT_OP_AVERAGE_UNPOOL,
    .arity = 1,
    .shape = unpool_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = average_unpool_define,
};

/* Normalisation. Other ops find the mean and the variance, and this one applies them. Its rule
 * covers the whole, so no multipliers pass through those ops. */
#include "graph/build.h"
#include "graph/ops/layout_math.h"

enum { X, MEAN, SCALE }; /* the inputs */

static clift_status normalise_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    clift_status status = CLIFT_OK;
    node->shape = clift_common_shape(in[X], clift_common_shape(in[MEAN], in[SCALE]));
    for (int i = 0; !status && i < node->op->arity; i++)
        status = clift_check_repeats(in[i], node->shape, err);
    return status;
}

static void normalise_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            (*repeated_cell(call->in[X], at) - *repeated_cell(call->in[MEAN], at)) *
            *repeated_cell(call->in[SCALE], at);
}

static clift_value apply(clift_graph *graph, clift_value x, clift_value mean, clift_value scale,
                         clift_normalisation how)
{
    return clift_graph_append(graph, (clift_node){.op = &clift_op_normalise,
                                                  .inputs = {x, mean, scale},
                                                  .params.normalisation = how});
}

/* Means are taken across the channels first. Each row does that alone, while it is in cache. */
static clift_value channel_mean(clift_graph *graph, clift_value x, clift_normalisation how)
{
    const clift_shape shape = clift_graph_shape(graph, x);
    return how.across_channels
               ? clift_build_sum(graph, x, clift_with_channels(shape, 1), 1 / (float)shape.channels)
               : x;
}

static clift_value row_mean(clift_graph *graph, clift_value x, clift_normalisation how)
{
    return how.across_rows ? clift_build_mean(graph, x) : x;
}

static clift_value zero(clift_graph *graph)
{
    return clift_build_constant(graph, (clift_shape){1, 1, 1, 1}, NULL);
}

static clift_value squared_distance(clift_graph *graph, clift_value a, clift_value b)
{
    const clift_value distance = clift_build_subtract(graph, a, b);
    return clift_build_multiply(graph, distance, distance);
}

/* The variance is that within the rows plus that between them, so nothing cancels. */
clift_value clift_build_normalise(clift_graph *graph, clift_value x, clift_normalisation how)
{
    const clift_activation root = {.kind = CLIFT_INVERSE_ROOT, .alpha = how.epsilon};
    if (how.keeps_mean) {
        const clift_value square =
            row_mean(graph, channel_mean(graph, clift_build_multiply(graph, x, x), how), how);
        const clift_value scale = clift_build_activation(graph, square, root);
        return apply(graph, x, zero(graph), scale, how);
    }
    const clift_value row_means = channel_mean(graph, x, how);
    const clift_value within = channel_mean(graph, squared_distance(graph, x, row_means), how);
    const clift_value mean = row_mean(graph, row_means, how);
    const clift_value variance =
        how.across_rows
            ? clift_build_mean(
                  graph, clift_build_add(graph, within, squared_distance(graph, row_means, mean)))
            : within;
    return apply(graph, x, mean, clift_build_activation(graph, variance, root), how);
}

/* tangermeme's rule, which is the rule for products and the rescale rule, applied to
 * (x - mean) * scale. With s the sum of the sample's and the reference's centred inputs, and v the
 * mean of their scales:
 *
 *      v (m - mean(m))  -  s mean(m s) (scale_x scale_r)^2 / 4v
 *
 * RMS normalisation has no mean(m). */
static clift_value normalise_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    const clift_normalisation how = rule->node->params.normalisation;
    if (rule->input != X)
        return CLIFT_NO_VALUE;

    const clift_value sum = clift_build_add(graph, rule->x[X], rule->r[X]);
    const clift_value m_by_row = channel_mean(graph, rule->m, how);
    const clift_value dot_by_row =
        channel_mean(graph, clift_build_multiply(graph, rule->m, sum), how);
    const clift_value m_mean = how.keeps_mean ? zero(graph) : row_mean(graph, m_by_row, how);
    const clift_value centre = clift_build_add(graph, rule->x[MEAN], rule->r[MEAN]);
    const clift_value dot = clift_build_subtract(graph, row_mean(graph, dot_by_row, how),
                                                 clift_build_multiply(graph, m_mean, centre));

    const clift_value v =
        clift_build_scale(graph, clift_build_add(graph, rule->x[SCALE], rule->r[SCALE]), 0.5f);
    const clift_value root =
        clift_build_activation(graph, v, (clift_activation){.kind = CLIFT_INVERSE_ROOT});
    const clift_value ratio = clift_build_multiply(
        graph, clift_build_multiply(graph, rule->x[SCALE], root), rule->r[SCALE]);
    const clift_value weight = clift_build_multiply(
        graph, clift_build_multiply(graph, ratio, ratio), clift_build_scale(graph, dot, -0.25f));

    const clift_value through_scale = apply(graph, sum, centre, weight, how);
    return clift_build_add(graph, through_scale, apply(graph, rule->m, m_mean, v, how));
}

/* (x - mean) * scale, where each input is repeated along its axes of size 1. */
const clift_op clift_op_normalise = {
    .id = CLIFT_OP_NORMALISE,
    .arity = 3,
    .shape = normalise_shape,
    .define = normalise_define,
    .multipliers = normalise_multipliers,
};

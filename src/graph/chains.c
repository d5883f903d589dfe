/* Joining steps into chains, such as the normalisation and the two dense layers of a block. */
#include <limits.h>

#include "graph/op.h"
#include "graph/plan.h"

enum {
    FEWEST_ROWS = 128, /* shorter tensors stay in cache anyway */
    TOO_FAR = INT_MAX
};

/* A dense convolution of several taps is left alone, since it chooses its method from all rows.
 * So is one with large weights, which every turn would fetch again. */
static bool may_chain(const clift_graph *graph, const clift_step *step)
{
    const clift_node *first = &graph->nodes[step->values[0]];
    if (step->rows.end - step->rows.begin < FEWEST_ROWS || first->shape.columns > 1 ||
        first->op->role == CLIFT_ACCUMULATES || clift_needs_all_rows(graph, first))
        return false;
    return first->op != &clift_op_conv ||
           (first->params.window.rows.taps == 1 && first->weights.count <= CLIFT_LARGE_WEIGHTS);
}

/* How many rows beyond its own the step reads of `value`. Any window counts as one at least. */
static int rows_ahead(const clift_graph *graph, const clift_step *step, clift_value value)
{
    int ahead = 0;
    for (int n = 0; n < step->count; n++) {
        const clift_node *node = &graph->nodes[step->values[n]];
        const clift_slide reach = clift_node_reach(node, graph->nodes[value].shape);
        for (int i = 0; i < node->op->arity; i++)
            if (node->inputs[i] == value && !clift_keeps_axis(reach))
                ahead = reach.stride == 1 ? CLIFT_MAX(CLIFT_MAX(ahead, 1),
                                                      clift_slide_source(reach, 0, reach.taps - 1))
                                          : TOO_FAR;
    }
    return ahead;
}

/* @return TOO_FAR if `next` cannot join the chain. */
static int lag_behind(const clift_graph *graph, const clift_step *head, const clift_step *next)
{
    int lag = 0;
    if (!may_chain(graph, head) || !may_chain(graph, next) || next->stage != head->stage ||
        next->rows.begin != head->rows.begin || next->rows.end != head->rows.end)
        return TOO_FAR;
    for (const clift_step *step = head; step < next; step++)
        for (int n = 0; n < step->count; n++) {
            const int ahead = rows_ahead(graph, next, step->values[n]);
            lag = CLIFT_MAX(lag, ahead);
        }
    return lag;
}

void clift_plan_chains(clift_plan *plan)
{
    for (clift_span chain = {0, 0}; chain.end < plan->step_count; chain.begin = chain.end) {
        const int limit = CLIFT_MIN(plan->step_count, chain.begin + CLIFT_MAX_CHAINED);
        for (chain.end++; chain.end < limit; chain.end++) {
            const int lag =
                lag_behind(plan->graph, &plan->steps[chain.begin], &plan->steps[chain.end]);
            if (lag == TOO_FAR)
                break;
            plan->steps[chain.end].lag = lag;
        }
        for (int s = chain.begin; s < chain.end; s++)
            plan->steps[s].chain = chain;
    }
}

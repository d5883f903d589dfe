#include "graph/step_summary.h"

#include "graph/op.h"

static clift_name_buffer window_name(const clift_window *window)
{
    const clift_slide rows = window->rows, columns = window->columns;
    const int dilation = CLIFT_MAX(rows.dilation, columns.dilation);
    const int stride = CLIFT_MAX(rows.stride, columns.stride);
    const clift_name_buffer taps =
        columns.taps > 1 ? clift_named("%dx%d taps", rows.taps, columns.taps)
                         : clift_named("%d tap%s", rows.taps, rows.taps > 1 ? "s" : "");
    return clift_named(" %s%s%s,", taps.text,
                       dilation > 1 ? clift_named(", dilation %d", dilation).text : "",
                       stride > 1 ? clift_named(", stride %d", stride).text : "");
}

static clift_name_buffer shape_name(clift_shape shape)
{
    return clift_named(
        "%d%sx%d%s", shape.rows, shape.columns > 1 ? clift_named("x%d", shape.columns).text : "",
        shape.channels, shape.targets > 1 ? clift_named(" for %d heads", shape.targets).text : "");
}

clift_name_buffer clift_step_name(const clift_plan *plan, int number)
{
    const clift_step *step = &plan->steps[number];
    const clift_node *nodes = plan->graph->nodes, *first = &nodes[step->values[0]];
    const int channels = first->op->has_filters ? nodes[first->inputs[0]].shape.channels : 0;
    clift_shape computed = first->shape;

    computed.rows = step->rows.end - step->rows.begin;
    clift_name_buffer name = clift_named(
        "%s%s%s %s", clift_op_name(first->op),
        first->op->reach == CLIFT_WINDOW ? window_name(&first->params.window).text : "",
        channels ? clift_named(" %d channel%s to", channels, channels > 1 ? "s" : "").text : "",
        shape_name(computed).text);
    for (int n = 1; n < step->count; n++)
        name = clift_named("%s%s %s", name.text, n == 1 ? ";" : ",",
                           clift_op_name(nodes[step->values[n]].op));
    return name;
}

static double share_of_rows(const clift_node *node, clift_span rows)
{
    return clift_span_empty(rows) ? 0 : (double)(rows.end - rows.begin) / node->shape.rows;
}

/* The rows of a tensor that the steps read or write. */
static clift_span rows_used(const clift_plan *plan, clift_span steps, clift_value value)
{
    clift_span used = {0, 0};
    for (const clift_step *step = plan->steps + steps.begin; step < plan->steps + steps.end; step++)
        for (int n = 0; !clift_span_empty(step->rows) && n < step->count; n++) {
            const clift_value user = step->values[n];
            const clift_node *node = &plan->graph->nodes[user];
            if (user == value && plan->places[value].in_chain && steps.end - steps.begin > 1)
                return (clift_span){0, 0};
            if (user == value)
                used = clift_span_hull(used, step->rows);
            for (int i = 0; i < node->op->arity; i++)
                if (node->inputs[i] == value)
                    used = clift_span_hull(used, clift_rows_read(plan->graph, user, i, step->rows));
        }
    return used;
}

clift_step_work clift_work_of_steps(const clift_plan *plan, clift_span steps)
{
    const clift_graph *graph = plan->graph;
    clift_step_work work = {0};

    for (int s = steps.begin; s < steps.end; s++) {
        const clift_node *first = &graph->nodes[plan->steps[s].values[0]];
        work.flops += clift_node_flops(first) * share_of_rows(first, plan->steps[s].rows);
    }
    for (clift_value value = 0; value < graph->count; value++)
        work.bytes += (double)plan->places[value].bytes *
                      share_of_rows(&graph->nodes[value], rows_used(plan, steps, value));
    return work;
}

#include "graph/op.h"

#include "graph/build.h"

#define ENTRY(id, name) &clift_op_##name,
const clift_op *const clift_ops[] = {CLIFT_EACH_OP(ENTRY) NULL};

const char *clift_op_name(const clift_op *op)
{
#define NAME(id, name) #name,
    static const char *const names[] = {CLIFT_EACH_OP(NAME)};
    return names[op->id];
}

clift_slide clift_node_reach(const clift_node *node, clift_shape in)
{
    if (node->op->reach == CLIFT_WINDOW)
        return node->params.window.rows;
    if (node->op->reach == CLIFT_SHIFTED_ROW)
        return (clift_slide){1, 1, 1, node->params.padding.rows};
    if (node->op->reach == CLIFT_SAME_ROW && in.rows == node->shape.rows)
        return CLIFT_NO_SLIDE;
    return (clift_slide){.taps = in.rows, .stride = 0, .dilation = 1};
}

bool clift_needs_all_rows(const clift_graph *graph, const clift_node *node)
{
    return node->op->role == CLIFT_LEADS && node->op->arity > 0 &&
           clift_node_reach(node, graph->nodes[node->inputs[0]].shape).stride == 0;
}

clift_span clift_rows_read(const clift_graph *graph, clift_value value, int input, clift_span rows)
{
    const clift_node *node = &graph->nodes[value];
    const clift_shape in = graph->nodes[node->inputs[input]].shape;
    return clift_span_empty(rows) ? rows
                                  : clift_slide_reads(clift_node_reach(node, in), rows, in.rows);
}

/* The first window whose tap number `tap` is not before input row `row`. */
static int first_window(clift_slide slide, int tap, int row)
{
    const int distance = row - clift_slide_source(slide, 0, tap);
    return distance <= 0 ? distance / slide.stride : CLIFT_CEIL_DIV(distance, slide.stride);
}

clift_span clift_slide_reached(clift_slide slide, clift_span rows)
{
    return (clift_span){first_window(slide, slide.taps - 1, rows.begin),
                        first_window(slide, 0, rows.end)};
}

static clift_status count_windows(clift_slide slide, int size, int *out, clift_error *err)
{
    if (slide.taps < 1 || slide.stride < 1 || slide.dilation < 1)
        return clift_fail(err, CLIFT_EFORMAT, "size, stride and dilation must be positive");
    const long long extent = (slide.taps - 1LL) * slide.dilation + 1;
    const long long padded = (long long)size + slide.margin.before + slide.margin.after;
    if (extent > padded)
        return clift_fail(err, CLIFT_EFORMAT, "a window of %lld positions does not fit in %lld",
                          extent, padded);
    if (padded > CLIFT_MAX_CELLS || slide.stride > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EFORMAT, "the padding or stride is too large");
    *out = (int)((padded - extent) / slide.stride + 1);
    return CLIFT_OK;
}

clift_status clift_window_shape(clift_node *node, clift_shape in, clift_error *err)
{
    const clift_window *window = &node->params.window;
    node->shape.targets = in.targets;
    const clift_status status = count_windows(window->rows, in.rows, &node->shape.rows, err);
    return status ? status : count_windows(window->columns, in.columns, &node->shape.columns, err);
}

clift_status clift_check_repeats(clift_shape small, clift_shape large, clift_error *err)
{
    if ((small.rows == 1 || small.rows == large.rows) &&
        (small.columns == 1 || small.columns == large.columns) &&
        (small.targets == 1 || small.targets == large.targets) &&
        (small.channels == 1 || small.channels == large.channels))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "shapes %d x %d and %d x %d do not match",
                      small.rows * small.columns, small.channels, large.rows * large.columns,
                      large.channels);
}

clift_shape clift_rule_shape(const clift_rule *rule)
{
    clift_shape shape = clift_graph_shape(rule->graph, rule->x[rule->input]);
    shape.targets = clift_graph_shape(rule->graph, rule->m).targets;
    return shape;
}

clift_value clift_rule_midpoint(const clift_rule *rule, int input)
{
    if (rule->x[input] == rule->r[input])
        return rule->x[input];
    const clift_value sum = clift_build_add(rule->graph, rule->x[input], rule->r[input]);
    return clift_build_scale(rule->graph, sum, 0.5f);
}

/* A strided copy. Its weights hold a tidy clift_strides, and its transpose is another such copy. */
#include <string.h>

#include "graph/build.h"
#include "graph/ops/layout_math.h"

static bool stays_inside(const clift_strides *tidy, clift_shape out)
{
    return clift_strides_write_within(*tidy, (double)out.rows * out.columns * out.channels);
}

static clift_status rearrange_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    const clift_strides *strides = node->weights.data, back = clift_reverse_strides(*strides);
    node->shape.targets = in->targets;
    node->weights.count = sizeof *strides / sizeof(float);
    if (clift_strides_nest(strides) && stays_inside(strides, node->shape) &&
        stays_inside(&back, *in))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL, "a strided copy does not fit its tensors");
}

static void rearrange_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            rearranged_cell(call->node->weights.data, call->in[0], call->out.shape, at);
}

/* The multipliers of a cell that was repeated go to a row each, and the rows are added up. */
static clift_value rearrange_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    const clift_shape in = clift_rule_shape(rule);
    const int pixels = in.rows * in.columns;
    clift_strides strides = *(const clift_strides *)rule->node->weights.data;
    long long copies = 1;

    for (clift_stride *axis = strides.axes + strides.count; axis-- > strides.axes;)
        if (axis->from == 0) {
            if (copies * axis->extent * pixels * in.channels > CLIFT_MAX_CELLS)
                return clift_graph_fail(graph, CLIFT_EFORMAT, "a tensor is repeated too often");
            axis->from = (int)copies * pixels * in.channels;
            copies *= axis->extent;
        }
    if (copies == 1)
        return clift_build_rearrange(graph, rule->m, in, clift_reverse_strides(strides));
    clift_shape by_copy = {(int)copies, pixels, in.targets, in.channels};
    const clift_value m =
        clift_build_rearrange(graph, rule->m, by_copy, clift_reverse_strides(strides));
    by_copy.rows = 1;
    return clift_build_reshape_to(graph, clift_build_sum(graph, m, by_copy, 1), in);
}

const clift_op clift_op_rearrange = {
    .id = CLIFT_OP_REARRANGE,
    .arity = 1,
    .role = CLIFT_COPIES,
    .linear = true,
    .shape = rearrange_shape,
    .reach = CLIFT_ALL_ROWS,
    .define = rearrange_define,
    .multipliers = rearrange_multipliers,
};

/* Whether the copy keeps rows, columns and channels apart, repeating any of which `in` has one. */
static bool keeps_axes(const clift_strides *tidy, clift_shape in, clift_shape out)
{
    const clift_strides plain = clift_tidy_strides((clift_strides){
        tidy->from,
        0,
        3,
        {{out.rows, in.rows > 1 ? in.columns * in.channels : 0, out.columns * out.channels},
         {out.columns, in.columns > 1 ? in.channels : 0, out.channels},
         {out.channels, in.channels > 1, 1}}});
    return memcmp(tidy, &plain, sizeof plain) == 0;
}

/* The simpler ops read only nearby rows, which the planner and mutagenesis make use of. */
clift_value clift_build_rearrange(clift_graph *graph, clift_value x, clift_shape shape,
                                  clift_strides strides)
{
    const clift_shape in = clift_graph_shape(graph, x);
    clift_strides *tidy = clift_graph_allocate(graph, 1, sizeof *tidy);
    if (!tidy || x == CLIFT_NO_VALUE)
        return clift_graph_fail(graph, CLIFT_EINVAL, "rearrange lacks an input");
    *tidy = clift_tidy_strides(strides);
    shape.targets = in.targets;

    if (tidy->from == 0 && clift_cells(in) == clift_cells(shape) && keeps_axes(tidy, shape, shape))
        return clift_build_reshape_to(graph, x, shape);
    if (keeps_axes(tidy, in, shape)) {
        const clift_cell first = numbered_cell(in, tidy->from, 0);
        const clift_padding crop = {
            .rows = {-first.row, first.row + shape.rows - in.rows},
            .columns = {-first.column, first.column + shape.columns - in.columns},
            .channels = {-first.channel, first.channel + shape.channels - in.channels}};
        if (crop.rows.after <= 0 && crop.columns.after <= 0 && crop.channels.after <= 0)
            return clift_build_pad(graph, x, crop);
        if (tidy->from == 0 && !clift_check_repeats(in, shape, &(clift_error){""}))
            return clift_build_repeat(graph, x, shape, 1);
    }
    return clift_graph_append(
        graph, (clift_node){
                   .op = &clift_op_rearrange, .inputs = {x}, .shape = shape, .weights.data = tidy});
}

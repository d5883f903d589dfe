/* Ops built on the logarithm of a sum of exponentials. */
#include "graph/build.h"
#include "graph/op.h"
#include "graph/ops/softmax_math.h"

static clift_status log_sum_exp_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->shape = clift_with_channels(*in, 1);
    return CLIFT_OK;
}

static void log_sum_exp_define(const clift_call *call)
{
    const clift_view x = call->in[0];
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = (float)log_sum_exp(clift_at(x, at), x.shape.channels, 1);
}

static clift_value log_sum_exp_multipliers(const clift_rule *rule)
{
    const clift_node slopes = {.op = &clift_op_log_sum_exp_slopes,
                               .inputs = {rule->x[0], rule->r[0]}};
    return clift_build_multiply(rule->graph, rule->m, clift_graph_append(rule->graph, slopes));
}

const clift_op clift_op_log_sum_exp = {
    .id = CLIFT_OP_LOG_SUM_EXP,
    .arity = 1,
    .shape = log_sum_exp_shape,
    .define = log_sum_exp_define,
    .multipliers = log_sum_exp_multipliers,
};

static void log_sum_exp_slopes_define(const clift_call *call)
{
    const int channels = call->out.shape.channels;
    CLIFT_EACH_CELL (at, clift_with_channels(call->out.shape, 1), call->rows) {
        const float *x = clift_at(call->in[0], at), *r = clift_at(call->in[1], at);
        const double y_x = log_sum_exp(x, channels, 1), y_r = log_sum_exp(r, channels, 1);
        for (int c = 0; c < channels; c++)
            clift_at(call->out, at)[c] = log_sum_exp_slope(x[c], r[c], y_x, y_r);
    }
}

const clift_op clift_op_log_sum_exp_slopes = {
    .id = CLIFT_OP_LOG_SUM_EXP_SLOPES,
    .arity = 2,
    .define = log_sum_exp_slopes_define,
};

/* The cells that share a softmax with `at`: the first, how many, and the floats between them. */
typedef struct {
    float *first;
    int count, step;
} line;

static line line_of(clift_view x, clift_axis axis, clift_cell at)
{
    at.target = x.shape.targets > 1 ? at.target : 0;
    return (line){clift_at(x, at), clift_axis_size(x.shape, axis),
                  axis == CLIFT_COLUMNS ? x.shape.targets * x.shape.channels : 1};
}

static clift_status softmax_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    node->shape = *in;
    return node->params.softmax.axis == CLIFT_ROWS
               ? clift_fail(err, CLIFT_EINVAL, "a softmax cannot run along the rows")
               : CLIFT_OK;
}

static void softmax_define(const clift_call *call)
{
    const clift_softmax how = call->node->params.softmax;
    CLIFT_EACH_CELL (at, clift_with_size(call->out.shape, how.axis, 1), call->rows) {
        const line x = line_of(call->in[0], how.axis, at), y = line_of(call->out, how.axis, at);
        const exponential_sum sum = sum_exponentials(x.first, x.count, x.step);
        for (int i = 0; i < x.count; i++) {
            const double logarithm = log_softmax(x.first[i * x.step], sum);
            y.first[i * y.step] = (float)(how.logarithm ? logarithm : exp(logarithm));
        }
    }
}

static clift_value softmax_multipliers(const clift_rule *rule)
{
    return clift_graph_append(rule->graph, (clift_node){.op = &clift_op_softmax_backward,
                                                        .inputs = {rule->m, rule->x[0], rule->r[0]},
                                                        .params = rule->node->params});
}

const clift_op clift_op_softmax = {
    .id = CLIFT_OP_SOFTMAX,
    .arity = 1,
    .shape = softmax_shape,
    .define = softmax_define,
    .multipliers = softmax_multipliers,
};

/* tangermeme's rule, which is the rescale rule on each part of exp(x - log(sum(exp(x)))). */
static void softmax_backward_define(const clift_call *call)
{
    const clift_softmax how = call->node->params.softmax;
    CLIFT_EACH_CELL (at, clift_with_size(call->out.shape, how.axis, 1), call->rows) {
        const line m = line_of(call->in[0], how.axis, at), x = line_of(call->in[1], how.axis, at),
                   r = line_of(call->in[2], how.axis, at), out = line_of(call->out, how.axis, at);
        const exponential_sum of_x = sum_exponentials(x.first, x.count, x.step),
                              of_r = sum_exponentials(r.first, r.count, r.step);
        double total = 0;
        for (int i = 0; i < x.count; i++) {
            const double slope = how.logarithm ? 1
                                               : exp_secant(log_softmax(x.first[i * x.step], of_x),
                                                            log_softmax(r.first[i * r.step], of_r));
            total += out.first[i * out.step] = (float)(m.first[i * m.step] * slope);
        }
        for (int i = 0; i < x.count; i++)
            out.first[i * out.step] -=
                (float)(total * exponential_sum_slope(x.first[i * x.step], r.first[i * r.step],
                                                      of_x, of_r));
    }
}

/* Inputs: the softmax's multipliers, then its input for the sample and for a reference. */
const clift_op clift_op_softmax_backward = {
    .id = CLIFT_OP_SOFTMAX_BACKWARD,
    .arity = 3,
    .shape = softmax_shape,
    .define = softmax_backward_define,
};

static void softmax_weights_define(const clift_call *call)
{
    const clift_view logits = call->in[0];
    const int groups = call->node->params.by_channel ? logits.shape.channels : 1;
    const int count = clift_cells(logits.shape) / groups;
    const int cells = (call->rows.end - call->rows.begin) * clift_row_cells(logits.shape);
    const float *x = clift_row_data(logits, call->rows.begin);
    float *y = clift_row_data(call->out, call->rows.begin);
    for (int group = 0; group < groups; group++) {
        const double normaliser = log_sum_exp(clift_row_data(logits, 0) + group, count, groups);
        for (int i = group; i < cells; i += groups)
            y[i] = softmax_weight(x[i], normaliser, count);
    }
}

/* Half the softmax over the whole tensor, or over each channel, minus its mean. The profile
 * target's multipliers are the sum of these for the sample and the reference. */
const clift_op clift_op_softmax_weights = {
    .id = CLIFT_OP_SOFTMAX_WEIGHTS,
    .arity = 1,
    .reach = CLIFT_ALL_ROWS,
    .define = softmax_weights_define,
};

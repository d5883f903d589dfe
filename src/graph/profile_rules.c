#include "graph/profile_rules.h"

#include "graph/build.h"
#include "graph/op.h"

static clift_value softmax_weights(clift_graph *graph, clift_value logits, bool by_channel)
{
    return clift_graph_append(graph, (clift_node){.op = &clift_op_softmax_weights,
                                                  .inputs = {logits},
                                                  .params.by_channel = by_channel});
}

/* BPNet holds the softmax constant. */
static clift_value bpnet_rule(clift_graph *graph, bool by_channel, clift_value x, clift_value r)
{
    const clift_value for_x = softmax_weights(graph, x, by_channel);
    return clift_build_add(graph, for_x, r == x ? for_x : softmax_weights(graph, r, by_channel));
}

static clift_value total(clift_graph *graph, clift_value x, float factor)
{
    return clift_build_sum(graph, x, (clift_shape){1, 1, 1, 1}, factor);
}

static clift_value centre(clift_graph *graph, clift_value x)
{
    const int cells = clift_cells(clift_graph_shape(graph, x));
    return clift_build_subtract(graph, x, total(graph, x, 1 / (float)cells));
}

/* A profile as one vector. */
typedef struct {
    clift_value logits; /* centred */
    clift_value log_softmax, softmax;
} profile;

static const clift_activation exponential = {.kind = CLIFT_EXP};

static profile profile_of(clift_graph *graph, clift_value logits)
{
    const int cells = clift_cells(clift_graph_shape(graph, logits));
    profile p = {.logits = centre(graph, clift_build_reshape(graph, logits, 1, cells))};
    p.log_softmax = clift_build_add(
        graph, p.logits, clift_build_scale(graph, clift_build_log_sum_exp(graph, p.logits), -1));
    p.softmax = clift_build_activation(graph, p.log_softmax, exponential);
    return p;
}

/* Carries `m` back through the softmax, which is exp(logits - logsumexp(logits)). */
static clift_value through_softmax(clift_graph *graph, profile x, profile r, clift_value m)
{
    const clift_node exp_slopes = {.op = &clift_op_slopes,
                                   .inputs = {x.log_softmax, r.log_softmax},
                                   .params.activation = exponential};
    const clift_node sum_slopes = {.op = &clift_op_log_sum_exp_slopes,
                                   .inputs = {x.logits, r.logits}};
    m = clift_build_multiply(graph, m, clift_graph_append(graph, exp_slopes));
    const clift_value shared = total(graph, m, -1);
    return clift_build_add(
        graph, m, clift_build_multiply(graph, clift_graph_append(graph, sum_slopes), shared));
}

/* Cherimoya applies the rule for products to the logits and their softmax. */
static clift_value cherimoya_rule(clift_graph *graph, profile x, profile r)
{
    const clift_value indirect =
        through_softmax(graph, x, r, clift_build_add(graph, x.logits, r.logits));
    const clift_value direct = clift_build_add(graph, x.softmax, r.softmax);
    return clift_build_scale(graph, clift_build_add(graph, direct, indirect), 0.5f);
}

/* bpnet-lite applies the rescale rule to each product, as if it depended on its own logit alone. */
static clift_value bpnet_lite_rule(clift_graph *graph, profile x, profile r)
{
    const clift_value product = clift_build_multiply(graph, x.logits, x.softmax);
    clift_node secant = {.op = &clift_op_secant};
    secant.inputs[0] =
        clift_build_subtract(graph, product, clift_build_multiply(graph, r.logits, r.softmax));
    secant.inputs[1] = clift_build_subtract(graph, x.logits, r.logits);
    secant.inputs[2] = clift_build_add(graph, x.softmax, through_softmax(graph, x, r, x.logits));
    graph->needs_exact_precision = true; /* the logits that it divides by may be nearly equal */
    return clift_graph_append(graph, secant);
}

/* For the logits in `channels`, which share one softmax. */
static clift_value pytorch_rule(clift_graph *graph, clift_shap_rule rule, clift_value x,
                                clift_value r, clift_span channels)
{
    const profile of_x = profile_of(graph, clift_build_channels(graph, x, channels));
    const profile of_r = profile_of(graph, clift_build_channels(graph, r, channels));
    const clift_value m = rule == CLIFT_SHAP_RULE_CHERIMOYA ? cherimoya_rule(graph, of_x, of_r)
                                                            : bpnet_lite_rule(graph, of_x, of_r);
    return clift_build_reshape(graph, centre(graph, m), clift_graph_shape(graph, x).rows,
                               channels.end - channels.begin);
}

clift_value clift_profile_multipliers(clift_graph *graph, clift_shap_rule rule, bool by_channel,
                                      clift_value x, clift_value r)
{
    if (rule == CLIFT_SHAP_RULE_AUTO || rule == CLIFT_SHAP_RULE_BPNET)
        return bpnet_rule(graph, by_channel, x, r);

    const int channels = clift_graph_shape(graph, x).channels, each = by_channel ? 1 : channels;
    clift_value m = pytorch_rule(graph, rule, x, r, (clift_span){0, each});
    for (int c = each; c < channels; c++)
        m = clift_build_concatenate(
            graph, m, pytorch_rule(graph, rule, x, r, (clift_span){c, c + 1}), CLIFT_CHANNELS);
    return m;
}

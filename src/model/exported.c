#include "model/exported.h"

#include "base/log.h"
#include "graph/op.h"

static bool is_activation(const clift_node *node, clift_activation_kind kind)
{
    return node->op == &clift_op_activation && node->params.activation.kind == kind;
}

/* As bpnet-lite's ChromBPNet joins the counts of its two parts. */
static bool is_log_of_summed_exps(const clift_graph *graph, clift_value value)
{
    if (!is_activation(&graph->nodes[value], CLIFT_LOG))
        return false;
    const clift_node *sum = &graph->nodes[graph->nodes[value].inputs[0]];
    return sum->op == &clift_op_add && is_activation(&graph->nodes[sum->inputs[0]], CLIFT_EXP) &&
           is_activation(&graph->nodes[sum->inputs[1]], CLIFT_EXP);
}

void clift_assume_conventions(clift_model *model, int logits, int logcounts)
{
    clift_conventions *tool = &model->network.conventions;

    if (!clift_is_onnx(model))
        return;
    /* Without a profile, this rule means only what tangermeme does with the other inputs. */
    *tool = (clift_conventions){.shap_rule = CLIFT_SHAP_RULE_BPNET_LITE};
    if (logits == CLIFT_NO_PORT)
        return;
    if (clift_input_port(model, model->sequence_input)->channels_first)
        tool->log1p_counts = true;
    else
        tool->shap_rule = CLIFT_SHAP_RULE_BPNET;
    tool->includes_bias =
        is_log_of_summed_exps(&model->network.graph, clift_output_port(model, logcounts)->value);
}

bool clift_could_be_logits(const clift_model *model, int output)
{
    const clift_node *nodes = model->network.graph.nodes,
                     *last = &nodes[clift_output_port(model, output)->value];
    while (last->op->role == CLIFT_COPIES)
        last = &nodes[last->inputs[0]];
    const bool is_positive = is_activation(last, CLIFT_SIGMOID) ||
                             is_activation(last, CLIFT_SOFTPLUS) ||
                             is_activation(last, CLIFT_RELU) || is_activation(last, CLIFT_EXP) ||
                             (last->op == &clift_op_softmax && !last->params.softmax.logarithm);
    return !is_positive || !clift_is_onnx(model);
}

void clift_note_assumed_conventions(const clift_model *model, const clift_observer *observer)
{
    const bool is_lite = model->network.conventions.log1p_counts;
    if (clift_is_onnx(model) && model->profile_outputs[0])
        clift_log(observer, CLIFT_NOTE,
                  "%s is read as %s kind of model: %s is a profile, and its counts are exp(%s)%s; "
                  "if that is wrong, give `no_profile`",
                  model->info.name, is_lite ? "bpnet-lite's" : "BPNet's", model->profile_outputs[0],
                  model->profile_outputs[1], is_lite ? " - 1" : "");
}

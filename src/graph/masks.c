/* Masks: huge constants that make exponentials vanish. Where only one of a sample and its reference
 * is masked, the change is as huge, and its slope is its reciprocal. Neither fits in float32 for a
 * mask of -INFINITY or -FLT_MAX, so DeepSHAP uses milder ones, which give the same outputs. */
#include <math.h>
#include <stdlib.h>

#include "graph/op.h"
#include "graph/passes.h"

/* An infinite mask still prevails over a finite one. */
#define FINITE_MASK 1e18f
#define INFINITE_MASK 1e21f

/* How a tensor is used, directly or through ops that pass a huge value on. */
typedef struct {
    bool is_compared;
    bool size_matters;
} usage;

static bool is_kind(const clift_node *node, clift_activation_kind kind)
{
    return node->op == &clift_op_activation && node->params.activation.kind == kind;
}

static bool passes_on(const clift_node *node)
{
    return node->op == &clift_op_max_pool || node->op == &clift_op_affine ||
           node->op == &clift_op_add || node->op == &clift_op_select ||
           node->op == &clift_op_multiply || node->op->role == CLIFT_COPIES;
}

/* A softmax that is wholly masked by -INFINITY gives NaN, for which a model may test. */
static bool absorbs(const clift_node *node, usage result)
{
    if (node->op == &clift_op_softmax)
        return !node->params.softmax.logarithm && !result.is_compared;
    return node->op == &clift_op_log_sum_exp || is_kind(node, CLIFT_EXP) ||
           is_kind(node, CLIFT_SIGMOID);
}

static void soften(clift_graph *graph, clift_constant *constant)
{
    const float *values = constant->data;
    if (!clift_holds_any_beyond(constant, FINITE_MASK))
        return;
    float *mild = clift_graph_floats(graph, constant->count);
    for (size_t i = 0; mild && i < constant->count; i++)
        mild[i] = fabsf(values[i]) > FINITE_MASK
                      ? copysignf(isinf(values[i]) ? INFINITE_MASK : FINITE_MASK, values[i])
                      : values[i];
    constant->data = mild;
}

bool clift_holds_any_beyond(const clift_constant *constant, float limit)
{
    const float *values = constant->type == CLIFT_FLOAT32 ? constant->data : NULL;
    int found = 0;
    for (size_t i = 0; values && i < constant->count; i++)
        found |= fabsf(values[i]) > limit;
    return found;
}

void clift_soften_masks(clift_graph *graph)
{
    usage *uses = graph->status ? NULL : calloc(graph->count + 1, sizeof *uses);
    if (!uses) {
        clift_graph_fail(graph, CLIFT_ENOMEM, "out of memory");
        return;
    }
    for (int i = 0; i < graph->output_count; i++)
        uses[graph->outputs[i].value].size_matters = true;
    for (clift_value value = graph->count - 1; value >= 0; value--) {
        clift_node *node = &graph->nodes[value];
        const usage result = uses[value];
        if (!result.size_matters &&
            (node->op == &clift_op_constant || node->op == &clift_op_affine)) {
            soften(graph, &node->weights);
            soften(graph, &node->bias);
        }
        const bool is_local = passes_on(node) || node->op->role == CLIFT_ELEMENTWISE;
        for (int i = 0; i < node->op->arity; i++) {
            usage *input = &uses[node->inputs[i]];
            input->is_compared |= is_kind(node, CLIFT_STEP) || (is_local && result.is_compared) ||
                                  (node->op == &clift_op_select && i == 0);
            input->size_matters |= passes_on(node) ? result.size_matters : !absorbs(node, result);
        }
    }
    free(uses);
}

/* Whether mutagenesis may carry only a mutation's change through a network. */
#include <math.h>
#include <stdlib.h>

#include "graph/method.h"
#include "graph/op.h"
#include "graph/passes.h"

/* A change beside a value this large loses the digits that matter once the value is masked out. */
#define HUGE_VALUE 9e3f

typedef struct {
    bool varies;  /* with the sequence */
    bool is_huge; /* perhaps */
} facts;

static bool is_exponential(const clift_node *node)
{
    return node->op == &clift_op_activation && node->params.activation.kind == CLIFT_EXP;
}

/* As ChromBPNet adds two models' counts, which a mutation never brings near 0. */
static bool adds_log_counts(const clift_node *nodes, const clift_node *node)
{
    const clift_node *sum = &nodes[node->inputs[0]];
    return node->shape.rows == 1 && sum->op == &clift_op_add &&
           is_exponential(&nodes[sum->inputs[0]]) && is_exponential(&nodes[sum->inputs[1]]);
}

static bool reaches_far(const clift_node *node)
{
    return (node->op == &clift_op_normalise && node->params.normalisation.across_rows) ||
           node->op == &clift_op_matmul || node->op == &clift_op_recurrent ||
           node->shape.columns != 1;
}

/* The sample's value plus a change is rounded otherwise than in a whole pass. At a jump or near a
 * pole, that decides the result. A normalisation's epsilon keeps it from its pole. */
static bool magnifies_rounding(const clift_node *nodes, const clift_node *node, const facts *known)
{
    const clift_activation f = node->params.activation;
    if (node->op != &clift_op_activation)
        return node->op == &clift_op_divide && known[node->inputs[1]].varies;
    return f.kind == CLIFT_STEP || f.kind == CLIFT_FLOOR ||
           (f.kind == CLIFT_LOG && !adds_log_counts(nodes, node)) ||
           (f.kind == CLIFT_INVERSE_ROOT && f.alpha <= 0) ||
           (f.kind == CLIFT_POWER && (f.alpha < 0 || f.alpha != floorf(f.alpha)));
}

static bool has_huge_constants(const clift_node *node)
{
    const clift_op *op = node->op;
    if (op == &clift_op_repeat || op == &clift_op_sum)
        return fabsf(node->params.factor) > HUGE_VALUE;
    const bool has_values = op == &clift_op_constant || op == &clift_op_affine || op->has_filters ||
                            op == &clift_op_depthwise_conv;
    return has_values && (clift_holds_any_beyond(&node->weights, HUGE_VALUE) ||
                          clift_holds_any_beyond(&node->bias, HUGE_VALUE));
}

clift_status clift_check_locality(const clift_graph *network, int sequence_input, bool *is_local,
                                  clift_error *err)
{
    facts *known = calloc(network->count + 1, sizeof *known);
    if (!known)
        return clift_out_of_memory(err);
    *is_local = true;
    for (clift_value value = 0; *is_local && value < network->count; value++) {
        const clift_node *node = &network->nodes[value];
        facts here = {node->op == &clift_op_input && node->params.port == sequence_input,
                      has_huge_constants(node)};
        for (int i = 0; i < node->op->arity; i++) {
            here.varies |= known[node->inputs[i]].varies;
            here.is_huge |= known[node->inputs[i]].is_huge;
        }
        known[value] = here;
        *is_local =
            !reaches_far(node) &&
            !(here.varies && (here.is_huge || magnifies_rounding(network->nodes, node, known)));
    }
    free(known);
    return CLIFT_OK;
}

/* Ops that compute each cell from the same cell of their inputs. */
#include "graph/activation_math.h"
#include "graph/build.h"
#include "graph/op.h"

static float input(const clift_call *call, int number, clift_cell at)
{
    return *clift_at(call->in[number], at);
}

static clift_status affine_shape(clift_node *node, const clift_shape *in, clift_error *err)
{
    (void)err;
    node->shape = *in;
    node->weights.count = node->bias.count = in->channels;
    return CLIFT_OK;
}

static void affine_define(const clift_call *call)
{
    const float *scale = call->node->weights.data, *shift = call->node->bias.data;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            input(call, 0, at) * scale[at.channel] + (shift ? shift[at.channel] : 0);
}

static clift_value affine_multipliers(const clift_rule *rule)
{
    return clift_build_affine(rule->graph, rule->m, rule->node->weights.data, NULL);
}

const clift_op clift_op_affine = {
    .id = CLIFT_OP_AFFINE,
    .arity = 1,
    .role = CLIFT_ELEMENTWISE,
    .linear = true,
    .channelwise = true,
    .shape = affine_shape,
    .define = affine_define,
    .multipliers = affine_multipliers,
};

static void activation_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            (float)activate(&call->node->params.activation, input(call, 0, at)).value;
}

static clift_value activation_multipliers(const clift_rule *rule)
{
    const clift_node slopes = {.op = &clift_op_slopes,
                               .inputs = {rule->x[0], rule->r[0]},
                               .params.activation = rule->node->params.activation};
    return clift_build_multiply(rule->graph, rule->m, clift_graph_append(rule->graph, slopes));
}

const clift_op clift_op_activation = {
    .id = CLIFT_OP_ACTIVATION,
    .arity = 1,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .define = activation_define,
    .multipliers = activation_multipliers,
};

static void slopes_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = (float)rescale_slope(&call->node->params.activation,
                                                        input(call, 0, at), input(call, 1, at));
}

/* An activation's rescale slopes, from its inputs for the sample and for a reference. */
const clift_op clift_op_slopes = {
    .id = CLIFT_OP_SLOPES,
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .define = slopes_define,
};

static void secant_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            clift_secant(input(call, 0, at), input(call, 1, at), input(call, 2, at));
}

/* Rescale slopes of a function that is no activation. Its inputs are those of clift_secant. */
const clift_op clift_op_secant = {
    .id = CLIFT_OP_SECANT,
    .arity = 3,
    .role = CLIFT_ELEMENTWISE,
    .define = secant_define,
};

static void change_define(const clift_call *call)
{
    const clift_activation *f = &call->node->params.activation;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            (float)activation_change(f, input(call, 0, at), input(call, 1, at));
}

/* By how much an activation changes when the second input is added to the first. */
const clift_op clift_op_change = {
    .id = CLIFT_OP_CHANGE,
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .define = change_define,
};

static void add_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, 0, at) + input(call, 1, at);
}

static clift_value add_multipliers(const clift_rule *rule)
{
    return rule->m;
}

const clift_op clift_op_add = {
    .id = CLIFT_OP_ADD,
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .linear = true,
    .channelwise = true,
    .define = add_define,
    .multipliers = add_multipliers,
};

static void multiply_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, 0, at) * input(call, 1, at);
}

/* The Shapley value of a product: each factor's multiplier is the other's mean value. */
static clift_value multiply_multipliers(const clift_rule *rule)
{
    return clift_build_multiply(rule->graph, rule->m, clift_rule_midpoint(rule, 1 - rule->input));
}

const clift_op clift_op_multiply = {
    .id = CLIFT_OP_MULTIPLY,
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .define = multiply_define,
    .multipliers = multiply_multipliers,
};

static void divide_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, 0, at) / input(call, 1, at);
}

/* The rule for products, applied to a * (1 / b), and the rescale rule on the reciprocal. */
static clift_value divide_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    const clift_activation reciprocal = {CLIFT_POWER, .alpha = -1};
    const clift_value x = rule->x[1], r = rule->r[1];
    if (rule->input == 1) {
        const clift_node slopes = {&clift_op_slopes, {x, r}, .params.activation = reciprocal};
        const clift_value m = clift_build_multiply(graph, rule->m, clift_rule_midpoint(rule, 0));
        return clift_build_multiply(graph, m, clift_graph_append(graph, slopes));
    }
    clift_rule product = *rule;
    product.x[1] = clift_build_activation(graph, x, reciprocal);
    product.r[1] = x == r ? product.x[1] : clift_build_activation(graph, r, reciprocal);
    return multiply_multipliers(&product);
}

const clift_op clift_op_divide = {
    .id = CLIFT_OP_DIVIDE,
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .define = divide_define,
    .multipliers = divide_multipliers,
};

static void select_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, input(call, 0, at) != 0 ? 1 : 2, at);
}

/* The rule for products, applied to condition * a + (1 - condition) * b. */
static clift_value select_multipliers(const clift_rule *rule)
{
    clift_graph *graph = rule->graph;
    if (rule->input == 0) {
        /* A condition that is unchanged contributes nothing, even if it chooses -INFINITY. */
        const clift_value change = clift_build_subtract(graph, rule->x[0], rule->r[0]);
        const clift_value a = clift_rule_midpoint(rule, 1);
        const clift_value gap = clift_build_subtract(graph, a, clift_rule_midpoint(rule, 2));
        return clift_build_multiply(graph, rule->m, clift_build_select(graph, change, gap, change));
    }
    const clift_value for_a = clift_build_multiply(graph, rule->m, clift_rule_midpoint(rule, 0));
    return rule->input == 1 ? for_a : clift_build_subtract(graph, rule->m, for_a);
}

/* Unlike that sum of products, it drops an infinity or a NaN that is not chosen. */
const clift_op clift_op_select = {
    .id = CLIFT_OP_SELECT,
    .arity = 3,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .define = select_define,
    .multipliers = select_multipliers,
};

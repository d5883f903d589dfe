/* Ops that compute each cell from the same cell of their inputs. */
#include "graph/build.h"
#include "graph/op.h"

static float input(const clift_call *call, int number, clift_cell at)
{
    return *clift_at(call->in[number], at);
}

static void affine_define(const clift_call *call)
{
    const float *scale = call->node->affine.scale, *shift = call->node->affine.shift;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, 0, at) * scale[at.channel] + shift[at.channel];
}

static clift_value affine_multipliers(const clift_rule *rule)
{
    const float *no_shift = clift_graph_floats(rule->graph, rule->node->shape.channels);
    return clift_build_affine(rule->graph, rule->m, rule->node->affine.scale, no_shift);
}

const clift_op clift_op_affine = {
    .name = "affine",
    .arity = 1,
    .role = CLIFT_ELEMENTWISE,
    .linear = true,
    .channelwise = true,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
    .define = affine_define,
    .multipliers = affine_multipliers,
};

static void activation_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) =
            (float)clift_activation_value(&call->node->activation, input(call, 0, at));
}

static clift_value activation_multipliers(const clift_rule *rule)
{
    const clift_node slopes = {.op = &clift_op_slopes,
                               .inputs = {rule->x[0], rule->r[0]},
                               .activation = rule->node->activation};
    return clift_rule_times(rule, clift_graph_append(rule->graph, slopes));
}

const clift_op clift_op_activation = {
    .name = "activation",
    .arity = 1,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
    .define = activation_define,
    .multipliers = activation_multipliers,
};

static void slopes_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = (float)clift_activation_slope(
            &call->node->activation, input(call, 0, at), input(call, 1, at));
}

/* An activation's rescale slopes, from its inputs for the sample and for a reference. */
const clift_op clift_op_slopes = {
    .name = "slopes",
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
    .define = slopes_define,
};

static void change_define(const clift_call *call)
{
    const clift_activation *f = &call->node->activation;
    CLIFT_EACH_CELL (at, call->out.shape, call->rows) {
        const double x = input(call, 0, at);
        *clift_at(call->out, at) = (float)(clift_activation_value(f, x + input(call, 1, at)) -
                                           clift_activation_value(f, x));
    }
}

/* By how much an activation changes when the second input is added to the first. */
const clift_op clift_op_change = {
    .name = "change",
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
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
    .name = "add",
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .linear = true,
    .channelwise = true,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
    .define = add_define,
    .multipliers = add_multipliers,
};

static void multiply_define(const clift_call *call)
{
    CLIFT_EACH_CELL (at, call->out.shape, call->rows)
        *clift_at(call->out, at) = input(call, 0, at) * input(call, 1, at);
}

/* The Shapley value of a product: each factor is weighed by the other's midpoint. */
static clift_value multiply_multipliers(const clift_rule *rule)
{
    const int other = 1 - rule->input;
    const clift_value sum = clift_build_add(rule->graph, rule->x[other], rule->r[other]);
    return clift_rule_times(rule, clift_build_scale(rule->graph, sum, 0.5f));
}

const clift_op clift_op_multiply = {
    .name = "multiply",
    .arity = 2,
    .role = CLIFT_ELEMENTWISE,
    .channelwise = true,
    .shape = clift_shape_of_inputs,
    .reach = clift_reach_row,
    .define = multiply_define,
    .multipliers = multiply_multipliers,
};

#include "engine/value_limits.h"

#include <math.h>

#include "base/text.h"
#include "graph/op.h"

/* A larger integer may have been rounded on its way into a float. */
enum { LARGEST_INTEGER = (1 << 24) - 1 };

/* The first value that has the same cells as `value`, in whatever order. */
static clift_value source_of(const clift_graph *graph, clift_value value)
{
    for (;; value = graph->nodes[value].inputs[0]) {
        const clift_node *node = &graph->nodes[value];
        if ((node->op != &clift_op_reshape && node->op != &clift_op_rearrange) ||
            clift_cells(node->shape) != clift_cells(clift_graph_shape(graph, node->inputs[0])))
            return value;
    }
}

clift_value_limits clift_input_limits(const clift_model *model, int input)
{
    const clift_graph *graph = &model->network.graph;
    const clift_port *port = &graph->inputs[input];
    clift_value_limits limits = {.whole = port->is_integer, .wraps = clift_is_onnx(model)};

    for (const clift_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->op == &clift_op_embedding && source_of(graph, node->inputs[0]) == port->value) {
            limits.whole = true;
            if (!limits.entries || node->params.entries < limits.entries)
                limits.entries = node->params.entries;
        }
    return limits;
}

bool clift_has_embedding(const clift_model *model)
{
    const clift_graph *graph = &model->network.graph;
    for (const clift_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->op == &clift_op_embedding)
            return true;
    return false;
}

/* Such as "mask has 0.5 at [3, 7]". */
static clift_name_buffer show_value(const clift_tensor_info *tensor, const float *values,
                                    size_t index)
{
    clift_error place = {""};
    size_t stride = tensor->size;

    for (int axis = 0; axis < tensor->rank; axis++) {
        stride /= tensor->shape[axis];
        clift_error_append(&place, axis ? ", %zu" : " at [%zu",
                           index / stride % tensor->shape[axis]);
    }
    return clift_named("%.200s has %.8g%.80s%s", tensor->name, values[index], place.message,
                       tensor->rank ? "]" : "");
}

static bool is_in_table(clift_value_limits limits, float index)
{
    return index < (float)limits.entries && index >= (limits.wraps ? (float)-limits.entries : 0);
}

clift_status clift_check_input_values(const clift_tensor_info *input, clift_value_limits limits,
                                      const float *values, clift_error *err)
{
    for (size_t i = 0; i < input->size; i++) {
        const float value = values[i];
        if (!isfinite(value))
            return clift_fail(err, CLIFT_EINVAL,
                              "the input %s, where a finite float32 number is needed",
                              show_value(input, values, i).text);
        if (!limits.whole)
            continue;
        if (value != truncf(value))
            return clift_fail(err, CLIFT_EINVAL, "the input %s, but it takes integers",
                              show_value(input, values, i).text);
        if (limits.entries && !is_in_table(limits, value))
            return clift_fail(err, CLIFT_EINVAL,
                              "the input %s, but its embedding has the ids 0 to %d; use the "
                              "model's own tokenizer",
                              show_value(input, values, i).text, limits.entries - 1);
        if (fabsf(value) > LARGEST_INTEGER)
            return clift_fail(err, CLIFT_EINVAL,
                              "the input %s, but integers are computed as float32, and so must be "
                              "from -%d to %d",
                              show_value(input, values, i).text, LARGEST_INTEGER, LARGEST_INTEGER);
    }
    return CLIFT_OK;
}

clift_status clift_check_output_values(const clift_model *model, int output, const float *values,
                                       clift_error *err)
{
    const clift_tensor_info *tensor = &model->info.outputs[output];
    const float largest = clift_output_port(model, output)->is_integer ? LARGEST_INTEGER : INFINITY;
    size_t i = 0;

    while (i < tensor->size && fabsf(values[i]) <= largest)
        i++;
    if (i == tensor->size)
        return CLIFT_OK;
    if (isnan(values[i]))
        return clift_fail(err, CLIFT_EINVAL, "the output %s%s", show_value(tensor, values, i).text,
                          clift_has_embedding(model)
                              ? ", as it would if an index were outside an embedding's table"
                              : ", so the model is not defined for these inputs");
    return clift_fail(err, CLIFT_EINVAL,
                      "the output %s, but integers are computed as float32, and are exact only "
                      "from -%d to %d",
                      show_value(tensor, values, i).text, LARGEST_INTEGER, LARGEST_INTEGER);
}

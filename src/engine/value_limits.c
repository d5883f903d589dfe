#include "engine/value_limits.h"

#include <math.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/evaluate.h"
#include "graph/op.h"
#include "model/file_order.h"

/* A larger integer may have been rounded on its way into a float. */
enum { LARGEST_INTEGER = (1 << 24) - 1 };

enum { MOST_COPIES = 16 };

/* Appends to `copies` the reshapes, slices and transposes by which `value` comes from `input`.
 * @return CLIFT_NO_VALUE if it comes about in any other way. */
static clift_value trace_copies(const clift_graph *graph, clift_value input, clift_value value,
                                int depth, clift_graph *copies)
{
    clift_node node = graph->nodes[value];

    if (value == input)
        return clift_build_input(copies, node.shape);
    if (depth == MOST_COPIES || (node.op != &clift_op_reshape && node.op != &clift_op_rearrange &&
                                 node.op != &clift_op_pad))
        return CLIFT_NO_VALUE;
    node.inputs[0] = trace_copies(graph, input, node.inputs[0], depth + 1, copies);
    return node.inputs[0] == CLIFT_NO_VALUE ? CLIFT_NO_VALUE : clift_graph_append(copies, node);
}

/* Sends the input's own indices through the copies, to see which of them reach the table. They
 * count from 1, since padding is 0. @return false if memory runs out. */
static bool limit_to_table(const clift_port *input, const clift_graph *copies, int size,
                           int *entries)
{
    const int count = clift_cells(input->shape), looked_up = clift_cells(copies->outputs->shape);
    clift_allocations memory = {0};
    float *indices = clift_allocate(&memory, count, sizeof *indices);
    float *reached = clift_allocate(&memory, looked_up, sizeof *reached);

    for (int i = 0; !memory.failed && i < count; i++)
        indices[clift_cell_at_index(input, i)] = (float)(i + 1);
    const bool ran = !memory.failed && !clift_evaluate(copies, 0, (const void *[]){indices},
                                                       &reached, 1, &(clift_error){""});
    for (int i = 0; ran && i < looked_up; i++) {
        const int index = (int)reached[i] - 1;
        if (index >= 0 && (!entries[index] || size < entries[index]))
            entries[index] = size;
    }
    clift_allocations_release(&memory);
    return ran;
}

clift_value_limits clift_input_limits(const clift_model *model, int input,
                                      clift_allocations *memory)
{
    const clift_graph *graph = &model->network.graph;
    const clift_port *port = &graph->inputs[input];
    const int count = clift_cells(port->shape);
    clift_value_limits limits = {.whole = port->is_integer, .wraps = clift_is_onnx(model)};

    for (const clift_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->op != &clift_op_embedding || count > LARGEST_INTEGER)
            continue;
        clift_graph copies = {0};
        const clift_value ids = trace_copies(graph, port->value, node->inputs[0], 0, &copies);
        if (ids != CLIFT_NO_VALUE) {
            clift_build_output(&copies, ids);
            if (!limits.entries)
                limits.entries = clift_allocate(memory, count, sizeof *limits.entries);
        }
        memory->failed |= copies.status != CLIFT_OK;
        if (ids != CLIFT_NO_VALUE && !memory->failed)
            memory->failed = !limit_to_table(port, &copies, node->params.entries, limits.entries);
        clift_graph_release(&copies);
    }
    return limits;
}

static bool has_embedding(const clift_model *model)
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

clift_status clift_check_input_values(const clift_tensor_info *input, clift_value_limits limits,
                                      const float *values, clift_error *err)
{
    for (size_t i = 0; i < input->size; i++) {
        const float value = values[i];
        const int entries = limits.entries ? limits.entries[i] : 0;
        if (!isfinite(value))
            return clift_fail(err, CLIFT_EINVAL,
                              "the input %s, where a finite float32 number is needed",
                              show_value(input, values, i).text);
        if (!limits.whole && !entries)
            continue;
        if (value != truncf(value))
            return clift_fail(err, CLIFT_EINVAL, "the input %s, but it takes integers",
                              show_value(input, values, i).text);
        if (entries && (value >= (float)entries || value < (limits.wraps ? (float)-entries : 0)))
            return clift_fail(err, CLIFT_EINVAL,
                              "the input %s, but its embedding has the ids 0 to %d; use the "
                              "model's own tokenizer",
                              show_value(input, values, i).text, entries - 1);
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
                          has_embedding(model)
                              ? ", as it would if an index were outside an embedding's table"
                              : ", so the model is not defined for these inputs");
    return clift_fail(err, CLIFT_EINVAL,
                      "the output %s, but integers are computed as float32, and are exact only "
                      "from -%d to %d",
                      show_value(tensor, values, i).text, LARGEST_INTEGER, LARGEST_INTEGER);
}

/* From a tree of layers with their weights to a graph. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"
#include "graph/build.h"
#include "import/keras/architecture.h"
#include "import/keras/layers/layers.h"
#include "import/network.h"

typedef struct {
    clift_network *network;
    int input_length;
    int call_count; /* calls of nested models too */
    int wrappers;   /* around the layer in hand; only the outermost is listed */
    size_t unlisted_parameters;
    clift_error *err;
} assembly;

/* In a model's array of tensors, those that no call has made yet have rank 0. */
static bool is_made(clift_layer_tensor tensor)
{
    return tensor.rank != 0;
}

static clift_layer *maker_of(const clift_layer *model, int tensor)
{
    int call = model->call_count - 1;
    while (model->calls[call].first_output > tensor)
        call--;
    return &model->layers[model->calls[call].layer];
}

static void gather(const clift_layer_tensor *tensors, clift_operands operands,
                   clift_layer_tensor *gathered)
{
    for (int i = 0; i < operands.count; i++)
        gathered[i] = tensors[operands.tensors[i]];
}

static clift_status describe_call(assembly *a, clift_layer *layer, clift_layer_tensor output,
                                  int first_node)
{
    for (int i = 0; !layer->called && i < layer->weight_count; i++) {
        const clift_weight *weight = &layer->weights[i];
        a->unlisted_parameters += weight->count;
        a->network->weights_signature +=
            clift_crc32c(0, weight->values, weight->count * sizeof(float));
    }
    layer->called = true;
    /* A layer's policy says more than the casts and inputs around it. */
    if (layer->other_dtype && (!a->network->other_dtype || layer->weight_count))
        a->network->other_dtype = layer->other_dtype;
    if (a->wrappers)
        return CLIFT_OK;
    const clift_graph *graph = &a->network->graph;
    clift_network_layer row = {
        .rank = output.rank, .shape = output.shape, .parameters = a->unlisted_parameters};
    for (int i = first_node; i < graph->count; i++)
        row.flops += clift_node_flops(&graph->nodes[i]);
    a->unlisted_parameters = 0;
    return clift_network_add_layer(a->network, layer->path, layer->class_name, row, a->err);
}

static void check_weights(clift_graph *graph, const clift_layer *layer)
{
    for (const clift_weight *w = layer->weights; w < layer->weights + layer->weight_count; w++)
        for (size_t i = 0; i < w->count && !graph->status; i++)
            if (!isfinite(w->values[i]))
                clift_graph_fail(graph, CLIFT_EFORMAT,
                                 "its %s holds %s; training diverged, or the file is damaged",
                                 w->role, isnan(w->values[i]) ? "NaN" : "an infinity");
}

static void check_operands(clift_graph *graph, const clift_layer *layer,
                           const clift_layer_tensor *inputs, int count)
{
    const clift_layer_class *kind = layer->kind;
    if (!kind->merges && !kind->arguments[0] && count > 1)
        clift_graph_fail(graph, CLIFT_EFORMAT, "it is given %d tensors, and takes one", count);
    for (int i = 0; i < count; i++) {
        if (!kind->takes_empty && !clift_cells(inputs[i].shape))
            clift_graph_fail(graph, CLIFT_EFORMAT, "its input is an empty slice");
        if (kind->needs_positions && inputs[i].rank != 2)
            clift_graph_fail(graph, CLIFT_EFORMAT, "its input has %s",
                             inputs[i].rank == 1 ? "no axis of positions" : "three axes, not two");
    }
}

static bool gives_integers(const clift_layer *layer, const clift_layer_tensor *inputs, int count)
{
    if (!count)
        return layer->is_integer;
    return inputs->is_integer && !clift_layer_weight_count(layer) &&
           strcmp(layer->kind->name, "Cast") != 0;
}

static clift_status distribute(assembly *a, clift_layer *wrapper,
                               const clift_layer_builder *builder, clift_layer_tensor *output);

static clift_status call_layer(assembly *a, clift_layer *layer, const clift_layer_tensor *inputs,
                               int count, clift_call_flags flags, clift_layer_tensor *outputs)
{
    clift_graph *graph = &a->network->graph;
    const clift_layer_builder builder = {graph, layer, inputs, count, flags, outputs + 1};
    const int first_node = graph->count;
    clift_status status;

    for (int i = 0; layer->called && i < layer->weight_count; i++)
        if (clift_count_weights(a->network, layer->weights[i].count, a->err))
            return CLIFT_EFORMAT;
    if (!layer->called)
        check_weights(graph, layer);
    check_operands(graph, layer, inputs, count);
    if (!graph->status && !layer->kind->distributes)
        *outputs = layer->kind->build(&builder);
    else if (!graph->status && (status = distribute(a, layer, &builder, outputs)))
        return status;
    if ((status = clift_graph_status(graph, a->err)))
        return clift_layer_wrap(layer, status == CLIFT_ENOMEM ? status : CLIFT_EFORMAT, a->err);
    outputs->is_integer = gives_integers(layer, inputs, count);
    return describe_call(a, layer, *outputs, first_node);
}

static clift_status call_model(assembly *a, clift_layer *model, const clift_layer_tensor *inputs,
                               int count, clift_layer_tensor *outputs);

static clift_status call_any(assembly *a, clift_layer *layer, const clift_layer_tensor *inputs,
                             int count, clift_call_flags flags, clift_layer_tensor *outputs)
{
    if (++a->call_count > CLIFT_MAX_LAYER_CALLS)
        return clift_fail(a->err, CLIFT_EFORMAT, "there are over %d calls of layers",
                          CLIFT_MAX_LAYER_CALLS);
    return layer->kind ? call_layer(a, layer, inputs, count, flags, outputs)
                       : call_model(a, layer, inputs, count, outputs);
}

static bool is_rowwise(const clift_layer *layer)
{
    for (int i = 0; i < layer->layer_count; i++)
        if (!is_rowwise(&layer->layers[i]))
            return false;
    return !layer->kind || layer->kind->is_rowwise || clift_is_input(layer);
}

static clift_status call_on_step(assembly *a, clift_layer *inner,
                                 const clift_layer_builder *builder, int step,
                                 clift_layer_tensor *output)
{
    const clift_layer_tensor x = clift_builder_step(builder, *builder->inputs, step);
    if (builder->graph->status)
        return CLIFT_OK;
    const clift_status status = call_any(a, inner, &x, 1, (clift_call_flags){0}, output);
    if (!status)
        *output = clift_builder_expand(builder, *output, 0);
    return status;
}

/* Calls `inner` on each of those steps of the builder's input, and stacks the results. Joining
 * halves copies less than joining one step at a time. */
static clift_status call_on_steps(assembly *a, clift_layer *inner,
                                  const clift_layer_builder *builder, clift_span steps,
                                  clift_layer_tensor *output)
{
    const int middle = (steps.begin + steps.end) / 2;
    const clift_span halves[] = {{steps.begin, middle}, {middle, steps.end}};
    clift_layer_tensor parts[2] = {0};
    clift_status status = CLIFT_OK;

    if (middle == steps.begin)
        return call_on_step(a, inner, builder, middle, output);
    for (int i = 0; i < 2 && !status && !builder->graph->status; i++)
        status = call_on_steps(a, inner, builder, halves[i], &parts[i]);
    if (status)
        return status;
    const clift_value y =
        clift_build_concatenate(builder->graph, parts[0].value, parts[1].value, CLIFT_ROWS);
    *output = clift_builder_result(builder, y, parts->rank);
    return CLIFT_OK;
}

/* TimeDistributed. Its own failures are left in the graph. */
static clift_status distribute(assembly *a, clift_layer *wrapper,
                               const clift_layer_builder *builder, clift_layer_tensor *output)
{
    clift_layer_tensor x = *builder->inputs;
    clift_status status = CLIFT_OK;

    a->wrappers++;
    if (x.rank == 1) {
        *output = clift_builder_fail(builder, "its input has no axis of steps");
    } else if (x.rank == 2 && is_rowwise(wrapper->layers)) {
        x.rank = 1;
        status = call_any(a, wrapper->layers, &x, 1, (clift_call_flags){0}, output);
        output->rank = 2;
    } else {
        status = call_on_steps(a, wrapper->layers, builder, (clift_span){0, x.shape.rows}, output);
    }
    a->wrappers--;
    return status;
}

static bool can_run(const clift_layer_call *call, const clift_layer_tensor *tensors)
{
    for (int i = 0; i < call->inputs.count; i++)
        if (!is_made(tensors[call->inputs.tensors[i]]))
            return false;
    return call->inputs.count > 0 && !is_made(tensors[call->first_output]);
}

static clift_status run_call(assembly *a, clift_layer *model, const clift_layer_call *call,
                             clift_layer_tensor *tensors)
{
    clift_layer_tensor inputs[CLIFT_MAX_OPERANDS];
    gather(tensors, call->inputs, inputs);
    return call_any(a, &model->layers[call->layer], inputs, call->inputs.count, call->flags,
                    &tensors[call->first_output]);
}

/* Calls are not listed in an order in which they can run, so they are swept until none is left. */
static clift_status run_calls(assembly *a, clift_layer *model, clift_layer_tensor *tensors)
{
    const clift_layer_call *end = model->calls + model->call_count;
    clift_status status;

    for (int calls_before = -1; calls_before != a->call_count;) {
        calls_before = a->call_count;
        for (const clift_layer_call *call = model->calls; call < end; call++)
            if (can_run(call, tensors) && (status = run_call(a, model, call, tensors)))
                return status;
    }
    for (const clift_layer_call *call = model->calls; call < end; call++)
        if (!is_made(tensors[call->first_output]))
            return clift_layer_fail(
                &model->layers[call->layer], a->err,
                "it does not follow from the model's inputs: the graph has a cycle or "
                "a gap");
    return CLIFT_OK;
}

static clift_status call_model(assembly *a, clift_layer *model, const clift_layer_tensor *inputs,
                               int count, clift_layer_tensor *outputs)
{
    if (count != model->inputs.count)
        return clift_layer_fail(model, a->err, "it is not given one tensor for each of its inputs");
    clift_layer_tensor *tensors = calloc(model->tensor_count, sizeof *tensors);
    clift_status status = tensors ? CLIFT_OK : clift_out_of_memory(a->err);

    for (int i = 0; !status && i < count; i++) {
        const int tensor = model->inputs.tensors[i];
        const clift_layer *input = maker_of(model, tensor);
        if (!clift_is_input(input) || is_made(tensors[tensor]))
            status =
                clift_layer_fail(input, a->err, "it cannot be an input of the model, or not twice");
        else if (input->settings.rank && input->settings.rank != inputs[i].rank)
            status =
                clift_layer_fail(input, a->err, "it is given a tensor with another number of axes");
        tensors[tensor] = inputs[i];
    }
    if (!status && !(status = run_calls(a, model, tensors)))
        gather(tensors, model->outputs, outputs);
    free(tensors);
    return status;
}

/* As in Keras, ports that come from one layer are NAME, NAME_1, NAME_2 and so on. */
static void name_ports(const assembly *a, const clift_layer *model, clift_operands operands,
                       const clift_layer_tensor *tensors, clift_port *ports)
{
    for (int i = 0; i < operands.count; i++) {
        const clift_layer *maker = maker_of(model, operands.tensors[i]);
        int repeat = 0;
        for (int earlier = 0; earlier < i; earlier++)
            repeat += maker_of(model, operands.tensors[earlier]) == maker;
        clift_graph_name_port(&a->network->graph, &ports[i], maker->path, repeat, tensors[i].rank);
    }
}

static bool takes_dna(const clift_layer *model)
{
    for (int i = 0; i < model->inputs.count; i++) {
        const clift_layer_settings *s = &maker_of(model, model->inputs.tensors[i])->settings;
        if (s->rank == 2 && s->dims[1] == 4)
            return true;
    }
    return false;
}

static clift_status make_input(assembly *a, clift_layer *model, int number,
                               clift_layer_tensor *tensor)
{
    clift_layer *input = maker_of(model, model->inputs.tensors[number]);
    int *length = &input->settings.dims[0];
    if (!clift_is_input(input))
        return clift_layer_fail(input, a->err, "it cannot be an input of the model");
    if (*length < 0 && !a->input_length) {
        clift_error_set(a->err,
                        "its length is unknown, since the model takes any; give the length of "
                        "your sequences with `input_length`");
        return clift_layer_wrap(input, takes_dna(model) ? CLIFT_EFORMAT : CLIFT_ESHAPE, a->err);
    }
    if (*length < 0)
        *length = a->network->input_length = a->input_length;
    return call_layer(a, input, &(clift_layer_tensor){0}, 0, (clift_call_flags){0}, tensor);
}

static clift_status make_inputs(assembly *a, clift_layer *model, clift_layer_tensor *inputs)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i < model->inputs.count; i++)
        status = make_input(a, model, i, &inputs[i]);
    return status;
}

static clift_status mark_outputs(const assembly *a, const clift_layer *model,
                                 const clift_layer_tensor *outputs)
{
    for (int i = 0; i < model->outputs.count; i++) {
        if (!clift_cells(outputs[i].shape))
            return clift_layer_fail(maker_of(model, model->outputs.tensors[i]), a->err,
                                    "it gives an empty slice as an output of the model");
        clift_build_output(&a->network->graph, outputs[i].value);
    }
    return clift_graph_status(&a->network->graph, a->err);
}

clift_status clift_architecture_assemble(clift_layer *model, int input_length,
                                         clift_network *network, clift_error *err)
{
    clift_layer_tensor inputs[CLIFT_MAX_OPERANDS] = {0}, outputs[CLIFT_MAX_OPERANDS] = {0};
    assembly a = {.network = network, .input_length = input_length, .err = err};
    clift_status status;

    if ((status = make_inputs(&a, model, inputs)) ||
        (status = call_model(&a, model, inputs, model->inputs.count, outputs)) ||
        (status = mark_outputs(&a, model, outputs)))
        return status;
    name_ports(&a, model, model->inputs, inputs, network->graph.inputs);
    name_ports(&a, model, model->outputs, outputs, network->graph.outputs);
    return clift_graph_status(&network->graph, err);
}

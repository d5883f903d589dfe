#include "support/evaluate.h"

#include "graph/op.h"
#include "support/testing.h"

static void run_stage(const clift_graph *graph, clift_view *views, const void *const *inputs,
                      clift_stage stage, int reference)
{
    for (clift_value value = 0; value < graph->count; value++) {
        const clift_node *node = &graph->nodes[value];
        const size_t bytes = clift_tensor_bytes(node->shape, node->type);
        if (node->stage != stage)
            continue;
        views[value].shape = node->shape;
        if (node->op == &clift_op_input) {
            views[value].data = (char *)inputs[node->params.port] + reference * bytes;
            continue;
        }
        if (reference == 0)
            views[value].data = allocate(bytes, 1);
        clift_call call = {.node = node,
                           .out = views[value],
                           .rows = {0, node->shape.rows},
                           .first_reference = reference == 0};
        for (int i = 0; i < node->op->arity; i++)
            call.in[i] = views[node->inputs[i]];
        node->op->define(&call);
    }
}

float **evaluate_stages(const clift_graph *graph, const void *const *inputs, int references)
{
    assert_ok(graph->status, &graph->error);
    clift_view *views = allocate(graph->count, sizeof *views);
    run_stage(graph, views, inputs, CLIFT_STAGE_SAMPLE, 0);
    for (int reference = 0; reference < references; reference++)
        run_stage(graph, views, inputs, CLIFT_STAGE_REFERENCE, reference);
    run_stage(graph, views, inputs, CLIFT_STAGE_FINISH, 0);

    float **outputs = allocate(graph->output_count, sizeof *outputs);
    for (int i = 0; i < graph->output_count; i++)
        outputs[i] = views[graph->outputs[i].value].data;
    return outputs;
}

float **evaluate_graph(const clift_graph *graph, const void *const *inputs)
{
    return evaluate_stages(graph, inputs, 0);
}

const void **with_target_weights(const clift_graph *program, const clift_request *request,
                                 const void *const *given, int samples)
{
    const void **inputs = allocate(program->input_count, sizeof *inputs);
    for (int i = 0; i < program->input_count; i++) {
        const clift_port *port = &program->inputs[i];
        const size_t cells = clift_cells(port->shape);
        inputs[i] = port->part ? allocate(samples * cells, sizeof(float)) : given[i];
        for (int s = 0; port->part && s < samples; s++)
            for (int t = 0; t < request->target_count; t++)
                clift_write_target_weights(port, &request->targets[t], t, NULL,
                                           (float *)inputs[i] + s * cells);
    }
    return inputs;
}

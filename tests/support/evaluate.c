#include "support/evaluate.h"

#include "graph/evaluate.h"
#include "support/testing.h"

float **evaluate_stages(const clift_graph *graph, const void *const *inputs, int references)
{
    assert_ok(graph->status, &graph->error);
    float **outputs = allocate(graph->output_count, sizeof *outputs);
    clift_error err;

    for (int i = 0; i < graph->output_count; i++) {
        const clift_port *port = &graph->outputs[i];
        outputs[i] = allocate(port->stage == CLIFT_STAGE_REFERENCE ? references : 1,
                              clift_tensor_bytes(port->shape, port->type));
    }
    assert_ok(clift_evaluate(graph, references, inputs, outputs, 1, &err), &err);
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

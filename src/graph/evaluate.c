#include "graph/evaluate.h"

#include <string.h>

#include "base/team.h"
#include "graph/op.h"

typedef struct {
    const clift_graph *graph;
    const void *const *inputs;
    clift_view *views; /* by value */
    clift_team *team;
    int threads;
    clift_call call; /* the one under way */
} evaluation;

static void define_rows(void *context, int member)
{
    const evaluation *e = context;
    clift_call call = e->call;
    const int rows = call.out.shape.rows, each = CLIFT_CEIL_DIV(rows, e->threads);
    call.rows = (clift_span){member * each, CLIFT_MIN((member + 1) * each, rows)};
    if (!clift_span_empty(call.rows))
        call.node->op->define(&call);
}

static void run_stage(evaluation *e, clift_stage stage, int reference)
{
    for (clift_value value = 0; value < e->graph->count; value++) {
        const clift_node *node = &e->graph->nodes[value];
        if (node->stage != stage)
            continue;
        if (node->op == &clift_op_input) {
            e->views[value].data = (char *)e->inputs[node->params.port] +
                                   reference * clift_tensor_bytes(node->shape, node->type);
            continue;
        }
        e->call = (clift_call){node, .out = e->views[value], .first_reference = reference == 0};
        for (int i = 0; i < node->op->arity; i++)
            e->call.in[i] = e->views[node->inputs[i]];
        clift_team_run(e->team, define_rows, e);
    }
}

static void copy_outputs(const evaluation *e, bool per_reference, int reference,
                         float *const *outputs)
{
    for (int i = 0; i < e->graph->output_count; i++) {
        const clift_port *port = &e->graph->outputs[i];
        const size_t bytes = clift_tensor_bytes(port->shape, port->type);
        if (outputs[i] && (port->stage == CLIFT_STAGE_REFERENCE) == per_reference)
            memcpy((char *)outputs[i] + reference * bytes, e->views[port->value].data, bytes);
    }
}

clift_status clift_evaluate(const clift_graph *graph, int references, const void *const *inputs,
                            float *const *outputs, int threads, clift_error *err)
{
    clift_allocations memory = {0};
    evaluation e = {graph, inputs, clift_allocate(&memory, graph->count, sizeof(clift_view)),
                    .threads = threads};

    for (clift_value value = 0; !memory.failed && value < graph->count; value++) {
        const clift_node *node = &graph->nodes[value];
        e.views[value].shape = node->shape;
        if (node->op != &clift_op_input)
            e.views[value].data =
                clift_allocate(&memory, clift_tensor_bytes(node->shape, node->type), 1);
    }
    const clift_status status =
        memory.failed ? clift_out_of_memory(err) : clift_team_open(threads, &e.team, err);
    if (!status) {
        run_stage(&e, CLIFT_STAGE_SAMPLE, 0);
        for (int reference = 0; reference < references; reference++) {
            run_stage(&e, CLIFT_STAGE_REFERENCE, reference);
            copy_outputs(&e, true, reference, outputs);
        }
        run_stage(&e, CLIFT_STAGE_FINISH, 0);
        copy_outputs(&e, false, 0, outputs);
    }
    clift_team_close(e.team);
    clift_allocations_release(&memory);
    return status;
}

/* Fusing nodes into steps, and limiting each step to the rows that are read. */
#include <stdlib.h>

#include "graph/ops/layout_math.h"
#include "graph/passes.h"
#include "graph/plan.h"

enum { NO_STEP = -1, DEFERRED = -2 };

typedef struct {
    const clift_graph *graph;
    clift_step *steps; /* in order of creation */
    int count;
    int *step_of; /* by value */
} fusion;

static void add_node(fusion *f, int step, clift_value value)
{
    f->steps[step].values[f->steps[step].count++] = value;
    f->step_of[value] = step;
}

static int open_step(fusion *f, clift_value value)
{
    f->steps[f->count] = (clift_step){.stage = f->graph->nodes[value].stage};
    return f->count++;
}

/* Whichever of two steps runs later. */
static int later(const fusion *f, int a, int b)
{
    if (a == NO_STEP || b == NO_STEP)
        return CLIFT_MAX(a, b);
    if (f->steps[a].stage != f->steps[b].stage)
        return f->steps[a].stage > f->steps[b].stage ? a : b;
    return CLIFT_MAX(a, b);
}

/* The step that produces an elementwise node's last input, if the node can be fused into it. */
static int step_to_join(const fusion *f, const clift_node *node)
{
    int direct = NO_STEP, copied = NO_STEP;
    for (int i = 0; i < node->op->arity; i++) {
        const clift_value input = node->inputs[i];
        if (f->step_of[input] == DEFERRED)
            copied = later(f, copied, f->step_of[f->graph->nodes[input].inputs[0]]);
        else
            direct = later(f, direct, f->step_of[input]);
    }
    if (later(f, direct, copied) == copied)
        return NO_STEP;
    const clift_step *step = &f->steps[direct];
    const bool fits =
        step->stage == node->stage && step->count + node->op->arity + 1 <= CLIFT_MAX_FUSED;
    return fits ? direct : NO_STEP;
}

static void place_elementwise(fusion *f, clift_value value)
{
    const clift_node *node = &f->graph->nodes[value];
    int step = step_to_join(f, node);
    if (step == NO_STEP)
        step = open_step(f, value);
    for (int i = 0; i < node->op->arity; i++)
        if (f->step_of[node->inputs[i]] == DEFERRED)
            add_node(f, step, node->inputs[i]);
    add_node(f, step, value);
}

/* A copy whose only reader is elementwise joins that reader's step, and is never stored. */
static void defer_copies(fusion *f, const int *readers)
{
    const clift_graph *graph = f->graph;
    for (clift_value value = 0; value < graph->count; value++) {
        const clift_node *node = &graph->nodes[value];
        f->step_of[value] = NO_STEP;
        for (int i = 0; node->op->role == CLIFT_ELEMENTWISE && i < node->op->arity; i++)
            if (graph->nodes[node->inputs[i]].op->role == CLIFT_COPIES &&
                readers[node->inputs[i]] == 1)
                f->step_of[node->inputs[i]] = DEFERRED;
    }
}

static void fuse(fusion *f)
{
    for (clift_value value = 0; value < f->graph->count; value++) {
        const clift_op *op = f->graph->nodes[value].op;
        if (op->role == CLIFT_ELEMENTWISE)
            place_elementwise(f, value);
        else if (op != &clift_op_input && f->step_of[value] != DEFERRED)
            add_node(f, open_step(f, value), value);
    }
}

/* Limits each step to the rows that later ones read, so a crop saves work in earlier layers. */
static void limit_rows(clift_plan *plan, clift_span *needed)
{
    const clift_graph *graph = plan->graph;
    for (int i = 0; i < graph->output_count; i++)
        needed[graph->outputs[i].value] =
            (clift_span){0, graph->nodes[graph->outputs[i].value].shape.rows};

    for (int s = plan->step_count - 1; s >= 0; s--) {
        clift_step *step = &plan->steps[s];
        for (int n = 0; n < step->count; n++)
            step->rows = clift_span_hull(step->rows, needed[step->values[n]]);
        for (int n = 0; n < step->count; n++) {
            const clift_node *node = &graph->nodes[step->values[n]];
            for (int i = 0; i < node->op->arity; i++)
                needed[node->inputs[i]] =
                    clift_span_hull(needed[node->inputs[i]],
                                    clift_rows_read(graph, step->values[n], i, step->rows));
        }
    }
}

static void skip_reshapes(clift_plan *plan)
{
    const clift_node *nodes = plan->graph->nodes;
    for (clift_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const clift_node *node = &nodes[step->values[0]];
        step->is_alias = step->count == 1 && node->op == &clift_op_reshape &&
                         keeps_order(nodes[node->inputs[0]].shape, node->shape);
        if (step->is_alias)
            step->rows = (clift_span){0, 0};
    }
}

clift_status clift_plan_steps(clift_plan *plan, clift_error *err)
{
    const clift_graph *graph = plan->graph;
    fusion f = {.graph = graph,
                .steps = calloc(graph->count, sizeof *f.steps),
                .step_of = calloc(graph->count, sizeof *f.step_of)};
    int *readers = clift_count_readers(graph);
    clift_span *needed = calloc(graph->count, sizeof *needed);
    clift_status status = CLIFT_OK;

    plan->steps = calloc(graph->count, sizeof *plan->steps);
    if (!f.steps || !f.step_of || !readers || !needed || !plan->steps) {
        status = clift_out_of_memory(err);
        goto done;
    }
    defer_copies(&f, readers);
    fuse(&f);
    for (clift_stage stage = 0; stage < CLIFT_STAGES; stage++)
        for (int s = 0; s < f.count; s++)
            if (f.steps[s].stage == stage)
                plan->steps[plan->step_count++] = f.steps[s];
    limit_rows(plan, needed);
    skip_reshapes(plan);
done:
    free(needed);
    free(readers);
    free(f.step_of);
    free(f.steps);
    return status;
}

#include "cpu/step.h"

#include <string.h>

enum { TILE_CELLS = 2048 }; /* several tiles of this size share the L1 cache */

static const clift_cpu_lead *const leads[CLIFT_OP_COUNT] = {
    [CLIFT_OP_CONV] = &clift_cpu_conv_lead, [CLIFT_OP_MATMUL] = &clift_cpu_matmul_lead};

static int choose_tile_rows(const clift_graph *graph, const clift_node *first)
{
    if (!leads[first->op->id] && clift_needs_all_rows(graph, first))
        return first->shape.rows;
    return CLIFT_MIN(CLIFT_CEIL_DIV(TILE_CELLS, clift_row_cells(first->shape)), first->shape.rows);
}

static size_t take_scratch(clift_cpu_step *step, size_t floats)
{
    const size_t offset = step->scratch_bytes;
    step->scratch_bytes += CLIFT_ROUND_UP(floats * sizeof(float), CLIFT_ARENA_ALIGNMENT);
    return offset;
}

static void bind_nodes(const clift_plan *plan, clift_batch_size capacity, const clift_step *step,
                       clift_cpu_step *out)
{
    for (int n = 0; n < step->count; n++) {
        const clift_node *node = &plan->graph->nodes[step->values[n]];
        clift_cpu_node *bound = &out->nodes[n];
        bound->node = node;
        bound->out = clift_operand_of(plan, capacity, step->values[n]);
        if (out->has_epilogue)
            bound->out.place.bytes = 0; /* storing is left to the epilogue */
        if (bound->out.place.bytes == 0)
            bound->out.offset = take_scratch(out, out->tile_rows * clift_row_cells(node->shape));
        for (int i = 0; i < node->op->arity; i++) {
            bound->in[i] = clift_operand_of(plan, capacity, node->inputs[i]);
            for (int earlier = 0; earlier < n; earlier++)
                if (step->values[earlier] == node->inputs[i])
                    bound->in[i] = out->nodes[earlier].out;
        }
        if (!(bound->kernel = out->isa->find_kernel(plan->graph, node)))
            bound->kernel = node->op->define;
    }
}

/* A max pool's multipliers go to the first of equal cells, so equal cells must stay so. */
static bool explains_max_pool(const clift_graph *graph)
{
    for (clift_value value = 0; value < graph->count; value++)
        if (graph->nodes[value].op == &clift_op_max_unpool)
            return true;
    return false;
}

static bool same_task(const clift_lead_task *a, const clift_lead_task *b)
{
    const clift_node *p = a->node, *q = b->node;
    return p->op == q->op && p->weights.data == q->weights.data && p->bias.data == q->bias.data &&
           memcmp((const char *)&p->params, (const char *)&q->params, sizeof p->params) == 0 &&
           memcmp(a->in, b->in, sizeof a->in) == 0 && clift_same_shape(p->shape, q->shape);
}

/* The sample's pass and the references' share their packed weights. */
static clift_status prepare_lead(const clift_cpu_setup *setup, clift_cpu_step *steps,
                                 clift_cpu_step *step, clift_error *err)
{
    clift_status status = CLIFT_OK;

    step->task = (clift_lead_task){step->isa,
                                   step->nodes[0].node,
                                   .one_sample = setup->capacity.samples == 1,
                                   .keeps_ties = explains_max_pool(setup->plan->graph),
                                   .is_fast = setup->is_fast,
                                   .threads = setup->threads};
    for (int i = 0; i < CLIFT_MAX_ARITY; i++)
        step->task.in[i] = step->nodes[0].in[i].shape;
    const clift_cpu_step *twin = steps;
    while (twin < step && !(twin->lead && same_task(&twin->task, &step->task)))
        twin++;
    step->lead_state = twin->lead_state;
    step->lead_floats = twin->lead_floats;
    if ((step->owns_state = twin == step))
        status = step->lead->prepare(&step->task, &step->lead_state, &step->lead_floats, err);
    step->lead_scratch = take_scratch(step, step->lead_floats);
    return status;
}

clift_status clift_cpu_step_prepare(const clift_cpu_setup *setup, clift_cpu_step *steps, int index,
                                    clift_error *err)
{
    const clift_plan *plan = setup->plan;
    const clift_step *step = &plan->steps[index];
    const clift_node *first = &plan->graph->nodes[step->values[0]];
    clift_cpu_step *out = &steps[index];

    *out = (clift_cpu_step){.isa = setup->isa,
                            .lead = leads[first->op->id],
                            .first = step->values[0],
                            .count = step->count,
                            .tile_rows = choose_tile_rows(plan->graph, first)};
    out->has_epilogue = setup->isa->epilogue && first->op->role == CLIFT_LEADS &&
                        (step->count > 1 || out->lead) &&
                        clift_fused_epilogue_match(plan, setup->capacity, step, &out->epilogue);
    bind_nodes(plan, setup->capacity, step, out);
    return out->lead ? prepare_lead(setup, steps, out, err) : CLIFT_OK;
}

void clift_cpu_step_release(clift_cpu_step *step)
{
    if (step->owns_state && step->lead_state)
        step->lead->release(step->lead_state);
}

const char *clift_cpu_step_method(const clift_cpu_step *step)
{
    if (step->lead)
        return step->lead->method(step->lead_state);
    return step->nodes[0].kernel == step->nodes[0].node->op->define ? "scalar" : "vector";
}

typedef struct {
    const clift_cpu_step *step;
    const clift_cpu_instance *instance;
    clift_view emitted; /* a lead kernel's results, which later nodes read where they lie */
} step_run;

static clift_view view_of(const step_run *run, const clift_cpu_operand *operand, int sample,
                          clift_span tile)
{
    if (operand->place.bytes == 0)
        return (clift_view){run->instance->scratch + operand->offset, operand->shape, tile.begin};
    return (clift_view){clift_operand_data(operand, run->instance, sample), operand->shape, 0};
}

static void run_nodes(const step_run *run, clift_span nodes, int sample, clift_span tile)
{
    clift_call call = {.rows = tile, .first_reference = run->instance->first_reference};
    for (int n = nodes.begin; n < nodes.end; n++) {
        const clift_cpu_node *bound = &run->step->nodes[n];
        call.node = bound->node;
        call.out = view_of(run, &bound->out, sample, tile);
        for (int i = 0; i < bound->node->op->arity; i++)
            call.in[i] = run->emitted.data && bound->node->inputs[i] == run->step->first
                             ? run->emitted
                             : view_of(run, &bound->in[i], sample, tile);
        bound->kernel(&call);
    }
}

static void emit_to_epilogue(void *context, int sample, clift_span rows, const float *values)
{
    const step_run *run = context;
    clift_fused_epilogue_run(&run->step->epilogue, run->step->isa, run->instance, sample, rows,
                             values);
}

static void emit_to_nodes(void *context, int sample, clift_span rows, const float *values)
{
    step_run *run = context;
    const clift_cpu_step *step = run->step;
    const clift_cpu_operand *out = &step->nodes[0].out;
    run->emitted = (clift_view){(void *)values, out->shape, rows.begin};
    if (out->place.bytes)
        memcpy(clift_row_data(view_of(run, out, sample, rows), rows.begin), values,
               (rows.end - rows.begin) * clift_row_cells(out->shape) * sizeof *values);
    for (int row = rows.begin; row < rows.end; row += step->tile_rows)
        run_nodes(run, (clift_span){1, step->count}, sample,
                  (clift_span){row, CLIFT_MIN(row + step->tile_rows, rows.end)});
}

static void run_lead(step_run *run, clift_span rows, clift_slice slice)
{
    const clift_cpu_step *step = run->step;
    clift_lead_work work = {
        .samples = run->instance->samples,
        .rows = rows,
        .slice = slice,
        .scratch = (float *)(run->instance->scratch + step->lead_scratch),
        .prefetch = run->instance->prefetch,
        .emit = step->has_epilogue ? emit_to_epilogue : emit_to_nodes,
        .context = run,
    };
    for (int i = 0; i < step->task.node->op->arity; i++)
        work.in[i] = clift_operand_data(&step->nodes[0].in[i], run->instance, 0);
    step->lead->run(step->lead_state, &work);
}

void clift_cpu_step_run(const clift_cpu_step *step, const clift_cpu_instance *instance,
                        clift_span rows, clift_slice slice)
{
    step_run run = {.step = step, .instance = instance};
    if (step->lead) {
        run_lead(&run, rows, slice);
        return;
    }
    const clift_span tiles =
        clift_slice_of(slice, CLIFT_CEIL_DIV(rows.end - rows.begin, step->tile_rows));
    for (int sample = 0; sample < instance->samples; sample++)
        for (int t = tiles.begin; t < tiles.end; t++) {
            const int begin = rows.begin + t * step->tile_rows;
            const clift_span tile = {begin, CLIFT_MIN(begin + step->tile_rows, rows.end)};
            run_nodes(&run, (clift_span){0, step->has_epilogue ? 1 : step->count}, sample, tile);
            if (step->has_epilogue)
                emit_to_epilogue(&run, sample, tile,
                                 view_of(&run, &step->nodes[0].out, sample, tile).data);
        }
}

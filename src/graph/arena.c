/* Assigns arena offsets. Tensors whose lifetimes do not overlap share memory. */
#include <limits.h>
#include <stdlib.h>

#include "graph/op.h"
#include "graph/plan.h"

/* A tensor holds its value from step `first` to step `last`, both included. */
typedef struct {
    clift_value value;
    int first, last;
    size_t bytes; /* aligned */
} lifetime;

static clift_span stage_steps(const clift_plan *plan, clift_stage stage)
{
    clift_span steps = {0, 0};
    for (int s = 0; s < plan->step_count; s++) {
        steps.begin += plan->steps[s].stage < stage;
        steps.end += plan->steps[s].stage <= stage;
    }
    return steps;
}

static void find_lifetimes(const clift_plan *plan, lifetime *lives)
{
    const clift_graph *graph = plan->graph;
    const clift_span loop = stage_steps(plan, CLIFT_STAGE_REFERENCE);

    /* Inputs arrive before their stage begins. */
    for (clift_value value = 0; value < graph->count; value++) {
        const int arrival = graph->nodes[value].stage == CLIFT_STAGE_SAMPLE ? -1 : loop.begin - 1;
        lives[value] = (lifetime){value, arrival, arrival, 0};
    }
    for (int s = 0; s < plan->step_count; s++) {
        const clift_step *step = &plan->steps[s];
        for (int n = 0; n < step->count; n++) {
            const clift_node *node = &graph->nodes[step->values[n]];
            lives[step->values[n]].first = node->op->role == CLIFT_ACCUMULATES ? loop.begin : s;
            for (int i = 0; i < node->op->arity; i++) {
                lifetime *input = &lives[node->inputs[i]];
                /* A tensor from before the loop over references must outlast the loop. */
                const bool reread = step->stage == CLIFT_STAGE_REFERENCE &&
                                    graph->nodes[input->value].stage == CLIFT_STAGE_SAMPLE &&
                                    input->first < loop.begin;
                input->last = CLIFT_MAX(input->last, reread ? loop.end - 1 : s);
            }
        }
    }
    for (int i = 0; i < graph->output_count; i++)
        lives[graph->outputs[i].value].last = INT_MAX;
    for (int s = plan->step_count - 1; s >= 0; s--)
        if (plan->steps[s].is_alias) {
            lifetime *alias = &lives[plan->steps[s].values[0]];
            lifetime *owner = &lives[graph->nodes[alias->value].inputs[0]];
            owner->last = CLIFT_MAX(owner->last, alias->last);
            alias->last = alias->first;
        }
}

static bool stays_in_chain(const clift_plan *plan, lifetime life)
{
    if (life.last >= plan->steps[life.first].chain.end)
        return false;
    for (int s = life.first + 1; s <= life.last; s++)
        if (plan->steps[s].lag)
            return false;
    return true;
}

/* The steps of a chain may take turns, so what one of them uses must last through them all. */
static lifetime through_chains(const clift_plan *plan, lifetime life)
{
    if (life.first >= 0)
        life.first = plan->steps[life.first].chain.begin;
    if (life.last >= 0 && life.last < plan->step_count)
        life.last = plan->steps[life.last].chain.end - 1;
    return life;
}

static int largest_first(const void *left, const void *right)
{
    const lifetime *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->value - b->value;
}

/* The lowest offset at which `life` overlaps none of the `count` tensors placed before it. */
static size_t first_fit(const clift_plan *plan, const lifetime *placed, int count,
                        const lifetime *life)
{
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (const lifetime *other = placed; other < placed + count; other++) {
            const clift_place *place = &plan->places[other->value];
            if (place->per_reference == plan->places[life->value].per_reference &&
                other->first <= life->last && life->first <= other->last &&
                place->offset < offset + life->bytes && offset < place->offset + other->bytes) {
                offset = place->offset + other->bytes;
                moved = true;
            }
        }
    }
    return offset;
}

clift_status clift_plan_memory(clift_plan *plan, clift_error *err)
{
    const clift_graph *graph = plan->graph;
    lifetime *lives = calloc(graph->count, sizeof *lives);
    plan->places = calloc(graph->count, sizeof *plan->places);
    if (!lives || !plan->places) {
        free(lives);
        return clift_out_of_memory(err);
    }

    find_lifetimes(plan, lives);
    for (clift_value value = 0; value < graph->count; value++) {
        const clift_node *node = &graph->nodes[value];
        clift_place *place = &plan->places[value];
        if (lives[value].last > lives[value].first)
            place->bytes = clift_tensor_bytes(node->shape, node->type);
        place->per_reference =
            node->stage == CLIFT_STAGE_REFERENCE && node->op->role != CLIFT_ACCUMULATES;
        place->in_chain =
            place->bytes && node->op != &clift_op_input && stays_in_chain(plan, lives[value]);
        lives[value] = through_chains(plan, lives[value]);
        lives[value].bytes = CLIFT_ROUND_UP(place->bytes, CLIFT_ARENA_ALIGNMENT);
    }

    qsort(lives, graph->count, sizeof *lives, largest_first);
    for (int i = 0; i < graph->count && lives[i].bytes; i++) {
        clift_place *place = &plan->places[lives[i].value];
        size_t *total = place->per_reference ? &plan->reference_bytes : &plan->sample_bytes;
        place->offset = first_fit(plan, lives, i, &lives[i]);
        *total = CLIFT_MAX(*total, place->offset + lives[i].bytes);
    }
    for (const clift_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->is_alias)
            plan->places[step->values[0]] = plan->places[graph->nodes[step->values[0]].inputs[0]];
    free(lives);
    return CLIFT_OK;
}

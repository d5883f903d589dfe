#include "graph/plan.h"

#include <stdlib.h>

clift_status clift_plan_make(const clift_graph *program, clift_plan *plan, clift_error *err)
{
    *plan = (clift_plan){.graph = program};
    const clift_status status = clift_plan_steps(plan, err);
    if (status)
        return status;
    clift_plan_chains(plan);
    return clift_plan_memory(plan, err);
}

void clift_plan_release(clift_plan *plan)
{
    free(plan->steps);
    free(plan->places);
    *plan = (clift_plan){0};
}

size_t clift_arena_bytes(const clift_plan *plan, clift_batch_size capacity)
{
    return (plan->sample_bytes + plan->reference_bytes * capacity.references) * capacity.samples;
}

/* Offsets are multiplied by the number of instances, so one plan serves any batch size. */
size_t clift_arena_offset(const clift_plan *plan, clift_batch_size capacity, clift_value value)
{
    const clift_place *place = &plan->places[value];
    if (!place->per_reference)
        return place->offset * capacity.samples;
    return (plan->sample_bytes + place->offset * capacity.references) * capacity.samples;
}

size_t clift_separate_offset(const clift_plan *plan, int samples, clift_value value, int reference)
{
    const size_t earlier = plan->places[value].per_reference ? reference : 0;
    return clift_arena_offset(plan, (clift_batch_size){samples, 1}, value) +
           earlier * plan->reference_bytes * samples;
}

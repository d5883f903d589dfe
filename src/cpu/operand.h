/* Where a step finds its tensors. */
#ifndef CLIFT_CPU_OPERAND_H
#define CLIFT_CPU_OPERAND_H

#include "cpu/prefetch.h"
#include "graph/plan.h"

typedef struct {
    clift_shape shape;
    clift_place place;
    size_t offset; /* in the arena; or in scratch, a tile at a time, if it has no place */
} clift_cpu_operand;

/** One reference of a batch, or the batch itself outside the reference stage; and a thread's
 *  scratch. */
typedef struct {
    char *arena, *scratch;
    int samples;
    size_t reference_offset; /* of its own tensors, from those of the first reference */
    bool first_reference;
    int chain_shift; /* how many rows further on a chain's own tensors lie, for this block */
    clift_prefetch *prefetch;
} clift_cpu_instance;

static inline clift_cpu_operand clift_operand_of(const clift_plan *plan, clift_batch_size capacity,
                                                 clift_value value)
{
    return (clift_cpu_operand){plan->graph->nodes[value].shape, plan->places[value],
                               clift_separate_offset(plan, capacity.samples, value, 0)};
}

/** The start of a tensor that has a place. */
static inline void *clift_operand_data(const clift_cpu_operand *operand,
                                       const clift_cpu_instance *instance, int sample)
{
    const size_t own = operand->place.per_reference ? instance->reference_offset : 0;
    const size_t shift = operand->place.in_chain ? instance->chain_shift : 0;
    return instance->arena + operand->offset + own +
           shift * clift_row_cells(operand->shape) * sizeof(float) + sample * operand->place.bytes;
}

#endif

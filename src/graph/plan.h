/* A plan: a program's nodes fused into steps, stage by stage, with a place for every tensor. */
#ifndef CLIFT_GRAPH_PLAN_H
#define CLIFT_GRAPH_PLAN_H

#include "graph/graph.h"

enum {
    CLIFT_MAX_FUSED = 16,
    CLIFT_MAX_CHAINED = 8,           /* few, since nothing shares memory within a chain */
    CLIFT_LARGE_WEIGHTS = 256 << 10, /* a layer with more does not fit in a core's cache */
    CLIFT_ARENA_ALIGNMENT = 256
};

/** Nodes of one shape that run together. The first may be any op. Each later one is elementwise, or
 *  copies from a tensor of an earlier step, so a back end may take the cells in any order. */
typedef struct {
    clift_value values[CLIFT_MAX_FUSED];
    int count;
    clift_stage stage;
    clift_span rows; /* only these are computed */
    /** It is a reshape that moves nothing. So it has no rows, and its result has its input's place.
     */
    bool is_alias;
    /** The steps of its chain, perhaps only itself. They have the same rows, and read only nearby
     *  rows of each other's results. So a back end may run them in turns, on a few rows each. */
    clift_span chain;
    int lag; /* if so, how many rows it must stay behind the step before it */
} clift_step;

/** Where a tensor lives. One that only its own step reads has no place, and `bytes` is 0. */
typedef struct {
    size_t offset;      /* in the memory of one sample, or of one reference */
    size_t bytes;       /* of one instance */
    bool per_reference; /* else there is an instance for each sample */
    bool in_chain;      /* only steps of one chain use it, and without lag */
} clift_place;

typedef struct {
    const clift_graph *graph;
    clift_step *steps; /* in running order, and so by stage */
    int step_count;
    clift_place *places; /* by value */
    size_t sample_bytes, reference_bytes;
} clift_plan;

/** What one arena holds at once. */
typedef struct {
    int samples;
    int references; /* of each sample */
} clift_batch_size;

/** `program` must outlive the plan. Release the plan even on failure. */
CLIFT_NODISCARD clift_status clift_plan_make(const clift_graph *program, clift_plan *plan,
                                             clift_error *err);
void clift_plan_release(clift_plan *plan);

size_t clift_arena_bytes(const clift_plan *plan, clift_batch_size capacity);

/** Where a tensor's instances start. They are contiguous, as [reference][sample]. */
size_t clift_arena_offset(const clift_plan *plan, clift_batch_size capacity, clift_value value);

/** The same in another layout, in which each reference's tensors lie together. No two references
 *  then ever use the same memory, so one may run ahead of another. */
size_t clift_separate_offset(const clift_plan *plan, int samples, clift_value value, int reference);

/* The parts of clift_plan_make. */
CLIFT_NODISCARD clift_status clift_plan_steps(clift_plan *plan, clift_error *err);
void clift_plan_chains(clift_plan *plan);
CLIFT_NODISCARD clift_status clift_plan_memory(clift_plan *plan, clift_error *err);

#endif

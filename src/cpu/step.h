/* A step on the CPU runs tile by tile: its first node on a few rows, then the others on the same
 * rows, so that what passes between them never leaves the cache. */
#ifndef CLIFT_CPU_STEP_H
#define CLIFT_CPU_STEP_H

#include "cpu/fused_epilogue.h"
#include "cpu/lead.h"

typedef struct {
    const clift_node *node;
    clift_cpu_kernel *kernel; /* unused if the node has a lead kernel */
    clift_cpu_operand in[CLIFT_MAX_ARITY], out;
} clift_cpu_node;

typedef struct {
    const clift_cpu_isa *isa;
    clift_cpu_node nodes[CLIFT_MAX_FUSED];
    int count;
    clift_value first;
    bool has_epilogue; /* which replaces all nodes but the first */
    clift_fused_epilogue epilogue;
    const clift_cpu_lead *lead; /* the first node's, if it has one */
    clift_lead_task task;
    void *lead_state;
    bool owns_state; /* else an earlier step does */
    int tile_rows;
    size_t scratch_bytes;
    size_t lead_scratch, lead_floats; /* the offset and size of the lead kernel's part */
} clift_cpu_step;

/** What all steps of a plan are prepared for. */
typedef struct {
    const clift_cpu_isa *isa;
    const clift_plan *plan;
    clift_batch_size capacity;
    int threads; /* that share each step */
    bool is_fast;
} clift_cpu_setup;

/** Prepares steps[index], after those before it. Release it even on failure. */
CLIFT_NODISCARD clift_status clift_cpu_step_prepare(const clift_cpu_setup *setup,
                                                    clift_cpu_step *steps, int index,
                                                    clift_error *err);
void clift_cpu_step_release(clift_cpu_step *step);

const char *clift_cpu_step_method(const clift_cpu_step *step);

/** Results do not depend on how many threads share the rows. */
void clift_cpu_step_run(const clift_cpu_step *step, const clift_cpu_instance *instance,
                        clift_span rows, clift_slice slice);

#endif

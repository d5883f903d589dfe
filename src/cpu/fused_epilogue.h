/* The elementwise nodes that follow a step's first, when they fit the pattern of clift_epilogue. */
#ifndef CLIFT_CPU_FUSED_EPILOGUE_H
#define CLIFT_CPU_FUSED_EPILOGUE_H

#include "cpu/isa.h"
#include "cpu/operand.h"

/** An unused operand has place.bytes == 0. */
typedef struct {
    clift_shape shape;
    clift_cpu_operand gate, addend, sample, late_gate, late_addend, sums, slopes, out;
    int addend_shift; /* zero rows before either addend's first; negative where it is cropped */
    bool relu;
    clift_cpu_operand base, position;
    const clift_node *excerpt; /* of the base, at the position; or null */
    int base_shift;            /* without an excerpt: as `addend_shift`, for the base */
} clift_fused_epilogue;

/** @return whether the step fits; if not, `epilogue` is undefined. */
bool clift_fused_epilogue_match(const clift_plan *plan, clift_batch_size capacity,
                                const clift_step *step, clift_fused_epilogue *epilogue);

/** `values` are the first node's, for `rows`. */
void clift_fused_epilogue_run(const clift_fused_epilogue *epilogue, const clift_cpu_isa *isa,
                              const clift_cpu_instance *instance, int sample, clift_span rows,
                              const float *values);

#endif

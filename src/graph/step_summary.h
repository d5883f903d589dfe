/* What a step of a plan is, and how much work. */
#ifndef CLIFT_GRAPH_STEP_SUMMARY_H
#define CLIFT_GRAPH_STEP_SUMMARY_H

#include "base/text.h"
#include "graph/plan.h"

/** Such as "conv 3 taps, dilation 4, 64 channels to 2082x64; activation, add". */
clift_name_buffer clift_step_name(const clift_plan *plan, int number);

/** For one sample, or one reference. */
typedef struct {
    double flops; /* as direct dense convolutions */
    double bytes; /* of the tensors that are read or left in the arena, each counted once */
} clift_step_work;

/** The work of some steps that run as one. What only passes between them is not counted. */
clift_step_work clift_work_of_steps(const clift_plan *plan, clift_span steps);

#endif

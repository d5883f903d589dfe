/* A recurrent layer's walk along the rows, which its definitions share with the CPU's kernels. */
#ifndef CLIFT_GRAPH_OPS_RECURRENT_H
#define CLIFT_GRAPH_OPS_RECURRENT_H

#include "graph/build.h"
#include "graph/ops/recurrent_math.h"

/** `fill_row` computes step.row, for every unit. */
void clift_recur_forward(const clift_call *call, void (*fill_row)(recurrent_layer, forward_step));
void clift_recur_backward(const clift_call *call, void (*fill_row)(recurrent_layer, backward_step));

#endif

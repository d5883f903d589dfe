/* The backward pass, which DeepSHAP and gradients share. */
#ifndef CLIFT_GRAPH_BACKWARD_H
#define CLIFT_GRAPH_BACKWARD_H

#include "graph/derivation.h"

/** What the pass knows of one tensor of the network. */
typedef struct {
    clift_value reference; /* the same tensor for a reference; itself if they do not differ */
    bool varies;           /* with the inputs that are explained */
    clift_by_target m;     /* its multipliers */
} clift_backward_tensor;

/** Applies the rule of the node that makes `value`, and adds the results to the multipliers of its
 *  inputs that vary. `tensors` go by value. A failure is recorded in the graph. */
void clift_carry_back(clift_graph *graph, clift_backward_tensor *tensors, clift_value value);

#endif

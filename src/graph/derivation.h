/* What the derivations of programs share. Failures stick to the graph. */
#ifndef CLIFT_GRAPH_DERIVATION_H
#define CLIFT_GRAPH_DERIVATION_H

#include "graph/method.h"

/** Starts `program` as a copy of the network in which `one_hot_port` takes indices. */
void clift_copy_network(const clift_graph *network, int one_hot_port, clift_graph *program);

/** A tensor with a column for each target from `first` onward. Targets share one only where their
 *  paths meet, so no head is carried back through another's layers. */
typedef struct {
    clift_value value;
    int first;
} clift_by_target;

#define CLIFT_NO_TARGETS ((clift_by_target){CLIFT_NO_VALUE, 0})

void clift_add_by_target(clift_graph *graph, clift_by_target *total, clift_by_target part);

/** With zero columns for the other targets from `first` to `end`. */
clift_value clift_widen_to_targets(clift_graph *graph, clift_by_target part, int first, int end);

/** The part of `output` that the target is made from. */
clift_value clift_target_part(clift_graph *graph, const clift_target *target, clift_value output);

/** The multipliers of that part, from its values `x` for the sample and `r` for a reference. */
clift_value clift_target_multipliers(clift_graph *graph, const clift_target *target, clift_value x,
                                     clift_value r);

/** Those multipliers amid zeros, in the shape of the whole output. */
clift_value clift_target_in_output(clift_graph *graph, const clift_target *target, clift_value m);

#endif

/* Rewrites that keep a graph's outputs and make it cheaper to run. A failure is recorded in
 * the graph. */
#ifndef CLIFT_GRAPH_PASSES_H
#define CLIFT_GRAPH_PASSES_H

#include "graph/graph.h"

/** Drops the nodes on which no output depends, and renumbers the rest. */
void clift_prune(clift_graph *graph);

/** Appends nodes that compute only `count` channels of `value`, which are listed in rising order.
 *  @return CLIFT_NO_VALUE, without failing, if some of the others are needed to compute them. */
clift_value clift_select_channels(clift_graph *graph, clift_value value, const int *channels,
                                  int count);

/** The rewrites that leave only ops with multiplier rules. */
void clift_simplify(clift_graph *graph);

/** Every rewrite. */
void clift_optimise(clift_graph *graph);

/** How many nodes and outputs read each value. The caller frees it; null if memory runs out. */
int *clift_count_readers(const clift_graph *graph);

/** Cuts a network's layers down to the rows that its outputs depend on. */
void clift_narrow_rows(clift_graph *graph);

/** Computes large attention a few heads at a time. It saves memory only in a prediction, since
 *  DeepSHAP keeps the scores for its way back. */
void clift_split_heads(clift_graph *graph);

/** Replaces masks such as -INFINITY by huge finite ones, where no output depends on their size. */
void clift_soften_masks(clift_graph *graph);

/** Whether any of its values is above `limit` in magnitude. */
bool clift_holds_any_beyond(const clift_constant *constant, float limit);

#endif

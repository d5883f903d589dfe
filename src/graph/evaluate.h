/* A graph run node by node through its ops' scalar definitions, with no plan, kernel or back end.
 * It is slow, and is the standard that those are held to. */
#ifndef CLIFT_GRAPH_EVALUATE_H
#define CLIFT_GRAPH_EVALUATE_H

#include "graph/graph.h"

/** Computes one sample. `inputs` and `outputs` are as for clift_executor_run. */
CLIFT_NODISCARD clift_status clift_evaluate(const clift_graph *graph, int references,
                                            const void *const *inputs, float *const *outputs,
                                            int threads, clift_error *err);

#endif

/* The oracle: clift_evaluate, with results that last until the program ends. */
#ifndef CLIFT_TESTS_EVALUATE_H
#define CLIFT_TESTS_EVALUATE_H

#include "graph/method.h"

/** One sample. `inputs` go by port; the result has an array for each output. */
float **evaluate_graph(const clift_graph *graph, const void *const *inputs);

/** The same for a graph with a reference stage, whose ports hold `references` tensors each. */
float **evaluate_stages(const clift_graph *graph, const void *const *inputs, int references);

/** `given`, with ones as the weights of the request's targets, for each of `samples`. */
const void **with_target_weights(const clift_graph *program, const clift_request *request,
                                 const void *const *given, int samples);

#endif

/* Programs: the graphs that are run, derived from a network. A program points at the network's
 * weights, so the network must outlive it. Release one even when deriving it fails. */
#ifndef CLIFT_GRAPH_METHOD_H
#define CLIFT_GRAPH_METHOD_H

#include "graph/graph.h"

enum { CLIFT_NO_PORT = -1 };

typedef enum {
    CLIFT_TARGET_SUM,               /* the sum of the values */
    CLIFT_TARGET_SOFTMAX,           /* the centred values, weighted by their softmax */
    CLIFT_TARGET_SOFTMAX_BY_CHANNEL /* the same, with each channel centred and weighted alone */
} clift_target_kind;

/** A number to explain, made from part of one output. */
typedef struct {
    clift_target_kind kind;
    int output;
    clift_span rows, channels;
} clift_target;

typedef struct {
    int one_hot_port; /* the input to score; references have zeros for the others */
    const clift_target *targets;
    int target_count;
    int references; /* for each sample */
    bool each_reference;
} clift_explanation;

/** The network's own inputs and outputs, but `one_hot_port` takes indices. */
CLIFT_NODISCARD clift_status clift_derive_prediction(const clift_graph *network, int one_hot_port,
                                                     clift_graph *program, clift_error *err);

/** DeepSHAP. After the inputs of prediction comes one for the references' indices. After its
 *  outputs come two, both means over the references:
 *  - hypothetical scores, {positions, targets, symbols + 1}, the last for the all-zero symbol;
 *  - what the sample's own symbols' scores must add up to, {1, targets, 1}: the change in the
 *    target, less what the other inputs contribute.
 *  With `each_reference` a third follows: the first before its mean is taken. */
CLIFT_NODISCARD clift_status clift_derive_explanation(const clift_graph *network,
                                                      const clift_explanation *explanation,
                                                      clift_graph *program, clift_error *err);

typedef struct {
    int one_hot_port;
    const clift_target *targets;
    int target_count;
    clift_span sites; /* the rows of that input at which it may be changed */
} clift_mutagenesis;

/** The ports of a mutation, counted from the first after the network's. */
enum {
    CLIFT_MUTATION_SITE,   /* one cell: the row, counted from the first site */
    CLIFT_MUTATION_CHANGE, /* what is added to that row: the new one-hot symbol less the old */
    CLIFT_MUTATION_PORTS
};

/** The exact effects of point mutations, which are a sample's references. After the inputs of
 *  prediction come those of a mutation. The only output is the change in each target,
 *  {1, targets, 1}, for each mutation. A softmax target keeps the sample's own weights. */
CLIFT_NODISCARD clift_status clift_derive_mutagenesis(const clift_graph *network,
                                                      const clift_mutagenesis *mutagenesis,
                                                      clift_graph *program, clift_error *err);

/** Prediction, with the inputs of mutagenesis. After the network's outputs comes the change that
 *  each mutation makes to each of them. */
CLIFT_NODISCARD clift_status clift_derive_variation(const clift_graph *network, int one_hot_port,
                                                    clift_span sites, clift_graph *program,
                                                    clift_error *err);

#endif

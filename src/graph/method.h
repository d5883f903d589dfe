/* Methods: each derives from a network the graph that is run, which is called a program.
 *
 * A program's first inputs are the network's, under the same numbers. Find its other ports by their
 * roles. It points at the network's weights, so the network must outlive it. */
#ifndef CLIFT_GRAPH_METHOD_H
#define CLIFT_GRAPH_METHOD_H

#include "clift/shap_rule.h"
#include "graph/targets.h"

typedef struct {
    /** The input that takes one-hot indices, and that is explained or mutated. A prediction may
     *  have CLIFT_NO_PORT. */
    int sequence_input;
    /** By the network's outputs: whether the program gives it. Null for all. */
    const bool *outputs;
    const clift_target *targets;
    int target_count;
    int largest_group;   /* of targets; 0 for CLIFT_MAX_TARGET_GROUP */
    int references;      /* DeepSHAP's, for each sample */
    bool each_reference; /* DeepSHAP also gives REFERENCE_SCORES and REFERENCE_SUM */
    /** In DeepSHAP, references have the sample's values of the other inputs, and not zeros. */
    bool share_inputs;
    /** How DeepSHAP explains the softmax targets. CLIFT_SHAP_RULE_AUTO is BPNet's rule. */
    clift_shap_rule profile_rule;
    clift_span positions; /* those that may be mutated */
    int mutation_width;   /* how many neighbouring ones a mutation replaces; 0 for one */
} clift_request;

/** Release `program` even on failure. */
typedef clift_status clift_derivation(const clift_graph *network, const clift_request *request,
                                      clift_graph *program, clift_error *err);

CLIFT_NODISCARD clift_derivation clift_derive_prediction;

/** Takes TARGET_WEIGHTS and REFERENCES. Gives SCORES, whose last channel is for the all-zero
 * symbol, and EXPECTED_SUM, which is the target's change minus what the other inputs contribute. */
CLIFT_NODISCARD clift_derivation clift_derive_deepshap;

/** The targets' gradients with respect to the sequence, which is given as floats. Takes
 *  TARGET_WEIGHTS, and gives SCORES. A softmax target's weights count as constants. */
CLIFT_NODISCARD clift_derivation clift_derive_gradient;

/** Mutations are not local if a normalisation, attention or a recurrent layer carries them to every
 *  position, or if there are 2D layers; nor if comparisons, poles or masks would magnify the
 *  rounding of their changes. The two derivations below refuse a network that needs whole passes.
 */
CLIFT_NODISCARD clift_status clift_check_locality(const clift_graph *network, int sequence_input,
                                                  bool *is_local, clift_error *err);

/** The exact effects of mutations, which run as a sample's references. Takes TARGET_WEIGHTS,
 *  POSITION and SUBSTITUTION, and gives TARGET_CHANGE. A softmax keeps the sample's own weights. */
CLIFT_NODISCARD clift_derivation clift_derive_mutagenesis;

/** The same without targets: it gives an OUTPUT_CHANGE for each output. */
CLIFT_NODISCARD clift_derivation clift_derive_output_changes;

#endif

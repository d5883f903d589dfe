/* Seeded random networks, made of every op that an importer can use. */
#ifndef CLIFT_TESTS_RANDOM_NETWORK_H
#define CLIFT_TESTS_RANDOM_NETWORK_H

#include "graph/method.h"
#include "support/testing.h"

enum { SEQUENCE_PORT, CONTROL_PORT, REFERENCE_PORT };
enum { NETWORK_SAMPLES = 3, NETWORK_REFERENCES = 3, NETWORK_TARGETS = 3 };

/** Output 0 runs along the sequence, output 1 is a vector, and the control feeds the second. */
typedef struct {
    clift_graph graph;
    int length;
    clift_target targets[NETWORK_TARGETS]; /* a profile of output 0, then sums of outputs 1 and 0 */
    clift_request request;                 /* to explain them */
    void *inputs[3]; /* by port, as an executor takes them for NETWORK_SAMPLES */
} random_network;

/** A mixed network has attention, recurrent layers, resampling and masks. A local one is 1D, and
 *  has no layer for which mutagenesis needs whole passes. */
typedef enum {
    NETWORK_1D,
    NETWORK_LOCAL,
    NETWORK_2D,
    NETWORK_MIXED,
    NETWORK_MIXED_LOCAL
} network_kind;

/** Rounding can change a max pool's winner, so coarse arithmetic is compared without them. */
void make_random_network(random_network *made, network_kind kind, int seed, bool with_max_pools);

/** The network's sequences as floats that are not one-hot, so that no two cells of a pooling window
 *  are equal. The first channel stays 0 or 1, since some networks take it for a condition. */
float *blurred_sequences(const random_network *network);

#endif

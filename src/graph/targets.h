/* Targets: the numbers that a method explains. Each is a weighting of one output's cells.
 *
 * A program is built for the cells that any of its targets reads, and is given their weights when
 * it runs. It has a slot for each target of a group, so one program serves any number of groups. */
#ifndef CLIFT_GRAPH_TARGETS_H
#define CLIFT_GRAPH_TARGETS_H

#include "graph/graph.h"

typedef enum {
    CLIFT_TARGET_SUM,               /* the sum of the cells */
    CLIFT_TARGET_SOFTMAX,           /* the centred cells, weighted by their softmax */
    CLIFT_TARGET_SOFTMAX_BY_CHANNEL /* the same, with each channel centred and weighted alone */
} clift_target_kind;

typedef struct {
    clift_target_kind kind;
    int output;
    clift_span rows, channels; /* the cells that it reads */
    int skip; /* channels that a sum passes over after each, as one track of a flat output needs */
} clift_target;

static inline bool clift_target_reads(const clift_target *target, int channel)
{
    return channel >= target->channels.begin && channel < target->channels.end &&
           (channel - target->channels.begin) % (target->skip + 1) == 0;
}

/** Larger groups repeat the references' forward passes less often, but take more memory. */
enum { CLIFT_MAX_TARGET_GROUP = 16 };

/** The size of the groups, which is as even as it can be. Target t takes slot t % size.
 *  @param most 0 for CLIFT_MAX_TARGET_GROUP. */
static inline int clift_target_group_size(int targets, int most)
{
    most = most ? most : CLIFT_MAX_TARGET_GROUP;
    return targets ? CLIFT_CEIL_DIV(targets, CLIFT_CEIL_DIV(targets, most)) : 0;
}

/** The cells of one output that some targets read. All sums over an output share one part. */
typedef struct clift_output_part {
    clift_target bounds;
    int output_channels;
    const int *channels; /* the output's number for each of the part's */
    clift_span slots;
} clift_output_part;

/** Adds an output for the cells of each part, from which a derivation's backward pass starts.
 *  An output with columns has a row for each pixel. */
void clift_add_output_parts(clift_graph *program, const clift_target *targets, int count,
                            int group);

/** Writes a target's weights into one sample's zeroed input, if the port's part is the target's.
 *  @param weights by cell of the whole output; null for ones. */
void clift_write_target_weights(const clift_port *port, const clift_target *target, int slot,
                                const float *weights, float *input);

#endif

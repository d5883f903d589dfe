/* Patches: the few rows of a tensor that a mutation changes.
 *
 * A patch has one height for all positions and slides with the position, so the nodes that compute
 * it have fixed shapes, as every back end needs. Near an end it overhangs its tensor; those rows
 * hold finite values that mean nothing. */
#ifndef CLIFT_GRAPH_PATCH_H
#define CLIFT_GRAPH_PATCH_H

#include "graph/graph.h"

/** Where a patch lies in its tensor. */
typedef struct {
    const float *starts; /* by position; null for row 0 at every position */
    int rows;
} clift_frame;

typedef struct {
    clift_value value;
    clift_frame frame;
} clift_patch;

/** The graph records any failure, and owns the frames' tables. */
typedef struct {
    clift_graph *graph;
    clift_value position;
    int positions;
} clift_patcher;

static inline clift_frame clift_whole_frame(int rows)
{
    return (clift_frame){NULL, rows};
}

/** Rows that start at `first` for the first position, and move with the position. */
clift_frame clift_position_frame(const clift_patcher *patcher, int first, int rows);

/** The windows that cover any of the rows `in`. There may be none. */
clift_frame clift_frame_changed(const clift_patcher *patcher, clift_slide slide, clift_frame in);

/** The rows that the windows `out` cover. */
clift_frame clift_frame_read(const clift_patcher *patcher, clift_slide slide, clift_frame out);

/** The smallest frame that covers both. */
clift_frame clift_frame_hull(const clift_patcher *patcher, clift_frame a, clift_frame b);

/** Whether at any position the frame passes an end of a tensor of `rows`. */
bool clift_frame_overhangs(const clift_patcher *patcher, clift_frame frame, int rows);

/** The patch's values on the rows of another frame, with zeros for rows that it lacks. */
clift_value clift_reframe(const clift_patcher *patcher, clift_patch patch, clift_frame frame);

/** The same for a whole tensor. */
clift_value clift_cut_out(const clift_patcher *patcher, clift_value whole, clift_frame frame);

/** With zeros where it overhangs a tensor of `rows`. */
clift_patch clift_trim_patch(const clift_patcher *patcher, clift_patch patch, int rows);

/** The sum of the patch times the whole tensor `weights`, for each target. */
clift_value clift_weigh_patch(const clift_patcher *patcher, clift_patch patch, clift_value weights);

#endif

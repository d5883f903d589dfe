/* Strided copies, of which transposes, slices, reversals and repeats are special cases. */
#ifndef CLIFT_GRAPH_STRIDES_H
#define CLIFT_GRAPH_STRIDES_H

#include <stdbool.h>

enum { CLIFT_MAX_STRIDES = 12 };

typedef struct {
    int extent;
    int from, to; /* the steps in the input and in the output */
} clift_stride;

/** Nested loops that copy one cell each turn. Cells are numbered row-major within one target.
 *  No cell may be written twice, nor read twice except by a step of 0. */
typedef struct {
    int from, to; /* the first turn's cells */
    int count;
    clift_stride axes[CLIFT_MAX_STRIDES];
} clift_strides;

/** The same copy in as few loops as can be, with positive and falling steps in the output.
 *  Equal copies then have equal bytes. */
clift_strides clift_tidy_strides(clift_strides strides);

/** The copy in the other direction. */
clift_strides clift_reverse_strides(clift_strides strides);

/** Of tidy strides: whether each loop steps over all that the loops within it write. */
bool clift_strides_nest(const clift_strides *strides);

/** Of tidy strides: whether they write only among the first `cells`. */
bool clift_strides_write_within(clift_strides strides, double cells);

#endif

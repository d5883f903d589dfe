/* The arithmetic of excerpts, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_EXCERPT_MATH_H
#define CLIFT_GRAPH_OPS_EXCERPT_MATH_H

#include "graph/op.h"

/** Each row of an excerpt_dot adds up this many rows of its input. Short sums have small rounding
 * errors, and a GPU runs them in parallel. */
enum { CLIFT_DOT_ROWS = 64 };

/** The excerpt's first row, from a table by position. A position outside it is clamped. */
CLIFT_PORTABLE int clift_excerpt_start(const float *starts, int positions, clift_view position)
{
    const float number = *clift_row_data(position, 0), last = (float)(positions - 1);
    return (int)starts[number > 0 ? (int)CLIFT_MIN(number, last) : 0];
}

/** The rows of `x` that row `part` of an excerpt_dot adds up: those that have weights. */
CLIFT_PORTABLE clift_span clift_dot_rows(clift_view x, clift_view weights, int start, int part)
{
    const int end = CLIFT_MIN((part + 1) * CLIFT_DOT_ROWS, x.shape.rows);
    return clift_span_overlap((clift_span){part * CLIFT_DOT_ROWS, end},
                              (clift_span){-start, weights.shape.rows - start});
}

CLIFT_PORTABLE float clift_dot_cell(clift_view x, clift_view weights, int start, clift_cell at)
{
    const clift_span rows = clift_dot_rows(x, weights, start, at.row);
    float sum = 0;
    for (int row = rows.begin; row < rows.end; row++)
        sum += *clift_at(x, (clift_cell){row, 0, 0, at.channel}) *
               *clift_at(weights, (clift_cell){row + start, 0, at.target, at.channel});
    return sum;
}

#endif

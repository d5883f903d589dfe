/* The arithmetic of one pooling window, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_POOL_MATH_H
#define CLIFT_GRAPH_OPS_POOL_MATH_H

#include <math.h>

#include "graph/op.h"

/* Inputs closer than this get no credit, as in SHAP's DeepExplainer. */
#define CLIFT_MAX_POOL_MIN_DELTA 1e-7f

/* The part of window number `output` that lies inside an axis of `size` cells. */
CLIFT_PORTABLE clift_span window(clift_slide slide, int output, int size)
{
    const int begin = clift_slide_source(slide, output, 0);
    return clift_span_overlap((clift_span){begin, begin + slide.taps}, (clift_span){0, size});
}

/* The first of the largest cells, or a NaN. */
CLIFT_PORTABLE clift_cell winner(const clift_window *pool, clift_view x, clift_cell output)
{
    const clift_span rows = window(pool->rows, output.row, x.shape.rows);
    const clift_span columns = window(pool->columns, output.column, x.shape.columns);
    clift_cell best = {rows.begin, columns.begin, output.target, output.channel};
    float largest = -INFINITY;
    for (clift_cell at = best; at.row < rows.end; at.row++)
        for (at.column = columns.begin; at.column < columns.end; at.column++)
            if (*clift_at(x, at) > largest || isnan(*clift_at(x, at))) {
                best = at;
                largest = *clift_at(x, at);
            }
    return best;
}

CLIFT_PORTABLE float window_mean(const clift_window *pool, clift_view x, clift_cell output)
{
    const clift_span rows = window(pool->rows, output.row, x.shape.rows);
    const clift_span columns = window(pool->columns, output.column, x.shape.columns);
    double sum = 0;
    for (int row = rows.begin; row < rows.end; row++)
        for (int column = columns.begin; column < columns.end; column++)
            sum += *clift_at(x, (clift_cell){row, column, output.target, output.channel});
    return (float)(sum / ((rows.end - rows.begin) * (columns.end - columns.begin)));
}

typedef struct {
    int row, column; /* of the input; -1 for none */
    float slope;
} pool_route;

/* A window's change is credited to the cell that holds the larger of its two maxima. */
CLIFT_PORTABLE pool_route max_pool_route(const clift_window *pool, clift_view x, clift_view r,
                                         clift_cell output)
{
    output.target = 0; /* x and r have only one */
    const clift_cell for_x = winner(pool, x, output), for_r = winner(pool, r, output);
    const float change = *clift_at(x, for_x) - *clift_at(r, for_r);
    const clift_cell won = change > 0 ? for_x : for_r;
    const float delta = *clift_at(x, won) - *clift_at(r, won);
    if (fabsf(delta) >= CLIFT_MAX_POOL_MIN_DELTA)
        return (pool_route){won.row, won.column, change / delta};
    return (pool_route){-1, -1, 0};
}

#endif

/* The input cell that each layout op copies, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_LAYOUT_MATH_H
#define CLIFT_GRAPH_OPS_LAYOUT_MATH_H

#include "graph/op.h"

CLIFT_PORTABLE clift_cell pad_source(const clift_padding *padding, clift_cell at)
{
    return (clift_cell){at.row - padding->rows.before, at.column - padding->columns.before,
                        at.channel - padding->channels.before};
}

CLIFT_PORTABLE clift_cell repeat_source(clift_shape in, clift_cell at)
{
    return (clift_cell){in.rows == 1 ? 0 : at.row, in.columns == 1 ? 0 : at.column,
                        in.channels == 1 ? 0 : at.channel};
}

CLIFT_PORTABLE clift_cell reshape_source(clift_shape in, clift_shape out, clift_cell at)
{
    const int flat = at.row * out.channels + at.channel;
    return (clift_cell){flat / in.channels, at.column, flat % in.channels};
}

CLIFT_PORTABLE float spread_cell(const clift_pool *window, clift_view x, clift_cell at)
{
    if (at.row % window->rows.stride)
        return 0;
    at.row /= window->rows.stride;
    return *clift_at(x, at);
}

#endif

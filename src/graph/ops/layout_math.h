/* The input cells that each layout op reads, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_LAYOUT_MATH_H
#define CLIFT_GRAPH_OPS_LAYOUT_MATH_H

#include <math.h>

#include "graph/op.h"
#include "graph/strides.h"

CLIFT_PORTABLE clift_cell pad_source(const clift_padding *padding, clift_cell at)
{
    return (clift_cell){at.row - padding->rows.before, at.column - padding->columns.before,
                        at.target - padding->targets.before, at.channel - padding->channels.before};
}

CLIFT_PORTABLE clift_cell repeat_source(clift_shape in, clift_cell at)
{
    return (clift_cell){in.rows == 1 ? 0 : at.row, in.columns == 1 ? 0 : at.column,
                        in.targets == 1 ? 0 : at.target, in.channels == 1 ? 0 : at.channel};
}

/** The cell of x that lies at `at` once x is repeated. */
CLIFT_PORTABLE float *repeated_cell(clift_view x, clift_cell at)
{
    return clift_at(x, repeat_source(x.shape, at));
}

/** A cell's number among those of its target. */
CLIFT_PORTABLE int cell_number(clift_shape shape, clift_cell at)
{
    return (at.row * shape.columns + at.column) * shape.channels + at.channel;
}

CLIFT_PORTABLE clift_cell numbered_cell(clift_shape shape, int number, int target)
{
    const int pixel = number / shape.channels;
    return (clift_cell){pixel / shape.columns, pixel % shape.columns, target,
                        number % shape.channels};
}

CLIFT_PORTABLE clift_cell reshape_source(clift_shape in, clift_shape out, clift_cell at)
{
    return numbered_cell(in, cell_number(out, at), at.target);
}

/** Whether a reshape leaves every cell where it is in memory. */
static inline bool keeps_order(clift_shape in, clift_shape out)
{
    return in.targets == 1 || in.channels == out.channels;
}

/** The number of the input cell that is copied to output cell `number`; -1 if none is. */
CLIFT_PORTABLE int rearranged_source(const clift_strides *strides, int number)
{
    int rest = number - strides->to, from = strides->from;
    if (rest < 0)
        return -1;
    for (int axis = 0; axis < strides->count; axis++) {
        const int index = rest / strides->axes[axis].to;
        if (index >= strides->axes[axis].extent)
            return -1;
        rest -= index * strides->axes[axis].to;
        from += index * strides->axes[axis].from;
    }
    return rest ? -1 : from;
}

CLIFT_PORTABLE float rearranged_cell(const clift_strides *strides, clift_view x, clift_shape out,
                                     clift_cell at)
{
    const int from = rearranged_source(strides, cell_number(out, at));
    return from < 0 ? 0 : *clift_at(x, numbered_cell(x.shape, from, at.target));
}

/** A resampling's table has one of these for each output cell of the axis and for its end. Each
 *  gives the place in the table of that cell's terms, which are the rest of the table. */
typedef struct {
    int index;    /* the place of a cell's first term; or a term's input cell */
    float weight; /* of a term */
} clift_resampling_entry;

CLIFT_PORTABLE float resampled_cell(const clift_resampling_entry *table, clift_axis axis,
                                    clift_view x, clift_cell at)
{
    int *along = axis == CLIFT_ROWS ? &at.row : axis == CLIFT_COLUMNS ? &at.column : &at.channel;
    const clift_span terms = {table[*along].index, table[*along + 1].index};
    float sum = 0;
    for (int term = terms.begin; term < terms.end; term++) {
        *along = table[term].index;
        sum += table[term].weight * *clift_at(x, at);
    }
    return sum;
}

/** The row of an embedding's table; -1 if there is none. */
CLIFT_PORTABLE int embedded_entry(float index, int entries)
{
    if (!(index >= (float)-entries && index < (float)entries))
        return -1;
    return (int)index + ((int)index < 0 ? entries : 0);
}

CLIFT_PORTABLE float embedded_cell(const float *table, int entries, int channels,
                                   clift_view indices, clift_cell at)
{
    const int entry = embedded_entry(*repeated_cell(indices, at), entries);
    return entry < 0 ? NAN : table[(size_t)entry * channels + at.channel];
}

/** The cells that one cell of a sum adds up: one, or the whole input, along each axis. */
CLIFT_PORTABLE clift_shape summed_box(clift_shape in, clift_shape out)
{
    return (clift_shape){in.rows / out.rows, in.columns / out.columns, in.targets / out.targets,
                         in.channels / out.channels};
}

#endif

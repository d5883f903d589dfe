/* Shapes, and views of one sample's values. */
#ifndef CLIFT_GRAPH_TENSOR_H
#define CLIFT_GRAPH_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"
#include "clift/element.h"

/** One sample, row-major with channels last. An image is {height, width, 1, channels}, a
 *  sequence {positions, 1, 1, channels} and a vector {1, 1, 1, channels}. Only multipliers, and
 * what is computed from them, have more than one target. */
typedef struct {
    int rows, columns, targets, channels;
} clift_shape;

/** Tensors hold at most this many cells, so that an int indexes any of them. */
#define CLIFT_MAX_CELLS (1 << 30)

/** The axes of a network's tensors. */
typedef enum { CLIFT_ROWS, CLIFT_COLUMNS, CLIFT_CHANNELS } clift_axis;

/** Rows [begin, end). */
typedef struct {
    int begin, end;
} clift_span;

typedef struct {
    int row, column, target, channel;
} clift_cell;

/** A tensor's values from `first_row` onward. */
typedef struct {
    void *data;
    clift_shape shape;
    int first_row;
} clift_view;

/** A pixel is the channels of one row, column and target. */
CLIFT_PORTABLE int clift_row_pixels(clift_shape shape)
{
    return shape.columns * shape.targets;
}

CLIFT_PORTABLE int clift_pixels(clift_shape shape)
{
    return shape.rows * clift_row_pixels(shape);
}

CLIFT_PORTABLE int clift_row_cells(clift_shape shape)
{
    return clift_row_pixels(shape) * shape.channels;
}

CLIFT_PORTABLE int clift_cells(clift_shape shape)
{
    return shape.rows * clift_row_cells(shape);
}

CLIFT_PORTABLE int clift_axis_size(clift_shape shape, clift_axis axis)
{
    return axis == CLIFT_ROWS ? shape.rows : axis == CLIFT_COLUMNS ? shape.columns : shape.channels;
}

static inline clift_shape clift_with_size(clift_shape shape, clift_axis axis, int size)
{
    *(axis == CLIFT_ROWS      ? &shape.rows
      : axis == CLIFT_COLUMNS ? &shape.columns
                              : &shape.channels) = size;
    return shape;
}

static inline clift_shape clift_with_channels(clift_shape shape, int channels)
{
    shape.channels = channels;
    return shape;
}

static inline bool clift_same_shape(clift_shape a, clift_shape b)
{
    return a.rows == b.rows && a.columns == b.columns && a.targets == b.targets &&
           a.channels == b.channels;
}

/** The shape that two tensors take when each is repeated to match the other. */
static inline clift_shape clift_common_shape(clift_shape a, clift_shape b)
{
    return (clift_shape){CLIFT_MAX(a.rows, b.rows), CLIFT_MAX(a.columns, b.columns),
                         CLIFT_MAX(a.targets, b.targets), CLIFT_MAX(a.channels, b.channels)};
}

/* A negative index, as unsigned, is beyond any size. */
CLIFT_PORTABLE bool clift_inside(clift_shape shape, clift_cell at)
{
    return (unsigned)at.row < (unsigned)shape.rows &&
           (unsigned)at.column < (unsigned)shape.columns &&
           (unsigned)at.target < (unsigned)shape.targets &&
           (unsigned)at.channel < (unsigned)shape.channels;
}

static inline size_t clift_element_bytes(clift_element_type type)
{
    return type == CLIFT_ONE_HOT_INDEX ? 1 : type == CLIFT_FLOAT64 ? sizeof(double) : sizeof(float);
}

static inline size_t clift_tensor_bytes(clift_shape shape, clift_element_type type)
{
    return (type == CLIFT_ONE_HOT_INDEX ? shape.rows : clift_cells(shape)) *
           clift_element_bytes(type);
}

CLIFT_PORTABLE float *clift_row_data(clift_view view, int row)
{
    return (float *)view.data + (row - view.first_row) * clift_row_cells(view.shape);
}

CLIFT_PORTABLE float *clift_at(clift_view view, clift_cell at)
{
    const int column = (at.row - view.first_row) * view.shape.columns + at.column;
    return (float *)view.data +
           ((column * view.shape.targets + at.target) * view.shape.channels + at.channel);
}

CLIFT_PORTABLE float clift_cell_or_zero(clift_view view, clift_cell at)
{
    return clift_inside(view.shape, at) ? *clift_at(view, at) : 0;
}

CLIFT_PORTABLE int clift_index_at(clift_view view, int row)
{
    return ((const uint8_t *)view.data)[row - view.first_row];
}

static inline bool clift_span_empty(clift_span span)
{
    return span.begin >= span.end;
}

CLIFT_PORTABLE clift_span clift_span_overlap(clift_span a, clift_span b)
{
    return (clift_span){CLIFT_MAX(a.begin, b.begin), CLIFT_MIN(a.end, b.end)};
}

/** The smallest span that covers both. */
static inline clift_span clift_span_hull(clift_span a, clift_span b)
{
    if (clift_span_empty(a) || clift_span_empty(b))
        return clift_span_empty(a) ? b : a;
    return (clift_span){CLIFT_MIN(a.begin, b.begin), CLIFT_MAX(a.end, b.end)};
}

CLIFT_PORTABLE clift_cell clift_rows_down(clift_cell at, int rows)
{
    at.row += rows;
    return at;
}

static inline clift_cell clift_next_cell(clift_cell at, clift_shape shape)
{
    if (++at.channel < shape.channels)
        return at;
    if (++at.target < shape.targets)
        return (clift_cell){at.row, at.column, at.target, 0};
    if (++at.column < shape.columns)
        return (clift_cell){at.row, at.column, 0, 0};
    return (clift_cell){at.row + 1, 0, 0, 0};
}

/** Visits the cells of `span` in memory order. */
#define CLIFT_EACH_CELL(at, shape, span)                                 \
    for (clift_cell at = {(span).begin, 0, 0, 0}; (at).row < (span).end; \
         (at) = clift_next_cell(at, shape))

#endif

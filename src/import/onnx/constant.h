/* Tensors that are known at load: weights, and the exporters' arithmetic on shapes. */
#ifndef CLIFT_IMPORT_ONNX_CONSTANT_H
#define CLIFT_IMPORT_ONNX_CONSTANT_H

#include "import/onnx/tensor.h"

/** Visits a constant's cells in row-major order, and then starts again. */
typedef struct {
    const onnx_tensor *tensor;
    int64_t at, turns[ONNX_MAX_RANK];
} onnx_cursor;

static inline onnx_cursor onnx_cursor_of(const onnx_tensor *constant)
{
    return (onnx_cursor){.tensor = constant, .at = constant->offset};
}

/** @return the place of the cell in the constant's data. */
static inline int64_t onnx_advance(onnx_cursor *cursor)
{
    const int64_t at = cursor->at;
    for (int i = cursor->tensor->loop_count - 1; i >= 0; i--) {
        const onnx_loop loop = cursor->tensor->loops[i];
        cursor->at += loop.stride;
        if (++cursor->turns[i] < loop.extent)
            break;
        cursor->turns[i] = 0;
        cursor->at -= loop.stride * loop.extent;
    }
    return at;
}

static inline double onnx_next(onnx_cursor *cursor)
{
    const onnx_tensor *x = cursor->tensor;
    const int64_t at = onnx_advance(cursor);
    if (x->storage == ONNX_FLOATS)
        return ((const float *)x->data)[at];
    return x->storage == ONNX_DOUBLES ? ((const double *)x->data)[at] : (double)at;
}

/** Writes to a constant that onnx_new_constant made. */
static inline void onnx_put(onnx_cursor *cursor, double value)
{
    const onnx_tensor *x = cursor->tensor;
    const int64_t at = onnx_advance(cursor);
    if (x->storage == ONNX_DOUBLES)
        ((double *)x->data)[at] = value;
    else
        ((float *)x->data)[at] = (float)value;
}

/** As onnx_next, for a constant that holds indices or sizes. It stops short of overflow. */
int64_t onnx_next_integer(onnx_cursor *cursor);

/** Zeros, in row-major order. */
onnx_tensor onnx_new_constant(onnx_builder *b, onnx_type type, onnx_dims dims);
/** One value, repeated. */
onnx_tensor onnx_filled(onnx_builder *b, onnx_type type, onnx_dims dims, double value);
onnx_tensor onnx_scalar(onnx_builder *b, double value);
onnx_tensor onnx_integer_list(onnx_builder *b, const int64_t *values, int64_t count);

/** Integers that are evenly spaced along each axis. */
typedef struct {
    int64_t start, steps[ONNX_MAX_RANK];
} onnx_grid;

onnx_tensor onnx_grid_constant(onnx_builder *b, onnx_type type, onnx_dims dims,
                               const onnx_grid *grid);
/** Whether x is such a constant. */
bool onnx_is_grid(onnx_builder *b, onnx_tensor x, onnx_grid *grid);

/** Of two constants of one size. */
bool onnx_are_equal(onnx_builder *b, onnx_tensor x, onnx_tensor y);
/** Whether x is a constant whose cells all have one value. */
bool onnx_is_uniform(onnx_builder *b, const onnx_tensor *x, double *value);
bool onnx_is_zeros(onnx_builder *b, const onnx_tensor *x);

/** The first `count` cells of a constant, in memory that lasts as long as the graph. */
const float *onnx_weights(onnx_builder *b, onnx_tensor constant, int64_t count);

/** If x is a constant of floats, adds its first and last cells to the builder's operand_checksum.
 */
void onnx_checksum_operand(onnx_builder *b, const onnx_tensor *x);

enum { ONNX_MAX_OPERANDS = 3 };
typedef double onnx_function(const double *operands, const void *settings);

/** Applies a function to each cell of some constants, which are broadcast to one shape. */
onnx_tensor onnx_map(onnx_builder *b, onnx_type type, const onnx_tensor *operands, int count,
                     onnx_function *function, const void *settings);
/** A constant's cells, in row-major order and converted to `type`. */
onnx_tensor onnx_convert_constant(onnx_builder *b, onnx_tensor constant, onnx_type type);

/** Turns a tensor of a graph without inputs into a constant, by the ops' scalar definitions. */
onnx_tensor onnx_evaluate(onnx_builder *b, onnx_tensor x);

#endif

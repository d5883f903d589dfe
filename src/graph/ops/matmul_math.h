/* Where a product's matrices lie, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_OPS_MATMUL_MATH_H
#define CLIFT_GRAPH_OPS_MATMUL_MATH_H

#include "graph/op.h"

/** One operand, after any transposition. Steps count floats. */
typedef struct {
    int rows, columns;
    int row_step, column_step, batch_step;
    int target_step; /* 0 if it has one target */
} clift_matrices;

CLIFT_PORTABLE clift_matrices clift_matrices_of(clift_shape shape, int batches, bool transposed)
{
    const int rows = shape.rows / batches, row_step = clift_row_cells(shape);
    const int target_step = shape.targets > 1 ? shape.channels : 0;
    return transposed
               ? (clift_matrices){shape.channels, rows, 1, row_step, rows * row_step, target_step}
               : (clift_matrices){rows, shape.channels, row_step, 1, rows * row_step, target_step};
}

#endif

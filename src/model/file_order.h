/* A graph holds channels last, but a model's file may show them first, as PyTorch does. Users give
 * and get a port's values in the file's order, and these are the only conversions. */
#ifndef CLIFT_MODEL_FILE_ORDER_H
#define CLIFT_MODEL_FILE_ORDER_H

#include "clift/model.h"
#include "graph/graph.h"

/** A tensor with columns has a position for each pixel. */
static inline int clift_port_positions(const clift_port *port)
{
    return port->shape.rows * port->shape.columns;
}

/** The port as its file shows it. */
clift_tensor_info clift_describe_port(const clift_port *port);

/** The graph's cell for the value at `index` in the file's order. */
size_t clift_cell_at_index(const clift_port *port, size_t index);

/* These copy `count` tensors of the port's shape. The two arrays must not overlap. */
void clift_to_file_order(const clift_port *port, size_t count, const float *cells, float *values);
void clift_from_file_order(const clift_port *port, size_t count, const float *values, float *cells);

#endif

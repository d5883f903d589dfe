#include "model/file_order.h"

#include <string.h>

clift_tensor_info clift_describe_port(const clift_port *port)
{
    const int positions[] = {port->shape.rows, port->shape.columns};
    clift_tensor_info tensor = {port->name, port->rank, {0}, clift_cells(port->shape)};

    for (int axis = 0; axis + 1 < port->rank; axis++)
        tensor.shape[axis + port->channels_first] = positions[axis];
    if (port->rank)
        tensor.shape[port->channels_first ? 0 : port->rank - 1] = port->shape.channels;
    return tensor;
}

static size_t pixels_of(const clift_port *port)
{
    return (size_t)port->shape.rows * port->shape.columns;
}

size_t clift_cell_at_index(const clift_port *port, size_t index)
{
    const size_t pixels = pixels_of(port);
    return port->channels_first ? index % pixels * port->shape.channels + index / pixels : index;
}

/* In bands of rows, so that each cache line is fetched once. */
static void transpose(const float *from, size_t rows, size_t columns, float *to)
{
    enum { BAND = 16 };
    for (size_t first = 0; first < rows; first += BAND)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = first; row < CLIFT_MIN(first + BAND, rows); row++)
                to[column * rows + row] = from[row * columns + column];
}

void clift_to_file_order(const clift_port *port, const float *cells, float *values)
{
    if (port->channels_first)
        transpose(cells, pixels_of(port), port->shape.channels, values);
    else
        memcpy(values, cells, clift_cells(port->shape) * sizeof *values);
}

void clift_from_file_order(const clift_port *port, const float *values, float *cells)
{
    if (port->channels_first)
        transpose(values, port->shape.channels, pixels_of(port), cells);
    else
        memcpy(cells, values, clift_cells(port->shape) * sizeof *cells);
}

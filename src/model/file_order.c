#include "model/file_order.h"

#include <string.h>

clift_tensor_info clift_describe_port(const clift_port *port)
{
    clift_tensor_info tensor = {port->name, port->rank, {0}, clift_cells(port->shape)};

    if (port->rank > 1)
        tensor.shape[port->channels_first] = port->shape.rows;
    if (port->rank > 2)
        tensor.shape[port->channels_first + 1] = port->shape.columns;
    if (port->rank)
        tensor.shape[port->channels_first ? 0 : port->rank - 1] = port->shape.channels;
    return tensor;
}

size_t clift_cell_at_index(const clift_port *port, size_t index)
{
    const size_t positions = clift_port_positions(port);
    return port->channels_first ? index % positions * port->shape.channels + index / positions
                                : index;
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

static void reorder(const clift_port *port, size_t count, size_t rows, const float *from, float *to)
{
    const size_t size = clift_cells(port->shape);
    if (!port->channels_first)
        memcpy(to, from, count * size * sizeof *to);
    for (size_t i = 0; port->channels_first && i < count; i++)
        transpose(from + i * size, rows, size / rows, to + i * size);
}

void clift_to_file_order(const clift_port *port, size_t count, const float *cells, float *values)
{
    reorder(port, count, clift_port_positions(port), cells, values);
}

void clift_from_file_order(const clift_port *port, size_t count, const float *values, float *cells)
{
    reorder(port, count, port->shape.channels, values, cells);
}

/* Computing a few channels of a wide output, by slicing the weights of the layer that makes it. */
#include <string.h>

#include "graph/build.h"
#include "graph/op.h"
#include "graph/passes.h"

/* Bounds the work on a graph with many branches that split and join. */
enum { MOST_NEW_NODES = 4096 };

typedef struct {
    clift_graph *graph;
    const int *channels; /* in the output's numbering, in which this tensor starts at `offset` */
    int count, offset;
    int *budget;
} selection;

/* Keeps the selected columns of a constant whose last axis has `width` channels. */
static void select_columns(selection s, clift_constant *constant, int width)
{
    const size_t rows = constant->count / width, size = clift_element_bytes(constant->type);
    const char *from = constant->data;
    char *to = from ? clift_graph_allocate(s.graph, rows * s.count, size) : NULL;
    constant->data = to;
    for (size_t row = 0; to && row < rows; row++)
        for (int i = 0; i < s.count; i++, to += size)
            memcpy(to, from + (row * width + s.channels[i] - s.offset) * size, size);
}

static clift_value select_from(selection s, clift_value value);

/* Concatenation pads its parts, so this is what drops a head that nothing reads. */
static clift_value select_from_pad(selection s, clift_node pad)
{
    const int first = s.offset + pad.params.padding.channels.before;
    const int end = first + s.graph->nodes[pad.inputs[0]].shape.channels;
    int before = 0, after = 0;

    for (int i = 0; i < s.count; i++) {
        before += s.channels[i] < first;
        after += s.channels[i] >= end;
    }
    pad.shape.channels = s.count;
    if (before + after == s.count)
        return clift_build_constant(s.graph, pad.shape, NULL);
    const selection inner = {s.graph, s.channels + before, s.count - before - after, first,
                             s.budget};
    const clift_value x = select_from(inner, pad.inputs[0]);
    pad.params.padding.channels = (clift_margin){before, after};
    return x == CLIFT_NO_VALUE ? x : clift_build_pad(s.graph, x, pad.params.padding);
}

static clift_value select_from(selection s, clift_value value)
{
    clift_node node = s.graph->nodes[value];
    const int width = node.shape.channels;

    if (s.count == width)
        return value;
    if (--*s.budget < 0)
        return CLIFT_NO_VALUE;
    if (node.op == &clift_op_pad)
        return select_from_pad(s, node);
    if (!node.op->channelwise && !node.op->has_filters)
        return CLIFT_NO_VALUE;
    select_columns(s, &node.weights, width);
    select_columns(s, &node.bias, width);
    for (int i = 0; node.op->channelwise && i < node.op->arity; i++)
        if (s.graph->nodes[node.inputs[i]].shape.channels != width ||
            (node.inputs[i] = select_from(s, node.inputs[i])) == CLIFT_NO_VALUE)
            return CLIFT_NO_VALUE;
    node.shape.channels = s.count;
    return clift_graph_append(s.graph, node);
}

clift_value clift_select_channels(clift_graph *graph, clift_value value, const int *channels,
                                  int count)
{
    return select_from((selection){graph, channels, count, 0, &(int){MOST_NEW_NODES}}, value);
}

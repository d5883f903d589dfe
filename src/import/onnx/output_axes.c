#include "import/onnx/output_axes.h"

#include <stdlib.h>

#include "graph/op.h"

/* Whether a node's rows still run along the sequence if those of an input, of shape `in`, do. */
static bool keeps_positions(const clift_node *node, clift_shape in)
{
    if (node->op == &clift_op_rearrange) {
        const clift_strides *strides = node->weights.data;
        const clift_stride *innermost = &strides->axes[CLIFT_MAX(strides->count - 1, 0)];
        return node->shape.channels == in.channels && abs(innermost->from) == 1 &&
               innermost->extent % in.channels == 0;
    }
    return node->op == &clift_op_reshape ? node->shape.channels == in.channels
                                         : node->op != &clift_op_matmul;
}

static bool rows_are_positions(onnx_builder *b, clift_value value)
{
    bool *are_positions = onnx_allocate(b, value + 1, sizeof *are_positions);
    for (clift_value v = 0; v <= value; v++) {
        const clift_node *node = &b->graph->nodes[v];
        are_positions[v] = node->op == &clift_op_input;
        for (int i = 0; i < node->op->arity; i++)
            are_positions[v] |= are_positions[node->inputs[i]] &&
                                keeps_positions(node, b->graph->nodes[node->inputs[i]].shape);
        are_positions[v] &= node->shape.rows * node->shape.columns > 1;
    }
    return are_positions[value];
}

/* The stride of an axis's innermost loop. The axis must have more than one cell. */
static int64_t stride_of(const onnx_by_axis *x, int axis)
{
    return llabs(x->tensor.loops[x->first[axis + 1] - 1].stride);
}

/* Of an output of (samples, a, b) in a model of DNA. */
static bool positions_are_last(onnx_builder *b, const onnx_by_axis *x, int channels)
{
    const bool first_steps_rows = stride_of(x, 1) % channels == 0,
               last_steps_rows = stride_of(x, 2) % channels == 0;
    if (first_steps_rows != last_steps_rows && rows_are_positions(b, x->tensor.value))
        return last_steps_rows;
    b->network->assumption =
        "the file does not show which axis of an output runs along the sequence, so the longer one "
        "is taken to, and the shorter one to hold the tracks";
    return x->tensor.dims.sizes[1] < x->tensor.dims.sizes[2];
}

/* Where no head depends on it, the order in memory is kept, which saves a copy. */
bool onnx_has_tracks_first(onnx_builder *b, onnx_tensor output)
{
    if (output.dims.rank < 3 || onnx_is_constant(&output))
        return false;
    const onnx_by_axis x = onnx_split_loops(b, output);
    const int channels = clift_graph_shape(b->graph, x.tensor.value).channels,
              last = output.dims.rank - 1;
    if (output.dims.sizes[1] == 1)
        return output.dims.sizes[last] > 1 && (channels == 1 || stride_of(&x, last) != 1);
    if (b->has_dna && last == 2 && output.dims.sizes[last] > 1)
        return positions_are_last(b, &x, channels);
    return channels > 1 && stride_of(&x, 1) == 1;
}

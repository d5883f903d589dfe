/* The elementwise operations that the graph has. */
#include "graph/activation_math.h"
#include "graph/op.h"
#include "import/onnx/algebra.h"
#include "import/onnx/ties.h"

/* The operands, broadcast to one shape, and a layout for them all. */
static onnx_layout align(onnx_builder *b, onnx_tensor *operands, int count)
{
    const int leader = onnx_leader(operands, count);
    onnx_dims dims = {0};
    for (int i = 0; i < count; i++)
        dims = onnx_common_dims(b, dims, operands[i].dims);
    for (int i = 0; i < count; i++)
        operands[i] = onnx_broadcast(b, operands[i], dims);
    return onnx_layout_of(b, operands[leader], 0, 0);
}

static onnx_tensor apply(onnx_builder *b, const onnx_layout *layout, clift_node node,
                         const onnx_tensor *operands, onnx_type type)
{
    for (int i = 0; i < node.op->arity; i++)
        node.inputs[i] = onnx_to_layout(b, layout, operands[i]);
    return onnx_from_layout(b, layout, clift_graph_append(b->graph, node), type, layout->dims);
}

/* A constant's value for each channel; null if it differs from pixel to pixel. */
static const float *channel_values(onnx_builder *b, const onnx_layout *layout, onnx_tensor constant)
{
    const onnx_tensor cells = onnx_in_order(b, layout, constant);
    int64_t period = 1;
    for (const onnx_loop *loop = cells.loops; loop < cells.loops + cells.loop_count; loop++)
        period *= period > 1 || loop->stride ? loop->extent : 1;
    return layout->shape.channels % period ? NULL : onnx_weights(b, cells, layout->shape.channels);
}

/* A shift joins the scaling before it, as in batch normalisation. */
static clift_value shift_channels(onnx_builder *b, clift_value x, const float *shift)
{
    const clift_node source = b->graph->nodes[x];
    if (source.op == &clift_op_affine && !source.bias.data)
        return clift_build_affine(b->graph, source.inputs[0], source.weights.data, shift);
    return clift_build_affine(b->graph, x,
                              onnx_weights(b, onnx_scalar(b, 1), source.shape.channels), shift);
}

static double sum(const double *operands, const void *settings)
{
    (void)settings;
    return operands[0] + operands[1];
}

static double product(const double *operands, const void *settings)
{
    (void)settings;
    return operands[0] * operands[1];
}

static onnx_tensor combine(onnx_builder *b, const clift_op *op, onnx_tensor x, onnx_tensor y)
{
    const bool adds = op == &clift_op_add;
    onnx_tensor operands[] = {onnx_is_constant(&x) ? y : x, onnx_is_constant(&x) ? x : y};
    const double identity = adds ? 0 : 1;
    double value;

    if (onnx_is_constant(&operands[0]))
        return onnx_map(b, x.type, operands, 2, adds ? sum : product, NULL);
    const onnx_layout layout = align(b, operands, 2);
    if (onnx_is_uniform(b, &operands[1], &value) && value == identity)
        return operands[0];
    const float *terms =
        onnx_is_constant(&operands[1]) ? channel_values(b, &layout, operands[1]) : NULL;
    if (!terms)
        return apply(b, &layout, (clift_node){.op = op}, operands, x.type);
    const clift_value in = onnx_to_layout(b, &layout, operands[0]);
    return onnx_from_layout(b, &layout,
                            adds ? shift_channels(b, in, terms)
                                 : clift_build_affine(b->graph, in, terms, NULL),
                            x.type, layout.dims);
}

onnx_tensor onnx_add(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    const onnx_dims dims = onnx_common_dims(b, x.dims, y.dims);
    onnx_grid grids[2];
    if (x.type != ONNX_INT64 || !onnx_is_grid(b, x, &grids[0]) || !onnx_is_grid(b, y, &grids[1]))
        return combine(b, &clift_op_add, x, y);

    onnx_grid total = {.start = grids[0].start + grids[1].start};
    for (int i = 0; i < 2; i++)
        for (int rank = (i ? y : x).dims.rank, axis = 0; axis < rank; axis++)
            total.steps[dims.rank - rank + axis] += grids[i].steps[axis];
    return onnx_grid_constant(b, x.type, dims, &total);
}

onnx_tensor onnx_multiply(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    return combine(b, &clift_op_multiply, x, y);
}

onnx_tensor onnx_divide(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    onnx_tensor operands[] = {x, y};
    if (!onnx_is_compared(b))
        return onnx_multiply(b, x, onnx_power(b, y, -1));
    const onnx_layout layout = align(b, operands, 2);
    return apply(b, &layout, (clift_node){.op = &clift_op_divide}, operands, x.type);
}

onnx_tensor onnx_scale(onnx_builder *b, onnx_tensor x, double factor)
{
    return onnx_multiply(b, x, onnx_scalar(b, factor));
}

onnx_tensor onnx_subtract(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    return onnx_add(b, x, onnx_multiply(b, onnx_scalar(b, -1), y));
}

static double activation(const double *operands, const void *f)
{
    return activate(f, *operands).value;
}

onnx_tensor onnx_activate(onnx_builder *b, onnx_tensor x, clift_activation f)
{
    if (onnx_is_constant(&x))
        return onnx_map(b, x.type, &x, 1, activation, &f);
    const onnx_layout layout = align(b, &x, 1);
    return apply(b, &layout, (clift_node){.op = &clift_op_activation, .params.activation = f}, &x,
                 x.type);
}

onnx_tensor onnx_absolute(onnx_builder *b, onnx_tensor x)
{
    return onnx_activate(b, x, (clift_activation){CLIFT_SHAPED_RELU, -1, 0, INFINITY});
}

onnx_tensor onnx_step(onnx_builder *b, onnx_tensor x)
{
    return onnx_activate(b, x, (clift_activation){.kind = CLIFT_STEP});
}

onnx_tensor onnx_power(onnx_builder *b, onnx_tensor x, float exponent)
{
    if (exponent == 1 || exponent == 2)
        return exponent == 1 ? x : onnx_multiply(b, x, x);
    return onnx_activate(b, x, (clift_activation){CLIFT_POWER, .alpha = exponent});
}

static double choice(const double *operands, const void *settings)
{
    (void)settings;
    return operands[operands[0] != 0 ? 1 : 2];
}

onnx_tensor onnx_select(onnx_builder *b, onnx_tensor condition, onnx_tensor x, onnx_tensor y)
{
    onnx_tensor operands[] = {condition, x, y};
    double value;
    if (onnx_is_constant(&operands[onnx_leader(operands, 3)]))
        return onnx_map(b, x.type, operands, 3, choice, NULL);
    const onnx_layout layout = align(b, operands, 3);
    if (onnx_is_uniform(b, &condition, &value))
        return operands[value != 0 ? 1 : 2];
    return apply(b, &layout, (clift_node){.op = &clift_op_select}, operands, x.type);
}

onnx_tensor onnx_truncate(onnx_builder *b, onnx_tensor x)
{
    if (onnx_info(x.type)->is_integer)
        return x;
    const onnx_tensor magnitude =
        onnx_activate(b, onnx_absolute(b, x), (clift_activation){.kind = CLIFT_FLOOR});
    const onnx_tensor is_positive = onnx_step(b, x);
    return onnx_select(b, is_positive, magnitude, onnx_scale(b, magnitude, -1));
}

/* Clipping to [0, 0] turns every number into 0 and leaves NaN, which selects as true. */
onnx_tensor onnx_find_nans(onnx_builder *b, onnx_tensor x)
{
    return onnx_select(b, onnx_activate(b, x, (clift_activation){.kind = CLIFT_CLIP}),
                       onnx_scalar(b, 1), onnx_scalar(b, 0));
}

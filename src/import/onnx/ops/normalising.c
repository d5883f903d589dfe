/* Softmax and the normalisations. */
#include "import/onnx/algebra.h"

onnx_tensor onnx_softmax(onnx_builder *b, onnx_tensor x, unsigned axes, bool logarithm)
{
    const onnx_layout layout = onnx_layout_of(b, x, axes, ONNX_ON_COLUMNS | ONNX_ON_CHANNELS);
    const clift_value y = clift_build_softmax(b->graph, onnx_to_layout(b, &layout, x),
                                              (clift_softmax){layout.along, logarithm});
    return onnx_from_layout(b, &layout, y, x.type, x.dims);
}

/* Before opset 13, it spans all the axes from the one given. */
static onnx_tensor softmax(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const bool is_flat = b->opset < 13;
    const int axis = onnx_axis(b, onnx_integer(b, "axis", is_flat ? 1 : -1), x.dims.rank);
    return onnx_softmax(b, x, is_flat ? onnx_axes_from(&x, axis) : 1U << axis, b->op->variant);
}

onnx_tensor onnx_normalise(onnx_builder *b, onnx_tensor x, unsigned axes, float epsilon,
                           bool keeps_mean)
{
    const onnx_layout layout = onnx_layout_of(b, x, axes, ONNX_ON_ROWS | ONNX_ON_CHANNELS);
    const bool across_rows = layout.along == CLIFT_ROWS;
    clift_value y = onnx_to_layout(b, &layout, x);
    if (across_rows) /* where columns would count as rows */
        y = clift_build_reshape(b->graph, y, layout.shape.rows, clift_row_cells(layout.shape));
    y = clift_build_normalise(
        b->graph, y, (clift_normalisation){across_rows, !across_rows, epsilon, keeps_mean});
    return onnx_from_layout(b, &layout, y, x.type, x.dims);
}

static float epsilon(onnx_builder *b)
{
    return onnx_number(b, "epsilon", 1e-5f);
}

static onnx_tensor layer_norm(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const unsigned axes =
        onnx_axes_from(&x, onnx_axis(b, onnx_integer(b, "axis", -1), x.dims.rank));
    const onnx_tensor y =
        onnx_multiply(b, onnx_normalise(b, x, axes, epsilon(b), b->op->variant), onnx_input(b, 1));
    return onnx_has_input(b, 2) ? onnx_add(b, y, onnx_input(b, 2)) : y;
}

/* An input that has a value for each cell of the second axis of x, shaped to broadcast with x. */
static onnx_tensor by_channel(onnx_builder *b, const onnx_tensor *x, int input)
{
    onnx_dims dims = {1, {x->dims.sizes[onnx_axis(b, 1, x->dims.rank)]}};
    while (dims.rank < x->dims.rank - 1)
        onnx_append_dim(b, &dims, 1);
    return onnx_reshape(b, onnx_input(b, input), dims);
}

static onnx_tensor scale_and_shift(onnx_builder *b, onnx_tensor x)
{
    return onnx_add(b, onnx_multiply(b, x, by_channel(b, &x, 1)), by_channel(b, &x, 2));
}

static onnx_tensor batch_norm(onnx_builder *b)
{
    enum { X, SCALE, SHIFT, MEAN, VARIANCE };
    const onnx_tensor x = onnx_input(b, X);
    onnx_require(b, b->node->n_outputs == 1 && !onnx_integer(b, "training_mode", 0),
                 "it is in training mode; call the module's eval() before exporting it");
    const onnx_tensor root =
        onnx_activate(b, by_channel(b, &x, VARIANCE),
                      (clift_activation){CLIFT_INVERSE_ROOT, .alpha = epsilon(b)});
    const onnx_tensor scale = onnx_multiply(b, by_channel(b, &x, SCALE), root);
    const onnx_tensor shift = onnx_subtract(b, by_channel(b, &x, SHIFT),
                                            onnx_multiply(b, by_channel(b, &x, MEAN), scale));
    return onnx_add(b, onnx_multiply(b, x, scale), shift);
}

static onnx_tensor instance_norm(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return scale_and_shift(b, onnx_normalise(b, x, onnx_axes_from(&x, onnx_axis(b, 2, x.dims.rank)),
                                             epsilon(b), false));
}

/* Before opset 21, it has a scale and a shift for each group. */
static onnx_tensor group_norm(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int64_t groups = onnx_integer(b, "num_groups", 0),
                  channels = x.dims.sizes[onnx_axis(b, 1, x.dims.rank)];
    onnx_tensor y = onnx_reshape(
        b, x,
        onnx_splice_dims(b, &x.dims, 1, 2, ONNX_DIMS(groups, channels / CLIFT_MAX(groups, 1))));
    y = onnx_normalise(b, y, onnx_axes_from(&y, 2), epsilon(b), false);
    return b->opset < 21 ? onnx_reshape(b, scale_and_shift(b, y), x.dims)
                         : scale_and_shift(b, onnx_reshape(b, y, x.dims));
}

const onnx_op onnx_normalising_ops[] = {
    {"BatchNormalization", batch_norm, .attributes = "epsilon momentum training_mode"},
    {"GroupNormalization", group_norm, .attributes = "epsilon num_groups stash_type"},
    {"InstanceNormalization", instance_norm, .attributes = "epsilon"},
    {"LayerNormalization", layer_norm, "axis epsilon stash_type", .variant = false},
    {"LogSoftmax", softmax, "axis", .variant = true},
    {"RMSNormalization", layer_norm, "axis epsilon stash_type", .variant = true},
    {"Softmax", softmax, "axis", .variant = false},
    {0},
};

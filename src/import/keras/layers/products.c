/* Matrix products of two tensors: the layer Dot, and the function matmul. */
#include <math.h>

#include "import/keras/layers/layers.h"

static void read_dot(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    if (!clift_read_axis_pair(options, "axes", layer))
        s->axis = s->second_axis = clift_option_int(options, "axes", -2, -3);
    s->normalises = clift_option_flag(options, "normalize", false);
}

/* Divides by the Euclidean length along `axis`, whose square Keras keeps above a floor. */
static clift_value to_unit_length(const clift_layer_builder *builder, clift_layer_tensor x,
                                  clift_axis axis)
{
    clift_graph *graph = builder->graph;
    const clift_activation floor = {
        CLIFT_CLIP, .threshold = builder->layer->keras3 ? 1e-14f : 1e-12f, .ceiling = INFINITY};
    clift_value y = clift_build_multiply(graph, x.value, x.value);

    y = clift_build_activation(
        graph, clift_build_sum(graph, y, clift_with_size(x.shape, axis, 1), 1), floor);
    y = clift_build_activation(graph, y, (clift_activation){.kind = CLIFT_INVERSE_ROOT});
    return clift_build_multiply(graph, x.value, y);
}

/* A vector is a matrix of one row, and that axis is left out of the result. */
static clift_layer_tensor build_dot(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    clift_layer_dims dims = {.sizes = {1}};
    clift_value operands[2];
    clift_axis summed[2];

    if (builder->input_count != 2 || builder->inputs[0].rank > 2 || builder->inputs[1].rank > 2)
        return clift_builder_fail(builder, "it takes two tensors of one or two axes");
    for (int i = 0; i < 2; i++) {
        const clift_layer_tensor x = builder->inputs[i];
        summed[i] = clift_layer_axis(
            x.rank, clift_builder_place(builder, i ? s->second_axis : s->axis, x.rank));
        operands[i] = s->normalises ? to_unit_length(builder, x, summed[i]) : x.value;
        if (x.rank == 2)
            dims.sizes[dims.rank++] = summed[i] == CLIFT_ROWS ? x.shape.channels : x.shape.rows;
    }
    dims.rank = CLIFT_MAX(dims.rank, 1);
    const clift_matmul how = {1, .transpose_a = summed[0] == CLIFT_ROWS,
                              .transpose_b = summed[1] == CLIFT_CHANNELS};
    return clift_builder_reshape(
        builder, clift_build_matmul(builder->graph, operands[0], operands[1], how), dims);
}

static void read_matmul(clift_options *options, clift_layer *layer)
{
    static const char *const KEYS[2][2] = {{"transpose_a", "adjoint_a"},
                                           {"transpose_b", "adjoint_b"}};
    for (int operand = 0; operand < 2; operand++)
        for (int i = 0; i < 2; i++)
            layer->settings.transposed[operand] |=
                clift_option_flag(options, KEYS[operand][i], false);
    clift_options_ignore(options,
                         CLIFT_WORDS("y", "a_is_sparse", "b_is_sparse", "grad_a", "grad_b"));
    if (clift_option(options, "output_type"))
        clift_option_refuse(options, "output_type");
}

static clift_value stacked(clift_graph *graph, clift_layer_tensor x)
{
    return clift_build_reshape(graph, x.value, clift_pixels(x.shape), x.shape.channels);
}

/* With fewer axes, or unlike ones, the batch would be an axis of a matrix. */
static clift_layer_tensor build_matmul(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const bool *transposed = builder->layer->settings.transposed;
    const clift_layer_tensor a = builder->inputs[0], b = builder->inputs[builder->input_count - 1];
    const int batches = a.rank == 3 ? a.shape.rows : 1;

    if (builder->input_count != 2 || a.rank < 2 || a.rank != b.rank ||
        (a.rank == 3 && b.shape.rows != batches))
        return clift_builder_fail(
            builder, "it takes two matrices for each sample, or two equally long stacks of them");
    const clift_value left = stacked(graph, a), right = stacked(graph, b);
    const clift_value y = clift_build_matmul(
        graph, left, right, (clift_matmul){batches, transposed[0], transposed[1], 0});
    const clift_shape shape = clift_graph_shape(graph, y);
    return a.rank == 2
               ? clift_builder_result(builder, y, 2)
               : clift_builder_reshape(
                     builder, y,
                     (clift_layer_dims){3, {batches, shape.rows / batches, shape.channels}});
}

const clift_layer_class clift_product_layers[] = {
    {"Dot", read_dot, build_dot, .merges = true},
    {0},
};

const clift_layer_class clift_product_operators[] = {
    {"Matmul", read_matmul, build_matmul, {"linalg.matmul"}, .merges = true},
    {0},
};

/* Batch normalisation and layer normalisation. */
#include <math.h>

#include "import/keras/layers/layers.h"

static void read_normalisation(clift_options *options, clift_layer *layer)
{
    layer->settings.epsilon = clift_option_float(options, "epsilon", 1e-3f);
    if (clift_option_flag(options, "scale", true))
        clift_declare_weight(layer, "gamma", true);
    if (clift_option_flag(options, "center", true))
        clift_declare_weight(layer, "beta", true);
}

/* `factors` holds a scale for each cell of `shape`, and then as many shifts. */
static clift_value scale_and_shift(clift_graph *graph, clift_value x, clift_shape shape,
                                   const float *factors)
{
    const float *shifts = factors + clift_cells(shape);
    if (shape.rows == 1 && shape.channels == clift_graph_shape(graph, x).channels)
        return clift_build_affine(graph, x, factors, shifts);
    x = clift_build_multiply(graph, x, clift_build_constant(graph, shape, factors));
    return clift_build_add(graph, x, clift_build_constant(graph, shape, shifts));
}

static void read_batch_norm(clift_options *options, clift_layer *layer)
{
    clift_read_axis(options, layer);
    clift_options_ignore(
        options, CLIFT_WORDS("momentum", "synchronized", "renorm_clipping", "renorm_momentum"));
    if (clift_option_flag(options, "renorm", false))
        clift_option_refuse(options, "renorm");
    read_normalisation(options, layer);
    clift_declare_weight(layer, "moving_mean", false);
    clift_declare_weight(layer, "moving_variance", false);
}

/* `count` scales, then as many shifts; null if the graph has failed. */
static const float *fold_batch_norm(const clift_layer_builder *builder, int count)
{
    const float *gamma = clift_builder_weight(builder, "gamma", 1, &count);
    const float *beta = clift_builder_weight(builder, "beta", 1, &count);
    const float *mean = clift_builder_weight(builder, "moving_mean", 1, &count);
    const float *variance = clift_builder_weight(builder, "moving_variance", 1, &count);
    float *folded = clift_graph_floats(builder->graph, 2 * (size_t)count);

    for (int i = 0; folded && i < count; i++) {
        const double scale =
            (gamma ? gamma[i] : 1) / sqrt((double)variance[i] + builder->layer->settings.epsilon);
        folded[i] = (float)scale;
        folded[count + i] = (float)((beta ? beta[i] : 0) - mean[i] * scale);
        if (!isfinite(folded[i]) || !isfinite(folded[count + i])) {
            clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                             "its moving_variance of %g gives no finite scale", variance[i]);
            return NULL;
        }
    }
    return folded;
}

static clift_layer_tensor build_batch_norm(const clift_layer_builder *builder)
{
    clift_layer_tensor x = *builder->inputs;
    const clift_shape shape = clift_builder_axis(builder) == CLIFT_CHANNELS
                                  ? (clift_shape){1, 1, 1, x.shape.channels}
                                  : (clift_shape){x.shape.rows, 1, 1, 1};
    const float *factors = fold_batch_norm(builder, clift_cells(shape));

    if (factors)
        x.value = scale_and_shift(builder->graph, x.value, shape, factors);
    return x;
}

static void read_layer_norm(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    const json_t *axes = clift_option(options, "axis");

    if (json_array_size(axes) != 2)
        clift_read_axis(options, layer);
    else if (!clift_json_int(json_array_get(axes, 0), -2, 2, &s->axis) ||
             !clift_json_int(json_array_get(axes, 1), -2, 2, &s->second_axis) || !s->axis ||
             !s->second_axis || (s->axis - s->second_axis) % 3 == 0)
        clift_option_refuse(options, "axis");
    /* Keras' versions disagree on what it computes. */
    if (clift_option_flag(options, "rms_scaling", false))
        clift_option_refuse(options, "rms_scaling");
    read_normalisation(options, layer);
    if (s->epsilon <= 0)
        clift_option_refuse(options, "epsilon");
}

static clift_layer_tensor build_layer_norm(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    clift_layer_tensor x = *builder->inputs;
    const bool both = s->second_axis, by_channel = clift_builder_axis(builder) == CLIFT_CHANNELS;
    const clift_normalisation how = {both || !by_channel, both || by_channel, s->epsilon, false};
    const clift_shape shape = {how.across_rows ? x.shape.rows : 1, 1, 1,
                               how.across_channels ? x.shape.channels : 1};
    const int count = clift_cells(shape), rank = both ? 2 : 1,
              dims[] = {both ? shape.rows : count, shape.channels};

    if (rank > x.rank)
        return clift_builder_fail(builder, "it normalises over two axes, and its input has one");
    const float *gamma = clift_builder_weight(builder, "gamma", rank, dims);
    const float *beta = clift_builder_weight(builder, "beta", rank, dims);
    float *factors = gamma || beta ? clift_graph_floats(builder->graph, 2 * (size_t)count) : NULL;

    for (int i = 0; factors && i < count; i++) {
        factors[i] = gamma ? gamma[i] : 1;
        factors[count + i] = beta ? beta[i] : 0;
    }
    x.value = clift_build_normalise(builder->graph, x.value, how);
    if (factors)
        x.value = scale_and_shift(builder->graph, x.value, shape, factors);
    return x;
}

const clift_layer_class clift_normalising_layers[] = {
    {"BatchNormalization", read_batch_norm, .build = build_batch_norm},
    {"LayerNormalization", read_layer_norm, .build = build_layer_norm},
    {0},
};

/* Batch, layer and RMS normalisation. */
#include <math.h>

#include "import/keras/layers/layers.h"

static void read_normalisation(clift_options *options, clift_layer *layer)
{
    layer->settings.epsilon = clift_option_float(options, "epsilon", 1e-3f);
    if (clift_option_flag(options, "scale", true) || layer->settings.rms_scaling)
        clift_declare_weight(layer, "gamma", true);
    if (clift_option_flag(options, "center", true) && !layer->settings.rms_scaling)
        clift_declare_weight(layer, "beta", true);
}

/* `factors` holds a scale for each cell of `shape`, and then as many shifts. */
static clift_value scale_and_shift(clift_graph *graph, clift_value x, clift_shape shape,
                                   const float *factors)
{
    const float *shifts = factors + clift_cells(shape);
    if (clift_pixels(shape) == 1 && shape.channels == clift_graph_shape(graph, x).channels)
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
    const clift_axis axis = clift_builder_axis(builder);
    const clift_shape shape =
        clift_with_size((clift_shape){1, 1, 1, 1}, axis, clift_axis_size(x.shape, axis));
    const float *factors = fold_batch_norm(builder, clift_cells(shape));

    if (factors)
        x.value = scale_and_shift(builder->graph, x.value, shape, factors);
    return x;
}

static void read_axes(clift_options *options, clift_layer *layer)
{
    if (!clift_read_axis_pair(options, "axis", layer))
        clift_read_axis(options, layer);
    if (layer->settings.epsilon <= 0)
        clift_option_refuse(options, "epsilon");
}

static void read_layer_norm(clift_options *options, clift_layer *layer)
{
    layer->settings.rms_scaling = clift_option_flag(options, "rms_scaling", false);
    read_normalisation(options, layer);
    read_axes(options, layer);
}

static void read_rms_norm(clift_options *options, clift_layer *layer)
{
    layer->settings.epsilon = clift_option_float(options, "epsilon", 1e-6f);
    clift_declare_weight(layer, "scale", true);
    read_axes(options, layer);
}

static clift_normalisation normalisation_of(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const bool both = s->second_axis, by_channel = clift_builder_axis(builder) == CLIFT_CHANNELS;
    const clift_normalisation how = {both || !by_channel, both || by_channel, s->epsilon, false};

    if (both && builder->inputs->rank == 1)
        clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                         "it normalises over two axes, and its input has one");
    else if (how.across_rows && builder->inputs->rank == 3)
        clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                         "of three axes, only the last can be normalised");
    else if (both)
        clift_builder_second_place(builder);
    return how;
}

/* Applies the layer's weights, which have the sizes of the normalised axes. */
static clift_layer_tensor finish_normalisation(const clift_layer_builder *builder, clift_value y,
                                               clift_normalisation how, const char *scale_role)
{
    const clift_layer_tensor x = *builder->inputs;
    const clift_shape shape = {how.across_rows ? x.shape.rows : 1, 1, 1,
                               how.across_channels ? x.shape.channels : 1};
    const int count = clift_cells(shape), rank = how.across_rows + how.across_channels,
              dims[] = {rank == 2 ? shape.rows : count, shape.channels};
    const float *gamma = clift_builder_weight(builder, scale_role, rank, dims);
    const float *beta = clift_builder_weight(builder, "beta", rank, dims);
    float *factors = gamma || beta ? clift_graph_floats(builder->graph, 2 * (size_t)count) : NULL;

    for (int i = 0; factors && i < count; i++) {
        factors[i] = gamma ? gamma[i] : 1;
        factors[count + i] = beta ? beta[i] : 0;
    }
    return clift_builder_result(
        builder, factors ? scale_and_shift(builder->graph, y, shape, factors) : y, x.rank);
}

static clift_value mean_of(clift_graph *graph, clift_value x, clift_normalisation how)
{
    const clift_shape in = clift_graph_shape(graph, x);
    clift_shape out = in;
    out.rows = how.across_rows ? 1 : in.rows;
    out.channels = how.across_channels ? 1 : in.channels;
    return clift_build_sum(graph, x, out, (float)clift_cells(out) / (float)clift_cells(in));
}

/* Despite its name, rms_scaling divides x by its standard deviation, in every Keras that has it. */
static clift_value divide_by_deviation(clift_graph *graph, clift_value x, clift_normalisation how)
{
    const clift_value centred = clift_build_subtract(graph, x, mean_of(graph, x, how));
    const clift_value variance = mean_of(graph, clift_build_multiply(graph, centred, centred), how);
    const clift_activation inverse_root = {.kind = CLIFT_INVERSE_ROOT, .alpha = how.epsilon};
    return clift_build_multiply(graph, x, clift_build_activation(graph, variance, inverse_root));
}

static clift_layer_tensor build_layer_norm(const clift_layer_builder *builder)
{
    const clift_normalisation how = normalisation_of(builder);
    const clift_value x = builder->inputs->value;
    const clift_value y = builder->layer->settings.rms_scaling
                              ? divide_by_deviation(builder->graph, x, how)
                              : clift_build_normalise(builder->graph, x, how);
    return finish_normalisation(builder, y, how, "gamma");
}

static clift_layer_tensor build_rms_norm(const clift_layer_builder *builder)
{
    clift_normalisation how = normalisation_of(builder);
    /* Keras would apply the scale to the last axis all the same. */
    if (!how.across_channels)
        return clift_builder_fail(builder, "its axes must include the last one");
    how.keeps_mean = true;
    return finish_normalisation(
        builder, clift_build_normalise(builder->graph, builder->inputs->value, how), how, "scale");
}

const clift_layer_class clift_normalising_layers[] = {
    {"BatchNormalization", read_batch_norm, build_batch_norm, .is_rowwise = true},
    {"LayerNormalization", read_layer_norm, build_layer_norm, .is_rowwise = true},
    {"RMSNormalization", read_rms_norm, build_rms_norm, .is_rowwise = true},
    {0},
};

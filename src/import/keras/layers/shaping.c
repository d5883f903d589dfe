/* Inputs, and layers that move values without changing them. */
#include "import/keras/layers/layers.h"

enum { UNKNOWN = -1 };

#define NO_MASKS                                                                                  \
    " makes later layers skip positions, and masks are not supported; if your sequences are not " \
    "padded, rebuild the model without it"

/* One to three sizes, from item `first` of a list onward. Null and -1 are unknown. */
static bool read_dims(const json_t *list, size_t first, clift_layer_settings *s)
{
    const size_t size = json_array_size(list);
    if (size <= first || size - first > CLIFT_COUNT(s->dims))
        return false;
    s->rank = (int)(size - first);
    for (int axis = 0; axis < s->rank; axis++) {
        const json_t *item = json_array_get(list, first + axis);
        int *dim = &s->dims[axis];
        if (json_is_null(item))
            *dim = UNKNOWN;
        else if (!clift_json_int(item, UNKNOWN, CLIFT_OPTION_MAX, dim) || *dim == 0)
            return false;
    }
    return true;
}

static clift_layer_dims stated_dims(const clift_layer_settings *s)
{
    return (clift_layer_dims){s->rank, {s->dims[0], s->dims[1], s->dims[2]}};
}

void clift_read_input_shape(clift_options *options, const json_t *shape, clift_layer *layer)
{
    if (!clift_json_absent(shape) && !read_dims(shape, 1, &layer->settings))
        clift_options_fail(options,
                           "only inputs with 1 to %d axes beside the batch, such as (length, "
                           "channels), are supported",
                           CLIFT_MAX_LAYER_RANK);
}

static void read_input(clift_options *options, clift_layer *layer)
{
    const char *shape = layer->keras3 ? "batch_shape" : "batch_input_shape";
    clift_read_input_shape(options, clift_option(options, shape), layer);
    for (const char *const *key = CLIFT_WORDS("sparse", "ragged", "optional"); *key; key++)
        if (clift_option_flag(options, *key, false))
            clift_option_refuse(options, *key);
}

static clift_layer_tensor build_input(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const clift_layer_dims dims = stated_dims(&builder->layer->settings);
    const clift_value x =
        clift_graph_add_input(graph, (clift_port){.index = graph->input_count,
                                                  .shape = clift_shape_of_dims(dims),
                                                  .is_integer = builder->layer->is_integer});
    return clift_builder_result(builder, x, dims.rank);
}

static void read_margin(clift_options *options, const char *key, int sign, clift_layer *layer)
{
    const json_t *pair = clift_option(options, key);
    int before, after;
    if (json_array_size(pair) == 2 &&
        clift_json_int(json_array_get(pair, 0), 0, CLIFT_OPTION_MAX, &before) &&
        clift_json_int(json_array_get(pair, 1), 0, CLIFT_OPTION_MAX, &after))
        layer->settings.margin = (clift_margin){sign * before, sign * after};
    else
        clift_option_refuse(options, key);
}

static void read_cropping(clift_options *options, clift_layer *layer)
{
    read_margin(options, "cropping", -1, layer);
}

static void read_padding(clift_options *options, clift_layer *layer)
{
    read_margin(options, "padding", 1, layer);
    clift_read_data_format(options, layer);
}

static clift_layer_tensor build_margin(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    const clift_margin margin = builder->layer->settings.margin;
    if (!margin.before && !margin.after)
        return x;
    if (x.shape.rows + margin.before + margin.after < 1)
        return clift_builder_fail(builder, "it crops all %d positions of its input", x.shape.rows);
    const clift_value y = clift_build_pad(builder->graph, x.value, (clift_padding){.rows = margin});
    return clift_builder_result(builder, y, 2);
}

static clift_layer_tensor build_flatten(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    return x.rank == 1 ? x
                       : clift_builder_reshape(builder, x.value,
                                               (clift_layer_dims){1, {clift_cells(x.shape)}});
}

static void read_reshape(clift_options *options, clift_layer *layer)
{
    if (!read_dims(clift_option(options, "target_shape"), 0, &layer->settings))
        clift_option_refuse(options, "target_shape");
}

static clift_layer_tensor build_reshape(const clift_layer_builder *builder)
{
    const int cells = clift_cells(builder->inputs->shape);
    clift_layer_dims dims = stated_dims(&builder->layer->settings);
    int *unknown = NULL, left = cells;

    for (int *size = dims.sizes; size < dims.sizes + dims.rank; size++)
        if (*size == UNKNOWN && !unknown)
            unknown = size;
        else
            left = *size > 0 && left % *size == 0 ? left / *size : 0;
    if (unknown ? !(*unknown = left) : left != 1)
        return clift_builder_fail(builder, "its target_shape does not hold its input's %d values",
                                  cells);
    return clift_builder_reshape(builder, builder->inputs->value, dims);
}

static void read_upsampling(clift_options *options, clift_layer *layer)
{
    layer->settings.units = clift_option_int(options, "size", 1, 2);
}

static void read_repeat(clift_options *options, clift_layer *layer)
{
    layer->settings.units = clift_option_int(options, "n", 1, 0);
}

static clift_layer_tensor build_upsampling(const clift_layer_builder *builder)
{
    const clift_shape in = builder->inputs->shape;
    const int copies = builder->layer->settings.units, width = in.channels;
    if (copies > CLIFT_MAX_CELLS / clift_cells(in))
        return clift_builder_fail(builder, "its result has over %d values", CLIFT_MAX_CELLS);
    const clift_strides loops = {
        .count = 3, .axes = {{in.rows, width, copies * width}, {copies, 0, width}, {width, 1, 1}}};
    const clift_shape out = clift_with_size(in, CLIFT_ROWS, in.rows * copies);
    return clift_builder_result(
        builder, clift_build_rearrange(builder->graph, builder->inputs->value, out, loops), 2);
}

static clift_layer_tensor build_repeat(const clift_layer_builder *builder)
{
    return builder->inputs->rank == 1 ? build_upsampling(builder)
                                      : clift_builder_fail(builder, "its input is not a vector");
}

static void read_embedding(clift_options *options, clift_layer *layer)
{
    layer->settings.entries = clift_option_int(options, "input_dim", 1, 0);
    layer->settings.units = clift_option_int(options, "output_dim", 1, 0);
    clift_option(options, "input_length");
    if (clift_option_flag(options, "mask_zero", false))
        clift_options_fail(options, "mask_zero = true" NO_MASKS);
    if (clift_option_flag(options, "sparse", false))
        clift_option_refuse(options, "sparse");
    if (clift_option(options, "quantization_config"))
        clift_option_refuse(options, "quantization_config");
    clift_declare_weight(layer, "embeddings", true);
}

static clift_layer_tensor build_embedding(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const int entries = builder->layer->settings.entries, size = builder->layer->settings.units;
    const float *table = clift_builder_weight(builder, "embeddings", 2, (int[]){entries, size});
    const clift_layer_tensor x = *builder->inputs;

    /* Keras' inputs are floats by default, even if they hold indices. */
    for (clift_port *port = graph->inputs; port < graph->inputs + graph->input_count; port++)
        port->is_integer |= port->value == x.value;
    const clift_layer_tensor indices = clift_builder_expand(builder, x, x.rank);
    return clift_builder_result(
        builder, clift_build_embedding(graph, indices.value, table, entries, size), indices.rank);
}

static void refuse_masking(clift_options *options, clift_layer *layer)
{
    (void)layer;
    clift_options_fail(options, "this class" NO_MASKS);
}

static void read_training_only(clift_options *options, clift_layer *layer)
{
    (void)layer;
    clift_options_ignore(options, CLIFT_WORDS("rate", "noise_shape", "seed", "stddev", "l1", "l2"));
}

clift_layer_tensor clift_build_identity(const clift_layer_builder *builder)
{
    return *builder->inputs;
}

const clift_layer_class clift_shaping_layers[] = {
    {"InputLayer", read_input, .build = build_input},
    {"Cropping1D", read_cropping, build_margin, .needs_positions = true},
    {"ZeroPadding1D", read_padding, build_margin, .needs_positions = true},
    {"Flatten", clift_read_data_format, build_flatten, .is_rowwise = true},
    {"Reshape", read_reshape, .build = build_reshape},
    {"UpSampling1D", read_upsampling, build_upsampling, .needs_positions = true},
    {"RepeatVector", read_repeat, .build = build_repeat},
    {"Embedding", read_embedding, .build = build_embedding},
    {"Masking", .read = refuse_masking},
    {"TimeDistributed", .distributes = true},
    {"Dropout", read_training_only, clift_build_identity, .is_rowwise = true},
    {"SpatialDropout1D", read_training_only, clift_build_identity, .is_rowwise = true},
    {"AlphaDropout", read_training_only, clift_build_identity, .is_rowwise = true},
    {"GaussianDropout", read_training_only, clift_build_identity, .is_rowwise = true},
    {"GaussianNoise", read_training_only, clift_build_identity, .is_rowwise = true},
    {"ActivityRegularization", read_training_only, clift_build_identity, .is_rowwise = true},
    {"Identity", NULL, clift_build_identity, .is_rowwise = true},
    {"Layer", NULL, clift_build_identity, .is_rowwise = true},
    {0},
};

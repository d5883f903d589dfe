/* Inputs, and layers that move values without changing them. */
#include "import/keras/layers/layers.h"

enum { UNKNOWN = -1 };

/* One or two sizes, from item `first` of a list onward. Null and -1 are unknown. */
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

static clift_shape stated_shape(const clift_layer_settings *s)
{
    return (clift_shape){s->rank == 2 ? s->dims[0] : 1, 1, 1, s->dims[s->rank - 1]};
}

void clift_read_input_shape(clift_options *options, const json_t *shape, clift_layer *layer)
{
    if (!clift_json_absent(shape) && !read_dims(shape, 1, &layer->settings))
        clift_options_fail(options, "only inputs of the shape (length, channels) or (channels) "
                                    "are supported");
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
    const clift_layer_settings *s = &builder->layer->settings;
    return clift_builder_result(builder, clift_build_input(builder->graph, stated_shape(s)),
                                s->rank);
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

static clift_layer_tensor regroup(const clift_layer_builder *builder, clift_shape shape, int rank)
{
    clift_value y = builder->inputs->value;
    if (!clift_same_shape(shape, builder->inputs->shape))
        y = clift_build_reshape(builder->graph, y, shape.rows, shape.channels);
    return clift_builder_result(builder, y, rank);
}

static clift_layer_tensor build_flatten(const clift_layer_builder *builder)
{
    return regroup(builder, (clift_shape){1, 1, 1, clift_cells(builder->inputs->shape)}, 1);
}

static void read_reshape(clift_options *options, clift_layer *layer)
{
    if (!read_dims(clift_option(options, "target_shape"), 0, &layer->settings))
        clift_option_refuse(options, "target_shape");
}

static clift_layer_tensor build_reshape(const clift_layer_builder *builder)
{
    const int cells = clift_cells(builder->inputs->shape);
    clift_shape shape = stated_shape(&builder->layer->settings);
    if (shape.rows == UNKNOWN)
        shape.rows = cells / shape.channels;
    else if (shape.channels == UNKNOWN)
        shape.channels = cells / shape.rows;
    if (shape.rows < 1 || (int64_t)shape.rows * shape.channels != cells)
        return clift_builder_fail(builder, "its target_shape does not hold its input's %d values",
                                  cells);
    return regroup(builder, shape, builder->layer->settings.rank);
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
    {"Flatten", clift_read_data_format, .build = build_flatten},
    {"Reshape", read_reshape, .build = build_reshape},
    {"Dropout", read_training_only, .build = clift_build_identity},
    {"SpatialDropout1D", read_training_only, .build = clift_build_identity},
    {"AlphaDropout", read_training_only, .build = clift_build_identity},
    {"GaussianDropout", read_training_only, .build = clift_build_identity},
    {"GaussianNoise", read_training_only, .build = clift_build_identity},
    {"ActivityRegularization", read_training_only, .build = clift_build_identity},
    {"Identity", .build = clift_build_identity},
    {"Layer", .build = clift_build_identity},
    {0},
};

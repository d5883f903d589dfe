#include "import/keras/layers/layers.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool has_name(const clift_layer_class *kind, const char *name)
{
    for (size_t i = 0; i < CLIFT_COUNT(kind->functions); i++)
        if (kind->functions[i] && strcmp(kind->functions[i], name) == 0)
            return true;
    return strcmp(kind->name, name) == 0;
}

static const clift_layer_class *find(const clift_layer_class *const *families, const char *name)
{
    for (; *families; families++)
        for (const clift_layer_class *kind = *families; kind->name; kind++)
            if (has_name(kind, name))
                return kind;
    return NULL;
}

const clift_layer_class *clift_layer_class_find(const char *name)
{
    static const clift_layer_class *const families[] = {clift_linear_layers,
                                                        clift_activation_layers,
                                                        clift_shaping_layers,
                                                        clift_merging_layers,
                                                        clift_lambda_layers,
                                                        clift_normalising_layers,
                                                        clift_recurrent_layers,
                                                        clift_indexing_layers,
                                                        clift_product_layers,
                                                        clift_attention_layers,
                                                        NULL};
    return find(families, name);
}

const clift_layer_class *clift_operator_find(const char *name)
{
    static const clift_layer_class *const families[] = {
        clift_arithmetic_operators, clift_indexing_operators, clift_product_operators, NULL};
    return find(families, name);
}

bool clift_is_input(const clift_layer *layer)
{
    return layer->kind && strcmp(layer->kind->name, "InputLayer") == 0;
}

void clift_declare_held_weight(clift_layer *layer, const char *holder, const char *role,
                               bool learned)
{
    layer->weights[layer->weight_count++] =
        (clift_weight){role, holder, .trainable = learned && layer->trainable};
}

void clift_declare_weight(clift_layer *layer, const char *role, bool learned)
{
    clift_declare_held_weight(layer, "", role, learned);
}

void clift_read_data_format(clift_options *options, clift_layer *layer)
{
    (void)layer;
    clift_option_choice(options, "data_format", CLIFT_WORDS("channels_last"));
}

void clift_read_axis(clift_options *options, clift_layer *layer)
{
    layer->settings.axis = clift_option_int(options, "axis", -CLIFT_MAX_LAYER_RANK, -1);
}

void clift_read_required_axis(clift_options *options, clift_layer *layer)
{
    layer->settings.axis = clift_option_int(options, "axis", -CLIFT_MAX_LAYER_RANK, INT_MIN);
}

bool clift_read_axis_pair(clift_options *options, const char *key, clift_layer *layer)
{
    const json_t *pair = clift_option(options, key);
    int *axes[] = {&layer->settings.axis, &layer->settings.second_axis};
    if (json_array_size(pair) != 2)
        return false;
    for (int i = 0; i < 2; i++)
        if (!clift_json_int(json_array_get(pair, i), -CLIFT_MAX_LAYER_RANK, CLIFT_MAX_LAYER_RANK,
                            axes[i]) ||
            !*axes[i])
            clift_option_refuse(options, key);
    return true;
}

clift_layer_tensor clift_builder_result(const clift_layer_builder *builder, clift_value value,
                                        int rank)
{
    return (clift_layer_tensor){value, rank, clift_graph_shape(builder->graph, value), false};
}

clift_layer_dims clift_dims_of(clift_layer_tensor x)
{
    clift_layer_dims dims = {.rank = x.rank};
    for (int i = 0; i < x.rank; i++)
        dims.sizes[i] = clift_axis_size(x.shape, clift_layer_axis(x.rank, i));
    return dims;
}

clift_shape clift_shape_of_dims(clift_layer_dims dims)
{
    clift_shape shape = {1, 1, 1, 1};
    for (int i = 0; i < dims.rank; i++)
        shape = clift_with_size(shape, clift_layer_axis(dims.rank, i), dims.sizes[i]);
    return shape;
}

clift_layer_tensor clift_builder_reshape(const clift_layer_builder *builder, clift_value x,
                                         clift_layer_dims dims)
{
    if (dims.rank < 1 || dims.rank > CLIFT_MAX_LAYER_RANK)
        return clift_builder_fail(builder, "its result has %d axes beside the batch, not 1 to %d",
                                  dims.rank, CLIFT_MAX_LAYER_RANK);
    return clift_builder_result(
        builder, clift_build_reshape_to(builder->graph, x, clift_shape_of_dims(dims)), dims.rank);
}

typedef struct {
    char text[16 * CLIFT_MAX_WEIGHT_RANK];
} shape_text;

static shape_text show_shape(int rank, const int *dims)
{
    shape_text shown = {""};
    for (int axis = 0, length = 0; axis < rank; axis++)
        length += snprintf(shown.text + length, sizeof shown.text - length, "%s%d",
                           axis ? ", " : "", dims[axis]);
    return shown;
}

const clift_weight *clift_find_weight(const clift_layer *layer, const char *role)
{
    for (int i = 0; i < layer->weight_count; i++)
        if (strcmp(layer->weights[i].role, role) == 0)
            return &layer->weights[i];
    return NULL;
}

const float *clift_builder_weight(const clift_layer_builder *builder, const char *role, int rank,
                                  const int *dims)
{
    const clift_weight *weight = clift_find_weight(builder->layer, role);
    if (!weight)
        return NULL;
    if (weight->rank == rank && (!rank || memcmp(weight->dims, dims, rank * sizeof *dims) == 0))
        return weight->values;
    const shape_text stored = show_shape(weight->rank, weight->dims);
    const shape_text needed = show_shape(rank, dims);
    clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                     "its %s has the shape (%s), but the architecture needs (%s)", role,
                     stored.text, needed.text);
    return NULL;
}

int clift_builder_place(const clift_layer_builder *builder, int axis, int rank)
{
    const int place = axis < 0 ? axis + rank : axis - 1;
    if (place >= 0 && place < rank)
        return place;
    clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                     "axis %d is the batch, or one that its tensor lacks", axis);
    return 0;
}

int clift_builder_second_place(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const int rank = builder->inputs->rank,
              place = clift_builder_place(builder, s->second_axis, rank);
    if (place == clift_builder_place(builder, s->axis, rank))
        clift_graph_fail(builder->graph, CLIFT_EFORMAT, "its axes %d and %d are the same", s->axis,
                         s->second_axis);
    return place;
}

clift_axis clift_builder_axis(const clift_layer_builder *builder)
{
    const int rank = builder->inputs->rank;
    return clift_layer_axis(rank,
                            clift_builder_place(builder, builder->layer->settings.axis, rank));
}

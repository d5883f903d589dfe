/* Attention layers. The heads' matrices are stacked along the rows, as matmul takes them. */
#include <math.h>
#include <stdlib.h>

#include "import/keras/layers/layers.h"

enum { QUERY, VALUE, KEY }; /* the inputs, of which the last may be left out */

/* What Keras adds to the score of a key that a query may not see. */
static const float HIDDEN = -1e9f;

static bool has_operands(const clift_layer_builder *builder)
{
    const clift_layer_tensor *in = builder->inputs;
    if (builder->input_count != 2 && builder->input_count != 3)
        clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                         "it takes a query, a value and perhaps a key, and is given %d tensors",
                         builder->input_count);
    else if (in[builder->input_count - 1].shape.rows != in[VALUE].shape.rows)
        clift_graph_fail(builder->graph, CLIFT_EFORMAT, "its key and its value differ in length");
    return !builder->graph->status;
}

static clift_layer_tensor key_of(const clift_layer_builder *builder)
{
    return builder->inputs[builder->input_count > KEY ? KEY : VALUE];
}

/* Applies a causal mask or a window to the scores of all heads. */
static clift_value hide_keys(const clift_layer_builder *builder, clift_value scores)
{
    clift_graph *graph = builder->graph;
    const clift_attention_settings *s = &builder->layer->settings.attention;
    const bool causal = s->causal || builder->flags.causal;
    const int queries = builder->inputs[QUERY].shape.rows, keys = builder->inputs[VALUE].shape.rows;

    if (graph->status || (!causal && !s->window))
        return scores;
    if (s->window && queries - keys >= s->window)
        return clift_graph_fail(graph, CLIFT_EFORMAT, "its sliding_window leaves a query no key");
    if (queries * keys > CLIFT_MAX_WEIGHT_VALUES)
        return clift_graph_fail(graph, CLIFT_EFORMAT, "its mask has over %d values",
                                CLIFT_MAX_WEIGHT_VALUES);
    float *mask = clift_graph_floats(graph, (size_t)queries * keys);
    for (int q = 0; mask && q < queries; q++)
        for (int k = 0; k < keys; k++)
            mask[q * keys + k] =
                (causal && k > q) || (s->window && abs(q - k) >= s->window) ? HIDDEN : 0;
    const clift_value by_head =
        clift_build_reshape_to(graph, scores, (clift_shape){s->heads, queries, 1, keys});
    const clift_value masked = clift_build_add(
        graph, by_head, clift_build_constant(graph, (clift_shape){1, queries, 1, keys}, mask));
    return clift_build_reshape(graph, masked, s->heads * queries, keys);
}

static clift_value scores_of(const clift_layer_builder *builder, clift_value queries,
                             clift_value keys)
{
    const clift_matmul how = {builder->layer->settings.attention.heads, .transpose_b = true};
    return clift_build_matmul(builder->graph, queries, keys, how);
}

/* The values, weighted by the softmax of the scores. A call may ask for those weights too. */
static clift_value attend(const clift_layer_builder *builder, clift_value scores,
                          clift_value values, clift_layer_dims weight_dims)
{
    const clift_matmul how = {.batches = builder->layer->settings.attention.heads};
    const clift_value weights = clift_build_softmax(builder->graph, hide_keys(builder, scores),
                                                    (clift_softmax){.axis = CLIFT_CHANNELS});
    if (builder->flags.gives_scores)
        *builder->further_outputs = clift_builder_reshape(builder, weights, weight_dims);
    return clift_build_matmul(builder->graph, weights, values, how);
}

typedef struct {
    const char *holder, *kernel, *bias;
} projection;

static const projection QUERIES = {"_query_dense", "query/kernel", "query/bias"},
                        KEYS = {"_key_dense", "key/kernel", "key/bias"},
                        GATES = {"_gate_dense", "gate/kernel", "gate/bias"},
                        VALUES = {"_value_dense", "value/kernel", "value/bias"},
                        OUTPUTS = {"_output_dense", "attention_output/kernel",
                                   "attention_output/bias"};

static void read_projections(clift_options *options, clift_layer *layer)
{
    static const projection *const in_order[] = {&QUERIES, &KEYS, &GATES, &VALUES, &OUTPUTS};
    clift_attention_settings *s = &layer->settings.attention;
    const bool has_biases = clift_option_flag(options, "use_bias", true);

    s->gated = clift_option_flag(options, "use_gate", false);
    s->window = clift_option(options, "sliding_window")
                    ? clift_option_int(options, "sliding_window", 1, 0)
                    : 0;
    clift_options_ignore(options, CLIFT_WORDS("dropout", "seed", "flash_attention"));
    for (size_t i = 0; i < CLIFT_COUNT(in_order); i++) {
        const projection *p = in_order[i];
        if (p == &GATES && !s->gated)
            continue;
        clift_declare_held_weight(layer, p->holder, p->kernel, true);
        if (has_biases)
            clift_declare_held_weight(layer, p->holder, p->bias, true);
    }
}

static void read_multi_head(clift_options *options, clift_layer *layer)
{
    clift_attention_settings *s = &layer->settings.attention;
    /* Many models are older than Keras' class, and have one of their own with this name. */
    if (!clift_option(options, "num_heads"))
        clift_options_fail(options, "it has no num_heads, so this is a custom class with the name "
                                    "of Keras' own" CLIFT_TRY_ONNX);
    s->heads = s->key_heads = clift_option_int(options, "num_heads", 1, 0);
    s->key_size = clift_option_int(options, "key_dim", 1, 0);
    s->value_size = clift_option_int(options, "value_dim", 1, s->key_size);
    if (clift_option(options, "output_shape"))
        layer->settings.units = clift_option_int(options, "output_shape", 1, 0);
    if (clift_option_int(options, "attention_axes", 1, 1) != 1)
        clift_option_refuse(options, "attention_axes");
    clift_options_ignore(
        options, CLIFT_WORDS("query_shape", "key_shape", "value_shape", "softmax_robust_masking"));
    read_projections(options, layer);
}

static void read_grouped(clift_options *options, clift_layer *layer)
{
    clift_attention_settings *s = &layer->settings.attention;
    s->heads = clift_option_int(options, "num_query_heads", 1, 0);
    s->key_heads = clift_option_int(options, "num_key_value_heads", 1, 0);
    s->key_size = s->value_size = clift_option_int(options, "head_dim", 1, 0);
    if (s->heads % s->key_heads)
        clift_option_refuse(options, "num_key_value_heads");
    read_projections(options, layer);
}

/* A dense layer with `size` channels for each head. */
static clift_value project(const clift_layer_builder *builder, clift_layer_tensor x,
                           const projection *p, int heads, int size)
{
    const float *kernel =
        clift_builder_weight(builder, p->kernel, 3, (int[]){x.shape.channels, heads, size});
    const float *bias = clift_builder_weight(builder, p->bias, 2, (int[]){heads, size});
    if (builder->graph->status)
        return CLIFT_NO_VALUE;
    const clift_conv dense = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, heads * size, kernel, bias, 1};
    return clift_build_conv(builder->graph, x.value, dense);
}

/* Takes x as (outer, inner, size), and gives (inner, outer, size) in `rows` rows. */
static clift_value exchange(clift_graph *graph, clift_value x, int outer, int inner, int rows)
{
    if (graph->status)
        return CLIFT_NO_VALUE;
    const int cells = clift_cells(clift_graph_shape(graph, x)), size = cells / outer / inner;
    const clift_strides loops = {
        .count = 3,
        .axes = {{inner, size, outer * size}, {outer, inner * size, size}, {size, 1, 1}}};
    return clift_build_rearrange(graph, x, (clift_shape){rows, 1, 1, cells / rows}, loops);
}

/* A matrix for each of the layer's heads. If the projection has fewer, neighbours get copies. */
static clift_value project_by_head(const clift_layer_builder *builder, clift_layer_tensor x,
                                   const projection *p, int heads, int size)
{
    clift_graph *graph = builder->graph;
    const int all = builder->layer->settings.attention.heads, length = x.shape.rows;
    clift_value y = project(builder, x, p, heads, size);

    if (graph->status)
        return CLIFT_NO_VALUE;
    y = exchange(graph, y, length, heads, heads * length);
    if (heads == all)
        return y;
    y = clift_build_reshape(graph, y, heads, length * size);
    y = clift_build_repeat(graph, y, (clift_shape){heads, all / heads, 1, length * size}, 1);
    return graph->status ? y : clift_build_reshape(graph, y, all * length, size);
}

static clift_layer_tensor build_multi_head(const clift_layer_builder *builder)
{
    clift_graph *graph = builder->graph;
    const clift_attention_settings *s = &builder->layer->settings.attention;
    const clift_layer_tensor query = builder->inputs[QUERY];
    const int length = query.shape.rows;
    const int width =
        builder->layer->settings.units ? builder->layer->settings.units : query.shape.channels;

    if (!has_operands(builder))
        return (clift_layer_tensor){0};
    const clift_layer_tensor value = builder->inputs[VALUE];
    const clift_value q = project_by_head(builder, query, &QUERIES, s->heads, s->key_size);
    const clift_value k =
        project_by_head(builder, key_of(builder), &KEYS, s->key_heads, s->key_size);
    const clift_value v = project_by_head(builder, value, &VALUES, s->key_heads, s->value_size);
    const clift_value scores =
        scores_of(builder, clift_build_scale(graph, q, 1 / sqrtf((float)s->key_size)), k);
    clift_value y =
        attend(builder, scores, v, (clift_layer_dims){3, {s->heads, length, value.shape.rows}});

    y = exchange(graph, y, s->heads, length, length);
    if (s->gated) {
        const clift_value gates = project(builder, query, &GATES, s->heads, s->value_size);
        y = clift_build_multiply(
            graph, y,
            clift_build_activation(graph, gates, (clift_activation){.kind = CLIFT_SIGMOID}));
    }
    clift_conv output = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, .filters = width};
    output.weights =
        clift_builder_weight(builder, OUTPUTS.kernel, 3, (int[]){s->heads, s->value_size, width});
    output.bias = clift_builder_weight(builder, OUTPUTS.bias, 1, &width);
    return clift_builder_result(builder, clift_build_conv(graph, y, output), 2);
}

static void read_one_head(clift_options *options, clift_layer *layer)
{
    clift_attention_settings *s = &layer->settings.attention;
    s->heads = s->key_heads = 1;
    s->causal = clift_option_flag(options, "causal", false);
    clift_options_ignore(options, CLIFT_WORDS("dropout", "seed"));
    if (clift_option_flag(options, "use_scale", false))
        clift_declare_weight(layer, "scale", true);
}

static void read_attention(clift_options *options, clift_layer *layer)
{
    read_one_head(options, layer);
    if ((layer->settings.attention.additive =
             clift_option_choice(options, "score_mode", CLIFT_WORDS("dot", "concat"))))
        clift_declare_weight(layer, "concat_score_weight", true);
}

static float scalar_or_one(const clift_layer_builder *builder, const char *role)
{
    const float *weight = clift_builder_weight(builder, role, 0, NULL);
    return weight ? *weight : 1;
}

/* tanh(scale (query + key)), with a row for each query and a column for each key. */
static clift_value tanh_of_pairs(const clift_layer_builder *builder, float scale)
{
    clift_graph *graph = builder->graph;
    const clift_value keys = clift_builder_expand(builder, key_of(builder), 0).value;
    const clift_value sums = clift_build_add(graph, builder->inputs[QUERY].value, keys);
    return clift_build_activation(graph, clift_build_scale(graph, sums, scale),
                                  (clift_activation){.kind = CLIFT_TANH});
}

static clift_value sum_channels(clift_graph *graph, clift_value x, float factor)
{
    return clift_build_sum(graph, x, clift_with_channels(clift_graph_shape(graph, x), 1), factor);
}

static bool has_matching_operands(const clift_layer_builder *builder)
{
    if (has_operands(builder) &&
        builder->inputs[QUERY].shape.channels != key_of(builder).shape.channels)
        clift_graph_fail(builder->graph, CLIFT_EFORMAT,
                         "its query and its key differ in their channels");
    return !builder->graph->status;
}

static clift_layer_tensor attend_with_one_head(const clift_layer_builder *builder,
                                               clift_value scores)
{
    const clift_layer_tensor value = builder->inputs[VALUE];
    const clift_layer_dims dims = {2, {builder->inputs[QUERY].shape.rows, value.shape.rows}};
    scores = clift_builder_reshape(builder, scores, dims).value;
    return clift_builder_result(builder, attend(builder, scores, value.value, dims), 2);
}

static clift_layer_tensor build_attention(const clift_layer_builder *builder)
{
    const float scale = scalar_or_one(builder, "scale");
    if (!has_matching_operands(builder))
        return (clift_layer_tensor){0};
    if (builder->layer->settings.attention.additive) {
        const float weight = scalar_or_one(builder, "concat_score_weight");
        const clift_value terms = tanh_of_pairs(builder, scale);
        return attend_with_one_head(builder, sum_channels(builder->graph, terms, weight));
    }
    const clift_value queries =
        clift_build_scale(builder->graph, builder->inputs[QUERY].value, scale);
    return attend_with_one_head(builder, scores_of(builder, queries, key_of(builder).value));
}

/* Keras 3 records a score_mode, which this class does not use. */
static void read_additive(clift_options *options, clift_layer *layer)
{
    read_one_head(options, layer);
    clift_option(options, "score_mode");
}

static clift_layer_tensor build_additive(const clift_layer_builder *builder)
{
    const float *weights =
        clift_builder_weight(builder, "scale", 1, &builder->inputs[QUERY].shape.channels);
    if (!has_matching_operands(builder))
        return (clift_layer_tensor){0};
    const clift_value terms = tanh_of_pairs(builder, 1);
    const clift_conv weighted_sum = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, 1, .weights = weights};
    return attend_with_one_head(builder, weights
                                             ? clift_build_conv(builder->graph, terms, weighted_sum)
                                             : sum_channels(builder->graph, terms, 1));
}

#define ATTENDS .needs_positions = true, .attends = true

const clift_layer_class clift_attention_layers[] = {
    {"MultiHeadAttention", read_multi_head, build_multi_head,
     .arguments = {"query", "value", "key"}, ATTENDS},
    {"GroupedQueryAttention", read_grouped, build_multi_head,
     .arguments = {"query", "value", "key"}, ATTENDS},
    {"Attention", read_attention, build_attention, .merges = true, ATTENDS},
    {"AdditiveAttention", read_additive, build_additive, .merges = true, ATTENDS},
    {0},
};

/* Convolutions and dense layers with their batch norms, and the table that lists them. */
#include <math.h>

#include "graph/build.h"
#include "import/simclr/reader.h"

static const double BATCH_NORM_EPSILON = 1e-5;

static clift_value list(clift_reader *reader, clift_name_buffer title, const char *class_name,
                        clift_value value, clift_network_layer row)
{
    clift_graph *graph = reader->graph;
    row.shape = clift_graph_shape(graph, value);
    row.rank = row.shape.rows > 1 ? 3 : 1;
    if (!graph->status)
        graph->status =
            clift_network_add_layer(reader->network, title.text, class_name, row, &graph->error);
    return value;
}

clift_value clift_reader_list(clift_reader *reader, clift_name_buffer title, const char *class_name,
                              clift_value value)
{
    return list(reader, title, class_name, value, (clift_network_layer){0});
}

/* The kernel is scaled in place, which avoids a second copy of all the weights.
 * @return the bias. */
static const float *fold_norm(clift_reader *reader, const clift_linear *layer,
                              clift_variable kernel, size_t *parameters)
{
    const int filters = kernel.last_size;
    float *scale = clift_reader_take(reader, layer->norm, "gamma", 1, &filters).values;
    float *bias = layer->lacks_beta
                      ? clift_graph_floats(reader->graph, filters)
                      : clift_reader_take(reader, layer->norm, "beta", 1, &filters).values;
    const float *mean = clift_reader_take(reader, layer->norm, "moving_mean", 1, &filters).values;
    const float *variance =
        clift_reader_take(reader, layer->norm, "moving_variance", 1, &filters).values;
    if (!scale || !bias || !mean || !variance)
        return NULL;

    for (int f = 0; f < filters; f++) {
        if (variance[f] + BATCH_NORM_EPSILON <= 0)
            clift_graph_fail(reader->graph, CLIFT_EFORMAT,
                             "the variable %s/moving_variance is negative", layer->norm.text);
        const double factor = scale[f] / sqrt(variance[f] + BATCH_NORM_EPSILON);
        scale[f] = (float)factor;
        bias[f] = (float)(bias[f] - mean[f] * factor);
    }
    for (float *row = kernel.values; row < kernel.values + kernel.count; row += filters)
        for (int f = 0; f < filters; f++)
            row[f] *= scale[f];
    *parameters += (layer->lacks_beta ? 3 : 4) * filters;
    return bias;
}

static clift_name_buffer class_of(const clift_linear *layer)
{
    const clift_name_buffer core =
        layer->taps
            ? clift_named("Conv %dx%d%s", layer->taps, layer->taps, layer->stride == 2 ? "/2" : "")
            : clift_named("Dense");
    return clift_named("%s%s%s", core.text, *layer->norm.text ? ", BN" : "",
                       layer->has_relu ? ", ReLU" : "");
}

clift_value clift_reader_linear(clift_reader *reader, clift_value x, const clift_linear *layer,
                                double *kernel_l2)
{
    clift_graph *graph = reader->graph;
    const int taps = CLIFT_MAX(layer->taps, 1), rank = layer->taps ? 4 : 2;
    const int dims[4] = {taps, taps, clift_graph_shape(graph, x).channels, layer->filters};
    const clift_variable kernel =
        clift_reader_take(reader, layer->scope, "kernel", rank, dims + 4 - rank);
    if (!kernel.values)
        return CLIFT_NO_VALUE;

    const clift_slide slide = {taps, CLIFT_MAX(layer->stride, 1), 1, {taps / 2, taps / 2}};
    clift_conv conv = {slide, slide, kernel.last_size, .weights = kernel.values};
    clift_network_layer row = {.parameters = kernel.count};
    reader->simclr->all_l2 += kernel.l2;
    if (kernel_l2)
        *kernel_l2 = kernel.l2;
    if (*layer->norm.text) {
        conv.bias = fold_norm(reader, layer, kernel, &row.parameters);
    } else if (layer->has_bias) {
        const clift_variable bias =
            clift_reader_take(reader, layer->scope, "bias", 1, &conv.filters);
        conv.bias = bias.values;
        row.parameters += bias.count;
        reader->simclr->all_l2 += bias.l2;
    }

    clift_value y = clift_build_conv(graph, x, conv);
    if (layer->has_relu)
        y = clift_build_activation(graph, y, (clift_activation){.kind = CLIFT_RELU});
    const clift_shape shape = clift_graph_shape(graph, y);
    row.flops = 2.0 * kernel.count * shape.rows * shape.columns;
    return list(reader, layer->title, class_of(layer).text, y, row);
}

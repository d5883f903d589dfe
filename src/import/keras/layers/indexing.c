/* Python's x[:, a:b:c], and the functions that reverse, drop and add an axis. */
#include <limits.h>
#include <string.h>

#include "import/keras/layers/layers.h"

static int size_on(clift_shape shape, clift_axis axis)
{
    return axis == CLIFT_ROWS ? shape.rows : shape.channels;
}

static clift_value pad(clift_graph *graph, clift_value x, clift_axis axis, int before, int after)
{
    clift_padding padding = {0};
    *(axis == CLIFT_ROWS ? &padding.rows : &padding.channels) = (clift_margin){before, after};
    return clift_build_pad(graph, x, padding);
}

/* On an axis of 2^k cells, reversal flips each bit of the index: it swaps neighbours, then pairs,
 * and so on. A swap is a sum of two shifts, so no back end needs an op for this. */
static clift_value reverse(clift_graph *graph, clift_value x, clift_axis axis)
{
    const int size = size_on(clift_graph_shape(graph, x), axis);
    int whole = 1;
    while (whole < size)
        whole *= 2;
    x = pad(graph, x, axis, 0, whole - size);

    const clift_shape shape = clift_graph_shape(graph, x);
    const int cells = clift_cells(shape), unit = axis == CLIFT_ROWS ? shape.channels : 1;
    for (int half = unit; !graph->status && half < whole * unit; half *= 2) {
        x = clift_build_reshape(graph, x, cells / (2 * half), 2 * half);
        const clift_value left = pad(graph, x, CLIFT_CHANNELS, -half, half);
        x = clift_build_add(graph, left, pad(graph, x, CLIFT_CHANNELS, half, -half));
    }
    x = clift_build_reshape(graph, x, shape.rows, shape.channels);
    return pad(graph, x, axis, size - whole, 0);
}

/* As Python clamps a bound, where -1 lies before the first cell. */
static int bound(int index, int size, bool backward)
{
    index += index < 0 ? size : 0;
    return CLIFT_MAX(-backward, CLIFT_MIN(index, size - backward));
}

static clift_value take(clift_graph *graph, clift_value x, clift_axis axis, clift_index index)
{
    const int size = size_on(clift_graph_shape(graph, x), axis);
    const bool backward = index.step < 0;
    const int step = backward ? -index.step : index.step;
    const int start = bound(index.start, size, backward), stop = bound(index.stop, size, backward);
    const int span = backward ? start - stop : stop - start, first = backward ? stop + 1 : start;

    if (span < 1)
        return clift_graph_fail(graph, CLIFT_EFORMAT, "it takes none of an axis of %d", size);
    if (step > 1 && axis == CLIFT_CHANNELS)
        return clift_graph_fail(graph, CLIFT_EFORMAT, "on channels, only steps of 1 and -1 work");
    x = pad(graph, x, axis, -first, first + span - size);
    x = backward ? reverse(graph, x, axis) : x;
    const clift_window every = {{.taps = 1, .stride = step, .dilation = 1}, CLIFT_NO_SLIDE};
    return step > 1 ? clift_build_average_pool(graph, x, every) : x;
}

static bool read_bound(const json_t *slice, const char *key, int *value)
{
    const json_t *json = json_object_get(slice, key);
    return json_is_null(json) || clift_json_int(json, -CLIFT_OPTION_MAX, CLIFT_OPTION_MAX, value);
}

static bool read_index(json_t *json, clift_index *index)
{
    const char *class_name = clift_json_member_text(json, "class_name");
    *index = (clift_index){.step = 1};
    if (json_is_null(json) || strcmp(class_name, "__ellipsis__") == 0) {
        index->kind = json_is_null(json) ? CLIFT_INDEX_NEW_AXIS : CLIFT_INDEX_ELLIPSIS;
        return true;
    }
    if (clift_json_int(json, -CLIFT_OPTION_MAX, CLIFT_OPTION_MAX, &index->start)) {
        index->kind = CLIFT_INDEX_ONE;
        index->stop = index->start == -1 ? INT_MAX : index->start + 1;
        return true;
    }
    if (strcmp(class_name, "__slice__") == 0)
        json = json_object_get(json, "config");
    if (!read_bound(json, "step", &index->step) || !index->step)
        return false;
    index->start = index->step > 0 ? 0 : INT_MAX;
    index->stop = index->step > 0 ? INT_MAX : -INT_MAX;
    return read_bound(json, "start", &index->start) && read_bound(json, "stop", &index->stop);
}

static bool spares_batch(clift_index index)
{
    return index.kind == CLIFT_INDEX_ELLIPSIS || (index.kind == CLIFT_INDEX_SLICE && !index.start &&
                                                  index.stop == INT_MAX && index.step == 1);
}

static void read_get_item(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    json_t *key = clift_option(options, "y");
    const size_t count = json_is_array(key) ? json_array_size(key) : 1;
    bool understood = key && count && count <= CLIFT_COUNT(s->indices);

    for (; understood && s->index_count < (int)count; s->index_count++)
        understood = read_index(json_is_array(key) ? json_array_get(key, s->index_count) : key,
                                &s->indices[s->index_count]);
    if (!understood || !spares_batch(s->indices[0]))
        clift_options_fail(options, "only fixed indices and slices that leave the batch whole are "
                                    "supported");
}

/* Axes are counted as Keras does, with the batch as 0. */
typedef struct {
    clift_layer_tensor x;
    int next_axis, rank, dims[CLIFT_MAX_INDICES + 2];
} indexing;

static void index_axis(clift_graph *graph, indexing *i, clift_index index)
{
    const clift_axis axis = i->next_axis == i->x.rank ? CLIFT_CHANNELS : CLIFT_ROWS;
    if (!i->next_axis++)
        return;
    i->x.value = take(graph, i->x.value, axis, index);
    if (index.kind != CLIFT_INDEX_ONE)
        i->dims[i->rank++] = size_on(clift_graph_shape(graph, i->x.value), axis);
}

static clift_layer_tensor with_dims(const clift_layer_builder *builder, clift_value x, int rank,
                                    const int *dims)
{
    if (rank < 1 || rank > 2)
        return clift_builder_fail(builder, "its result has %d axes beside the batch, not 1 or 2",
                                  rank);
    return clift_builder_result(
        builder, clift_build_reshape(builder->graph, x, rank == 2 ? dims[0] : 1, dims[rank - 1]),
        rank);
}

static clift_layer_tensor build_get_item(const clift_layer_builder *builder)
{
    static const clift_index all = {.stop = INT_MAX, .step = 1};
    const clift_layer_settings *s = &builder->layer->settings;
    const clift_index *end = s->indices + s->index_count;
    indexing i = {.x = *builder->inputs};
    int unnamed = i.x.rank + 1;

    for (const clift_index *index = s->indices; index < end; index++)
        unnamed -= index->kind == CLIFT_INDEX_SLICE || index->kind == CLIFT_INDEX_ONE;
    if (unnamed < (s->indices->kind == CLIFT_INDEX_ELLIPSIS))
        return clift_builder_fail(builder, "it has more indices than its input has axes");
    for (const clift_index *index = s->indices; index <= end; index++)
        if (index == end || index->kind == CLIFT_INDEX_ELLIPSIS)
            for (; unnamed; unnamed--)
                index_axis(builder->graph, &i, all);
        else if (index->kind == CLIFT_INDEX_NEW_AXIS)
            i.dims[i.rank++] = 1;
        else
            index_axis(builder->graph, &i, *index);
    return with_dims(builder, i.x.value, i.rank, i.dims);
}

static void read_flip(clift_options *options, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    const json_t *axes = clift_option(options, "axis");
    if (json_array_size(axes) != 2)
        clift_read_required_axis(options, layer);
    else if (!clift_json_int(json_array_get(axes, 0), -2, 2, &s->axis) ||
             !clift_json_int(json_array_get(axes, 1), -2, 2, &s->second_axis) ||
             (s->axis + 3) % 3 + (s->second_axis + 3) % 3 != 3)
        clift_option_refuse(options, "axis");
}

static clift_layer_tensor build_flip(const clift_layer_builder *builder)
{
    clift_layer_tensor x = *builder->inputs;
    const clift_axis axis = clift_builder_axis(builder);
    if (builder->layer->settings.second_axis && x.rank != 2)
        return clift_builder_fail(builder, "its input has no axis of positions");
    x.value = reverse(builder->graph, x.value, axis);
    if (builder->layer->settings.second_axis)
        x.value =
            reverse(builder->graph, x.value, axis == CLIFT_ROWS ? CLIFT_CHANNELS : CLIFT_ROWS);
    return x;
}

clift_layer_tensor clift_builder_squeeze(const clift_layer_builder *builder, clift_layer_tensor x)
{
    if (size_on(x.shape, clift_builder_axis(builder)) != 1)
        return clift_builder_fail(builder, "the axis that it drops is longer than 1");
    return with_dims(builder, x.value, x.rank - 1, &(int){clift_cells(x.shape)});
}

static clift_layer_tensor build_squeeze(const clift_layer_builder *builder)
{
    return clift_builder_squeeze(builder, *builder->inputs);
}

static clift_layer_tensor build_expand(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    const int axis = builder->layer->settings.axis, size = x.shape.channels;
    if (!axis || axis > 2)
        return clift_builder_fail(builder, "axis %d is the batch, or one that its result lacks",
                                  axis);
    const bool last = axis == -1 || axis == 2;
    return with_dims(builder, x.value, x.rank + 1, (int[]){last ? size : 1, last ? 1 : size});
}

const clift_layer_class clift_indexing_operators[] = {
    {"GetItem", read_get_item, build_get_item, .functions = {"__operators__.getitem"}},
    {"Flip", read_flip, build_flip, .functions = {"reverse"}},
    {"Squeeze", clift_read_required_axis, build_squeeze,
     .functions = {"compat.v1.squeeze", "squeeze"}},
    {"ExpandDims", clift_read_required_axis, build_expand, .functions = {"expand_dims"}},
    {0},
};

/* Python's x[:, a:b:c], and the functions that reverse, permute, drop and add axes. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "import/keras/layers/layers.h"

/* Loops that read all of x in order. Indexing, reversing and permuting only edit them. */
static clift_strides loops_over(clift_layer_tensor x)
{
    const clift_layer_dims dims = clift_dims_of(x);
    clift_strides loops = {.count = x.rank};
    for (int i = x.rank - 1, step = 1; i >= 0; step *= dims.sizes[i--])
        loops.axes[i] = (clift_stride){.extent = dims.sizes[i], .from = step};
    return loops;
}

/* What the loops read, with an axis for each. */
static clift_layer_tensor copy(const clift_layer_builder *builder, clift_value x,
                               clift_strides loops)
{
    clift_layer_dims dims = {.rank = loops.count};
    for (int i = loops.count - 1, step = 1; i >= 0; step *= dims.sizes[i--]) {
        dims.sizes[i] = loops.axes[i].extent;
        loops.axes[i].to = step;
    }
    const clift_value y =
        clift_build_rearrange(builder->graph, x, clift_shape_of_dims(dims), loops);
    return clift_builder_result(builder, y, dims.rank);
}

/* As Python clamps a bound, where -1 lies before the first cell. */
static int bound(int index, int size, bool backward)
{
    index += index < 0 ? size : 0;
    return CLIFT_MAX(-backward, CLIFT_MIN(index, size - backward));
}

/* Narrows one of the loops to the index. */
static void take(clift_graph *graph, clift_strides *loops, int place, clift_index index)
{
    clift_stride *loop = &loops->axes[place];
    const bool backward = index.step < 0;
    const int start = bound(index.start, loop->extent, backward),
              stop = bound(index.stop, loop->extent, backward);
    const int span = backward ? start - stop : stop - start;

    if (span < 1) {
        clift_graph_fail(graph, CLIFT_EFORMAT, "it takes none of an axis of %d", loop->extent);
        return;
    }
    loops->from += start * loop->from;
    loop->extent = CLIFT_CEIL_DIV(span, abs(index.step));
    loop->from *= loop->extent > 1 ? index.step : 1;
}

static const clift_index ALL = {.stop = INT_MAX, .step = 1},
                         REVERSED = {.start = INT_MAX, .stop = -INT_MAX, .step = -1};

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
    clift_strides loops;
    int next_axis;
    clift_layer_dims result;
} indexing;

static void index_axis(clift_graph *graph, indexing *i, clift_index index)
{
    const int place = i->next_axis++ - 1;
    if (place < 0)
        return;
    take(graph, &i->loops, place, index);
    if (index.kind != CLIFT_INDEX_ONE)
        i->result.sizes[i->result.rank++] = i->loops.axes[place].extent;
}

static clift_layer_tensor build_get_item(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const clift_index *end = s->indices + s->index_count;
    const clift_layer_tensor x = *builder->inputs;
    indexing i = {.loops = loops_over(x)};
    int unnamed = x.rank + 1;

    for (const clift_index *index = s->indices; index < end; index++)
        unnamed -= index->kind == CLIFT_INDEX_SLICE || index->kind == CLIFT_INDEX_ONE;
    if (unnamed < (s->indices->kind == CLIFT_INDEX_ELLIPSIS))
        return clift_builder_fail(builder, "it has more indices than its input has axes");
    for (const clift_index *index = s->indices; index <= end; index++)
        if (index == end || index->kind == CLIFT_INDEX_ELLIPSIS)
            for (; unnamed; unnamed--)
                index_axis(builder->graph, &i, ALL);
        else if (index->kind == CLIFT_INDEX_NEW_AXIS)
            i.result.sizes[i.result.rank++] = 1;
        else
            index_axis(builder->graph, &i, *index);
    return clift_builder_reshape(builder, copy(builder, x.value, i.loops).value, i.result);
}

clift_layer_tensor clift_builder_reverse(const clift_layer_builder *builder, clift_layer_tensor x,
                                         int place)
{
    clift_strides loops = loops_over(x);
    take(builder->graph, &loops, place, REVERSED);
    return copy(builder, x.value, loops);
}

static void read_flip(clift_options *options, clift_layer *layer)
{
    if (!clift_read_axis_pair(options, "axis", layer))
        clift_read_required_axis(options, layer);
}

static clift_layer_tensor build_flip(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const clift_layer_tensor x = *builder->inputs;
    const int first = clift_builder_place(builder, s->axis, x.rank);
    clift_strides loops = loops_over(x);

    take(builder->graph, &loops, first, REVERSED);
    if (s->second_axis)
        take(builder->graph, &loops, clift_builder_second_place(builder), REVERSED);
    return copy(builder, x.value, loops);
}

/* Axis i of the result is the one at place `order[i]` in x. */
static clift_layer_tensor permute(const clift_layer_builder *builder, clift_layer_tensor x,
                                  const int *order)
{
    const clift_strides in_order = loops_over(x);
    clift_strides loops = in_order;
    for (int i = 0; i < x.rank; i++)
        loops.axes[i] = in_order.axes[order[i]];
    return copy(builder, x.value, loops);
}

/* A layer lists the axes after the batch, and an operator lists the batch too. */
static void read_order(clift_options *options, const char *key, clift_layer *layer)
{
    clift_layer_settings *s = &layer->settings;
    const json_t *axes = clift_option(options, key);
    const size_t first = layer->is_operator, count = json_array_size(axes);
    bool understood = count > first && count - first <= CLIFT_COUNT(s->dims) &&
                      (!first || clift_json_int(json_array_get(axes, 0), 0, 0, &(int){0}));

    for (size_t i = first; understood && i < count; i++)
        understood = clift_json_int(json_array_get(axes, i), -CLIFT_MAX_LAYER_RANK,
                                    CLIFT_MAX_LAYER_RANK, &s->dims[s->rank++]);
    if (!understood)
        clift_option_refuse(options, key);
}

static void read_permute(clift_options *options, clift_layer *layer)
{
    read_order(options, "dims", layer);
}

static void read_transpose(clift_options *options, clift_layer *layer)
{
    read_order(options, layer->keras3 ? "axes" : "perm", layer);
    clift_option(options, "conjugate");
}

static clift_layer_tensor build_permute(const clift_layer_builder *builder)
{
    const clift_layer_settings *s = &builder->layer->settings;
    const clift_layer_tensor x = *builder->inputs;
    int order[CLIFT_MAX_LAYER_RANK] = {0}, listed = 0;

    for (int i = 0; i < s->rank; i++)
        listed |= 1 << (order[i] = clift_builder_place(builder, s->dims[i], x.rank));
    if (s->rank != x.rank || listed != (1 << x.rank) - 1)
        return clift_builder_fail(builder, "it does not list each axis of its input once");
    return permute(builder, x, order);
}

static void read_swap(clift_options *options, clift_layer *layer)
{
    layer->settings.axis = clift_option_int(options, "axis1", -CLIFT_MAX_LAYER_RANK, INT_MIN);
    layer->settings.second_axis =
        clift_option_int(options, "axis2", -CLIFT_MAX_LAYER_RANK, INT_MIN);
}

static clift_layer_tensor build_swap(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    const int first = clift_builder_place(builder, builder->layer->settings.axis, x.rank),
              second = clift_builder_second_place(builder);
    int order[] = {0, 1, 2};
    order[first] = second;
    order[second] = first;
    return permute(builder, x, order);
}

static clift_layer_tensor drop_axis(const clift_layer_builder *builder, clift_layer_tensor x,
                                    int place)
{
    clift_layer_dims dims = clift_dims_of(x);
    if (dims.sizes[place] != 1)
        return clift_builder_fail(builder, "the axis that it drops is longer than 1");
    memmove(dims.sizes + place, dims.sizes + place + 1, (--dims.rank - place) * sizeof(int));
    return clift_builder_reshape(builder, x.value, dims);
}

clift_layer_tensor clift_builder_squeeze(const clift_layer_builder *builder, clift_layer_tensor x)
{
    return drop_axis(builder, x,
                     clift_builder_place(builder, builder->layer->settings.axis, x.rank));
}

clift_layer_tensor clift_builder_step(const clift_layer_builder *builder, clift_layer_tensor x,
                                      int step)
{
    const clift_margin others = {-step, step + 1 - x.shape.rows};
    const clift_value row = clift_build_pad_axis(builder->graph, x.value, CLIFT_ROWS, others);
    return drop_axis(builder, clift_builder_result(builder, row, x.rank), 0);
}

static clift_layer_tensor build_squeeze(const clift_layer_builder *builder)
{
    return clift_builder_squeeze(builder, *builder->inputs);
}

clift_layer_tensor clift_builder_expand(const clift_layer_builder *builder, clift_layer_tensor x,
                                        int place)
{
    clift_layer_dims dims = clift_dims_of(x);
    memmove(dims.sizes + place + 1, dims.sizes + place, (dims.rank++ - place) * sizeof(int));
    dims.sizes[place] = 1;
    return clift_builder_reshape(builder, x.value, dims);
}

static clift_layer_tensor build_expand(const clift_layer_builder *builder)
{
    const clift_layer_tensor x = *builder->inputs;
    return clift_builder_expand(
        builder, x, clift_builder_place(builder, builder->layer->settings.axis, x.rank + 1));
}

const clift_layer_class clift_indexing_layers[] = {
    {"Permute", read_permute, .build = build_permute},
    {0},
};

const clift_layer_class clift_indexing_operators[] = {
    {"GetItem", read_get_item, build_get_item, .functions = {"__operators__.getitem"}},
    {"Flip", read_flip, build_flip, .functions = {"reverse"}},
    {"Transpose", read_transpose, build_permute, .functions = {"compat.v1.transpose", "transpose"}},
    {"Swapaxes", read_swap, .build = build_swap},
    {"Squeeze", clift_read_required_axis, build_squeeze,
     .functions = {"compat.v1.squeeze", "squeeze"}},
    {"ExpandDims", clift_read_required_axis, build_expand, .functions = {"expand_dims"}},
    {0},
};

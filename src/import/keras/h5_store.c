/* Weight i of a layer is LIST/ID/vars/i, and LIST/ID/LIST continues into a nested model. ID is not
 * the layer's name, but its class in snake case, numbered if the model has several. A layer that
 * several models share is stored with the first of them. The parts of a layer, and the layer in a
 * wrapper, are named by their Python attributes, as in LIST/ID/forward_layer/cell/vars/i.
 *
 *   Keras        LIST                             Numbers skip
 *   2.12, 2.13   _layer_checkpoint_dependencies   shared layers; one after each with weights
 *   2.14         the same                         nothing
 *   2.15         layers                           nothing
 *   3            layers                           shared layers
 *
 * On Windows, Keras may join the path up to vars with backslashes, which makes it one name. */
#include "import/keras/h5_store.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "import/keras/container.h"
#include "import/keras/options.h"

typedef struct {
    const char *list; /* null if the file is no store */
    bool backslashes;
} layout;

typedef struct {
    layout layout;
    const clift_layer *root;
    clift_network *network;
    clift_error *err;
} store;

/* Where one model's layers are: in `group`, each named by `prefix` and its ID. */
typedef struct {
    hid_t group;
    const char *prefix;
} layer_list;

static bool has(hid_t group, const char *name)
{
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

static herr_t note_list(hid_t file, const char *name, const H5L_info_t *info, void *found)
{
    (void)file, (void)info;
    for (const char *const *list = CLIFT_WORDS("layers", "_layer_checkpoint_dependencies"); *list;
         list++)
        if (clift_has_prefix(name, *list) && strcspn(name, "\\") == strlen(*list)) {
            *(layout *)found = (layout){*list, strchr(name, '\\')};
            return 1;
        }
    return 0;
}

static layout find_layout(hid_t file)
{
    layout found = {0};
    H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, note_list, &found);
    return found;
}

bool clift_h5_is_store(hid_t file)
{
    return has(file, "vars") && find_layout(file).list;
}

/* As Keras does it: Conv1D is conv1d, and PReLU is p_re_lu. */
static clift_name_buffer make_id(const char *class_name, int repeat)
{
    const unsigned char *name = (const unsigned char *)class_name;
    clift_name_buffer id = {""};
    size_t length = 0;
    for (size_t i = 0; name[i] && length < NAME_MAX - 15; i++) {
        if (i && isupper(name[i]) && (islower(name[i - 1]) || islower(name[i + 1])))
            id.text[length++] = '_';
        id.text[length++] = (char)tolower(name[i]);
    }
    return repeat ? clift_named("%s_%d", id.text, repeat) : id;
}

static int count_class(const clift_layer *first, const clift_layer *end, const char *class_name)
{
    int count = 0;
    for (; first < end; first++)
        count += strcmp(first->class_name, class_name) == 0;
    return count;
}

/* A layer of the same name and kind whose weights have been read. */
static const clift_layer *find_shared(const clift_layer *within, const clift_layer *layer)
{
    const clift_layer *shared = NULL;
    if (!within->layer_count)
        return within->kind == layer->kind && within->weight_count == layer->weight_count &&
                       within->weights->values && strcmp(within->name, layer->name) == 0
                   ? within
                   : NULL;
    for (int i = 0; !shared && i < within->layer_count; i++)
        shared = find_shared(&within->layers[i], layer);
    return shared;
}

static bool may_be_shared(const store *s, const clift_layer *layer)
{
    for (int i = 0; i < layer->layer_count; i++)
        if (clift_layer_weight_count(&layer->layers[i]) && !may_be_shared(s, &layer->layers[i]))
            return false;
    return layer->layer_count ? clift_layer_weight_count(layer) > 0
                              : find_shared(s->root, layer) != NULL;
}

static clift_status share_weights(const store *s, clift_layer *layer)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i < layer->layer_count; i++)
        status = share_weights(s, &layer->layers[i]);
    if (!layer->weight_count)
        return status;
    const clift_layer *shared = find_shared(s->root, layer);
    if (!shared)
        return clift_layer_fail(layer, s->err, "its weights are not stored" CLIFT_NOT_THIS_MODEL);
    for (int i = 0; i < layer->weight_count; i++) {
        const char *role = layer->weights[i].role;
        layer->weights[i] = shared->weights[i];
        layer->weights[i].role = role;
    }
    return CLIFT_OK;
}

/* Some versions reach a private attribute through a property without the underscore. */
static clift_path part_name(const store *s, hid_t owner, const char *name, const char *attributes)
{
    const char separator = s->layout.backslashes ? '\\' : '/';
    if (!*attributes)
        return clift_path_of("%s", name);
    clift_path path = clift_path_of("%s%c%s", name, separator, attributes);
    for (char *slash = path.text; s->layout.backslashes && (slash = strchr(slash, '/'));)
        *slash = separator;
    return *attributes == '_' && !has(owner, path.text) ? part_name(s, owner, name, attributes + 1)
                                                        : path;
}

/* Reads `count` weights that have one holder. */
static clift_status read_variables(const store *s, hid_t owner, const char *layer_name,
                                   clift_weight *weights, int count)
{
    const clift_path holder = part_name(s, owner, layer_name, weights->holder);
    hid_t variables;
    clift_status status =
        clift_h5_open_member(owner, clift_path_in(holder.text, "vars").text, &variables, s->err);

    for (int i = 0; !status && i <= count; i++) {
        const clift_name_buffer name = clift_named("%d", i);
        if (has(variables, name.text) != (i < count))
            status = clift_fail(s->err, CLIFT_EFORMAT,
                                "it has %d weights%s%s, and %s are stored" CLIFT_NOT_THIS_MODEL,
                                count, *weights->holder ? " in its " : "", weights->holder,
                                i < count ? "fewer" : "more");
        else if (i < count)
            status = clift_h5_read_weight(variables, name.text, &weights[i], s->network, s->err);
    }
    clift_h5_drop(variables);
    return status;
}

enum { NOT_STORED = -1 };

/* Goes through the stored layers of one class, in one model. */
typedef struct {
    const char *class_name;
    int next, end; /* numbers */
    bool some_are_shared;
} class_cursor;

static clift_path stored_name(layer_list list, const char *class_name, int number)
{
    return clift_path_of("%s%s", list.prefix, make_id(class_name, number).text);
}

static int take_next_stored(layer_list list, class_cursor *cursor)
{
    while (cursor->next < cursor->end)
        if (has(list.group, stored_name(list, cursor->class_name, cursor->next++).text))
            return cursor->next - 1;
    return NOT_STORED;
}

static class_cursor start_class(layer_list list, const clift_layer *model, const char *class_name)
{
    int count = count_class(model->layers, model->layers + model->layer_count, class_name);
    class_cursor cursor = {class_name, .end = 2 * count + 1};
    for (class_cursor ahead = cursor; take_next_stored(list, &ahead) != NOT_STORED;)
        count--;
    cursor.some_are_shared = count > 0;
    return cursor;
}

/* A file does not say which Keras 2 wrote it, but all of them keep the order. */
static int take_number(const store *s, layer_list list, class_cursor *cursor,
                       const clift_layer *layer)
{
    if (s->root->keras3) {
        const int number = cursor->next++;
        return has(list.group, stored_name(list, layer->class_name, number).text) ? number
                                                                                  : NOT_STORED;
    }
    return cursor->some_are_shared && may_be_shared(s, layer) ? NOT_STORED
                                                              : take_next_stored(list, cursor);
}

/* Adds one if there is none. The array has room for that. */
static class_cursor *cursor_for(class_cursor *cursors, layer_list list, const clift_layer *model,
                                const char *class_name)
{
    while (cursors->class_name && strcmp(cursors->class_name, class_name) != 0)
        cursors++;
    if (!cursors->class_name)
        *cursors = start_class(list, model, class_name);
    return cursors;
}

static clift_status read_model(const store *s, hid_t owner, const char *name, clift_layer *model);

static clift_status read_layer(const store *s, hid_t owner, const char *name, clift_layer *layer)
{
    clift_weight *first = layer->weights, *last = first, *const end = first + layer->weight_count;
    clift_status status = CLIFT_OK;

    if (!layer->kind)
        return read_model(s, owner, name, layer);
    if (layer->layer_count) {
        const clift_path wrapped = part_name(s, owner, name, "layer");
        return has(owner, wrapped.text) ? read_layer(s, owner, wrapped.text, layer->layers)
                                        : share_weights(s, layer->layers);
    }
    for (; !status && first < end; first = last) {
        while (last < end && strcmp(last->holder, first->holder) == 0)
            last++;
        status = read_variables(s, owner, name, first, (int)(last - first));
    }
    return status ? clift_layer_wrap(layer, status, s->err) : CLIFT_OK;
}

static const char *const WEIGHTED[] = {"Conv1D",
                                       "Conv1DTranspose",
                                       "DepthwiseConv1D",
                                       "SeparableConv1D",
                                       "Dense",
                                       "Embedding",
                                       "BatchNormalization",
                                       "LayerNormalization",
                                       "RMSNormalization",
                                       "PReLU",
                                       "LSTM",
                                       "GRU",
                                       "SimpleRNN",
                                       "RNN",
                                       "Bidirectional",
                                       "TimeDistributed",
                                       "Attention",
                                       "AdditiveAttention",
                                       "MultiHeadAttention",
                                       "GroupedQueryAttention",
                                       "Functional",
                                       "Sequential"};

/* Some of those may have no weights, and still take their numbers. */
static bool is_numbered(const clift_layer *layer)
{
    for (size_t i = 0; i < CLIFT_COUNT(WEIGHTED); i++)
        if (strcmp(layer->class_name, WEIGHTED[i]) == 0)
            return true;
    return !layer->kind || layer->weight_count;
}

static clift_status read_layers(const store *s, layer_list list, clift_layer *model)
{
    class_cursor *cursors = calloc(model->layer_count + CLIFT_COUNT(WEIGHTED), sizeof *cursors);
    clift_status status = cursors ? CLIFT_OK : clift_out_of_memory(s->err);

    for (int i = 0; !status && i < model->layer_count; i++) {
        clift_layer *layer = &model->layers[i];
        if (!is_numbered(layer))
            continue;
        const int number =
            take_number(s, list, cursor_for(cursors, list, model, layer->class_name), layer);
        if (number == NOT_STORED)
            status = share_weights(s, layer);
        else if (clift_layer_weight_count(layer))
            status =
                read_layer(s, list.group, stored_name(list, layer->class_name, number).text, layer);
    }
    for (size_t i = 0; !status && i < CLIFT_COUNT(WEIGHTED); i++) {
        const int extra = take_next_stored(list, cursor_for(cursors, list, model, WEIGHTED[i]));
        if (extra != NOT_STORED)
            status = clift_layer_fail(model, s->err,
                                      "the weights of %s are left over" CLIFT_NOT_THIS_MODEL,
                                      make_id(WEIGHTED[i], extra).text);
    }
    free(cursors);
    return status;
}

/* The outermost model's `name` is empty. */
static clift_status read_model(const store *s, hid_t owner, const char *name, clift_layer *model)
{
    hid_t group, layers = H5I_INVALID_HID;
    clift_status status;

    if (s->layout.backslashes) {
        const clift_path prefix =
            clift_path_of("%s%s%s\\", name, *name ? "\\" : "", s->layout.list);
        return read_layers(s, (layer_list){owner, prefix.text}, model);
    }
    if (!(status = clift_h5_open_member(owner, *name ? name : "/", &group, s->err)) &&
        !(status = clift_h5_open_member(group, s->layout.list, &layers, s->err)))
        status = read_layers(s, (layer_list){layers, ""}, model);
    clift_h5_drop(layers);
    clift_h5_drop(group);
    return status;
}

clift_status clift_h5_read_store(hid_t file, clift_layer *model, clift_network *network,
                                 clift_error *err)
{
    return read_model(&(store){find_layout(file), model, network, err}, file, "", model);
}

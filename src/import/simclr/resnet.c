/* SimCLR's ResNets, built while walking through their variables.
 *
 * TF2 names a layer by its path among Python objects, where layers without weights leave gaps in
 * the lists. TF1 numbers the convolutions, and the batch norms, in order of creation. So
 * this code gives each layer its TF2 path, and asks for the layers in TF1's order. */
#include "graph/build.h"
#include "import/simclr/reader.h"

#define TF2_ROOT "model/resnet_model/"
#define STEM_LIST TF2_ROOT "initial_conv_relu_max_pool"
#define BLOCK_PATH TF2_ROOT "block_groups/%d/layers/%d"

typedef struct {
    clift_reader *reader;
    clift_graph *graph;
    clift_simclr_variant *variant;
    bool tf2;
    int convs, norms;        /* so far */
    clift_name_buffer title; /* of the stem or the block at hand */
} walk;

static walk start_walk(clift_reader *reader)
{
    return (walk){reader, reader->graph, &reader->simclr->variant, .tf2 = reader->simclr->tf2};
}

static clift_name_buffer numbered(const char *kind, int number)
{
    return clift_named(number ? "base_model/%s_%d" : "base_model/%s", kind, number);
}

static bool has_scope(const walk *w, clift_name_buffer scope)
{
    return clift_reader_has(w->reader, clift_named("%s/*", scope.text));
}

/* The kernel's (taps, taps, inputs, filters), or zeros. */
static const int64_t *kernel_shape(const walk *w, clift_name_buffer scope)
{
    static const int64_t none[CLIFT_BUNDLE_MAX_RANK];
    const clift_bundle_entry *kernel =
        clift_reader_find(w->reader, clift_named("%s/kernel", scope.text));
    return kernel ? kernel->dims : none;
}

/* The same for a convolution of TF1 that is still to come; 0 is the next. */
static const int64_t *shape_ahead(const walk *w, int ahead)
{
    return kernel_shape(w, numbered("conv2d", w->convs + ahead));
}

static clift_name_buffer title_of(const walk *w, const char *part)
{
    return clift_named("%s/%s", w->title.text, part);
}

static int channels_of(const walk *w, clift_value x)
{
    return clift_graph_shape(w->graph, x).channels;
}

/* `layer` has its TF2 scopes. */
static clift_value conv(walk *w, clift_value x, const char *part, clift_linear layer)
{
    layer.title = title_of(w, part);
    if (!w->tf2)
        layer.scope = numbered("conv2d", w->convs++);
    if (!w->tf2 && *layer.norm.text)
        layer.norm = numbered("batch_normalization", w->norms++);
    return clift_reader_linear(w->reader, x, &layer, NULL);
}

/* `layer`, with its convolution and its batch norm at these places of a TF2 list. */
static clift_linear at(clift_name_buffer list, int conv_place, int norm_place, clift_linear layer)
{
    layer.scope = clift_named("%s/%d/conv2d", list.text, conv_place);
    layer.norm = clift_named("%s/%d/bn", list.text, norm_place);
    return layer;
}

static clift_linear plain(int taps, int stride, int filters)
{
    return (clift_linear){.taps = taps, .stride = stride, .filters = filters};
}

static clift_linear rectified(int taps, int stride, int filters)
{
    return (clift_linear){.taps = taps, .stride = stride, .filters = filters, .has_relu = true};
}

static clift_value activate(const walk *w, clift_value x, clift_activation_kind kind)
{
    return clift_build_activation(w->graph, x, (clift_activation){.kind = kind});
}

/* ---- The stem ---- */

bool clift_resnet_identify(clift_reader *reader)
{
    reader->simclr->tf2 = clift_reader_has(reader, clift_named(STEM_LIST "/*"));
    const walk w = start_walk(reader);
    const int64_t *first =
        w.tf2 ? kernel_shape(&w, clift_named(STEM_LIST "/0/conv2d")) : shape_ahead(&w, 0);
    const bool has_three = w.tf2 ? clift_reader_has(reader, clift_named(STEM_LIST "/6/bn/*"))
                                 : shape_ahead(&w, 1)[0] == 3;

    if (first[0] == 7)
        w.variant->stem = CLIFT_STEM_7X7;
    else
        w.variant->stem = has_three ? CLIFT_STEM_DEEP : CLIFT_STEM_CIFAR;
    return w.tf2 || clift_reader_has(reader, clift_named("base_model/conv2d*"));
}

static clift_value stem(walk *w, clift_value x)
{
    const clift_name_buffer list = {STEM_LIST};
    w->title = clift_named("stem");
    switch (w->variant->stem) {
    case CLIFT_STEM_CIFAR:
        return conv(w, x, "conv", at(list, 0, 2, rectified(3, 1, CLIFT_ANY_SIZE)));
    case CLIFT_STEM_7X7:
        x = conv(w, x, "conv", at(list, 0, 2, rectified(7, 2, CLIFT_ANY_SIZE)));
        break;
    case CLIFT_STEM_DEEP:
        x = conv(w, x, "conv1", at(list, 0, 1, rectified(3, 2, CLIFT_ANY_SIZE)));
        x = conv(w, x, "conv2", at(list, 2, 3, rectified(3, 1, channels_of(w, x))));
        x = conv(w, x, "conv3", at(list, 4, 6, rectified(3, 1, CLIFT_ANY_SIZE)));
        break;
    }
    /* TensorFlow's SAME padding. */
    const clift_slide slide = {3, 2, 1, {clift_graph_shape(w->graph, x).rows % 2, 1}};
    return clift_reader_list(w->reader, title_of(w, "pool"), "MaxPool 3x3/2",
                             clift_build_max_pool(w->graph, x, (clift_window){slide, slide}));
}

/* ---- The parts of a block ---- */

/* At stride 2 the zeros past the edge count towards the average. At stride 1 they do not. */
static clift_value average(walk *w, clift_value x, int stride)
{
    const clift_margin zeros = {.after = clift_graph_shape(w->graph, x).rows % stride};
    const clift_slide slide = {2, stride, 1, {.after = stride == 1}};
    x = clift_build_pad(w->graph, x, (clift_padding){.rows = zeros, .columns = zeros});
    return clift_reader_list(w->reader, title_of(w, "pool"),
                             stride == 1 ? "AveragePool 2x2" : "AveragePool 2x2/2",
                             clift_build_average_pool(w->graph, x, (clift_window){slide, slide}));
}

static clift_value shortcut(walk *w, clift_value x, clift_name_buffer block, int stride)
{
    const clift_name_buffer list = clift_named(
        "%s/%s", block.text, w->variant->bottleneck ? "projection_layers" : "shortcut_layers");
    if (!w->variant->averaging_shortcuts)
        return conv(w, x, "shortcut", at(list, 0, 1, plain(1, stride, CLIFT_ANY_SIZE)));
    const int place = stride == 1 ? 1 : 2; /* after the average, and the padding if it has any */
    return conv(w, average(w, x, stride), "shortcut",
                at(list, place, place + 1, plain(1, 1, CLIFT_ANY_SIZE)));
}

/* Half 0 or 1 of the channels. */
static clift_value half(const walk *w, clift_value x, int which)
{
    const int size = channels_of(w, x) / 2;
    return clift_build_pad(w->graph, x,
                           (clift_padding){.channels = {-size * which, -size * (1 - which)}});
}

static clift_value join_halves(const walk *w, clift_value x, float sign)
{
    const clift_value first = half(w, x, 0), second = half(w, x, 1);
    return clift_build_add(w->graph, first, clift_build_scale(w->graph, second, sign));
}

static clift_value gate(const walk *w, clift_value x, clift_value logit)
{
    return clift_build_multiply(w->graph, x, activate(w, logit, CLIFT_SIGMOID));
}

static clift_value select_kernels(walk *w, clift_value x, clift_name_buffer entry, int stride)
{
    const int doubled = 2 * channels_of(w, x);
    clift_linear both = rectified(3, stride, doubled);
    clift_linear reduce = rectified(1, 1, CLIFT_ANY_SIZE), expand = plain(1, 1, doubled);
    both.scope = clift_named("%s/conv2d_fixed_padding/conv2d", entry.text);
    both.norm = clift_named("%s/batch_norm_relu/bn", entry.text);
    reduce.scope = clift_named("%s/conv2d_0", entry.text);
    reduce.norm = clift_named("%s/batch_norm_relu_1/bn", entry.text);
    expand.scope = clift_named("%s/conv2d_1", entry.text);

    x = conv(w, x, "conv2", both);
    clift_value votes = join_halves(w, clift_build_mean(w->graph, x), 1);
    votes = conv(w, votes, "sk_reduce", reduce);
    votes = conv(w, votes, "sk_expand", expand);

    /* A softmax of two is the sigmoid of their difference. */
    const clift_value lead = join_halves(w, votes, -1);
    const clift_value first = gate(w, half(w, x, 0), lead);
    const clift_value second = gate(w, half(w, x, 1), clift_build_scale(w->graph, lead, -1));
    return clift_reader_list(w->reader, title_of(w, "sk"), "Mix of halves",
                             clift_build_add(w->graph, first, second));
}

static clift_value excite(walk *w, clift_value x, clift_name_buffer entry)
{
    if (!w->variant->squeeze_excitation)
        return x;
    clift_linear reduce = rectified(1, 1, CLIFT_ANY_SIZE), expand = plain(1, 1, channels_of(w, x));
    reduce.scope = clift_named("%s/se_reduce", entry.text);
    expand.scope = clift_named("%s/se_expand", entry.text);
    reduce.has_bias = expand.has_bias = true;

    const clift_value reduced = conv(w, clift_build_mean(w->graph, x), "se_reduce", reduce);
    const clift_value logit = conv(w, reduced, "se_expand", expand);
    return clift_reader_list(w->reader, title_of(w, "se"), "Sigmoid gate", gate(w, x, logit));
}

static clift_value basic_branch(walk *w, clift_value x, clift_name_buffer block, int stride,
                                int filters)
{
    const clift_name_buffer list = clift_named("%s/conv2d_bn_layers", block.text);
    x = conv(w, x, "conv1", at(list, 0, 1, rectified(3, stride, filters)));
    x = conv(w, x, "conv2", at(list, 2, 3, plain(3, 1, filters)));
    return excite(w, x, clift_named("%s/se_layer", block.text));
}

static clift_value bottleneck_branch(walk *w, clift_value x, clift_name_buffer block, int stride,
                                     int filters)
{
    const clift_name_buffer list = clift_named("%s/conv_relu_dropblock_layers", block.text);
    const int last = w->variant->selective_kernels ? 5 : 6;

    x = conv(w, x, "conv1", at(list, 0, 1, rectified(1, 1, CLIFT_ANY_SIZE)));
    if (w->variant->selective_kernels)
        x = select_kernels(w, x, clift_named("%s/3", list.text), stride);
    else
        x = conv(w, x, "conv2", at(list, 3, 4, rectified(3, stride, channels_of(w, x))));
    x = conv(w, x, "conv3", at(list, last, last + 1, plain(1, 1, filters)));
    return excite(w, x, clift_named("%s/%d", list.text, last + 3));
}

/* ---- Groups of blocks ---- */

/* Just after the stem. */
static void infer_blocks(const walk *w)
{
    clift_simclr_variant *variant = w->variant;
    const clift_reader *reader = w->reader;
    if (w->tf2) {
        variant->bottleneck = clift_reader_has(reader, clift_named("*/projection_layers/*"));
        variant->selective_kernels = clift_reader_has(reader, clift_named("*/conv2d_0/*"));
        variant->squeeze_excitation = clift_reader_has(reader, clift_named("*/se_reduce/*"));
    } else {
        const int64_t *middle = shape_ahead(w, 2);
        variant->bottleneck = shape_ahead(w, 1)[0] == 1;
        variant->selective_kernels = variant->bottleneck && middle[3] - middle[2] == middle[2];
        variant->squeeze_excitation = clift_reader_has(reader, clift_named("base_model/*/bias"));
    }
    /* Behind a CIFAR stem, basic blocks show sk_ratio only by the gap that the average leaves. */
    variant->averaging_shortcuts =
        variant->selective_kernels || variant->stem == CLIFT_STEM_DEEP ||
        clift_reader_has(reader, clift_named("*/shortcut_layers/[23]/bn/*"));
}

/* In TF1, the next group shows by its shortcut, a 1x1 convolution before those of the branch. */
static bool group_goes_on(const walk *w, int group, int index)
{
    if (w->tf2)
        return has_scope(w, clift_named(BLOCK_PATH, group, index));
    if (!has_scope(w, numbered("batch_normalization", w->norms)))
        return false;
    return shape_ahead(w, 0)[0] != 1 || (w->variant->bottleneck && shape_ahead(w, 1)[0] != 1);
}

static clift_value block(walk *w, clift_value x, int group, int index)
{
    const clift_name_buffer path = clift_named(BLOCK_PATH, group, index);
    const int stride = group && !index ? 2 : 1;
    w->title = clift_named("group%d/block%d", group + 1, index + 1);

    const clift_value skip = index ? x : shortcut(w, x, path, stride);
    const clift_value branch = (w->variant->bottleneck ? bottleneck_branch : basic_branch)(
        w, x, path, stride, channels_of(w, skip));
    return clift_reader_list(w->reader, w->title, "Add, ReLU",
                             activate(w, clift_build_add(w->graph, branch, skip), CLIFT_RELU));
}

clift_value clift_resnet_build(clift_reader *reader, clift_value images)
{
    walk w = start_walk(reader);
    clift_value x = stem(&w, images);

    w.variant->width = channels_of(&w, x);
    infer_blocks(&w);
    for (int group = 0; group < CLIFT_SIMCLR_GROUPS; group++) {
        int *count = &w.variant->blocks[group];
        do
            x = block(&w, x, group, (*count)++);
        while (!w.graph->status && group_goes_on(&w, group, *count));
    }
    return clift_reader_list(reader, clift_named("hidden"), "Mean", clift_build_mean(w.graph, x));
}

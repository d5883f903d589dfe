/* A SimCLR model: the ResNet, its projection head and its classifier. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/build.h"
#include "import/archive/walk.h"
#include "import/importer.h"
#include "import/simclr/reader.h"

enum { RGB = 3, STANDARD_WIDTH = 64 };

static clift_name_buffer projection_scope(const clift_reader *reader, int layer)
{
    if (reader->simclr->tf2)
        return clift_named("model/_projection_head/linear_layers/%d", layer);
    const bool linear = clift_reader_has(reader, clift_named("head_contrastive/l_0/*"));
    return clift_named("head_contrastive/%s_%d", linear ? "l" : "nl", layer);
}

static int count_projection_layers(const clift_reader *reader)
{
    int count = 0;
    while (clift_reader_has(reader, clift_named("%s/*", projection_scope(reader, count).text)))
        count++;
    return count;
}

static clift_value project(clift_reader *reader, clift_value x, int number)
{
    const bool is_last = number == reader->simclr->variant.projection_layers - 1;
    const clift_name_buffer scope = projection_scope(reader, number);
    const clift_linear layer = {
        .title = clift_named(is_last ? "projection" : "projection/layer%d", number + 1),
        .scope = clift_named("%s/dense", scope.text),
        .norm = clift_named("%s/%s", scope.text,
                            reader->simclr->tf2 ? "bn_relu/bn" : "batch_normalization"),
        .filters = is_last ? CLIFT_ANY_SIZE : clift_graph_shape(reader->graph, x).channels,
        .lacks_beta = is_last,
        .has_relu = !is_last};
    return clift_reader_linear(reader, x, &layer, NULL);
}

/* As in Python, a negative selector counts from the end. */
static void normalise_selector(clift_reader *reader)
{
    clift_simclr *simclr = reader->simclr;
    const int layers = simclr->variant.projection_layers;
    if (simclr->proj_selector < -1 - layers || simclr->proj_selector > layers)
        clift_graph_fail(reader->graph, CLIFT_EINVAL,
                         "the projection selector is %d (%s), but with %d projection layers "
                         "`proj_selector` goes from %d to %d",
                         simclr->proj_selector,
                         clift_simclr_origin_phrase(simclr->proj_selector_origin), layers,
                         -1 - layers, layers);
    else if (simclr->proj_selector < 0)
        simclr->proj_selector += layers + 1;
}

/* All but the last layer of the head keep the width, so only that one can show in the shapes. */
static clift_value classifier_input(clift_reader *reader, const clift_bundle_entry *kernel,
                                    clift_value selected, clift_value hidden, clift_value last)
{
    clift_simclr *simclr = reader->simclr;
    const int width = clift_graph_shape(reader->graph, selected).channels;
    const int64_t wanted = kernel ? kernel->dims[0] : width;
    const bool fits_last = wanted == clift_graph_shape(reader->graph, last).channels;
    const bool fits_hidden = wanted == clift_graph_shape(reader->graph, hidden).channels;

    if (wanted == width || !(fits_last || fits_hidden))
        return selected;
    if (simclr->proj_selector_origin != CLIFT_FROM_DEFAULT)
        return clift_graph_fail(
            reader->graph, CLIFT_EINVAL,
            "the projection selector %d (%s) gives %d values, but the "
            "classifier takes %d; set `proj_selector` to %s",
            simclr->proj_selector, clift_simclr_origin_phrase(simclr->proj_selector_origin), width,
            (int)wanted, fits_last ? "-1" : "the value that it was trained with");
    simclr->proj_selector = simclr->variant.projection_layers;
    simclr->proj_selector_origin = CLIFT_FROM_SHAPES;
    return last;
}

/* @return its number. */
static int add_output(clift_reader *reader, const char *name, clift_value value)
{
    const int number = reader->graph->output_count;
    clift_build_output(reader->graph, value);
    if (!reader->graph->status)
        clift_graph_name_port(reader->graph, &reader->graph->outputs[number], name, 0, 1);
    return number;
}

static void add_heads(clift_reader *reader, clift_value hidden)
{
    clift_simclr *simclr = reader->simclr;
    const clift_linear classifier = {
        .title = {"logits"},
        .scope = clift_named("%s/linear_layer/dense",
                             simclr->tf2 ? "model/supervised_head" : "head_supervised"),
        .has_bias = true};
    const bool classifies = clift_reader_has(reader, clift_named("%s/*", classifier.scope.text));
    const int layers = simclr->variant.projection_layers = count_projection_layers(reader);
    clift_value last = hidden, selected = hidden;

    if (classifies || simclr->proj_selector_origin == CLIFT_FROM_OPTION)
        normalise_selector(reader);
    for (int number = 0; number < layers; number++) {
        last = project(reader, last, number);
        selected = number < simclr->proj_selector ? last : selected;
    }
    simclr->hidden_output = add_output(reader, "hidden", hidden);
    simclr->projection_output = layers ? add_output(reader, "projection", last) : -1;
    if (!classifies) {
        simclr->logits_output = -1;
        simclr->proj_selector = 0;
        simclr->proj_selector_origin = CLIFT_FROM_DEFAULT;
        return;
    }
    const clift_bundle_entry *kernel =
        clift_reader_find(reader, clift_named("%s/kernel", classifier.scope.text));
    const clift_value logits =
        clift_reader_linear(reader, classifier_input(reader, kernel, selected, hidden, last),
                            &classifier, &simclr->classifier_l2);
    simclr->classes = clift_graph_shape(reader->graph, logits).channels;
    simclr->logits_output = add_output(reader, "logits", logits);
}

static clift_status build(clift_reader *reader, clift_error *err)
{
    const int size = reader->simclr->image_size;
    const clift_value images = clift_build_input(reader->graph, (clift_shape){size, size, 1, RGB});
    if (!reader->graph->status)
        clift_graph_name_port(reader->graph, reader->graph->inputs, "images", 0, 3);
    add_heads(reader, clift_resnet_build(reader, images));
    clift_reader_refuse_leftovers(reader);
    return clift_graph_status(reader->graph, err);
}

static void describe(clift_simclr *simclr)
{
    static const char *const stems[] = {
        [CLIFT_STEM_CIFAR] = "CIFAR", [CLIFT_STEM_7X7] = "7x7", [CLIFT_STEM_DEEP] = "deep"};
    const clift_simclr_variant *v = &simclr->variant;
    const int *n = v->blocks, depth = 2 + (n[0] + n[1] + n[2] + n[3]) * (v->bottleneck ? 3 : 2);
    const char *averaging = v->averaging_shortcuts ? ", averaging shortcuts" : "";
    const clift_name_buffer head = v->projection_layers > 1
                                       ? clift_named("%d-layer", v->projection_layers)
                                       : clift_named("%s", v->projection_layers ? "linear" : "no");
    snprintf(simclr->description, sizeof simclr->description,
             "ResNet-%d (%d+%d+%d+%d %s blocks), width %g, %s stem%s%s, %.20s projection head",
             depth, n[0], n[1], n[2], n[3], v->bottleneck ? "bottleneck" : "basic",
             (double)v->width / STANDARD_WIDTH, stems[v->stem],
             v->selective_kernels ? ", selective kernels" : averaging,
             v->squeeze_excitation ? ", squeeze-excitation" : "", head.text);
}

static clift_status read_step(const clift_reader *reader, clift_error *err)
{
    const clift_bundle_entry *step = clift_reader_find(reader, clift_named("global_step"));
    reader->simclr->global_step = -1;
    return step ? clift_bundle_read_integer(reader->bundle, step, &reader->simclr->global_step, err)
                : CLIFT_OK;
}

static clift_status refuse_foreign(const clift_bundle *bundle, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s is a TensorFlow checkpoint, but not SimCLR's: it has no ResNet under "
                      "base_model or model/resnet_model. A checkpoint holds no architecture, so "
                      "save a Keras model whole, with model.save()",
                      basename(clift_bundle_path(bundle, 0)));
}

static clift_status read_model(clift_reader *reader, const char *folder,
                               const clift_model_options *options, clift_error *err)
{
    clift_network *network = reader->network;
    clift_status status;

    if (!clift_resnet_identify(reader))
        return refuse_foreign(reader->bundle, err);
    if (options->json)
        return clift_fail(err, CLIFT_EINVAL, "`model_json` is for Keras models, not for SimCLR");
    network->format = reader->simclr->tf2 ? "TensorFlow 2 checkpoint" : "TensorFlow 1 checkpoint";
    if ((status = clift_network_add_bundle(network, reader->bundle, err)) ||
        (status = clift_simclr_read_settings(folder, options, network, err)) ||
        (status = read_step(reader, err)) || (status = build(reader, err)))
        return status;
    describe(reader->simclr);
    return clift_simclr_check_image_size(reader->simclr, err);
}

static clift_status import_simclr(const clift_model_path *model, const clift_model_options *options,
                                  clift_network *network, clift_error *err)
{
    clift_checkpoint checkpoint;
    clift_bundle *bundle;
    size_t count;
    clift_status status;
    if ((status = clift_checkpoint_locate(model->path, &checkpoint, err)) ||
        (status = clift_bundle_open(NULL, checkpoint.prefix.text, &bundle, err)))
        return status;

    clift_bundle_entries(bundle, &count);
    clift_reader reader = {bundle, calloc(count + 1, sizeof *reader.taken), network,
                           &network->graph, &network->simclr};
    status = reader.taken ? read_model(&reader, checkpoint.folder.text, options, err)
                          : clift_out_of_memory(err);
    free(reader.taken);
    clift_bundle_close(bundle);
    return status;
}

static bool is_checkpoint(const clift_model_path *model, clift_finder *finder)
{
    return !model->spool && !clift_is_packed(model->head) &&
           clift_is_checkpoint(model->path, finder);
}

const clift_importer clift_simclr_importer = {"a SimCLR checkpoint (with an .index file)",
                                              is_checkpoint, import_simclr};

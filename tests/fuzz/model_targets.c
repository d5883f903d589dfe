/* The linker routes two functions through this file; see CMakeLists.txt. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/little_endian.h"
#include "graph/evaluate.h"
#include "graph/op.h"
#include "import/bounds.h"
#include "import/checks.h"
#include "import/keras/h5_reader.h"
#include "import/keras/layers/layers.h"
#include "import/keras/python_code.h"
#include "import/pytorch/pickle.h"
#include "import/tensorflow/bundle.h"
#include "targets.h"

static bool imports(const char *path)
{
    clift_network network;
    clift_error err;
    const clift_status status = import_model(path, NULL, &network, &err);
    clift_network_release(&network);
    return !status;
}

/* A SavedModel's protobuf, beside a fixture's variables. */

static const char *folder_with_variables(const char *model)
{
    const char *folder = scratch_path(model);
    if (mkdir(folder, 0700) ||
        symlink(fixture_path(text("models/%s/variables", model)), text("%s/variables", folder)))
        fail_test("cannot make %s", folder);
    put_input(text("%s/saved_model.pb", folder), "", 0);
    return folder;
}

static bool run_saved_model(const uint8_t *data, size_t size)
{
    static const char *file;
    if (!file)
        file = text("%s/saved_model.pb", folder_with_variables("bpnet"));
    return imports(put_input(file, data, size));
}

static void seed_saved_model(seed_taker *take)
{
    seed_from_fixture(take, "models/bpnet/saved_model.pb");
}

static bool run_keras_metadata(const uint8_t *data, size_t size)
{
    static const char *folder, *file;
    if (!file)
        file = text("%s/keras_metadata.pb", folder = folder_with_variables("chrombpnet-nobias"));
    put_input(file, data, size);
    return imports(folder);
}

static void seed_keras_metadata(seed_taker *take)
{
    seed_from_fixture(take, "models/chrombpnet-nobias/keras_metadata.pb");
}

/* The object graph lies among the variables, behind two CRCs, so the input takes its place. */

static clift_cursor object_graph;

clift_status real_read_string(const clift_bundle *, const clift_bundle_entry *, uint8_t **,
                              size_t *, clift_error *) __asm__("__real_clift_bundle_read_string");
__typeof__(real_read_string) read_string __asm__("__wrap_clift_bundle_read_string");

clift_status read_string(const clift_bundle *bundle, const clift_bundle_entry *entry,
                         uint8_t **bytes, size_t *size, clift_error *err)
{
    if (!object_graph.at)
        return real_read_string(bundle, entry, bytes, size, err);
    *bytes = copy_input(object_graph.at, *size = object_graph.left);
    return CLIFT_OK;
}

static bool run_object_graph(const uint8_t *data, size_t size)
{
    static const char *folder;
    folder = folder ? folder : fixture_path("models/bpnet");
    object_graph = (clift_cursor){.at = data, .left = size};
    const bool accepted = imports(folder);
    object_graph.at = NULL;
    return accepted;
}

static void seed_object_graph(seed_taker *take)
{
    clift_bundle *bundle;
    clift_error err;
    uint8_t *bytes;
    size_t size;
    assert_ok(
        clift_bundle_open(NULL, fixture_path("models/bpnet/variables/variables"), &bundle, &err),
        &err);
    const clift_bundle_entry *entry = clift_bundle_find(bundle, "_CHECKPOINTABLE_OBJECT_GRAPH");
    assert_ok(real_read_string(bundle, entry, &bytes, &size, &err), &err);
    take(bytes, size);
    free(bytes);
    clift_bundle_close(bundle);
}

/* A checkpoint's index, with its CRCs put right, read as a SimCLR network. */

/* @return the block that the handle leads to. */
static clift_cursor sign_block(uint8_t *table, size_t size, clift_cursor *handle)
{
    const uint64_t offset = clift_take_varint(handle), length = clift_take_varint(handle);
    if (offset > size || length > size - offset || size - offset - length < 5)
        return (clift_cursor){.failed = true};
    sign(table + offset, length + 1);
    return (clift_cursor){.at = table + offset, .left = length};
}

static void sign_table(uint8_t *table, size_t size)
{
    enum { FOOTER = 48 };
    if (size < FOOTER)
        return;
    clift_cursor footer = {.at = table + size - FOOTER, .left = FOOTER};
    sign_block(table, size, &footer);
    for (clift_cursor index = sign_block(table, size, &footer); index.left && !index.failed;) {
        clift_take_varint(&index);
        const uint64_t key = clift_take_varint(&index), value = clift_take_varint(&index);
        clift_take_bytes(&index, key);
        clift_cursor handle = {.at = clift_take_bytes(&index, value), .left = value};
        if (handle.at && value)
            sign_block(table, size, &handle);
    }
}

static const char *const CHECKPOINTS[] = {"simclr/ckpt-tf1-pretrain/model.ckpt-80",
                                          "simclr/ckpt-tf2-basic/ckpt-6"};

static bool run_checkpoint(const uint8_t *data, size_t size)
{
    static const char *indexes[CLIFT_COUNT(CHECKPOINTS)];
    uint8_t *table = copy_input(data, size);
    bool accepted = false;

    sign_table(table, size);
    for (size_t i = 0; !accepted && i < CLIFT_COUNT(CHECKPOINTS); i++) {
        if (!indexes[i]) {
            indexes[i] = scratch_path(text("%zu.index", i));
            if (symlink(fixture_path(text("%s.data-00000-of-00001", CHECKPOINTS[i])),
                        scratch_path(text("%zu.data-00000-of-00001", i))))
                fail_test("cannot link to %s", CHECKPOINTS[i]);
        }
        accepted = imports(put_input(indexes[i], table, size));
    }
    free(table);
    return accepted;
}

static void seed_checkpoint(seed_taker *take)
{
    for (size_t i = 0; i < CLIFT_COUNT(CHECKPOINTS); i++)
        seed_from_fixture(take, text("%s.index", CHECKPOINTS[i]));
}

/* A layer graph without a container. Each layer gets ones in whatever shape it asks for. */

const float *real_weight(const clift_layer_builder *, const char *, int,
                         const int *) __asm__("__real_clift_builder_weight");
__typeof__(real_weight) weight __asm__("__wrap_clift_builder_weight");

const float *weight(const clift_layer_builder *site, const char *role, int rank, const int *dims)
{
    static float ones[1 << 14];
    size_t room = CLIFT_COUNT(ones);
    if (site->layer->weights->values)
        return real_weight(site, role, rank, dims);
    for (int axis = 0; axis < rank; axis++)
        room /= CLIFT_MAX(dims[axis], 1);
    if (!room)
        clift_graph_fail(site->graph, CLIFT_EFORMAT, "too large to fuzz");
    for (size_t i = 0; i < CLIFT_COUNT(ones) && !ones[CLIFT_COUNT(ones) - 1]; i++)
        ones[i] = 1;
    return room ? ones : NULL;
}

static bool run_layer_graph(const uint8_t *data, size_t size)
{
    char *json = copy_input(data, size);
    json_t *config = NULL;
    clift_layer model = {0};
    clift_network network = {0};
    clift_error err;

    const bool accepted = !clift_json_parse_python(json, &config, &err) &&
                          !clift_architecture_read(config, &model, &err) &&
                          !clift_architecture_assemble(&model, 0, &network, &err);
    clift_network_release(&network);
    clift_architecture_release(&model);
    json_decref(config);
    free(json);
    return accepted;
}

/* Leaves out what only training reads, so that mutations land where they matter. */
static void prune(json_t *json)
{
    const char *key;
    json_t *item;
    void *next;
    size_t i;
    json_array_foreach (json, i, item)
        prune(item);
    json_object_foreach_safe(json, next, key, item)
    {
        if (strstr(key, "izer") || strstr(key, "_constraint") || strcmp(key, "dtype") == 0)
            json_object_del(json, key);
        else
            prune(item);
    }
}

static const char *config_of(const char *model)
{
    clift_h5_strings strings = {0};
    clift_error err;
    hid_t file;
    assert_ok(clift_h5_open_model(NULL, fixture_path(model), &file, &err), &err);
    assert_ok(clift_h5_read_strings(file, "model_config", &strings, &err), &err);
    json_t *config = json_loads(strings.items[0], 0, NULL);
    prune(config);
    char *dumped = json_dumps(config, JSON_COMPACT);
    const char *kept = text("%s", dumped);
    free(dumped);
    json_decref(config);
    clift_h5_strings_release(&strings);
    clift_h5_drop(file);
    return kept;
}

static void seed_layer_graph(seed_taker *take)
{
    static const char *const models[] = {
        "models/activations.h5",      "models/bpnet-twotask.h5",    "models/branched.h5",
        "models/chrombpnet-full.h5",  "models/keras3.h5",           "models/operators.h5",
        "layers/keras2-recurrent.h5", "layers/keras3-recurrent.h5", "layers/keras2-attention.h5",
        "layers/keras3-attention.h5", "layers/keras2-cudnn.h5"};
    for (size_t i = 0; i < CLIFT_COUNT(models); i++) {
        const char *config = config_of(models[i]);
        take(config, strlen(config));
    }
    seed_from_fixture(take, "models/pooled.json");
}

/* A Lambda's code, in base64. */

static bool run_lambda(const uint8_t *data, size_t size)
{
    char *code = copy_input(data, size);
    const bool known = clift_recognise_python(code) != CLIFT_PYTHON_UNKNOWN;
    free(code);
    return known;
}

static void seed_lambda(seed_taker *take)
{
    static const char *const models[] = {"bpnet.h5", "bpnet-twotask.h5", "chrombpnet-full.h5"};
    for (size_t i = 0; i < CLIFT_COUNT(models); i++) {
        json_t *config = json_loads(config_of(text("models/%s", models[i])), 0, NULL), *layer;
        const char *code;
        size_t place;
        json_array_foreach (json_object_get(json_object_get(config, "config"), "layers"), place,
                            layer)
            if (!json_unpack(layer, "{s{s[s]}}", "config", "function", &code))
                take(code, strlen(code));
        json_decref(config);
    }
}

/* PyTorch's files, and a pickle alone, in which every value is then read as a number. */

static const char *const OLDER_TORCH_FILES[] = {"pytorch/files/seed-cherimoya.torch",
                                                "pytorch/files/seed-chrombpnet.torch",
                                                "pytorch/files/seed-procapnet.torch"};

static bool run_pytorch(const uint8_t *data, size_t size)
{
    return imports(put_input(input_path(), data, size));
}

static void seed_pytorch(seed_taker *take)
{
    seed_from_fixture(take, "pytorch/models/bpnet-plain.torch");
    for (size_t i = 0; i < CLIFT_COUNT(OLDER_TORCH_FILES); i++)
        seed_from_fixture(take, OLDER_TORCH_FILES[i]);
}

static bool run_pickle(const uint8_t *data, size_t size)
{
    clift_pickles pickles = {0};
    const clift_pickled *root;
    clift_error err;
    double number;

    const clift_status status =
        clift_pickle_read(&pickles, &(clift_cursor){data, .left = size}, &root, &err);
    for (const clift_pickled *value = pickles.last; value; value = value->previous)
        clift_pickled_number(clift_pickled_is(value, CLIFT_PICKLED_DICT)
                                 ? clift_pickled_get(value, "trimming")
                                 : value,
                             &number);
    clift_pickles_release(&pickles);
    return !status;
}

static void seed_pickle(seed_taker *take)
{
    enum { HEADER_PICKLES = 3 };
    for (size_t i = 0; i < CLIFT_COUNT(OLDER_TORCH_FILES); i++) {
        clift_pickles pickles = {0};
        clift_cursor bytes = {0};
        const clift_pickled *root;
        clift_error err;
        bytes.at = (const uint8_t *)read_file(fixture_path(OLDER_TORCH_FILES[i]), &bytes.left);
        for (int header = 0; header < HEADER_PICKLES; header++)
            assert_ok(clift_pickle_read(&pickles, &bytes, &root, &err), &err);
        clift_pickles_release(&pickles);
        take(bytes.at, bytes.left);
    }
}

/* An ONNX file. A small one that loads is also run, since its graph may be any at all. */

static void run_if_small(const clift_graph *graph)
{
    enum { MOST_CELLS = 100000, MOST_FLOPS = 10000000 };
    static const float zeros[MOST_CELLS];
    const void *inputs[CLIFT_MAX_OPERANDS];
    float *outputs[CLIFT_MAX_OPERANDS] = {0};
    double work = clift_graph_flops(graph);
    clift_error err;

    for (const clift_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        const clift_window window = node->params.window;
        if (clift_cells(node->shape) > MOST_CELLS)
            return;
        work +=
            clift_cells(node->shape) *
            (node->op->reach == CLIFT_WINDOW ? (double)window.rows.taps * window.columns.taps : 1);
    }
    for (int i = 0; i < graph->input_count; i++)
        inputs[i] = zeros;
    if (work <= MOST_FLOPS)
        assert_ok(clift_evaluate(graph, 0, inputs, outputs, 1, &err), &err);
}

static bool run_onnx(const uint8_t *data, size_t size)
{
    clift_network network;
    clift_error err;
    const clift_status status =
        import_model(put_input(input_path(), data, size), NULL, &network, &err);
    if (!status)
        run_if_small(&network.graph);
    clift_network_release(&network);
    return !status;
}

/* The exports whose length is fixed. */
static void seed_onnx(seed_taker *take)
{
    glob_t found = {0};
    glob(source_path("tests/onnx/exports/*[!L].onnx"), 0, NULL, &found);
    for (size_t i = 0, size; i < found.gl_pathc; i++) {
        const char *content = read_file(found.gl_pathv[i], &size);
        take(content, size);
    }
    globfree(&found);
}

const fuzz_target model_targets[] = {
    {"saved_model", run_saved_model, seed_saved_model},
    {"keras_metadata", run_keras_metadata, seed_keras_metadata},
    {"object_graph", run_object_graph, seed_object_graph},
    {"checkpoint", run_checkpoint, seed_checkpoint},
    {"layer_graph", run_layer_graph, seed_layer_graph},
    {"lambda", run_lambda, seed_lambda},
    {"pytorch", run_pytorch, seed_pytorch},
    {"pickle", run_pickle, seed_pickle},
    {"onnx", run_onnx, seed_onnx},
    {0},
};

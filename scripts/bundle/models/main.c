/* Writes the models that clift-check times. Their weights are random, and would not fit in the
 * bundle. Scales and biases keep activations and logits near 1, and most ReLUs at zero. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "keras_writer.h"
#include "torch_writer.h"

enum { SYMBOLS = 4, FIRST_TAPS = 21, TAPS = 3, PROFILE_TAPS = 75, EXPANSION = 2 };
static const double GAIN = 0.8, BIAS_MEAN = -0.3, BIAS_DEVIATION = 0.1;
static const double SUMMED_BIAS_MEAN = -0.1; /* a BPNet's biases add up from layer to layer */

typedef struct {
    int length, dilated_layers;
    size_t bpnet, chrombpnet, cherimoya; /* filters */
} model_sizes;

static const model_sizes FULL = {2114, 8, 64, 512, 128}, SMALL = {128, 2, 32, 64, 16};

/* The deviation of weights that add up this many terms. */
static double spread(size_t terms)
{
    return GAIN / sqrt((double)terms);
}

static const char *add_weights(keras_model *model, const char *layer, clift_h5_shape kernel,
                               size_t terms, size_t filters, double bias)
{
    add_tensor(&model->weights, clift_named("%s/kernel", layer).text, kernel, 0, spread(terms));
    add_tensor(&model->weights, clift_named("%s/bias", layer).text, (clift_h5_shape){{filters}},
               bias, BIAS_DEVIATION);
    return layer;
}

static const char *add_conv(keras_model *model, const char *x, clift_h5_shape kernel, int dilation,
                            const char *activation)
{
    const size_t taps = kernel.axes[0], channels = kernel.axes[1], filters = kernel.axes[2];
    const char *layer = add_layer(model, "Conv1D", x, NULL,
                                  ", \"filters\": %zu, \"kernel_size\": [%zu], "
                                  "\"dilation_rate\": [%d], \"activation\": \"%s\"",
                                  filters, taps, dilation, activation);
    /* Of one-hot input, each tap has one term. */
    return add_weights(model, layer, kernel, channels == SYMBOLS ? taps : taps * channels, filters,
                       strcmp(activation, "relu") == 0 ? BIAS_MEAN : SUMMED_BIAS_MEAN);
}

static const char *add_relu(keras_model *model, const char *x)
{
    return add_layer(model, "ReLU", x, NULL, "%s", "");
}

/* A BPNet's block is h + conv(relu(h)), and a ChromBPNet's is h + relu(conv(h)). */
static const char *add_body(keras_model *model, model_sizes sizes, size_t filters, bool relu_first)
{
    const char *activation = relu_first ? "linear" : "relu";
    const char *h = add_layer(model, "InputLayer", NULL, NULL,
                              ", \"batch_input_shape\": [null, %d, %d]", sizes.length, SYMBOLS);

    h = add_conv(model, h, (clift_h5_shape){{FIRST_TAPS, SYMBOLS, filters}}, 1, activation);
    for (int dilation = 2; dilation <= 1 << sizes.dilated_layers; dilation *= 2) {
        const char *branch =
            add_conv(model, relu_first ? add_relu(model, h) : h,
                     (clift_h5_shape){{TAPS, filters, filters}}, dilation, activation);
        const char *skip =
            add_layer(model, "Cropping1D", h, NULL, ", \"cropping\": [%d, %d]", dilation, dilation);
        h = add_layer(model, "Add", branch, skip, "%s", "");
    }
    return relu_first ? add_relu(model, h) : h;
}

/* NAME.h5 is for clift. NAME.weights is for PyTorch, whose Python may have no HDF5. */
static clift_status write_keras(clift_folder *folder, const char *name, model_sizes sizes,
                                bool is_bpnet, clift_error *err)
{
    const size_t filters = is_bpnet ? sizes.bpnet : sizes.chrombpnet, strands = is_bpnet ? 2 : 1;
    const setting config[] = {{"length", sizes.length}, {"relu_first", is_bpnet}, {0}};
    keras_model model = {0};

    clift_mt19937_seed(&model.weights.random, 1);
    const char *h = add_body(&model, sizes, filters, is_bpnet);
    const char *logits =
        add_conv(&model, h, (clift_h5_shape){{PROFILE_TAPS, filters, strands}}, 1, "linear");
    if (!is_bpnet)
        logits = add_layer(&model, "Flatten", logits, NULL, "%s", "");
    const char *mean = add_layer(&model, "GlobalAveragePooling1D", h, NULL, "%s", "");
    const char *logcounts = add_layer(&model, "Dense", mean, NULL, ", \"units\": 1");
    add_weights(&model, logcounts, (clift_h5_shape){{filters, 1}}, filters, 1, BIAS_MEAN);

    clift_status status =
        write_keras_file(folder, clift_named("%s.h5", name).text, &model, logits, logcounts, err);
    if (!status)
        status = write_torch_file(folder, clift_named("%s.weights", name).text, config,
                                  &model.weights, err);
    clift_allocations_release(&model.weights.memory);
    return status;
}

static clift_status write_cherimoya(clift_folder *folder, model_sizes sizes, clift_error *err)
{
    const size_t filters = sizes.cherimoya, hidden = EXPANSION * filters;
    const int blocks = sizes.dilated_layers + 1; /* the first has a dilation of 1 */
    const setting config[] = {
        {"n_filters", (int)filters}, {"n_layers", blocks}, {"expansion", EXPANSION}, {0}};
    weight_list weights = {0}, *w = &weights;

    clift_mt19937_seed(&w->random, 1);
    add_tensor(w, "iconv.weight", (clift_h5_shape){{filters, SYMBOLS, FIRST_TAPS}}, 0,
               spread(FIRST_TAPS));
    add_tensor(w, "iconv.bias", (clift_h5_shape){{filters}}, BIAS_MEAN, BIAS_DEVIATION);
    for (int block = 0; block < blocks; block++) {
        add_tensor(w, clift_named("blocks.%d.conv_weight", block).text,
                   (clift_h5_shape){{TAPS, filters}}, 0, spread(TAPS));
        add_tensor(w, clift_named("blocks.%d.linear1.weight", block).text,
                   (clift_h5_shape){{hidden, filters}}, 0, spread(filters));
        add_tensor(w, clift_named("blocks.%d.linear2.weight", block).text,
                   (clift_h5_shape){{filters, hidden}}, 0, spread(hidden));
    }
    add_tensor(w, "fconv.weight", (clift_h5_shape){{1, filters, PROFILE_TAPS}}, 0,
               spread(filters * PROFILE_TAPS));
    add_tensor(w, "fconv.bias", (clift_h5_shape){{1}}, BIAS_MEAN, BIAS_DEVIATION);
    add_tensor(w, "linear.weight", (clift_h5_shape){{1, filters}}, 0, spread(filters));
    add_tensor(w, "linear.bias", (clift_h5_shape){{1}}, BIAS_MEAN, BIAS_DEVIATION);

    const clift_status status = w->memory.failed
                                    ? clift_out_of_memory(err)
                                    : write_torch_file(folder, "cherimoya.torch", config, w, err);
    clift_allocations_release(&w->memory);
    return status;
}

int main(int argc, char **argv)
{
    clift_folder *folder = NULL;
    clift_error err;
    clift_status status;

    if (argc != 3 || (strcmp(argv[1], "full") != 0 && strcmp(argv[1], "small") != 0)) {
        fputs("usage: write-models full|small FOLDER\nIt prints the models' input length.\n",
              stderr);
        return 2;
    }
    const model_sizes sizes = strcmp(argv[1], "full") == 0 ? FULL : SMALL;
    if ((status = clift_folder_open(argv[2], &folder, &err)) ||
        (status = write_keras(folder, "bpnet", sizes, true, &err)) ||
        (status = write_keras(folder, "chrombpnet", sizes, false, &err)) ||
        (status = write_cherimoya(folder, sizes, &err)) ||
        (status = clift_folder_publish(folder, &err)))
        fprintf(stderr, "write-models: %s\n", err.message);
    else
        printf("%d\n", sizes.length);
    clift_folder_free(folder);
    return status != CLIFT_OK;
}

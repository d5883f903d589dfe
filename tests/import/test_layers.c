/* Each layer's options: what they compute, and which are refused. */
#include <math.h>
#include <string.h>

#include "graph/op.h"
#include "toy.h"

static const char *single(const char *shape, const char *class_name, const char *options)
{
    return toy_write((toy_file){.config = toy_single(shape, class_name, options)});
}

static const char *conv(const char *options)
{
    options = JOIN("'filters': 1, 'kernel_size': [2], 'use_bias': false", options);
    return toy_write((toy_file){.config = toy_single("4, 1", "Conv1D", options),
                                .weights = {{"y", "y/kernel:0", {2, 1, 1}, {1, 10}}}});
}

static void convolutions_pad_as_keras_does(void **state)
{
    const float *x = FLOATS(1, 2, 3, 4);
    (void)state;
    assert_gives(conv("'padding': 'valid'"), x, 21, 32, 43);
    assert_gives(conv("'padding': 'same'"), x, 21, 32, 43, 4);
    assert_gives(conv("'padding': 'causal'"), x, 10, 21, 32, 43);
    assert_gives(conv("'padding': 'same', 'dilation_rate': [3]"), x, 30, 41, 2, 3);
    assert_gives(conv("'padding': 'same', 'strides': 3"), x, 21, 4);
    assert_gives(conv("'strides': {'class_name': '__tuple__', 'items': [2]}"), x, 21, 43);
    assert_refused(conv("'dilation_rate': [4]"), "layer y (Conv1D)", "spans 5", "has 4");
}

static void pools_ignore_their_padding(void **state)
{
    const float *x = FLOATS(-1, -2, -6);
    (void)state;
    assert_gives(single("3, 1", "MaxPooling1D", "'padding': 'same'"), x, -1, -6);
    assert_gives(single("3, 1", "AveragePooling1D", "'padding': 'same'"), x, -1.5f, -6);
    assert_gives(single("3, 1", "GlobalMaxPooling1D", ""), x, -1);
    for (int rank = 1; rank <= 2; rank++) {
        const char *path =
            single("3, 1", "GlobalAveragePooling1D", rank == 2 ? "'keepdims': true" : "");
        clift_network network = imported(path);
        assert_int_equal(network.graph.outputs[0].rank, rank);
        clift_network_release(&network);
        assert_gives(path, x, -3);
    }
}

static void rectifiers_take_their_options(void **state)
{
    const float *x = FLOATS(-2, 1, 3, 8);
    (void)state;
    assert_gives(single("4", "ReLU", "'negative_slope': 0.5, 'threshold': 2, 'max_value': 5"), x,
                 -2, -0.5f, 3, 5);
    assert_gives(
        single("4", "Activation", "'activation': {'class_name': 'function', 'config': 'relu'}"), x,
        0, 1, 3, 8);
    assert_gives(single("4", "LeakyReLU", ""), x, -0.6f, 1, 3, 8);
    assert_gives(single("4", "ThresholdedReLU", "'theta': 1.0"), x, 0, 0, 3, 8);
    assert_gives(single("4", "Activation", "'activation': 'relu6'"), x, 0, 1, 3, 6);
    assert_gives(single("4", "Activation", "'activation': 'leaky_relu'"), x, -0.4f, 1, 3, 8);
    assert_gives(single("4", "Activation",
                        "'activation': {'class_name': 'LeakyReLU', 'config': {'alpha': 0.25}}"),
                 x, -0.5f, 1, 3, 8);
}

static void a_plain_relu_is_the_fast_kind(void **state)
{
    static const char *const cases[][2] = {
        {"Activation", "'activation': 'relu'"},
        {"ReLU", "'max_value': null, 'negative_slope': 0.0, 'threshold': 0.0"},
        {"ReLU", "'max_value': Infinity"},
        {"LeakyReLU", "'alpha': 0"}};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        clift_network network = imported(single("4", cases[i][0], cases[i][1]));
        const clift_node *node = &network.graph.nodes[network.graph.outputs[0].value];
        assert_ptr_equal(node->op, &clift_op_activation);
        assert_int_equal(node->params.activation.kind, CLIFT_RELU);
        clift_network_release(&network);
    }
}

static void prelu_shares_its_slopes(void **state)
{
    const float *x = FLOATS(-1, -1, -1, 5);
    toy_file file = {.config = toy_single("2, 2", "PReLU", "'shared_axes': [1]"),
                     .weights = {{"y", "y/alpha:0", {1, 2}, {2, 3}}}};
    (void)state;
    assert_gives(toy_write(file), x, -2, -3, -2, 5);
    file.config = toy_single("2, 2", "PReLU", "'shared_axes': [2]");
    assert_refused(toy_write(file), "layer y (PReLU)", "alpha has the shape (1, 2)",
                   "needs (2, 1)");
    file.weights[0] = (toy_weight){"y", "y/alpha:0", {2, 1}, {2, 3}};
    assert_gives(toy_write(file), x, -2, -2, -3, 5);
}

static void softmax_follows_its_axis(void **state)
{
    const float *x = FLOATS(0, logf(3));
    (void)state;
    assert_gives(single("2", "Softmax", "'axis': 1"), x, 0.25f, 0.75f);
    assert_gives(single("2, 1", "Softmax", "'axis': 1"), x, 0.25f, 0.75f);
    assert_gives(single("2, 1", "Softmax", ""), x, 1, 1);
    assert_gives(single("2, 2", "Softmax", "'axis': 1"), FLOATS(0, 1, logf(3), 1), 0.25f, 0.5f,
                 0.75f, 0.5f);
}

static void batch_norm_follows_its_axis(void **state)
{
    const float *x = FLOATS(3, 6, 5, 10);
    const char *options = "'epsilon': 1, 'scale': false";
    toy_file file = {.config = toy_single("2, 2", "BatchNormalization", options),
                     .weights = {{"y", "y/beta:0", {2}, {10, 20}},
                                 {"y", "y/moving_mean:0", {2}, {1, 2}},
                                 {"y", "y/moving_variance:0", {2}, {3, 15}}}};
    (void)state;
    assert_gives(toy_write(file), x, 11, 21, 12, 22);
    file.config = toy_single("2, 2", "BatchNormalization", JOIN(options, "'axis': [1]"));
    assert_gives(toy_write(file), x, 11, 12.5f, 20.75f, 22);
    file.weights[2].values[1] = -2;
    assert_refused(toy_write(file), "layer y (BatchNormalization)", "moving_variance");
}

static void values_move_without_changing(void **state)
{
    const float *x = FLOATS(1, 2, 3, 4);
    (void)state;
    assert_gives(single("4, 1", "Cropping1D", "'cropping': [1, 2]"), x, 2);
    assert_gives(single("2, 2", "ZeroPadding1D", "'padding': [1, 0]"), x, 0, 0, 1, 2, 3, 4);
    assert_gives(single("2, 2", "GaussianNoise", "'stddev': NaN, 'seed': 1e30"), x, 1, 2, 3, 4);
    assert_gives(toy_write((toy_file){
                     .config = toy_model(
                         "4", JOIN(toy_layer("Reshape", "r", "'target_shape': [-1, 2]", FROM("x")),
                                   toy_layer("GlobalMaxPooling1D", "y", "", FROM("r"))))}),
                 x, 3, 4);
}

/* Merges x, of shape (2, 2), with its maximum over positions. */
static const char *merge(const char *class_name, const char *options, bool keepdims)
{
    const char *layers =
        JOIN(toy_layer("GlobalMaxPooling1D", "max", keepdims ? "'keepdims': true" : "", FROM("x")),
             toy_layer(class_name, "y", options, "[['max', 0, 0, {}], ['x', 0, 0, {}]]"));
    return toy_write((toy_file){.config = toy_model("2, 2", layers)});
}

static void merging_lifts_a_vector_to_each_position(void **state)
{
    const float *x = FLOATS(1, 2, 3, 4);
    (void)state;
    assert_gives(merge("Add", "", false), x, 4, 6, 6, 8);
    assert_gives(merge("Subtract", "", false), x, 2, 2, 0, 0);
    assert_gives(merge("Multiply", "", true), x, 3, 8, 9, 16);
    assert_gives(merge("Average", "", false), x, 2, 3, 3, 4);
    assert_gives(merge("Concatenate", "'axis': -2", true), x, 3, 4, 1, 2, 3, 4);
    assert_refused(merge("Concatenate", "'axis': -1", true), "layer y (Concatenate)", "differ");
    assert_refused(merge("Concatenate", "'axis': -1", false), "layer y (Concatenate)", "differ");
    assert_refused(merge("Dropout", "", false), "layer y (Dropout)", "given 2 tensors");
}

/* The code of a Lambda that TensorFlow saved, found by the text that follows it. */
static const char *fixture_lambda(const char *model, const char *closure_start)
{
    static const char opening[] = "\"function\": [\"";
    size_t size;
    const char *file = read_file(fixture_path(text("models/%s", model)), &size), *at = file;
    while ((at = memmem(at, size - (at - file), opening, strlen(opening)))) {
        at += strlen(opening);
        const int length = (int)strcspn(at, "\"");
        if (strncmp(at + length, closure_start, strlen(closure_start)) == 0)
            return text("%.*s", length, at);
    }
    fail_test("the fixture has no such Lambda");
}

static const char *slice(const char *closure)
{
    return text("'function': ['%s', null, %s]", fixture_lambda("bpnet-twotask.h5", "\", null, ["),
                closure);
}

static void slices_clamp_as_python_does(void **state)
{
    const float *x = FLOATS(1, 2, 3, 4, 5, 6);
    (void)state;
    assert_gives(single("2, 3", "Lambda", slice("[2, 9, 1]")), x, 2, 3, 5, 6);
    assert_gives(single("2, 3", "Lambda", slice("[1, -1, -9]")), x, 1, 2, 3);
    assert_gives(single("6", "Lambda", slice("[1, 4, 2]")), x, 3, 4);
    assert_refused(single("6", "Lambda", slice("[0, 4, 2]")), "layer y (Lambda)");
    assert_refused(single("6", "Lambda", slice("[2, 4, 2]")), "layer y (Lambda)", "axis 2");
}

static void an_empty_slice_may_only_be_concatenated(void **state)
{
    const char *empty = toy_layer("Lambda", "s", slice("[1, 4, 2]"), FROM("x"));
    const char *both = "[['s', 0, 0, {}], ['x', 0, 0, {}]]";
    toy_file file = {.config =
                         toy_model("2", JOIN(empty, toy_layer("Concatenate", "y", "", both)))};
    (void)state;
    assert_gives(toy_write(file), FLOATS(1, 2), 1, 2);
    file.config = toy_model("2", JOIN(empty, toy_layer("Add", "y", "", both)));
    assert_refused(toy_write(file), "layer y (Add)", "empty slice");
    assert_refused(single("2", "Lambda", slice("[1, 4, 2]")), "layer y (Lambda)", "empty slice");
}

static void only_the_exact_log_sum_exp_is_recognised(void **state)
{
    const char *code = fixture_lambda("bpnet.h5", "\", null, null");
    const char *function = text("'function': ['%s', null, null]", code);
    char *changed = (char *)text("%s", code);
    (void)state;

    assert_gives(single("2", "Lambda", function), FLOATS(logf(2), logf(3)), logf(5));
    assert_refused(single("2", "Lambda", JOIN(function, "'arguments': {'k': 1}")), "arguments");
    assert_refused(single("2", "Lambda", text("'function': ['%s', [1], null]", code)), "never run");
    assert_refused(single("2", "Lambda", text("'function': ['%s', null, [1]]", code)), "never run");
    assert_refused(single("2", "Lambda", "'function': 'named'"), "never run");
    for (int length = 0; length < 130; length += 9)
        assert_refused(
            single("2", "Lambda", text("'function': ['%.*s', null, null]", length, code)),
            "never run");
    changed[48]++; /* inside the bytecode */
    assert_refused(single("2", "Lambda", text("'function': ['%s', null, null]", changed)),
                   "never run");
}

static void chrombpnets_log_sum_exp_has_a_class_and_a_name(void **state)
{
    (void)state;
    assert_gives(single("2", "chrombpnet>LogSumExp", ""), FLOATS(1, 1), 1.6931472f);
    assert_gives(
        single("2", "Lambda", "'function': 'chrombpnet_logsumexp', 'function_type': 'function'"),
        FLOATS(1, 1), 1.6931472f);
}

static void layers_for_training_do_nothing(void **state)
{
    static const char *const classes[] = {
        "Dropout",       "SpatialDropout1D",       "AlphaDropout", "GaussianDropout",
        "GaussianNoise", "ActivityRegularization", "Identity",     "Layer"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(classes); i++)
        assert_gives(single("1, 2", classes[i], ""), FLOATS(-3, 5), -3, 5);
}

static void a_mask_as_an_argument_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"CuDNNGRU", "'units': 1", "mask"},
        {"MultiHeadAttention", "'num_heads': 1, 'key_dim': 1", "attention_mask"},
        {"Softmax", "", "mask"}};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *call = text("[['x', 0, 0, {'%s': ['x', 0, 0]}]]", cases[i][2]);
        const char *config = toy_model("2, 2", toy_layer(cases[i][0], "y", cases[i][1], call));
        assert_refused(toy_write((toy_file){.config = config}), text("argument %s", cases[i][2]));
    }
}

/* The state adds up the input's rows, starting from initial_state. */
static const char *running_sum(const char *options, const char *call)
{
    const char *layers = JOIN(
        toy_layer("GlobalMaxPooling1D", "max", "", FROM("x")),
        toy_layer("SimpleRNN", "y",
                  JOIN("'units': 1, 'activation': 'linear', 'use_bias': false", options), call));
    return toy_write((toy_file){
        .config = toy_model("3, 1", layers),
        .weights = {{"y", "y/kernel:0", {1, 1}, {1}}, {"y", "y/recurrent_kernel:0", {1, 1}, {1}}}});
}

static void recurrent_layers_give_their_steps_in_the_order_taken(void **state)
{
    const float *x = FLOATS(1, 2, 4);
    const char *sequences = "'return_sequences': true";
    (void)state;
    assert_gives(running_sum("'unroll': true", FROM("x")), x, 7);
    assert_gives(running_sum(sequences, FROM("x")), x, 1, 3, 7);
    assert_gives(running_sum(JOIN(sequences, "'go_backwards': true"), FROM("x")), x, 4, 6, 7);
    assert_gives(running_sum(sequences, "[['x', 0, 0], ['max', 0, 0]]"), x, 5, 7, 11);
    assert_refused(running_sum(sequences, "[['x', 0, 0], ['x', 0, 0]]"), "must be vectors");
    assert_refused(running_sum(sequences, "[['x', 0, 0], ['max', 0, 0], ['max', 0, 0]]"),
                   "given 2 initial");
    assert_refused(running_sum(sequences, FROM("max")), "(length, channels)");
}

static void transposed_convolutions_have_keras_lengths(void **state)
{
    static const struct {
        const char *options;
        size_t length;
        float values[8];
    } cases[] = {{"'strides': 2", 5, {1, 10, 102, 20, 200}},
                 {"'strides': 4", 8, {1, 10, 100, 0, 2, 20, 200, 0}},
                 {"'strides': 2, 'output_padding': 1", 6, {1, 10, 102, 20, 200, 0}},
                 {"'strides': 2, 'padding': 'same'", 4, {1, 10, 102, 20}},
                 {"'strides': 2, 'padding': 'same', 'output_padding': 0", 3, {10, 102, 20}},
                 {"'dilation_rate': 2, 'padding': 'same'", 2, {10, 20}}};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *options =
            JOIN("'filters': 1, 'kernel_size': 3, 'use_bias': false", cases[i].options);
        const toy_file file = {.config = toy_single("2, 1", "Conv1DTranspose", options),
                               .weights = {{"y", "y/kernel:0", {3, 1, 1}, {1, 10, 100}}}};
        check_gives(toy_write(file), FLOATS(1, 2), cases[i].values, cases[i].length);
    }
}

#define CUDNN(key, options) \
    "'" key "': {'class_name': 'CuDNNGRU', 'config': {'units': 1" options "}}"

static void what_is_not_understood_is_refused(void **state)
{
    static const char *const cases[][4] = {
        {"4, 2", "ConvLSTM1D", "", "not supported"},
        {"4, 2", "Conv1D", "'filters': 2, 'kernel_size': 1, 'groups': 0", "groups = 0"},
        {"4, 2", "DepthwiseConv1D", "'kernel_size': 1, 'groups': 2", "groups = 2"},
        {"4, 2", "LayerNormalization", "'axis': [2, -1], 'center': false, 'scale': false",
         "the same"},
        {"4, 2, 2", "LayerNormalization", "'axis': 2, 'center': false, 'scale': false",
         "only the last"},
        {"4, 2", "LayerNormalization", "'axis': [0, 1]", "axis = [0"},
        {"4, 2", "LayerNormalization", "'epsilon': 0", "epsilon = 0"},
        {"4", "LayerNormalization", "'axis': [1, 2], 'center': false, 'scale': false", "two axes"},
        {"4, 2", "Custom", "'layer': {'class_name': 'Inner', 'config': {}}", "classes: Inner"},
        {"4, 2", "Conv1D", "'filters': 2, 'kernel_size': [1, 1]", "kernel_size"},
        {"4, 2", "Conv1D", "'filters': 2.5, 'kernel_size': 1", "filters = 2.5"},
        {"4, 2", "Conv1D", "'filters': 2", "kernel_size is missing"},
        {"4, 2", "Dense", "'units': 1, 'tied_to': 'x'", "tied_to is not known"},
        {"4, 2", "Dense", "'units': 1, 'use_bias': 'no'", "use_bias"},
        {"4, 2", "Flatten", "'data_format': 'channels_first'", "channels_first"},
        {"4, 2", "MaxPooling1D", "'padding': 'causal'", "causal"},
        {"4, 2", "Activation", "'activation': 'snake'", "snake"},
        {"4, 2", "Activation", "'activation': {'class_name': 'PReLU', 'config': {}}", "PReLU"},
        {"4, 2", "ReLU", "'threshold': NaN", "threshold"},
        {"4, 2", "ReLU", "'max_value': -Infinity", "max_value"},
        {"4, 2", "ReLU", "'dtype': 'int32'", "int32"},
        {"4, 2", "ReLU", "'dtype': 'int8_from_float32'", "int8"},
        {"4, 2", "ReLU",
         "'dtype': {'class_name': 'QuantizedDTypePolicy', 'config': {'mode': 'int8'}}", "int8"},
        {"4, 2", "LogSumExp", "", "not supported"},
        {"4, 2", "other>LogSumExp", "", "not supported"},
        {"4, 2", "chrombpnet>LogSumExp", "'axis': 1", "axis is not known"},
        {"4, 2", "Lambda", "'function': 'mine', 'function_type': 'function'", "never run"},
        {"4, 2", "BatchNormalization", "'renorm': true", "renorm"},
        {"4, 2", "Softmax", "'axis': 0", "axis 0"},
        {"4, 2", "Cropping1D", "'cropping': [2, 2]", "crops all 4"},
        {"4, 2", "Cropping1D", "'cropping': [-1, 0]", "cropping"},
        {"4, 2", "Reshape", "'target_shape': [2, 2, 2, 1]", "target_shape"},
        {"4, 2", "Reshape", "'target_shape': [-1, 3]", "8 values"},
        {"4, 2", "Reshape", "'target_shape': [-1, -1]", "8 values"},
        {"4", "MaxPooling1D", "", "no axis of positions"},
        {"4", "Subtract", "", "two tensors"},
        {"4, 2, 2", "MaxPooling1D", "", "three axes"},
        {"4, 2", "Masking", "'mask_value': 0", "masks are not supported"},
        {"4", "Embedding", "'input_dim': 3, 'output_dim': 2, 'mask_zero': true", "mask_zero"},
        {"4, 2", "SimpleRNN", "'units': 2, 'activation': 'tanh', 'stateful': true", "stateful"},
        {"4, 2", "SimpleRNN", "'units': 2, 'activation': 'tanh', 'time_major': true", "time_major"},
        {"4, 2", "SimpleRNN", "'units': 2, 'activation': 'softmax'", "softmax"},
        {"4, 2", "LSTM", "'units': 2, 'activation': 'tanh'", "recurrent_activation is missing"},
        {"4, 2", "RNN", "'cell': {'class_name': 'StackedRNNCells', 'config': {}}", "Stacked"},
        {"4, 2", "Bidirectional", "'layer': {'class_name': 'Dense', 'config': {}}", "Dense"},
        {"4, 2", "Bidirectional", "", "layer is missing"},
        {"4, 2", "Bidirectional", CUDNN("layer", "") ", 'merge_mode': 'max'", "max"},
        {"4, 2", "Bidirectional", CUDNN("layer", ", 'stateful': true"), "stateful"},
        {"4, 2", "Bidirectional",
         CUDNN("layer", "") ", " CUDNN("backward_layer", ", 'return_state': true"), "differ"},
        {"4, 2", "TimeDistributed", CUDNN("layer", ", 'return_state': true"), "give one"},
        {"4, 2", "TimeDistributed", "'layer': {'class_name': 'Conv2D', 'config': {}}", "Conv2D"},
        {"4", "TimeDistributed", "'layer': {'class_name': 'ReLU', 'config': {}}",
         "no axis of steps"},
        {"4, 2", "MultiHeadAttention", "'head_num': 2", "custom class"},
        {"4, 2", "MultiHeadAttention", "'num_heads': 2, 'key_dim': 1, 'attention_axes': [1, 2]",
         "attention_axes"},
        {"4, 2", "MultiHeadAttention", "'num_heads': 2, 'key_dim': 1, 'output_shape': [1, 2]",
         "output_shape"},
        {"4, 2", "GroupedQueryAttention",
         "'num_query_heads': 3, 'num_key_value_heads': 2, 'head_dim': 1", "num_key_value_heads"},
        {"4, 2", "Attention", "", "given 1 tensors"},
        {"4, 2", "Dot", "'axes': 1", "two tensors"},
        {"4, 2", "Permute", "'dims': [1, 1]", "each axis"},
        {"4, 2", "RepeatVector", "'n': 2", "not a vector"},
        {"4, 2", "UpSampling1D", "'size': 200000000", "has over"},
        {"4, 2", "Conv1DTranspose", "'filters': 1, 'kernel_size': 2, 'output_padding': 1",
         "output_padding"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_refused(single(cases[i][0], cases[i][1], cases[i][2]),
                       text("layer y (%s)", cases[i][1]), cases[i][3]);
    assert_refused(single("null, 4", "ReLU", ""), "layer x (InputLayer)", "`input_length`");
    assert_refused(single("4, null", "ReLU", ""), "layer x (InputLayer)", "channels is unknown");
    assert_refused(single("2, 2, 2, 4", "ReLU", ""), "layer x (InputLayer)", "(length, channels)");
    assert_refused(single("200000000, 200000000", "ReLU", ""), "layer x (InputLayer)");
    assert_refused(
        toy_write((toy_file){.config = toy_model("4", "{'class_name': 'ReLU', 'module': "
                                                      "'mine', 'config': {'name': 'y'}}")}),
        "layer y (ReLU)", "custom class");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_pad_as_keras_does),
        cmocka_unit_test(chrombpnets_log_sum_exp_has_a_class_and_a_name),
        cmocka_unit_test(layers_for_training_do_nothing),
        cmocka_unit_test(pools_ignore_their_padding),
        cmocka_unit_test(rectifiers_take_their_options),
        cmocka_unit_test(a_plain_relu_is_the_fast_kind),
        cmocka_unit_test(prelu_shares_its_slopes),
        cmocka_unit_test(softmax_follows_its_axis),
        cmocka_unit_test(batch_norm_follows_its_axis),
        cmocka_unit_test(values_move_without_changing),
        cmocka_unit_test(merging_lifts_a_vector_to_each_position),
        cmocka_unit_test(slices_clamp_as_python_does),
        cmocka_unit_test(an_empty_slice_may_only_be_concatenated),
        cmocka_unit_test(only_the_exact_log_sum_exp_is_recognised),
        cmocka_unit_test(a_mask_as_an_argument_is_refused),
        cmocka_unit_test(recurrent_layers_give_their_steps_in_the_order_taken),
        cmocka_unit_test(transposed_convolutions_have_keras_lengths),
        cmocka_unit_test(what_is_not_understood_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

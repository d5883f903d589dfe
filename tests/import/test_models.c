/* How layers are wired and nested, and how they find their weights in an H5 file. */
#include <math.h>
#include <string.h>

#include <hdf5.h>

#include "toy.h"

static const char *dense(const char *name, const char *calls)
{
    return toy_layer("Dense", name, "'units': 1", calls);
}

/* The weights of kernel * x + bias, stored in `group` under the name `layer`. */
#define DENSE(group, layer, kernel, bias)         \
    {group, layer "/kernel:0", {1, 1}, {kernel}}, \
    {                                             \
        group, layer "/bias:0", {1},              \
        {                                         \
            bias                                  \
        }                                         \
    }

/* 10 (2 x + 3) + 4 */
static toy_file two_layers(void)
{
    return (toy_file){.config = toy_model("1", JOIN(dense("a", FROM("x")), dense("y", FROM("a")))),
                      .weights = {DENSE("a", "a", 2, 3), DENSE("y", "y", 10, 4)}};
}

static const char *unweighted(const char *layers)
{
    return toy_write((toy_file){.config = toy_model("1", layers)});
}

static void strings_may_be_fixed_and_lists_split(void **state)
{
    toy_file file = two_layers();
    (void)state;
    for (int form = 0; form < 4; form++) {
        file.fixed_strings = form & 1;
        file.split_lists = form & 2;
        assert_gives(toy_write(file), FLOATS(1), 54);
    }
}

static void layers_pair_by_name_or_else_in_order(void **state)
{
    const char *config = two_layers().config;
    (void)state;
    assert_gives(
        toy_write((toy_file){config, .weights = {DENSE("y", "y", 10, 4), DENSE("a", "a_7", 2, 3)}}),
        FLOATS(1), 54);
    assert_gives(
        toy_write((toy_file){config, .weights = {DENSE("y", "y", 2, 3), DENSE("z", "z", 10, 4)}}),
        FLOATS(1), 54);
}

static void weights_that_do_not_fit_name_their_layer(void **state)
{
    toy_file file = two_layers();
    (void)state;
    file.weights[3].values[0] = NAN;
    assert_refused(toy_write(file), "layer y (Dense)", "bias holds NaN");
    file.weights[0].values[0] = -INFINITY;
    assert_refused(toy_write(file), "layer a (Dense)", "kernel holds an infinity");

    file = two_layers();
    file.weights[2].dims[0] = 3;
    assert_refused(toy_write(file), "layer y (Dense)", "(3, 1)", "needs (1, 1)");

    file = two_layers();
    file.weights[4] = (toy_weight){"y", "y/gain:0", {1}, {1}};
    assert_refused(toy_write(file), "layer y (Dense)", "y/gain:0 is left over");
    file.weights[4].group = "extra";
    assert_refused(toy_write(file), "layer extra are left over");
    file.weights[3].group = NULL;
    assert_refused(toy_write(file), "layer y (Dense)", "bias is not stored");
    file.weights[2].group = NULL;
    assert_refused(toy_write(file), "layer y (Dense)", "weights are not stored");
}

static void weights_must_lie_in_the_file(void **state)
{
    const char *path = toy_write(two_layers()), *bias = "model_weights/y/y/bias:0";
    (void)state;
    for (int linked = 0; linked < 2; linked++) {
        const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
        const hid_t space = H5Screate_simple(1, &(hsize_t){1}, NULL);
        H5Ldelete(file, bias, H5P_DEFAULT);
        if (linked)
            H5Lcreate_external(scratch_path("other.h5"), "bias", file, bias, H5P_DEFAULT,
                               H5P_DEFAULT);
        else
            H5Dclose(H5Dcreate2(file, bias, H5T_IEEE_F32LE, space, H5P_DEFAULT, H5P_DEFAULT,
                                H5P_DEFAULT));
        H5Sclose(space);
        H5Fclose(file);
        assert_refused(path, "layer y (Dense)",
                       linked ? "another file" : "no floating-point values");
    }
}

static void other_writers_are_refused(void **state)
{
    toy_file file = two_layers();
    (void)state;
    file.backend = "theano";
    assert_refused(toy_write(file), "Theano", "flipped");
    file = (toy_file){.config = toy_layer("Subclass", "model", "", "")};
    assert_refused(toy_write(file), "no layer graph", "Subclass");
}

static void json_may_be_quoted_twice(void **state)
{
    toy_file file = two_layers();
    char *quoted = allocate(2 * strlen(file.config) + 1, 1), *end = quoted;
    (void)state;
    for (const char *c = file.config; *c; c++)
        end = *c == '\'' ? mempcpy(end, "\\\"", 2) : mempcpy(end, c, 1);
    write_scratch_text("toy.json", text("\"%s\"", quoted));
    file.config = NULL;
    assert_gives(toy_write(file), FLOATS(1), 54);
}

static void a_shared_layer_runs_in_any_listed_order(void **state)
{
    const char *layers = JOIN(toy_layer("Dropout", "y", "", "[['NaN', 1, 0, {'training': false}]]"),
                              dense("NaN", JOIN(FROM("x"), FROM("between"))),
                              toy_layer("ReLU", "between", "", FROM("NaN")));
    const char *path =
        toy_write((toy_file){toy_model("1", layers), .weights = {DENSE("NaN", "NaN", 2, 3)}});
    static const char *const order[] = {"x", "NaN", "between", "NaN", "y"};
    clift_network network = imported(path);
    (void)state;

    assert_gives(path, FLOATS(1), 13);
    assert_int_equal(network.layer_count, CLIFT_COUNT(order));
    for (int i = 0; i < network.layer_count; i++) {
        assert_string_equal(network.layers[i].name, order[i]);
        assert_int_equal(network.layers[i].parameters, i == 1 ? 2 : 0);
        assert_true(network.layers[i].flops == (i % 2 ? 2 : 0));
    }
    clift_network_release(&network);
}

/* A model whose one layer is a Sequential of a frozen `a` and a trainable `b`. */
static const char *around_chain(int call_number)
{
    const char *layers =
        text("'layers': [%s, %s]", toy_layer("Dense", "a", "'units': 1, 'trainable': false", ""),
             dense("b", ""));
    return toy_model("1",
                     JOIN(toy_layer("Sequential", "inner", layers, FROM("x")),
                          toy_layer("Dropout", "y", "", text("[['inner', %d, 0]]", call_number))));
}

static void nested_weights_pair_by_name_or_else_trainable_first(void **state)
{
    const toy_file files[] = {
        {around_chain(1), .weights = {DENSE("inner", "b", 10, 4), DENSE("inner", "a", 2, 3)}},
        {around_chain(0),
         .weights = {DENSE("inner", "inner/a", 2, 3), DENSE("inner", "inner/b", 10, 4)}},
        {around_chain(1), .weights = {DENSE("inner", "a", 10, 4), DENSE("inner", "a_1", 2, 3)}},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(files); i++)
        assert_gives(toy_write(files[i]), FLOATS(1), 54);
    toy_file file = files[0];
    file.weights[2].values[0] = NAN;
    assert_refused(toy_write(file), "layer inner/a (Dense)");
}

static void ports_are_named_and_ordered_as_in_keras(void **state)
{
    const char *inner =
        toy_graph(JOIN(toy_input("p", "null"), toy_input("q", "null")),
                  "{'b': ['q', 0, 0], 'a': ['p', 0, 0]}", "[['q', 0, 0], ['p', 0, 0]]");
    const char *layers = JOIN(
        toy_input("narrow", "1"), toy_input("wide", "2"),
        toy_layer("Model", "swap", inner, "{'a': ['wide', 0, 0, {}], 'b': ['narrow', 0, 0, {}]}"));
    const char *outer =
        toy_graph(layers, "[['wide', 0, 0], ['narrow', 0, 0]]", "[['swap', 1, 0], ['swap', 1, 1]]");
    clift_network network =
        imported(toy_write((toy_file){.config = toy_layer("Mine", "m", outer, "")}));
    (void)state;

    assert_string_equal(network.graph.inputs[0].name, "wide");
    assert_string_equal(network.graph.inputs[1].name, "narrow");
    assert_string_equal(network.graph.outputs[0].name, "swap");
    assert_string_equal(network.graph.outputs[1].name, "swap_1");
    assert_int_equal(network.graph.outputs[0].value, network.graph.inputs[1].value);
    assert_int_equal(network.graph.outputs[1].value, network.graph.inputs[0].value);
    clift_network_release(&network);
}

static void a_sequential_model_may_imply_its_input(void **state)
{
    const char *shaped = toy_layer("ReLU", "r", "'batch_input_shape': [null, 2]", "");
    const char *bare = toy_layer("ReLU", "r", "", "");
    const char *const bodies[] = {text("[%s]", shaped), text("{'layers': [%s]}", shaped),
                                  text("{'layers': [%s], 'build_input_shape': [null, 2]}", bare),
                                  text("[%s]", bare)};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(bodies); i++) {
        const char *config = text("{'class_name': 'Sequential', 'config': %s}", bodies[i]);
        const char *path = toy_write((toy_file){.config = config});
        if (i + 1 < CLIFT_COUNT(bodies))
            assert_gives(path, FLOATS(-1, 2), 0, 2);
        else
            assert_refused(path, "layer r (ReLU)", "unknown");
    }
}

static void broken_wiring_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {FROM("y"), "cycle"},
        {FROM("nowhere"), "nowhere, which is missing"},
        {"[['x', 1, 0, {}]]", "that x lacks"},
        {"[['x', 0, 1, {}]]", "that x lacks"},
        {"[['x', 0, 0, {'training': true}]]", "training=True"},
        {"[['x', 0, 0, {'mask': ['x', 0, 0]}]]", "argument mask"},
        {"[7]", "not understood"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_refused(unweighted(toy_layer("Dropout", "y", "", cases[i][0])), "layer y (Dropout)",
                       cases[i][1]);
    assert_refused(unweighted(toy_layer("ReLU", "x", "", FROM("x"))), "two layers are named x");
    assert_refused(unweighted(toy_layer("ReLU", "z", "", FROM("x"))), "output_layers", "missing");
}

static void the_first_unsupported_layer_is_the_one_named(void **state)
{
    const char *chain = text("'layers': [%s]", toy_layer("ReLU", "odd", "'oddity': 1", ""));
    const char *last = toy_layer("Conv2D", "y", "", FROM("x"));
    (void)state;
    assert_refused(unweighted(JOIN(toy_layer("Sequential", "inner", chain, FROM("x")), last)),
                   "layer inner/odd (ReLU)");
    assert_refused(unweighted(JOIN(toy_layer("Residual", "block", chain, FROM("x")), last)),
                   "layer block (Residual)");
}

/* Each level calls the one below twice. */
static const char *doubling(int depth)
{
    const char *graph = toy_graph(toy_input("x", "1"), FROM("x"), FROM("x"));
    for (int level = 0; level < depth; level++) {
        const char *inner = toy_layer("Model", "m", graph, JOIN(FROM("x"), "[['m', 1, 0]]"));
        graph = toy_graph(JOIN(toy_input("x", "1"), inner), FROM("x"), "[['m', 2, 0]]");
    }
    return toy_write((toy_file){.config = toy_layer("Model", "m", graph, "")});
}

static void depth_and_size_are_bounded(void **state)
{
    (void)state;
    assert_gives(doubling(5), FLOATS(7), 7);
    assert_refused(doubling(16), "calls of layers");
    assert_refused(doubling(17), "nested over 16 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_may_be_fixed_and_lists_split),
        cmocka_unit_test(layers_pair_by_name_or_else_in_order),
        cmocka_unit_test(weights_that_do_not_fit_name_their_layer),
        cmocka_unit_test(weights_must_lie_in_the_file),
        cmocka_unit_test(other_writers_are_refused),
        cmocka_unit_test(json_may_be_quoted_twice),
        cmocka_unit_test(a_shared_layer_runs_in_any_listed_order),
        cmocka_unit_test(nested_weights_pair_by_name_or_else_trainable_first),
        cmocka_unit_test(ports_are_named_and_ordered_as_in_keras),
        cmocka_unit_test(a_sequential_model_may_imply_its_input),
        cmocka_unit_test(broken_wiring_is_refused),
        cmocka_unit_test(the_first_unsupported_layer_is_the_one_named),
        cmocka_unit_test(depth_and_size_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

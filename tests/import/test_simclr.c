/* The SimCLR fixtures: their numbers, their variants, and what they do not record. */
#include <math.h>
#include <string.h>

#include "checks.h"
#include "cpu/isas.h"
#include "edited_checkpoint.h"
#include "support/conformance_simclr.h"

#define SIZE(size) (&(clift_model_options){.image_size = (size)})
#define SELECTOR(n) (&(clift_model_options){.has_proj_selector = true, .proj_selector = (n)})
#define assert_refused_with(path, options, ...) \
    check_refused((path), (options), (const char *[]){__VA_ARGS__, NULL})

static clift_simclr facts(const char *path, const clift_model_options *options)
{
    clift_network network;
    clift_error err;
    assert_ok(import_model(path, options, &network, &err), &err);
    const clift_simclr simclr = network.simclr;
    clift_network_release(&network);
    return simclr;
}

static void all_rows(clift_device *device)
{
    check_simclr_fixtures(device, SIZE_MAX);
}

static void outputs_match_tensorflow(void **state)
{
    (void)state;
    on_every_isa(2, all_rows);
}

static void variants_are_inferred(void **state)
{
    static const struct {
        const char *name;
        int step, classes, projection_output, logits_output;
        const char *description;
    } cases[] = {
        {"tf1-r18", 120, 3, 1, 2,
         "ResNet-18 (2+2+2+2 basic blocks), width 0.046875, CIFAR stem, 3-layer projection head"},
        {"tf1-pretrain", 80, 0, 1, -1,
         "ResNet-12 (1+2+1+1 basic blocks), width 0.09375, CIFAR stem, squeeze-excitation, "
         "3-layer projection head"},
        {"tf1-sk-se", 50, 7, 1, 2,
         "ResNet-17 (1+2+1+1 bottleneck blocks), width 0.09375, deep stem, selective kernels, "
         "squeeze-excitation, 3-layer projection head"},
        {"tf1-linear", 9, 3, 1, 2,
         "ResNet-17 (1+2+1+1 bottleneck blocks), width 0.09375, 7x7 stem, linear projection head"},
        {"tf2-sk-se", 70, 7, 1, 2,
         "ResNet-17 (1+2+1+1 bottleneck blocks), width 0.09375, deep stem, selective kernels, "
         "squeeze-excitation, 3-layer projection head"},
        {"tf2-basic", 6, 3, -1, 1,
         "ResNet-12 (1+2+1+1 basic blocks), width 0.09375, CIFAR stem, averaging shortcuts, "
         "squeeze-excitation, no projection head"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const clift_simclr simclr = facts(simclr_fixture(cases[i].name), NULL);
        assert_string_equal(simclr.description, cases[i].description);
        assert_int_equal(simclr.tf2, cases[i].name[2] == '2');
        assert_int_equal(simclr.global_step, cases[i].step);
        assert_int_equal(simclr.classes, cases[i].classes);
        assert_int_equal(simclr.hidden_output, 0);
        assert_int_equal(simclr.projection_output, cases[i].projection_output);
        assert_int_equal(simclr.logits_output, cases[i].logits_output);
    }
}

static void totals_cover_the_right_variables(void **state)
{
    const edited_checkpoint stored = edit_checkpoint("tf1-sk-se");
    clift_network network = imported(simclr_fixture("tf1-sk-se"));
    double classifier_l2 = 0, all_l2 = 0, flops = 0;
    size_t parameters = 0;
    (void)state;

    for (const edited_variable *v = stored.variables; v < stored.variables + stored.count; v++) {
        parameters += v->count;
        for (size_t i = 0; i < v->count && !strstr(v->key, "batch_normalization"); i++) {
            const double share = pow(v->values[i], 2) / 2;
            all_l2 += share;
            classifier_l2 += strstr(v->key, "linear_layer/dense/kernel") ? share : 0;
        }
    }
    for (int i = 0; i < network.layer_count; i++) {
        parameters -= network.layers[i].parameters;
        flops += network.layers[i].flops;
    }
    assert_int_equal(parameters, 0);
    assert_true(flops == clift_graph_flops(&network.graph));
    assert_below(fabs(network.simclr.all_l2 / all_l2 - 1), 1e-12, "all_l2");
    assert_below(fabs(network.simclr.classifier_l2 / classifier_l2 - 1), 1e-12, "classifier_l2");
    clift_network_release(&network);
}

static void assert_settings(clift_simclr simclr, int size, clift_origin size_origin, int selector,
                            clift_origin selector_origin)
{
    assert_int_equal(simclr.image_size, size);
    assert_int_equal(simclr.image_size_origin, size_origin);
    assert_int_equal(simclr.proj_selector, selector);
    assert_int_equal(simclr.proj_selector_origin, selector_origin);
}

static void an_option_beats_flags_which_beat_the_default(void **state)
{
    const clift_origin option = CLIFT_FROM_OPTION, flags = CLIFT_FROM_FLAGS_JSON;
    const clift_origin fallback = CLIFT_FROM_DEFAULT;
    const char *flagged = simclr_fixture("tf1-sk-se");
    (void)state;

    assert_settings(facts(flagged, NULL), 37, flags, 1, flags);
    assert_settings(facts(flagged, SIZE(33)), 33, option, 1, flags);
    assert_settings(facts(flagged, SELECTOR(0)), 37, flags, 0, option);
    assert_settings(facts(flagged, SELECTOR(-2)), 37, flags, 2, option);
    assert_settings(facts(text("%s/model.ckpt-50", flagged), NULL), 37, flags, 1, flags);
    assert_settings(facts(simclr_fixture("tf1-r18"), NULL), 32, fallback, 0, fallback);
    assert_settings(facts(simclr_fixture("tf1-linear"), NULL), 224, fallback, 1, CLIFT_FROM_SHAPES);
    assert_settings(facts(simclr_fixture("tf1-pretrain"), SELECTOR(1)), 32, fallback, 0, fallback);
}

static void settings_that_contradict_the_network_are_refused(void **state)
{
    const char *cifar = simclr_fixture("tf1-r18"), *linear = simclr_fixture("tf1-linear");
    const char *keras = fixture_path("models/bpnet");
    (void)state;

    assert_refused_with(cifar, SIZE(33), "33 (as given)", "with the CIFAR stem", "1 to 32");
    assert_refused_with(cifar, SIZE(-1), "`image_size`");
    assert_refused_with(linear, SIZE(32), "without the CIFAR stem", "33 to 4096");
    assert_refused_with(linear, SIZE(100000), "33 to 4096");
    assert_refused_with(cifar, SELECTOR(4), "from -4 to 3");
    assert_refused_with(cifar, SELECTOR(-5), "from -4 to 3");
    assert_refused_with(simclr_fixture("tf1-pretrain"), SELECTOR(4), "from -4 to 3");
    assert_refused_with(cifar, SELECTOR(-1), "gives 8 values", "takes 24", "`proj_selector`");
    assert_refused_with(linear, SELECTOR(0), "gives 28 values", "takes 8", "`proj_selector` to -1");
    assert_refused_with(cifar, &(clift_model_options){.json = "a.json"}, "`model_json`");
    assert_refused_with(keras, SIZE(32), "`image_size` is for SimCLR");
    assert_refused_with(keras, SELECTOR(0), "`proj_selector` is for SimCLR");
}

static const char *with_flags(const char *content)
{
    const edited_checkpoint copy = edit_checkpoint("tf1-r18");
    const char *prefix = write_checkpoint(&copy, "flagged/model");
    write_scratch_text("flagged/flags.json", content);
    return prefix;
}

static void flags_are_read_as_python_writes_them(void **state)
{
    (void)state;
    clift_simclr_flags flags = facts(simclr_fixture("tf2-sk-se"), NULL).flags;
    assert_true(flags.has_train_mode && !flags.pretrain && flags.has_optimizer && flags.lars);
    assert_true(flags.has_temperature && flags.temperature == 0.5 && !flags.without_hidden_norm);
    assert_true(flags.has_weight_decay && flags.weight_decay == 1e-4);
    assert_true(flags.has_eval_batch_size && flags.eval_batch_size == 8);

    const clift_simclr sparse =
        facts(with_flags("\xef\xbb\xbf{\"train_mode\": \"pretrain\", \"optimizer\": \"adam\",\r\n"
                         "\"weight_decay\": 0, \"image_size\": null, \"other\": NaN, "
                         "\"hidden_norm\": false}"),
              NULL);
    flags = sparse.flags;
    assert_true(flags.pretrain && flags.has_optimizer && !flags.lars && flags.has_weight_decay);
    assert_true(flags.without_hidden_norm && !flags.has_temperature && !flags.has_eval_batch_size);
    assert_settings(sparse, 32, CLIFT_FROM_DEFAULT, 0, CLIFT_FROM_DEFAULT);
    assert_int_equal(sparse.global_step, -1);
}

static void bad_flags_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"{\"image_size\": 32,\n", "not valid JSON: line 2"},
        {"[]", "not a JSON object"},
        {"{\"image_size\": \"32\"}", "image_size is not a whole number"},
        {"{\"image_size\": 224}", "the image size is 224"},
        {"{\"ft_proj_selector\": 0.5}", "ft_proj_selector is not a whole number"},
        {"{\"ft_proj_selector\": 9}", "selector is 9"},
        {"{\"temperature\": 0}", "temperature is not a number above 0"},
        {"{\"weight_decay\": Infinity}", "weight_decay is not a number"},
        {"{\"optimizer\": 1}", "optimizer is not a string"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_refused(with_flags(cases[i][0]), "flags.json", cases[i][1]);
    assert_int_equal(facts(with_flags("{\"image_size\": \"?\"}"), SIZE(28)).image_size, 28);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_match_tensorflow),
        cmocka_unit_test(variants_are_inferred),
        cmocka_unit_test(totals_cover_the_right_variables),
        cmocka_unit_test(an_option_beats_flags_which_beat_the_default),
        cmocka_unit_test(settings_that_contradict_the_network_are_refused),
        cmocka_unit_test(flags_are_read_as_python_writes_them),
        cmocka_unit_test(bad_flags_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

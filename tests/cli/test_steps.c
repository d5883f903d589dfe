/* clift bench --steps. No test asks how long a step takes, only that the figures fit together. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "support/command.h"

#define BENCH "clift bench --steps --device cpu --precision exact --seconds 0.001 "
#define CHROMBPNET "-m models/chrombpnet-nobias.h5 "

static json_t *plans_of(const char *settings, const char *options)
{
    const char *out =
        succeeded(run_in(fixture_path("."), "%s " BENCH "--json %s", settings, options)).out;
    json_t *plans = json_loads(out, 0, NULL);
    assert_true(json_is_array(plans));
    return plans;
}

static double number_in(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static const char *text_in(const json_t *object, const char *key)
{
    assert_true(json_is_string(json_object_get(object, key)));
    return json_string_value(json_object_get(object, key));
}

static const json_t *steps_of(const json_t *plans, size_t number)
{
    return json_object_get(json_array_get(plans, number), "steps");
}

static double total(const json_t *steps, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(steps); i++)
        sum += number_in(json_array_get(steps, i), key);
    return sum;
}

static const json_t *find_step(const json_t *steps, const char *stage, const char *name)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (strcmp(text_in(step, "stage"), stage) == 0 && strstr(text_in(step, "step"), name))
            return step;
    }
    fail_test("the stage %s has no step \"%s\"", stage, name);
}

static void a_layer_has_its_name_and_its_work(void **state)
{
    (void)state;
    json_t *plans = plans_of("", "-m ../../models/demo/model.h5");
    assert_int_equal(json_array_size(plans), 2);
    assert_string_equal(text_in(json_array_get(plans, 0), "job"), "predict");
    assert_string_equal(text_in(json_array_get(plans, 1), "job"), "shap");

    /* 600 bases, less 14 for the first layer's window and 4 for this one's. */
    const char *layer = "conv 3 taps, dilation 2, 24 channels to 582x24; ";
    const double flops = 2.0 * 3 * 24 * 24 * 582;
    const json_t *once = find_step(steps_of(plans, 0), "sample", layer);
    assert_int_equal(number_in(once, "runs"), 1);
    assert_int_equal(number_in(once, "flops"), flops);
    assert_int_equal(number_in(once, "bytes"), (586 + 582) * 24 * sizeof(float));

    const json_t *each = find_step(steps_of(plans, 1), "reference", layer);
    assert_int_equal(number_in(each, "runs"), 20);
    assert_int_equal(number_in(each, "flops"), 20 * flops);
    const json_t *back =
        find_step(steps_of(plans, 1), "reference", "dilation 2, 24 channels to 586x24 for 2 heads");
    assert_int_equal(number_in(back, "flops"), 20 * 2 * flops / 582 * 586);

    const double microseconds = number_in(each, "microseconds");
    assert_below(fabs(number_in(each, "gflops") * microseconds * 1e3 / (20 * flops) - 1), 1e-3,
                 "the FLOP rate's error");
    assert_below(fabs(number_in(each, "gigabytes_per_second") * microseconds * 1e3 /
                          number_in(each, "bytes") -
                      1),
                 1e-3, "the bandwidth's error");
    assert_below(fabs(total(steps_of(plans, 1), "microseconds") /
                          number_in(json_array_get(plans, 1), "microseconds") -
                      1),
                 1e-3, "the error of the total");
    assert_below(fabs(total(steps_of(plans, 1), "share") - 1), 1e-3, "the error of the shares");
    json_decref(plans);
}

static void every_fold_counts(void **state)
{
    (void)state;
    json_t *one = plans_of("", "--job shap " CHROMBPNET);
    json_t *two = plans_of("", "--job shap " CHROMBPNET "-m models/chrombpnet-nobias-fold1.h5");
    assert_true(total(steps_of(one, 0), "flops") > 0);
    assert_int_equal(total(steps_of(two, 0), "flops"), 2 * total(steps_of(one, 0), "flops"));
    json_decref(one);
    json_decref(two);
}

static void the_method_is_the_one_that_ran(void **state)
{
    (void)state;
    json_t *plans = plans_of("CLIFT_CPU=generic", "--job predict " CHROMBPNET);
    assert_string_equal(text_in(find_step(steps_of(plans, 0), "sample", "dilation 2,"), "method"),
                        "im2col");
    json_decref(plans);

    plans = plans_of("", "--job predict " CHROMBPNET);
    if (!strstr(succeeded(run_in(".", "clift devices")).out, "cpu (generic"))
        assert_contains("direct winograd sparse",
                        text_in(find_step(steps_of(plans, 0), "sample", "dilation 2,"), "method"));
    json_decref(plans);
}

static void a_chain_has_the_work_of_all_its_steps(void **state)
{
    (void)state;
    json_t *plans = plans_of("", "--job predict -m ../../models/demo-cherimoya.torch");
    const json_t *steps = steps_of(plans, 0);
    const json_t *dense = find_step(steps, "sample", "conv 1 tap, 16 channels to 2114x32");
    assert_true(json_is_true(json_object_get(dense, "chained")));
    assert_true(number_in(dense, "microseconds") == 0 && number_in(dense, "flops") == 0);

    /* The normalisation leads both dense layers of its block, and the next depthwise one. */
    const json_t *head = find_step(steps, "sample", "normalise");
    assert_int_equal(number_in(head, "flops"), 2 * 2114 * (2 * 16 * 32 + 3 * 16));
    json_decref(plans);
}

static void the_table_suits_images_too(void **state)
{
    (void)state;
    const char *out =
        succeeded(run_in(fixture_path("."), BENCH "-m simclr/ckpt-tf1-r18 --rows 3")).out;
    assert_contains(out, "predict on cpu, exact precision, in batches of ");
    assert_contains(out, "GFLOP/s");
    assert_contains(out, "conv 3x3 taps, stride 2, 3 channels to 16x16x6; activation\n");
    assert_null(strstr(out, "reference"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_has_its_name_and_its_work),
        cmocka_unit_test(every_fold_counts),
        cmocka_unit_test(the_method_is_the_one_that_ran),
        cmocka_unit_test(a_chain_has_the_work_of_all_its_steps),
        cmocka_unit_test(the_table_suits_images_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

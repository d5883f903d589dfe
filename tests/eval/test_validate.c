/* `clift validate` on SimCLR checkpoints. */
#include <string.h>

#include "checks.h"

static command_result validate(const char *checkpoint, const char *options)
{
    return run_in(fixture_path("simclr"), "clift validate -m %s %s", checkpoint, options);
}

static void every_fixture_validates(void **state)
{
    (void)state;
    assert_int_equal(check_validations(fixture_path("simclr")), 6);
}

static void another_checkpoints_results_fail(void **state)
{
    (void)state;
    assert_refused(validate("ckpt-tf1-sk-se", "--expected expected-ckpt-tf2-sk-se.h5"),
                   "beyond their tolerances", NULL);
    assert_refused(validate("ckpt-tf1-pretrain", "--expected expected-ckpt-tf1-r18.h5"),
                   "hidden has 24 values a row, but the model has 12", NULL);
}

static void the_cpu_is_compared_on_the_images_given(void **state)
{
    (void)state;
    const command_result result = succeeded(validate("ckpt-tf1-r18", "--expected cpu -i images"));
    assert_contains(result.err, "compared 12 samples");
    assert_contains(result.out, "logits");
    assert_null(strstr(result.err, "random"));
    assert_contains(succeeded(validate("ckpt-tf1-r18", "--expected cpu")).err, "random");
}

static void unreadable_images_are_passed_over(void **state)
{
    (void)state;
    const char *folder = scratch_path("images"), *options = text("--expected cpu -i '%s'", folder);
    succeeded(run_in(".", "mkdir '%s' && touch '%s/0.png'", folder, folder));
    assert_refused(validate("ckpt-tf1-r18", options), "0.png: the file is empty", NULL);
    succeeded(run_in(fixture_path("simclr/images"), "cp 0_discs/* '%s'", folder));
    assert_contains(succeeded(validate("ckpt-tf1-r18", options)).err, "compared 4 samples");
    assert_contains(succeeded(validate("ckpt-tf1-r18", text("%s --rows 3", options))).err,
                    "compared 3 samples");
}

static void images_that_would_go_unused_are_refused(void **state)
{
    (void)state;
    static const char *const USAGES[] = {"--expected expected-ckpt-tf1-r18.h5 -i images",
                                         "--expected cpu --split test",
                                         "--expected cpu -i images --fasta some.fa"};
    for (size_t i = 0; i < CLIFT_COUNT(USAGES); i++)
        assert_int_equal(validate("ckpt-tf1-r18", USAGES[i]).status, 2);
    assert_refused(validate("../models/bpnet", "--expected cpu -i images"), "takes DNA", NULL);
    assert_refused(validate("ckpt-tf1-r18", "--expected cpu -i images --split test"), "no splits",
                   NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_validates),
        cmocka_unit_test(another_checkpoints_results_fail),
        cmocka_unit_test(the_cpu_is_compared_on_the_images_given),
        cmocka_unit_test(unreadable_images_are_passed_over),
        cmocka_unit_test(images_that_would_go_unused_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

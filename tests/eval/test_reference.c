#include <string.h>

#include "checks.h"

static const char *expected_path(const char *name)
{
    return shared_path(text("reference/simclr/expected-ckpt-%s.h5", name));
}

static void check_all(const char *images)
{
    static const char *const NAMES[] = {"r18-pretrain", "r18-cifar",     "r50",
                                        "r50-sk",       "r50-sk-size73", "tf2-r18"};
    for (size_t i = 0; i < CLIFT_COUNT(NAMES); i++)
        check_evaluation(expected_path(NAMES[i]), images);
}

static void class_folders_give_tensorflows_results(void **state)
{
    (void)state;
    check_all("images");
}

static void tfds_gives_tensorflows_results(void **state)
{
    (void)state;
    check_all("tfds");
}

static void every_expected_file_validates(void **state)
{
    (void)state;
    const char *data = shared_path("reference/simclr");
    assert_int_equal(check_validations(data), 6);
    assert_contains(
        succeeded(
            run_in(data, "clift validate -m ckpt-r18-cifar --expected cpu -i tfds --split sample"))
            .err,
        "compared 3 samples");
}

/* Upstream fails here: "Input to reshape is a tensor with 874800 values, but the requested shape
 * has 3072". */
static void a_540x540_photograph_goes_through_a_32_pixel_network(void **state)
{
    (void)state;
    const char *here = scratch_path("."), *data = shared_path("reference/simclr");
    succeeded(run_in(here,
                     "mkdir -p one/0_bars && cp '%s/images/0_bars/00_h540_w540_420.jpg' one/0_bars",
                     data));
    for (int pretrain = 0; pretrain <= 1; pretrain++) {
        const char *name = pretrain ? "r18-pretrain" : "r18-cifar";
        succeeded(run_in(here, "clift eval -m '%s/ckpt-%s' -i one -o %s", data, name, name));
        assert_int_equal(check_rows(scratch_path(name), expected_path(name)), 1);
    }
}

/* The split `sample` has no labels, so it can be judged but cannot train. */
static void probes_train_on_the_named_split_only(void **state)
{
    (void)state;
    const char *data = shared_path("reference/simclr"), *folder = scratch_path("probed");
    const char *start = text("clift eval --overwrite -m ckpt-r18-pretrain -o '%s'", folder);
    assert_refused(run_in(data, "%s -i images --train tfds", start), "no split \"train\"", folder);
    assert_refused(run_in(data, "%s -i tfds --train-split sample", start), "no labels", folder);

    succeeded(run_in(data, "%s -i tfds --split sample --train-split test", start));
    assert_true(metric(folder, "labelled_images") == 0 && metric(folder, "train_images") == 40);
    assert_null(strstr(read_file(text("%s/metrics.json", folder), NULL), "accuracy"));

    succeeded(run_in(data, "%s -i images --train tfds --train-split test -k 1", start));
    assert_true(metric(folder, "knn.label_top_1_accuracy") == 1);
}

static void a_wrongly_assumed_selector_is_questioned(void **state)
{
    (void)state;
    const char *data = shared_path("reference/simclr"), *folder = scratch_path("selector");
    const char *start =
        text("clift eval --overwrite -m ckpt-r50-sk -i images --image-size 64 -o '%s'", folder);
    assert_contains(succeeded(run_in(data, "%s", start)).err,
                    "warning: the top-1 accuracy of 0.0000 is near chance; --proj-selector was "
                    "assumed to be 0, and the classifier also fits 1 or 2; give");
    assert_null(strstr(succeeded(run_in(data, "%s --proj-selector 1", start)).err, "warning"));
    assert_true(metric(folder, "label_top_1_accuracy") == 0.75);
    assert_null(
        strstr(succeeded(run_in(data, "clift eval --overwrite -m ckpt-r18-cifar -i images -o '%s'",
                                folder))
                   .err,
               "chance"));
}

/* Swaps the names of the splits, so that `test` has no labels and `sample` has. */
static void an_unlabelled_split_is_explained_or_avoided(void **state)
{
    (void)state;
    const char *here = scratch_path("."), *eval = "clift eval --overwrite -m run -i tfds -o split";
    succeeded(
        run_in(here,
               "cp -R '%s/tfds' . && cp -R '%s/ckpt-r18-cifar' run && chmod -R u+w tfds run && cd "
               "tfds/*/*/* && "
               "for i in 0 1 2; do s=tfrecord-0000$i-of-00003 n=synthetic_patterns; "
               "mv $n-test.$s kept && mv $n-sample.$s $n-test.$s && mv kept $n-sample.$s; done && "
               "sed -i 's/\"test\"/\"sample\"/; t; s/\"sample\"/\"test\"/' dataset_info.json",
               shared_path("reference/simclr"), shared_path("reference/simclr")));
    assert_contains(succeeded(run_in(here, "%s", eval)).err,
                    "warning: the split \"test\" has no labels, so there are no accuracies; choose "
                    "one that has with --split: sample\n");

    write_scratch_text("run/flags.json", "{\"eval_split\": \"sample\"}");
    assert_contains(succeeded(run_in(here, "%s", eval)).err,
                    "eval_split \"sample\", so that is read");
    assert_true(metric(scratch_path("split"), "labelled_images") == 40);
    assert_contains(read_file(scratch_path("split/run.json"), NULL), "\"split\": \"sample\"");
    succeeded(run_in(here, "%s --split test", eval));
    assert_true(metric(scratch_path("split"), "images") == 3);
}

int main(void)
{
    require_shared();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(class_folders_give_tensorflows_results),
        cmocka_unit_test(tfds_gives_tensorflows_results),
        cmocka_unit_test(every_expected_file_validates),
        cmocka_unit_test(a_540x540_photograph_goes_through_a_32_pixel_network),
        cmocka_unit_test(probes_train_on_the_named_split_only),
        cmocka_unit_test(a_wrongly_assumed_selector_is_questioned),
        cmocka_unit_test(an_unlabelled_split_is_explained_or_avoided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

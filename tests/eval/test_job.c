#include <math.h>
#include <string.h>

#include "checks.h"
#include "clift/eval.h"
#include "graph/backend.h"

static const char *expected_path(const char *name)
{
    return fixture_path(text("simclr/expected-ckpt-%s.h5", name));
}

/* Runs `line` beside a fresh copy of the fixture's images, in `set`, and no `out`. There the words
 * `tuned` and `pretrained` evaluate a checkpoint with and without a classifier into `out`. */
static command_result run_fresh(const char *line)
{
    return run_in(scratch_path("."),
                  "F='%s'; rm -rf out set other && cp -R \"$F/images\" set && chmod -R u+w set\n"
                  "tuned() { clift eval -m \"$F/ckpt-tf1-r18\" -o out \"$@\"; }\n"
                  "pretrained() { clift eval -m \"$F/ckpt-tf1-pretrain\" -o out \"$@\"; }\n%s",
                  fixture_path("simclr"), line);
}

static void assert_refuses(const char *line, const char *cause)
{
    assert_refused(run_fresh(line), cause, scratch_path("out"));
}

static const char *result(const char *name)
{
    return read_file(scratch_path(text("out/%s", name)), NULL);
}

static double measured(const char *path)
{
    return metric(scratch_path("out"), path);
}

static void every_fixture_gives_tensorflows_results(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"tf1-r18",   "tf1-pretrain", "tf1-linear",
                                        "tf1-sk-se", "tf2-basic",    "tf2-sk-se"};
    for (size_t i = 0; i < CLIFT_COUNT(NAMES); i++)
        check_evaluation(expected_path(NAMES[i]), "images");
}

static void losses_need_their_settings(void **state)
{
    (void)state;
    assert_contains(succeeded(run_fresh("tuned -i set --optimizer lars")).err, "--weight-decay");
    assert_true(isnan(measured("loss")) && isnan(measured("regularization_loss")));
    assert_true(measured("cross_entropy") > 0);

    succeeded(run_fresh("clift eval -m \"$F/ckpt-tf1-sk-se\" -i set -o out"));
    const double from_flags = measured("loss"), decay = measured("regularization_loss");
    succeeded(run_fresh("clift eval -m \"$F/ckpt-tf1-sk-se\" -i set -o out --weight-decay 0"));
    assert_true(decay > 0 && measured("regularization_loss") == 0);
    assert_below(fabs(measured("loss") + decay - from_flags), 1e-12, "the change in the loss");
}

static void assumed_settings_are_named(void **state)
{
    (void)state;
    const char *told = succeeded(run_fresh("tuned -i set")).err;
    assert_contains(told, "assuming images of 32 pixels");
    assert_contains(told, "assuming ft_proj_selector 0");
    told = succeeded(run_fresh("tuned -i set --image-size 32 --proj-selector 0")).err;
    assert_null(strstr(told, "assuming"));

    told =
        succeeded(run_fresh("mkdir other && mv set/0_discs other/a && mv set/2_squares other/c &&"
                            "tuned -i other"))
            .err;
    assert_contains(told, "warning: the images have 2 classes and the classifier 3");
}

static void assumptions_are_questioned_at_chance_even_by_a_merge(void **state)
{
    (void)state;
    const char *warning =
        "is near chance; --proj-selector was assumed to be 0, and the classifier also fits 1 or 2; "
        "--image-size was assumed to be 32, and the network also fits any from 1 to 32; give";
    const char *mislabel = "mv set/0_* set/0 && mv set/1_* set/1 && mv set/2_* other && mv set/1 "
                           "set/2 && mv set/0 set/1 && mv other set/0";

    assert_null(strstr(succeeded(run_fresh("tuned -i set")).err, "warning"));
    assert_contains(succeeded(run_fresh(text("%s && tuned -i set", mislabel))).err, warning);
    assert_contains(result("run.json"), "\"assumed_proj_selector\"");
    const char *shards =
        "for i in 0 1; do tuned -i set --shard $i/2 2>/dev/null; done; clift merge out";
    assert_contains(succeeded(run_fresh(text("%s && %s", mislabel, shards))).err, warning);

    const char *given = "tuned -i set --image-size 32 --proj-selector 0";
    assert_null(strstr(succeeded(run_fresh(text("%s && %s", mislabel, given))).err, "warning"));
    assert_null(strstr(result("run.json"), "assumed"));
}

static void a_default_that_is_spelt_out_makes_no_other_job(void **state)
{
    (void)state;
    succeeded(run_fresh("tuned -i set --train set --shard 0/2 && tuned -i set --train set "
                        "--image-size 32 --proj-selector 0 -k 20 --probe-l2 1"));
    assert_contains(result("metrics.json"), "linear_probe");
}

static void results_among_the_class_folders_are_no_class(void **state)
{
    (void)state;
    succeeded(run_fresh("cd set && for c in *_*; do mv $c ${c#*_}; done && "
                        "to() { clift eval -m \"$F/ckpt-tf1-r18\" -i . -o \"$@\"; } && "
                        "to a/first && to b --shard 0/2 && to b && "
                        "cmp a/first/predictions.tsv b/predictions.tsv"));
}

static void without_a_classifier_it_says_how_to_get_accuracies(void **state)
{
    (void)state;
    assert_contains(succeeded(run_fresh("pretrained -i set")).err, "--train");
    assert_null(strstr(result("metrics.json"), "accuracy"));
    assert_contains(result("predictions.tsv"),
                    "name\tlabel\tclass\n0_discs/a_540x540.jpg\t0\t0_discs\n");
}

static void unlabelled_images_get_predictions(void **state)
{
    (void)state;
    succeeded(run_fresh("tuned -i set/1_stripes --train set -k 1"));
    assert_true(measured("images") == 4 && measured("labelled_images") == 0);
    assert_null(strstr(result("metrics.json"), "accuracy"));
    assert_contains(result("predictions.tsv"), "\na_16x64.png\t\t\t\t");
    assert_contains(result("predictions.tsv"), "\t1\t1_stripes\t1\t");
    assert_int_equal(h5_integers(scratch_path("out/embeddings.h5"), "labels").integers[3], -1);
}

static const char DAMAGE[] =
    "truncate -s 300 set/0_discs/a_540x540.jpg set/1_stripes/b_32x32.jpg"
    " && echo text | tee set/2_squares/c_40x40.png >set/2_squares/d_28x33.jpg";

static void unreadable_images_are_listed_and_have_no_row(void **state)
{
    (void)state;
    const command_result run = succeeded(run_fresh(text("%s && tuned -i set --train set", DAMAGE)));
    assert_contains(run.err, "skipped 4 of 12 test images");
    assert_int_equal(check_rows(scratch_path("out"), expected_path("tf1-r18")), 8);
    assert_true(measured("images") == 8 && measured("train_images") == 8);
    assert_contains(result("skipped.tsv"), "set\tname\treason\ntest\t0_discs/a_540x540.jpg\t");
    assert_contains(result("skipped.tsv"), "\ntrain\t2_squares/d_28x33.jpg\t");
    assert_null(strstr(result("predictions.tsv"), "c_40x40"));
    assert_contains(result("run.json"), "\"skipped\": 4");
}

static void no_more_than_half_may_be_unreadable(void **state)
{
    (void)state;
    const char *half = text("%s && truncate -s 40 set/0_discs/b* set/0_discs/c*", DAMAGE);
    succeeded(run_fresh(text("%s && tuned -i set", half)));
    assert_true(measured("images") == 6);
    assert_refuses(text("%s set/0_discs/d* && tuned -i set", half), "more than half of the 12");
}

static void threads_change_no_byte(void **state)
{
    (void)state;
    succeeded(
        run_fresh(text("%s && tuned -i set --train set -k 3 --threads 1 && mv out other &&"
                       "tuned -i set --train set -k 3 --threads 2 && diff -r -x run.json out other",
                       DAMAGE)));
}

static clift_status schedule_like_a_gpu(clift_device *device, const clift_plan *plan,
                                        clift_workload workload, clift_schedule *schedule,
                                        clift_error *err)
{
    (void)device, (void)plan, (void)workload, (void)err;
    *schedule = (clift_schedule){.queues = 1, .batch = {5, 1}, .workers = 3};
    return CLIFT_OK;
}

/* Of the three batches, two have gaps, and the last has no image that can be read. */
static void several_workers_feed_one_queue(void **state)
{
    (void)state;
    clift_error err;
    clift_model *model;
    clift_job job = {.output = scratch_path("out")};
    succeeded(run_fresh(DAMAGE));
    assert_ok(clift_model_load(fixture_path("simclr/ckpt-tf1-r18"), NULL, &model, &err), &err);
    assert_ok(clift_device_open(&(clift_device_options){.name = "cpu"}, &job.device, &err), &err);
    clift_backend backend = *job.device->backend;
    backend.schedule = schedule_like_a_gpu;
    job.device->backend = &backend;
    job.model = model;

    const clift_eval_job_options options = {.images = scratch_path("set")};
    assert_ok(clift_eval_job(&job, &options, &err), &err);
    assert_contains(result("run.json"), "\"batch_rows\": 5");
    assert_int_equal(check_rows(job.output, expected_path("tf1-r18")), 8);
    clift_device_close(job.device);
    clift_model_free(model);
}

static void names_stay_text(void **state)
{
    (void)state;
    succeeded(run_fresh("mkdir other && cp set/0_discs/b* 'other/=1+1.png' &&"
                        "cp set/0_discs/b* 'other/a\t\"b\"\n.png' && echo >'other/@c.png' &&"
                        "tuned -i other"));
    assert_contains(result("predictions.tsv"), "\n'=1+1.png\t");
    assert_contains(result("predictions.tsv"), "\n\"a\t\"\"b\"\"\n.png\"\t");
    assert_contains(result("skipped.tsv"), "\ntest\t'@c.png\t");
    const h5_array names = h5_strings(scratch_path("out/embeddings.h5"), "names");
    assert_string_equal(names.strings[0], "=1+1.png");
    assert_string_equal(names.strings[1], "a\t\"b\"\n.png");
}

/* Each test image is among the training images, so its nearest neighbour has its class. */
static void classes_are_matched_by_name_or_number(void **state)
{
    (void)state;
    static const struct {
        const char *stripes, *squares; /* folders of the test set */
        const char *renaming;          /* of the training set */
    } CASES[] = {
        {"1", "2", ""},
        {"01-stripes", "02-squares", ""},
        {"stripes", "squares", ""},
        {"stripes", "squares", "mv 0_discs discs; mv 1_stripes stripes; mv 2_squares squares"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        succeeded(run_fresh(
            text("mkdir other && cp -R set/1_stripes other/%s && cp -R set/2_squares other/%s &&"
                 "(cd set; %s) && pretrained -i other --train set -k 1",
                 CASES[i].stripes, CASES[i].squares, CASES[i].renaming)));
        assert_true(measured("knn.label_top_1_accuracy") == 1);
    }
}

static void classes_are_never_matched_by_rank(void **state)
{
    (void)state;
    static const char *const FOLDERS[] = {"a b c", "0_discs 1_squares 2_stripes", "0 1 3"};
    for (size_t i = 0; i < CLIFT_COUNT(FOLDERS); i++)
        assert_refuses(text("mkdir other; for c in %s; do cp -R set/0_discs other/$c; done;"
                            "pretrained -i other --train set",
                            FOLDERS[i]),
                       "matches no class among the training images");
}

static void training_takes_the_train_split(void **state)
{
    (void)state;
    const char *splits = "mkdir other && cp -R set other/train && rm set/*/a* && mv set other/test";
    succeeded(run_fresh(text("%s && pretrained -i other --train other", splits)));
    assert_true(measured("images") == 9 && measured("train_images") == 12);
    succeeded(
        run_fresh(text("%s && pretrained -i other --split train --train-split test", splits)));
    assert_true(measured("images") == 12 && measured("train_images") == 9);
    succeeded(run_fresh(text(
        "%s && mv other/test other/val && pretrained -i other --split val --train other", splits)));
    assert_true(measured("images") == 9 && measured("train_images") == 12);
}

static void images_in_both_sets_are_noticed(void **state)
{
    (void)state;
    const char *apart = "cp -R set other && rm set/*/[ab]* other/*/[!ab]*";
    const char *probe = "pretrained -i set --train other -k 1";
    assert_null(strstr(succeeded(run_fresh(text("%s && %s", apart, probe))).err, "warning"));
    assert_contains(
        succeeded(run_fresh(text("%s && cp other/0_discs/a* set/2_squares/z && %s", apart, probe)))
            .err,
        "warning: 1 of 7 test images, such as 2_squares/z,");
}

static void a_classifier_for_other_classes_is_refused_or_ignored(void **state)
{
    (void)state;
    const char *line = "mv set/2_squares set/3_squares && tuned -i set --train set";
    assert_refuses(line, "3_squares/a_36x52_alpha.png has label 3");
    succeeded(run_fresh(text("%s --ignore-classifier", line)));
    assert_true(isnan(measured("label_top_1_accuracy")));
    assert_true(measured("linear_probe.label_top_1_accuracy") > 0);
}

static void bad_input_gives_one_error_and_no_files(void **state)
{
    (void)state;
    assert_refuses("tuned -i nowhere", "nowhere");
    assert_refuses("tuned -i set --train nowhere", "nowhere");
    assert_refuses("tuned -i set --split test", "no splits");
    assert_refuses("tuned -i set --train set/0_discs", "no labels");
    assert_refuses("mkdir other && cp -R set/0_discs other && tuned -i other --train other",
                   "only one class");
    assert_refuses(
        "cp -R set other && truncate -s 9 other/1_stripes/* && tuned -i set --train other",
        "no training image of the class of 1_stripes/");
    assert_refuses(text("clift eval -m '%s' -i set -o out", source_path("models/demo/model.h5")),
                   "not a SimCLR checkpoint");
    assert_refuses("ulimit -f 1 && tuned -i set", "File too large");
}

static void wrong_usage_has_status_2(void **state)
{
    (void)state;
    static const char *const OPTIONS[] = {"", "-i set -k 3", "-i set --temperature 0",
                                          "-i set --weight-decay nan", "-i set -i set"};
    for (size_t i = 0; i < CLIFT_COUNT(OPTIONS); i++)
        assert_int_equal(run_fresh(text("tuned %s", OPTIONS[i])).status, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_gives_tensorflows_results),
        cmocka_unit_test(losses_need_their_settings),
        cmocka_unit_test(assumed_settings_are_named),
        cmocka_unit_test(assumptions_are_questioned_at_chance_even_by_a_merge),
        cmocka_unit_test(a_default_that_is_spelt_out_makes_no_other_job),
        cmocka_unit_test(results_among_the_class_folders_are_no_class),
        cmocka_unit_test(without_a_classifier_it_says_how_to_get_accuracies),
        cmocka_unit_test(unlabelled_images_get_predictions),
        cmocka_unit_test(unreadable_images_are_listed_and_have_no_row),
        cmocka_unit_test(no_more_than_half_may_be_unreadable),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(several_workers_feed_one_queue),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(classes_are_matched_by_name_or_number),
        cmocka_unit_test(classes_are_never_matched_by_rank),
        cmocka_unit_test(training_takes_the_train_split),
        cmocka_unit_test(images_in_both_sets_are_noticed),
        cmocka_unit_test(a_classifier_for_other_classes_is_refused_or_ignored),
        cmocka_unit_test(bad_input_gives_one_error_and_no_files),
        cmocka_unit_test(wrong_usage_has_status_2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

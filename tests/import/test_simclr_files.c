/* The ways of naming a checkpoint, and checkpoints that have something wrong with them. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "checks.h"
#include "edited_checkpoint.h"

#define SHARD ".data-00000-of-00001"

static void assert_reads(const char *path, const char *prefix)
{
    clift_network network = imported(path);
    assert_string_equal(network.files[0].path, text("%s.index", prefix));
    clift_network_release(&network);
}

static const char *save(const char *relative)
{
    const edited_checkpoint copy = edit_checkpoint("tf1-pretrain");
    return write_checkpoint(&copy, relative);
}

static void a_checkpoint_has_several_names(void **state)
{
    static const char *const endings[] = {"",
                                          "//",
                                          "/checkpoint",
                                          "/model.ckpt-50",
                                          "/model.ckpt-50.index",
                                          "/model.ckpt-50.data-00001-of-00003"};
    const char *folder = simclr_fixture("tf1-sk-se");
    (void)state;

    for (size_t i = 0; i < CLIFT_COUNT(endings); i++) {
        clift_network network = imported(text("%s%s", folder, endings[i]));
        assert_string_equal(network.format, "TensorFlow 1 checkpoint");
        assert_int_equal(network.file_count, 5);
        assert_string_equal(network.files[0].path, text("%s/model.ckpt-50.index", folder));
        assert_string_equal(network.files[4].path, text("%s/flags.json", folder));
        clift_network_release(&network);
    }
    assert_int_equal(chdir(folder), 0);
    assert_reads("model.ckpt-50", "model.ckpt-50");
    assert_reads(".", "./model.ckpt-50");
    assert_refused(text("%s/model.ckpt-51", folder), "No such file");

    const char *prefix = save("meta/model.ckpt-1");
    assert_reads(write_scratch_text("meta/model.ckpt-1.meta", "a graph"), prefix);
}

static const char *naming(const char *value)
{
    write_scratch_text("run/checkpoint", text("model_checkpoint_path: %s\n", value));
    return scratch_path("run");
}

static void the_state_file_chooses_even_when_it_is_stale(void **state)
{
    const char *chosen = save("run/ckpt-1"), *below = save("run/best/ckpt-1");
    const char *accented = save("run/\xc3\xa9'-3"), *original = save("original/ckpt-1");
    const char *outside = save("original/ckpt-4");
    (void)state;

    save("run/ckpt-2");
    assert_reads(naming("\"ckpt-1\""), chosen);
    assert_reads(naming("\"best/ckpt-1\""), below);
    assert_reads(naming("\"/no/longer/here/ckpt-1\""), chosen);
    assert_reads(naming("\"runs/first/ckpt-1\""), chosen);
    assert_reads(naming("\"gs://bucket/run/ckpt-1\""), chosen);
    assert_reads(naming("\"C:\\\\runs\\\\ckpt-1\""), chosen);
    assert_reads(naming("\"\\303\\251\\'-3\""), accented);
    assert_reads(naming(text("\"%s\"", original)), chosen);
    assert_reads(naming(text("\"%s\"", outside)), outside);
    assert_refused(naming("\"/gone/ckpt-7\""), "\"checkpoint\"", "no ckpt-7.index");
    assert_refused(naming("\"ckpt-1\\"), "no model_checkpoint_path");

    write_scratch_text("run/checkpoint", "\xef\xbb\xbf# model_checkpoint_path: \"ckpt-2\"\r\n"
                                         "all_model_checkpoint_paths: \"ckpt-2\"\r\n"
                                         "model_checkpoint_path:'ckpt-1'\r\n");
    assert_reads(scratch_path("run"), chosen);
}

static void without_a_state_file_the_latest_step_is_read(void **state)
{
    const char *folder = scratch_path("bare");
    (void)state;

    assert_reads(folder, save("bare/model.ckpt-99"));
    const char *latest = save("bare/model.ckpt-100");
    save("bare/model.ckpt-0");
    write_scratch_text("bare/._model.ckpt-100.index", "what macOS adds to an archive");
    assert_reads(folder, latest);
    save("bare/best");
    assert_refused(folder, "best.index and model.ckpt-100.index", "give the .index file");
}

static void damaged_files_are_named(void **state)
{
    const char *prefix = save("damaged/m");
    size_t size;
    char *content = read_file(text("%s" SHARD, prefix), &size);
    (void)state;

    content[0] ^= 1;
    write_scratch("damaged/m" SHARD, content, size);
    assert_refused(prefix, "base_model/batch_normalization/beta", "m" SHARD, "checksum");
    write_scratch("damaged/m" SHARD, content, size - 1);
    assert_refused(prefix, "m" SHARD, "truncated");
    assert_int_equal(remove(text("%s" SHARD, prefix)), 0);
    assert_refused(prefix, "m" SHARD, "No such file");
    write_scratch_text("damaged/m.index", "not a table");
    assert_refused(prefix, "m.index", "not a checkpoint index");
}

static void another_kind_of_checkpoint_is_refused(void **state)
{
    (void)state;
    assert_refused(fixture_path("models/bpnet/variables"), "not SimCLR", "model.save()");
}

static const char *without_suffix(const char *key)
{
    return text("%.*s", (int)(strchr(key, '.') ? strcspn(key, ".") - 1 : strlen(key)), key);
}

static void every_missing_variable_is_named(void **state)
{
    static const char *const names[] = {"tf1-pretrain", "tf1-sk-se", "tf1-linear", "tf2-sk-se",
                                        "tf2-basic"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(names); i++) {
        const edited_checkpoint copy = edit_checkpoint(names[i]);
        for (edited_variable *v = copy.variables; v < copy.variables + copy.count; v++) {
            const char *key = v->key;
            v->key = NULL;
            assert_refused(write_checkpoint(&copy, "missing/m"),
                           text("the variable %s is missing", without_suffix(key)));
            v->key = key;
        }
    }
}

/* The axis of the inputs is the one that is never free. */
static void every_misshapen_variable_is_named(void **state)
{
    const edited_checkpoint copy = edit_checkpoint("tf2-sk-se");
    (void)state;
    for (edited_variable *v = copy.variables; v < copy.variables + copy.count; v++) {
        int64_t *inputs = &v->dims[CLIFT_MAX(v->rank - 2, 0)];
        ++*inputs;
        assert_refused(write_checkpoint(&copy, "misshapen/m"),
                       text("%s has the shape", without_suffix(v->key)));
        --*inputs;
    }
}

static void assert_edit_refused(const edited_checkpoint *copy, const char *phrase)
{
    assert_refused(write_checkpoint(copy, "edited/m"), phrase);
}

static void bad_values_are_named(void **state)
{
    const edited_checkpoint copy = edit_checkpoint("tf1-r18");
    edited_variable *kernel = variable_in(&copy, "base_model/conv2d_2/kernel");
    (void)state;

    variable_in(&copy, "head_supervised/linear_layer/dense/bias")->values[2] = INFINITY;
    assert_edit_refused(&copy, "dense/bias holds NaN or infinity");
    variable_in(&copy, "base_model/batch_normalization_9/moving_variance")->values[1] = -1;
    assert_edit_refused(&copy, "batch_normalization_9/moving_variance is negative");
    kernel->values[kernel->count - 1] = NAN;
    assert_edit_refused(&copy, "conv2d_2/kernel holds NaN");
    kernel->dtype = 3;
    assert_edit_refused(&copy, "conv2d_2/kernel is not float32");
    kernel->rank = 3;
    assert_edit_refused(&copy, "has the shape (3, 3, 3), where the network needs (3, 3, 3, 3)");
}

static void only_the_optimizer_may_leave_variables_over(void **state)
{
    edited_checkpoint copy = edit_checkpoint("tf1-r18"); /* has room where the step was */
    edited_variable *extra = &copy.variables[copy.count++];
    (void)state;

    *extra = (edited_variable){"base_model/conv2d/kernel/Momentum", CLIFT_BUNDLE_FLOAT32,
                               .count = 1, .values = (float[]){NAN}};
    const char *prefix = write_checkpoint(&copy, "edited/m");
    assert_reads(prefix, prefix);
    extra->key = "base_model/conv2d/kernel/ExponentialMovingAverage";
    assert_edit_refused(&copy, "ExponentialMovingAverage does not fit the network");
    extra->key = "head_contrastive/nl_2/batch_normalization/beta";
    assert_edit_refused(&copy, "nl_2/batch_normalization/beta does not fit the network");
    extra->key = "base_model/conv2d_40/kernel";
    assert_edit_refused(&copy, "conv2d_40/kernel does not fit the network");
    extra->key = "global_step";
    assert_edit_refused(&copy, "global_step is not one int64");
}

static void the_memory_of_simclr_v2_is_passed_over(void **state)
{
    const edited_checkpoint fixture = edit_checkpoint("tf1-r18");
    edited_checkpoint copy = {allocate(fixture.count + 2, sizeof(edited_variable)),
                              fixture.count + 2};
    edited_variable *extra = copy.variables + fixture.count;
    (void)state;

    memcpy(copy.variables, fixture.variables, fixture.count * sizeof *extra);
    extra[0] =
        (edited_variable){"buffer", CLIFT_BUNDLE_FLOAT32, .count = 1, .values = (float[]){1}};
    assert_edit_refused(&copy, "buffer does not fit the network");
    extra[1] = extra[0];
    extra[1].key = "ema_model/base_model/conv2d/kernel";
    const char *prefix = write_checkpoint(&copy, "edited/m");
    assert_reads(prefix, prefix);
    extra[0].key = "base_model/conv2d_40/kernel";
    assert_edit_refused(&copy, "conv2d_40/kernel does not fit the network");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_has_several_names),
        cmocka_unit_test(the_state_file_chooses_even_when_it_is_stale),
        cmocka_unit_test(without_a_state_file_the_latest_step_is_read),
        cmocka_unit_test(damaged_files_are_named),
        cmocka_unit_test(another_kind_of_checkpoint_is_refused),
        cmocka_unit_test(every_missing_variable_is_named),
        cmocka_unit_test(every_misshapen_variable_is_named),
        cmocka_unit_test(bad_values_are_named),
        cmocka_unit_test(only_the_optimizer_may_leave_variables_over),
        cmocka_unit_test(the_memory_of_simclr_v2_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

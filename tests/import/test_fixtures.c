/* Files that TensorFlow wrote, whole and damaged. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks.h"

#define INDEX "variables/variables.index"
#define DATA "variables/variables.data-00000-of-00001"

static const char LFS_POINTER[] = "version https://git-lfs.github.com/spec/v1\noid sha256:00\n";

static const char *model(const char *name)
{
    return fixture_path(text("models/%s", name));
}

static void every_fixture_predicts_as_tensorflow_does(void **state)
{
    static const char *const names[] = {"bpnet.h5",
                                        "bpnet",
                                        "bpnet-perstrand.h5",
                                        "bpnet-twotask.h5",
                                        "chrombpnet-nobias",
                                        "pooled.h5",
                                        "chrombpnet-nobias.h5",
                                        "chrombpnet-full.h5",
                                        "branched.h5",
                                        "activations.h5",
                                        "operators.h5",
                                        "operators.keras",
                                        "chrombpnet-full.keras",
                                        "grouped.h5",
                                        "grouped.keras",
                                        "grouped",
                                        "keras3-grouped.h5",
                                        "keras3-grouped.keras",
                                        "keras3.h5",
                                        "keras3.keras"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(names); i++) {
        const int stem = (int)strcspn(names[i], ".");
        assert_predicts(model(names[i]), fixture_path(text("expected/%.*s.h5", stem, names[i])));
    }
    assert_refused(model("lstm.h5"), "layer recurrent (LSTM)", "stateful");
}

static void recurrent_and_attention_layers_predict_as_keras_does(void **state)
{
    static const char *const names[] = {"2-recurrent.h5",    "2-recurrent.keras", "2-recurrent",
                                        "3-recurrent.h5",    "3-recurrent.keras", "2-attention.h5",
                                        "2-attention.keras", "2-attention",       "3-attention.h5",
                                        "3-attention.keras", "2-cudnn.h5"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(names); i++) {
        const int stem = (int)strcspn(names[i], ".");
        assert_predicts(fixture_path(text("layers/keras%s", names[i])),
                        fixture_path(text("layers/expected/keras%.*s.h5", stem, names[i])));
    }
}

static void a_saved_model_has_several_names(void **state)
{
    static const char *const names[] = {"bpnet", "bpnet//", "bpnet/saved_model.pb"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(names); i++) {
        clift_network network = imported(model(names[i]));
        assert_string_equal(network.format, "SavedModel");
        assert_int_equal(network.file_count, 3);
        assert_string_equal(network.files[0].path, model("bpnet/saved_model.pb"));
        assert_string_equal(network.files[1].path, model("bpnet/" INDEX));
        assert_string_equal(network.files[2].path, model("bpnet/" DATA));
        clift_network_release(&network);
    }
    assert_int_equal(chdir(model("bpnet")), 0);
    assert_predicts("saved_model.pb", fixture_path("expected/bpnet.h5"));
}

static const char *copy(const char *from, const char *to)
{
    size_t size;
    const char *content = read_file(model(from), &size);
    return write_scratch(to, content, size);
}

/* Makes the scratch folder "saved" a whole copy again. */
static const char *copy_saved_model(const char *name)
{
    static const char *const files[] = {"saved_model.pb", "keras_metadata.pb", INDEX, DATA};
    mkdir(scratch_path("saved"), 0700);
    mkdir(scratch_path("saved/variables"), 0700);
    for (size_t i = 0; i < CLIFT_COUNT(files); i++) {
        remove(scratch_path(text("saved/%s", files[i])));
        if (file_exists(model(text("%s/%s", name, files[i]))))
            copy(text("%s/%s", name, files[i]), text("saved/%s", files[i]));
    }
    return scratch_path("saved");
}

static void truncate_scratch(const char *relative)
{
    size_t size;
    const char *content = read_file(scratch_path(relative), &size);
    write_scratch(relative, content, size * 2 / 3);
}

static void what_is_no_model_is_named_for_what_it_is(void **state)
{
    (void)state;
    assert_refused(scratch_path("absent.h5"), "No such file");
    assert_refused(scratch_path("absent/saved_model.pb"), "No such file");
    assert_refused(fixture_path("genome"), "no model", "saved_model.pb");
    assert_refused(fixture_path("genome/genome.fa"),
                   "found no model here; looked for a SimCLR checkpoint");
    assert_refused(model("pooled.json"), "no weights", "`model_json`");
    assert_refused(write_scratch_text("a.h5", ""), "empty");
    assert_refused(write_scratch_text("a.h5", LFS_POINTER), "Git LFS pointer", "git lfs pull");
    assert_refused(write_scratch_text("a.h5", "\n\n<!DOCTYPE HTML>"), "HTML page",
                   "download again");
    assert_refused(write_scratch_text("a.h5", "PK\3\4"), "archive is truncated");
    assert_refused(write_scratch_text("a.h5", "\x1f\x8b"), "archive is truncated");
    assert_refused(write_scratch_text("a.h5", "BZh9"), "bzip2", "unpack");
    assert_refused(write_scratch_text("a.h5", "\x89HDF\n\x1a\n"), "copied as text");
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_refused(scratch_path("pipe"), "not a regular file");
}

static void a_truncated_h5_is_refused_in_silence(void **state)
{
    const char *path = copy("bpnet.h5", "short.h5"), *log = scratch_path("stderr");
    const int saved = dup(STDERR_FILENO);
    FILE *capture = fopen(log, "w");
    clift_network network;
    clift_error err;
    (void)state;

    truncate_scratch("short.h5");
    assert_non_null(capture);
    dup2(fileno(capture), STDERR_FILENO);
    const clift_status status = import_model(path, NULL, &network, &err);
    dup2(saved, STDERR_FILENO);
    close(saved);
    fclose(capture);
    assert_int_equal(status, CLIFT_EFORMAT);
    assert_contains(err.message, "the file is truncated;");
    assert_string_equal(read_file(log, NULL), "");
}

static void weights_find_their_json(void **state)
{
    const char *path = copy("pooled.h5", "net.model.hdf5"), *json = model("pooled.json");
    clift_network network;
    clift_error err;
    (void)state;

    assert_refused(path, "weights only", "net.model.json", "`model_json`");
    check_refused(path, &(clift_model_options){.json = scratch_path("other.json")},
                  (const char *[]){"other.json: No such", NULL});
    assert_ok(import_model(path, &(clift_model_options){.json = json}, &network, &err), &err);
    assert_int_equal(network.file_count, 2);
    assert_string_equal(network.files[0].path, path);
    assert_string_equal(network.files[1].path, json);
    clift_network_release(&network);

    write_scratch_text("net.model.json", text("\xef\xbb\xbf%s\r\n", read_file(json, NULL)));
    assert_predicts(path, fixture_path("expected/pooled.h5"));
    write_scratch_text("net.model.json", "{\n\"class_name\": ");
    assert_refused(path, "net.model.json", "not valid JSON", "line 2");
    write_scratch_text("net.model.json", "{\"0\": {}}");
    assert_refused(path, "to_json()");
}

static void each_file_of_a_saved_model_is_checked(void **state)
{
    static const char *const cases[][2] = {{"bpnet", "saved_model.pb"},
                                           {"chrombpnet-nobias", "keras_metadata.pb"},
                                           {"bpnet", INDEX},
                                           {"bpnet", DATA}};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *folder = copy_saved_model(cases[i][0]), *file = text("saved/%s", cases[i][1]);
        truncate_scratch(file);
        assert_refused(folder, basename(file), "truncated");
        write_scratch_text(file, LFS_POINTER);
        assert_refused(folder, basename(file), "Git LFS pointer");
        assert_int_equal(remove(scratch_path(file)), 0);
        assert_refused(folder, basename(file));
    }
}

/* The model has no optimizer, so every stored byte is needed. */
static void a_flipped_bit_in_the_variables_is_caught(void **state)
{
    const char *folder = copy_saved_model("chrombpnet-nobias");
    test_random random = {1};
    size_t size;
    char *content = read_file(scratch_path("saved/" DATA), &size);
    (void)state;

    for (int trial = 0; trial < 60; trial++) {
        const int at = trial ? random_int(&random, 0, (int)size - 1) : 0;
        const int bit = 1 << random_int(&random, 0, 6);
        content[at] ^= bit;
        write_scratch("saved/" DATA, content, size);
        assert_refused(folder, trial ? basename(DATA) : "(Conv1D)", "checksum");
        content[at] ^= bit;
    }
}

/* Nothing guards a config, so damage may leave a valid model; it must never leave a crash. */
static void damaged_configs_load_or_fail_cleanly(void **state)
{
    const char *folder = copy_saved_model("chrombpnet-nobias");
    test_random random = {2};
    size_t size;
    char *content = read_file(scratch_path("saved/keras_metadata.pb"), &size);
    const int config_end = (int)((char *)memmem(content, size, "output_layers", 13) - content) + 80;
    int refused = 0;
    (void)state;

    for (int trial = 0; trial < 200; trial++) {
        const int at = random_int(&random, 0, config_end);
        const char original = content[at];
        clift_network network;
        clift_error err;
        content[at] = "0129-x[{\"\0"[random_int(&random, 0, 9)];
        write_scratch("saved/keras_metadata.pb", content, size);
        refused += import_model(folder, NULL, &network, &err) != CLIFT_OK;
        clift_network_release(&network);
        content[at] = original;
    }
    assert_int_in_range(refused, 50, 199);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_truncated_h5_is_refused_in_silence),
        cmocka_unit_test(every_fixture_predicts_as_tensorflow_does),
        cmocka_unit_test(recurrent_and_attention_layers_predict_as_keras_does),
        cmocka_unit_test(a_saved_model_has_several_names),
        cmocka_unit_test(what_is_no_model_is_named_for_what_it_is),
        cmocka_unit_test(weights_find_their_json),
        cmocka_unit_test(each_file_of_a_saved_model_is_checked),
        cmocka_unit_test(a_flipped_bit_in_the_variables_is_caught),
        cmocka_unit_test(damaged_configs_load_or_fail_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Mutagenesis through the public API, on the CPU. */
#include <string.h>

#include "deltas.h"

static void check_on_cpu(int window, bool full)
{
    clift_device *cpu = open_cpu(1);
    check_fixture_deltas(cpu, window, full);
    clift_device_close(cpu);
}

static void every_position_matches_plain_predictions(void **state)
{
    (void)state;
    check_on_cpu(0, false);
}

static void central_windows_match_plain_predictions(void **state)
{
    (void)state;
    check_on_cpu(1, false);
    check_on_cpu(11, false);
}

static void full_recomputation_matches_too(void **state)
{
    (void)state;
    check_on_cpu(6, true);
}

/* With more threads than rows, a row's mutations are shared; with 16, some threads get none. */
static void threads_and_neighbours_change_no_bit(void **state)
{
    (void)state;
    enum { ROWS = 3, WINDOW = 5, CELLS = WINDOW * 4 };
    static const int threads[] = {2, 7, 16};
    const clift_ism_options options = {.window = WINDOW};
    clift_model *model = load_model(fixture_path("models/chrombpnet-full.h5"));
    const clift_arrays all = random_rows(model, ROWS);
    const clift_arrays last = {
        .rows = 1, .bases = all.bases + (ROWS - 1) * clift_model_describe(model)->sequence_length};
    clift_device *cpu = open_cpu(1);
    float **expected = mutate(model, cpu, options, all);
    clift_device_close(cpu);

    for (size_t i = 0; i < CLIFT_COUNT(threads); i++) {
        cpu = open_cpu(threads[i]);
        float **together = mutate(model, cpu, options, all);
        float **alone = mutate(model, cpu, options, last);
        for (int head = 0; head < 2; head++) {
            assert_memory_equal(together[head], expected[head], sizeof(float[ROWS][CELLS]));
            assert_memory_equal(alone[head], expected[head] + (ROWS - 1) * CELLS,
                                sizeof(float[CELLS]));
        }
        clift_device_close(cpu);
    }
    clift_model_free(model);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *model;
        clift_ism_options options;
        const char *message;
    } cases[] = {
        {"models/bpnet.h5", {.window = 201}, "`window` must be 1 to 200, not 201"},
        {"models/bpnet.h5", {.window = -1}, "`window` must be 1 to 200, not -1"},
        {"models/bpnet.h5", {.heads = "shape"}, "there is no head \"shape\""},
        {"models/bpnet.h5", {.task = 1}, "there is no task 1"},
        {"simclr/ckpt-tf1-r18", {0}, "no input is one-hot DNA"},
    };
    clift_device *cpu = open_cpu(1);
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        clift_model *model = load_model(fixture_path(cases[i].model));
        clift_mutator *mutator;
        clift_error err;
        assert_int_equal(clift_mutator_open(model, cpu, &cases[i].options, 1, &mutator, &err),
                         CLIFT_EINVAL);
        assert_contains(err.message, cases[i].message);
        clift_model_free(model);
    }
    clift_device_close(cpu);
}

static void bad_bases_are_refused(void **state)
{
    (void)state;
    clift_model *model = load_model(fixture_path("models/bpnet.h5"));
    clift_device *cpu = open_cpu(1);
    uint8_t bases[200];
    clift_mutator *mutator;
    clift_error err;

    memset(bases, 'A', sizeof bases);
    assert_ok(clift_mutator_open(model, cpu, &(clift_ism_options){0}, 1, &mutator, &err), &err);
    assert_int_equal(clift_mutator_window(mutator), sizeof bases);
    assert_int_equal(clift_mutator_run(mutator, &(clift_arrays){.rows = 1, .bases = bases}, &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, "bases must be 0 to 3");
    clift_mutator_close(mutator);
    clift_device_close(cpu);
    clift_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_position_matches_plain_predictions),
        cmocka_unit_test(central_windows_match_plain_predictions),
        cmocka_unit_test(full_recomputation_matches_too),
        cmocka_unit_test(threads_and_neighbours_change_no_bit),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(bad_bases_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

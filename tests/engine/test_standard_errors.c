/* The running variance, against each reference run alone. */
#include <math.h>
#include <string.h>

#include "engine/scores.h"
#include "engine/standard_errors.h"
#include "genome/bases.h"
#include "support/testing.h"

enum { FOLDS = 2, HEADS = 2, LENGTH = 300, SHUFFLES = 2 * CLIFT_ROUND_REFERENCES + 3 };

static clift_model *model;
static uint8_t bases[LENGTH];
static clift_error err;

typedef struct {
    float scores[HEADS][LENGTH][CLIFT_ACGT], errors[HEADS][LENGTH];
    clift_sum_check checks[HEADS];
} results;

static const results *explain(const uint8_t *references, int count, bool with_errors, int threads)
{
    const clift_shap_options shap = {.shuffles = count};
    clift_engine_setup setup = {.options = clift_options_for_shap(&shap, 1)};
    setup.options.standard_errors = with_errors;
    results *r = allocate(1, sizeof *r);
    clift_device *cpu;
    clift_engine *engine;

    assert_ok(clift_device_open(&(clift_device_options){"cpu", .threads = threads}, &cpu, &err),
              &err);
    assert_ok(clift_engine_start(model, cpu, setup, &engine, &err), &err);
    clift_batch *batch = engine->batches;
    batch->count = 1;
    memcpy(batch->bases, bases, LENGTH);
    memcpy(batch->references, references, (size_t)count * LENGTH);
    for (int turn = 0; turn < 2; turn++) /* the first must leave nothing behind */
        assert_ok(clift_batch_compute(batch, &err), &err);
    for (int head = 0; head < HEADS; head++) {
        r->checks[head] = clift_batch_scores(batch, head, 0, *r->scores[head], NULL);
        if (with_errors)
            clift_batch_standard_errors(batch, head, 0, r->errors[head]);
    }
    clift_engine_close(engine);
    clift_device_close(cpu);
    return r;
}

static uint8_t *random_bases(uint8_t *to, int count, uint64_t seed)
{
    test_random random = {seed};
    for (int i = 0; i < count; i++)
        to[i] = (uint8_t)random_int(&random, 0, CLIFT_ACGT - 1);
    return to;
}

static const uint8_t *random_references(void)
{
    return random_bases(allocate(SHUFFLES, LENGTH), SHUFFLES * LENGTH, 2);
}

static void errors_are_those_of_the_folds_mean(void **state)
{
    (void)state;
    const uint8_t *references = random_references();
    const results *all = explain(references, SHUFFLES, true, 1), *each[SHUFFLES];
    for (int r = 0; r < SHUFFLES; r++)
        each[r] = explain(references + r * LENGTH, 1, false, 1);

    for (int head = 0; head < HEADS; head++) {
        float expected[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            double mean = 0, squares = 0;
            for (int r = 0; r < SHUFFLES; r++)
                mean += (double)each[r]->scores[head][i][bases[i]] / SHUFFLES;
            for (int r = 0; r < SHUFFLES; r++)
                squares += pow(each[r]->scores[head][i][bases[i]] - mean, 2);
            expected[i] = (float)sqrt(squares / (SHUFFLES - 1) / SHUFFLES);
        }
        assert_below(relative_error(all->errors[head], expected, LENGTH), 1e-6, "the error");
    }
}

static void neither_rounds_nor_threads_change_a_bit(void **state)
{
    (void)state;
    const uint8_t *references = random_references();
    const results *plain = explain(references, SHUFFLES, false, 1);
    const results *alone = explain(references, SHUFFLES, true, 1);
    assert_memory_equal(alone->scores, plain->scores, sizeof plain->scores);
    assert_memory_equal(alone->checks, plain->checks, sizeof plain->checks);
    assert_memory_equal(explain(references, SHUFFLES, true, 7), alone, sizeof *alone);
}

/* A sum of squares would leave its rounding. */
static void equal_references_have_no_error(void **state)
{
    (void)state;
    uint8_t *references = allocate(SHUFFLES, LENGTH);
    for (int r = 0; r < SHUFFLES; r++)
        random_bases(references + r * LENGTH, LENGTH, 3);
    const results *r = explain(references, SHUFFLES, true, 1);
    assert_memory_equal(r->errors, allocate(1, sizeof r->errors), sizeof r->errors);
}

int main(void)
{
    const char *paths[FOLDS] = {fixture_path("models/chrombpnet-nobias.h5"),
                                fixture_path("models/chrombpnet-nobias-fold1.h5")};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_are_those_of_the_folds_mean),
        cmocka_unit_test(neither_rounds_nor_threads_change_a_bit),
        cmocka_unit_test(equal_references_have_no_error),
    };
    assert_ok(clift_model_load_folds(paths, FOLDS, NULL, &model, &err), &err);
    random_bases(bases, LENGTH, 1);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clift_model_free(model);
    return failures;
}

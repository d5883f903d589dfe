/* TensorFlow's fixtures on the GPU, through the library. */
#include <hdf5.h>
#include <stdlib.h>

#include "engine/scores.h"
#include "engine/standard_errors.h"
#include "gpu.h"
#include "support/conformance.h"
#include "support/conformance_simclr.h"
#include "support/h5.h"

static void fixture_models(clift_device *device)
{
    check_fixture_models(device, SIZE_MAX);
    check_simclr_fixtures(device, SIZE_MAX);
}

static void fixtures_match_tensorflow(void **state)
{
    (void)state;
    in_both_precisions(fixture_models);
}

/* Their layers are narrow, so by default they are fused. */
static void they_match_by_the_other_methods_too(void **state)
{
    (void)state;
    static const char *const methods[] = {"split", "cudnn", "cublas"};
    for (size_t i = 0; i < CLIFT_COUNT(methods); i++) {
        clift_device *device = open_gpu_forcing(methods[i], CLIFT_PRECISION_EXACT);
        check_fixture_models(device, 1);
        clift_device_close(device);
    }
}

enum { ROWS = 3, LENGTH = 200, FOLDS = 2 };

typedef struct {
    float scores[ROWS][LENGTH * 4], deviations[ROWS][LENGTH * 4], errors[ROWS][LENGTH];
} fold_results;

/* The fixture, with every weight of its first layer negated. */
static const char *altered_bpnet(void)
{
    static const char *const kernel = "model_weights/main_conv_0/main_conv_0/kernel:0";
    size_t size;
    const char *content = read_file(fixture_path("models/bpnet.h5"), &size);
    const char *path = write_scratch("fold1.h5", content, size);
    const h5_array weights = h5_floats(path, kernel);
    for (size_t i = 0; i < weights.count; i++)
        weights.floats[i] = -weights.floats[i];

    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, kernel, H5P_DEFAULT);
    assert_true(
        H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, weights.floats) >= 0);
    H5Dclose(dataset);
    H5Fclose(file);
    return path;
}

static const fold_results *explain_folds(clift_device *device, int shuffles)
{
    const char *paths[FOLDS] = {fixture_path("models/bpnet.h5"), altered_bpnet()};
    const clift_shap_options shap = {.heads = "profile", .shuffles = shuffles};
    /* The batch is left short, as a job's last one is. */
    clift_engine_setup options = {clift_options_for_shap(&shap, 2 * ROWS), .batch_size = ROWS + 1};
    options.options.standard_errors = true;
    fold_results *results = allocate(1, sizeof *results);
    test_random random = {5};
    clift_model *model;
    clift_engine *engine;
    clift_error err;

    assert_ok(clift_model_load_folds(paths, FOLDS, NULL, &model, &err), &err);
    assert_ok(clift_engine_start(model, device, options, &engine, &err), &err);
    for (int first = 0, rows; first < ROWS; first += rows) {
        clift_batch *batch = engine->batches;
        batch->count = rows = CLIFT_MIN(engine->batch_size, ROWS - first);
        for (int i = 0; i < rows * LENGTH; i++)
            batch->bases[i] = random_int(&random, 0, 3);
        clift_batch_shuffle(batch);
        assert_ok(clift_batch_compute(batch, &err), &err);
        for (int row = 0; row < rows; row++) {
            clift_batch_scores(batch, 0, row, results->scores[first + row],
                               results->deviations[first + row]);
            clift_batch_standard_errors(batch, 0, row, results->errors[first + row]);
        }
    }
    clift_engine_close(engine);
    clift_model_free(model);
    clift_device_close(device);
    return results;
}

static void folds_and_each_references_scores_agree_with_the_cpu(void **state)
{
    (void)state;
    /* A round has more results than a queue has room to hold back, and the last one is short. */
    enum { SHUFFLES = 2 * CLIFT_ROUND_REFERENCES + 3 };
    clift_device *device;
    clift_error err;
    assert_ok(clift_device_open(&(clift_device_options){"cpu", .threads = 1}, &device, &err), &err);
    const fold_results *cpu = explain_folds(device, SHUFFLES);
    const fold_results *gpu = explain_folds(open_gpu(CLIFT_PRECISION_EXACT), SHUFFLES);

    for (int row = 0; row < ROWS; row++) {
        assert_true(cpu->deviations[row][2 * LENGTH] > 0 && cpu->errors[row][LENGTH / 2] > 0);
        assert_below(relative_error(gpu->scores[row], cpu->scores[row], LENGTH * 4), 1e-4,
                     "the error of the mean");
        assert_below(relative_error(gpu->deviations[row], cpu->deviations[row], LENGTH * 4), 1e-4,
                     "the error of the folds' deviation");
        assert_below(relative_error(gpu->errors[row], cpu->errors[row], LENGTH), 1e-4,
                     "the error of the standard errors");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixtures_match_tensorflow),
        cmocka_unit_test(they_match_by_the_other_methods_too),
        cmocka_unit_test(folds_and_each_references_scores_agree_with_the_cpu),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

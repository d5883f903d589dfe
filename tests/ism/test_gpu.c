/* Mutagenesis on a GPU, where rows with different numbers of mutations share a batch. */
#include "clift/ports.h"
#include "cuda/gpu.h"
#include "deltas.h"

static void deltas_match_plain_predictions(void **state)
{
    (void)state;
    clift_device *gpu = open_gpu(CLIFT_PRECISION_EXACT);
    check_fixture_deltas(gpu, 5, false);
    check_fixture_deltas(gpu, 2, true);
    clift_device_close(gpu);
}

static void one_sequences_whole_passes_share_a_batch(void **state)
{
    (void)state;
    const clift_engine_options options = {.size = sizeof options,
                                          .method = CLIFT_METHOD_MUTAGENESIS,
                                          .samples = 1,
                                          .window = 20,
                                          .full = true};
    clift_device *gpu = open_gpu(CLIFT_PRECISION_EXACT);
    clift_model *model;
    clift_engine *engine;
    clift_error err;

    assert_ok(clift_model_load(fixture_path("models/bpnet.h5"), NULL, &model, &err), &err);
    assert_ok(clift_engine_create(model, gpu, &options, &engine, &err), &err);
    assert_int_equal(clift_engine_batch_rows(engine), 4 * options.window);
    clift_engine_close(engine);
    clift_model_free(model);
    clift_device_close(gpu);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deltas_match_plain_predictions),
        cmocka_unit_test(one_sequences_whole_passes_share_a_batch),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "gpu.h"
#include "support/conformance.h"
#include "support/conformance_simclr.h"

static void reference_models(clift_device *device)
{
    check_reference_models(device, gpu_is_real() ? SIZE_MAX : 1);
    check_simclr_references(device, gpu_is_real() ? SIZE_MAX : 1);
}

static void reference_models_match_tensorflow(void **state)
{
    (void)state;
    in_both_precisions(reference_models);
}

/* Their layers are narrow, so by default they are fused. */
static void they_match_through_split_products_too(void **state)
{
    (void)state;
    clift_device *device = open_gpu_forcing("split", CLIFT_PRECISION_EXACT);
    check_reference_models(device, gpu_is_real() ? SIZE_MAX : 1);
    clift_device_close(device);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_models_match_tensorflow),
        cmocka_unit_test(they_match_through_split_products_too),
    };
    require_shared();
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

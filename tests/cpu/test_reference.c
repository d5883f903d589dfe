#include <string.h>

#include "cpu/isas.h"
#include "support/conformance.h"

/* The narrower instruction sets are several times slower, and get fewer rows. */
static void some_rows(clift_device *device)
{
    check_reference_models(device, strstr(device->name, clift_cpu_isa_name(0)) ? SIZE_MAX : 4);
}

static void fast_rows(clift_device *device)
{
    device->precision = CLIFT_PRECISION_FAST;
    check_reference_models(device, 2);
}

static void fast_precision_is_within_its_tolerances(void **state)
{
    (void)state;
    on_every_isa(0, fast_rows);
}

static void reference_models_match_tensorflow(void **state)
{
    (void)state;
    on_every_isa(0, some_rows);
}

int main(void)
{
    require_shared();
    const struct CMUnitTest tests[] = {cmocka_unit_test(reference_models_match_tensorflow),
                                       cmocka_unit_test(fast_precision_is_within_its_tolerances)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "cpu/isas.h"
#include "support/conformance.h"

static void all_rows(clift_device *device)
{
    check_fixture_models(device, SIZE_MAX);
}

static void fixtures_match_tensorflow(void **state)
{
    (void)state;
    on_every_isa(2, all_rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fixtures_match_tensorflow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

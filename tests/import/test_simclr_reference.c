/* Checkpoints that upstream's own code trained and evaluated. */
#include <math.h>

#include "checks.h"
#include "cpu/isas.h"
#include "support/conformance_simclr.h"

static void all_rows(clift_device *device)
{
    check_simclr_references(device, SIZE_MAX);
}

static void outputs_match_tensorflow(void **state)
{
    (void)state;
    on_every_isa(2, all_rows);
}

/* The losses are those that upstream reported, over its weight decay. */
static void variants_steps_and_losses_are_those_of_upstream(void **state)
{
    static const struct {
        const char *name;
        int step;
        bool lars;
        double l2;
        const char *description;
    } cases[] = {
        {"r18-pretrain", 687, true, 0,
         "ResNet-18 (2+2+2+2 basic blocks), width 0.125, CIFAR stem, 3-layer projection head"},
        {"r18-cifar", 687, false, 324.68017, "ResNet-18 (2+2+2+2 basic blocks)"},
        {"r50", 300, false, 1687.9928, "ResNet-50 (3+4+6+3 bottleneck blocks), width 0.125, 7x7"},
        {"r50-sk", 400, false, 2699.7188, "deep stem, selective kernels, 3-layer"},
        {"tf2-r18", 700, true, 17.109887, "ResNet-18 (2+2+2+2 basic blocks), width 0.125, 7x7"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        clift_network network =
            imported(shared_path(text("reference/simclr/ckpt-%s", cases[i].name)));
        const clift_simclr *simclr = &network.simclr;
        assert_contains(simclr->description, cases[i].description);
        assert_int_equal(simclr->global_step, cases[i].step);
        assert_below(fabs((cases[i].lars ? simclr->classifier_l2 : simclr->all_l2) - cases[i].l2),
                     1e-6 * (1 + cases[i].l2), cases[i].name);
        clift_network_release(&network);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_match_tensorflow),
        cmocka_unit_test(variants_steps_and_losses_are_those_of_upstream),
    };
    require_shared();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Motifs on a GPU, where each batch is changed and run again for every strand. */
#include <math.h>
#include <stdlib.h>

#include "cuda/gpu.h"
#include "support/command.h"
#include "support/h5.h"

static const char *footprints_on(const char *device)
{
    const char *folder = scratch_path(device);
    const command_result result = succeeded(run_in(
        fixture_path("."),
        "echo 'GATA AGATAAG' >%s.tsv && clift footprint -m models/bpnet.h5 -g genome/genome.fa "
        "-r genome/peaks.bed --input-data genome/control.json --motifs %s.tsv --device %s -o %s",
        folder, folder, device, folder));
    assert_contains(result.err, text("device: %s", device));
    return text("%s/footprints.h5", folder);
}

static void footprints_agree_with_the_cpu(void **state)
{
    (void)state;
    static const char *const DATASETS[] = {"control/profile", "control/counts", "GATA/profile",
                                           "GATA/counts"};
    const char *cpu = footprints_on("cpu"), *gpu = footprints_on("cuda");
    for (size_t i = 0; i < CLIFT_COUNT(DATASETS); i++) {
        const h5_array actual = h5_floats(gpu, DATASETS[i]), expected = h5_floats(cpu, DATASETS[i]);
        assert_int_equal(actual.count, expected.count);
        assert_below(relative_error(actual.floats, expected.floats, actual.count), 1e-5,
                     DATASETS[i]);
    }
}

/* The mean changes of spacing.tsv, and the interactions. */
static char *spacing_on(const char *device, const char *options)
{
    const char *folder = scratch_path(text("spacing-%s%s", device, options));
    const command_result result = succeeded(
        run_in(fixture_path("."),
               "echo 'GATA AGATAAG' >%s.tsv && clift marginalize -m models/bpnet.h5 "
               "-g genome/genome.fa -r genome/peaks.bed --input-data genome/control.json "
               "--motifs %s.tsv --pair GATA,GATA --gaps 2:3 --rc-average %s --device %s -o %s && "
               "sed 1d %s/spacing.tsv | cut -f 5,8",
               folder, folder, options, device, folder, folder));
    assert_contains(result.err, text("device: %s", device));
    return (char *)result.out;
}

static void marginals_agree_with_the_cpu(void **state)
{
    (void)state;
    enum { VALUES = 4 * 2 * 2 };
    char *cpu = spacing_on("cpu", ""), *gpu = spacing_on("cuda", "");
    char *whole = spacing_on("cuda", "--full");
    for (int i = 0; i < VALUES; i++) {
        const double expected = strtod(cpu, &cpu);
        assert_true(expected != 0);
        assert_below(fabs(strtod(gpu, &gpu) - expected), 2e-6, "a change");
        assert_below(fabs(strtod(whole, &whole) - expected), 2e-6, "a change, by whole passes");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(footprints_agree_with_the_cpu),
                                       cmocka_unit_test(marginals_agree_with_the_cpu)};
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

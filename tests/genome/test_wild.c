/* Other people's regions and genome. */
#include <unistd.h>

#include "genome/regions.h"
#include "inputs.h"
#include "support/command.h"

enum { LENGTH = 2114 };

static void assert_run_refused(const char *regions, const char *cause)
{
    const char *output = scratch_path("refused");
    assert_refused(run_in(shared_path("reference"),
                          "clift predict -m models/chrombpnet-small_nobias.h5 -g genome/genome.fa "
                          "-r '../wild/%s' --device cpu -o '%s'",
                          regions, output),
                   cause, output);
}

typedef struct {
    size_t count;
    uint64_t digest; /* of the centres, in order */
} tally;

static clift_status count_region(const clift_region *region, void *context, clift_error *err)
{
    (void)err;
    tally *total = context;
    total->count++;
    total->digest = 31 * total->digest + region->centre;
    return CLIFT_OK;
}

/* No genome here fits these files. */
static uint64_t check_peaks(const char *name, size_t count)
{
    const char *path = text("regions/%s", name);
    clift_error err;
    tally total = {0};
    assert_ok(clift_regions_read(path, NULL, &(clift_centring){0}, count_region, &total, &err),
              &err);
    assert_int_equal(total.count, count);
    assert_run_refused(path, "another assembly");
    return total.digest;
}

static void published_peaks_are_read(void **state)
{
    (void)state;
    check_peaks("ENCFF618VMC.bed.gz", 38430);
    check_peaks("GSM1174480_ARmo_0M_peaks.bed.gz", 812);
    check_peaks("hmmratac_yeast500k_accessible_regions.narrowPeak", 1605);
    assert_int_equal(check_peaks("run_callpeak_narrow0_peaks.narrowPeak", 730),
                     check_peaks("run_callpeak_narrow0_summits.bed", 730));
    assert_run_refused("regions/sample_peaks.txt", "not BED");
}

static void real_peaks_come_back_as_written(void **state)
{
    (void)state;
    static const char PEAKS[] = "genomes/hg38_chr22_ctcf.narrowPeak";
    clift_genome *genome = open_genome("genomes/hg38_chr22_32000000_32300000.fa");
    clift_samples *rows = open_regions(PEAKS, genome, LENGTH, CLIFT_EDGE_ERROR);
    assert_int_equal(clift_samples_count(rows), 8);
    assert_string_equal(regions_text(rows), read_file(PEAKS, NULL));
    clift_samples_close(rows);
    clift_genome_close(genome);
}

int main(void)
{
    require_shared();
    if (chdir(shared_path("wild")))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_peaks_are_read),
        cmocka_unit_test(real_peaks_come_back_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

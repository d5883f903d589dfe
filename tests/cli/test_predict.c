#include <math.h>
#include <stdio.h>

#include "cli/results.h"

static const char *predictions(const char *arguments)
{
    return text("%s/predictions.h5",
                run_to_folder(fixture_path("."), text("predict %s", arguments)));
}

static void assert_output(const char *file, const char *model, const char *dataset)
{
    const h5_array ours = h5_floats(file, dataset);
    const h5_array theirs = h5_floats(fixture_path(text("expected/%s.h5", model)), dataset);
    assert_memory_equal(ours.dims, theirs.dims, sizeof ours.dims);
    assert_below(largest_error(ours.floats, theirs.floats, ours.count), 1e-4, dataset);
}

/* Each count is shared by `width` adjacent tracks in proportion to exp(logit). */
static void assert_profile(const char *file, int tracks, int width)
{
    const h5_array logits = h5_floats(file, "logits"), counts = h5_floats(file, "logcounts");
    const h5_array profile = h5_floats(file, "profile");
    for (size_t c = 0; c < counts.count; c++) {
        const size_t row = c / counts.row_count * logits.row_count, share = c % counts.row_count;
        double total = 0;
        for (size_t i = 0; i < logits.row_count; i++)
            if (i % tracks / width == share)
                total += exp((double)logits.floats[row + i]);
        for (size_t i = 0; i < logits.row_count; i++)
            if (i % tracks / width == share)
                assert_below(fabs(profile.floats[row + i] * total /
                                      exp((double)counts.floats[c] + logits.floats[row + i]) -
                                  1),
                             1e-5, "the profile's error");
    }
}

static void outputs_are_tensorflows(void **state)
{
    (void)state;
    static const struct {
        const char *model, *controls;
        int tracks, width;
    } cases[] = {
        {"bpnet", CONTROLS, 2, 2},
        {"bpnet-twotask", "--input-data genome/twotask.json --per-strand", 4, 1},
        {"chrombpnet-full", "", 1, 1},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *file =
            predictions(text("-m models/%s.h5" PEAKS "%s", cases[i].model, cases[i].controls));
        assert_output(file, cases[i].model, "logits");
        assert_output(file, cases[i].model, "logcounts");
        assert_profile(file, cases[i].tracks, cases[i].width);
    }
    const char *file = predictions("-m models/branched.h5" PEAKS);
    assert_output(file, "branched", "outputs/tissues");
    assert_output(file, "branched", "outputs/strength");
}

/* The expected file has bpnet-shap's controls, whose smoothed channel lacks its count. */
static void a_smoothed_control_has_its_count(void **state)
{
    (void)state;
    const char *file =
        predictions("-m models/bpnet-perstrand.h5 --input-data genome/smoothed.json" PEAKS);
    assert_output(file, "bpnet-perstrand", "logits");
    assert_true(
        largest_error(h5_floats(file, "logcounts").floats,
                      h5_floats(fixture_path("expected/bpnet-perstrand.h5"), "logcounts").floats,
                      2) > 1e-2);
}

static void the_table_and_tracks_show_the_profile(void **state)
{
    (void)state;
    const char *folder =
        run_to_folder(fixture_path("."), "predict -m models/bpnet --bigwig" PEAKS CONTROLS);
    const char *file = text("%s/predictions.h5", folder);
    const h5_array profile = h5_floats(file, "profile");
    const char *contig = h5_strings(file, "coords_chrom").strings[0];
    const int start = (int)h5_integers(file, "coords_start").integers[0];
    double totals[2] = {0}, listed[3];

    assert_int_equal(start,
                     h5_integers(fixture_path("expected/bpnet.h5"), "start").integers[0] + 40);
    for (int strand = 0; strand < 2; strand++) {
        const float *track =
            read_track(text("%s/predictions_%d.bw", folder, strand), contig, start, 120);
        for (int i = 0; i < 120; i++) {
            assert_true(track[i] == profile.floats[2 * i + strand]);
            totals[strand] += track[i];
        }
    }
    const char *layout =
        text("chrom\tstart\tend\tlogcounts\tcounts_0\tcounts_1\tname\n%s\t%d\t%d\t%%lf\t%%lf\t%%lf",
             contig, start, start + 120);
    assert_int_equal(sscanf(read_file(text("%s/predictions.tsv", folder), NULL), layout, &listed[0],
                            &listed[1], &listed[2]),
                     3);
    assert_below(fabs(listed[0] - log(totals[0] + totals[1])), 1e-5, "logcounts");
    assert_below(fabs(listed[2] / totals[1] - 1), 1e-5, "counts_1");
}

/* A file of a seeded sequence, then its reverse complement. */
static const char *both_strands(int length)
{
    test_random random = {7};
    char *forward = allocate(length + 1, 1), *reverse = allocate(length + 1, 1);
    for (int i = 0; i < length; i++) {
        const int base = random_int(&random, 0, 4);
        forward[i] = "ACGTN"[base];
        reverse[length - 1 - i] = "TGCAN"[base];
    }
    return write_scratch_text("strands.fa", text(">f\n%s\n>r\n%s\n", forward, reverse));
}

/* For these models, the other strand's output is this one's read backwards. */
static void strands_are_averaged(void **state)
{
    (void)state;
    static const struct {
        const char *model, *dataset;
        int length;
    } cases[] = {{"bpnet", "logits", 200},
                 {"bpnet-perstrand", "logcounts", 160},
                 {"chrombpnet-nobias", "logits", 300},
                 {"branched", "outputs/strength", 120}};
    for (size_t c = 0; c < CLIFT_COUNT(cases); c++) {
        const char *arguments = text("-m models/%s.h5 --no-control --fasta %s", cases[c].model,
                                     both_strands(cases[c].length));
        const h5_array plain = h5_floats(predictions(arguments), cases[c].dataset);
        const h5_array mean =
            h5_floats(predictions(text("%s --rc-average", arguments)), cases[c].dataset);
        for (size_t i = 0; i < plain.row_count; i++)
            assert_true(mean.floats[i] ==
                        (plain.floats[i] + plain.floats[plain.count - 1 - i]) / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_are_tensorflows),
        cmocka_unit_test(a_smoothed_control_has_its_count),
        cmocka_unit_test(the_table_and_tracks_show_the_profile),
        cmocka_unit_test(strands_are_averaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

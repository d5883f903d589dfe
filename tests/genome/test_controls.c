#include <bigWig.h>
#include <math.h>
#include <string.h>

#include "base/bigwig_format.h"
#include "genome/bigwig_reader.h"
#include "genome/controls.h"
#include "inputs.h"

enum { CONTIG_LENGTH = 8, WINDOW = 6, MIDDLE = 0, LEFT = 1, RIGHT = 2, ELSEWHERE = 3 };
static clift_genome *genome;
static clift_samples *rows;
static const char *sparse, *ramp;

/* One contig; NaN leaves a gap. */
static const char *write_bigwig(const char *name, const char *contig, uint32_t length,
                                const float values[CONTIG_LENGTH])
{
    const char *path = scratch_path(name);
    bigWigFile_t *file = bwOpen(path, NULL, "w");
    if (!file || bwCreateHdr(file, 0) || !(file->cl = bwCreateChromList(&contig, &length, 1)) ||
        bwWriteHdr(file))
        fail_test("cannot write %s", path);
    for (uint32_t i = 0; i < CONTIG_LENGTH; i++)
        if (!isnan(values[i]))
            assert_int_equal(bwAddIntervals(file, &contig, &i, &(uint32_t){i + 1}, values + i, 1),
                             0);
    bwClose(file);
    return path;
}

static const float RAMP[CONTIG_LENGTH] = {1, 2, 3, 4, 5, 6, 7, 8};

static int set_up(void **state)
{
    (void)state;
    genome = open_genome(write_scratch_text("g.fa", ">chr1\nACGTACGT\n>chr2\nACGT\n>chr3\nAC\n"));
    rows = open_regions(write_scratch_text("r.bed", "chr1 4 5\nchr1 1 2\nchr1 7 8\nchr2 2 3\n"),
                        genome, WINDOW, CLIFT_EDGE_PAD);
    sparse =
        write_bigwig("sparse.bw", "chr1", CONTIG_LENGTH, (float[]){9, 4, NAN, 0, 1, NAN, 2, 9});
    ramp = write_bigwig("ramp.bw", "1", CONTIG_LENGTH, RAMP);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    clift_samples_close(rows);
    clift_genome_close(genome);
    return 0;
}

static clift_controls *open_controls(const clift_control_track *tracks, size_t count,
                                     clift_smoothed_counts smoothed_counts)
{
    clift_error err;
    clift_controls *controls;
    assert_ok(clift_controls_open(tracks, count, rows, smoothed_counts, &controls, &err), &err);
    return controls;
}

static void check_channel(clift_controls *controls, int task, size_t row, size_t length,
                          size_t channel, const float *expected, float sum)
{
    clift_error err;
    const size_t channels = clift_controls_channels(controls, task);
    float *profile = allocate(length * channels, sizeof(float));
    float *counts = allocate(channels, sizeof(float));
    random_floats(&(test_random){1}, profile, length * channels, 1);
    assert_ok(clift_controls_fetch(controls, task, row, length, profile, counts, &err), &err);
    for (size_t i = 0; i < length; i++)
        assert_below(fabsf(profile[i * channels + channel] - expected[i]), 1e-6, "profile error");
    assert_below(fabsf(counts[channel] - log1pf(sum)), 1e-6, "counts error");
}

static void gaps_overhangs_and_absent_contigs_read_as_zero(void **state)
{
    (void)state;
    const clift_control_track tracks[] = {{.path = sparse}, {.path = ramp}};
    clift_controls *controls = open_controls(tracks, 2, CLIFT_SMOOTHED_COUNTS_SUMMED);
    check_channel(controls, 0, MIDDLE, WINDOW, 0, (float[]){4, 0, 0, 1, 0, 2}, 7);
    check_channel(controls, 0, LEFT, WINDOW, 1, (float[]){0, 0, 1, 2, 3, 4}, 10);
    check_channel(controls, 0, RIGHT, 5, 1, (float[]){6, 7, 8, 0, 0}, 21);
    check_channel(controls, 0, ELSEWHERE, WINDOW, 1, (float[WINDOW]){0}, 0);
    assert_contains(clift_controls_notice(controls), "sparse.bw lacks contigs such as chr2");
    assert_contains(clift_controls_notice(controls), "such as 1, but the genome has chr1");
    clift_controls_close(controls);
}

/* scipy.ndimage.gaussian_filter1d([4, 0, 0, 1, 0, 2], 1.5, radius=2) */
static const float SMOOTHED[] = {2.1038499f, 1.5359149f, 0.7141943f,
                                 0.5322385f, 0.9417990f, 1.1720033f};

static void smoothed_copies_follow_their_tasks_raw_channels(void **state)
{
    (void)state;
    const clift_control_track tracks[] = {
        {.path = ramp, .task = 1}, {.path = ramp}, {sparse, 1, 1.5, 5}};
    clift_controls *controls = open_controls(tracks, 3, CLIFT_SMOOTHED_COUNTS_SUMMED);
    assert_int_equal(clift_controls_channels(controls, 0), 1);
    assert_int_equal(clift_controls_channels(controls, 1), 3);
    assert_int_equal(clift_controls_channels(controls, 2), 0);
    check_channel(controls, 1, MIDDLE, WINDOW, 0, RAMP + 1, 27);
    check_channel(controls, 1, MIDDLE, WINDOW, 2, SMOOTHED, 7);
    clift_controls_close(controls);

    controls = open_controls(tracks, 3, CLIFT_SMOOTHED_COUNTS_ZERO);
    check_channel(controls, 1, MIDDLE, WINDOW, 2, SMOOTHED, 0);
    clift_controls_close(controls);
}

/* scipy.ndimage.gaussian_filter1d([1, 0, 3], 4, radius=7) */
static void smoothing_may_be_wider_than_the_window(void **state)
{
    (void)state;
    const char *path = write_bigwig("w.bw", "chr1", CONTIG_LENGTH, (float[CONTIG_LENGTH]){1, 0, 3});
    clift_controls *controls =
        open_controls(&(clift_control_track){path, 0, 4, 16}, 1, CLIFT_SMOOTHED_COUNTS_SUMMED);
    check_channel(controls, 0, LEFT, 3, 1, (float[]){1.3040264f, 1.3295663f, 1.3664074f}, 4);
    clift_controls_close(controls);
}

static bool fetches_the_ramp(void *controls)
{
    clift_error err;
    float profile[WINDOW], count;
    for (int i = 0; i < 300; i++)
        if (clift_controls_fetch(controls, 0, MIDDLE, WINDOW, profile, &count, &err) ||
            largest_error(profile, RAMP + 1, WINDOW) > 0)
            return false;
    return true;
}

static void threads_share_the_tracks(void **state)
{
    (void)state;
    clift_controls *controls =
        open_controls(&(clift_control_track){.path = ramp}, 1, CLIFT_SMOOTHED_COUNTS_SUMMED);
    run_together(fetches_the_ramp, controls);
    clift_controls_close(controls);
}

enum { LONG_CONTIG = 60000, ITEMS = 5 };

/* Short sections of every kind, so that the index has more than one level. */
static const char *write_sections(void)
{
    const char *path = scratch_path("sections.bw"), *names[] = {"a", "b"};
    bigWigFile_t *file = bwOpen(path, NULL, "w");
    test_random random = {1};

    if (!file || bwCreateHdr(file, 0) ||
        !(file->cl = bwCreateChromList(names, (uint32_t[]){LONG_CONTIG, LONG_CONTIG}, 2)) ||
        bwWriteHdr(file))
        fail_test("cannot write %s", path);
    for (uint32_t number = 0; number < 2 * LONG_CONTIG / 100; number++) {
        const uint32_t at = number * 100 % LONG_CONTIG;
        const char *name = names[number * 100 / LONG_CONTIG];
        const char *each[ITEMS] = {name, name, name, name, name};
        const uint32_t starts[ITEMS] = {at, at + 10, at + 25, at + 40, at + 90};
        const uint32_t ends[ITEMS] = {at + 1, at + 25, at + 30, at + 77, at + 100};
        float values[ITEMS];
        random_floats(&random, values, ITEMS, 9);
        assert_false(number % 3 == 0 ? bwAddIntervals(file, each, starts, ends, values, ITEMS)
                     : number % 3 == 1
                         ? bwAddIntervalSpans(file, name, starts, 7, values, ITEMS)
                         : bwAddIntervalSpanSteps(file, name, at + 2, 11, 17, values, ITEMS));
    }
    bwClose(file);
    return path;
}

static clift_genome *open_long_genome(void)
{
    const char *bases = random_letters(&(test_random){1}, LONG_CONTIG, "ACGT");
    return open_genome(write_scratch_text("long.fa", text(">b\n%s\n>a\n%s\n", bases, bases)));
}

static void every_kind_of_section_reads_as_in_libbigwig(void **state)
{
    (void)state;
    enum { LONGEST = 3000 };
    const char *path = write_sections();
    clift_genome *long_genome = open_long_genome();
    bigWigFile_t *file = bwOpen(path, NULL, "r");
    clift_bigwig_reader *reader;
    test_random random = {2};
    float values[LONGEST];
    clift_error err;

    assert_ok(clift_bigwig_reader_open(path, long_genome, &reader, &err), &err);
    for (int trial = 0; trial < 200; trial++) {
        const int count = random_int(&random, 1, trial % 4 ? 30 : LONGEST), contig = trial % 3 == 0;
        const int start = random_int(&random, 0, LONG_CONTIG - count);
        bwOverlappingIntervals_t *found =
            bwGetValues(file, contig ? "a" : "b", start, start + count, 1);
        assert_ok(clift_bigwig_reader_read(reader, contig, start, count, values, 1, &err), &err);
        for (int i = 0; i < count; i++)
            assert_true(values[i] == (isnan(found->value[i]) ? 0 : found->value[i]));
        bwDestroyOverlappingIntervals(found);
    }
    assert_false(file->idx->root->isLeaf);
    bwClose(file);
    clift_bigwig_reader_close(reader);
    clift_genome_close(long_genome);
}

static void a_damaged_block_or_index_is_an_error(void **state)
{
    (void)state;
    const char *path = write_sections();
    clift_genome *long_genome = open_long_genome();

    enum { BLOCK, CIRCLE, ZEROED_NODE, ZEROED_ENTRY, HARMS };
    for (int harm = 0; harm < HARMS; harm++) {
        size_t size;
        char *bytes = read_file(path, &size);
        clift_bw_header header;
        clift_bigwig_reader *reader;
        clift_error err;
        memcpy(&header, bytes, sizeof header);
        const uint64_t root = header.index_offset + sizeof(clift_bw_range_tree);
        if (harm == ZEROED_NODE)
            memset(bytes + root, 0, sizeof(clift_bw_node));
        else if (harm == ZEROED_ENTRY)
            memset(bytes + root + sizeof(clift_bw_node), 0, clift_bw_range_entry_size(false));
        else if (harm == CIRCLE) /* the root becomes its own first child */
            memcpy(bytes + root + sizeof(clift_bw_node) + sizeof(clift_bw_range), &root,
                   sizeof root);
        else
            bytes[header.data_offset + 30] ^= 1;
        assert_ok(clift_bigwig_reader_open(write_scratch("harmed.bw", bytes, size), long_genome,
                                           &reader, &err),
                  &err);
        assert_int_equal(clift_bigwig_reader_read(reader, 1, 0, 1, &(float){0}, 1, &err),
                         CLIFT_EFORMAT);
        assert_contains(err.message, "damaged");
        clift_bigwig_reader_close(reader);
    }
    clift_genome_close(long_genome);
}

static void check_refused(clift_control_track track, const char *cause)
{
    clift_error err;
    clift_controls *controls;
    assert_int_not_equal(
        clift_controls_open(&track, 1, rows, CLIFT_SMOOTHED_COUNTS_SUMMED, &controls, &err),
        CLIFT_OK);
    assert_contains(err.message, track.path);
    assert_contains(err.message, cause);
}

static void unusable_tracks_are_refused_up_front(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {write_bigwig("fly.bw", "2L", CONTIG_LENGTH, RAMP), "none of the regions' contigs"},
        {write_bigwig("long.bw", "chr1", 9, RAMP), "chr1 has 9 bases here, but 8 in"},
        {write_scratch_text("graph.bw", "chr1\t0\t1\t2.5\n"), "not a bigWig"},
        {write_scratch_text("empty.bw", ""), "empty"},
        {scratch_path("absent.bw"), "No such file"},
        {"file:///control.bw", "URLs are not fetched"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        check_refused((clift_control_track){.path = cases[i][0]}, cases[i][1]);
    check_refused((clift_control_track){.path = ramp, .width = 5}, "sigma above 0");

    size_t size;
    read_file(ramp, &size);
    for (size_t lost = 1; lost <= size - sizeof(uint32_t); lost++)
        check_refused((clift_control_track){.path = write_without_last("cut.bw", ramp, lost)},
                      "truncated");
}

static void negative_counts_are_an_error(void **state)
{
    (void)state;
    const char *path = write_bigwig("m.bw", "chr1", CONTIG_LENGTH, (float[CONTIG_LENGTH]){0, -3});
    clift_controls *controls =
        open_controls(&(clift_control_track){.path = path}, 1, CLIFT_SMOOTHED_COUNTS_SUMMED);
    clift_error err;
    float profile[WINDOW], count;
    assert_int_equal(clift_controls_fetch(controls, 0, MIDDLE, WINDOW, profile, &count, &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, "m.bw: around chr1:4: the values add up to -3");
    clift_controls_close(controls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_overhangs_and_absent_contigs_read_as_zero),
        cmocka_unit_test(smoothed_copies_follow_their_tasks_raw_channels),
        cmocka_unit_test(smoothing_may_be_wider_than_the_window),
        cmocka_unit_test(threads_share_the_tracks),
        cmocka_unit_test(every_kind_of_section_reads_as_in_libbigwig),
        cmocka_unit_test(a_damaged_block_or_index_is_an_error),
        cmocka_unit_test(unusable_tracks_are_refused_up_front),
        cmocka_unit_test(negative_counts_are_an_error),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

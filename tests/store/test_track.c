#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cores.h"
#include "results.h"
#include "store/quantiles.h"

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double sorted_quantile(const float *sorted, size_t count, double fraction)
{
    const double position = fraction * (count - 1);
    const double below = sorted[(size_t)floor(position)], above = sorted[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

/* @return the number of rounds that it took. */
static int assert_quantiles(float *values, size_t count)
{
    static const double FRACTIONS[] = {0, 0.001, 0.25, 0.5, 0.5001, 0.9999, 1};
    clift_allocations memory = {0};
    clift_quantiles *quantiles =
        clift_quantiles_create(&memory, FRACTIONS, CLIFT_COUNT(FRACTIONS), 3);
    int rounds = 0;
    do {
        clift_quantiles_add(quantiles, rounds, values, count / 3);
        clift_quantiles_add(quantiles, 2, values + count / 3, count - count / 3);
        qsort(values, count, sizeof *values, compare_floats);
        rounds++;
    } while (clift_quantiles_end_round(quantiles));
    for (size_t i = 0; i < CLIFT_COUNT(FRACTIONS); i++)
        assert_true(clift_quantiles_get(quantiles, i) ==
                    sorted_quantile(values, count, FRACTIONS[i]));
    clift_allocations_release(&memory);
    return rounds;
}

static void quantiles_equal_those_of_a_sort(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    float *values = allocate(COUNT, sizeof *values);
    test_random random = {1};
    const float centres[] = {0, 1000, -1000}; /* the last two crowd into a few bins */
    for (size_t c = 0; c < CLIFT_COUNT(centres); c++) {
        random_floats(&random, values, COUNT, 1);
        for (int i = 0; i < COUNT; i++)
            values[i] += centres[c];
        assert_int_equal(assert_quantiles(values, COUNT), 2);
    }
    for (int i = 0; i < COUNT; i++)
        values[i] = ldexpf(random_int(&random, -2047, 2047), random_int(&random, -24, 4));
    assert_int_equal(assert_quantiles(values, COUNT), 1);
    assert_quantiles((float[]){-0.1f}, 1);
    assert_quantiles((float[]){FLT_MAX, -0.0f, 0, -FLT_TRUE_MIN, -FLT_MAX, FLT_TRUE_MIN}, 6);
}

static void overlaps_are_cut_between_centres(void **state)
{
    (void)state;
    const clift_track_contig contig = {"chr1", 14};
    const clift_track_window windows[] = {{0, 2}, {0, -1}, {0, 7}, {0, 7}, {0, 7}, {0, 12}};
    const float rows[][4] = {{10, 11, 12, 13}, {20, 21, 22, 23}, {30, 31, 32, 33},
                             {40, 41, 42, 43}, {50, 51, 52, 53}, {60, 61, 62, 63}};
    publish_track((clift_track){&contig, 1, windows, 6, .width = 4}, (const float *)rows);
    const float expected[] = {21, 22, 10, 11, 12, 13, NAN, 30, 31, 52, 53, NAN, 60, 61};
    assert_same_values(read_contig(scratch_path("track/t.bw"), "chr1", 14), expected, 14);
    assert_string_equal(read_file(scratch_path("track/t.stats.txt"), NULL),
                        "Min\t10.000000\n.1%\t10.011000\n1%\t10.110000\n50%\t26.000000\n"
                        "99%\t60.890000\n99.9%\t60.989000\n99.95%\t60.994500\n"
                        "99.99%\t60.998900\nMax\t61.000000\n");
}

/* The same rule, base by base: the window whose centre is nearest to base + 3/4 owns it. Of equal
 * windows, the first row has the left half and the last row the right. */
static float naive_value(const clift_track *track, const float *rows, size_t contig, int64_t base)
{
    const int64_t width = track->width;
    float value = NAN;
    int64_t best = INT64_MAX;
    for (size_t row = 0; row < track->window_count; row++) {
        const int64_t offset = base - track->windows[row].start;
        if (track->windows[row].contig != contig || offset < 0 || offset >= width)
            continue;
        const int64_t distance = llabs(4 * (offset - width / 2) + 3);
        if (distance < best || (distance == best && offset >= width / 2)) {
            best = distance;
            value = rows[row * width + offset];
        }
    }
    return value;
}

static void random_windows_match_the_naive_rule(void **state)
{
    (void)state;
    enum { LENGTH = 150, CONTIGS = 3, MAX_WINDOWS = 40, MAX_WIDTH = 41 };
    const clift_track_contig contigs[CONTIGS] = {{"b", LENGTH}, {"c", 9}, {"a", LENGTH}};
    test_random random = {2};
    for (int trial = 0; trial < 40; trial++) {
        clift_track_window windows[MAX_WINDOWS] = {{0, 0}};
        float rows[MAX_WINDOWS * MAX_WIDTH], written[CONTIGS * LENGTH];
        const clift_track track = {contigs, CONTIGS, windows, random_int(&random, 1, MAX_WINDOWS),
                                   .width = 1 + trial};
        for (size_t row = 1; row < track.window_count; row++) {
            windows[row].contig = random_int(&random, 0, CONTIGS - 1);
            windows[row].start = random_int(&random, -50, LENGTH + 10);
            if (random_int(&random, 0, 3) == 0)
                windows[row] = windows[random_int(&random, 0, row - 1)];
        }
        random_floats(&random, rows, CLIFT_COUNT(rows), 5);
        publish_track(track, rows);

        size_t count = 0;
        for (size_t c = 0; c < CONTIGS; c++) {
            const float *actual =
                read_contig(scratch_path("track/t.bw"), contigs[c].name, contigs[c].length);
            for (int64_t base = 0; base < contigs[c].length; base++) {
                written[count] = naive_value(&track, rows, c, base);
                assert_same_values(actual + base, written + count, 1);
                count += !isnan(written[count]);
            }
        }
        qsort(written, count, sizeof *written, compare_floats);
        assert_contains(read_file(scratch_path("track/t.stats.txt"), NULL),
                        text("\n50%%\t%.6f\n99%%\t%.6f\n", sorted_quantile(written, count, 0.5),
                             sorted_quantile(written, count, 0.99)));
    }
}

/* Runs of overlapping windows, with gaps, make many stretches that end inside a window. */
static void threads_leave_no_mark_on_a_track(void **state)
{
    (void)state;
    enum { WINDOWS = 900, WIDTH = 700, LENGTH = 150000 };
    const clift_track_contig contigs[] = {{"a", LENGTH}, {"b", LENGTH}};
    clift_track_window *windows = allocate(WINDOWS, sizeof *windows);
    float *rows = allocate(WINDOWS * WIDTH, sizeof *rows);
    clift_track track = {contigs, 2, windows, WINDOWS, WIDTH, .threads = 1};
    test_random random = {3};
    size_t size, other_size;

    for (size_t row = 0; row < WINDOWS; row++)
        windows[row] = (clift_track_window){row % 5 == 0, random_int(&random, -WIDTH, LENGTH)};
    random_floats(&random, rows, WINDOWS * WIDTH, 5);
    publish_track(track, rows);
    const char *alone = read_file(scratch_path("track/t.bw"), &size);
    const char *statistics = read_file(scratch_path("track/t.stats.txt"), NULL);
    setenv(CLIFT_OVERSUBSCRIBE_VARIABLE, "1", 1);
    track.threads = 4;
    publish_track(track, rows);
    const char *together = read_file(scratch_path("track/t.bw"), &other_size);
    assert_int_equal(other_size, size);
    assert_memory_equal(together, alone, size);
    assert_string_equal(read_file(scratch_path("track/t.stats.txt"), NULL), statistics);

    uint64_t blocks = 0, stored_blocks;
    for (size_t c = 0; c < 2; c++) {
        const float *actual = read_contig(scratch_path("track/t.bw"), contigs[c].name, LENGTH);
        for (int64_t base = 0, run = 0; base < LENGTH; base++) {
            if (base % 13 == 0)
                assert_same_values(actual + base, (float[]){naive_value(&track, rows, c, base)}, 1);
            blocks += !isnan(actual[base]) && run % CLIFT_BW_BLOCK_VALUES == 0;
            run = isnan(actual[base]) ? 0 : run + 1;
        }
    }
    clift_bw_header header;
    memcpy(&header, alone, sizeof header);
    memcpy(&stored_blocks, alone + header.data_offset, sizeof stored_blocks);
    assert_int_equal(stored_blocks, blocks);
}

static void a_track_may_be_empty(void **state)
{
    (void)state;
    publish_track((clift_track){&(clift_track_contig){"chr1", 2}, 1, .width = 4}, NULL);
    assert_same_values(read_contig(scratch_path("track/t.bw"), "chr1", 2), (float[]){NAN, NAN}, 2);
    assert_contains(read_file(scratch_path("track/t.stats.txt"), NULL), "Min\tnan\n");
}

static clift_status fail_to_read(void *context, size_t row, float *values, clift_error *err)
{
    (void)context, (void)values;
    return clift_fail(err, CLIFT_EFORMAT, "row %zu is damaged", row);
}

static void failures_reach_the_caller(void **state)
{
    (void)state;
    clift_error err;
    clift_track_window window = {0, 0};
    const clift_track track = {
        &(clift_track_contig){"chr1", 9}, 1, &window, 1, 4, .values = fail_to_read};
    clift_folder *folder = open_folder("failed");
    assert_int_equal(clift_track_write(&track, folder, "a", &err), CLIFT_EFORMAT);
    assert_string_equal(err.message, "row 0 is damaged");
    window.contig = 1;
    assert_int_equal(clift_track_write(&track, folder, "b", &err), CLIFT_EINVAL);
    clift_folder_free(folder);
    assert_false(file_exists(scratch_path("failed")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_equal_those_of_a_sort),
        cmocka_unit_test(overlaps_are_cut_between_centres),
        cmocka_unit_test(random_windows_match_the_naive_rule),
        cmocka_unit_test(threads_leave_no_mark_on_a_track),
        cmocka_unit_test(a_track_may_be_empty),
        cmocka_unit_test(failures_reach_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

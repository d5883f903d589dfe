#include <stdlib.h>

#include "inputs.h"

enum { LENGTH = 5 };
static clift_genome *genome;

static int set_up(void **state)
{
    (void)state;
    genome = open_genome(write_scratch_text("g.fa", ">chr1\nAACCGGTTAC\n>chr2\nGATTACA\n"));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    clift_genome_close(genome);
    return 0;
}

static clift_samples *rows_of(const char *content, clift_edge edge)
{
    return open_regions(write_scratch_text("r.bed", content), genome, LENGTH, edge);
}

static const char *refusal_of(const char *content, clift_edge edge)
{
    clift_error err;
    clift_samples *rows;
    const char *path = write_scratch_text("r.bed", content);
    assert_int_equal(clift_samples_from_tiles(path, NULL, genome,
                                              (clift_window_options){LENGTH, .edge = edge}, &rows,
                                              &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, path);
    return text("%s", err.message);
}

/* Centres 2 and 7 are the first and last whose windows fit chr1. */
static const char EDGES[] = "# edges\nchr1 7 8\nchr1 1 2\nchr2 3 4\nchr1 2 3\nchr1 8 9\nchrM 3 4\n";

static void rows_keep_their_order_and_the_rest_are_listed(void **state)
{
    (void)state;
    clift_samples *rows = rows_of(EDGES, CLIFT_EDGE_SKIP);
    assert_int_equal(clift_samples_count(rows), 3);
    assert_string_equal(row_letters(rows, 0, LENGTH), "GTTAC");
    assert_string_equal(row_letters(rows, 1, LENGTH), "ATTAC");
    assert_string_equal(row_letters(rows, 2, LENGTH), "AACCG");
    const clift_sample row = clift_samples_at(rows, 1);
    assert_string_equal(row.name, "chr2");
    assert_true(row.contig == 1 && row.start == 1 && row.centre == 3 && row.line == 4);
    assert_int_equal(clift_samples_skipped_count(rows), 3);
    assert_string_equal(skipped_text(rows), "line\trow\treason\n"
                                            "3\tchr1 1 2\tthe window overhangs the contig\n"
                                            "6\tchr1 8 9\tthe window overhangs the contig\n"
                                            "7\tchrM 3 4\tthe contig is not in the genome\n");
    assert_null(clift_samples_notice(rows));
    clift_samples_close(rows);
}

static void overhangs_can_be_padded_or_refused(void **state)
{
    (void)state;
    clift_samples *rows = rows_of(text("%schr1 10 11\n", EDGES), CLIFT_EDGE_PAD);
    assert_int_equal(clift_samples_count(rows), 5);
    assert_int_equal(clift_samples_at(rows, 1).start, -1);
    assert_string_equal(row_letters(rows, 1, LENGTH), "NAACC");
    assert_string_equal(row_letters(rows, 4, LENGTH), "TTACN");
    assert_contains(skipped_text(rows), "8\tchr1 10 11\tthe centre is beyond the end");
    clift_samples_close(rows);
    assert_contains(refusal_of(EDGES, CLIFT_EDGE_ERROR), "line 3: the window overhangs");
}

static void skipping_more_than_half_stops_with_the_cause(void **state)
{
    (void)state;
    assert_contains(refusal_of("chr1 4 5\n2L 4 5\n3R 4 5\n", CLIFT_EDGE_SKIP),
                    "2 of 3 rows would be skipped: 2 are on unknown contigs such as 2L");
    assert_contains(refusal_of("chr1 400 500\n", CLIFT_EDGE_PAD), "beyond the contig ends");
    assert_contains(refusal_of("chr1 0 1\n", CLIFT_EDGE_SKIP), "set `edge` to pad");
}

static void regions_are_written_as_narrow_peaks(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"1 2 7", ".\t0\t.\t0\t-1\t-1\t2"},
        {"1 2 7 peak 21.7 -", "peak\t22\t-\t0\t-1\t-1\t2"},
        {"1 2 7 . -3 * 1.50 2e-3 NA", ".\t0\t.\t1.50\t2e-3\t-1\t2"},
        {"1 2 7 thick 1e30 + 2 7 0", "thick\t2147483647\t+\t0\t-1\t-1\t2"},
        {"1 2.0 7.0 p . + 4.5 6 7 3.0", "p\t0\t+\t4.5\t6\t7\t3"},
        {"1 2 7 p 1 + 4.5 6 7 -1", "p\t1\t+\t4.5\t6\t7\t2"},
        {"1\t2\t7\tpeak 1\t.", "peak 1\t0\t.\t0\t-1\t-1\t2"},
        {"1\t2\t7\texon 2 +", "exon 2 +\t0\t.\t0\t-1\t-1\t2"},
        {"1\t2\t7\t\"\"\"a\tb\"", "'a b\t0\t.\t0\t-1\t-1\t2"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        clift_samples *rows = rows_of(CASES[i][0], CLIFT_EDGE_ERROR);
        assert_string_equal(regions_text(rows), text("chr1\t2\t7\t%s\n", CASES[i][1]));
        assert_contains(clift_samples_notice(rows), "such as 1, but the genome has chr1");
        clift_samples_close(rows);
    }
}

static void a_skipped_row_stays_one_cell_of_text(void **state)
{
    (void)state;
    clift_samples *rows = rows_of("chr1\t4\t5\n=A1\t4\t5\t\"a\vb\"\n", CLIFT_EDGE_SKIP);
    assert_contains(skipped_text(rows), "\n2\t'=A1 4 5 'a b'\tthe contig");
    clift_samples_close(rows);
}

static void records_are_rows(void **state)
{
    (void)state;
    static const char CONTENT[] = ">a first\nAC\ngtR\n\n>b\r\nTTTTG\r\n>a\nCANGA";
    static const char *const NAMES[] = {"a", "b", "a"};
    static const char *const LETTERS[] = {"ACGTN", "TTTTG", "CANGA"};
    const char *paths[] = {write_scratch_text("s.fa", CONTENT),
                           pipe_from(write_gzip("s.gz", CONTENT))};
    for (size_t i = 0; i < CLIFT_COUNT(paths); i++) {
        clift_error err;
        clift_samples *rows;
        assert_ok(clift_samples_from_fasta(paths[i], NULL, LENGTH, CLIFT_EDGE_SKIP, &rows, &err),
                  &err);
        assert_int_equal(clift_samples_count(rows), CLIFT_COUNT(NAMES));
        for (size_t r = 0; r < CLIFT_COUNT(NAMES); r++) {
            const clift_sample row = clift_samples_at(rows, r);
            assert_string_equal(row.name, NAMES[r]);
            assert_true(row.contig == -1 && row.start == 0);
            assert_string_equal(row_letters(rows, r, LENGTH), LETTERS[r]);
        }
        assert_null(clift_samples_genome(rows));
        assert_string_equal(regions_text(rows), "");
        assert_string_equal(skipped_text(rows), "line\trow\treason\n");
        clift_samples_close(rows);
    }
}

static void records_must_have_the_models_length(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {">a\nACGT\n>b\nACGTAC\n", "line 1: record \"a\" has 4 bases, but the model takes 5"},
        {">a\nACGTA\n>b\nACG\nTAC\n", "line 3: record \"b\" has 6 bases, but the model takes 5"},
        {">a\n>b\nACGTA\n", "record \"a\" has 0 bases"},
        {"ACGTA\n", "expected a header"},
        {"\n", "empty"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        clift_error err;
        clift_samples *rows;
        const char *path = write_scratch_text("bad.fa", CASES[i][0]);
        assert_int_not_equal(
            clift_samples_from_fasta(path, NULL, LENGTH, CLIFT_EDGE_SKIP, &rows, &err), CLIFT_OK);
        assert_contains(err.message, path);
        assert_contains(err.message, CASES[i][1]);
    }
}

static void an_unusable_temporary_folder_is_named(void **state)
{
    (void)state;
    clift_error err;
    clift_samples *rows;
    const char *path = write_scratch_text("s.fa", ">a\nACGTA\n");
    setenv("TMPDIR", scratch_path("absent"), 1);
    const clift_status status =
        clift_samples_from_fasta(path, NULL, LENGTH, CLIFT_EDGE_SKIP, &rows, &err);
    unsetenv("TMPDIR");
    assert_int_equal(status, CLIFT_EIO);
    assert_contains(err.message, "absent: No such file or directory; set TMPDIR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_order_and_the_rest_are_listed),
        cmocka_unit_test(overhangs_can_be_padded_or_refused),
        cmocka_unit_test(skipping_more_than_half_stops_with_the_cause),
        cmocka_unit_test(regions_are_written_as_narrow_peaks),
        cmocka_unit_test(a_skipped_row_stays_one_cell_of_text),
        cmocka_unit_test(records_are_rows),
        cmocka_unit_test(records_must_have_the_models_length),
        cmocka_unit_test(an_unusable_temporary_folder_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

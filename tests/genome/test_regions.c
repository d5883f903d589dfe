#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/lines.h"
#include "genome/regions.h"
#include "inputs.h"

static const char CLEAN[] = "chr1\t100\t200\tp1\t5\t+\t1.5\t2\t3\t10\n"
                            "chr2\t99000\t100000\tp2\t6\t.\t1.5\t2\t3\t-1\n";
static const char CENTRES[] = "chr1:110 chr2:99500 ";

static clift_status list_centre(const clift_region *region, void *context, clift_error *err)
{
    (void)err;
    const char **list = context;
    *list = text("%s%s:%" PRId64 " ", *list, region->contig, region->centre);
    return CLIFT_OK;
}

static const char *centres_in(const char *path)
{
    const char *list = "";
    clift_error err;
    assert_ok(clift_regions_read(path, NULL, &(clift_centring){0}, list_centre, &list, &err), &err);
    return list;
}

static const char *centres_of(const char *content)
{
    return centres_in(write_scratch_text("regions.bed", content));
}

static void check_refused(const char *path, const char *cause)
{
    const char *list = "";
    clift_error err;
    assert_int_not_equal(
        clift_regions_read(path, NULL, &(clift_centring){0}, list_centre, &list, &err), CLIFT_OK);
    assert_contains(err.message, cause);
}

static void spellings_change_nothing(void **state)
{
    (void)state;
    const char *forms[] = {
        CLEAN,
        text("\xef\xbb\xbf%s", CLEAN),
        text("browser hide all\ntrack name=\"a b\n# note\n\n \t\n%s\"# a, b\"\n\t\t\r\n", CLEAN),
        text("chrom\tstart\tend\n%schrom\tstart\tend\n", CLEAN),
        text("0\t1\t2\t3\t4\t5\t6\t7\t8\t9\n%s", CLEAN),
        "chr1\t110\t111\r\nchr2\t99000\t100001\r\n",
        "chr1\t110\t111\rchr2\t99000\t100001",
        "  chr1   110  111 \t\nchr2 99000 100000\n",
        "chr1 \t 110\t111\tmy peak\t\t\nchr2\t9.9e4\t1e+05\n",
        "\"V1\" \"V2\" \"V3\"\n\"chr1\" 110.0 111.0 \"a \\\"b\\\"\"\n\"chr2\" \"99000\" 1E5\n",
        "chr,start,end,name\nchr1,110,111,\"a, \"\"b\"\"\"\nchr2, 99000, 100000,c\n,,,\n",
        "#chr start end length strand\nchr1 110 111 1 +\nchr2 99000 100000 1000 -\n",
        "# near the start\nchr1 110 111\nchr2 99000 100000\n",
        "chr1\t1.10E+02\t1.11E+02\nchr2\t9.9000E+04\t1e+05\n",
        "chr1;110;111\nchr2;99000;100000\n",
    };
    for (size_t i = 0; i < CLIFT_COUNT(forms); i++)
        assert_string_equal(centres_of(forms[i]), CENTRES);
}

static void spaces_and_tabs_may_be_mixed(void **state)
{
    (void)state;
    static const char *const ROWS[][2] = {
        {"c|100|200|a|5|+|1.5|2|3 10", "c||300 400|b 6 . 1.5 2 3|20"},
        {"c|100|200|a 5 + 1.5 2 3 10", "c|300|400|b 6 . 1.5 2 3 20"},
        {"c|100|200|a|5|+|1|2|3|10", "c|300|400|b|6|.|1||2|3|20"},
        {"c|100|200|a|5|+|1||2|3|10", "c|300|400|b|6|.|1|2|3|20"},
        /* These keep to single tabs. */
        {"c|100|200|my peak||+|1||3|10|7", "c|300|400||6|.|1|2|3|20|7"},
        {"c|100|200|peak 1|5|+|1|2|3|10", "c|300|400|b|6|.|1|2|3|20"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(ROWS); i++) {
        char *content = (char *)text("%s\n%s\n", ROWS[i][0], ROWS[i][1]);
        for (char *bar; (bar = strchr(content, '|'));)
            *bar = '\t';
        assert_string_equal(centres_of(content), "c:110 c:320 ");
    }
}

static void compression_and_pipes_change_nothing(void **state)
{
    (void)state;
    const char *paths[] = {write_scratch_text("plain", CLEAN), write_gzip("gzip", CLEAN),
                           write_bgzip("bgzip", CLEAN, 10)};
    for (size_t i = 0; i < CLIFT_COUNT(paths); i++) {
        assert_string_equal(centres_in(paths[i]), CENTRES);
        assert_string_equal(centres_in(pipe_from(paths[i])), CENTRES);
    }
}

static void column_ten_is_a_summit_only_in_narrow_peak(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"1 2 3 2", "c:102 "},
        {". Inf NA 2 GENE", "c:102 "},
        {"1 2 3 2 52 152", "c:102 "},
        {"1 2 3 0", "c:100 "},
        {"100 200 0 2 10,20 0,80", "c:150 "},
        {"100 200 0 1 100 0", "c:150 "},
        {"100 200 0 1 100, 0, 4.5 3 2", "c:150 "},
        {"100 200 255,0,0 2", "c:150 "},
        {"100 200 0 7", "c:150 "},
        {"120 180 0 7", "c:150 "},
        {"100 200 red GENE", "c:150 "},
        {"0 0 0 7", "c:107 "},
        {"0 0 100 0.0000000", "c:150 "},
        {"3 100 100 1", "c:150 "},
        {"GENE 3 50 100 0.5", "c:150 "},
        {"1.5 2 3 12 50 100 0.5", "c:150 "},
        {"1.5 2 3 12 4 50 100 0.5", "c:112 "},
        {"c 120 300 80", "c:150 "},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++)
        assert_string_equal(centres_of(text("c 100 200 n 0 - %s\n", CASES[i][0])), CASES[i][1]);
}

static void the_centre_is_chosen_once_for_a_file(void **state)
{
    (void)state;
    static const char BED9[] = "c 100 200 n 0 + 0 0 0 60\nc 300 400 n 0 + 300 400 255,0,0 40\n";
    static const char PEAKS[] = "c 10 200 n 0 . 20 30 0 60\nc 300 400 n 0 . 2.5 30 0 40\n";
    static const struct {
        const char *content;
        clift_centring centring;
        const char *centres;
    } CASES[] = {
        {BED9, {.chosen = CLIFT_CENTRE_MIDPOINT}, "c:150 c:350 "},
        {BED9, {CLIFT_CENTRE_SUMMIT, .chosen = CLIFT_CENTRE_SUMMIT}, "c:160 c:340 "},
        {BED9,
         {.as_legacy_tools = true, .chosen = CLIFT_CENTRE_SUMMIT, .is_doubtful = true},
         "c:160 c:340 "},
        {PEAKS, {.chosen = CLIFT_CENTRE_SUMMIT}, "c:70 c:340 "},
        {PEAKS, {CLIFT_CENTRE_MIDPOINT, .chosen = CLIFT_CENTRE_MIDPOINT}, "c:105 c:350 "},
        {"c 0 200 n 0 . 0 0 0 60\n", {.chosen = CLIFT_CENTRE_SUMMIT}, "c:60 "},
        {"c 0 200 n 0 . 1.5 2 3 -1\n", {.chosen = CLIFT_CENTRE_MIDPOINT}, "c:100 "},
        {"c 0 200 n 0 . 1.5 2 3 4\n", {.chosen = CLIFT_CENTRE_SUMMIT, .is_doubtful = true}, "c:4 "},
        {"c 0 200 n 0 . x y z w\n",
         {CLIFT_CENTRE_MIDPOINT, .chosen = CLIFT_CENTRE_MIDPOINT},
         "c:100 "},
        {"#1\t2\t3\t4\t5\t6\t7_pct_at\t8_pct_gc\t9_num_A\t10_num_C\nc\t0\t200\tn\t0\t.\t0.5\t0."
         "5\t40\t60\n",
         {.chosen = CLIFT_CENTRE_MIDPOINT},
         "c:100 "},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        const clift_centring *expected = &CASES[i].centring;
        clift_centring centring = {expected->wanted, .as_legacy_tools = expected->as_legacy_tools};
        const char *path = pipe_from(write_scratch_text("regions.bed", CASES[i].content));
        const char *list = "";
        clift_error err;
        assert_ok(clift_regions_read(path, NULL, &centring, list_centre, &list, &err), &err);
        assert_string_equal(list, CASES[i].centres);
        assert_int_equal(centring.chosen, expected->chosen);
        assert_int_equal(centring.is_doubtful, expected->is_doubtful);
    }
}

static void contigs_may_have_the_names_of_browser_lines(void **state)
{
    (void)state;
    assert_string_equal(centres_of("browser position c 1 2\nbrowser pix 800\ntrack\tname=1\ntrack\n"
                                   "track\t10\t20\nbrowser 30 40 a=b\n"),
                        "track:15 browser:35 ");
}

static void lines_are_counted_across_buffers(void **state)
{
    (void)state;
    for (int padding = CLIFT_PIECE_MAX - 16; padding <= CLIFT_PIECE_MAX; padding++)
        check_refused(write_scratch_text("long.bed", text("#%*s\r\nc 1 2\r\nc 9 4", padding, "")),
                      "line 3: the end, 4, is before the start, 9");
}

static void what_is_no_region_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "no regions"},
        {"track x\nchrom start end\n", "no regions"},
        {"c NA NA\nc 1 2\n", "line 1: column 2 is not a number: \"NA\""},
        {"c 1 2\nc start end\n", "line 2: column 2 is not a number"},
        {"c 1.5 2\n", "not a whole number: \"1.5\""},
        {"c\t1,000\t2,000\n", "\"1,000\""},
        {"c 0x10 0x20\n", "\"0x10\""},
        {"c 1.93E+04 1.95E+04\n", "column 2 is \"1.93E+04\", which a spreadsheet has rounded"},
        {"c 19000 2E+04\n", "a spreadsheet has rounded"},
        {"c 0 2000 n 0 . 1 2 3 1.1E+03\n", "a spreadsheet has rounded"},
        {"c 1 9 n 0 . 1.5 2 3 4\nc 1 9 n 0 . 1 9 0,0,0 1\n", "line 1 looks like narrowPeak"},
        {"c 1\t9\nc\t1\t9\tmy peak\t0\t+\n", "spaces separate columns too, since line 1"},
        {"c 1 1e30\n", "too large"},
        {"c -1 2\n", "negative"},
        {"c:1-2\n", "expected a contig, a start and an end"},
        {"\t1\t2\n", "expected a contig"},
        {"\"1\" \"c\" 1 2\n", "row names"},
        {"0 1 500 900\n1 1 1500 1900\n", "row numbers"},
        {"c 1 2 \"name\n", "quote"},
        {"c 1 9 8 4 7\n", "column 6 is \"7\", not a strand"},
        {"chr width start end\nc 8 100 108\n", "the start is in column 3, not 2"},
        {"chr start end summit\nc 1 9 4\n", "the summit is in column 4"},
        {"#id chr start end\n1 1 100 108\n", "line 2: this is not BED or narrowPeak: the start"},
        {"# chrom,start,end,summit\nc,1,9,4\n", "the summit is in column 4"},
        {"seqnames start end width strand\nc 101 200 100 *\n", "starts count from 1"},
        {"c 101 200 100 + 7.5\n", "starts count from 1"},
        {"c 100 200 n 0 . 1 2 3 150\n", "the summit, 150, is outside"},
        {"c 100 200 n 0 . GENE 2 3 50\n", "column 7 is not a number: \"GENE\""},
        {"c 100 200 n 0 . 1 2 3 NA\n", "column 10 is not a number"},
        {"c 1 9 n 0 . 1 2 3 4\nc 1 9 n 0 . 1", "line 2: 7 columns, but line 1 has 10"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++)
        check_refused(write_scratch_text("bad.bed", CASES[i][0]), CASES[i][1]);
    check_refused(write_scratch("wide.bed", "\xff\xfex\0\t\0", 6), "UTF-16");
    check_refused(write_scratch("a.bb", "\xeb\xf2\x89\x87\4\0", 6), "bigBedToBed");
    check_refused(write_scratch("a.xlsx", "PK\3\4\x14\0", 6), "spreadsheet");
    check_refused("file:///peaks.bed", "URLs are not fetched");
}

static void a_compressed_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    enum { HEADER_SIZE = 18 }; /* anything shorter is not recognised as compressed */
    const char *paths[] = {write_gzip("gzip", CLEAN), write_bgzip("bgzip", CLEAN, 32)};
    for (size_t i = 0; i < CLIFT_COUNT(paths); i++) {
        size_t size;
        read_file(paths[i], &size);
        for (size_t lost = 1; lost <= size - HEADER_SIZE; lost++)
            check_refused(write_without_last("cut.gz", paths[i], lost), "truncated");
    }
}

/* glibc lets reads of whole buffers through even on a stream that is only for writing. */
static void a_temporary_file_can_be_read_back(void **state)
{
    (void)state;
    FILE *file;
    clift_error err;
    assert_ok(clift_temporary_open(&file, &err), &err);
    fputc('x', file);
    rewind(file);
    assert_int_equal(fgetc(file), 'x');
    fclose(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_change_nothing),
        cmocka_unit_test(spaces_and_tabs_may_be_mixed),
        cmocka_unit_test(compression_and_pipes_change_nothing),
        cmocka_unit_test(column_ten_is_a_summit_only_in_narrow_peak),
        cmocka_unit_test(the_centre_is_chosen_once_for_a_file),
        cmocka_unit_test(contigs_may_have_the_names_of_browser_lines),
        cmocka_unit_test(lines_are_counted_across_buffers),
        cmocka_unit_test(what_is_no_region_is_refused),
        cmocka_unit_test(a_compressed_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_temporary_file_can_be_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <inttypes.h>

#include "genome/sizes.h"
#include "support/testing.h"

static clift_status list_size(const char *name, int64_t length, void *context, clift_error *err)
{
    (void)err;
    const char **list = context;
    *list = text("%s%s=%" PRId64 " ", *list, name, length);
    return CLIFT_OK;
}

static clift_status read_sizes(const char *content, const char **list, clift_error *err)
{
    *list = "";
    return clift_sizes_read(write_scratch_text("a.sizes", content), list_size, list, err);
}

static void spellings_change_nothing(void **state)
{
    (void)state;
    static const char *const FORMS[] = {
        "chr1\t100000\n2\t70\n",
        "# hg38\n\nchrom\tsize\r\nchr1\t100000\r\n2\t70",
        "\xef\xbb\xbf\"seqnames\",\"seqlengths\"\n\"chr1\",1e+05\n\"2\",70.0\n,\n",
        "chr1\t100000\n2\t70\nTotal\t100070\n",
        "TOTAL,\"100,070\"\nchr1,100000\n2,70\n",
        "V1 V2\nchr1   100000\n2 70\n",
        "chr1\t100000\t6\t60\t61\n2\t70\t101676\t60\t61\n",
    };
    for (size_t i = 0; i < CLIFT_COUNT(FORMS); i++) {
        const char *list;
        clift_error err;
        assert_ok(read_sizes(FORMS[i], &list, &err), &err);
        assert_string_equal(list, "chr1=100000 2=70 ");
    }
}

static void faults_are_named(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "a.sizes: the file has no contigs"},
        {"chrom size\n", "no contigs"},
        {"chr1\tNA\nchr2\t70\n", "a.sizes: line 1: expected a contig and its length"},
        {"chr1\t6,000\nchr2\t70\n", "\"6,000\""},
        {"chr1\nchr2\t70\n", "line 1"},
        {"chr1\t9\nchr2\t-70\n", "line 2"},
        {"chr1\t9\n\t70\n", "line 2"},
        {"chr1\t2.49E+08\n", "a spreadsheet has rounded"},
        {"chr1\t0\t6000\n", "if this is BED"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        const char *list;
        clift_error err;
        assert_int_equal(read_sizes(CASES[i][0], &list, &err), CLIFT_EFORMAT);
        assert_contains(err.message, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_change_nothing),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

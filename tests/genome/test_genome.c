#include <ctype.h>
#include <htslib/faidx.h>
#include <string.h>
#include <unistd.h>

#include "genome/bases.h"
#include "inputs.h"

/* The first is longer than any buffer, and the odd lengths split bytes of the temporary file. */
enum { CONTIGS = 3, WINDOW_MAX = 20000 };
static const char *const NAMES[CONTIGS] = {"chr2", "chr1", "MT"};
static const int LENGTHS[CONTIGS] = {150001, 7, 120};
static const char *letters[CONTIGS];

static int make_letters(void **state)
{
    (void)state;
    test_random random = {2};
    for (int i = 0; i < CONTIGS; i++)
        letters[i] = random_letters(&random, LENGTHS[i], "ACGTacgtACGTNnRy");
    return 0;
}

static const char *fasta_text(size_t width, const char *line_end, const char *description)
{
    const char *all = "";
    for (int i = 0; i < CONTIGS; i++)
        all = text("%s>%s%s%s%s", all, NAMES[i], description, line_end,
                   wrap(letters[i], width, line_end));
    return all;
}

static const char *indexed(const char *path)
{
    assert_int_equal(fai_build(path), 0);
    return path;
}

static int expected_code(int contig, int position)
{
    if (position < 0 || position >= LENGTHS[contig])
        return CLIFT_BASE_UNKNOWN;
    static const char ORDER[] = "ACGT";
    return (int)(strchrnul(ORDER, toupper(letters[contig][position])) - ORDER);
}

static bool fetches_are_right(void *genome)
{
    test_random random = {3};
    uint8_t bases[WINDOW_MAX];
    clift_error err;
    for (int trial = 0; trial < 90; trial++) {
        const int contig = trial % CONTIGS;
        const int count = random_int(&random, 1, trial % 2 ? WINDOW_MAX : 100);
        const int start = random_int(&random, -count - 2, LENGTHS[contig] + 2);
        if (clift_genome_fetch(genome, contig, start, count, bases, &err))
            return false;
        for (int i = 0; i < count; i++)
            if (bases[i] != expected_code(contig, start + i))
                return false;
    }
    return true;
}

static void check_genome(const char *path)
{
    clift_genome *genome = open_genome(path);
    assert_int_equal(clift_genome_contig_count(genome), CONTIGS);
    for (int i = 0; i < CONTIGS; i++) {
        assert_string_equal(clift_genome_contigs(genome)[i].name, NAMES[i]);
        assert_int_equal(clift_genome_contigs(genome)[i].length, LENGTHS[i]);
    }
    run_together(fetches_are_right, genome);
    clift_genome_close(genome);
}

static void check_refused(const char *path, const char *cause)
{
    clift_error err;
    clift_genome *genome;
    assert_int_not_equal(clift_genome_open(path, NULL, &genome, &err), CLIFT_OK);
    assert_null(genome);
    assert_contains(err.message, path);
    assert_contains(err.message, cause);
}

static void every_wrapping_reads_alike_with_and_without_an_index(void **state)
{
    (void)state;
    const char *forms[] = {fasta_text(60, "\n", ""), fasta_text(7, "\r\n", " a > b"),
                           fasta_text(1000000, "\n", "\tAC:1"), fasta_text(50, " \n", "")};
    for (size_t i = 0; i < CLIFT_COUNT(forms); i++) {
        const char *path = write_scratch_text(text("form%zu.fa", i), forms[i]);
        check_genome(path);
        assert_false(file_exists(text("%s.fai", path)));
        check_genome(indexed(path));
    }
}

static void forms_that_samtools_cannot_index_are_read(void **state)
{
    (void)state;
    check_genome(write_scratch_text("cr.fa", fasta_text(60, "\r", "")));
    check_genome(write_scratch_text("bom.fa", text("\xef\xbb\xbf%s", fasta_text(60, "\n\n", ""))));
    check_genome(write_scratch_text("uneven.fa", text("\n>chr2\n%.70s\n%s\n> chr1\n%s\n>MT\n%s",
                                                      letters[0], wrap(letters[0] + 70, 60, "\n"),
                                                      letters[1], wrap(letters[2], 10, " "))));
}

static void compressed_genomes_read_alike(void **state)
{
    (void)state;
    const char *content = fasta_text(60, "\n", "");
    check_genome(write_gzip("gzip.fa.gz", content));
    const char *path = write_bgzip("bgzip.fa.gz", content, 5000);
    check_genome(path);
    check_genome(indexed(path));
    assert_int_equal(unlink(text("%s.gzi", path)), 0);
    check_genome(path);
    check_genome(indexed(write_bgzip("small.fa.gz", content, 900))); /* more blocks than are kept */
}

static void a_damaged_bgzip_block_is_an_error(void **state)
{
    (void)state;
    size_t size;
    char *bytes =
        read_file(indexed(write_bgzip("harmed.fa.gz", fasta_text(60, "\n", ""), 5000)), &size);
    uint8_t *bases = allocate(LENGTHS[0], 1);
    clift_error err;

    bytes[size / 2] ^= 1;
    clift_genome *genome = open_genome(write_scratch("harmed.fa.gz", bytes, size));
    assert_int_equal(clift_genome_fetch(genome, 0, 0, LENGTHS[0], bases, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "damaged");
    clift_genome_close(genome);
}

static void a_pipe_is_read_once(void **state)
{
    (void)state;
    clift_genome *genome = open_genome(pipe_from(write_scratch_text("piped", ">a\nGAT\nTACA\n")));
    clift_error err;
    uint8_t bases[9];
    assert_ok(clift_genome_fetch(genome, 0, -1, sizeof bases, bases, &err), &err);
    assert_string_equal(spell(bases, sizeof bases), "NGATTACAN");
    clift_genome_close(genome);
}

static void chr_is_tried_only_when_the_name_is_absent(void **state)
{
    (void)state;
    clift_genome *genome =
        open_genome(write_scratch_text("names.fa", ">chr1\nA\n>1\nC\n>chr2\nG\n>3\nT\n>c\nA\n"));
    static const char *const QUERIES[] = {"chr1", "1", "2", "chr3", "chrc"};
    for (size_t i = 0; i < CLIFT_COUNT(QUERIES); i++)
        assert_int_equal(clift_genome_find(genome, QUERIES[i]), i);
    assert_int_equal(clift_genome_find(genome, "01"), -1);
    assert_int_equal(clift_genome_find(genome, "chr"), -1);
    assert_int_equal(clift_genome_find(genome, "chr4"), -1);
    clift_genome_close(genome);
}

static void a_stale_index_is_refused(void **state)
{
    (void)state;
    static const char *const CHANGED[] = {
        ">a\nACGTAC\nGT\n>b\nGGCC\n",          /* rewrapped, to the same size */
        ">a x\nACGTA\nCGT\n>b\nGGCC\n",        /* a longer header */
        ">a\nACGTA\nCGT\n>c\nGGCC\n",          /* renamed */
        ">a\nACGTA\nCGT\n>b\nGGCCA\n",         /* a longer contig */
        ">a\nACGTA\nCGT\n>b\nGGCC\n>c\nAAA\n", /* one more contig */
        ">a\nACGTA\nCGT\n>b\nGGC",             /* truncated */
        ">a\r\nACGTA\r\nCGT\r\n>b\r\nGGCC\r\n",
        "",
    };
    indexed(write_scratch_text("stale.fa", ">a\nACGTA\nCGT\n>b\nGGCC\n"));
    for (size_t i = 0; i < CLIFT_COUNT(CHANGED); i++)
        check_refused(write_scratch_text("stale.fa", CHANGED[i]), "stale.fa.fai does not match");
    write_scratch_text("stale.fa.fai", "a\t8\t3\n");
    check_refused(scratch_path("stale.fa"), "line 1: the entry is damaged");
}

static void a_stale_bgzip_index_is_refused(void **state)
{
    (void)state;
    const char *content = fasta_text(60, "\n", "");
    const char *path = indexed(write_bgzip("stale.fa.gz", content, 5000));
    assert_int_equal(rename(write_bgzip("other.gz", content, 7000), path), 0);
    check_refused(path, "does not match");
    check_refused(write_bgzip("stale.fa.gz", text("%.100000s", content), 5000), "does not match");
    write_scratch_text("stale.fa.gz.gzi", "not an index");
    check_refused(path, ".gzi index is damaged");
}

static void a_file_that_changes_while_open_is_an_error(void **state)
{
    (void)state;
    clift_genome *genome = open_genome(write_scratch_text("live.fa", ">a\nACGTACGT\n"));
    write_scratch_text("live.fa", ">a\nACGT\nACGT\n");
    clift_error err;
    uint8_t bases[8];
    assert_int_equal(clift_genome_fetch(genome, 0, 0, sizeof bases, bases, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "live.fa: a:0-8");
    clift_genome_close(genome);
}

static void what_is_no_genome_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "empty"},
        {">a\nAC\n>b\nGT\n>a\nTT\n", "two contigs are named a"},
        {"chr1\t100\t200\n", "line 1: this is not FASTA"},
        {"@read\nACGT\n+\nIIII\n", "line 1: this is not FASTA"},
        {">a\nACGT>b\nAC\n", "line 2: this is not FASTA"},
        {">\nACGT\n", "no name"},
        {">a\nACGT\n>b\n", "truncated"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++)
        check_refused(write_scratch_text("bad.fa", CASES[i][0]), CASES[i][1]);
    const char *whole = write_gzip("whole.gz", fasta_text(60, "\n", ""));
    check_refused(write_without_last("cut.fa.gz", whole, 100), "truncated");
    check_refused(write_scratch("a.2bit", "\x43\x27\x41\x1a\0\0", 6), "twoBitToFa");
    check_refused(scratch_path("absent.fa"), "No such file");
    check_refused(scratch_path(""), "folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wrapping_reads_alike_with_and_without_an_index),
        cmocka_unit_test(forms_that_samtools_cannot_index_are_read),
        cmocka_unit_test(compressed_genomes_read_alike),
        cmocka_unit_test(a_damaged_bgzip_block_is_an_error),
        cmocka_unit_test(a_pipe_is_read_once),
        cmocka_unit_test(chr_is_tried_only_when_the_name_is_absent),
        cmocka_unit_test(a_stale_index_is_refused),
        cmocka_unit_test(a_stale_bgzip_index_is_refused),
        cmocka_unit_test(a_file_that_changes_while_open_is_an_error),
        cmocka_unit_test(what_is_no_genome_is_refused),
    };
    return cmocka_run_group_tests(tests, make_letters, NULL);
}

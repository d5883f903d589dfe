/* Each format of motifs, as its tools write it, and what is refused. */
#include <stdio.h>
#include <string.h>

#include "motif/motifs.h"
#include "support/command.h"

#define MEME_ROWS "0.5 0 0 0.5\n0 0 1 0\n0.25 0.25 0.25 0.25\n0 0.5 0 0.5\n1 0 0 0\n"
#define MEME_MATRIX "letter-probability matrix: alength= 4 w= 5 nsites= 8 E= 0\n" MEME_ROWS
#define JASPAR_ROWS "4 0 2 0 8\n0 0 2 4 0\n0 8 2 0 0\n4 0 2 4 0\n"
#define RULE "--------------------\n"

static const float EXPECTED[5][4] = {
    {0.5F, 0, 0, 0.5F}, {0, 0, 1, 0}, {0.25F, 0.25F, 0.25F, 0.25F}, {0, 0.5F, 0, 0.5F}, {1}};

static clift_motif_set read_set(const char *path)
{
    clift_motif_set set;
    clift_error err;
    assert_ok(clift_motif_set_read(path, NULL, &set, &err), &err);
    return set;
}

static void assert_unread(const char *path, const char *cause)
{
    clift_motif_set set;
    clift_error err;
    assert_int_not_equal(clift_motif_set_read(path, NULL, &set, &err), CLIFT_OK);
    clift_motif_set_release(&set);
    assert_contains(err.message, cause);
    assert_contains(err.message, path);
}

static void every_format_gives_the_same_motif(void **state)
{
    (void)state;
    static const char *const FILES[] = {
        "MEME version 4\n\nALPHABET= ACGT\n\nstrands: + -\n\nBackground letter frequencies\n"
        "A 0.3 C 0.2 G 0.2 T 0.3\n\nMOTIF MA1.1 X\n\n" MEME_MATRIX "URL https://example.org\n",
        ("\xef\xbb\xbfMEME version 5\r\nALPHABET= ACGU\r\nMOTIF\tMA1.1\tX \r\n"
         "letter-probability matrix:\r\n 4\t0\t0\t4\t\r\n0 0 8 0\r\n0 0 0 0\r\n.0 4e0 0 4\r\n8 0 0 "
         "0"),
        "*****\nMEME - Motif discovery tool\n*****\nMEME version 5.5.0 (Release date: x)\n*****\n"
        "MOTIF MA1.1 X\twidth =   5  sites =   8  llr = 9  E-value = 1e-3\n" RULE
        "1   2  1.2e-04 AGCTA\nBL   MOTIF MA1.1 width=5 seqs=8\n"
        "log-odds matrix: alength= 4 w= 5\n -10 227 -10 -10\n" RULE
        "\tMotif MA1.1 X position-specific probability matrix\n" RULE MEME_MATRIX RULE
        "SUMMARY OF MOTIFS\n1  1.2e-04  3_[+1]_9\n",
        "MOTIF MA1.1 X\n" MEME_MATRIX,
        ">MA1.1\tX\nA  [ 4 0 2 0 8 ]\nC  [ 0 0 2 4 0 ]\nG  [ 0 8 2 0 0 ]\nT  [ 4 0 2 4 0 ]\n",
        "> MA1.1 X\r\n\r\nt [4.00 0 2 4 0]\r\ng |0 8 2 0 0\r\nc: 0 0 2 4 0\r\na\t4\t0\t2\t0\t8",
        ">MA1.1 X\n" JASPAR_ROWS,
        JASPAR_ROWS,
        "MA1.1 X\twgnya\n",
        "name\tfamily\tIUPAC\n\"MA1.1 X\"\tMYB\tWGNYA\n",
    };
    uint32_t checksum = 0;

    for (size_t i = 0; i < CLIFT_COUNT(FILES); i++) {
        clift_motif_set set = read_set(write_scratch_text("MA1.1 X.pfm", FILES[i]));
        assert_int_equal(set.count, 1);
        assert_string_equal(set.motifs->name, "MA1.1 X");
        assert_int_equal(set.motifs->length, 5);
        assert_memory_equal(set.motifs->probabilities, EXPECTED, sizeof EXPECTED);
        assert_string_equal(set.motifs->letters, strcasestr(FILES[i], "wgnya") ? "AGNCA" : "AGACA");
        assert_true(!i || set.checksum == checksum);
        checksum = set.checksum;
        clift_motif_set_release(&set);
    }
    for (int i = 0; i < 2; i++) {
        clift_motif_set set =
            read_set(write_scratch_text("other", i ? "MA1.1 Y\tWGNYA" : "MA1.1 X\tWGNCA"));
        assert_int_not_equal(set.checksum, checksum);
        clift_motif_set_release(&set);
    }
}

static void doubtful_layouts_are_read_when_the_file_settles_them(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {">b\n" JASPAR_ROWS ">a\n0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0\n", "GATC"},
        {">a\nA 0 1 0 0\nC 0 0 0 1\nG 1 0 0 0\nT 0 0 1 0\n", "GATC"},
        {">a\n0 9 9 0\n0 0 0 0\n0 0 0 0\n9 0 0 9\n", "TAAT"},
        {">a\n0 6\n1 0\n2 0\n3 0\n", "TA"},
        {"name\tstrand\tcore_seq\na\t+\tGATC\n", "GATC"},
        {"NAME\tSTRAND\tSEQUENCE\na\t+\tGATC\n", "GATC"},
        {"a\tWGATAR\tChIP-seq\n", "AGATAA"},
        {"name\tsequence\na\tYR\n", "CA"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        clift_motif_set set = read_set(write_scratch_text("doubtful", CASES[i][0]));
        assert_string_equal(set.motifs[set.count - 1].name, "a");
        assert_string_equal(set.motifs[set.count - 1].letters, CASES[i][1]);
        clift_motif_set_release(&set);
    }
}

static void gzip_is_read_from_a_pipe(void **state)
{
    (void)state;
    write_scratch_text("piped", "MEME version 4\nMOTIF a\n" MEME_MATRIX "MOTIF b\n" MEME_MATRIX);
    succeeded(run_in(source_path("models/demo"),
                     "gzip -c '%s' | clift footprint -m model.h5 -g genome.fa -r peaks.bed "
                     "--motifs /dev/stdin --device cpu -o '%s'",
                     scratch_path("piped"), scratch_path("footprints")));
    const char *record = read_file(scratch_path("footprints/run.json"), NULL);
    assert_contains(strstr(record, "\"name\": \"b\""), "\"sequence\": \"AGACA\"");
}

static void motifs_are_found_by_name(void **state)
{
    (void)state;
    clift_motif_set set = read_set(write_scratch_text(
        "several", ">MA1 CTCF\n" JASPAR_ROWS ">MA2 CTCF\n" JASPAR_ROWS ">MA3 SP1\n" JASPAR_ROWS
                   ">MA3 SP1\n" JASPAR_ROWS ">MA1 MA1\n" JASPAR_ROWS));
    static const char *const NAMES[] = {"MA1 CTCF", "MA2", "SP1", "MA3 SP1~2", "MA1"};
    const clift_motif *motif;
    clift_error err;

    assert_int_equal(set.count, CLIFT_COUNT(NAMES));
    for (size_t i = 0; i < set.count; i++) {
        assert_ok(clift_motif_set_find(&set, NAMES[i], &motif, &err), &err);
        assert_ptr_equal(motif, &set.motifs[i]);
    }
    assert_int_equal(clift_motif_set_find(&set, "CTCF", &motif, &err), CLIFT_EINVAL);
    assert_contains(err.message, "could be \"MA1 CTCF\" or \"MA2 CTCF\"");
    assert_int_equal(clift_motif_set_find(&set, "SP", &motif, &err), CLIFT_EINVAL);
    assert_contains(err.message, "no motif is called \"SP\"");
    clift_motif_set_release(&set);
}

static void bad_files_are_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"MEME version 4\n", "there are no motifs"},
        {"MEME version 4\nALPHABET= ACDEFGHIKLMNPQRSTVWY\n", "line 2: the alphabet is ACDEF"},
        {"MEME version 4\nMOTIF a\nMOTIF b\n" MEME_MATRIX, "line 2: the motif a has no matrix"},
        {"MEME version 4\nMOTIF\n" MEME_MATRIX, "needs a name"},
        {"MOTIF a\n" MEME_MATRIX MEME_MATRIX, "line 8: this matrix has no MOTIF line"},
        {"MOTIF a\nletter-probability matrix: w= 6\n" MEME_ROWS, "w= 6, but 5 rows"},
        {"MOTIF a\n" MEME_MATRIX MEME_ROWS, "w= 5, but 10 rows"},
        {"MOTIF a\nletter-probability matrix:\n1 0 0 0\nnan 0 0 0\n1 0 0 0\n", "line 4: expected"},
        {"MOTIF a\nletter-probability matrix:\n0,5 0 0 0,5\n", "expected four probabilities"},
        {"MOTIF a\nletter-probability matrix:\n1 0 0 0 0\n", "expected four probabilities"},
        {"MOTIF a\nletter-probability matrix:\n-0.1 0 2 0\n", "not log-odds"},
        {"<?xml version='1.0'?>\n<MEME>\n", "such as meme.txt"},
        {">a\n1 2\n3 4\n5 6\n>b\n" JASPAR_ROWS, "line 1: the motif a needs four rows"},
        {">a\n1 2\n3 4\n5 6\n7\n", "line 5: the motif a needs four rows of equal length"},
        {">a\nA 1\nC 1\nG 1\nG 1\n", "needs four rows"},
        {">a\n" MEME_ROWS, "a row for each position"},
        {">a\n1 0 0 0\n1 0 0 0\n0 0 1 0\n0 1 0 0\n", "a row for each position"},
        {">GATC\n0 0 1 0\n1 0 0 0\n0 0 0 1\n0 1 0 0\n", "may have a row for each position"},
        {">a\n1 1 0 0 0\n2 1 0 0 0\n3 0 0 1 0\n4 0 1 0 0\n", "or numbered rows"},
        {"TF Name\tAHR\nPos\tA\tC\tG\tT\n1\t1\t0\t0\t0\n", "line 2: this matrix has a column"},
        {"AC  M1\nXX\nP0    A    C    G    T\n", "as in CIS-BP or TRANSFAC"},
        {">a\nA,1,2\n", "line 2: expected a row of counts"},
        {"MOTIF a\nletter-probability matrix:\n1 1 0 0\n0 0 0 1\n0 0 1 0\n0 0 0 0\n",
         "sum to between 1 and 2"},
        {"MOTIF a\nletter-probability matrix:\n1 0 0 0\nNA NA NA NA\n", "line 4: expected four"},
        {">a\nA 1\nC x\n", "line 3: expected a row of counts"},
        {">a\n1\n1\n1\n1e99\n", "has the value inf"},
        {"AC  MA0004.1\nXX\n", "is not made of IUPAC letters"},
        {"MA0147\tMYC\tCACGTG\n", "\"MYC\" could be a name"},
        {"id\tmotif\tsite\nMA0729\tRARA\tRGKTCA\n", "line 2: \"RARA\" could be a name"},
        {"AGGTCA\tRARA\n", "\"RARA\" could be a name"},
        {"name\tDNA\na\tACGT\n", "line 1: \"DNA\" could be a name"},
        {"a\tACGT\nMYC\n", "line 2: the column of bases is empty"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++)
        assert_unread(write_scratch_text("bad", CASES[i][0]), CASES[i][1]);
    assert_unread(source_path("models/demo/model.h5"), "expected TF-MoDISco's results");
}

static const char *write_repeats(const char *start, const char *repeat, int count)
{
    FILE *file = fopen(scratch_path("large"), "w");
    fputs(start, file);
    while (count--)
        fputs(repeat, file);
    fclose(file);
    return scratch_path("large");
}

static void the_limits_hold(void **state)
{
    (void)state;
    const char *const meme = "MOTIF a\nletter-probability matrix:\n";
    clift_motif_set set = read_set(write_repeats(meme, "1 0 0 0\n", CLIFT_LONGEST_MATRIX));
    assert_int_equal(set.motifs->length, CLIFT_LONGEST_MATRIX);
    clift_motif_set_release(&set);

    assert_unread(write_repeats(meme, "1 0 0 0\n", CLIFT_LONGEST_MATRIX + 1), "1000 positions");
    assert_unread(write_repeats(">a\n", "1 ", CLIFT_LONGEST_MATRIX + 1), "1000 positions");
    assert_unread(write_repeats("", "a\tA\n", CLIFT_MOST_MOTIFS + 1), "line 100001: a file may");
    assert_unread(write_repeats("a\tA", "ACGT", CLIFT_MOST_MOTIF_BASES / 4), "positions in all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_motif),
        cmocka_unit_test(doubtful_layouts_are_read_when_the_file_settles_them),
        cmocka_unit_test(gzip_is_read_from_a_pipe),
        cmocka_unit_test(motifs_are_found_by_name),
        cmocka_unit_test(bad_files_are_refused),
        cmocka_unit_test(the_limits_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

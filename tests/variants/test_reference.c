/* Against variant-scorer's own output, and on other people's files. */
#include <math.h>
#include <string.h>

#include "support/h5.h"
#include "variants/scores.h"

#define SMALL                                               \
    " -m ../../reference/models/chrombpnet-small_nobias.h5" \
    " -g ../../reference/genome/genome.fa"

static const char *theirs(const char *name)
{
    return shared_path(text("reference/legacy/variant-scorer/small.%s", name));
}

static command_result score(const char *variants, const char *output)
{
    return run_in(shared_path("wild/messy"), "clift variants" SMALL " -v %s -o %s", variants,
                  output);
}

static void compare_cell(score_table ours, score_table expected, size_t row, const char *heading)
{
    const char *what = text("%s of row %zu", heading, row);
    const bool is_count = strstr(heading, "_counts") || strstr(heading, "peak_score");
    if (!is_count && !strstr(heading, "logfc") && !strstr(heading, "jsd") &&
        !strstr(heading, "quantile")) {
        assert_string_equal(cell_text(ours, row, heading), cell_text(expected, row, heading));
        return;
    }
    const double value = cell_number(ours, row, heading),
                 other = cell_number(expected, row, heading);
    assert_below(fabs(value - other), is_count ? 1e-4 * other : 2e-5, what);
}

/* Whether variant-scorer's shuffle of a null row saw lower case or IUPAC letters. */
static bool has_further_symbols(score_table null, size_t row)
{
    const long position = (long)cell_number(null, row, "pos");
    const long longer = (long)strlen(cell_text(null, row, "allele1")) -
                        (long)strlen(cell_text(null, row, "allele2"));
    const char *bases = strchr(strstr(read_file(shared_path("reference/genome/genome.fa"), NULL),
                                      text(">%s\n", cell_text(null, row, "chr"))),
                               '\n');
    bool found = false;
    for (long at = 1; at < position + 1057 + CLIFT_MAX(longer, 0); bases++)
        if (*bases != '\n')
            found |= at++ >= position - 1057 && !strchr("ACGTN", *bases);
    return found;
}

static void compare_scores(const char *path, const char *name)
{
    const score_table ours = read_scores(path), expected = read_scores(theirs(name));
    size_t compared = 0;

    assert_string_equal(ours.header, expected.header);
    assert_int_equal(ours.rows, expected.rows);
    for (size_t row = 0; row < expected.rows; row++) {
        const bool differs = strstr(name, "shuffled") && has_further_symbols(expected, row);
        for (size_t column = 0; column < (differs ? 6 : expected.columns); column++)
            if (!strstr(expected.cells[column], ".pval"))
                compare_cell(ours, expected, row, expected.cells[column]);
        compared += !differs;
    }
    assert_true(2 * compared > expected.rows);
}

static void the_front_end_agrees_with_variant_scorer(void **state)
{
    (void)state;
    const char *prefix = fresh_output();
    succeeded(run_in(shared_path("reference"),
                     "clift variant-scorer -l genome/variants.tsv -g genome/genome.fa -s "
                     "genome/chrom.sizes -m models/chrombpnet-small_nobias.h5 -n 10 -p "
                     "genome/peaks.bed -o %s",
                     prefix));
    compare_scores(text("%s.variant_scores.tsv", prefix), "variant_scores.tsv");
    compare_scores(text("%s.variant_scores.shuffled.tsv", prefix), "variant_scores.shuffled.tsv");

    const score_table peaks = read_scores(text("%s.peak_scores.tsv", prefix));
    const score_table their_peaks = read_scores(theirs("peak_scores.tsv"));
    assert_string_equal(peaks.header, their_peaks.header);
    assert_string_equal(column_text(peaks, "peak_id"), column_text(their_peaks, "peak_id"));
    for (size_t row = 0; row < peaks.rows; row++) {
        compare_cell(peaks, their_peaks, row, "peak_score");
        compare_cell(peaks, their_peaks, row, "summit");
        assert_true(cell_number(peaks, row, "rank") == cell_number(their_peaks, row, "rank"));
    }

    for (int i = 0; i < 4; i++) {
        const char *name =
            text("observed/allele%d_pred_%s", 1 + i % 2, i / 2 ? "counts" : "profiles");
        const h5_array a = h5_floats(text("%s.variant_predictions.h5", prefix), name);
        const h5_array b = h5_floats(theirs("variant_predictions.h5"), name);
        assert_int_equal(a.stored_size, b.stored_size);
        assert_memory_equal(a.dims, b.dims, sizeof a.dims);
        assert_below(relative_error(a.floats, b.floats, a.count), 1e-5, name);
    }
}

static void check_case(score_table cases, size_t row, const char *clean)
{
    const char *file = cell_text(cases, row, "file"), *like = cell_text(cases, row, "same_as");
    const char *output = fresh_output();
    const command_result result = score(file, output);

    if (strcmp(cell_text(cases, row, "outcome"), "error") == 0) {
        assert_refused(result, file, output);
        for (char *names = (char *)text("%s", cell_text(cases, row, "error_names")); names;) {
            const char *name = strsep(&names, ";");
            assert_contains(result.err, name + strspn(name, " "));
        }
        return;
    }
    assert_int_equal(!strstr(succeeded(result).err, "such as 1, but the genome has chr1"),
                     !strstr(file, "no-chr"));
    if (!strstr(like, "reference/"))
        succeeded(score(like, clean = fresh_output()));
    assert_same_scores(output, clean);
    const char *skipped = column_text(read_scores(text("%s/skipped.tsv", output)), "line");
    assert_string_equal(*skipped ? skipped : "-", cell_text(cases, row, "skipped_lines"));
}

static void messy_files_have_their_stated_outcomes(void **state)
{
    (void)state;
    const score_table cases = read_scores(shared_path("wild/messy/cases.tsv"));
    const char *clean = fresh_output();
    size_t tried = 0;

    assert_contains(succeeded(score("../../reference/genome/variants.tsv", clean)).err,
                    "22 match, 2 swapped, 0 neither");
    for (size_t row = 0; row < cases.rows; row++)
        if (strcmp(cell_text(cases, row, "flag"), "-v") == 0) {
            check_case(cases, row, clean);
            tried++;
        }
    assert_true(tried >= 21);
}

static void other_peoples_files_are_read_and_are_of_another_assembly(void **state)
{
    (void)state;
    static const char *const FILES[][2] = {
        {"test.chrombpnet.tsv", "10 of 10"},
        {"test.chrombpnet.no_chr.tsv", "10 of 10"},
        {"test.original.tsv", "10 of 10"},
        {"test.plink.tsv", "10 of 10"},
        {"test.bed", "10 of 10"},
        {"chr22_ENST00000319363.vcf.gz", "9212 of 9212"},
        {"test.vcf.gz", "3 of 3"},
    };
    const char *output = fresh_output();
    for (size_t i = 0; i < CLIFT_COUNT(FILES); i++) {
        const command_result result = score(text("../variants/%s", FILES[i][0]), output);
        assert_refused(result, FILES[i][1], output);
        assert_contains(result.err, "another assembly");
    }
    assert_refused(score("../variants/caqtls.african.lcls.benchmarking.subset.tsv", output),
                   "chrombpnet (chr, pos, allele1, allele2, variant_id), original", output);
}

static score_table score_study(const char *name)
{
    const char *output = fresh_output();
    succeeded(score(text("../../faults/%s", name), output));
    return read_scores(text("%s/variant_scores.tsv", output));
}

static void association_tables_have_the_scores_of_their_vcf(void **state)
{
    (void)state;
    static const struct {
        const char *file;
        size_t rows;
        int sign, effect_sign; /* the second is 0 without effect sizes */
        const char *first_id;
    } STUDIES[] = {
        {"gwas-bolt.tsv", 10, -1, -1, "v0"},      {"gwas-pgc.tsv", 6, -1, 1, "v0"},
        {"gwas-metal.tsv", 6, -1, 1, "v0"},       {"gwas-gtex.tsv", 6, 1, 1, "chr1_19300_C_G_b38"},
        {"gwas-ids.tsv", 6, 1, 1, "1:19300:C:G"}, {"gwas-harmonised.tsv", 6, 1, 1, "v0"},
        {"gwas-snptest.txt", 6, 1, 1, "v0"},      {"gwas-ssf-na.tsv", 5, 1, 1, "v0"},
        {"gwas-finngen.tsv", 6, 1, 1, "v0"},      {"no-column-line.vcf", 6, 1, 0, "v0"},
    };
    const score_table vcf = score_study("gwas.vcf");

    for (size_t i = 0; i < CLIFT_COUNT(STUDIES); i++) {
        const char *file = STUDIES[i].file;
        const int effect_sign = STUDIES[i].effect_sign;
        const score_table ours = score_study(file);
        assert_int_equal(ours.rows, STUDIES[i].rows);
        assert_string_equal(cell_text(ours, 0, "variant_id"), STUDIES[i].first_id);
        assert_int_equal(!strstr(ours.header, "effect_logfc"), !effect_sign);
        for (size_t row = 0, same = 0; row < ours.rows; row++) {
            while (cell_number(vcf, same, "pos") != cell_number(ours, row, "pos"))
                same++;
            const double logfc = cell_number(vcf, same, "logfc");
            assert_below(fabs(cell_number(ours, row, "logfc") - STUDIES[i].sign * logfc), 2e-6,
                         file);
            if (!effect_sign)
                continue;
            assert_below(fabs(cell_number(ours, row, "effect_logfc") - effect_sign * logfc), 2e-6,
                         file);
            assert_string_equal(cell_text(ours, row, "effect_allele"),
                                cell_text(vcf, same, effect_sign > 0 ? "allele2" : "allele1"));
        }
    }
}

int main(void)
{
    require_shared();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_front_end_agrees_with_variant_scorer),
        cmocka_unit_test(messy_files_have_their_stated_outcomes),
        cmocka_unit_test(other_peoples_files_are_read_and_are_of_another_assembly),
        cmocka_unit_test(association_tables_have_the_scores_of_their_vcf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

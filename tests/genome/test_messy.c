/* Each case of cases.tsv for clift predict, through the command line. */
#include <string.h>

#include "base/text_table.h"
#include "cli/results.h"

enum { PATH, FLAG, OUTCOME, SAME_AS, SKIPPED_LINES, ERROR_NAMES };

/* Where clift words a cause otherwise than cases.tsv. */
static const char *const WORDINGS[][2] = {{"end before start", "is before the start"},
                                          {"the .fai", ".fai"}};

/* The file takes the place of one of the clean inputs. */
static command_result predict(const char *flag, const char *file, const char *output)
{
    const char *model = "../../reference/models/chrombpnet-small_nobias.h5";
    const char *genome = "../../reference/genome/genome.fa";
    const char *regions = "../../reference/genome/peaks.bed";

    if (strcmp(flag, "-m") == 0)
        model = file;
    else if (strcmp(flag, "-r") == 0)
        regions = file;
    else
        genome = file, regions = "genomes/small.bed";
    return run_in(shared_path("wild/messy"), "clift predict -m %s -g %s -r %s --device cpu -o '%s'",
                  model, genome, regions, output);
}

static void check_error(const char *const *fields)
{
    const char *output = new_folder();
    const command_result result = predict(fields[FLAG], fields[PATH], output);
    char *names = (char *)text("%s", fields[ERROR_NAMES]);

    assert_refused(result, fields[PATH], output);
    /* Many of the files are named after their fault. */
    const char *cause = strstr(result.err, "clift: error: ");
    cause = strstr(cause, fields[PATH]) + strlen(fields[PATH]);
    for (const char *name; (name = strsep(&names, ";"));) {
        name += strspn(name, " ");
        for (size_t i = 0; i < CLIFT_COUNT(WORDINGS); i++)
            if (strcmp(name, WORDINGS[i][0]) == 0)
                name = WORDINGS[i][1];
        assert_contains(cause, name);
    }
}

static const char *skipped_lines(const char *folder)
{
    const char *list = "", *end = read_file(text("%s/skipped.tsv", folder), NULL);
    while ((end = strchr(end, '\n')) && *++end)
        list = text("%s,%.*s", list, (int)strcspn(end, "\t"), end);
    return *list ? list + 1 : "-";
}

static const char *clean_predictions(const char *const *fields)
{
    const char *folder = scratch_path(text("clean%s%s", fields[FLAG], basename(fields[SAME_AS])));
    if (!file_exists(folder))
        succeeded(predict(fields[FLAG], fields[SAME_AS], folder));
    return text("%s/predictions.h5", folder);
}

static void check_same(const char *const *fields)
{
    const char *output = new_folder(), *clean = clean_predictions(fields);
    const command_result result = succeeded(predict(fields[FLAG], fields[PATH], output));
    const char *ours = text("%s/predictions.h5", output);
    const h5_array starts = h5_integers(clean, "coords_start");

    assert_rows_close(h5_floats(ours, "logits"), h5_floats(clean, "logits"), 0);
    assert_rows_close(h5_floats(ours, "logcounts"), h5_floats(clean, "logcounts"), 0);
    assert_memory_equal(h5_integers(ours, "coords_start").integers, starts.integers,
                        starts.count * sizeof *starts.integers);
    assert_string_equal(skipped_lines(output), fields[SKIPPED_LINES]);
    assert_int_equal(!strstr(result.err, " uses contig names such as "),
                     !strstr(fields[PATH], "no-chr"));
}

static void messy_files_give_their_outcomes(void **state)
{
    clift_text_table *cases;
    clift_text_row row;
    clift_error err;
    int checked = 0;
    (void)state;

    assert_ok(clift_text_table_open(shared_path("wild/messy/cases.tsv"), &cases, &err), &err);
    while (assert_ok(clift_text_table_next(cases, &row, &err), &err), row.count > 0) {
        if (row.line == 1 || strcmp(row.fields[FLAG], "-v") == 0) /* those are in tests/variants */
            continue;
        print_message("%s\n", row.fields[PATH]);
        if (strcmp(row.fields[OUTCOME], "error") == 0)
            check_error(row.fields);
        else
            check_same(row.fields);
        checked++;
    }
    clift_text_table_close(cases);
    assert_true(checked >= 53);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(messy_files_give_their_outcomes)};
    require_shared();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

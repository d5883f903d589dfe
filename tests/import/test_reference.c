/* Real models, and Lambdas from each version of Python. */
#include <string.h>

#include "checks.h"
#include "import/keras/python_code.h"

static const char *expected(const char *name)
{
    return shared_path(text("reference/expected/%s.h5", name));
}

static void reference_models_predict_as_tensorflow_does(void **state)
{
    static const char *const cases[][2] = {
        {"bpnet-control", "bpnet-control"},
        {"bpnet-control.h5", "bpnet-control"},
        {"bpnet-plain", "bpnet-plain"},
        {"bpnet-perstrand", "bpnet-perstrand"},
        {"chrombpnet-bias.h5", "chrombpnet-bias"},
        {"chrombpnet-small.h5", "chrombpnet-small"},
        {"chrombpnet-small_nobias.h5", "chrombpnet-small_nobias"},
        {"chrombpnet-small_nobias_savedmodel", "chrombpnet-small_nobias"},
        {"deepstarr.model.h5", "deepstarr"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_predicts(shared_path(text("reference/models/%s", cases[i][0])),
                        expected(cases[i][1]));
}

/* Splits the next line of a table into `count` fields. */
static bool next_row(char **table, char **fields, int count)
{
    char *line = strsep(table, "\n");
    if (!line || !*line)
        return false;
    for (int i = 0; i < count; i++)
        if (!(fields[i] = strsep(&line, "\t")))
            fail_test("a row has under %d fields", count);
    return true;
}

static void lambdas_get_their_verdicts(void **state)
{
    static const char *const verdicts[] = {[CLIFT_PYTHON_UNKNOWN] = "refuse",
                                           [CLIFT_PYTHON_LOG_SUM_EXP] = "logsumexp",
                                           [CLIFT_PYTHON_SLICE] = "slice"};
    enum { PYTHON, VERDICT, SOURCE, CODE, FIELDS };
    char *table = read_file(shared_path("wild/containers/lambdas.tsv"), NULL), *row[FIELDS];
    int count = 0;
    (void)state;

    strsep(&table, "\n");
    for (; next_row(&table, row, FIELDS); count++) {
        const char *verdict = verdicts[clift_recognise_python(row[CODE])];
        if (strcmp(verdict, row[VERDICT]) != 0)
            fail_test("Python %s, %s: %s, not %s", row[PYTHON], row[SOURCE], verdict, row[VERDICT]);
    }
    assert_true(count >= 72);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_models_predict_as_tensorflow_does),
        cmocka_unit_test(lambdas_get_their_verdicts),
    };
    require_shared();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

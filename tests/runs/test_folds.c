/* Means, spreads and standard errors, against runs of each fold and each reference alone. */
#include <math.h>

#include "runs/runs.h"

enum { COUNT = 3 };

static const char *const FOLDS[COUNT] = {NO_BIAS, " -m models/chrombpnet-nobias-fold1.h5 ",
                                         " -m models/chrombpnet-nobias-fold2.h5 "};

static const char *run_job(const char *job, const char *models)
{
    return run_to_folder(fixture_path("."), text("%s %s" PEAKS, job, models));
}

static const char *all_folds(void)
{
    return text("%s%s%s", FOLDS[0], FOLDS[1], FOLDS[2]);
}

static h5_array read_from(const char *folder, const char *file, const char *dataset)
{
    return h5_floats(text("%s/%s", folder, file), dataset);
}

static h5_array blank_like(h5_array array)
{
    array.floats = allocate(array.count, sizeof(float));
    return array;
}

typedef struct {
    h5_array mean, deviation;
} statistics;

static statistics statistics_of(const h5_array *samples)
{
    const statistics s = {blank_like(samples[0]), blank_like(samples[0])};
    for (size_t i = 0; i < s.mean.count; i++) {
        double mean = 0, squares = 0;
        for (int k = 0; k < COUNT; k++)
            mean += samples[k].floats[i] / (double)COUNT;
        for (int k = 0; k < COUNT; k++)
            squares += pow(samples[k].floats[i] - mean, 2);
        s.mean.floats[i] = (float)mean;
        s.deviation.floats[i] = (float)sqrt(squares / (COUNT - 1));
    }
    return s;
}

/* @return the folder of the run with all folds. */
static const char *assert_statistics(const char *job, const char *file, const char *dataset)
{
    const char *together = run_job(job, all_folds());
    h5_array alone[COUNT];
    for (int k = 0; k < COUNT; k++)
        alone[k] = read_from(run_job(job, FOLDS[k]), file, dataset);
    const statistics expected = statistics_of(alone);
    assert_rows_close(read_from(together, file, dataset), expected.mean, 1e-6);
    assert_rows_close(read_from(together, file, text("%s_sd", dataset)), expected.deviation, 1e-6);
    return together;
}

static void scores_are_the_mean_and_spread_of_the_folds(void **state)
{
    (void)state;
    assert_statistics("shap --shuffles 2 --dtype float32", "profile_scores.h5", "hyp_scores");
}

static void the_profile_is_made_from_mean_logits_and_log_counts(void **state)
{
    (void)state;
    assert_statistics("predict --rc-average", "predictions.h5", "logcounts");
    const char *folder = assert_statistics("predict --rc-average", "predictions.h5", "logits");
    const h5_array logits = read_from(folder, "predictions.h5", "logits");
    const h5_array logcounts = read_from(folder, "predictions.h5", "logcounts");
    const h5_array expected = blank_like(logits);

    for (size_t row = 0, n = logits.row_count; row < logits.dims[0]; row++) {
        double total = 0;
        for (size_t i = row * n; i < (row + 1) * n; i++)
            total += expf(logits.floats[i]);
        for (size_t i = row * n; i < (row + 1) * n; i++)
            expected.floats[i] = (float)(expf(logits.floats[i] + logcounts.floats[row]) / total);
    }
    assert_rows_close(read_from(folder, "predictions.h5", "profile"), expected, 1e-5);
    assert_contains(read_file(text("%s/predictions.tsv", folder), NULL),
                    "end\tlogcounts\tlogcounts_sd\tcounts\tname\n");
}

static void shap_also_writes_the_predicted_profile(void **state)
{
    (void)state;
    const h5_array explained =
        read_from(run_job("shap --shuffles 1", all_folds()), "predicted.h5", "profile");
    const h5_array predicted =
        read_from(run_job("predict", all_folds()), "predictions.h5", "profile");
    assert_int_equal(explained.count, predicted.count);
    assert_below(relative_error(explained.floats, predicted.floats, predicted.count), 1e-5,
                 "profile");
}

/* The projected scores, times `shuffles`: their sum over the first references. */
static h5_array sum_over_references(int shuffles)
{
    const char *folder = run_job(text("shap --dtype float32 --shuffles %d", shuffles), all_folds());
    const h5_array scores = read_from(folder, "profile_scores.h5", "hyp_scores");
    const h5_array bases = read_from(folder, "profile_scores.h5", "input_seqs");
    const h5_array sums = blank_like((h5_array){.rank = 2,
                                                .dims = {scores.dims[0], scores.dims[1]},
                                                .count = scores.count / 4,
                                                .row_count = scores.dims[1]});
    for (size_t i = 0; i < scores.count; i++)
        sums.floats[i / 4] += (float)shuffles * scores.floats[i] * bases.floats[i];
    return sums;
}

static void standard_errors_are_those_of_the_references(void **state)
{
    (void)state;
    h5_array each[COUNT];
    for (int k = 0; k < COUNT; k++)
        each[k] = sum_over_references(k + 1);
    for (int k = COUNT - 1; k > 0; k--)
        for (size_t i = 0; i < each[k].count; i++)
            each[k].floats[i] -= each[k - 1].floats[i];
    const h5_array expected = statistics_of(each).deviation;
    for (size_t i = 0; i < expected.count; i++)
        expected.floats[i] /= sqrtf(COUNT);

    const char *folder = run_job("shap --dtype float32 --shuffles 3 --stderr", all_folds());
    assert_rows_close(read_from(folder, "profile_scores.h5", "standard_errors"), expected, 1e-4);
    assert_refused(run("clift shap --stderr --shuffles 1" NO_BIAS PEAKS "-o %s", new_folder()),
                   "two shuffles", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_the_mean_and_spread_of_the_folds),
        cmocka_unit_test(the_profile_is_made_from_mean_logits_and_log_counts),
        cmocka_unit_test(shap_also_writes_the_predicted_profile),
        cmocka_unit_test(standard_errors_are_those_of_the_references),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

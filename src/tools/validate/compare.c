#include "tools/validate/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"
#include "model/bpnet.h"

/* Each is {exact, fast}; docs/accuracy.md gives the reasons. */
static const double OUTPUT_TOLERANCE[] = {1e-4, 5e-2}, EMBEDDING_TOLERANCE[] = {1e-4, 2e-2},
                    SCORE_TOLERANCE[] = {1e-4, 1e-2}, POOLED_SCORE_TOLERANCE[] = {5e-3, 5e-2};
static const double POOLED_MEDIAN_TOLERANCE = 1e-5, POOLED_SUM_TOLERANCE = 1e-4;

clift_name_buffer clift_output_dataset(const clift_model_info *info, int output)
{
    if (clift_bpnet_output_name(info, output))
        return clift_safe_name("", clift_bpnet_output_name(info, output), "");
    return clift_safe_name(info->image_size ? "" : "outputs/", info->outputs[output].name, "");
}

clift_name_buffer clift_score_dataset(const clift_model_info *info, const char *head)
{
    const bool is_bpnets =
        info->profile_length && (strcmp(head, "counts") == 0 || strcmp(head, "profile") == 0);
    return is_bpnets ? clift_safe_name("", head, "_hyp") : clift_safe_name("hyp/", head, "");
}

/* Unlike fmax, it lets no NaN slip by. */
static double worse(double worst, double error)
{
    return isnan(error) ? INFINITY : fmax(worst, error);
}

double clift_relative_error(const float *actual, const float *expected, size_t count)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = (double)actual[i] - expected[i];
        difference += gap * gap;
        norm += (double)expected[i] * expected[i];
    }
    return difference == 0 ? 0 : worse(0, sqrt(difference / norm));
}

typedef struct {
    const clift_comparison *of;
    clift_agreement *verdict;
    double *row_errors;
} judge;

static void record(const judge *j, const char *result, const char *measure, double error,
                   double tolerance)
{
    const clift_check check = {result, measure, error, tolerance, error <= tolerance};
    j->verdict->passed &= check.passed;
    j->verdict->largest_error = worse(j->verdict->largest_error, error);
    if (j->of->report)
        j->of->report(j->of->context, &check);
}

static void judge_rows(const judge *j, const char *name, const float *actual, const float *expected,
                       size_t size, double tolerance)
{
    double worst = 0;
    for (size_t row = 0; row < j->of->actual->rows; row++) {
        j->row_errors[row] = clift_relative_error(actual + row * size, expected + row * size, size);
        worst = worse(worst, j->row_errors[row]);
    }
    record(j, name, "relative L2, worst row", worst, tolerance);
}

static void judge_output(const judge *j, int output)
{
    const clift_model_info *info = &j->of->engine->model->info;
    const clift_name_buffer name = clift_output_dataset(info, output);
    const float *actual = j->of->actual->outputs[output];
    const float *expected = j->of->expected->outputs[output];
    const size_t size = info->outputs[output].size;
    double worst = 0;

    if (info->image_size) {
        judge_rows(j, name.text, actual, expected, size, EMBEDDING_TOLERANCE[j->of->precision]);
        return;
    }
    for (size_t i = 0; i < j->of->actual->rows * size; i++)
        worst = worse(worst, fabs((double)actual[i] - expected[i]));
    record(j, name.text, "absolute, worst value", worst, OUTPUT_TOLERANCE[j->of->precision]);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double worst_sum_error(const judge *j, const float *actual, const float *expected)
{
    const size_t length = j->of->engine->model->info.sequence_length;
    const uint8_t *bases = j->of->actual->bases;
    double worst = 0;
    for (size_t row = 0; row < j->of->actual->rows; row++) {
        double gap = 0;
        for (size_t i = row * length; i < (row + 1) * length; i++)
            if (bases[i] < CLIFT_ACGT)
                gap +=
                    (double)actual[i * CLIFT_ACGT + bases[i]] - expected[i * CLIFT_ACGT + bases[i]];
        worst = worse(worst, fabs(gap));
    }
    return worst;
}

static bool has_max_pool(const clift_graph *graph)
{
    for (clift_value value = 0; value < graph->count; value++)
        if (graph->nodes[value].op == &clift_op_max_pool)
            return true;
    return false;
}

/* Rounding can change a max pool's winner, which moves some scores but not their sum. */
static void judge_scores(const judge *j, int head)
{
    const clift_engine *engine = j->of->engine;
    const clift_model_info *info = &engine->model->info;
    const clift_name_buffer name = clift_score_dataset(info, engine->heads->names[head]);
    const float *actual = j->of->actual->scores[head], *expected = j->of->expected->scores[head];
    const bool pooled = has_max_pool(&engine->folds->program);
    const size_t rows = j->of->actual->rows;

    judge_rows(j, name.text, actual, expected, (size_t)info->sequence_length * CLIFT_ACGT,
               (pooled ? POOLED_SCORE_TOLERANCE : SCORE_TOLERANCE)[j->of->precision]);
    if (!pooled || j->of->precision != CLIFT_PRECISION_EXACT)
        return;
    qsort(j->row_errors, rows, sizeof *j->row_errors, ascending);
    record(j, name.text, "relative L2, median row", j->row_errors[(rows - 1) / 2],
           POOLED_MEDIAN_TOLERANCE);
    record(j, name.text, "projected sum, worst row", worst_sum_error(j, actual, expected),
           POOLED_SUM_TOLERANCE);
}

clift_status clift_compare(const clift_comparison *comparison, clift_agreement *verdict,
                           clift_error *err)
{
    const judge j = {comparison, verdict, calloc(comparison->actual->rows, sizeof(double))};
    if (!j.row_errors)
        return clift_out_of_memory(err);
    *verdict = (clift_agreement){.passed = true};
    for (int output = 0; output < comparison->engine->model->info.output_count; output++)
        judge_output(&j, output);
    for (int head = 0; head < comparison->engine->heads->count; head++)
        judge_scores(&j, head);
    free(j.row_errors);
    return CLIFT_OK;
}

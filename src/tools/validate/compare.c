#include "tools/validate/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/relative_error.h"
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
    return info->tasks && (strcmp(head, "counts") == 0 || strcmp(head, "profile") == 0)
               ? clift_safe_name("", head, "_hyp")
               : clift_safe_name("hyp/", head, "");
}

/* Unlike fmax, it does not ignore NaN. */
static double worse(double worst, double error)
{
    return isnan(error) ? INFINITY : fmax(worst, error);
}

static void report_check(clift_comparison *c, const char *result, const char *measure, double error,
                         double tolerance)
{
    const clift_check check = {result, measure, error, tolerance, error <= tolerance};
    c->passed &= check.passed;
    c->largest_error = worse(c->largest_error, error);
    if (c->report)
        c->report(c->context, &check);
}

/* Also writes each sample's error to `errors`. */
static void compare_samples(clift_comparison *c, const char *name, const float *actual,
                            const float *expected, size_t size, double tolerance, double *errors)
{
    double worst = 0;
    for (size_t sample = 0; sample < c->actual->rows; sample++) {
        errors[sample] =
            clift_relative_error(actual + sample * size, expected + sample * size, size);
        worst = worse(worst, errors[sample]);
    }
    report_check(c, name, "relative L2, worst row", worst, tolerance);
}

static void compare_output(clift_comparison *c, int output, double *errors)
{
    const clift_model_info *info = &c->engine->model->info;
    const clift_name_buffer name = clift_output_dataset(info, output);
    const float *actual = c->actual->outputs[output];
    const float *expected = c->expected->outputs[output];
    const size_t size = info->outputs[output].size;
    double worst = 0;

    if (info->image_size) {
        compare_samples(c, name.text, actual, expected, size, EMBEDDING_TOLERANCE[c->precision],
                        errors);
        return;
    }
    for (size_t i = 0; i < c->actual->rows * size; i++)
        worst = worse(worst, fabs((double)actual[i] - expected[i]));
    report_check(c, name.text, "absolute, worst value", worst, OUTPUT_TOLERANCE[c->precision]);
}

static int ascending(const void *a, const void *b)
{
    return CLIFT_COMPARE(*(const double *)a, *(const double *)b);
}

static double worst_sum_error(const clift_comparison *c, const float *actual, const float *expected)
{
    const size_t length = c->engine->model->info.sequence_length;
    const uint8_t *bases = c->actual->bases;
    double worst = 0;
    for (size_t sample = 0; sample < c->actual->rows; sample++) {
        double gap = 0;
        for (size_t i = sample * length; i < (sample + 1) * length; i++)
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

/* Rounding can change a max pool's argmax, which moves some scores but not their sum. */
static void compare_scores(clift_comparison *c, int head, double *errors)
{
    const clift_engine *engine = c->engine;
    const clift_model_info *info = &engine->model->info;
    const clift_name_buffer name = clift_score_dataset(info, engine->heads->names[head]);
    const float *actual = c->actual->scores[head], *expected = c->expected->scores[head];
    const bool pooled = has_max_pool(&engine->folds->program);
    const size_t samples = c->actual->rows;

    compare_samples(c, name.text, actual, expected, (size_t)info->sequence_length * CLIFT_ACGT,
                    (pooled ? POOLED_SCORE_TOLERANCE : SCORE_TOLERANCE)[c->precision], errors);
    if (!pooled || c->precision != CLIFT_PRECISION_EXACT)
        return;
    qsort(errors, samples, sizeof *errors, ascending);
    report_check(c, name.text, "relative L2, median row", errors[(samples - 1) / 2],
                 POOLED_MEDIAN_TOLERANCE);
    report_check(c, name.text, "projected sum, worst row", worst_sum_error(c, actual, expected),
                 POOLED_SUM_TOLERANCE);
}

clift_status clift_compare(clift_comparison *c, clift_error *err)
{
    double *errors = calloc(c->actual->rows, sizeof *errors);
    if (!errors)
        return clift_out_of_memory(err);
    c->passed = true;
    c->largest_error = 0;
    for (int output = 0; output < c->engine->model->info.output_count; output++)
        if (c->expected->outputs[output])
            compare_output(c, output, errors);
    for (int head = 0; head < c->engine->heads->count; head++)
        compare_scores(c, head, errors);
    free(errors);
    return CLIFT_OK;
}

/* The report of shap and of ism. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "tools/report/region_ranking.h"

static const char *const OPTIONAL_DATASETS[] = {"delta", "standard_errors", "hyp_scores_sd"};

typedef struct {
    clift_h5_input *file;
    size_t count; /* of a row's values */
    float *scores, *bases;
} ranking_head;

/* The summed magnitude of the present bases' scores. */
static clift_status measure(void *context, size_t row, double *strength, clift_error *err)
{
    const ranking_head *head = context;
    clift_status status;
    if ((status = clift_h5_input_floats(head->file, "hyp_scores", row, 1, head->scores, err)) ||
        (status = clift_h5_input_floats(head->file, "input_seqs", row, 1, head->bases, err)))
        return status;
    const float *scores = head->scores, *bases = head->bases;
    double sums[4] = {0};
    for (size_t i = 0; i < head->count; i += 4)
        for (int base = 0; base < 4; base++)
            sums[base] += fabsf(scores[i + base] * bases[i + base]);
    *strength = sums[0] + sums[1] + sums[2] + sums[3];
    return CLIFT_OK;
}

static clift_status open_head(const clift_report *report, const char *name, clift_h5_input **file,
                              clift_extent *scores, clift_error *err)
{
    clift_extent bases;
    clift_status status;
    if ((status = clift_h5_input_open_in(report->folder, name, file, err)) ||
        (status = clift_h5_input_extent(*file, "hyp_scores", scores, err)) ||
        (status = clift_h5_input_extent(*file, "input_seqs", &bases, err)))
        return status;
    if (scores->rank != 2 || scores->shape[1] != 4 || !scores->row_values || bases.rank != 2 ||
        memcmp(bases.shape, scores->shape, sizeof bases.shape) != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s/%s: hyp_scores and input_seqs are not both (rows, positions, 4)",
                          report->folder, name);
    return CLIFT_OK;
}

static clift_status choose(const clift_report *report, const char *name, clift_error *err)
{
    ranking_head head = {0};
    clift_extent extent;
    clift_status status = open_head(report, name, &head.file, &extent, err);
    if (!status && !(head.scores = calloc(extent.row_values, 2 * sizeof(float))))
        status = clift_out_of_memory(err);
    if (!status) {
        head.count = extent.row_values;
        head.bases = head.scores + head.count;
        status =
            clift_choose_windows(report, head.file, (clift_region_ranking){measure, &head}, err);
    }
    free(head.scores);
    clift_h5_input_close(head.file);
    return status;
}

static clift_status put_head(json_t *head, clift_h5_input *file, size_t row, clift_error *err)
{
    clift_status status;
    if (!(status = clift_put_start(head, file, row, err)) &&
        !(status = clift_put_bases(head, "bases", file, "input_seqs", row, err)))
        status = clift_put_row(head, "hyp_scores", file, "hyp_scores", row, err);
    for (size_t i = 0; !status && i < CLIFT_COUNT(OPTIONAL_DATASETS); i++)
        if (clift_h5_input_holds(file, OPTIONAL_DATASETS[i]))
            status =
                clift_put_row(head, OPTIONAL_DATASETS[i], file, OPTIONAL_DATASETS[i], row, err);
    return status;
}

static clift_status add_head(const clift_report *report, const char *name, const char *suffix,
                             clift_error *err)
{
    const json_t *items = json_object_get(report->content, "items");
    clift_h5_input *file;
    clift_extent extent;
    clift_status status = open_head(report, name, &file, &extent, err);
    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i), *head;
        if (!(status = clift_add_head(item, name, suffix, &head, err)))
            status = put_head(head, file, clift_json_count(item, "row"), err);
    }
    clift_h5_input_close(file);
    return status;
}

static clift_status add_predictions(const clift_report *report, clift_error *err)
{
    const json_t *items = json_object_get(report->content, "items");
    clift_h5_input *file;
    clift_status status = clift_h5_input_open_in(report->folder, "predicted.h5", &file, err);
    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        status = clift_put_prediction(item, file, clift_json_count(item, "row"), err);
    }
    clift_h5_input_close(file);
    return status;
}

static clift_status find_ranking_head(const clift_report *report, const char *suffix,
                                      const char **name, clift_error *err)
{
    const char *head = report->options->rank_by;
    for (size_t i = 0; (*name = clift_report_file(report, suffix, i)); i++) {
        const size_t length = strlen(*name) - strlen(suffix);
        if (!head || (strlen(head) == length && !strncmp(head, *name, length)))
            return clift_put(report->content, "rankedBy", json_stringn(*name, length), err);
    }
    return clift_fail(err, CLIFT_EINVAL, "the run in %s has no %s%s to rank by", report->folder,
                      head ? head : "*", suffix);
}

clift_status clift_gather_scores(const clift_report *report, clift_error *err)
{
    const char *suffix = clift_report_file(report, "_ism.h5", 0) ? "_ism.h5" : "_scores.h5", *name;
    clift_status status;

    if (!(status = find_ranking_head(report, suffix, &name, err)))
        status = choose(report, name, err);
    for (size_t i = 0; !status && (name = clift_report_file(report, suffix, i)); i++)
        status = add_head(report, name, suffix, err);
    if (!status && clift_report_lists(report, "predicted.h5"))
        status = add_predictions(report, err);
    return status;
}

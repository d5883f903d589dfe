/* The report of eval: metrics.json as it is, and the most confident mistakes. */
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "tools/report/content.h"

/* Images are ranked by the first of these that the table has. */
static const struct {
    const char *confidence, *prediction, *label;
} CLASSIFIERS[] = {
    {"probability", "prediction", "label"},
    {"linear_probability", "linear_prediction", "train_label"},
    {"knn_vote_share", "knn_prediction", "train_label"},
};

typedef struct {
    int name, confidence, prediction, label; /* the last three are -1 without any classifier */
} columns;

static clift_status find_columns(const clift_report *report, const clift_text_table *table,
                                 columns *at, clift_error *err)
{
    const char *rank_by = report->options->rank_by;
    clift_error absent;
    *at = (columns){-1, -1, -1, -1};
    clift_status status = clift_text_table_column(table, "name", &at->name, err);
    for (size_t j = 0; !status && j < CLIFT_COUNT(CLASSIFIERS); j++) {
        if ((rank_by && strcmp(rank_by, CLASSIFIERS[j].confidence) != 0) ||
            clift_text_table_column(table, CLASSIFIERS[j].confidence, &at->confidence, &absent))
            continue;
        if ((status =
                 clift_text_table_column(table, CLASSIFIERS[j].prediction, &at->prediction, err)) ||
            (status = clift_text_table_column(table, CLASSIFIERS[j].label, &at->label, err)))
            return status;
        return clift_put(report->content, "rankedBy", json_string(CLASSIFIERS[j].confidence), err);
    }
    if (!status && rank_by)
        return clift_fail(err, CLIFT_EINVAL,
                          "images are ranked by probability, linear_probability or knn_vote_share, "
                          "where predictions.tsv has it, and not by %s",
                          rank_by);
    return status;
}

/* Mistakes come first, and then the rest; each by falling confidence, which is at most 1. */
static double strength_of(const char *const *cells, columns at)
{
    if (at.confidence < 0)
        return 0;
    const bool wrong = *cells[at.label] && strcmp(cells[at.label], cells[at.prediction]) != 0;
    return clift_cell_number(cells[at.confidence]) + wrong;
}

static clift_status choose_images(const clift_report *report, clift_text_table *table,
                                  clift_error *err)
{
    clift_text_row line;
    const char *const *cells = line.fields;
    columns at;
    clift_status status = find_columns(report, table, &at, err);
    for (size_t row = 0;
         !status && !(status = clift_text_table_next(table, &line, err)) && line.count; row++) {
        const clift_candidate image = {.row = row, .name = cells[at.name]};
        json_t *item = NULL;
        if (clift_selection_wants(report->selection, &image))
            status = clift_selection_offer(report->selection, &image, strength_of(cells, at), &item,
                                           err);
        if (item)
            status = clift_put_cells(item, table, &line, err);
    }
    return status ? status : clift_selection_finish(report->selection, report->content, err);
}

clift_status clift_gather_evaluation(const clift_report *report, clift_error *err)
{
    json_t *metrics;
    clift_status status = clift_record_load(report->folder, "metrics.json", &metrics, err);
    if (status)
        return status;
    if (!json_object_size(metrics)) {
        json_decref(metrics);
        return clift_fail(err, CLIFT_EFORMAT, "%s/metrics.json is missing or damaged",
                          report->folder);
    }
    clift_text_table *table = NULL;
    if (!(status = clift_put(report->content, "metrics", metrics, err)) &&
        !(status = clift_text_table_open_result(report->folder, "predictions.tsv", &table, err)))
        status = choose_images(report, table, err);
    clift_text_table_close(table);
    return status;
}

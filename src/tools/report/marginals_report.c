/* The report of marginalize: the strongest rows of marginals.tsv, and a pair's spacing. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "tools/report/content.h"

typedef struct {
    int motif, change, head;
} columns;

static clift_status choose_motifs(const clift_report *report, clift_text_table *table,
                                  clift_error *err)
{
    const char *head = report->options->rank_by;
    clift_text_row line;
    columns at;
    clift_status status;

    if ((status = clift_text_table_column(table, "motif", &at.motif, err)) ||
        (status = clift_text_table_column(table, "mean_change", &at.change, err)) ||
        (status = clift_text_table_column(table, "head", &at.head, err)))
        return status;
    for (size_t row = 0;
         !status && !(status = clift_text_table_next(table, &line, err)) && line.count; row++) {
        const clift_candidate motif = {.row = row, .name = line.fields[at.motif]};
        json_t *item = NULL;
        if ((!head || strcmp(head, line.fields[at.head]) == 0) &&
            clift_selection_wants(report->selection, &motif))
            status =
                clift_selection_offer(report->selection, &motif,
                                      fabs(clift_cell_number(line.fields[at.change])), &item, err);
        if (item)
            status = clift_put_cells(item, table, &line, err);
    }
    return status ? status : clift_selection_finish(report->selection, report->content, err);
}

static clift_status copy_spacing(const clift_report *report, clift_text_table *table,
                                 const char *head, clift_error *err)
{
    json_t *rows = json_array();
    clift_text_row line;
    int column;
    clift_status status;

    if ((status = clift_put(report->content, "spacing", rows, err)) ||
        (status = clift_text_table_column(table, "head", &column, err)))
        return status;
    while (!status && !(status = clift_text_table_next(table, &line, err)) && line.count) {
        if (strcmp(head, line.fields[column]) != 0)
            continue;
        json_t *row = json_object();
        status = json_array_append_new(rows, row) ? clift_out_of_memory(err)
                                                  : clift_put_cells(row, table, &line, err);
    }
    return status;
}

/* The one that `rank_by` names, or else the first. Null if there is no such head. */
static const char *choose_head(const clift_report *report)
{
    const json_t *heads = clift_report_setting(report, "heads");
    const char *wanted = report->options->rank_by;

    for (size_t i = 0; i < json_array_size(heads); i++) {
        const char *name = json_string_value(json_array_get(heads, i));
        if (name && (!wanted || strcmp(name, wanted) == 0))
            return name;
    }
    return NULL;
}

clift_status clift_gather_marginals(const clift_report *report, clift_error *err)
{
    const char *head = choose_head(report);
    clift_text_table *motifs = NULL, *spacing = NULL;
    clift_status status;

    if (!head)
        return clift_fail(err, CLIFT_EINVAL, "`rank_by` takes a head of %s/marginals.tsv, not %s",
                          report->folder, report->options->rank_by ? report->options->rank_by : "");
    if (!(status = clift_text_table_open_result(report->folder, "marginals.tsv", &motifs, err)))
        status = choose_motifs(report, motifs, err);
    if (!status && clift_record_lists(report->run, "spacing.tsv") &&
        !(status = clift_text_table_open_result(report->folder, "spacing.tsv", &spacing, err)))
        status = copy_spacing(report, spacing, head, err);
    clift_text_table_close(spacing);
    clift_text_table_close(motifs);
    return status;
}

/* The report of variants. */
#include <math.h>
#include <stdlib.h>

#include "tools/report/head_content.h"
#include "tools/report/study.h"
#include "tools/report/variant_table.h"
#include "tools/report/variants.h"

#define PREDICTIONS "variant_predictions.h5"
#define SCORES_SUFFIX "_variant_scores.h5"

enum {
    MOST_POINTS = 3000, /* in the scatter plot of all variants */
    LANE_REACH = 250    /* how many bases a study shows on either side of a variant */
};

typedef struct {
    clift_variant_table table;
    size_t jsd; /* its column */
    size_t stride;
    json_t *points;
} variant_scan;

static clift_status add_point(const variant_scan *s, clift_error *err)
{
    if (s->table.row % s->stride)
        return CLIFT_OK;
    const double logfc = clift_cell_number(s->table.scores.cells[s->table.scores.logfc]);
    const double jsd = clift_cell_number(s->table.scores.cells[s->jsd]);
    if (isfinite(logfc + jsd) && json_array_append_new(s->points, json_pack("[ff]", logfc, jsd)))
        return clift_out_of_memory(err);
    return CLIFT_OK;
}

static clift_status consider(const variant_scan *s, clift_error *err)
{
    clift_variant_rank rank;
    clift_status status;
    json_t *item;

    if ((status = clift_variant_table_rank(&s->table, &rank, err)) ||
        (status = add_point(s, err)) ||
        (status = clift_variant_table_offer(&s->table, rank, &item, err)) || !item)
        return status;
    return clift_variant_table_put_cells(&s->table, false, item, err);
}

static clift_status open_scan(variant_scan *s, const clift_report *report, clift_error *err)
{
    /* Without a profile there is one score for every model, and no plot. */
    const bool has_profile = clift_variants_have_profile(report);
    const char *rank_by = report->options->rank_by ? report->options->rank_by
                          : has_profile            ? "abs_logfc"
                                                   : "largest_change";
    clift_status status;

    s->stride =
        (size_t)json_integer_value(clift_report_setting(report, "variants")) / MOST_POINTS + 1;
    if ((status = clift_put(report->content, "points", s->points = json_array(), err)) ||
        (status = clift_put(report->content, "rankedBy", clift_json_text(rank_by), err)) ||
        (status = clift_variant_table_open(&s->table, report, CLIFT_VARIANT_SCORES, err)))
        return status;
    s->jsd = clift_score_table_column(&s->table.scores, "jsd");
    return clift_variant_table_rank_by(&s->table, rank_by, err);
}

static clift_status choose(const clift_report *report, clift_error *err)
{
    variant_scan s = {0};
    clift_status status = open_scan(&s, report, err);

    while (!status && !(status = clift_variant_table_next(&s.table, err)) && s.table.scores.has_row)
        status = consider(&s, err);
    clift_score_table_close(&s.table.scores);
    return status ? status : clift_selection_finish(report->selection, report->content, err);
}

/* Of a dataset that runs along the window. */
static clift_status put_window(json_t *object, const char *key, clift_item_source source,
                               const char *dataset, clift_encoder *encode, clift_error *err)
{
    clift_numbers read = {0};
    clift_status status =
        clift_read_numbers(source.file, dataset, clift_json_count(source.item, "row"), &read, err);

    if (!status && source.report->is_lane)
        clift_keep_middle(&read, LANE_REACH);
    if (!status)
        status = clift_put(object, key, encode(&read), err);
    free(read.values);
    return status;
}

static clift_status put_profiles(json_t *item, clift_item_source source, clift_error *err)
{
    const clift_status status =
        put_window(item, "profile1", source, "allele1_profile", clift_as_floats, err);
    return status ? status
                  : put_window(item, "profile2", source, "allele2_profile", clift_as_floats, err);
}

static clift_status put_scores(json_t *head, clift_item_source source, clift_error *err)
{
    clift_status status;
    if ((status = clift_put_strength(head, source, "difference", NULL, err)) ||
        (status = put_window(head, "bases1", source, "allele1_seqs", clift_as_letters, err)) ||
        (status = put_window(head, "bases2", source, "allele2_seqs", clift_as_letters, err)) ||
        (status =
             put_window(head, "scores1", source, "allele1_hyp_scores", clift_as_floats, err)) ||
        (status =
             put_window(head, "scores2", source, "allele2_hyp_scores", clift_as_floats, err)) ||
        source.report->is_lane)
        return status;
    return put_window(head, "difference", source, "difference", clift_as_floats, err);
}

static clift_status add_differences(const clift_report *report, clift_error *err)
{
    clift_h5_input *file;
    json_t *classes;
    clift_status status;

    if (!(status = clift_h5_input_open_in(report->folder, PREDICTIONS, &file, err)) &&
        !(status = clift_put_class_names(report, file, &classes, err)))
        status = clift_add_output_heads(report, file, "/difference", err);
    clift_h5_input_close(file);
    return status;
}

static clift_status add_results(const clift_report *report, clift_error *err)
{
    const clift_head_files files = {
        .suffix = SCORES_SUFFIX,
        .names = json_object_get(clift_report_setting(report, "shap"), "heads"),
        .copy = put_scores};
    const clift_status status = clift_add_scored_heads(report, &files, err);

    if (status || !clift_record_lists(report->run, PREDICTIONS))
        return status;
    return clift_variants_have_profile(report)
               ? clift_fill_items(report, PREDICTIONS, NULL, put_profiles, err)
               : add_differences(report, err);
}

/* Gives the item what its explained twin has, but keeps its own row and cells: p-values and false
 * discovery rates hold only among all the variants. */
static clift_status take_explanation(json_t *item, json_t *twin, clift_error *err)
{
    if (!json_object_get(twin, "row"))
        return CLIFT_OK;
    if (json_object_update_missing(json_object_get(item, "cells"), json_object_get(twin, "cells")))
        return clift_out_of_memory(err);
    json_object_del(twin, "row");
    json_object_del(twin, "cells");
    return json_object_update(item, twin) ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_add_explanations(const clift_report *report, clift_path folder, clift_error *err)
{
    const json_t *items = clift_report_items(report);
    json_t *twins = json_array();
    clift_inner_report explained;

    for (size_t i = 0; i < json_array_size(items); i++)
        twins = clift_json_append(
            twins, json_pack("{sO}", "cells", json_object_get(json_array_get(items, i), "cells")));
    json_t *content = json_pack("{so}", "items", json_copy(twins));
    clift_status status = clift_inner_report_open(&explained, report, folder, content, err);

    if (!status && !content)
        status = clift_out_of_memory(err);
    if (!status && !(status = clift_find_variants(&explained.report, err)))
        status = add_results(&explained.report, err);
    for (size_t i = 0; !status && i < json_array_size(items); i++)
        status = take_explanation(json_array_get(items, i), json_array_get(twins, i), err);
    if (!status && json_object_update_missing(report->content, content))
        status = clift_out_of_memory(err);
    clift_inner_report_close(&explained);
    json_decref(content);
    json_decref(twins);
    return status;
}

clift_status clift_fill_variants(const clift_report *report, clift_error *err)
{
    const clift_status status = add_results(report, err);
    return status || !json_object_get(report->run, CLIFT_EXPLAINED)
               ? status
               : clift_add_explanations(report, clift_path_in(report->folder, CLIFT_EXPLAINED),
                                        err);
}

clift_status clift_gather_variants(const clift_report *report, clift_error *err)
{
    const clift_status status = choose(report, err);
    return status ? status : clift_fill_variants(report, err);
}

#include "tools/report/variant_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"

enum { CHR, POS, ALLELE1, ALLELE2, VARIANT_ID }; /* of clift_variant_labels */

static const char *label_of(const clift_variant_table *table, int label)
{
    return clift_score_table_label(&table->scores, label);
}

clift_status clift_variant_table_open(clift_variant_table *table, const clift_report *report,
                                      const char *name, clift_error *err)
{
    *table = (clift_variant_table){report, name, .row = SIZE_MAX};
    return clift_score_table_open(&table->scores, report->folder, name, err);
}

clift_status clift_variant_table_next(clift_variant_table *table, clift_error *err)
{
    const clift_report *report = table->report;
    const size_t rows = json_integer_value(clift_report_setting(report, "variants"));
    const size_t row = ++table->row;
    const clift_status status = clift_score_table_next(&table->scores, err);

    return status || !table->scores.has_row
               ? status
               : clift_log_progress(&report->options->observer, "ranking", row,
                                    CLIFT_MAX(rows, row + 1), err);
}

bool clift_variants_have_profile(const clift_report *report)
{
    return !clift_report_setting(report, "outputs");
}

/* The length of the score's name in that of its p-value or false discovery rate; otherwise 0. */
static int tested_score(const char *column)
{
    const char *ending = strrchr(column, '.');
    return ending && (!strcmp(ending, ".pval") || !strcmp(ending, ".fdr")) ? (int)(ending - column)
                                                                           : 0;
}

/* Variants more extreme than the whole null share one p-value, so their score breaks ties. */
clift_status clift_variant_table_rank_by(clift_variant_table *table, const char *column,
                                         clift_error *err)
{
    const clift_score_table *scores = &table->scores;
    const int length = tested_score(column);
    const size_t tested =
        clift_score_table_column(scores, clift_named("%.*s", length, column).text);

    table->rank_column = clift_score_table_column(scores, column);
    table->ranks_by_p_value = length > 0;
    table->tie_break_column = length && tested < scores->columns
                                  ? tested
                                  : CLIFT_MIN(scores->logfc, scores->largest_change);
    return table->rank_column < scores->columns
               ? CLIFT_OK
               : clift_fail(err, CLIFT_EFORMAT, "%s/%s has no column %s", table->report->folder,
                            table->name, column);
}

/* A lone dash is an allele. */
static bool is_undefined(const char *cell)
{
    const char *magnitude = cell + (*cell == '-');
    return strcmp(cell, "-") != 0 &&
           (clift_is_missing_value(magnitude) || !strcmp(magnitude, "inf"));
}

clift_status clift_variant_table_rank(const clift_variant_table *table, clift_variant_rank *rank,
                                      clift_error *err)
{
    const char *cell = table->scores.cells[table->rank_column];
    const double value = clift_cell_number(cell);

    if (isnan(value) && !is_undefined(cell))
        return clift_fail(err, CLIFT_EINVAL,
                          "cannot rank variants by that column: row %zu has \"%s\", not a number",
                          table->row, cell);
    *rank =
        (clift_variant_rank){value, table->ranks_by_p_value ? -log10(value) : fabs(value),
                             fabs(clift_cell_number(table->scores.cells[table->tie_break_column]))};
    return CLIFT_OK;
}

clift_status clift_variant_table_offer(const clift_variant_table *table, clift_variant_rank rank,
                                       json_t **item, clift_error *err)
{
    clift_selection *selection = table->report->selection;
    int64_t position;

    *item = NULL;
    if (!clift_parse_whole(label_of(table, POS), &position))
        return clift_fail(err, CLIFT_EFORMAT, "%s/%s: row %zu has no position",
                          table->report->folder, table->name, table->row);
    const clift_candidate variant = {
        .row = table->row,
        .name = label_of(table, VARIANT_ID),
        .chrom = label_of(table, CHR),
        .start = position - 1,
        .end = position - 1 + (int64_t)strlen(label_of(table, ALLELE1)),
        .tie_break = rank.tie_break,
    };
    return clift_selection_wants(selection, &variant)
               ? clift_selection_offer(selection, &variant, rank.strength, item, err)
               : CLIFT_OK;
}

clift_status clift_variant_table_put_cells(const clift_variant_table *table, bool only_labels,
                                           json_t *item, clift_error *err)
{
    const clift_score_table *scores = &table->scores;
    json_t *cells = json_object();
    clift_status status = clift_put(item, "cells", cells, err);

    for (size_t i = 0; !status && i < (only_labels ? CLIFT_VARIANT_LABELS : scores->columns); i++)
        if (!json_object_get(cells, scores->headings[i]))
            status = clift_put(cells, scores->headings[i], clift_json_text(scores->cells[i]), err);
    return status;
}

static const char *item_cell(const json_t *item, int label)
{
    return clift_json_member_text(json_object_get(item, "cells"), clift_variant_labels[label]);
}

static bool has_labels(const clift_variant_table *table, const json_t *item)
{
    for (int label = 0; label < CLIFT_VARIANT_LABELS; label++)
        if (strcmp(label_of(table, label), item_cell(item, label)) != 0)
            return false;
    return true;
}

static clift_status match_row(const clift_variant_table *table, json_t *sought, clift_error *err)
{
    clift_status status = CLIFT_OK;

    for (size_t i = json_array_size(sought); !status && i-- > 0;) {
        json_t *item = json_array_get(sought, i), *repeats = json_object_get(item, "repeats");
        if (!has_labels(table, item))
            continue;
        if (json_integer_value(repeats) > 0)
            json_integer_set(repeats, json_integer_value(repeats) - 1);
        else if (!(status = clift_put(item, "row", json_integer((json_int_t)table->row), err)) &&
                 !(status = clift_variant_table_put_cells(table, false, item, err)))
            json_array_remove(sought, i);
    }
    return status;
}

clift_status clift_find_variants(const clift_report *report, clift_error *err)
{
    json_t *items = clift_report_items(report), *by_position = json_object();
    clift_variant_table table;
    clift_status status = clift_variant_table_open(&table, report, CLIFT_VARIANT_SCORES, err);

    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        status = clift_append(by_position, item_cell(item, POS), json_incref(item), err);
    }
    while (!status && !(status = clift_variant_table_next(&table, err)) && table.scores.has_row)
        status = match_row(&table, json_object_get(by_position, label_of(&table, POS)), err);
    for (size_t i = json_array_size(items); i-- > 0;)
        if (!json_object_get(json_array_get(items, i), "row"))
            json_array_remove(items, i);
    json_decref(by_position);
    clift_score_table_close(&table.scores);
    return status;
}

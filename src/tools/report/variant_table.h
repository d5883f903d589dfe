/* Ranking and finding the rows of a table of variants. */
#ifndef CLIFT_TOOLS_REPORT_VARIANT_TABLE_H
#define CLIFT_TOOLS_REPORT_VARIANT_TABLE_H

#include "store/score_table.h"
#include "tools/report/content.h"

typedef struct {
    const clift_report *report;
    const char *name;
    clift_score_table scores;
    size_t row; /* that was read last */
    size_t rank_column, tie_break_column;
    bool ranks_by_p_value;
} clift_variant_table;

typedef struct {
    double value; /* of the ranking column */
    double strength, tie_break;
} clift_variant_rank;

/** Close the table's `scores`, even on failure. */
CLIFT_NODISCARD clift_status clift_variant_table_open(clift_variant_table *table,
                                                      const clift_report *report, const char *name,
                                                      clift_error *err);
CLIFT_NODISCARD clift_status clift_variant_table_next(clift_variant_table *table, clift_error *err);

/** Whether the run's model has a profile, and so counts, logfc and jsd. */
bool clift_variants_have_profile(const clift_report *report);

/** Fails only if there is no such column. */
CLIFT_NODISCARD clift_status clift_variant_table_rank_by(clift_variant_table *table,
                                                         const char *column, clift_error *err);
/** Ranks the current row: by magnitude, or from the smallest p-value or false discovery rate. */
CLIFT_NODISCARD clift_status clift_variant_table_rank(const clift_variant_table *table,
                                                      clift_variant_rank *rank, clift_error *err);

/** Offers the current row to the report's selection.
 *  @param item null if it is not chosen. */
CLIFT_NODISCARD clift_status clift_variant_table_offer(const clift_variant_table *table,
                                                       clift_variant_rank rank, json_t **item,
                                                       clift_error *err);

/** Sets the item's `cells` to the current row's, or to only those that identify its variant. */
CLIFT_NODISCARD clift_status clift_variant_table_put_cells(const clift_variant_table *table,
                                                           bool only_labels, json_t *item,
                                                           clift_error *err);

/** Finds the report's items in its run's scores, by the labels in their `cells`, after passing over
 *  as many such rows as an item has `repeats`. Each gets its `row` and all its `cells`, or leaves
 *  the list. */
CLIFT_NODISCARD clift_status clift_find_variants(const clift_report *report, clift_error *err);

#endif

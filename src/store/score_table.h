/* Reading a finished table of variant scores, however many columns it has. */
#ifndef CLIFT_STORE_SCORE_TABLE_H
#define CLIFT_STORE_SCORE_TABLE_H

#include "base/text_table.h"

#define CLIFT_VARIANT_SCORES "variant_scores.tsv"
/** A study's tables: every model's rows, and a column for each model. */
#define CLIFT_BY_MODEL "variant_scores.by_model.tsv"
#define CLIFT_MATRIX "logfc.tsv"

/** The columns that identify a variant: chr, pos, allele1, allele2 and variant_id. */
enum { CLIFT_VARIANT_LABELS = 5 };
extern const char *const clift_variant_labels[CLIFT_VARIANT_LABELS];

/** Starts as {0}. */
typedef struct {
    size_t columns;
    const char **headings;
    const char **cells; /* of the present row */
    bool has_row;       /* false at the end */

    clift_text_table *table;
    int labels[CLIFT_VARIANT_LABELS];
    size_t logfc, abs_logfc, largest_change; /* each is `columns` if the table lacks it */
} clift_score_table;

/** Close the table even on failure. */
CLIFT_NODISCARD clift_status clift_score_table_open(clift_score_table *table, const char *folder,
                                                    const char *name, clift_error *err);
void clift_score_table_close(clift_score_table *table);

CLIFT_NODISCARD clift_status clift_score_table_next(clift_score_table *table, clift_error *err);

static inline const char *clift_score_table_label(const clift_score_table *table, int label)
{
    return table->cells[table->labels[label]];
}

/** The first column with that heading, or `columns`, whose cell is NA. */
size_t clift_score_table_column(const clift_score_table *table, const char *heading);

/** Of the row's labels. */
uint64_t clift_score_table_hash(const clift_score_table *table);

/** The row's logfc or abs_logfc; for a model without a profile, its largest_change. */
double clift_score_table_effect(const clift_score_table *table, bool abs_logfc);

#endif

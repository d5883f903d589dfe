/* The columns of a file of variants that the user wants copied to the results. */
#ifndef CLIFT_GENOME_VARIANT_KEPT_H
#define CLIFT_GENOME_VARIANT_KEPT_H

#include <stdio.h>

#include "genome/variant_columns.h"

typedef struct {
    int count;
    int at[CLIFT_TEXT_COLUMNS];
    char headings[CLIFT_TEXT_COLUMNS][CLIFT_HEADING_SIZE];
    int table_columns; /* how many the table has, if all are wanted; else 0 */
} clift_kept_columns;

/** @param list headings or numbers from 1, with commas between them; or "all", for every column
 *  that the results do not have anyway. Null for none.
 *  @param row the first of data. */
CLIFT_NODISCARD clift_status clift_kept_columns_choose(const char *list,
                                                       const clift_text_row *header,
                                                       const clift_text_row *row,
                                                       const clift_variant_layout *layout,
                                                       clift_kept_columns *kept, clift_error *err);

/** Writes the row's cells, each after a tab. */
CLIFT_NODISCARD clift_status clift_kept_columns_write(const clift_kept_columns *kept,
                                                      const clift_text_row *row, FILE *file,
                                                      clift_error *err);

#endif

/* Reading the tables that clift wrote: a header, tabs, and text as clift_write_text_cell guards it.
 * Errors name the file. */
#ifndef CLIFT_TOOLS_REPORT_TSV_H
#define CLIFT_TOOLS_REPORT_TSV_H

#include <jansson.h>

#include "clift.h"

typedef struct clift_tsv clift_tsv;

CLIFT_NODISCARD clift_status clift_tsv_open(const char *folder, const char *name, clift_tsv **out,
                                            clift_error *err);
void clift_tsv_close(clift_tsv *table);

/** The place of a column, or -1. */
int clift_tsv_column(const clift_tsv *table, const char *name);
/** The same for one that must be there. */
CLIFT_NODISCARD clift_status clift_tsv_require(const clift_tsv *table, const char *name,
                                               int *column, clift_error *err);

/** @param cells one for each column, which last until the next call; null at the end. */
CLIFT_NODISCARD clift_status clift_tsv_next(clift_tsv *table, const char *const **cells,
                                            clift_error *err);

/** The row last read, as an object of texts by column. Null if memory runs out. */
json_t *clift_tsv_row(const clift_tsv *table);

/** NaN unless the whole cell is a number. */
double clift_tsv_number(const char *cell);

#endif

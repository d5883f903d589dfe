/* Rows of a text table, however it was saved. Columns are parted by tabs; on a line without one,
 * by commas, semicolons or runs of spaces. Fields may be in double quotes. Blank, comment, track
 * and browser lines are passed over. Callers add the path to an error. */
#ifndef CLIFT_BASE_TEXT_TABLE_H
#define CLIFT_BASE_TEXT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "clift.h"

enum { CLIFT_TEXT_COLUMNS = 64 }; /* later ones are ignored */

typedef struct clift_text_table clift_text_table;

typedef struct {
    int64_t line;     /* from 1 */
    const char *text; /* the line as written */
    int count;        /* up to the last field that is not empty; 0 at the end of the file */
    const char *fields[CLIFT_TEXT_COLUMNS]; /* unquoted and trimmed; "" from `count` on */
} clift_text_row;

CLIFT_NODISCARD clift_status clift_text_table_open(const char *path, clift_text_table **out,
                                                   clift_error *err);
void clift_text_table_close(clift_text_table *table);

/** The row's text lasts until the next call. */
CLIFT_NODISCARD clift_status clift_text_table_next(clift_text_table *table, clift_text_row *row,
                                                   clift_error *err);

/** Gives the fields of the last comment between the row just read and the one before, which is
 * where VCF and others name their columns. Call it once for a row. @return false if there is none.
 */
bool clift_text_table_heading(clift_text_table *table, clift_text_row *heading);

/** Whether the whole text is a finite decimal number. */
bool clift_parse_number(const char *text, double *value);
/** Whether it is also a whole one, however written: 36167, 36167.0 or 1e+05. */
bool clift_parse_whole(const char *text, int64_t *value);

/** The whole number in a column (from 0), or an error that names the column and its content. */
CLIFT_NODISCARD clift_status clift_text_row_whole(const clift_text_row *row, int column,
                                                  int64_t *value, clift_error *err);

#endif

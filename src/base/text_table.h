/* The one reader of text tables.
 *
 * A user's table may have been saved by anything. Columns are separated by tabs; on a line without
 * one, by commas, semicolons or runs of spaces. Fields may be in double quotes. Blank, comment,
 * track and browser lines are skipped. Text that clift guarded against spreadsheets reads as it
 * was. Callers add the path to an error.
 *
 * A result table, which clift wrote, has a header, tabs, and cells from clift_write_text_cell. No
 * line is skipped, no field is trimmed, and errors name the file. */
#ifndef CLIFT_BASE_TEXT_TABLE_H
#define CLIFT_BASE_TEXT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "clift/observer.h"

/* Of a user's table, and of a result table. For later ones, see clift_text_row_continue. */
enum { CLIFT_TEXT_COLUMNS = 64, CLIFT_RESULT_COLUMNS = 256 };

typedef struct clift_text_table clift_text_table;

typedef struct {
    int64_t line;     /* from 1 */
    const char *text; /* the line as written */
    int count;        /* 0 at the end; a user's trailing empty fields do not count */
    char *comment;    /* the last since the previous row, or null */
    const char *fields[CLIFT_RESULT_COLUMNS]; /* unquoted; a user's unused ones are "" */
    char *rest;                               /* after these columns; null at a result row's end */
    char separator;                           /* 0 in a result table */
} clift_text_row;

CLIFT_NODISCARD clift_status clift_text_table_open(const char *path, clift_text_table **out,
                                                   clift_error *err);
/** Also reads the header. Start `*out` as null, and close it even on failure. */
CLIFT_NODISCARD clift_status clift_text_table_open_result(const char *folder, const char *name,
                                                          clift_text_table **out, clift_error *err);
void clift_text_table_close(clift_text_table *table);

/** As clift_lines_watch. */
void clift_text_table_watch(clift_text_table *table, const clift_observer *observer,
                            const char *activity);

/** The row's text lasts until the next call. */
CLIFT_NODISCARD clift_status clift_text_table_next(clift_text_table *table, clift_text_row *row,
                                                   clift_error *err);

/** Replaces the fields of a row with its next columns. The earlier ones stay valid. A copy of a
 *  result table's header may be continued once. */
CLIFT_NODISCARD clift_status clift_text_row_continue(clift_text_row *row, clift_error *err);

/** Before the first row of a user's table: keeps a temporary copy of what is read, so that even a
 *  pipe can be rewound. */
CLIFT_NODISCARD clift_status clift_text_table_keep(clift_text_table *table, clift_error *err);
/** @param at_blanks whether any run of spaces and tabs separates columns from now on. */
CLIFT_NODISCARD clift_status clift_text_table_rewind(clift_text_table *table, bool at_blanks,
                                                     clift_error *err);
/** The fields of the last row, if it were split that way; none if it cannot be. */
CLIFT_NODISCARD clift_status clift_text_table_split_at_blanks(clift_text_table *table,
                                                              clift_text_row *row,
                                                              clift_error *err);

typedef clift_status clift_row_visitor(const clift_text_row *row, void *context, clift_error *err);
/** Visits each row of a user's table. The visitor's errors get the line number. */
CLIFT_NODISCARD clift_status clift_text_table_read(const char *path, clift_row_visitor *visit,
                                                   void *context, clift_error *err);

/** The same for a table that may be large. */
CLIFT_NODISCARD clift_status clift_text_table_read_watched(const char *path,
                                                           const clift_observer *observer,
                                                           const char *activity,
                                                           clift_row_visitor *visit, void *context,
                                                           clift_error *err);

/** Splits the row's comment in place, so call it once. That is where VCF and others name their
 * columns. @return false if there is none. */
bool clift_text_row_heading(const clift_text_row *row, clift_text_row *heading);

/** Cuts the next field of a user's line out of the text at `*cursor`, in place. Null if a quote is
 *  left open. */
const char *clift_text_cut_field(char **cursor, char separator);

/** Of a result table. */
const clift_text_row *clift_text_table_header(const clift_text_table *table);
/** Finds a result table's column by name. If there is none, it fails and gives -1. */
CLIFT_NODISCARD clift_status clift_text_table_column(const clift_text_table *table,
                                                     const char *name, int *column,
                                                     clift_error *err);

/** Whether the whole text is a finite decimal number. */
bool clift_parse_number(const char *text, double *value);
/** Whether it is also a whole one, such as 36167, 36167.0 or 1e+05. A spreadsheet's 3.62E+04 has
 *  lost digits, and is not. */
bool clift_parse_whole(const char *text, int64_t *value);

/** Whether the text is empty, or NA in any program's spelling. */
bool clift_is_missing_value(const char *text);

/** The whole number in a column (from 0), or an error that names the column and its content. */
CLIFT_NODISCARD clift_status clift_text_row_whole(const clift_text_row *row, int column,
                                                  int64_t *value, clift_error *err);

#endif

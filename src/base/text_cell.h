/* Writing a user's text as one cell of a table. */
#ifndef CLIFT_BASE_TEXT_CELL_H
#define CLIFT_BASE_TEXT_CELL_H

#include <stdbool.h>
#include <stdio.h>

/** Whether a spreadsheet would run it as a formula. */
bool clift_looks_like_formula(const char *text);

/** Null is an empty cell. Text that would break the row is quoted as in CSV, and a formula gets an
 * apostrophe before it. */
void clift_write_text_cell(const char *text, FILE *file);

/** For BED and other formats without quoting: control characters become spaces, and " becomes '. */
void clift_write_plain_cell(const char *text, FILE *file);

#endif

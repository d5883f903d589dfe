/* The one writer of users' text, such as the names of regions, files and classes. In every file
 * that text is valid UTF-8, with ? for a byte that is not, and is never a formula or markup. */
#ifndef CLIFT_BASE_TEXT_CELL_H
#define CLIFT_BASE_TEXT_CELL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For text that a library will write, as in HDF5 and JSON. */

/** In place. @return `text`, which may be null. */
char *clift_make_valid(char *text);
/** The caller frees it. Null if memory runs out. */
char *clift_valid_copy(const char *text);

/** For a log. */
void clift_write_text(const char *text, FILE *file);

/** Null is an empty cell. Text that would break the row is quoted as in CSV, and a formula gets an
 * apostrophe before it. */
void clift_write_text_cell(const char *text, FILE *file);

/** The same for BED and other formats without quoting: control characters become spaces, and "
 * becomes '. */
void clift_write_plain_cell(const char *text, FILE *file);

/** A tab and a cell that may be either: a number stays a number, even if it is negative. */
void clift_write_next_value(const char *text, FILE *file);

/** A tab and the number, in a fraction of fprintf's time. */
void clift_write_next_whole(int64_t number, FILE *file);

/** The content of an element of SVG. */
void clift_write_xml_text(const char *text, FILE *file);

/** A cell as read, without the apostrophe that was put before a formula. */
const char *clift_unguarded_cell(const char *cell);

#endif

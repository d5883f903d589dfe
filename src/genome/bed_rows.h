/* The rows of a BED or narrowPeak file, without its header. Callers add the path to an error. */
#ifndef CLIFT_GENOME_BED_ROWS_H
#define CLIFT_GENOME_BED_ROWS_H

#include "base/text_table.h"

/* narrowPeak's columns, and what BED has in place of the last four. */
enum { CONTIG, START, END, NAME, SCORE, STRAND, SIGNAL, P_VALUE, Q_VALUE, SUMMIT };
enum { THICK_START = SIGNAL, THICK_END, COLOUR, BLOCK_COUNT, BLOCK_SIZES, BLOCK_STARTS };

typedef struct {
    clift_text_table *table;
    char *header;
    char summit_heading[64]; /* what a header calls column 10; "" without one */
    int64_t first_line;      /* of the first region; 0 before it */
    int first_columns;
    int name_column, strand_column; /* BED's, unless the header is that of Fi-NeMo's hits.tsv */
    int first_words; /* its columns if split at blanks; see clift_bed_shows_mixed_blanks */
} clift_bed_rows;

/** Close the rows even on failure. */
CLIFT_NODISCARD clift_status clift_bed_rows_open(clift_bed_rows *rows, const char *path,
                                                 clift_error *err);
void clift_bed_rows_close(clift_bed_rows *rows);

/** As clift_text_table_next. */
CLIFT_NODISCARD clift_status clift_bed_rows_next(clift_bed_rows *rows, clift_text_row *row,
                                                 clift_error *err);
/** As clift_text_table_rewind. */
CLIFT_NODISCARD clift_status clift_bed_rows_rewind(clift_bed_rows *rows, bool at_blanks,
                                                   clift_error *err);

/** BED may be separated by any run of spaces and tabs, but a file that keeps to single tabs may
 * have spaces in its names, and empty columns. So tabs alone separate, until a row makes more sense
 * the other way. Call this for each row in turn, until one does. */
CLIFT_NODISCARD clift_status clift_bed_shows_mixed_blanks(clift_bed_rows *rows,
                                                          const clift_text_row *row, bool *mixed,
                                                          clift_error *err);

bool clift_bed_is_word(const char *field);
bool clift_bed_is_strand(const char *field);
/** Whether it can be a signal, or a p or q value. */
bool clift_bed_is_statistic(const char *field);

#endif

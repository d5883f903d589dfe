#include "genome/bed_rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"

bool clift_bed_is_word(const char *field)
{
    return isalpha((unsigned char)*field) && !clift_is_missing_value(field);
}

bool clift_bed_is_strand(const char *field)
{
    /* The star is Bioconductor's "either". */
    return !strcmp(field, "+") || !strcmp(field, "*") || clift_is_missing_value(field);
}

bool clift_bed_is_statistic(const char *field)
{
    double number;
    return clift_parse_number(field, &number) || strcasecmp(field, "inf") == 0;
}

/* A first row whose coordinates are merely bad must be reported, not taken for a header. */
static bool is_header(const clift_text_row *row)
{
    const char *const *fields = row->fields;
    const bool numbered_by_pandas =
        !strcmp(fields[CONTIG], "0") && !strcmp(fields[START], "1") && !strcmp(fields[END], "2");
    return numbered_by_pandas ||
           (clift_bed_is_word(fields[START]) && clift_bed_is_word(fields[END]) &&
            strcmp(fields[START], fields[END]) != 0);
}

/* @return -1 if no column has that name. */
static int find_column(const clift_text_row *header, const char *name)
{
    for (int column = 0; column <= SUMMIT; column++)
        if (strcasecmp(header->fields[column], name) == 0)
            return column;
    return -1;
}

/* Columns go by position, so a header that puts a coordinate elsewhere describes another format. */
static clift_status check_header(const clift_text_row *header, clift_error *err)
{
    static const char *const NAMES[] = {[START] = "start", [END] = "end", [SUMMIT] = "summit"};
    for (int position = START; position <= SUMMIT; position++) {
        const char *name = NAMES[position];
        const int column = name ? find_column(header, name) : -1;
        if (column >= 0 && !strcasestr(header->fields[position], name))
            return clift_fail(err, CLIFT_EFORMAT,
                              "this is not BED or narrowPeak: the %s is in column %d, not %d; "
                              "reorder the columns, or keep only contig, start and end",
                              name, column + 1, position + 1);
    }
    return CLIFT_OK;
}

static void note_heading(clift_bed_rows *rows, const clift_text_row *header)
{
    snprintf(rows->summit_heading, sizeof rows->summit_heading, "%s", header->fields[SUMMIT]);
}

/* Fi-NeMo's tables begin as BED does, but have the name and the strand further on. */
static void find_finemo_columns(clift_bed_rows *rows, const clift_text_row *header)
{
    if (strcmp(header->fields[NAME], "start_untrimmed") != 0)
        return;
    for (int column = 0; column < header->count; column++)
        if (!strcmp(header->fields[column], "motif_name"))
            rows->name_column = column;
        else if (!strcmp(header->fields[column], "strand"))
            rows->strand_column = column;
}

static clift_status read_header(clift_bed_rows *rows, const clift_text_row *row, clift_error *err)
{
    const clift_status status = check_header(row, err);
    note_heading(rows, row);
    find_finemo_columns(rows, row);
    return status || (rows->header = strdup(row->text)) ? status : clift_out_of_memory(err);
}

/* A comment is taken for a header only if it has one word for each column. It fixes their order
 * only if "chr" and "start" are among them. */
static clift_status read_commented_header(clift_bed_rows *rows, const clift_text_row *row,
                                          clift_error *err)
{
    const bool has_tabs = row->comment && strchr(row->comment, '\t');
    clift_text_row comment;

    if (!clift_text_row_heading(row, &comment) || comment.count != row->count)
        return CLIFT_OK;
    const bool names_columns =
        find_column(&comment, "start") >= 0 &&
        (find_column(&comment, "chr") >= 0 || find_column(&comment, "chrom") >= 0);
    if (names_columns || has_tabs)
        note_heading(rows, &comment);
    return names_columns ? check_header(&comment, err) : CLIFT_OK;
}

clift_status clift_bed_rows_next(clift_bed_rows *rows, clift_text_row *row, clift_error *err)
{
    clift_status status;

    while (!(status = clift_text_table_next(rows->table, row, err)) && row->count) {
        if (rows->header && strcmp(row->text, rows->header) == 0)
            continue; /* of a concatenated file */
        if (rows->first_line)
            break;
        if (!rows->header && is_header(row)) {
            status = read_header(rows, row, err);
        } else {
            rows->first_line = row->line;
            rows->first_columns = row->count;
            status = read_commented_header(rows, row, err);
        }
        if (status)
            return clift_wrap(err, status, "line %" PRId64, row->line);
        if (rows->first_line)
            break;
    }
    return status;
}

/* How many of a row's first 3, 6 or 10 columns are there, and of the right kind. */
static int sound_columns(const clift_text_row *row)
{
    const char *const *fields = row->fields;
    int64_t number;

    if (row->count <= END || !clift_parse_whole(fields[START], &number) ||
        !clift_parse_whole(fields[END], &number))
        return 0;
    if (row->count <= STRAND || !*fields[SCORE] || strchr(fields[SCORE], ' ') ||
        !clift_bed_is_strand(fields[STRAND]))
        return END + 1;
    for (int column = SIGNAL; column <= Q_VALUE; column++)
        if (strchr(fields[column], ' '))
            return STRAND + 1;
    return clift_parse_whole(fields[SUMMIT], &number) ? SUMMIT + 1 : STRAND + 1;
}

clift_status clift_bed_shows_mixed_blanks(clift_bed_rows *rows, const clift_text_row *row,
                                          bool *mixed, clift_error *err)
{
    const bool may_differ =
        strchr(row->text, '\t') && (strchr(row->text, ' ') || strstr(row->text, "\t\t"));
    clift_text_row split;
    const clift_text_row *words = may_differ ? &split : row;
    const clift_status status =
        may_differ ? clift_text_table_split_at_blanks(rows->table, &split, err) : CLIFT_OK;

    *mixed = false;
    if (status)
        return status;
    if (row->line == rows->first_line)
        rows->first_words = words->count;
    const bool evens_out = row->count != rows->first_columns && words->count == rows->first_words;
    if (!may_differ && !evens_out)
        return CLIFT_OK;
    const int sound = sound_columns(words), with_tabs = sound_columns(row);
    /* A name of several words pushes text into the score. */
    const bool has_score = sound <= END + 1 || clift_is_missing_value(words->fields[SCORE]) ||
                           clift_bed_is_statistic(words->fields[SCORE]);
    /* Gaining only a strand is no evidence: "exon 2 +" may well be a name. */
    *mixed = has_score && (sound > SUMMIT ? sound > with_tabs || evens_out : sound && !with_tabs);
    return CLIFT_OK;
}

clift_status clift_bed_rows_open(clift_bed_rows *rows, const char *path, clift_error *err)
{
    *rows = (clift_bed_rows){.name_column = NAME, .strand_column = STRAND};
    const clift_status status = clift_text_table_open(path, &rows->table, err);
    return status ? status : clift_text_table_keep(rows->table, err);
}

clift_status clift_bed_rows_rewind(clift_bed_rows *rows, bool at_blanks, clift_error *err)
{
    free(rows->header);
    *rows = (clift_bed_rows){rows->table, .name_column = NAME, .strand_column = STRAND};
    return clift_text_table_rewind(rows->table, at_blanks, err);
}

void clift_bed_rows_close(clift_bed_rows *rows)
{
    clift_text_table_close(rows->table);
    free(rows->header);
}

#include "genome/regions.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text_table.h"
#include "base/util.h"

enum { CONTIG, START, END, NAME, SCORE, STRAND, SIGNAL, P_VALUE, Q_VALUE, SUMMIT };
/* What BED has in place of narrowPeak's last columns. */
enum { THICK_START = SIGNAL, THICK_END, COLOUR, BLOCK_COUNT, BLOCK_SIZES, BLOCK_STARTS };

typedef struct {
    clift_region_visitor *visit;
    void *context;
    char *header;
    int64_t first_line; /* of the first region; 0 before it */
    int first_columns;
} bed_reader;

static bool is_missing(const char *field)
{
    static const char *const SPELLINGS[] = {"",  ".",   "NA",   "N/A", "#N/A",
                                            "-", "NaN", "null", "None"};
    for (size_t i = 0; i < CLIFT_COUNT(SPELLINGS); i++)
        if (strcasecmp(field, SPELLINGS[i]) == 0)
            return true;
    return false;
}

static bool is_column_name(const char *field)
{
    return isalpha((unsigned char)*field) && !is_missing(field);
}

/* A first row whose coordinates are merely bad must be reported, not taken for a header. */
static bool is_header(const clift_text_row *row)
{
    const char *const *fields = row->fields;
    const bool numbered_by_pandas =
        !strcmp(fields[CONTIG], "0") && !strcmp(fields[START], "1") && !strcmp(fields[END], "2");
    return numbered_by_pandas || (is_column_name(fields[START]) && is_column_name(fields[END]) &&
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

static clift_status read_header(bed_reader *state, const clift_text_row *row, clift_error *err)
{
    const clift_status status = check_header(row, err);
    return status || (state->header = strdup(row->text)) ? status : clift_out_of_memory(err);
}

/* A comment is taken for a header only if it has one word for each column, "chr" and "start" among
 * them. */
static clift_status check_commented_header(const clift_text_row *row, clift_error *err)
{
    clift_text_row comment;
    const bool names_columns =
        clift_text_row_heading(row, &comment) && comment.count == row->count &&
        find_column(&comment, "start") >= 0 &&
        (find_column(&comment, "chr") >= 0 || find_column(&comment, "chrom") >= 0);
    return names_columns ? check_header(&comment, err) : CLIFT_OK;
}

static bool is_list(const char *field)
{
    return *field && !field[strspn(field, "0123456789,")];
}

/* BED12 with one block may have no commas, but its start is 0. That tells it from narrowPeak with a
 * window appended, whose end is never 0. */
static bool has_blocks(const clift_text_row *row)
{
    const char *sizes = row->fields[BLOCK_SIZES], *starts = row->fields[BLOCK_STARTS];
    return is_list(sizes) && is_list(starts) && (strchr(starts, ',') || !strcmp(starts, "0"));
}

static bool has_colour(const clift_text_row *row)
{
    const char *colour = row->fields[COLOUR];
    return is_list(colour) && strchr(colour, ',') != strrchr(colour, ',');
}

static bool is_narrow_peak(const clift_text_row *row)
{
    return row->count > SUMMIT && !has_blocks(row) && !has_colour(row);
}

static bool is_position_in(const char *field, const clift_region *region)
{
    int64_t position;
    return clift_parse_whole(field, &position) && position >= region->start &&
           position <= region->end;
}

static bool is_broad_peak(const clift_text_row *row, const clift_region *region)
{
    return row->count == Q_VALUE + 1 && !has_colour(row) &&
           !(is_position_in(row->fields[THICK_START], region) &&
             is_position_in(row->fields[THICK_END], region));
}

static clift_status parse_interval(const clift_text_row *row, clift_region *region,
                                   clift_error *err)
{
    if (row->count <= END || !*row->fields[CONTIG])
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected a contig, a start and an end, but found \"%.60s\", \"%.60s\" "
                          "and \"%.60s\"; start other lines with #",
                          row->fields[CONTIG], row->fields[START], row->fields[END]);
    clift_status status;
    if ((status = clift_text_row_whole(row, START, &region->start, err)) ||
        (status = clift_text_row_whole(row, END, &region->end, err))) {
        int64_t number;
        const bool is_shifted = is_column_name(row->fields[START]) &&
                                clift_parse_whole(row->fields[END], &number) &&
                                clift_parse_whole(row->fields[END + 1], &number);
        clift_error_append(err, "; %s",
                           is_shifted ? "if column 1 holds row names, save the table without them"
                                      : "columns 2 and 3 must be the start and the end");
        return status;
    }
    if (region->start < 0)
        return clift_fail(err, CLIFT_EFORMAT, "the start is negative: %" PRId64, region->start);
    if (region->end < region->start)
        return clift_fail(err, CLIFT_EFORMAT, "the end, %" PRId64 ", is before the start, %" PRId64,
                          region->end, region->start);
    region->centre = region->start + (region->end - region->start) / 2;
    return CLIFT_OK;
}

/* R's GRanges, saved as a table, has a width and a strand next. It would parse as BED5, off by one
 * base.
 */
static clift_status check_origin(const clift_text_row *row, const clift_region *region,
                                 clift_error *err)
{
    enum { WIDTH = END + 1, WIDTHS_STRAND };
    const char *strand = row->fields[WIDTHS_STRAND];
    int64_t width;
    if (strlen(strand) != 1 || !strchr("+-*", *strand) ||
        !clift_parse_whole(row->fields[WIDTH], &width) || width != region->end - region->start + 1)
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EFORMAT,
        "this is not BED: the width in column 4 shows that starts count from 1, as in "
        "a GRanges table; subtract 1 from them, or save with rtracklayer::export.bed");
}

/* pandas numbers rows from 0. If the contigs are numbers too, the shifted columns would still
 * parse. */
static clift_status check_row_number(const clift_text_row *row, const clift_region *region,
                                     clift_error *err)
{
    enum { MOST_CHROMOSOMES = 99 };
    int64_t real_end;
    if (strcmp(region->contig, "0") != 0 || region->start < 1 || region->start > MOST_CHROMOSOMES ||
        !clift_parse_whole(row->fields[END + 1], &real_end) || real_end < region->end)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "column 1 seems to hold row numbers; save the table without them, as "
                      "index=False does in pandas");
}

static clift_status parse_strand(const char *field, char *strand, clift_error *err)
{
    const bool is_known = !strcmp(field, "+") || !strcmp(field, "-");
    *strand = is_known ? *field : '.';
    if (is_known || is_missing(field) || !strcmp(field, "*")) /* Bioconductor's "either" */
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "this is not BED or narrowPeak: column 6 is \"%.60s\", not a strand (+ - .); "
                      "convert the table, or keep its first three columns to use midpoints",
                      field);
}

/* Text in columns 7 to 9 suggests that column 10 is not a summit. It is harmless in a shorter row.
 */
static clift_status parse_statistics(const clift_text_row *row, bool has_summit,
                                     clift_region *region, clift_error *err)
{
    for (int column = SIGNAL; column <= Q_VALUE; column++) {
        const char *field = row->fields[column];
        double number;
        if (clift_parse_number(field, &number) || strcasecmp(field, "inf") == 0)
            region->statistics[column - SIGNAL] = field;
        else if (has_summit && !is_missing(field))
            return clift_fail(err, CLIFT_EFORMAT,
                              "column %d is not a number: \"%.60s\"; ten columns are narrowPeak, "
                              "with numbers such as 1.5 in columns 7 to 9",
                              column + 1, field);
    }
    return CLIFT_OK;
}

static clift_status parse_summit(const clift_text_row *row, clift_region *region, clift_error *err)
{
    int64_t summit;
    const clift_status status = clift_text_row_whole(row, SUMMIT, &summit, err);
    if (status)
        return clift_wrap(err, status, "ten columns are narrowPeak, with a summit or -1 last");
    if (summit < -1 || summit > region->end - region->start)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the summit, %" PRId64 ", is outside the region; column 10 must count "
                          "from the start, or be -1 for the midpoint",
                          summit);
    if (summit >= 0)
        region->centre = region->start + summit;
    return CLIFT_OK;
}

static clift_status parse_region(const clift_text_row *row, clift_region *region, clift_error *err)
{
    *region = (clift_region){.line = row->line,
                             .text = row->text,
                             .contig = row->fields[CONTIG],
                             .name = row->fields[NAME]};
    clift_status status;
    if ((status = parse_interval(row, region, err)) || (status = check_origin(row, region, err)) ||
        (status = check_row_number(row, region, err)) ||
        (status = parse_strand(row->fields[STRAND], &region->strand, err)))
        return status;
    double number;
    if (clift_parse_number(row->fields[SCORE], &number))
        region->score = number;
    const bool has_summit = is_narrow_peak(row);
    if ((has_summit || is_broad_peak(row, region)) &&
        (status = parse_statistics(row, has_summit, region, err)))
        return status;
    return has_summit ? parse_summit(row, region, err) : CLIFT_OK;
}

/* A row that lost its summit, as the last of a truncated file does, would get another centre. */
static clift_status check_columns(bed_reader *state, const clift_text_row *row, clift_error *err)
{
    if (!state->first_line) {
        state->first_line = row->line;
        state->first_columns = row->count;
    }
    if ((row->count > SUMMIT) == (state->first_columns > SUMMIT))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "%d columns, but line %" PRId64 " has %d; the file is truncated or mixes "
                      "formats, and either every row or none must have a summit in column 10",
                      row->count, state->first_line, state->first_columns);
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    bed_reader *state = context;
    if (!state->first_line && !state->header && is_header(row))
        return read_header(state, row, err);
    if (state->header && strcmp(row->text, state->header) == 0)
        return CLIFT_OK; /* of a concatenated file */
    clift_region region;
    clift_status status;
    if ((!state->first_line && (status = check_commented_header(row, err))) ||
        (status = parse_region(row, &region, err)) || (status = check_columns(state, row, err)))
        return status;
    return state->visit(&region, state->context, err);
}

clift_status clift_regions_read(const char *path, clift_region_visitor *visit, void *context,
                                clift_error *err)
{
    bed_reader state = {.visit = visit, .context = context};
    clift_status status = clift_text_table_read(path, read_row, &state, err);
    if (!status && !state.first_line)
        status = clift_fail(err, CLIFT_EFORMAT, "the file has no regions");
    free(state.header);
    return status;
}

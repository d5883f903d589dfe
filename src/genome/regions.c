#include "genome/regions.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/log.h"
#include "genome/bed_layout.h"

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
        const bool is_shifted = clift_bed_is_word(row->fields[START]) &&
                                clift_parse_whole(row->fields[END], &number) &&
                                clift_parse_whole(row->fields[END + 1], &number);
        if (is_shifted)
            clift_error_append(err, "; if column 1 holds row names, save the table without them");
        else if (!clift_bed_is_statistic(row->fields[START]) ||
                 !clift_bed_is_statistic(row->fields[END]))
            clift_error_append(err, "; columns 2 and 3 must be the start and the end");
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
    *strand = !strcmp(field, "+") || !strcmp(field, "-") ? *field : '.';
    if (clift_bed_is_strand(field))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "this is not BED or narrowPeak: column 6 is \"%.60s\", not a strand (+ - .); "
                      "convert the table, or keep its first three columns to use midpoints",
                      field);
}

/* Text in columns 7 to 9 suggests that column 10 is not a summit. */
static clift_status parse_statistics(const clift_text_row *row, bool are_numbers,
                                     clift_region *region, clift_error *err)
{
    for (int column = SIGNAL; column <= Q_VALUE; column++) {
        const char *field = row->fields[column];
        if (clift_bed_is_statistic(field))
            region->statistics[column - SIGNAL] = field;
        else if (are_numbers && !clift_is_missing_value(field))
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

/* A row that lost its summit, as the last of a truncated file does, would get another centre. */
static clift_status check_columns(const clift_bed_rows *rows, const clift_text_row *row,
                                  clift_error *err)
{
    if ((row->count > SUMMIT) == (rows->first_columns > SUMMIT))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "%d columns, but line %" PRId64 " has %d; the file is truncated or mixes "
                      "formats, and either every row or none must have a summit in column 10",
                      row->count, rows->first_line, rows->first_columns);
}

typedef struct {
    clift_bed_rows rows;
    clift_bed_layout layout;
    const clift_centring *centring;
} bed_reader;

static clift_status parse_last_columns(const bed_reader *reader, const clift_text_row *row,
                                       clift_region *region, clift_error *err)
{
    const clift_bed_layout *layout = &reader->layout;
    const clift_centring *centring = reader->centring;
    clift_status status = CLIFT_OK;

    if (centring->wanted != CLIFT_CENTRE_MIDPOINT)
        status = check_columns(&reader->rows, row, err);
    if (!status && layout->has_statistics)
        status = parse_statistics(row, layout->is_assumed, region, err);
    if (!status && layout->has_summits)
        status = parse_summit(row, region, err);
    if (status && !centring->as_legacy_tools)
        clift_error_append(err, "; to ignore column 10, set `centre` to midpoint");
    return status;
}

static clift_status parse_region(const bed_reader *reader, const clift_text_row *row,
                                 clift_region *region, clift_error *err)
{
    *region = (clift_region){.line = row->line,
                             .text = row->text,
                             .contig = row->fields[CONTIG],
                             .name = row->fields[reader->rows.name_column]};
    clift_status status;
    double number;

    if (clift_parse_number(row->fields[SCORE], &number))
        region->score = number;
    if (!(status = parse_interval(row, region, err)) &&
        !(status = check_origin(row, region, err)) &&
        !(status = check_row_number(row, region, err)) &&
        !(status = parse_strand(row->fields[reader->rows.strand_column], &region->strand, err)))
        status = parse_last_columns(reader, row, region, err);
    if (status && reader->layout.mixed_line)
        clift_error_append(err,
                           " (spaces separate columns too, since line %" PRId64 " needs them to)",
                           reader->layout.mixed_line);
    return status;
}

clift_status clift_regions_read(const char *path, const clift_observer *observer,
                                clift_centring *centring, clift_region_visitor *visit,
                                void *context, clift_error *err)
{
    bed_reader reader = {.centring = centring};
    clift_text_row row;
    clift_region region;
    clift_status status;

    if (!(status = clift_bed_rows_open(&reader.rows, path, err))) {
        clift_text_table_watch(reader.rows.table, observer, "reading regions");
        status = clift_bed_find_layout(&reader.rows, centring, &reader.layout, err);
    }
    while (!status && !(status = clift_bed_rows_next(&reader.rows, &row, err)) && row.count)
        if ((status = parse_region(&reader, &row, &region, err)) ||
            (status = visit(&region, context, err)))
            clift_error_prefix(err, "line %" PRId64, row.line);
    if (!status && !reader.rows.first_line)
        status = clift_fail(err, CLIFT_EFORMAT, "the file has no regions");
    clift_bed_rows_close(&reader.rows);
    return status;
}

const char *clift_centre_name(clift_centre centre)
{
    return centre == CLIFT_CENTRE_SUMMIT ? "summit" : "midpoint";
}

void clift_log_centring(const clift_observer *observer, const char *path,
                        const clift_centring *centring)
{
    clift_log(observer, centring->is_doubtful ? CLIFT_WARNING : CLIFT_NOTE, "%s: %s", path,
              centring->notice.message);
}

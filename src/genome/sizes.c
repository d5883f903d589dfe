#include "genome/sizes.h"

#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text_table.h"
#include "base/util.h"

enum { NAME, LENGTH, FAI_COLUMNS = 5 };

/* Only known headings count, or a first contig with a bad length would be dropped unnoticed. */
static bool is_header(const clift_text_row *row)
{
    static const char *const WORDS[] = {"size", "len", "V2", "X2"}; /* the last two are R's */
    for (size_t i = 0; i < CLIFT_COUNT(WORDS); i++)
        if (strcasestr(row->fields[LENGTH], WORDS[i]))
            return true;
    return false;
}

/* The row that a spreadsheet or a script adds below the contigs. */
static bool is_total(const clift_text_row *row)
{
    static const char *const NAMES[] = {"total",        "total:", "totals",     "total length",
                                        "total_length", "sum",    "grand total"};
    for (size_t i = 0; i < CLIFT_COUNT(NAMES); i++)
        if (strcasecmp(row->fields[NAME], NAMES[i]) == 0)
            return true;
    return false;
}

static clift_status parse_length(const clift_text_row *row, int64_t *length, clift_error *err)
{
    const clift_status status = clift_text_row_whole(row, LENGTH, length, err);
    if (status && clift_parse_number(row->fields[LENGTH], &(double){0}))
        return status;
    if (status || !*row->fields[NAME] || *length < 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected a contig and its length, but found \"%.60s\" and \"%.60s\"; "
                          "start other lines with #",
                          row->fields[NAME], row->fields[LENGTH]);
    if (*length == 0 && row->count > LENGTH + 1 && row->count != FAI_COLUMNS)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%.60s has the length 0; if this is BED, keep only columns 1 and 3",
                          row->fields[NAME]);
    return CLIFT_OK;
}

typedef struct {
    clift_size_visitor *visit;
    void *context;
    bool has_contigs;
} sizes_reader;

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    sizes_reader *reader = context;
    int64_t length;

    if ((!reader->has_contigs && is_header(row)) || is_total(row))
        return CLIFT_OK;
    reader->has_contigs = true;
    const clift_status status = parse_length(row, &length, err);
    return status ? status : reader->visit(row->fields[NAME], length, reader->context, err);
}

clift_status clift_sizes_read(const char *path, clift_size_visitor *visit, void *context,
                              clift_error *err)
{
    sizes_reader reader = {.visit = visit, .context = context};
    clift_status status = clift_text_table_read(path, read_row, &reader, err);
    if (!status && !reader.has_contigs)
        status = clift_fail(err, CLIFT_EFORMAT, "the file has no contigs");
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

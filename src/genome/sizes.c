#include "genome/sizes.h"

#include <inttypes.h>
#include <string.h>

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

static clift_status parse_length(const clift_text_row *row, int64_t *length, clift_error *err)
{
    if (!*row->fields[NAME] || clift_text_row_whole(row, LENGTH, length, err) || *length < 0)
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

clift_status clift_sizes_read(const char *path, clift_size_visitor *visit, void *context,
                              clift_error *err)
{
    clift_text_table *table;
    clift_text_row row;
    bool has_contigs = false;
    clift_status status = clift_text_table_open(path, &table, err);

    while (!status && !(status = clift_text_table_next(table, &row, err)) && row.count > 0) {
        int64_t length;
        if (!has_contigs && is_header(&row))
            continue;
        has_contigs = true;
        if ((status = parse_length(&row, &length, err)) ||
            (status = visit(row.fields[NAME], length, context, err)))
            clift_error_prefix(err, "line %" PRId64, row.line);
    }
    if (!status && !has_contigs)
        status = clift_fail(err, CLIFT_EFORMAT, "the file has no contigs");
    clift_text_table_close(table);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

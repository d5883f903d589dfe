#include "tools/report/tsv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/paths.h"
#include "base/text_table.h"
#include "run/record.h"

enum { MOST_COLUMNS = 256 };

typedef struct {
    kstring_t text;
    int count;
    const char *cells[MOST_COLUMNS];
} tsv_row;

struct clift_tsv {
    char *path;
    clift_lines *lines;
    int64_t line;
    kstring_t continuation;
    tsv_row header, row;
};

static bool is_inside_quotes(const char *text)
{
    bool inside = false;
    while ((text = strchr(text, '"')) && text++)
        inside = !inside;
    return inside;
}

static clift_status read_line(clift_tsv *table, kstring_t *text, bool *ended, clift_error *err)
{
    clift_piece piece;
    const clift_status status = clift_lines_next(table->lines, &piece, err);
    if (status || (*ended = !piece.text))
        return status;
    table->line = piece.line;
    return clift_lines_gather(table->lines, piece, text, err);
}

/* Unquotes in place. @return the next cell, or null. */
static char *take_cell(char *text, const char **cell)
{
    char *from = text, *to = text;
    for (bool quoted = false; *from && (quoted || *from != '\t'); from++)
        if (*from != '"')
            *to++ = *from;
        else if (quoted && from[1] == '"')
            *to++ = *from++;
        else
            quoted = !quoted;
    char *next = *from ? from + 1 : NULL;
    *to = 0;
    const bool guarded = *text == '\'' && strspn(text + 1 + strspn(text + 1, " \t\r\n"), "=+-@");
    *cell = text + guarded;
    return next;
}

/* A row has no cells at the end of the file. */
static clift_status read_row(clift_tsv *table, tsv_row *row, clift_error *err)
{
    bool ended = false;
    clift_status status = read_line(table, &row->text, &ended, err);
    row->count = 0;
    if (status || ended)
        return status;
    for (bool open = is_inside_quotes(ks_c_str(&row->text)); open;) {
        if ((status = read_line(table, &table->continuation, &ended, err)))
            return status;
        if (ended)
            return clift_fail(err, CLIFT_EFORMAT, "the file ends inside quotes");
        if (ksprintf(&row->text, "\n%s", ks_c_str(&table->continuation)) < 0)
            return clift_out_of_memory(err);
        open = !is_inside_quotes(ks_c_str(&table->continuation));
    }
    for (char *rest = row->text.s; rest && row->count < MOST_COLUMNS;)
        rest = take_cell(rest, &row->cells[row->count++]);
    return CLIFT_OK;
}

clift_status clift_tsv_open(const char *folder, const char *name, clift_tsv **out, clift_error *err)
{
    clift_tsv *table = calloc(1, sizeof *table);
    clift_status status;
    if (!table || !(table->path = clift_join_path(folder, name)))
        status = clift_out_of_memory(err);
    else if ((status = clift_lines_open(table->path, &table->lines, err)) ||
             (status = read_row(table, &table->header, err)))
        clift_error_prefix(err, "%s", table->path);
    if (status)
        clift_tsv_close(table);
    *out = status ? NULL : table;
    return status;
}

void clift_tsv_close(clift_tsv *table)
{
    if (!table)
        return;
    clift_lines_close(table->lines);
    ks_free(&table->continuation);
    ks_free(&table->header.text);
    ks_free(&table->row.text);
    free(table->path);
    free(table);
}

int clift_tsv_column(const clift_tsv *table, const char *name)
{
    for (int column = 0; column < table->header.count; column++)
        if (!strcmp(table->header.cells[column], name))
            return column;
    return -1;
}

clift_status clift_tsv_require(const clift_tsv *table, const char *name, int *column,
                               clift_error *err)
{
    if ((*column = clift_tsv_column(table, name)) < 0)
        return clift_fail(err, CLIFT_EFORMAT, "%s has no column %s", table->path, name);
    return CLIFT_OK;
}

clift_status clift_tsv_next(clift_tsv *table, const char *const **cells, clift_error *err)
{
    const clift_status status = read_row(table, &table->row, err);
    *cells = NULL;
    if (status)
        return clift_wrap(err, status, "%s", table->path);
    if (table->row.count && table->row.count != table->header.count)
        return clift_fail(err, CLIFT_EFORMAT, "%s: line %lld has %d columns, and the header %d",
                          table->path, (long long)table->line, table->row.count,
                          table->header.count);
    if (table->row.count)
        *cells = table->row.cells;
    return CLIFT_OK;
}

json_t *clift_tsv_row(const clift_tsv *table)
{
    json_t *row = json_object();
    for (int column = 0; row && column < table->row.count; column++)
        if (json_object_set_new(row, table->header.cells[column],
                                clift_json_text(table->row.cells[column]))) {
            json_decref(row);
            return NULL;
        }
    return row;
}

double clift_tsv_number(const char *cell)
{
    double value;
    return clift_parse_number(cell, &value) ? value : NAN;
}

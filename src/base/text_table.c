#include "base/text_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/paths.h"
#include "base/text_cell.h"

static const double LARGEST_WHOLE = 1e15; /* doubles are exact up to here */

struct clift_text_table {
    clift_lines *lines;
    kstring_t line;
    kstring_t fields;  /* a copy of the line, cut up */
    kstring_t comment; /* the last before the row */
    /* Only for a table that clift wrote. */
    char *path;
    kstring_t header_fields;
    clift_text_row header;
};

clift_status clift_text_table_open(const char *path, clift_text_table **out, clift_error *err)
{
    clift_text_table *table = *out = calloc(1, sizeof *table);
    if (!table)
        return clift_out_of_memory(err);
    const clift_status status = clift_lines_open(path, &table->lines, err);
    if (status) {
        free(table);
        *out = NULL;
    }
    return status;
}

void clift_text_table_close(clift_text_table *table)
{
    if (!table)
        return;
    clift_lines_close(table->lines);
    ks_free(&table->line);
    ks_free(&table->fields);
    ks_free(&table->comment);
    ks_free(&table->header_fields);
    free(table->path);
    free(table);
}

/* Into `table->line`. `row->text` is null at the end of the file. */
static clift_status read_line(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    clift_piece piece;
    clift_status status = clift_lines_next(table->lines, &piece, err);
    if (!status)
        status = clift_lines_gather(table->lines, piece, &table->line, err);
    row->line = piece.line;
    row->text = piece.text ? table->line.s : NULL;
    return status;
}

static bool starts_with_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && strchr(" \t", text[length]);
}

static bool is_annotation(const char *line)
{
    line += strspn(line, " \t\""); /* spreadsheets quote these lines too */
    return *line == '#' || starts_with_word(line, "track") || starts_with_word(line, "browser");
}

static char find_separator(const char *line)
{
    if (strchr(line, '\t'))
        return '\t';
    line += strspn(line, " ");
    const char first = line[strcspn(line, " ,;")];
    return first ? first : ' ';
}

static char *trim_end(const char *start, char *end)
{
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return end;
}

/* Cuts the next field out of the text at *cursor, in place. Null if a quote is left open. */
static const char *cut_field(char **cursor, char separator)
{
    char *field = *cursor + strspn(*cursor, " "), *from = field, *to = field;
    if (*from == '"') {
        for (from++; *from != '"' || from[1] == '"'; *to++ = *from++) {
            if (!*from)
                return NULL;
            /* Spreadsheets write a quote as "", and R as \". */
            from += (*from == '"' || *from == '\\') && from[1] == '"';
        }
        from++;
    }
    while (*from && *from != separator)
        *to++ = *from++;
    *cursor = *from ? from + 1 : from;
    *trim_end(field, to) = '\0';
    return field;
}

static clift_status split(char *cursor, clift_text_row *row, clift_error *err)
{
    *trim_end(cursor, cursor + strlen(cursor)) = '\0';
    const char separator = find_separator(cursor);
    for (int column = 0; column < CLIFT_TEXT_COLUMNS; column++) {
        if (!(row->fields[column] = cut_field(&cursor, separator)))
            return clift_fail(err, CLIFT_EFORMAT,
                              "line %" PRId64 ": the quote that opens column %d is not closed",
                              row->line, column + 1);
        if (*row->fields[column])
            row->count = column + 1;
    }
    return CLIFT_OK;
}

static clift_status read_user_row(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    ks_clear(&table->comment);
    while (row->count == 0) {
        clift_status status = read_line(table, row, err);
        if (status || !row->text)
            return status;
        kstring_t *copy = is_annotation(row->text) ? &table->comment : &table->fields;
        if (kputsn(table->line.s, table->line.l, ks_clear(copy)) < 0)
            return clift_out_of_memory(err);
        if (copy == &table->fields && (status = split(copy->s, row, err)))
            return status;
    }
    row->comment = table->comment.l ? table->comment.s : NULL;
    return CLIFT_OK;
}

static bool is_inside_quotes(const char *text)
{
    bool inside = false;
    while ((text = strchr(text, '"')) && text++)
        inside = !inside;
    return inside;
}

/* Undoes clift_write_text_cell in place. @return the next cell, or null. */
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
    const bool guarded = *text == '\'' && clift_looks_like_formula(text + 1);
    *cell = text + guarded;
    return next;
}

/* A quoted cell may go on over several lines. */
static clift_status read_result_row(clift_text_table *table, kstring_t *fields, clift_text_row *row,
                                    clift_error *err)
{
    bool open = false;
    ks_clear(fields);
    do {
        const clift_status status = read_line(table, row, err);
        if (status || !row->text)
            return status || !open ? status
                                   : clift_fail(err, CLIFT_EFORMAT, "the file ends inside quotes");
        if ((open && kputc('\n', fields) < 0) || kputs(row->text, fields) < 0)
            return clift_out_of_memory(err);
        open ^= is_inside_quotes(row->text);
    } while (open);
    for (char *rest = fields->s; rest && row->count < CLIFT_RESULT_COLUMNS;)
        rest = take_cell(rest, &row->fields[row->count++]);
    return CLIFT_OK;
}

clift_status clift_text_table_open_result(const char *folder, const char *name,
                                          clift_text_table **out, clift_error *err)
{
    char *path = clift_join_path(folder, name);
    clift_status status = path ? clift_text_table_open(path, out, err) : clift_out_of_memory(err);
    if (status) {
        free(path);
    } else {
        (*out)->path = path;
        status = read_result_row(*out, &(*out)->header_fields, &(*out)->header, err);
    }
    return status ? clift_wrap(err, status, "%s/%s", folder, name) : CLIFT_OK;
}

clift_status clift_text_table_next(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    *row = (clift_text_row){0};
    if (!table->path)
        return read_user_row(table, row, err);
    clift_status status = read_result_row(table, &table->fields, row, err);
    if (!status && row->count && row->count != table->header.count)
        status =
            clift_fail(err, CLIFT_EFORMAT, "line %" PRId64 " has %d columns, and the header %d",
                       row->line, row->count, table->header.count);
    return status ? clift_wrap(err, status, "%s", table->path) : CLIFT_OK;
}

const clift_text_row *clift_text_table_header(const clift_text_table *table)
{
    return &table->header;
}

clift_status clift_text_table_column(const clift_text_table *table, const char *name, int *column,
                                     clift_error *err)
{
    for (*column = 0; *column < table->header.count; ++*column)
        if (!strcmp(table->header.fields[*column], name))
            return CLIFT_OK;
    *column = -1;
    return clift_fail(err, CLIFT_EFORMAT, "%s has no column %s", table->path, name);
}

clift_status clift_text_table_read(const char *path, clift_row_visitor *visit, void *context,
                                   clift_error *err)
{
    clift_text_table *table;
    clift_text_row row;
    clift_status status = clift_text_table_open(path, &table, err);
    while (!status && !(status = clift_text_table_next(table, &row, err)) && row.count > 0)
        if ((status = visit(&row, context, err)))
            clift_error_prefix(err, "line %" PRId64, row.line);
    clift_text_table_close(table);
    return status;
}

bool clift_text_row_heading(const clift_text_row *row, clift_text_row *heading)
{
    clift_error unclosed_quote;
    *heading = (clift_text_row){0};
    return row->comment &&
           !split(row->comment + strspn(row->comment, "# "), heading, &unclosed_quote);
}

bool clift_parse_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    const bool is_decimal = !text[strspn(text, "0123456789+-.eE")];
    return is_decimal && end != text && !*end && isfinite(*value);
}

bool clift_parse_whole(const char *text, int64_t *value)
{
    double number;
    const bool is_whole = clift_parse_number(text, &number) && number == floor(number) &&
                          fabs(number) <= LARGEST_WHOLE;
    *value = is_whole ? (int64_t)number : 0;
    return is_whole;
}

clift_status clift_text_row_whole(const clift_text_row *row, int column, int64_t *value,
                                  clift_error *err)
{
    const char *field = row->fields[column];
    if (clift_parse_whole(field, value))
        return CLIFT_OK;
    double number;
    const char *fault = !clift_parse_number(field, &number) ? "not a number"
                        : fabs(number) > LARGEST_WHOLE      ? "too large"
                                                            : "not a whole number";
    return clift_fail(err, CLIFT_EFORMAT, "column %d is %s: \"%.60s\"", column + 1, fault, field);
}

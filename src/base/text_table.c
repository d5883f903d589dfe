#include "base/text_table.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"

static const double LARGEST_WHOLE = 1e15; /* doubles are exact up to here */

struct clift_text_table {
    clift_lines *lines;
    kstring_t line;
    kstring_t fields;  /* a copy of the line, cut up */
    kstring_t comment; /* the last before the row */
    bool at_blanks;
    char separator; /* of the last row */
    kstring_t other_fields;
    /* Only for a table that can be rewound. */
    FILE *copy; /* of the lines read so far */
    bool is_replaying, has_ended;
    int64_t copied, replayed; /* lines */
    const clift_observer *observer;
    const char *activity;
    /* Only for a table that clift wrote. */
    char *path;
    kstring_t header_fields;
    clift_text_row header;
    int columns;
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
    ks_free(&table->other_fields);
    ks_free(&table->header_fields);
    if (table->copy)
        fclose(table->copy);
    free(table->path);
    free(table);
}

void clift_text_table_watch(clift_text_table *table, const clift_observer *observer,
                            const char *activity)
{
    table->observer = observer;
    table->activity = activity;
    clift_lines_watch(table->lines, observer, activity);
}

clift_status clift_text_table_keep(clift_text_table *table, clift_error *err)
{
    return clift_temporary_open(&table->copy, err);
}

clift_status clift_text_table_rewind(clift_text_table *table, bool at_blanks, clift_error *err)
{
    const clift_status status = clift_temporary_flush(table->copy, err);
    rewind(table->copy);
    table->at_blanks = at_blanks;
    table->is_replaying = true;
    table->replayed = 0;
    table->separator = 0;
    return status;
}

static clift_status replay_line(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    kstring_t *line = &table->line;
    if (clift_log_progress(table->observer, table->activity, table->replayed, table->copied, err))
        return CLIFT_ESTOPPED;
    const ssize_t size = getline(&line->s, &line->m, table->copy);
    if (ferror(table->copy) || (size < 0 && !feof(table->copy)))
        return clift_read_failed("a temporary file", errno, err);
    if ((table->is_replaying = size > 0)) {
        line->s[line->l = size - 1] = '\0';
        row->line = ++table->replayed;
        row->text = line->s;
    }
    return CLIFT_OK;
}

/* Into `table->line`. `row->text` is null at the end of the file. */
static clift_status read_line(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    clift_status status = CLIFT_OK;
    clift_piece piece;

    row->text = NULL;
    if (table->is_replaying)
        status = replay_line(table, row, err);
    if (status || row->text || table->has_ended ||
        (status = clift_lines_next(table->lines, &piece, err)) ||
        (status = clift_lines_gather(table->lines, piece, &table->line, err)) ||
        (table->has_ended = !piece.text))
        return status;
    row->line = piece.line;
    row->text = table->line.s;
    if (table->copy) {
        fputs_unlocked(row->text, table->copy);
        putc_unlocked('\n', table->copy);
        table->copied++;
    }
    return CLIFT_OK;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* A line for a genome browser, and not a row for a contig that is named track or browser. */
static bool is_for_browser(const char *line)
{
    static const char *const KEYWORDS[] = {"track", "browser", NULL};
    static const char *const VERBS[] = {"position", "pix",    "hide", "dense",
                                        "pack",     "squish", "full", NULL};
    char first[9] = "", second[256] = "", third[32] = "";
    double number;

    if (*line != 't' && *line != 'b')
        return false;
    sscanf(line, "%8s %255s %31s", first, second, third);
    if (!is_among(first, KEYWORDS) || clift_parse_number(second, &number))
        return false;
    return !*second || strchr(second, '=') || is_among(second, VERBS) ||
           (line[strlen(first)] == ' ' && !clift_parse_number(third, &number));
}

static bool is_annotation(const char *line)
{
    line += strspn(line, " \t\""); /* spreadsheets quote these lines too */
    return *line == '#' || is_for_browser(line);
}

/* `previous` is that of the row before, or 0. Spreadsheets do not quote a field for its spaces. */
static char find_separator(const char *line, char previous)
{
    if (strchr(line, '\t'))
        return '\t';
    if ((previous == ',' || previous == ';') && strchr(line, previous))
        return previous;
    line += strspn(line, " ");
    while (*line == '"' && strchr(line + 1, '"')) /* a quoted first field may hold any of them */
        line = strchr(line + 1, '"') + 1;
    const char first = line[strcspn(line, " ,;")];
    return first ? first : ' ';
}

static char *trim_end(const char *start, char *end)
{
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return end;
}

const char *clift_text_cut_field(char **cursor, char separator)
{
    char *field = *cursor;
    while (*field == ' ')
        field++;
    char *from = field, *to = field;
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
    return clift_unguarded_cell(field);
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
    *cell = clift_unguarded_cell(text);
    return next;
}

clift_status clift_text_row_continue(clift_text_row *row, clift_error *err)
{
    row->count = 0;
    while (!row->separator && row->rest && row->count < CLIFT_RESULT_COLUMNS)
        row->rest = take_cell(row->rest, &row->fields[row->count++]);
    for (int column = 0; row->separator && column < CLIFT_TEXT_COLUMNS; column++) {
        if (!*row->rest) { /* as for most columns */
            row->fields[column] = row->rest;
            continue;
        }
        if (!(row->fields[column] = clift_text_cut_field(&row->rest, row->separator)))
            return clift_fail(err, CLIFT_EFORMAT,
                              "line %" PRId64 ": the quote that opens column %d is not closed",
                              row->line, column + 1);
        if (*row->fields[column])
            row->count = column + 1;
    }
    return CLIFT_OK;
}

static clift_status split(char *text, char previous, clift_text_row *row, clift_error *err)
{
    *trim_end(text, text + strlen(text)) = '\0';
    row->rest = text;
    row->separator = find_separator(text, previous);
    return clift_text_row_continue(row, err);
}

static clift_status copy_line(const clift_text_table *table, bool at_blanks, kstring_t *copy,
                              clift_error *err)
{
    if (kputsn(table->line.s, table->line.l, ks_clear(copy)) < 0)
        return clift_out_of_memory(err);
    for (char *tab = copy->s; at_blanks && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return CLIFT_OK;
}

clift_status clift_text_table_split_at_blanks(clift_text_table *table, clift_text_row *row,
                                              clift_error *err)
{
    clift_error unclosed_quote;
    const clift_status status = copy_line(table, true, &table->other_fields, err);
    *row = (clift_text_row){0};
    if (!status && split(table->other_fields.s, 0, row, &unclosed_quote))
        row->count = 0;
    return status;
}

static clift_status read_user_row(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    ks_clear(&table->comment);
    while (row->count == 0) {
        clift_status status = read_line(table, row, err);
        if (status || !row->text)
            return status;
        kstring_t *copy = is_annotation(row->text) ? &table->comment : &table->fields;
        if ((status = copy_line(table, table->at_blanks, copy, err)) ||
            (copy == &table->fields && (status = split(copy->s, table->separator, row, err))))
            return status;
    }
    table->separator = row->separator;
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
    row->rest = fields->s;
    return clift_text_row_continue(row, err);
}

static int count_cells(const clift_text_row *row)
{
    int count = row->count + (row->rest != NULL);
    bool quoted = false;
    for (const char *c = row->rest; c && *c; c++) {
        quoted ^= *c == '"';
        count += *c == '\t' && !quoted;
    }
    return count;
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
        (*out)->columns = count_cells(&(*out)->header);
    }
    return status ? clift_wrap(err, status, "%s/%s", folder, name) : CLIFT_OK;
}

clift_status clift_text_table_next(clift_text_table *table, clift_text_row *row, clift_error *err)
{
    *row = (clift_text_row){0};
    if (!table->path)
        return read_user_row(table, row, err);
    clift_status status = read_result_row(table, &table->fields, row, err);
    if (!status && row->count && count_cells(row) != table->columns)
        status =
            clift_fail(err, CLIFT_EFORMAT, "line %" PRId64 " has %d columns, and the header %d",
                       row->line, count_cells(row), table->columns);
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
    return clift_text_table_read_watched(path, NULL, NULL, visit, context, err);
}

clift_status clift_text_table_read_watched(const char *path, const clift_observer *observer,
                                           const char *activity, clift_row_visitor *visit,
                                           void *context, clift_error *err)
{
    clift_text_table *table;
    clift_text_row row;
    clift_status status = clift_text_table_open(path, &table, err);
    if (!status)
        clift_text_table_watch(table, observer, activity);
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
           !split(row->comment + strspn(row->comment, "# "), 0, heading, &unclosed_quote);
}

/* Nearly every number is a few digits, perhaps with a point, and strtod is slow. Such digits and a
 * power of ten are both exact as doubles, so their quotient is rounded as strtod would round it. */
static bool parse_plain(const char *text, double *value)
{
    enum { MOST_DIGITS = 14 };
    const bool is_negative = *text == '-';
    int64_t whole = 0, scale = 0;
    int digits = 0;

    for (text += is_negative; *text && digits < MOST_DIGITS; text++)
        if (*text >= '0' && *text <= '9') {
            whole = 10 * whole + (*text - '0');
            scale *= 10;
            digits++;
        } else if (*text == '.' && !scale) {
            scale = 1;
        } else {
            break;
        }
    *value = (is_negative ? -1.0 : 1.0) * (double)whole / (double)(scale ? scale : 1);
    return digits > 0 && !*text;
}

bool clift_parse_number(const char *text, double *value)
{
    char *end;
    if (parse_plain(text, value))
        return true;
    *value = strtod(text, &end);
    const bool is_decimal = !text[strspn(text, "0123456789+-.eE")];
    return is_decimal && end != text && !*end && isfinite(*value);
}

/* A spreadsheet saves a number as it shows it, so 19321 becomes 1.93E+04. R's 1.9e+04 is exact. */
static bool is_rounded(const char *number)
{
    const char *exponent = strstr(number, "E+"), *point = strchr(number, '.');
    return exponent && (point ? exponent - point - 1 : 0) < strtol(exponent + 2, NULL, 10);
}

bool clift_is_missing_value(const char *text)
{
    if (!text[0] || !text[1]) /* as in every strand; patterns are slow */
        return strchr(".-", text[0]) != NULL;
    return !fnmatch("@(?(#)n?(/)a|nan|<na>|null|none)", text, FNM_EXTMATCH | FNM_CASEFOLD);
}

bool clift_parse_whole(const char *text, int64_t *value)
{
    double number;
    const bool is_whole = clift_parse_number(text, &number) && number == floor(number) &&
                          fabs(number) <= LARGEST_WHOLE && !is_rounded(text);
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
    if (clift_parse_number(field, &number) && is_rounded(field))
        return clift_fail(err, CLIFT_EFORMAT,
                          "column %d is \"%.60s\", which a spreadsheet has rounded; format the "
                          "original as whole numbers, and save it again",
                          column + 1, field);
    const char *fault = !clift_parse_number(field, &number) ? "not a number"
                        : fabs(number) > LARGEST_WHOLE      ? "too large"
                                                            : "not a whole number";
    return clift_fail(err, CLIFT_EFORMAT, "column %d is %s: \"%.60s\"", column + 1, fault, field);
}

#include "base/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/lines.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/text_cell.h"

enum { MAX_USER_FILE = 4 << 20 };

/* Call it with errno cleared before Jansson ran. */
static clift_status check_parsed(const json_t *json, const json_error_t *cause, clift_error *err)
{
    if (json)
        return CLIFT_OK;
    if (errno == ENOMEM) /* which Jansson mostly reports as a syntax error */
        return clift_out_of_memory(err);
    return clift_fail(err, CLIFT_EFORMAT, "not valid JSON: line %d, column %d: %s", cause->line,
                      cause->column, cause->text);
}

static clift_status parse(const char *text, size_t flags, json_t **out, clift_error *err)
{
    json_error_t cause;
    errno = 0;
    *out = json_loads(text, flags, &cause);
    return check_parsed(*out, &cause, err);
}

clift_status clift_json_load(const char *path, json_t **out, clift_error *err)
{
    json_error_t cause;
    FILE *file = fopen(path, "re");
    *out = NULL;
    if (!file)
        return clift_is_missing(errno) ? CLIFT_OK
                                       : clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    errno = 0;
    *out = json_loadf(file, 0, &cause);
    const clift_status status = !*out && ferror(file)
                                    ? clift_fail(err, CLIFT_EIO, "%s", strerror(errno))
                                    : check_parsed(*out, &cause, err);
    fclose(file);
    return status;
}

clift_status clift_json_file_read(const char *path, json_t **out, clift_error *err)
{
    kstring_t text = KS_INITIALIZE;
    clift_lines *lines;
    clift_piece piece;

    *out = NULL;
    clift_status status = clift_lines_open(path, &lines, err);
    while (!status && !(status = clift_lines_next(lines, &piece, err)) && piece.text)
        if (text.l > MAX_USER_FILE)
            status =
                clift_fail(err, CLIFT_EFORMAT, "the file has over %d MiB; is it the right one?",
                           MAX_USER_FILE >> 20);
        else if ((piece.starts_line && piece.line > 1 && kputc('\n', &text) < 0) ||
                 kputsn(piece.text, piece.size, &text) < 0)
            status = clift_out_of_memory(err);
    clift_lines_close(lines);
    if (!status)
        status = parse(ks_c_str(&text), JSON_REJECT_DUPLICATES, out, err);
    ks_free(&text);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

/* Python writes NaN and Infinity, which JSON lacks. Their replacements are as long, so that errors
 * give the right column.
 * @return about how many values there are. */
static size_t replace_non_finite(char *text)
{
    static const struct {
        const char *word, *replacement;
    } words[] = {{"NaN", "\"?\""}, {"Infinity", "1.0e+300"}};
    bool quoted = false;
    size_t values = 0;

    for (char *c = text; *c; c++) {
        if (*c == '"') {
            quoted = !quoted;
        } else if (quoted) {
            c += *c == '\\' && c[1];
        } else if (*c == ',' || *c == '[' || *c == '{') {
            values++;
        } else if (*c == 'N' || *c == 'I') {
            const int which = *c == 'I';
            const size_t length = strlen(words[which].word);
            if (clift_has_prefix(c, words[which].word))
                c = (char *)mempcpy(c, words[which].replacement, length) - 1;
        }
    }
    return values;
}

clift_status clift_json_parse_python(char *text, json_t **out, clift_error *err)
{
    *out = NULL;
    if (replace_non_finite(text) > CLIFT_MAX_JSON_VALUES)
        return clift_fail(err, CLIFT_EFORMAT, "the JSON has over %d values", CLIFT_MAX_JSON_VALUES);
    return parse(text, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, out, err);
}

const char *clift_json_member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool clift_json_int(const json_t *json, int low, int high, int *value)
{
    const double number = json_number_value(json);
    if (!json_is_number(json) || number < low || number > high || number != (int)number)
        return false;
    *value = (int)number;
    return true;
}

bool clift_json_lists_text(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_array_size(list) > 0;
}

json_t *clift_json_text(const char *text)
{
    char *valid = clift_valid_copy(text);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

json_t *clift_json_append(json_t *array, json_t *element)
{
    if (!json_array_append_new(array, element))
        return array;
    json_decref(array);
    return NULL;
}

clift_status clift_json_write(const json_t *json, FILE *file, clift_error *err)
{
    if (json_dumpf(json, file, CLIFT_JSON_STYLE) && !ferror(file))
        return clift_out_of_memory(err);
    fputc('\n', file);
    return CLIFT_OK;
}

size_t clift_json_count(const json_t *object, const char *key)
{
    const json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? count : 0;
}

void clift_write_headings(const json_t *headings, FILE *file)
{
    for (size_t i = 0; i < json_array_size(headings); i++) {
        fputc('\t', file);
        clift_write_text_cell(json_string_value(json_array_get(headings, i)), file);
    }
}

bool clift_json_same_member(const json_t *a, const json_t *b, const char *key)
{
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);
    return first == second || json_equal(first, second);
}

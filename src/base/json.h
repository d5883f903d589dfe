/* JSON, through Jansson. */
#ifndef CLIFT_BASE_JSON_H
#define CLIFT_BASE_JSON_H

#include <jansson.h>

#include "base/error.h"

/* Fifteen digits print a number as the user typed it. */
enum { CLIFT_JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

enum { CLIFT_MAX_JSON_VALUES = 2000000 }; /* in a model's JSON; docs/limits.md states it */

/** Reads a file that a program wrote. A missing file succeeds, with `*out` null; an unreadable one
 * is CLIFT_EIO, and a damaged one CLIFT_EFORMAT. Errors do not name it. */
CLIFT_NODISCARD clift_status clift_json_load(const char *path, json_t **out, clift_error *err);

/** Reads a user's file, which may be anything that base/lines.h reads. It must exist, and must not
 * repeat a key. Errors name it. */
CLIFT_NODISCARD clift_status clift_json_file_read(const char *path, json_t **out, clift_error *err);

/** Parses JSON as Python writes it, and overwrites parts of `text`. Every number becomes a real.
 * Infinity becomes one too large for a float, and NaN a string, so no number check accepts them. */
CLIFT_NODISCARD clift_status clift_json_parse_python(char *text, json_t **out, clift_error *err);

/** The member `key` if it is a string, else "". */
const char *clift_json_member_text(const json_t *object, const char *key);

/** Whether `json` is a whole number from `low` to `high`, which then goes to `value`. */
bool clift_json_int(const json_t *json, int low, int high, int *value);

/** Whether `list` is an array of at least one string, and of nothing else. */
bool clift_json_lists_text(const json_t *list);

/** Whether both objects lack the member, or have equal ones. */
bool clift_json_same_member(const json_t *a, const json_t *b, const char *key);

/** Whether a value is missing or null. */
static inline bool clift_json_absent(const json_t *json)
{
    return !json || json_is_null(json);
}

/** The caller checks the stream for a failed write. */
CLIFT_NODISCARD clift_status clift_json_write(const json_t *json, FILE *file, clift_error *err);

/** A member that is a count, or 0. */
size_t clift_json_count(const json_t *object, const char *key);

/** Takes ownership of both. @return the array; null if either is null or memory runs out. */
json_t *clift_json_append(json_t *array, json_t *element);

/** Writes an array of users' texts as the further cells of a row. */
void clift_write_headings(const json_t *headings, FILE *file);

/** A JSON string of a user's text. Null if memory runs out. */
json_t *clift_json_text(const char *text);

#endif

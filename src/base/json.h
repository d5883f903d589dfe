/* JSON, through Jansson. */
#ifndef CLIFT_BASE_JSON_H
#define CLIFT_BASE_JSON_H

#include <jansson.h>

#include "base/error.h"

/* Fifteen digits print a number as the user typed it. */
enum { CLIFT_JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

/** A failed write is left for the stream's owner to find. */
CLIFT_NODISCARD clift_status clift_json_write(const json_t *json, FILE *file, clift_error *err);

/** A member that is a count, or 0. */
size_t clift_json_count(const json_t *object, const char *key);

/** Takes over both, and gives the array back; or null, if either is null or memory runs out. */
json_t *clift_json_append(json_t *array, json_t *element);

/** A JSON string of a user's text. Null if memory runs out. */
json_t *clift_json_text(const char *text);

#endif

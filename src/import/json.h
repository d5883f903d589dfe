/* JSON as Python and Keras write it. */
#ifndef CLIFT_IMPORT_JSON_H
#define CLIFT_IMPORT_JSON_H

#include <stdbool.h>

#include <jansson.h>

#include "base/error.h"

/** Overwrites parts of `text`. Every number becomes a real; Infinity becomes one that is infinite
 *  as a float, and NaN a string, so that no option accepts it. The caller owns `*root`. */
CLIFT_NODISCARD clift_status clift_json_parse(char *text, json_t **root, clift_error *err);

/** The same for a file, which may start with a byte order mark. Messages do not name it. */
CLIFT_NODISCARD clift_status clift_json_load(const char *path, json_t **root, clift_error *err);

/** The items of a wrapped tuple or TensorShape; anything else, null included, as it is. */
json_t *clift_json_unwrap(json_t *json);

/** The member `key` if it is a string, else "". */
const char *clift_json_member_text(const json_t *object, const char *key);

/** Whether `json` is a whole number from `low` to `high`, which then goes to `value`. */
bool clift_json_int(const json_t *json, int low, int high, int *value);

/** Whether a value is missing or null. */
static inline bool clift_json_absent(const json_t *json)
{
    return !json || json_is_null(json);
}

#endif

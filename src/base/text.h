/* Strings. */
#ifndef CLIFT_BASE_TEXT_H
#define CLIFT_BASE_TEXT_H

#include <limits.h>

#include "base/error.h"

#define CLIFT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/** As asprintf: the caller frees the result, which is null if memory runs out. */
CLIFT_PRINTF(1) char *clift_format(const char *format, ...);

/** Longer than a file's name can be, so that the system refuses one that was cut short. */
typedef struct {
    char text[2 * NAME_MAX];
} clift_name_buffer;

/** A short formatted string, which needs no freeing. For paths, see clift_path_of. */
CLIFT_PRINTF(1) clift_name_buffer clift_named(const char *format, ...);

bool clift_has_prefix(const char *text, const char *prefix);

/** The size of the UTF-8 byte-order mark that starts `text`, or 0. */
size_t clift_byte_order_mark(const char *text);

#endif

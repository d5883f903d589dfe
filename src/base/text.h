/* Strings. */
#ifndef CLIFT_BASE_TEXT_H
#define CLIFT_BASE_TEXT_H

#include "base/error.h"

#define CLIFT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/** As asprintf: the caller frees the result, which is null if memory runs out. */
CLIFT_PRINTF(1) char *clift_format(const char *format, ...);

bool clift_has_prefix(const char *text, const char *prefix);

/** The size of the UTF-8 byte-order mark that starts `text`, or 0. */
size_t clift_byte_order_mark(const char *text);

#endif

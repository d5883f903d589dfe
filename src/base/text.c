#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *clift_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

clift_name_buffer clift_named(const char *format, ...)
{
    clift_name_buffer name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

bool clift_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

size_t clift_byte_order_mark(const char *text)
{
    return clift_has_prefix(text, CLIFT_BYTE_ORDER_MARK) ? strlen(CLIFT_BYTE_ORDER_MARK) : 0;
}

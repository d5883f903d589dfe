#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

/* Messages quote users' files, whose control characters must not reach a terminal. */
void clift_error_vset(clift_error *err, const char *format, va_list arguments)
{
    vsnprintf(err->message, sizeof err->message, format, arguments);
    for (char *c = err->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
}

void clift_error_set(clift_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clift_error_vset(err, format, arguments);
    va_end(arguments);
}

void clift_error_append(clift_error *err, const char *format, ...)
{
    clift_error addition;
    va_list arguments;
    va_start(arguments, format);
    clift_error_vset(&addition, format, arguments);
    va_end(arguments);
    const clift_error start = *err;
    clift_error_set(err, "%s%s", start.message, addition.message);
}

void clift_error_prefix(clift_error *err, const char *format, ...)
{
    const clift_error cause = *err;
    clift_error context;
    va_list arguments;
    va_start(arguments, format);
    clift_error_vset(&context, format, arguments);
    va_end(arguments);
    clift_error_set(err, "%s: %s", context.message, cause.message);
}

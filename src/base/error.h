/* A failure is a status and a message, to which each caller may add context. A message names an
 * option in backquotes, as in `image_size`, and never by its flag: cli/messages.c translates it. */
#ifndef CLIFT_BASE_ERROR_H
#define CLIFT_BASE_ERROR_H

#include <stdarg.h>

#include "clift/status.h"

#define CLIFT_PRINTF(format_index) \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

/** Ends a message about a model without DNA. */
#define CLIFT_RUN_INSTEAD "token inputs are not explained, but clift run predicts from any arrays"

CLIFT_PRINTF(2) void clift_error_set(clift_error *err, const char *format, ...);
void clift_error_vset(clift_error *err, const char *format, va_list arguments);
CLIFT_PRINTF(2) void clift_error_append(clift_error *err, const char *format, ...);
CLIFT_PRINTF(2) void clift_error_prefix(clift_error *err, const char *format, ...);

/* Macros, so that compilers and analysers see which status comes back. */

/** Writes the message and yields `status`. */
#define clift_fail(err, status, ...) (clift_error_set((err), __VA_ARGS__), (status))
/** Puts "context: " before the message and yields `status`. */
#define clift_wrap(err, status, ...) (clift_error_prefix((err), __VA_ARGS__), (status))
#define clift_out_of_memory(err) clift_fail((err), CLIFT_ENOMEM, "out of memory")

#endif

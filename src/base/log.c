#include "base/log.h"

#include <stdarg.h>

void clift_log(const clift_observer *observer, clift_severity severity, const char *format, ...)
{
    clift_error line;
    va_list arguments;
    va_start(arguments, format);
    clift_error_vset(&line, format, arguments);
    va_end(arguments);
    if (observer->message)
        observer->message(observer->context, severity, line.message);
}

clift_status clift_log_progress(const clift_observer *observer, const char *activity, size_t done,
                                size_t total, clift_error *err)
{
    if (!observer || !observer->progress ||
        observer->progress(observer->context, activity, done, total))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_ESTOPPED, "stopped while %s", activity);
}

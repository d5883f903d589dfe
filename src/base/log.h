/* Messages and progress, sent to a job's observer. */
#ifndef CLIFT_BASE_LOG_H
#define CLIFT_BASE_LOG_H

#include "base/error.h"
#include "clift/observer.h"

CLIFT_PRINTF(3)
void clift_log(const clift_observer *observer, clift_severity severity, const char *format, ...);

/** The observer may be null. Work of unknown size gives `done` as its total.
 *  @return CLIFT_ESTOPPED if the observer asks to stop. */
CLIFT_NODISCARD clift_status clift_log_progress(const clift_observer *observer,
                                                const char *activity, size_t done, size_t total,
                                                clift_error *err);

#endif

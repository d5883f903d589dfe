/* How a job reports messages and progress. Part of clift.h. */
#ifndef CLIFT_API_OBSERVER_H
#define CLIFT_API_OBSERVER_H

#include "status.h"

typedef enum { CLIFT_NOTE, CLIFT_WARNING } clift_severity;

/** Either function may be null. They are called by one thread at a time, but not always the same.
 */
typedef struct {
    void (*message)(void *context, clift_severity severity, const char *line);
    /** `activity` is static, such as "scoring". @return false to stop the job. */
    bool (*progress)(void *context, const char *activity, size_t done, size_t total);
    void *context;
} clift_observer;

#endif

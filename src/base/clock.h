#ifndef CLIFT_BASE_CLOCK_H
#define CLIFT_BASE_CLOCK_H

#include <time.h>

static inline double clift_seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/** Monotonic: changes to the system clock do not affect it. */
static inline double clift_seconds(void)
{
    return clift_seconds_on(CLOCK_MONOTONIC);
}

#endif

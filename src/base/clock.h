#ifndef CLIFT_BASE_CLOCK_H
#define CLIFT_BASE_CLOCK_H

#include <time.h>

/** Monotonic: changes to the system clock do not affect it. */
static inline double clift_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif

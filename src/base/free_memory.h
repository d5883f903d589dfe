/* How much more memory the process may take. */
#ifndef CLIFT_BASE_FREE_MEMORY_H
#define CLIFT_BASE_FREE_MEMORY_H

#include <stddef.h>

/** Megabytes to take as free, in place of what the system says. */
#define CLIFT_MEMORY_VARIABLE "CLIFT_FREE_MB"

typedef struct {
    size_t bytes;
    const char *limit;   /* what sets it, as in "on this machine"; static */
    size_t thread_bytes; /* that each further thread takes of it */
} clift_free_memory;

/** The least that the machine, the process's cgroups and its ulimits leave. Cached files count as
 *  free, and swap does not. A limit that cannot be read is left out. */
clift_free_memory clift_find_free_memory(void);

#endif

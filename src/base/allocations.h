/* Blocks of memory that are freed together, so that a run of allocations needs one check. */
#ifndef CLIFT_BASE_ALLOCATIONS_H
#define CLIFT_BASE_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>

/** Starts as {0}. */
typedef struct {
    struct clift_allocation *last;
    bool failed; /* whether any allocation has */
} clift_allocations;

/** Zeroed and 64-byte aligned, since some kernels load weights in place. Null on failure. */
void *clift_allocate(clift_allocations *memory, size_t count, size_t size);

/** A formatted string. Null on failure. */
__attribute__((format(printf, 2, 3))) char *clift_allocate_text(clift_allocations *memory,
                                                                const char *format, ...);

/** Moves all of `other`'s blocks to `memory`. */
void clift_allocations_take(clift_allocations *memory, clift_allocations *other);

void clift_allocations_release(clift_allocations *memory);

#endif

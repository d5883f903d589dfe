#include "base/allocations.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

struct clift_allocation {
    struct clift_allocation *previous;
    char bytes[];
};

void *clift_allocate(clift_allocations *memory, size_t count, size_t size)
{
    size_t bytes;
    const bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX / 2;
    struct clift_allocation *block = fits ? calloc(1, sizeof *block + CACHE_LINE + bytes) : NULL;
    if (!block) {
        memory->failed = true;
        return NULL;
    }
    /* Page faults are most of the time that a large model takes to load. Failure is harmless. */
    if (bytes >= 2 * HUGE_PAGE)
        madvise(block->bytes + -(uintptr_t)block->bytes % HUGE_PAGE,
                (bytes / HUGE_PAGE - 1) * HUGE_PAGE, MADV_HUGEPAGE);
    block->previous = memory->last;
    memory->last = block;
    return block->bytes + -(uintptr_t)block->bytes % CACHE_LINE;
}

char *clift_allocate_text(clift_allocations *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = clift_allocate(memory, size, 1);
    va_start(arguments, format);
    vsnprintf(text, text ? size : 0, format, arguments);
    va_end(arguments);
    return text;
}

void clift_allocations_take(clift_allocations *memory, clift_allocations *other)
{
    while (other->last) {
        struct clift_allocation *block = other->last;
        other->last = block->previous;
        block->previous = memory->last;
        memory->last = block;
    }
}

void clift_allocations_release(clift_allocations *memory)
{
    while (memory->last) {
        struct clift_allocation *previous = memory->last->previous;
        free(memory->last);
        memory->last = previous;
    }
    memory->failed = false;
}

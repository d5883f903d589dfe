#include "cpu/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *clift_cpu_allocate(size_t bytes)
{
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    const size_t size = CLIFT_ROUND_UP(CLIFT_MAX(bytes, 1), alignment);
    void *memory = aligned_alloc(alignment, size);
    if (!memory)
        return NULL;
    /* Dilated taps lie pages apart, so huge pages save TLB misses. Failure is harmless.
     * A last page that is less than half used is not worth its memory. */
    if (alignment == HUGE_PAGE)
        madvise(memory, (bytes + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

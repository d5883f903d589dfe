/* Each allocation has pages of its own, and ends as near to a guard page as its alignment lets it.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "simulator.h"

enum { ALIGNMENT = 256 }; /* all that cuMemAlloc promises */

typedef struct block {
    struct block *next;
    sim_memory_kind kind;
    char *start, *pages; /* a guard page lies on either side of `pages` */
    size_t bytes, page_bytes;
    uint32_t *users;
    bool filled;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block *blocks;

size_t sim_total_bytes(void)
{
    return (size_t)sim_setting("CLIFT_SIM_MEMORY", 16384) << 20;
}

size_t sim_free_bytes(void)
{
    size_t used = 0;
    pthread_mutex_lock(&lock);
    for (const block *b = blocks; b; b = b->next)
        used += b->kind == SIM_DEVICE ? b->bytes : 0;
    pthread_mutex_unlock(&lock);
    return sim_total_bytes() - CLIFT_MIN(used, sim_total_bytes());
}

/* All ones is a NaN. Filling late spares memory that is only ever set aside. */
static void expose(block *b, bool exposed)
{
    REQUIRE(!mprotect(b->pages, b->page_bytes, exposed ? PROT_READ | PROT_WRITE : PROT_NONE));
    if (exposed && !b->filled)
        memset(b->pages, 0xff, b->page_bytes);
    b->filled |= exposed;
}

void *sim_allocate(sim_memory_kind kind, size_t bytes)
{
    const size_t page = sysconf(_SC_PAGESIZE), page_bytes = CLIFT_ROUND_UP(bytes, page);
    REQUIRE(bytes > 0);
    if (kind == SIM_DEVICE && bytes > sim_free_bytes())
        return NULL;
    char *mapped = mmap(NULL, page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mapped != MAP_FAILED);

    block *b = sim_new(sizeof *b);
    *b = (block){.kind = kind, .pages = mapped + page, .bytes = bytes, .page_bytes = page_bytes};
    b->start = b->pages + page_bytes - CLIFT_ROUND_UP(bytes, ALIGNMENT);
    expose(b, kind == SIM_PINNED);
    pthread_mutex_lock(&lock);
    b->next = blocks;
    blocks = b;
    pthread_mutex_unlock(&lock);
    return b->start;
}

void sim_free(sim_memory_kind kind, void *memory)
{
    const size_t page = sysconf(_SC_PAGESIZE);
    pthread_mutex_lock(&lock);
    block **link = &blocks;
    while (*link && (*link)->start != memory)
        link = &(*link)->next;
    block *b = *link;
    REQUIRE(b && b->kind == kind);
    *link = b->next;
    pthread_mutex_unlock(&lock);
    munmap(b->pages - page, b->page_bytes + 2 * page);
    free(b->users);
    sim_delete(b);
}

void sim_check_range(sim_memory_kind kind, const void *start, size_t bytes, size_t alignment,
                     const char *what)
{
    const uintptr_t first = (uintptr_t)start;
    bool inside = false;
    pthread_mutex_lock(&lock);
    for (const block *b = blocks; b && !inside; b = b->next)
        inside = b->kind == kind && first >= (uintptr_t)b->start &&
                 first + bytes <= (uintptr_t)b->start + b->bytes;
    pthread_mutex_unlock(&lock);
    if (!inside)
        sim_violation("%s, %zu bytes, is not within one allocation of %s memory", what, bytes,
                      kind == SIM_DEVICE ? "device" : "pinned");
    if (first % alignment)
        sim_violation("%s is not aligned to %zu bytes", what, alignment);
}

sim_allocation sim_find_allocation(uintptr_t address)
{
    sim_allocation found = {0};
    pthread_mutex_lock(&lock);
    for (block *b = blocks; b && !found.start; b = b->next)
        if (b->kind == SIM_DEVICE && address - (uintptr_t)b->pages < b->page_bytes) {
            if (!b->users)
                b->users = calloc(CLIFT_CEIL_DIV(b->bytes, 4), sizeof *b->users);
            REQUIRE(b->users);
            found = (sim_allocation){b->start, b->bytes, b->users};
        }
    pthread_mutex_unlock(&lock);
    return found;
}

void sim_forget_users(void)
{
    pthread_mutex_lock(&lock);
    for (block *b = blocks; b; b = b->next) {
        free(b->users);
        b->users = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void sim_check_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    REQUIRE((uintptr_t)a + a_bytes <= (uintptr_t)b || (uintptr_t)b + b_bytes <= (uintptr_t)a);
}

void sim_expose_memory(const void *start, bool exposed)
{
    pthread_mutex_lock(&lock);
    for (block *b = blocks; b; b = b->next)
        if (b->kind == SIM_DEVICE && (!start || (uintptr_t)start - (uintptr_t)b->start < b->bytes))
            expose(b, exposed);
    pthread_mutex_unlock(&lock);
}

/* The command ends as soon as memory runs out, whichever library asked for it. HDF5 and others may
 * crash after a failed allocation, or call a sound file damaged. A job resumes as after a kill. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Larger requests come from clift, which says what they were for, or from a damaged file. */
enum { LARGEST_FATAL = 256 << 20 };

/* glibc's allocator, under its other names. */
void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void glibc_free(void *memory) __asm__("__libc_free");

static pid_t command; /* 0 while the libraries start */

__attribute__((constructor)) static void start(void)
{
    struct rlimit limit;
    command = getpid();
    /* Each thread's own arena would take 64 MB of the limit, however little it held. */
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

static void *checked(void *memory, size_t count, size_t size)
{
    if (memory || !count || !size || size > LARGEST_FATAL / count)
        return memory;
    /* In the child that test-reads a model file, failing would mean that the file is damaged. The
     * parent reads it next, and reports the lack of memory. */
    if (command && command != getpid())
        _exit(EXIT_SUCCESS);
    flockfile(stderr); /* for good, so that only one thread says it */
    fputs("clift: error: out of memory; raise the limit (see ulimit -a), or use fewer threads\n",
          stderr);
    _exit(EXIT_FAILURE);
}

void *malloc(size_t size)
{
    return checked(glibc_malloc(size), 1, size);
}

void *calloc(size_t nmemb, size_t size)
{
    return checked(glibc_calloc(nmemb, size), nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return checked(glibc_realloc(ptr, size), 1, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return checked(glibc_memalign(alignment, size), 1, size);
}

void *memalign(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

void free(void *ptr)
{
    glibc_free(ptr);
}

#include "base/free_memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/cgroups.h"

static void tighten(clift_free_memory *least, clift_free_memory other)
{
    if (other.bytes < least->bytes)
        *least = other;
}

/* These limits count addresses, and so the whole stack of every thread. */
static clift_free_memory left_under(int resource, const char *used_field, const char *name)
{
    enum { THREAD_STACK = 2 << 20 };
    const long used_kib = clift_read_statistic("/proc/self", "status", used_field);
    struct rlimit limit;

    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return (clift_free_memory){.bytes = SIZE_MAX};
    const size_t used = (size_t)used_kib << 10;
    return (clift_free_memory){limit.rlim_cur > used ? limit.rlim_cur - used : 0, name,
                               THREAD_STACK};
}

clift_free_memory clift_find_free_memory(void)
{
    const char *stated = getenv(CLIFT_MEMORY_VARIABLE);
    const size_t megabytes = stated ? strtoul(stated, NULL, 10) : 0;

    if (megabytes && megabytes < SIZE_MAX / 1000000)
        return (clift_free_memory){megabytes * 1000000, "according to " CLIFT_MEMORY_VARIABLE, 0};
    const long machine_kib = clift_read_statistic("/proc", "meminfo", "MemAvailable:");
    clift_free_memory least = {machine_kib ? (size_t)machine_kib << 10 : SIZE_MAX,
                               "on this machine", 0};
    tighten(&least, (clift_free_memory){clift_cgroup_free_bytes("/proc/self"),
                                        "within the limit of the job or container", 0});
    tighten(&least, left_under(RLIMIT_AS, "VmSize:", "under ulimit -v"));
    tighten(&least, left_under(RLIMIT_DATA, "VmData:", "under ulimit -d"));
    return least;
}

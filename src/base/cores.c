#include "base/cores.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cgroups.h"
#include "base/util.h"

static int permitted_cores(void)
{
    cpu_set_t mask;
    const long cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                           ? CPU_COUNT(&mask)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    const long quota = clift_cpu_quota("/proc/self");
    return (int)CLIFT_MAX(CLIFT_MIN(cores, quota), 1);
}

int clift_thread_count(int wanted)
{
    if (wanted > 0 && getenv(CLIFT_OVERSUBSCRIBE_VARIABLE))
        return wanted;
    const int cores = permitted_cores();
    return wanted > 0 ? CLIFT_MIN(wanted, cores) : cores;
}

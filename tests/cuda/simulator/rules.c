/* Settings, injected failures, and the bookkeeping that finds leaks. */
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "simulator.h"

void sim_violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("simulated GPU: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

long sim_setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

int sim_capability(void)
{
    return (int)sim_setting("CLIFT_SIM_CAPABILITY", 90);
}

/* From the CUDA C++ Programming Guide's table of compute capabilities. */
int sim_most_shared_bytes(void)
{
    switch (sim_capability()) {
    case 70:
        return 96 << 10;
    case 75:
        return 64 << 10;
    case 80:
    case 87:
        return 163 << 10;
    case 90:
    case 100:
        return 227 << 10;
    default:
        return (sim_capability() < 70 ? 48 : 99) << 10;
    }
}

bool sim_uses_tf32(bool allowed)
{
    return allowed || sim_setting("CLIFT_SIM_TF32", 0);
}

int sim_injected(const char *function)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char counted[128];
    static long calls;
    const char *rule = getenv("CLIFT_SIM_FAIL");
    long code = 0;

    pthread_mutex_lock(&lock);
    if (strcmp(rule ? rule : "", counted) != 0) {
        snprintf(counted, sizeof counted, "%s", rule ? rule : "");
        calls = 0;
    }
    const size_t length = strcspn(counted, " ");
    if (length && strncmp(function, counted, length) == 0) {
        char *rest;
        code = strtol(counted + length, &rest, 10);
        const long failing = strtol(rest, NULL, 10);
        if (failing && ++calls != failing)
            code = 0;
    }
    pthread_mutex_unlock(&lock);
    return (int)code;
}

static atomic_long live_handles;

void *sim_new(size_t bytes)
{
    void *handle = calloc(1, bytes);
    REQUIRE(handle);
    live_handles++;
    return handle;
}

void sim_delete(void *handle)
{
    REQUIRE(handle);
    live_handles--;
    free(handle);
}

__attribute__((destructor)) static void find_leaks(void)
{
    if (live_handles)
        sim_violation("%ld handles or allocations were never freed", (long)live_handles);
}

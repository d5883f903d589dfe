#ifndef CLIFT_TESTS_CPU_ISAS_H
#define CLIFT_TESTS_CPU_ISAS_H

#include "cpu/cpu.h"
#include "support/testing.h"

/** Runs `check` on each level of kernels that this machine has. */
static inline void on_every_level(int threads, void (*check)(clift_device *device))
{
    const char *level;
    for (int i = 0; (level = clift_cpu_isa_name(i)); i++) {
        clift_device *device;
        clift_error err;
        assert_ok(clift_cpu_open(threads, level, &device, &err), &err);
        assert_contains(device->name, level);
        print_message("%s\n", device->name);
        check(device);
        device->backend->close(device);
    }
}

#endif

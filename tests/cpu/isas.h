#ifndef CLIFT_TESTS_CPU_ISAS_H
#define CLIFT_TESTS_CPU_ISAS_H

#include "cpu/cpu.h"
#include "support/testing.h"

/** Runs `check` on each instruction set that this machine has. */
static inline void on_every_isa(int threads, void (*check)(clift_device *device))
{
    const char *isa;
    for (int i = 0; (isa = clift_cpu_isa_name(i)); i++) {
        clift_device *device;
        clift_error err;
        assert_ok(clift_cpu_open(threads, isa, &device, &err), &err);
        assert_contains(device->name, isa);
        print_message("%s\n", device->name);
        check(device);
        device->backend->close(device);
    }
}

#endif

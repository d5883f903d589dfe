#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/gpus.h"

enum { EXIT_SKIPPED = 77 };

static bool simulated;

const char *simulator_folder(void)
{
    return CLIFT_SIMULATOR;
}

/* The loader's path is read when a program starts, so this one loads the driver by hand. */
void use_simulator(void)
{
    if (!dlopen(CLIFT_SIMULATOR "/libcuda.so.1", RTLD_NOW))
        fail_test("%s", dlerror());
    const char *path = getenv("LD_LIBRARY_PATH");
    setenv("LD_LIBRARY_PATH", path ? text("%s:%s", CLIFT_SIMULATOR, path) : CLIFT_SIMULATOR, 1);
    setenv("CLIFT_CUDA_LIBRARIES", CLIFT_SIMULATOR, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    simulated = true;
}

void choose_gpu(int argc, char **argv)
{
    clift_error why;
    int count;
    if (argc == 1) {
        use_simulator();
    } else if (argc > 2 || strcmp(argv[1], "--gpu") != 0) {
        fail_test("usage: %s [--gpu]", argv[0]);
    } else if (!clift_gpus_count(&count, &why) && count == 0) {
        printf("skipped: %s\n", why.message);
        exit(EXIT_SKIPPED);
    }
}

bool gpu_is_real(void)
{
    return !simulated;
}

static void refuse_warning(void *context, clift_severity severity, const char *line)
{
    (void)context, (void)severity;
    fail_test("%s", line);
}

clift_device *open_gpu(clift_precision precision)
{
    const clift_device_options options = {.name = "cuda", .precision = precision};
    clift_device *device;
    clift_error err;
    assert_ok(clift_device_open(&options, &device, &err), &err);
    if ((strstr(clift_device_describe(device), "simulated") != NULL) != simulated)
        fail_test("this suite is not meant for %s", clift_device_describe(device));
    clift_device_set_observer(device, &(clift_observer){.message = refuse_warning});
    return device;
}

clift_device *open_gpu_forcing(const char *method, clift_precision precision)
{
    setenv("CLIFT_CUDA_METHOD", method, 1);
    clift_device *device = open_gpu(precision);
    unsetenv("CLIFT_CUDA_METHOD");
    return device;
}

void in_both_precisions(void (*check)(clift_device *device))
{
    for (clift_precision p = CLIFT_PRECISION_EXACT; p <= CLIFT_PRECISION_FAST; p++) {
        clift_device *device = open_gpu(p);
        check(device);
        clift_device_close(device);
    }
}

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cpu/cpu.h"
#include "device/gpus.h"

const char *clift_precision_name(clift_precision precision)
{
    return precision == CLIFT_PRECISION_FAST ? "fast" : "exact";
}

static clift_status open_cpu(const clift_device_options *options, clift_device **out,
                             clift_error *err)
{
    const clift_status status = clift_cpu_open(options->threads, NULL, out, err);
    if (!status)
        (*out)->precision = options->precision;
    return status;
}

/* The N of "cuda:N", 0 for "cuda", and -1 for anything else. */
static int gpu_index(const char *name)
{
    enum { MOST_DIGITS = 4 };
    if (!clift_has_prefix(name, "cuda:"))
        return strcmp(name, "cuda") == 0 ? 0 : -1;
    const char *number = name + strlen("cuda:");
    const size_t digits = strspn(number, "0123456789");
    return digits && digits <= MOST_DIGITS && !number[digits] ? (int)strtol(number, NULL, 10) : -1;
}

/* A GPU that fails is never replaced by the CPU: a job would then take days without saying why. */
static clift_status unusable(int index, clift_status status, const clift_error *why,
                             clift_error *err)
{
    return clift_fail(err, status, "cuda:%d: %s. To run without a GPU, use `device` cpu", index,
                      why->message);
}

clift_status clift_device_open(const clift_device_options *options, clift_device **out,
                               clift_error *err)
{
    const clift_device_options chosen = options ? *options : (clift_device_options){0};
    const char *name = chosen.name ? chosen.name : "auto";
    const bool automatic = strcmp(name, "auto") == 0;
    const int index = automatic ? 0 : gpu_index(name);
    clift_error why;
    int count;

    *out = NULL;
    if (strcmp(name, "cpu") == 0)
        return open_cpu(&chosen, out, err);
    if (index < 0)
        return clift_fail(err, CLIFT_EINVAL, "there is no device \"%s\"; see clift devices", name);
    clift_status status = clift_gpus_count(&count, &why);
    if (!status && count == 0 && automatic)
        return open_cpu(&chosen, out, err);
    if (count == 0)
        return unusable(index, CLIFT_EDEVICE, &why, err);
    if (index >= count)
        return clift_fail(err, CLIFT_EDEVICE,
                          "there is no cuda:%d among %d GPU%s; see clift devices", index, count,
                          count == 1 ? "" : "s");
    status = clift_gpu_open(index, &chosen, out, &why);
    return status ? unusable(index, status, &why, err) : CLIFT_OK;
}

void clift_device_close(clift_device *device)
{
    if (device)
        device->backend->close(device);
}

void clift_device_set_observer(clift_device *device, const clift_observer *observer)
{
    device->observer = observer ? *observer : (clift_observer){0};
}

const char *clift_device_describe(const clift_device *device)
{
    return device->name;
}

void clift_devices_list(clift_device_visitor *visit, void *context)
{
    const clift_device_options options = {0};
    clift_device *device;
    clift_error why;
    int count;

    bool usable = !open_cpu(&options, &device, &why);
    visit("cpu", usable, usable ? device->name : why.message, context);
    clift_device_close(device);

    if (clift_gpus_count(&count, &why) || count == 0)
        visit("cuda", false, why.message, context);
    for (int index = 0; index < count; index++) {
        char name[32];
        snprintf(name, sizeof name, "cuda:%d", index);
        usable = !clift_gpu_open(index, &options, &device, &why);
        visit(name, usable, usable ? device->name : why.message, context);
        clift_device_close(device);
    }
}

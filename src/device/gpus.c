#include "device/gpus.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/own_folder.h"
#include "base/paths.h"
#include "graph/module.h"

#define MODULE "libclift_cuda.so"

/* CUresult values, from cuda.h, which a build without the toolkit lacks. */
enum {
    OUT_OF_MEMORY = 2,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    DRIVER_MISMATCH = 803,
    UNKNOWN_ERROR = 999
};

/* ISO C has no cast from an object pointer to a function pointer. */
static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

/* A login node often has the driver's library without its kernel module. */
static bool means_no_gpu(int result)
{
    return result == 0 || result == NO_DEVICE || result == STUB_LIBRARY ||
           (result == UNKNOWN_ERROR &&
            clift_path_probe("/proc/driver/nvidia") == CLIFT_PATH_MISSING);
}

/* The loader gives its reason only as text. A driver that is there must not pass for absent. */
static clift_status not_loaded(const char *reason, clift_error *why)
{
    if (strstr(reason, "failed to map") || strstr(reason, "cannot map") ||
        strstr(reason, strerror(ENOMEM)))
        return clift_fail(why, CLIFT_EDEVICE, "out of memory for the NVIDIA driver (%s)", reason);
    if (strstr(reason, strerror(EIO)) || strstr(reason, strerror(ESTALE)))
        return clift_fail(why, CLIFT_EDEVICE, "the NVIDIA driver cannot be read (%s)", reason);
    return clift_fail(why, CLIFT_OK, "there is no NVIDIA driver (%s)", reason);
}

clift_status clift_gpus_count(int *count, clift_error *why)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    int (*start)(unsigned flags), (*count_devices)(int *count);

    *count = 0;
    if (visible && !*visible)
        return clift_fail(why, CLIFT_OK, "CUDA_VISIBLE_DEVICES is empty, which hides every GPU");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver || !find_function(driver, "cuInit", &start) ||
        !find_function(driver, "cuDeviceGetCount", &count_devices))
        return not_loaded(dlerror(), why);

    int result = start(0);
    if (result == 0 && (result = count_devices(count)) == 0 && *count > 0)
        return CLIFT_OK;
    *count = 0;
    if (means_no_gpu(result))
        return clift_fail(why, CLIFT_OK, "the NVIDIA driver finds no GPU");
    if (result == OUT_OF_MEMORY)
        return clift_fail(why, CLIFT_EDEVICE,
                          "the NVIDIA driver cannot start: out of memory; it "
                          "reserves much address space, so lift any ulimit -v");
    return clift_fail(
        why, CLIFT_EDEVICE, "the NVIDIA driver cannot start (error %d); %s", result,
        result == DRIVER_MISMATCH
            ? "its library and kernel module differ in version, so restart the machine"
            : "see what nvidia-smi says");
}

/* It stays loaded, like the libraries that it loads. */
static clift_status load_module(clift_module_entry **entry, clift_error *err)
{
    /* The last is for a library in a folder such as lib/x86_64-linux-gnu. */
    static const char *const places[] = {MODULE, "../lib/clift/" MODULE, "../clift/" MODULE};
    clift_path folder;

    if (clift_own_folder(&folder, err))
        return clift_wrap(err, CLIFT_EDEVICE, "the CUDA module cannot be found");
    for (size_t i = 0; i < CLIFT_COUNT(places); i++) {
        const clift_path path = clift_path_of("%s/%s", folder.text, places[i]);
        if (clift_path_probe("%s", path.text) == CLIFT_PATH_MISSING)
            continue;
        void *module = dlopen(path.text, RTLD_NOW);
        if (module && find_function(module, CLIFT_MODULE_ENTRY, entry))
            return CLIFT_OK;
        return clift_fail(err, CLIFT_EDEVICE, "%s; install clift again", dlerror());
    }
    return clift_fail(err, CLIFT_EDEVICE,
                      "this clift has no CUDA back end (no " MODULE " in %s or ../lib/clift); "
                      "install a release, or build it where nvcc and cuDNN 9 are installed",
                      folder.text);
}

/* No observer can be set yet, so the description tells of it. */
static void note_replaced_method(void *context, clift_severity severity, const char *line)
{
    static const char note[] = ", on which a method gives wrong numbers and is replaced";
    clift_device *device = context;
    const size_t length = strlen(device->name);

    (void)severity, (void)line;
    if (!strstr(device->name, note))
        snprintf(device->name + length, sizeof device->name - length, "%s", note);
}

static clift_status check(clift_device *device, clift_error *err)
{
    clift_device_set_observer(
        device, &(clift_observer){.message = note_replaced_method, .context = device});
    const clift_status status = clift_device_check(device, err);
    clift_device_set_observer(device, NULL);
    return status;
}

clift_status clift_gpu_open(int index, const clift_device_options *options, clift_device **out,
                            clift_error *err)
{
    clift_module_entry *entry;
    clift_status status;

    *out = NULL;
    if ((status = load_module(&entry, err)) ||
        (status = entry(clift_module_version, index, options, out, err)) ||
        (status = check(*out, err))) {
        clift_device_close(*out);
        *out = NULL;
    }
    return status;
}

/* The CPU and GPUs. Part of clift.h. */
#ifndef CLIFT_API_DEVICE_H
#define CLIFT_API_DEVICE_H

#include "observer.h"

typedef struct clift_device clift_device;

typedef enum {
    CLIFT_PRECISION_EXACT, /* float32 accuracy */
    CLIFT_PRECISION_FAST   /* scores within 1e-2, where the device gains by it */
} clift_precision;

/** "exact" or "fast". */
CLIFT_API const char *clift_precision_name(clift_precision precision);

typedef struct {
    const char *name; /* "cpu", "cuda", "cuda:N", or "auto", which null also means */
    int threads;      /* at most; 0 for every core that the process may use */
    clift_precision precision;
} clift_device_options;

/** `options` may be null. */
CLIFT_API CLIFT_NODISCARD clift_status clift_device_open(const clift_device_options *options,
                                                         clift_device **out, clift_error *err);
CLIFT_API void clift_device_close(clift_device *device);

/** Where the device's warnings go; at first, nowhere. A GPU gives one when an engine opens and
 *  finds that a method gives wrong numbers, so that a slower one must replace it. The observer is
 *  copied. Set it before any engine opens on the device. */
CLIFT_API void clift_device_set_observer(clift_device *device, const clift_observer *observer);

/** A line for people, such as "cpu (avx512, 2 threads)". Lasts as long as the device. */
CLIFT_API const char *clift_device_describe(const clift_device *device);

/** `detail` describes a usable device, or says why it is not. Both last until the call returns. */
typedef void clift_device_visitor(const char *name, bool usable, const char *detail, void *context);
CLIFT_API void clift_devices_list(clift_device_visitor *visit, void *context);

#endif

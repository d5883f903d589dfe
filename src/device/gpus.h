/* Finding GPUs, loading the module that drives them, and checking one before it is used. */
#ifndef CLIFT_DEVICE_GPUS_H
#define CLIFT_DEVICE_GPUS_H

#include "graph/backend.h"

/** How many GPUs the process may use. With none it succeeds, and gives the reason in `why`; it
 * fails when there seems to be one, but the driver cannot start. It needs no module. */
CLIFT_NODISCARD clift_status clift_gpus_count(int *count, clift_error *why);

/** Loads the CUDA module, opens GPU number `index` and checks it. */
CLIFT_NODISCARD clift_status clift_gpu_open(int index, const clift_device_options *options,
                                            clift_device **out, clift_error *err);

/** Fails unless the device predicts and explains a small network as the CPU does. */
CLIFT_NODISCARD clift_status clift_device_check(clift_device *device, clift_error *err);

#endif

/* The CPU back end. A sample's results are the same to the bit whatever the threads. */
#ifndef CLIFT_CPU_CPU_H
#define CLIFT_CPU_CPU_H

#include "graph/backend.h"

/** Names the widest instruction set to use, such as "avx2". */
#define CLIFT_CPU_VARIABLE "CLIFT_CPU"

/** The instruction sets that this machine can run, best first. @return null past the last. */
const char *clift_cpu_isa_name(int index);

/** `threads` is as for clift_thread_count. `isa` null means the environment's, else the best. */
CLIFT_NODISCARD clift_status clift_cpu_open(int threads, const char *isa, clift_device **out,
                                            clift_error *err);

bool clift_is_cpu(const clift_device *device);

#endif

/* How the CPU divides work among its threads, within the memory at hand. */
#ifndef CLIFT_CPU_SCHEDULE_H
#define CLIFT_CPU_SCHEDULE_H

#include "cpu/isa.h"
#include "graph/backend.h"

/** @return CLIFT_ENOMEM if not even one arena fits. */
CLIFT_NODISCARD clift_status clift_cpu_schedule(const clift_device *device,
                                                const clift_cpu_isa *isa, const clift_plan *plan,
                                                clift_workload workload, clift_schedule *schedule,
                                                clift_error *err);

#endif

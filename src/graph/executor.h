/* Runs a program on any device. All memory is allocated when it opens. */
#ifndef CLIFT_GRAPH_EXECUTOR_H
#define CLIFT_GRAPH_EXECUTOR_H

#include "graph/backend.h"

typedef struct clift_executor clift_executor;

/** The device and the program must outlive the executor. */
CLIFT_NODISCARD clift_status clift_executor_open(clift_device *device, const clift_graph *program,
                                                 clift_workload workload, clift_executor **out,
                                                 clift_error *err);
void clift_executor_close(clift_executor *executor);

clift_schedule clift_executor_schedule(const clift_executor *executor);

/** Runs up to the schedule's number of samples, with any number of references.
 *  Different workers may run at the same time.
 *  `inputs` go by port, each [sample], or [reference][sample] in the reference stage.
 *  So do `outputs`; a null one is not wanted. */
CLIFT_NODISCARD clift_status clift_executor_run(clift_executor *executor, int worker,
                                                clift_batch_size batch, const void *const *inputs,
                                                float *const *outputs, clift_error *err);

#endif

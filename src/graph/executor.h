/* Runs a program on any device. All memory is allocated when it opens. */
#ifndef CLIFT_GRAPH_EXECUTOR_H
#define CLIFT_GRAPH_EXECUTOR_H

#include "graph/backend.h"
#include "graph/stopwatch.h"

typedef struct clift_executor clift_executor;

/** The device and the program must outlive the executor. */
CLIFT_NODISCARD clift_status clift_executor_open(clift_device *device, const clift_graph *program,
                                                 clift_workload workload, clift_executor **out,
                                                 clift_error *err);
void clift_executor_close(clift_executor *executor);

clift_schedule clift_executor_schedule(const clift_executor *executor);
const clift_plan *clift_executor_plan(const clift_executor *executor);

/* As the back end's members of these names. */
const char *clift_executor_method(const clift_executor *executor, int step);
bool clift_executor_is_chained(const clift_executor *executor, int step);

/** From the next run on, steps run one at a time, under the stopwatch. Null ends that. */
void clift_executor_set_stopwatch(clift_executor *executor, clift_stopwatch *stopwatch);

/** Runs up to the schedule's number of samples, with any number of references.
 *  Different workers may run at the same time.
 *  `inputs` go by port, each [sample], or [reference][sample] in the reference stage.
 *  So do `outputs`; a null one is not wanted. */
CLIFT_NODISCARD clift_status clift_executor_run(clift_executor *executor, int worker,
                                                clift_batch_size batch, const void *const *inputs,
                                                float *const *outputs, clift_error *err);

#endif

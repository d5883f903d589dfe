/* Times a plan's steps while a batch runs, so that each meets its real input. */
#ifndef CLIFT_GRAPH_STOPWATCH_H
#define CLIFT_GRAPH_STOPWATCH_H

#include "graph/backend.h"

typedef struct {
    double seconds;
    double instances; /* that were computed in that time: samples, times their references */
} clift_step_time;

typedef struct {
    /** A shorter launch is repeated to last this long, so that waiting for a GPU is a small part of
     *  its time. That adds references up again, and so spoils the batch's results. */
    double least_seconds;
    clift_step_time *steps; /* totals, by step */
} clift_stopwatch;

/** Launches a step alone on its queue, and waits for it. One thread at a time. */
CLIFT_NODISCARD clift_status clift_stopwatch_launch(clift_stopwatch *stopwatch,
                                                    const clift_backend *backend,
                                                    clift_queue *queue, const clift_launch *launch,
                                                    clift_error *err);

#endif

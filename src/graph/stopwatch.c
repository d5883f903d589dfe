#include "graph/stopwatch.h"

#include "base/clock.h"

enum { MOST_REPEATS = 64 };

clift_status clift_stopwatch_launch(clift_stopwatch *stopwatch, const clift_backend *backend,
                                    clift_queue *queue, const clift_launch *launch,
                                    clift_error *err)
{
    clift_step_time *total = &stopwatch->steps[launch->step];
    clift_status status = backend->wait(queue, err); /* for the copies before it */

    for (int repeats = 1; !status; repeats *= 4) {
        const double began = clift_seconds();
        for (int i = 0; !status && i < repeats; i++)
            status = backend->launch(queue, launch, err);
        if (status || (status = backend->wait(queue, err)))
            break;
        const double seconds = clift_seconds() - began;
        if (seconds >= stopwatch->least_seconds || repeats >= MOST_REPEATS) {
            total->seconds += seconds;
            total->instances += (double)repeats * launch->batch.samples * launch->batch.references;
            break;
        }
    }
    return status;
}

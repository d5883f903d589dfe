/* A job's messages and progress on standard error: a bar on a terminal, and a line now and then in
 * a log. */
#ifndef CLIFT_CLI_PROGRESS_H
#define CLIFT_CLI_PROGRESS_H

#include "clift/observer.h"

typedef struct {
    bool on_terminal, bar_is_shown;
    const char *activity;
    size_t done;
    double began, next_report; /* of that activity, in seconds */
    double last_line;
} clift_progress;

/** Once work begins, the first SIGINT or SIGTERM stops the job cleanly. A second ends the program
 * at once, and so does a stop that takes over a few seconds. */
clift_observer clift_progress_start(clift_progress *progress);

void clift_progress_clear(clift_progress *progress);

/** If a signal stopped the job, ends the program by it, as shells and schedulers expect. */
void clift_progress_pass_on_signal(void);

#endif

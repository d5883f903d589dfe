/* Where a command's time goes, and in how much of it only one thread can work. All time counts as
 * serial but that of a pipeline's workers, so nothing is left out for want of a timer.
 *
 * The timers are the whole process's. They do nothing until started, which only the command does.
 */
#ifndef CLIFT_BASE_TIMERS_H
#define CLIFT_BASE_TIMERS_H

typedef enum {
    CLIFT_PHASE_START, /* loading the model, and reading and checking the input */
    CLIFT_PHASE_COMPUTE,
    CLIFT_PHASE_ASSEMBLY,
    CLIFT_PHASE_TABLES,
    CLIFT_PHASE_TRACKS,
    CLIFT_PHASE_PUBLISH, /* syncing the results, and deleting the journals */
    CLIFT_PHASES
} clift_phase;

/** In seconds. */
typedef struct {
    const char *name;
    double wall, cpu;
    double shared;  /* of `wall`, while several workers ran */
    double in_turn; /* what those workers did one at a time */
} clift_phase_times;

/** Begins the first phase. Call it before any thread starts. */
void clift_timers_start(void);
/** Ends the phase in progress. No other thread may be working. */
void clift_timers_enter(clift_phase phase);

/* These enclose the work of several workers. The second takes what the first returns. */
double clift_timers_begin_shared(void);
void clift_timers_end_shared(double began);

/** Counts the time since `began`, a clift_seconds(), as `in_turn`: that of an ordered step, or
 * under a lock that all workers need. Any thread may call it. */
void clift_timers_add_turn(double began);

/** Of the times that the phase has ended. */
clift_phase_times clift_timers_read(clift_phase phase);

#endif

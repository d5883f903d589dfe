/* DIR/clift-unfinished, which runs on several machines may share. It holds the job's record and
 * lists, a journal for each part, and the results while they are assembled.
 *
 * A run first takes its turn to look at the workspace or set it up, and locks the parts that it
 * will write before it ends that turn. The kernel drops the locks of a run that dies. */
#ifndef CLIFT_RUN_WORKSPACE_H
#define CLIFT_RUN_WORKSPACE_H

#include <jansson.h>
#include <stdio.h>

#include "clift/status.h"

#define CLIFT_WORKSPACE "clift-unfinished"
/** Ends the name of a DIR whose results are made into a legacy tool's files, and which then goes.
 */
#define CLIFT_INTERIM_SUFFIX ".clift-work"

enum { CLIFT_ALL_PARTS = -1 };

/** Starts as {0}. */
typedef struct clift_workspace {
    const char *folder; /* DIR */
    char *path;
    size_t made_from;
    FILE *lock;
    json_t *record; /* of the work in it; null if there is none */
} clift_workspace;

/** Creates what is missing, waits for the turn, and loads the record. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_workspace_open(clift_workspace *space, const char *folder,
                                                  clift_error *err);

/** Removes the workspace unless it holds saved samples, or another run is using it. */
void clift_workspace_close(clift_workspace *space);

/** Makes `part` the only one that this run holds. Fails at once if another run has it. */
CLIFT_NODISCARD clift_status clift_workspace_lock(clift_workspace *space, int part,
                                                  clift_error *err);

void clift_workspace_end_turn(clift_workspace *space);

/** Replaces the record on disk, at a stroke, with the one in `space`. */
CLIFT_NODISCARD clift_status clift_workspace_save_record(const clift_workspace *space,
                                                         clift_error *err);

/* These two need all parts locked. */

/** Deletes the work, record first. */
void clift_workspace_clear(clift_workspace *space);
/** Deletes the half-written results of runs that were killed. */
void clift_workspace_sweep(const clift_workspace *space);

/** The record of the work in a folder, as clift_record_load gives it, without taking a turn. */
json_t *clift_workspace_peek(const char *folder);

#endif

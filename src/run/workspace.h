/* DIR/clift-unfinished, which runs on several machines may share. It holds the job's record and
 * lists, a journal for each part, and the results while they are assembled.
 *
 * A run holds the setup lock while it inspects or sets up the workspace, and locks the parts that
 * it will write before releasing it. The kernel drops the locks of a run that dies. */
#ifndef CLIFT_RUN_WORKSPACE_H
#define CLIFT_RUN_WORKSPACE_H

#include <jansson.h>
#include <stdio.h>

#include "clift/observer.h"
#include "store/folder.h"

#define CLIFT_WORKSPACE "clift-unfinished"
/** The suffix of a temporary DIR, whose results are converted to a legacy tool's files. */
#define CLIFT_INTERIM_SUFFIX ".clift-work"

enum { CLIFT_ALL_PARTS = -1 };

/** Starts as {0}. */
typedef struct clift_workspace {
    const char *folder; /* DIR */
    char *path;
    size_t made_from;
    FILE *lock;             /* null if DIR cannot be written */
    clift_error unwritable; /* then why */
    bool has_locks;         /* whether the file system does */
    json_t *record;         /* of the work in it; null if there is none */
} clift_workspace;

/** Creates what is missing, waits for the setup lock, and loads the record. Close it even on
 *  failure. The observer may stop it. Finished results may be read-only: then this succeeds, and
 *  whatever would write fails. */
CLIFT_NODISCARD clift_status clift_workspace_open(clift_workspace *space, const char *folder,
                                                  const clift_observer *observer, clift_error *err);

/** Only creates DIR/`name` and waits for its setup lock, for work that has no record. */
CLIFT_NODISCARD clift_status clift_workspace_enter(clift_workspace *space, const char *folder,
                                                   const char *name, const clift_observer *observer,
                                                   clift_error *err);

/** Removes the workspace unless it holds saved samples, or another run is using it. */
void clift_workspace_close(clift_workspace *space);

/** Fails if DIR is read-only. */
CLIFT_NODISCARD clift_status clift_workspace_check_writable(const clift_workspace *space,
                                                            clift_error *err);

/** Whether it has a record, and a journal that is not empty. A study's journals are in its
 *  models' folders, so its record alone counts. */
CLIFT_NODISCARD clift_status clift_workspace_holds_samples(const clift_workspace *space,
                                                           bool *holds, clift_error *err);

/** Makes `part` the only one that this run holds. Fails at once if another run has it. */
CLIFT_NODISCARD clift_status clift_workspace_lock(clift_workspace *space, int part,
                                                  clift_error *err);

/** The same, and then releases the setup lock. In a read-only DIR it does nothing. */
CLIFT_NODISCARD clift_status clift_workspace_begin(clift_workspace *space, int part,
                                                   clift_error *err);

/** Atomically replaces a file of the workspace. A null `json` counts as out of memory. */
CLIFT_NODISCARD clift_status clift_workspace_save(const clift_workspace *space, const char *name,
                                                  const json_t *json, clift_error *err);
/** The same for the record in `space`. */
CLIFT_NODISCARD clift_status clift_workspace_save_record(const clift_workspace *space,
                                                         clift_error *err);

/* These two need all parts locked. */

/** Deletes the work, record first. On failure the record or some journals may be left. */
CLIFT_NODISCARD clift_status clift_workspace_clear(clift_workspace *space, clift_error *err);
/** Opens DIR for new results, after deleting the half-written ones of runs that were killed. */
CLIFT_NODISCARD clift_status clift_workspace_stage(const clift_workspace *space, clift_folder **out,
                                                   clift_error *err);

/** The record of the work in a folder, as clift_record_load gives it, without any lock. */
CLIFT_NODISCARD clift_status clift_workspace_peek(const char *folder, json_t **out,
                                                  clift_error *err);

#endif

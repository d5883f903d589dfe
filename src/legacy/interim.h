/* The temporary folder in which a legacy tool's job runs, before its results are converted to the
 * tool's files. One run holds it at a time, from before the job until those files are published. */
#ifndef CLIFT_LEGACY_INTERIM_H
#define CLIFT_LEGACY_INTERIM_H

#include "base/paths.h"
#include "clift/run.h"
#include "run/workspace.h"

/** Starts as {0}, and must not move while open. */
typedef struct {
    clift_path path;
    bool is_resumed;
    clift_workspace guard; /* holds the lock, and the tool's files while they are written */
} clift_interim;

/** Creates or takes over the folder of `prefix` and CLIFT_INTERIM_SUFFIX. Fails at once if another
 *  run holds it. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_interim_open(clift_interim *interim, const char *prefix,
                                                const clift_observer *observer, clift_error *err);

/** Runs a job there. The tools replace what an earlier run left, but this job's own saved work or
 *  results are kept. */
CLIFT_NODISCARD clift_status clift_interim_run(const clift_interim *interim, clift_job job,
                                               const clift_run_options *options, clift_error *err);

/** Opens the folder for the tool's files, so that a killed run leaves nothing in it. */
CLIFT_NODISCARD clift_status clift_interim_stage(const clift_interim *interim, const char *path,
                                                 clift_folder **out, clift_error *err);

/** Gives the job's file `name` the new path `to`. Where the file system has links it also keeps
 *  the old one, so that a failure to publish loses no results. @return 0, or the errno. */
int clift_interim_link(const clift_interim *interim, const char *name, const char *to);

/** Deletes the folder if its results are published, or else if it is empty. */
void clift_interim_close(clift_interim *interim, bool is_published, const clift_observer *observer);

#endif

/* A study's own folder. Each model's work is in a subfolder, so the workspace here holds only the
 * record, which tells `clift merge` the names. */
#ifndef CLIFT_JOBS_STUDY_FOLDER_H
#define CLIFT_JOBS_STUDY_FOLDER_H

#include "run/job_type.h"
#include "run/workspace.h"

/** Opens the job's folder, and fails if it cannot take the study that `record` describes. Close the
 *  workspace even on failure. */
CLIFT_NODISCARD clift_status clift_study_folder_open(const clift_job *job, const json_t *record,
                                                     clift_workspace *space, clift_error *err);

/** Then saves the record, and locks the job's shard. */
CLIFT_NODISCARD clift_status clift_study_folder_begin(const clift_job *job, json_t *record,
                                                      clift_workspace *space, clift_error *err);

/** Joins the tables of the record's `names`, writes run.json, and clears the workspace. */
CLIFT_NODISCARD clift_status clift_study_folder_publish(clift_workspace *space, json_t *record,
                                                        const clift_observer *observer,
                                                        clift_error *err);

/** The first of the `earlier` record's names that `record` lacks, or null. */
const char *clift_study_dropped_name(const json_t *earlier, const json_t *record);

/** As clift_merge, for a folder whose unfinished work is a study. */
CLIFT_NODISCARD clift_status clift_merge_study(const char *folder, const clift_observer *observer,
                                               clift_error *err);

#endif

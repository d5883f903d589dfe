/* A study's own folder. Each model's work is in a subfolder, so the workspace here holds only the
 * record and the outcome of each shard, for `clift merge`. */
#ifndef CLIFT_JOBS_STUDY_FOLDER_H
#define CLIFT_JOBS_STUDY_FOLDER_H

#include "base/text.h"
#include "run/job_type.h"
#include "run/workspace.h"

/** Opens the job's folder, and fails if it cannot take the study that `record` describes. Close the
 *  workspace even on failure. */
CLIFT_NODISCARD clift_status clift_study_folder_open(const clift_job *job, const json_t *record,
                                                     clift_workspace *space, clift_error *err);

/** Saves the record in the open workspace, locks the job's shard, and forgets that shard's last
 * outcome. */
CLIFT_NODISCARD clift_status clift_study_folder_begin(const clift_job *job, json_t *record,
                                                      clift_workspace *space, clift_error *err);

/** Records that a shard has run every model, and which of them `failed`. */
CLIFT_NODISCARD clift_status clift_study_folder_end_shard(const clift_workspace *space, int shard,
                                                          json_t *failed, clift_error *err);
clift_name_buffer clift_study_outcome_file(int shard);

/** Joins the tables of the `finished` models and writes run.json, unless there are none. Then it
 * clears the workspace. */
CLIFT_NODISCARD clift_status clift_study_folder_publish(clift_workspace *space, json_t *finished,
                                                        json_t *failed,
                                                        const clift_observer *observer,
                                                        clift_error *err);

/** Fails unless the list is empty. `log` is where the user finds the reasons. */
CLIFT_NODISCARD clift_status clift_report_failed_models(const json_t *failed, const char *log,
                                                        clift_error *err);

/** As clift_merge, for a folder whose unfinished work is a study. */
CLIFT_NODISCARD clift_status clift_merge_study(const char *folder, const clift_observer *observer,
                                               clift_error *err);

#endif

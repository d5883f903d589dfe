/* Files that are in a job's output folder already, under names that jobs write. */
#ifndef CLIFT_RUN_EXISTING_FILES_H
#define CLIFT_RUN_EXISTING_FILES_H

#include "run/runner.h"

/** Fails if one of them is an input of the job, as with `-r regions.bed -o .`
 *  @param others as in clift_work. */
CLIFT_NODISCARD clift_status clift_protect_inputs(const clift_job *job, const char *const *others,
                                                  clift_error *err);

/** Fails if there is any. */
CLIFT_NODISCARD clift_status clift_protect_existing_files(const char *folder, clift_error *err);

/** Whether a record lists files under `key`, and all are in the folder. */
bool clift_has_listed_files(const char *folder, const json_t *record, const char *key);

/** Once `published` has replaced the results of the `earlier` record, which may be null: deletes
 *  what is left of them, and warns of other files that may pass for new ones. */
void clift_remove_replaced_results(const char *folder, const json_t *earlier,
                                   const clift_folder *published, const clift_observer *observer);

#endif

/* Files that are in a job's output folder already, under names that jobs write. */
#ifndef CLIFT_RUN_EXISTING_FILES_H
#define CLIFT_RUN_EXISTING_FILES_H

#include "run/job_type.h"

/** Fails if one of them is an input of the job, as with `-r regions.bed -o .` */
CLIFT_NODISCARD clift_status clift_protect_inputs(clift_job_types types, const clift_work *work,
                                                  clift_error *err);

/** Fails if there is any. */
CLIFT_NODISCARD clift_status clift_protect_existing_files(clift_job_types types, const char *folder,
                                                          clift_error *err);

/** Whether a record lists files under `key`, and all are in the folder. */
CLIFT_NODISCARD clift_status clift_find_listed_files(const char *folder, const json_t *record,
                                                     const char *key, bool *all, clift_error *err);

/** Once `published`, whose record is `record`, has replaced the results of the `replaced` record,
 * which may be null: deletes what is left of them, and warns of other files that could be mistaken
 * for new results. */
void clift_remove_replaced_results(clift_job_types types, const char *folder,
                                   const json_t *replaced, const json_t *record,
                                   const clift_folder *published, const clift_observer *observer);

#endif

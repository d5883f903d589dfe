/* Whether saved work or results are of a job's input.
 *
 * Finished results have a checksum of all of it. Reading every window for that would hold up each
 * shard, so unfinished work has a spot check: the same checksum, with only some samples' windows.
 * Each journal entry carries its own windows' share, and the shares add up to the whole checksum.
 * Work that release 0.1.0 began has the whole checksum from the start, and no spot check. */
#ifndef CLIFT_RUN_IDENTITY_H
#define CLIFT_RUN_IDENTITY_H

#include "run/job_type.h"
#include "run/workspace.h"

/** XORs into `crc` the share that these samples' windows have. Any thread may call it. */
CLIFT_NODISCARD clift_status clift_add_crc_share(const clift_open_job *job, clift_part samples,
                                                 uint32_t *crc, clift_error *err);

/** Adds the spot check to the job's record, and to its "work" the checksum that the shares
 * complete. */
CLIFT_NODISCARD clift_status clift_record_checksums(clift_open_job *job, clift_error *err);

/** Whether release 0.1.0 began the record's work. */
bool clift_is_first_release(const json_t *record);

/** The first thing in which the job differs from the workspace's work, or null. Lists that an
 *  earlier release worded differently are replaced by the job's. */
CLIFT_NODISCARD clift_status clift_compare_with_work(const clift_open_job *job,
                                                     clift_workspace *space,
                                                     const char **difference, clift_error *err);
/** The same for the record of the results in the job's folder. */
CLIFT_NODISCARD clift_status clift_compare_with_results(const clift_open_job *job,
                                                        const json_t *results,
                                                        const char **difference, clift_error *err);

/** Gives an unfinished record the whole checksum. `crc_share` is the XOR of all entries' shares. */
CLIFT_NODISCARD clift_status clift_complete_checksum(json_t *record, const char *lists,
                                                     uint32_t crc_share, clift_error *err);

#endif

/* Running a job, and merging its shards. */
#ifndef CLIFT_RUN_RUNNER_H
#define CLIFT_RUN_RUNNER_H

#include "run/job_type.h"

/** Does what is left of the job's shard, or of all its samples and then publishes the results. */
CLIFT_NODISCARD clift_status clift_runner_run(clift_job_types types, const clift_job_type *type,
                                              const clift_job *job,
                                              const clift_run_options *overrides,
                                              const void *options, clift_job_context context,
                                              clift_error *err);

/** As clift_merge.
 *  @param may_be_finished whether finished results are expected, and deserve no warning. */
CLIFT_NODISCARD clift_status clift_merge_shards(clift_job_types types, const char *folder,
                                                bool may_be_finished,
                                                const clift_observer *observer, clift_error *err);

#endif

/* `explain_top` is a second job, which explains the strongest variants of the first. */
#ifndef CLIFT_JOBS_VARIANTS_EXPLAIN_TOP_H
#define CLIFT_JOBS_VARIANTS_EXPLAIN_TOP_H

#include "run/job_type.h"

/** Runs one model's job, and then any that `explain_top` asks for. With `chosen_variants` in the
 *  context, it only explains those. */
CLIFT_NODISCARD clift_status clift_run_and_explain(const clift_job *job,
                                                   const clift_run_options *run,
                                                   clift_job_context context, clift_error *err);

/** Explains the context's `chosen_variants`, into the job's folder. */
typedef clift_status clift_explaining_job(const clift_job *job, clift_job_context context,
                                          const void *argument, clift_error *err);

/** Chooses the strongest variants of a table in the job's folder, has them explained in the
 *  subfolder, and records that in run.json. Other explanations there are replaced. */
CLIFT_NODISCARD clift_status clift_explain_strongest(const clift_job *job, const char *table,
                                                     int count, clift_job_context context,
                                                     clift_explaining_job *explain,
                                                     const void *argument, clift_error *err);

#endif

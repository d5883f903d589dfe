/* The kinds of job. jobs.c lists them, and has their public and shared functions. */
#ifndef CLIFT_JOBS_JOBS_H
#define CLIFT_JOBS_JOBS_H

#include "engine/engine.h"
#include "run/job_type.h"

extern const clift_job_type clift_predict_type, clift_shap_type, clift_ism_type,
    clift_variants_type, clift_footprint_type, clift_eval_type, clift_marginalize_type,
    clift_study_type;
extern const clift_job_type *const clift_all_job_types[]; /* ends with null */

/** Finds the one job whose options are set, and checks the others against it. */
CLIFT_NODISCARD clift_status clift_choose_job_type(const clift_run_options *run,
                                                   const clift_job_type **type,
                                                   const void **options, clift_error *err);

/** As clift_run_job, but without the second job of `explain_top`. */
CLIFT_NODISCARD clift_status clift_run_one_job(const clift_job *job, const clift_run_options *run,
                                               clift_job_context context, clift_error *err);

/** Starts an engine for the work's samples, and sets the work's batch size and workers. A second
 *  engine shares those with the first, so it can only lower them. */
CLIFT_NODISCARD clift_status clift_work_start_engine(clift_work *work, clift_engine_setup setup,
                                                     clift_engine **out, clift_error *err);

#endif

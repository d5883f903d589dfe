/* The kinds of job. jobs.c lists them, and has their public and shared functions. */
#ifndef CLIFT_JOBS_JOBS_H
#define CLIFT_JOBS_JOBS_H

#include "engine/engine.h"
#include "run/job_type.h"

extern const clift_job_type clift_predict_type, clift_shap_type, clift_ism_type,
    clift_variants_type, clift_footprint_type, clift_eval_type, clift_marginalize_type;

/** Starts an engine for the work's samples, and sets the work's batch size and workers. A second
 *  engine shares those with the first, so it can only lower them. */
CLIFT_NODISCARD clift_status clift_work_start_engine(clift_work *work, clift_engine_setup setup,
                                                     clift_engine **out, clift_error *err);

#endif

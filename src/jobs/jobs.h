/* The kinds of job. jobs.c lists them, and has their public functions. */
#ifndef CLIFT_JOBS_JOBS_H
#define CLIFT_JOBS_JOBS_H

#include "run/job_type.h"

extern const clift_job_type clift_predict_type, clift_shap_type, clift_ism_type,
    clift_variants_type, clift_footprint_type, clift_eval_type;

#endif

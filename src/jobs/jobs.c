#include "jobs/jobs.h"

#include <limits.h>

#include "clift.h"
#include "run/runner.h"
#include "tools/report/report.h"

static const clift_job_type *const TYPES[] = {
    &clift_predict_type,
    &clift_shap_type,
    &clift_ism_type,
    &clift_variants_type,
    &clift_footprint_type,
    &clift_eval_type,
    NULL,
};

clift_status clift_work_start_engine(clift_work *work, clift_engine_setup setup, clift_engine **out,
                                     clift_error *err)
{
    const bool is_second = work->workers > 0;

    setup.options.samples = work->samples;
    setup.batch_size = work->batch_size;
    const clift_status status =
        clift_engine_start(work->job->model, work->job->device, setup, out, err);
    if (status)
        return status;
    work->workers = CLIFT_MIN((*out)->workers, is_second ? work->workers : INT_MAX);
    work->batch_size = CLIFT_MIN((*out)->batch_size, is_second ? work->batch_size : INT_MAX);
    return CLIFT_OK;
}

clift_status clift_predict_job(const clift_job *job, const clift_predict_job_options *options,
                               clift_error *err)
{
    return clift_runner_run(TYPES, &clift_predict_type, job, options, err);
}

clift_status clift_shap_job(const clift_job *job, const clift_shap_job_options *options,
                            clift_error *err)
{
    return clift_runner_run(TYPES, &clift_shap_type, job, options, err);
}

clift_status clift_ism_job(const clift_job *job, const clift_ism_options *options, clift_error *err)
{
    return clift_runner_run(TYPES, &clift_ism_type, job, options, err);
}

clift_status clift_variants_job(const clift_job *job, const clift_variants_options *options,
                                clift_error *err)
{
    return clift_runner_run(TYPES, &clift_variants_type, job, options, err);
}

clift_status clift_footprint_job(const clift_job *job, const clift_footprint_job_options *options,
                                 clift_error *err)
{
    return clift_runner_run(TYPES, &clift_footprint_type, job, options, err);
}

clift_status clift_eval_job(const clift_job *job, const clift_eval_job_options *options,
                            clift_error *err)
{
    return clift_runner_run(TYPES, &clift_eval_type, job, options, err);
}

clift_status clift_merge(const char *folder, clift_observer observer, clift_error *err)
{
    return clift_merge_shards(TYPES, folder, &observer, err);
}

clift_status clift_write_report(const char *folder, const clift_report_options *options,
                                clift_error *err)
{
    return clift_report_on_run(TYPES, folder, options, err);
}

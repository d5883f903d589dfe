#include "legacy/chrombpnet_run.h"

#include "model/profile.h"

clift_status clift_chrombpnet_open(clift_legacy_run *run, const clift_job *job,
                                   const clift_legacy_options *options, const char *stem,
                                   clift_error *err)
{
    clift_status status = clift_legacy_open(run, job, options, stem, NULL, err);
    if (status)
        return status;
    if (run->model->input_count > 1 || clift_track_count(run->model) > 1)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has controls or several tracks, which no ChromBPNet model has; use "
                          "clift shap, predict or footprint",
                          run->model->path);
    if (!(status = clift_legacy_read(run, job->regions, err)))
        clift_legacy_drop_unusable(run, 0);
    return status;
}

#include "legacy/chrombpnet.h"

#include "model/profile.h"

clift_status clift_chrombpnet_open(clift_front *front, const clift_job *job,
                                   const clift_legacy_options *options, const char *stem,
                                   clift_error *err)
{
    clift_status status = clift_front_open(front, job, options, stem, NULL, err);
    if (status)
        return status;
    if (front->model->input_count > 1 || clift_track_count(front->model) > 1)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has controls or several tracks, which no ChromBPNet model has; use "
                          "clift shap, predict or footprint",
                          front->model->path);
    if (!(status = clift_front_read(front, job->regions, err)))
        clift_front_drop_unfit(front, 0);
    return status;
}

/* The report of a study: several named models, each with an ordinary run in a subfolder. */
#include <string.h>

#include "base/error.h"
#include "tools/report/regions.h"
#include "tools/report/study.h"
#include "tools/report/variants.h"

clift_status clift_gather_study(const clift_report *report, clift_error *err)
{
    const char *job = clift_json_member_text(report->run, "job");
    const clift_status status = clift_list_models(report, err);

    if (status)
        return status;
    if (!strcmp(job, "variants"))
        return clift_gather_variant_study(report, err);
    if (!strcmp(job, "shap") || !strcmp(job, "ism"))
        return clift_gather_region_study(report, &clift_scored_regions, err);
    if (!strcmp(job, "predict"))
        return clift_gather_region_study(report, &clift_predicted_regions, err);
    return clift_fail(err, CLIFT_EINVAL,
                      "a study of %s has no report of its own; report on one model, as in "
                      "clift report %s/%s",
                      job, report->folder, clift_study_name(report, 0));
}

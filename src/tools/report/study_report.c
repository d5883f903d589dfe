/* The report of a study: several named models, each with an ordinary run in a subfolder. */
#include "base/error.h"
#include "tools/report/content.h"

clift_status clift_gather_study(const clift_report *report, clift_error *err)
{
    const char *name = json_string_value(json_array_get(json_object_get(report->run, "names"), 0));
    return clift_fail(err, CLIFT_EINVAL,
                      "a study of %s has no report of its own; report on one model, as in "
                      "clift report %s/%s",
                      clift_json_member_text(report->run, "job"), report->folder,
                      name ? name : "NAME");
}

/* Writes the HTML report of a finished run. */
#ifndef CLIFT_TOOLS_REPORT_REPORT_H
#define CLIFT_TOOLS_REPORT_REPORT_H

#include "clift/report.h"
#include "run/job_type.h"

/** As clift_write_annotated_report. */
CLIFT_NODISCARD clift_status clift_report_on_run(clift_job_types types, const char *folder,
                                                 const clift_report_options *options,
                                                 const clift_report_annotations *annotations,
                                                 clift_error *err);

#endif

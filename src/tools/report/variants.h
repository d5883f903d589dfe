/* The reports of variants, for one model or for a study. */
#ifndef CLIFT_TOOLS_REPORT_VARIANTS_H
#define CLIFT_TOOLS_REPORT_VARIANTS_H

#include "base/paths.h"
#include "tools/report/content.h"

/** Gives the items what the run has of their logos, profiles and outputs. */
CLIFT_NODISCARD clift_gatherer clift_fill_variants;

/** Gives them what the run in `folder` has, which explains some of the same variants. */
CLIFT_NODISCARD clift_status clift_add_explanations(const clift_report *report, clift_path folder,
                                                    clift_error *err);

/** Each item has the `effects` of all models, and `lanes` for the strongest few, which are as the
 *  items of those models' own reports. */
CLIFT_NODISCARD clift_gatherer clift_gather_variant_study;

#endif

/* The reports of jobs on windows of DNA, for one model or for a study. */
#ifndef CLIFT_TOOLS_REPORT_REGIONS_H
#define CLIFT_TOOLS_REPORT_REGIONS_H

#include "tools/report/region_scan.h"

/** Starts as {0}. Close `file`, even on failure. */
typedef struct {
    clift_h5_input *file;
    clift_measure measure;
    bool joins_tiles; /* whether the results lie along the sequence */
} clift_region_ranking;

typedef struct {
    /** Fails with CLIFT_EINVAL if the run lacks what the options rank by. */
    clift_status (*choose_ranking)(const clift_report *report, clift_region_ranking *ranking,
                                   clift_error *err);
    clift_gatherer *fill; /* adds the values of the chosen items */
} clift_region_job;

extern const clift_region_job clift_scored_regions, clift_predicted_regions;

CLIFT_NODISCARD clift_status clift_gather_regions(const clift_report *report,
                                                  const clift_region_job *job, clift_error *err);

/** A region is as strong as in its strongest model. Its item has `lanes`, which are as the items of
 *  the models' own reports. */
CLIFT_NODISCARD clift_status clift_gather_region_study(const clift_report *study,
                                                       const clift_region_job *job,
                                                       clift_error *err);

/* For those two. */

/** Offers every region of the run to the report's selection. It reads only those that were asked
 *  for. */
CLIFT_NODISCARD clift_status clift_offer_regions(const clift_report *report,
                                                 const clift_region_ranking *ranking,
                                                 clift_error *err);

/** Drops the weakest items, and then the first one's weakest lanes, until the page is small enough.
 *  @param heads how many each item or lane will have. */
void clift_limit_page(const clift_report *report, size_t heads);

#endif

/* The runs inside a run's folder: a study's models, and explained variants. Each is read through a
 * report of its own, which fills items of the whole. */
#ifndef CLIFT_TOOLS_REPORT_STUDY_H
#define CLIFT_TOOLS_REPORT_STUDY_H

#include "base/paths.h"
#include "tools/report/content.h"

typedef struct {
    clift_report report;
    clift_path folder;
    clift_allocations memory;
    json_t *record;
} clift_inner_report;

/** Opens the run in `folder`, for a report with the outer one's options and selection. Close it
 *  even on failure. */
CLIFT_NODISCARD clift_status clift_inner_report_open(clift_inner_report *inner,
                                                     const clift_report *outer, clift_path folder,
                                                     json_t *content, clift_error *err);
void clift_inner_report_close(clift_inner_report *inner);

/** Sets the tree's `models`: for each of the study's, an object that is the tree of its report. */
CLIFT_NODISCARD clift_status clift_list_models(const clift_report *study, clift_error *err);

size_t clift_study_size(const clift_report *study);
const char *clift_study_name(const clift_report *study, size_t model);

/** Opens a model's run as the report of its lanes. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_open_model(clift_inner_report *inner, const clift_report *study,
                                              size_t model, clift_error *err);

/** Appends {model, name, strength} to the item's `lanes`, and drops the weakest of more than
 * `most`.
 *  @param lane null if that was the new one. */
CLIFT_NODISCARD clift_status clift_add_lane(const clift_report *study, json_t *item, size_t model,
                                            double strength, size_t most, json_t **lane,
                                            clift_error *err);

typedef clift_status clift_lane_filler(const clift_report *model, const void *context,
                                       clift_error *err);

/** Calls `fill` for each model that has lanes, with those as its report's items. */
CLIFT_NODISCARD clift_status clift_fill_lanes(const clift_report *study, clift_lane_filler *fill,
                                              const void *context, clift_error *err);

#endif

/* Choosing among the rows of a job on windows of DNA. */
#ifndef CLIFT_TOOLS_REPORT_REGION_RANKING_H
#define CLIFT_TOOLS_REPORT_REGION_RANKING_H

#include "tools/report/content.h"

/** `measure` is called only for the rows that were asked for. */
typedef struct {
    clift_status (*measure)(void *context, size_t row, double *strength, clift_error *err);
    void *context;
} clift_region_ranking;

/** Goes through the coordinates in `file`, with their names from the run's regions, and concludes
 *  the report's choice. */
CLIFT_NODISCARD clift_status clift_choose_windows(const clift_report *report, clift_h5_input *file,
                                                  clift_region_ranking ranking, clift_error *err);

/** Sets `start` in `object` to where the row's window in `file` begins. */
CLIFT_NODISCARD clift_status clift_put_start(json_t *object, clift_h5_input *file, size_t row,
                                             clift_error *err);

/** Sets `prediction` in `item`, from predicted.h5 or predictions.h5. */
CLIFT_NODISCARD clift_status clift_put_prediction(json_t *item, clift_h5_input *file, size_t row,
                                                  clift_error *err);

#endif

/* predictions.tsv, the last step of the predict job. */
#ifndef CLIFT_JOBS_PREDICTIONS_TABLE_H
#define CLIFT_JOBS_PREDICTIONS_TABLE_H

#include "run/job_type.h"

/** The notes are the table's lines, with users' text unguarded and without the last column. */
CLIFT_NODISCARD clift_status clift_write_predictions_table(const clift_finish *finish,
                                                           clift_error *err);

#endif

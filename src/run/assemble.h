/* From a workspace's journals to the results, under their final names. */
#ifndef CLIFT_RUN_ASSEMBLE_H
#define CLIFT_RUN_ASSEMBLE_H

#include "run/job_type.h"
#include "run/workspace.h"

/** All parts must be locked. On success the work is cleared, and on failure it is as it was. */
CLIFT_NODISCARD clift_status clift_assemble(clift_job_types types, clift_workspace *space,
                                            const clift_observer *observer, int threads,
                                            clift_error *err);

#endif

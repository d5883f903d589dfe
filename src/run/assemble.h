/* Builds the result files from a workspace's journals, and publishes them. */
#ifndef CLIFT_RUN_ASSEMBLE_H
#define CLIFT_RUN_ASSEMBLE_H

#include "run/job_type.h"
#include "run/outlines.h"

/** All parts must be locked and finished. Success clears the workspace; failure keeps the saved
 *  work. */
CLIFT_NODISCARD clift_status clift_assemble(clift_job_types types, clift_workspace *space,
                                            const clift_outlines *outlines,
                                            const clift_observer *observer, int threads,
                                            clift_error *err);

#endif

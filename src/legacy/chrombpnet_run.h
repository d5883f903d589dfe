/* What chrombpnet's three commands share. */
#ifndef CLIFT_LEGACY_CHROMBPNET_RUN_H
#define CLIFT_LEGACY_CHROMBPNET_RUN_H

#include "legacy/legacy_run.h"

/** Opens the run and reads its peaks, for a model of ChromBPNet's shape. */
CLIFT_NODISCARD clift_status clift_chrombpnet_open(clift_legacy_run *run, const clift_job *job,
                                                   const clift_legacy_options *options,
                                                   const char *stem, clift_error *err);

#endif

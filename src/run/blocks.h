/* Computes the samples that a journal lacks: in parallel blocks, which are saved in order. */
#ifndef CLIFT_RUN_BLOCKS_H
#define CLIFT_RUN_BLOCKS_H

#include "run/job_type.h"
#include "run/journal.h"

CLIFT_NODISCARD clift_status clift_compute_blocks(const clift_open_job *job, clift_journal *journal,
                                                  clift_error *err);

#endif

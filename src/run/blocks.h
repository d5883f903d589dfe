/* Computes the rows that a journal lacks: blocks side by side, saved in order. */
#ifndef CLIFT_RUN_BLOCKS_H
#define CLIFT_RUN_BLOCKS_H

#include "run/journal.h"
#include "run/runner.h"

CLIFT_NODISCARD clift_status clift_compute_blocks(const clift_job *job, const clift_work *work,
                                                  clift_journal *journal, clift_error *err);

#endif

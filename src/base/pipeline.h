/* The ordered pipeline: blocks are worked on in parallel, and committed in order. */
#ifndef CLIFT_BASE_PIPELINE_H
#define CLIFT_BASE_PIPELINE_H

#include <stddef.h>

#include "base/error.h"

/** Blocks of nearly equal times need no more than this to keep a worker busy. */
enum { CLIFT_SLOTS_PER_WORKER = 2 };

typedef struct {
    size_t blocks;
    int workers; /* no more are started than there are blocks */
    /** Buffers that carry a block from `work` to `commit`. Having more than there are workers lets
     *  a worker go on while an earlier block is unfinished. */
    int slots;
    void *context;
    clift_status (*work)(void *context, size_t block, int worker, int slot, clift_error *err);
    /** Called by one thread at a time. May be null. */
    clift_status (*commit)(void *context, size_t block, int slot, clift_error *err);
    /** Called after each commit, for a wait that must not hold up the next. May be null. */
    clift_status (*after_commit)(void *context, clift_error *err);
} clift_pipeline;

/** After a failure no further block is begun. The one reported is that of the earliest block, so it
 *  does not depend on timing. */
CLIFT_NODISCARD clift_status clift_pipeline_run(const clift_pipeline *pipeline, clift_error *err);

#endif

/* Passes blocks of images through the network.
 *
 * A block's notes hold, for each image, the reason why it cannot be read with its terminator; if
 * that is empty, floats follow: every output for a test image, and `hidden` for a training image.
 * The job's notes begin with every output for a black image, which SimCLR pads batches with. */
#ifndef CLIFT_JOBS_EVAL_EMBED_H
#define CLIFT_JOBS_EVAL_EMBED_H

#include <stdatomic.h>

#include "engine/batch.h"
#include "jobs/eval/sets.h"
#include "run/job_type.h"

/** The first member of the job's state. */
typedef struct {
    clift_engine *engine;
    const clift_image_set *sets[2]; /* test, then training */
    atomic_size_t skipped[2];
    clift_image_loader **loaders; /* by worker */
} clift_embedder;

/** Set `sets` first. It starts an engine for the work's samples. Release it even on failure. */
CLIFT_NODISCARD clift_status clift_embedder_open(clift_embedder *embedder, clift_work *work,
                                                 clift_error *err);
void clift_embedder_release(clift_embedder *embedder);

/* For the job type. A block fails once more than half of a set's images have been unreadable. */
void *clift_embedder_scratch(const void *state, clift_allocations *memory);
CLIFT_NODISCARD clift_status clift_embed_block(void *state, clift_block block, clift_error *err);

#endif

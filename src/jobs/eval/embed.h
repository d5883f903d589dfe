/* Passes blocks of images through the network.
 *
 * A block's notes hold, for each image, the reason why it cannot be read with its terminator; if
 * that is empty, floats follow: every output for a test image, and `hidden` for a training image.
 * The job's notes begin with every output for a black image, which upstream pads batches with. */
#ifndef CLIFT_JOBS_EVAL_EMBED_H
#define CLIFT_JOBS_EVAL_EMBED_H

#include <stdatomic.h>

#include "engine/batch.h"
#include "jobs/eval/sets.h"
#include "run/job_type.h"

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

/** What clift_embed_block needs as a block's scratch. */
void *clift_embedder_scratch(const clift_embedder *embedder, clift_allocations *memory);

/** Fails as soon as more than half of a set's images have been found unreadable. */
CLIFT_NODISCARD clift_status clift_embed_block(clift_embedder *embedder, clift_block block,
                                               clift_error *err);

#endif

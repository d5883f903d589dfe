/* Passes blocks of images through the network.
 *
 * A block's notes hold, for each image, the reason why it cannot be read with its terminator; if
 * that is empty, floats follow: every output for a test image, and `hidden` for a training image.
 * The job's notes begin with every output for a black image, which upstream pads batches with. */
#ifndef CLIFT_JOBS_EVAL_EMBED_H
#define CLIFT_JOBS_EVAL_EMBED_H

#include <stdatomic.h>

#include "engine/decoder_pool.h"
#include "engine/engine.h"
#include "jobs/eval/sets.h"
#include "run/runner.h"

typedef struct {
    const clift_engine *engine;
    const clift_image_set *sets[2]; /* test, then training */
    atomic_size_t skipped[2];
    clift_tray_filler **fillers;  /* by worker */
    clift_unreadable *unreadable; /* a batch for each worker */
} clift_embedder;

/** Set `engine` and `sets` first. Release it even on failure.
 *  @param threads that may decode at once. */
CLIFT_NODISCARD clift_status clift_embedder_open(clift_embedder *embedder, int threads,
                                                 clift_error *err);
void clift_embedder_release(clift_embedder *embedder);

/** Fails as soon as more than half of a set's images have been found unreadable. */
CLIFT_NODISCARD clift_status clift_embed_block(clift_embedder *embedder, clift_block block,
                                               clift_error *err);

#endif

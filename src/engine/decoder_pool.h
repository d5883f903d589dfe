/* Decodes a batch of images onto a tray. A GPU has few workers and large batches, so each worker's
 * filler has threads of its own. */
#ifndef CLIFT_ENGINE_DECODER_POOL_H
#define CLIFT_ENGINE_DECODER_POOL_H

#include "image/images.h"
#include "model/model.h"

/** One thread at a time. */
typedef struct clift_tray_filler clift_tray_filler;

/** Why an image could not be read; empty if it could. */
typedef struct {
    char text[256];
} clift_unreadable;

/** `threads` includes the caller. Sets *out even on failure. */
CLIFT_NODISCARD clift_status clift_tray_filler_open(const clift_model *model, int threads,
                                                    clift_tray_filler **out, clift_error *err);
void clift_tray_filler_close(clift_tray_filler *filler);

/** Puts those of images [first, first + count) that can be read in `input`, in order and without
 *  gaps. `unreadable` gets an entry for each of the `count`. */
CLIFT_NODISCARD clift_status clift_tray_fill(clift_tray_filler *filler, const clift_images *images,
                                             size_t first, int count, float *input,
                                             clift_unreadable *unreadable, clift_error *err);

#endif

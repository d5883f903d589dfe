/* From the ways in which people name a TensorFlow checkpoint, to its files. */
#ifndef CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H
#define CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H

#include "base/error.h"

typedef struct {
    char *folder; /* the model folder */
    char *prefix; /* for clift_bundle_open; null if there is no checkpoint */
} clift_checkpoint;

/** `path` is a model folder, its file "checkpoint", a prefix, or one of a prefix's files. Anything
 *  else, a SavedModel included, succeeds without a prefix. Release `found` in every case. */
CLIFT_NODISCARD clift_status clift_checkpoint_locate(const char *path, clift_checkpoint *found,
                                                     clift_error *err);
void clift_checkpoint_release(clift_checkpoint *found);

#endif

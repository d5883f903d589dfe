/* From the ways in which people name a TensorFlow checkpoint, to its files. */
#ifndef CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H
#define CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H

#include "base/error.h"

typedef struct {
    char *folder; /* the model folder */
    char *prefix; /* for clift_bundle_open */
} clift_checkpoint;

/** Whether `path` is a model folder, its file "checkpoint", a prefix, or one of a prefix's files. A
 * SavedModel is not. */
bool clift_is_checkpoint(const char *path);

/** For such a path. Release `found` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_checkpoint_locate(const char *path, clift_checkpoint *found,
                                                     clift_error *err);
void clift_checkpoint_release(clift_checkpoint *found);

#endif

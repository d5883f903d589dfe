/* From the ways in which people name a TensorFlow checkpoint, to its files. */
#ifndef CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H
#define CLIFT_IMPORT_TENSORFLOW_CHECKPOINT_H

#include "import/model_file.h"

typedef struct {
    clift_path folder; /* the model folder */
    clift_path prefix; /* for clift_bundle_open */
} clift_checkpoint;

/** Whether `path` is a model folder, its file "checkpoint", a prefix, or one of a prefix's files. A
 * SavedModel is not. */
bool clift_is_checkpoint(const char *path, clift_finder *finder);

/** For such a path. */
CLIFT_NODISCARD clift_status clift_checkpoint_locate(const char *path, clift_checkpoint *found,
                                                     clift_error *err);

#endif

#ifndef CLIFT_BUNDLE_TORCH_WRITER_H
#define CLIFT_BUNDLE_TORCH_WRITER_H

#include "weights.h"

typedef struct {
    const char *key;
    int value;
} setting;

/** Writes {"config": ..., "state_dict": ...} as torch.save did before 1.6, which needs no zip file.
 *  `config` ends with a null key. */
CLIFT_NODISCARD clift_status write_torch_file(clift_folder *folder, const char *name,
                                              const setting *config, const weight_list *weights,
                                              clift_error *err);

#endif

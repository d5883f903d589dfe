/* NumPy's .npz files: zip files of .npy arrays. Callers add the path to an error. */
#ifndef CLIFT_TOOLS_ARRAYS_NPZ_H
#define CLIFT_TOOLS_ARRAYS_NPZ_H

#include "base/file.h"

typedef struct clift_npz_member clift_npz_member;

/** `name` is the array's, without ".npy". Both it and the member last for the call. */
typedef clift_status clift_npz_visitor(void *context, const char *name, clift_npz_member *member,
                                       clift_error *err);

CLIFT_NODISCARD clift_status clift_npz_walk(const clift_file *file, clift_npz_visitor *visit,
                                            void *context, clift_error *err);

/** The size of the whole .npy file. */
uint64_t clift_npz_size(const clift_npz_member *member);

/** Reads the next `size` bytes, or what is left. The checksum is checked at the end. */
CLIFT_NODISCARD clift_status clift_npz_read(clift_npz_member *member, void *bytes, size_t size,
                                            size_t *count, clift_error *err);

#endif

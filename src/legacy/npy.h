/* NumPy's files, of float64. */
#ifndef CLIFT_LEGACY_NPY_H
#define CLIFT_LEGACY_NPY_H

#include "legacy/statistics.h"
#include "store/folder.h"

/** Writes <stem>.npy. */
CLIFT_NODISCARD clift_status clift_npy_write(clift_folder *folder, const char *stem,
                                             clift_vector values, clift_error *err);

/** Writes <stem>.npz, with the one key `stem`.
 *  @param columns 0 for a vector; otherwise the values are rows of that many. */
CLIFT_NODISCARD clift_status clift_npz_write(clift_folder *folder, const char *stem,
                                             clift_vector values, size_t columns, clift_error *err);

#endif

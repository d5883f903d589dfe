/* An HDF5 file driver that reads through import/model_file.h. Unlike HDF5's own, it takes no lock,
 * reads from a spool, and tells a failed read from a damaged file. One thread at a time. */
#ifndef CLIFT_IMPORT_KERAS_H5_DRIVER_H
#define CLIFT_IMPORT_KERAS_H5_DRIVER_H

#include <hdf5.h>

#include "import/spool.h"

/** Opens for reading, and stops HDF5 printing errors on this thread. */
CLIFT_NODISCARD clift_status clift_h5_open_model(const clift_spool *spool, const char *path,
                                                 hid_t *file, clift_error *err);

/** `status`, unless a read has failed since this thread last opened a file: then that failure, as
 *  whatever seemed damaged or absent may be neither. */
CLIFT_NODISCARD clift_status clift_h5_outcome(clift_status status, clift_error *err);

#endif

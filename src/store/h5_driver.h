/* An HDF5 file whose writes cannot fail as far as HDF5 knows.
 *
 * HDF5 cannot close a file once its writes fail, and then crashes at exit. So its I/O goes through
 * a driver of ours, which notes the first failure for the caller and always reports success. The
 * driver takes no locks either, which some cluster file systems refuse. */
#ifndef CLIFT_STORE_H5_DRIVER_H
#define CLIFT_STORE_H5_DRIVER_H

#include <hdf5.h>
#include <stdbool.h>

/** Starts zeroed, and must not move while open. */
typedef struct {
    hid_t file, driver;
    int cause; /* the errno of the first failure, after which the file is worthless */
} clift_h5_output;

/** Both return false if HDF5 or the system failed. Close after either outcome; closing twice is
 * harmless.
 */
bool clift_h5_output_create(clift_h5_output *output, const char *path);
bool clift_h5_output_close(clift_h5_output *output);

/** Creates a dataset and the groups on its path. It is deflated in chunks of `chunk_rows`, or
 * contiguous if that is 0. Closing the file closes it. `dims` is overwritten. */
hid_t clift_h5_output_dataset(const clift_h5_output *output, const char *path, hid_t type, int rank,
                              hsize_t *dims, size_t chunk_rows);

#endif

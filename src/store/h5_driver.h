/* An HDF5 file driver whose writes cannot fail as far as HDF5 knows.
 *
 * HDF5 cannot close a file once its writes fail, and then crashes at exit. So its I/O goes through
 * a driver of ours, which notes the first failure for the caller and always reports success. The
 * driver takes no locks either, which some cluster file systems refuse. */
#ifndef CLIFT_STORE_H5_DRIVER_H
#define CLIFT_STORE_H5_DRIVER_H

#include <hdf5.h>
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

/** Its driver information is an int *, which gets the errno of the first failure. The file is
 * worthless after that. */
extern const H5FD_class_t clift_h5_driver;

#endif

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

#include <stdio.h>

#include "base/appender.h"

/** A file that HDF5 writes, and in which clift may take room for bytes of its own. */
typedef struct {
    FILE *stream;
    clift_appender out; /* the file is worthless once this has a `cause` */
    uint64_t allocated;
} clift_h5_bytes;

/** Its driver information is a pointer to an open clift_h5_bytes. */
extern const H5FD_class_t clift_h5_driver;

/** @return the address of `size` bytes that HDF5 will leave alone. */
static inline uint64_t clift_h5_bytes_reserve(clift_h5_bytes *file, uint64_t size)
{
    return (file->allocated += size) - size;
}

#endif

/* An HDF5 file for what store/table.h cannot write: arrays of different lengths, float64, and
 * attributes.
 *
 * A failure is remembered, and reported on closing. One thread at a time. */
#ifndef CLIFT_STORE_H5_ARRAYS_H
#define CLIFT_STORE_H5_ARRAYS_H

#include "store/folder.h"
#include "store/h5_driver.h"

/** Starts as {0}, and must not move while open. */
typedef struct {
    clift_h5_output output;
    const clift_folder *folder;
    const char *name;
    bool failed;
} clift_h5_arrays;

/** Axes of length 0 are left out, so {n} is a vector. */
typedef struct {
    size_t axes[3];
} clift_h5_shape;

/** The folder and the name must outlive the file. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_h5_arrays_create(clift_h5_arrays *file, clift_folder *folder,
                                                    const char *name, clift_error *err);

/** @return `status`, or if that is CLIFT_OK, whether all went well. */
CLIFT_NODISCARD clift_status clift_h5_arrays_close(clift_h5_arrays *file, clift_status status,
                                                   clift_error *err);

/** Writes a whole array, and makes the groups on its path.
 *  @param type native, such as H5T_NATIVE_FLOAT. */
void clift_h5_arrays_put(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                         const void *values);
void clift_h5_arrays_put_strings(clift_h5_arrays *file, const char *path, size_t count,
                                 const char *const *strings);

/** Starts a deflated array, to be written a row at a time. Closing the file closes it. */
hid_t clift_h5_arrays_begin(clift_h5_arrays *file, const char *path, hid_t type,
                            clift_h5_shape shape);
/** @param packed the row, from clift_chunk_pack. */
void clift_h5_arrays_put_row(clift_h5_arrays *file, hid_t array, size_t row, const uint8_t *packed,
                             size_t size);

/** Gives a group or an array a text attribute.
 *  @param fixed ASCII of a fixed length, as PyTables writes; otherwise UTF-8 of any length. */
void clift_h5_arrays_label(clift_h5_arrays *file, const char *path, const char *attribute,
                           const char *text, bool fixed);

#endif

/* The one writer of HDF5 files. store/table.h builds on it, for results that arrive in blocks.
 *
 * A failure is remembered, and reported on closing. One thread at a time. */
#ifndef CLIFT_STORE_H5_ARRAYS_H
#define CLIFT_STORE_H5_ARRAYS_H

#include <hdf5.h>

#include "store/folder.h"
#include "store/h5_chunks.h"

/** Starts as {0}, and must not move while open. */
typedef struct {
    hid_t id, driver;
    const clift_folder *folder;
    const char *name;
    clift_h5_bytes bytes;
    clift_chunk_index **indexes;
    size_t index_count;
    bool failed; /* whether HDF5 has refused anything */
} clift_h5_arrays;

/** Axes of length 0 are left out, so {n} is a vector. */
typedef struct {
    size_t axes[3];
} clift_h5_shape;

/** The folder and the name must outlive the file. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_h5_arrays_create(clift_h5_arrays *file, clift_folder *folder,
                                                    const char *name, clift_error *err);

struct clift_table;
/** A table's file, for arrays of other shapes than its rows. */
clift_h5_arrays *clift_table_file(struct clift_table *table);

/** Reports a failure so far, and so lets a long job stop early. */
CLIFT_NODISCARD clift_status clift_h5_arrays_check(const clift_h5_arrays *file, clift_error *err);

/** Closing twice is harmless. @return `status`, or if that is CLIFT_OK, whether all went well. */
CLIFT_NODISCARD clift_status clift_h5_arrays_close(clift_h5_arrays *file, clift_status status,
                                                   clift_error *err);

/** Creates a dataset and the groups on its path. It is deflated in chunks of `chunk_rows`, or
 * contiguous if that is 0. Closing the file closes it. `dims` is overwritten. */
hid_t clift_h5_arrays_dataset(clift_h5_arrays *file, const char *path, hid_t type, int rank,
                              hsize_t *dims, size_t chunk_rows);

/** For such a dataset whose chunks will come in order, which is much quicker than
 *  clift_h5_arrays_put_chunk. The file owns the index. Null on failure. */
clift_chunk_index *clift_h5_arrays_index(clift_h5_arrays *file, const char *path, int rank,
                                         size_t rows, size_t chunk_rows);

/** The caller closes it. @param size in bytes, or H5T_VARIABLE. */
hid_t clift_h5_arrays_text_type(clift_h5_arrays *file, size_t size, H5T_cset_t characters);

/** Writes a whole array, and makes the groups on its path.
 *  @param type native, such as H5T_NATIVE_FLOAT. */
void clift_h5_arrays_put(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                         const void *values);
void clift_h5_arrays_put_strings(clift_h5_arrays *file, const char *path, size_t count,
                                 const char *const *strings);
/** Fills part of an array of strings. Here and in attributes, text is made valid UTF-8. */
void clift_h5_arrays_write_strings(clift_h5_arrays *file, hid_t array, hsize_t first, hsize_t count,
                                   const char *const *strings);

/** Starts a deflated array, to be written a row at a time. Closing the file closes it. */
hid_t clift_h5_arrays_begin(clift_h5_arrays *file, const char *path, hid_t type,
                            clift_h5_shape shape);
/** @param packed the chunk that starts at `row`, from clift_chunk_pack. */
void clift_h5_arrays_put_chunk(clift_h5_arrays *file, hid_t array, size_t row,
                               const uint8_t *packed, size_t size);

/** Gives a group or an array a text attribute.
 *  @param fixed ASCII of a fixed length, as PyTables writes; otherwise UTF-8 of any length. */
void clift_h5_arrays_label(clift_h5_arrays *file, const char *path, const char *attribute,
                           const char *text, bool fixed);

#endif

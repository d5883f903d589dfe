/* A user's named arrays, in an .npz or HDF5 file, read a few rows at a time. One thread at a time.
 * Errors name the file. */
#ifndef CLIFT_TOOLS_ARRAYS_ARRAY_FILE_H
#define CLIFT_TOOLS_ARRAYS_ARRAY_FILE_H

#include "base/allocations.h"
#include "base/npy.h"
#include "clift/arrays.h"
#include "store/h5_input.h"

typedef struct {
    const char *name;
    const char *fault; /* why it cannot be an input, which matters only if it is wanted; or null */
    clift_extent extent;
    bool wanted;
    clift_npy npy; /* in an .npz file; open once it is unpacked */
} clift_named_array;

struct clift_array_file {
    const char *path;
    clift_named_array *arrays;
    size_t count;
    clift_input_shape *shapes;
    clift_file npz;
    clift_h5_input *h5;
    clift_allocations memory;
};

/** Null if there is none. */
clift_named_array *clift_array_file_find(const clift_array_file *file, const char *name);

/** Makes the wanted arrays ready to read. Those of an .npz file are unpacked to nameless files in
 *  `folder`, since the rows of an array in Fortran's order lie all over it. */
CLIFT_NODISCARD clift_status clift_array_file_prepare(clift_array_file *file, clift_folder *folder,
                                                      const clift_observer *observer,
                                                      clift_error *err);

/** Undoes that, and leaves no array wanted. */
void clift_array_file_reset(clift_array_file *file);

CLIFT_NODISCARD clift_status clift_array_file_read(const clift_array_file *file,
                                                   const clift_named_array *array, size_t first,
                                                   size_t count, float *values, clift_error *err);

#endif

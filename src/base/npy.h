/* NumPy's .npy files of numbers. Callers add the path to an error. */
#ifndef CLIFT_BASE_NPY_H
#define CLIFT_BASE_NPY_H

#include "base/file.h"

#define CLIFT_NPY_MAGIC "\x93NUMPY"

enum { CLIFT_MAX_NPY_RANK = 4, CLIFT_NPY_HEAD = 4109 /* the longest header, and a terminator */ };

typedef struct {
    clift_file file;
    int rank;
    size_t shape[CLIFT_MAX_NPY_RANK], count;
    char kind;     /* NumPy's letter: f, i, u or b */
    int item_size; /* bytes */
    bool big_endian, fortran_order;
    uint64_t start; /* of the values */
} clift_npy;

/** Reads the header. Close `npy->file` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_npy_open(const char *path, clift_npy *npy, clift_error *err);

/** The same for a file of `size` bytes that is not open. `head` has its first bytes and then zeros,
 *  and is overwritten. */
CLIFT_NODISCARD clift_status clift_npy_parse(char head[CLIFT_NPY_HEAD], uint64_t size,
                                             clift_npy *npy, clift_error *err);

/** Writes `count` slices along the first axis, in row-major order. */
CLIFT_NODISCARD clift_status clift_npy_read_rows(const clift_npy *npy, size_t first, size_t count,
                                                 float *values, clift_error *err);

/** Writes all `count` values, in row-major order. */
CLIFT_NODISCARD clift_status clift_npy_read(const clift_npy *npy, float *values, clift_error *err);

#endif

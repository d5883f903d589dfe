/* Reading rows from HDF5 files of results: clift's, and the legacy tools' with Blosc and float16.
 * These calls enter HDF5, so make them from one thread at a time. Errors name the file. */
#ifndef CLIFT_STORE_H5_INPUT_H
#define CLIFT_STORE_H5_INPUT_H

#include "store/table.h"

typedef struct clift_h5_input clift_h5_input;

/** Of a dataset, whose first axis is its rows. */
typedef struct {
    size_t rows, row_values;
    int rank; /* of one row */
    size_t shape[CLIFT_MAX_ROW_RANK];
} clift_extent;

CLIFT_NODISCARD clift_status clift_h5_input_open(const char *path, clift_h5_input **out,
                                                 clift_error *err);
CLIFT_NODISCARD clift_status clift_h5_input_open_in(const char *folder, const char *name,
                                                    clift_h5_input **out, clift_error *err);
void clift_h5_input_close(clift_h5_input *file);

CLIFT_NODISCARD clift_status clift_h5_input_holds(const clift_h5_input *file, const char *dataset,
                                                  bool *holds, clift_error *err);

CLIFT_NODISCARD clift_status clift_h5_input_extent(clift_h5_input *file, const char *dataset,
                                                   clift_extent *extent, clift_error *err);

const char *clift_h5_input_path(const clift_h5_input *file);

/** Of a dataset in chunks of whole rows, shuffled and deflated, as a table has them. */
typedef struct {
    size_t chunk_rows;      /* 0 for any other dataset */
    clift_stored_type type; /* float16, float32 or int8 */
    uint64_t header;        /* the address of its object header */
} clift_h5_packing;

CLIFT_NODISCARD clift_status clift_h5_input_packing(clift_h5_input *file, const char *dataset,
                                                    clift_h5_packing *packing, clift_error *err);

/** Reads `count` rows of numbers of any type. */
CLIFT_NODISCARD clift_status clift_h5_input_floats(clift_h5_input *file, const char *dataset,
                                                   size_t first, size_t count, float *values,
                                                   clift_error *err);

/* These read a dataset that must hold one value for each of `rows` rows. One free() releases the
 * result, strings and all. */

CLIFT_NODISCARD clift_status clift_h5_input_integers(clift_h5_input *file, const char *dataset,
                                                     size_t rows, int64_t **out, clift_error *err);
CLIFT_NODISCARD clift_status clift_h5_input_strings(clift_h5_input *file, const char *dataset,
                                                    size_t rows, char ***out, clift_error *err);

/* The same for rows [first, first + count), so that memory need not grow with the file. */

CLIFT_NODISCARD clift_status clift_h5_input_some_integers(clift_h5_input *file, const char *dataset,
                                                          size_t first, size_t count, int64_t **out,
                                                          clift_error *err);
CLIFT_NODISCARD clift_status clift_h5_input_some_strings(clift_h5_input *file, const char *dataset,
                                                         size_t first, size_t count, char ***out,
                                                         clift_error *err);

/** `path` lasts for the call, and has no leading slash. */
typedef clift_status clift_dataset_visitor(void *context, const char *path, clift_error *err);

/** Visits every dataset, in whatever group. */
CLIFT_NODISCARD clift_status clift_h5_input_walk(clift_h5_input *file, clift_dataset_visitor *visit,
                                                 void *context, clift_error *err);

/** The name of a group's member, to be freed; null beyond the last. They go in byte order. */
CLIFT_NODISCARD clift_status clift_h5_input_member(clift_h5_input *file, const char *group,
                                                   size_t index, char **out, clift_error *err);

#endif

/* Rows of a dataset that threads read side by side. Those that are stored as clift stores them are
 * read without HDF5. For any others, the threads take turns. */
#ifndef CLIFT_STORE_H5_SHARED_ROWS_H
#define CLIFT_STORE_H5_SHARED_ROWS_H

#include "base/file.h"
#include "store/h5_input.h"

/** Starts as {0}. */
typedef struct {
    clift_h5_input *input;
    const char *dataset;
    clift_extent extent;
    clift_h5_packing packing;
    clift_file file; /* closed unless the chunks can be found */
    uint64_t root;
} clift_shared_rows;

/** The input and the name must outlive the rows. Close them even on failure. */
CLIFT_NODISCARD clift_status clift_shared_rows_open(clift_shared_rows *rows, clift_h5_input *input,
                                                    const char *dataset, clift_error *err);
void clift_shared_rows_close(clift_shared_rows *rows);

/** As clift_h5_input_floats, for one row. Any thread may call it, while none enters HDF5 otherwise.
 */
CLIFT_NODISCARD clift_status clift_shared_rows_read(const clift_shared_rows *rows, size_t row,
                                                    float *values, clift_error *err);

#endif

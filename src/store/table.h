/* A table is an HDF5 file of datasets with N rows each, deflated so that any reader opens it.
 *
 * Workers encode batches of rows in parallel; then the batches are appended in row order. The
 * file's bytes depend on neither the batches nor the clock. The clift_table_* calls enter HDF5, so
 * make them from one thread at a time, over all files. The clift_table_batch_* calls never do. */
#ifndef CLIFT_STORE_TABLE_H
#define CLIFT_STORE_TABLE_H

#include <stddef.h>

#include "store/folder.h"

typedef enum {
    CLIFT_STORED_FLOAT16, /* given as float */
    CLIFT_STORED_FLOAT32, /* float */
    CLIFT_STORED_INT8,    /* int8_t */
    CLIFT_STORED_INT32,   /* int32_t */
    CLIFT_STORED_INT64    /* int64_t */
} clift_stored_type;

/** Of one value, in bytes. */
size_t clift_stored_size(clift_stored_type type);

enum { CLIFT_MAX_ROW_RANK = 3 };

typedef struct {
    const char *name; /* slashes make groups, as in "outputs/logits" */
    clift_stored_type type;
    int rank; /* of one row: 0 gives a dataset of shape (N) */
    size_t shape[CLIFT_MAX_ROW_RANK];
} clift_dataset;

typedef struct clift_table clift_table;
typedef struct clift_table_batch clift_table_batch;

/** Starts the file `name` in `folder`, which must outlive it. `datasets` is copied, names too.
 *  With a null folder there is no file, and the table serves only to make batches. */
CLIFT_NODISCARD clift_status clift_table_create(clift_folder *folder, const char *name,
                                                size_t row_count, const clift_dataset *datasets,
                                                size_t dataset_count, clift_table **out,
                                                clift_error *err);

/** The string must stay valid until clift_table_add_strings returns. */
typedef const char *clift_row_string(const void *context, size_t row);

/** Writes a whole further dataset, of a variable-length string for each row. It is marked ASCII if
 *  they all are, and UTF-8 otherwise. */
CLIFT_NODISCARD clift_status clift_table_add_strings(clift_table *table, const char *name,
                                                     clift_row_string *string, const void *context,
                                                     clift_error *err);

/** Writes a further dataset of any number of strings, such as the names of columns. */
CLIFT_NODISCARD clift_status clift_table_add_names(clift_table *table, const char *name,
                                                   const char *const *names, size_t count,
                                                   clift_error *err);

/** Writes a whole further dataset, of an integer for each row. */
CLIFT_NODISCARD clift_status clift_table_add_integers(clift_table *table, const char *name,
                                                      clift_stored_type stored,
                                                      const int64_t *values, clift_error *err);

/** A batch's rows as bytes. They can be saved, for any table with the same datasets and length. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} clift_encoded_rows;

/** They become the next rows of the file. */
CLIFT_NODISCARD clift_status clift_table_append_encoded(clift_table *table, clift_encoded_rows rows,
                                                        clift_error *err);

/** Writes an encoded batch, which must start at the first row not yet written. */
CLIFT_NODISCARD clift_status clift_table_append(clift_table *table, const clift_table_batch *batch,
                                                clift_error *err);

/** Makes the rows written so far all that there are. No batch may be being encoded, and strings are
 *  to be added afterwards. */
CLIFT_NODISCARD clift_status clift_table_end_here(clift_table *table, clift_error *err);

/** Closes the file, ready to be published. Fails if rows are missing. Only `free` may follow. */
CLIFT_NODISCARD clift_status clift_table_finish(clift_table *table, clift_error *err);

void clift_table_free(clift_table *table);

/** Makes a reusable buffer for up to `capacity` rows of `table`, which must outlive its use. It
 * takes about their stored size before compression, plus 200 kB. */
CLIFT_NODISCARD clift_status clift_table_batch_create(const clift_table *table, size_t capacity,
                                                      clift_table_batch **out, clift_error *err);

/** Converts and compresses rows [first_row, first_row + count) into the batch, without allocating.
 *  values[d] holds those rows of datasets[d], densely, and is not used afterwards.
 *  @return CLIFT_EINVAL if a finite value is too large for float16. */
CLIFT_NODISCARD clift_status clift_table_batch_encode(clift_table_batch *batch, size_t first_row,
                                                      size_t count, const void *const *values,
                                                      clift_error *err);

/** They last until the batch is encoded again. */
clift_encoded_rows clift_table_batch_rows(const clift_table_batch *batch);

void clift_table_batch_free(clift_table_batch *batch);

#endif

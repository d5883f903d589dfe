/* The structs that a table and its batches share. */
#ifndef CLIFT_STORE_TABLE_PRIVATE_H
#define CLIFT_STORE_TABLE_PRIVATE_H

#include "base/allocations.h"
#include "store/chunk.h"
#include "store/h5_arrays.h"
#include "store/table.h"

/* A dataset. Workers read the first group of members, which never change. */
typedef struct {
    const char *name;
    clift_stored_type type;
    size_t row_values, row_size; /* the size is in stored bytes, before packing */
    size_t chunk_rows;           /* if 1, batches pack the rows; otherwise the table gathers them */
    clift_chunk_format format;

    hid_t dataset;
    clift_chunk_index *index;
    uint8_t *chunk; /* the rows being gathered */
} clift_table_column;

struct clift_table {
    const char *name;
    size_t row_count, rows_written;
    size_t largest_chunk; /* in bytes, before packing */
    clift_h5_arrays file; /* all zeros if the table only makes batches */
    clift_allocations memory;
    clift_chunk_codec *codec;
    uint8_t *packed;
    size_t column_count;
    clift_table_column columns[];
};

/* Encoded rows are a piece for each column of the first row, then of the next, and so on. Each
 * piece follows its size. */
typedef uint32_t clift_piece_size;

struct clift_table_batch {
    const clift_table *table;
    size_t capacity, first_row, count;
    clift_chunk_codec *codec;
    uint16_t *halves;
    uint8_t *bytes;
    size_t size;
};

#endif

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/half.h"
#include "store/table_private.h"

clift_status clift_table_batch_create(const clift_table *table, size_t capacity,
                                      clift_table_batch **out, clift_error *err)
{
    *out = NULL;
    size_t row_bound = 0;
    for (size_t c = 0; c < table->column_count; c++)
        row_bound += sizeof(clift_piece_size) + clift_chunk_bound(table->columns[c].row_size);
    if (!capacity || !row_bound)
        return clift_fail(err, CLIFT_EINVAL, "a batch of %s needs room for a row", table->name);

    clift_table_batch *batch = calloc(1, sizeof *batch);
    if (!batch || !(batch->codec = clift_chunk_codec_create(table->largest_chunk)) ||
        !(batch->halves = malloc(table->largest_chunk)) ||
        !(batch->bytes = calloc(capacity, row_bound))) {
        clift_table_batch_free(batch);
        return clift_out_of_memory(err);
    }
    batch->table = table;
    batch->capacity = capacity;
    *out = batch;
    return CLIFT_OK;
}

void clift_table_batch_free(clift_table_batch *batch)
{
    if (!batch)
        return;
    clift_chunk_codec_free(batch->codec);
    free(batch->halves);
    free(batch->bytes);
    free(batch);
}

static float largest_finite(const float *values, size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]) && fabsf(values[i]) > fabsf(largest))
            largest = values[i];
    return largest;
}

/* Row `index` of `given` in the column's stored type. */
static clift_status convert(clift_table_batch *batch, const clift_table_column *column,
                            const void *given, size_t first_row, size_t index, const void **out,
                            clift_error *err)
{
    if (column->type != CLIFT_STORED_FLOAT16) {
        *out = (const uint8_t *)given + index * column->row_size;
        return CLIFT_OK;
    }
    const float *values = (const float *)given + index * column->row_values;
    *out = batch->halves;
    if (clift_halves_from_floats(values, column->row_values, batch->halves))
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EINVAL, "row %zu of %s holds %g, too large for float16; set `float32`",
        first_row + index + 1, column->name, largest_finite(values, column->row_values));
}

clift_status clift_table_batch_encode(clift_table_batch *batch, size_t first_row, size_t count,
                                      const void *const *values, clift_error *err)
{
    const clift_table *table = batch->table;
    batch->first_row = first_row;
    batch->count = batch->size = 0;
    if (count > batch->capacity || first_row + count > table->row_count)
        return clift_fail(err, CLIFT_EINVAL, "%s: %zu rows from row %zu do not fit", table->name,
                          count, first_row);
    uint8_t *end = batch->bytes;
    for (size_t index = 0; index < count; index++)
        for (size_t c = 0; c < table->column_count; c++) {
            const clift_table_column *column = &table->columns[c];
            const void *stored;
            const clift_status status =
                convert(batch, column, values[c], first_row, index, &stored, err);
            if (status)
                return status;
            clift_piece_size size = column->row_size;
            uint8_t *piece = end + sizeof size;
            if (column->chunk_rows == 1)
                size = clift_chunk_pack(batch->codec, column->format, stored, piece);
            else
                memcpy(piece, stored, size);
            memcpy(end, &size, sizeof size);
            end = piece + size;
        }
    batch->size = end - batch->bytes;
    batch->count = count;
    return CLIFT_OK;
}

clift_encoded_rows clift_table_batch_rows(const clift_table_batch *batch)
{
    return (clift_encoded_rows){batch->bytes, batch->size};
}

#include "store/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "store/h5_cache.h"
#include "store/table_private.h"

enum {
    LONE_ROW_SIZE = 512,      /* from here on, a row has a chunk to itself */
    GATHERED_SIZE = 16 << 10, /* of a chunk of smaller rows */
    MAX_ROW_SIZE = 1 << 30,   /* HDF5's chunks end at 4 GiB */
    STRINGS_AT_ONCE = 8192    /* HDF5 clears a megabyte for each write */
};

static const size_t VALUE_SIZES[] = {[CLIFT_STORED_FLOAT16] = 2,
                                     [CLIFT_STORED_FLOAT32] = 4,
                                     [CLIFT_STORED_INT8] = 1,
                                     [CLIFT_STORED_INT32] = 4,
                                     [CLIFT_STORED_INT64] = 8};

size_t clift_stored_size(clift_stored_type type)
{
    return VALUE_SIZES[type];
}

/* HDF5 1.10 has no float16. h5py reads this description as NumPy's. */
static hid_t make_half_type(void)
{
    const hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    if (H5Tset_fields(type, 15, 10, 5, 0, 10) >= 0 && H5Tset_size(type, 2) >= 0 &&
        H5Tset_ebias(type, 15) >= 0)
        return type;
    H5Tclose(type);
    return H5I_INVALID_HID;
}

static hid_t make_type(clift_stored_type type)
{
    const hid_t standard[] = {[CLIFT_STORED_FLOAT32] = H5T_IEEE_F32LE,
                              [CLIFT_STORED_INT8] = H5T_STD_I8LE,
                              [CLIFT_STORED_INT32] = H5T_STD_I32LE,
                              [CLIFT_STORED_INT64] = H5T_STD_I64LE};
    return type == CLIFT_STORED_FLOAT16 ? make_half_type() : H5Tcopy(standard[type]);
}

static hid_t make_dataset(clift_table *table, const clift_dataset *dataset, hid_t type,
                          size_t chunk_rows)
{
    const int rank = 1 + dataset->rank;
    hsize_t dims[1 + CLIFT_MAX_ROW_RANK] = {table->row_count};
    for (int axis = 1; axis < rank; axis++)
        dims[axis] = dataset->shape[axis - 1];
    return clift_h5_arrays_dataset(&table->file, dataset->name, type, rank, dims, chunk_rows);
}

/* 0 if the shape is empty, too large or no shape at all. */
static size_t count_row_values(const clift_dataset *dataset)
{
    if (dataset->rank < 0 || dataset->rank > CLIFT_MAX_ROW_RANK)
        return 0;
    size_t count = 1;
    for (int axis = 0; axis < dataset->rank && count; axis++) {
        const size_t limit = MAX_ROW_SIZE / VALUE_SIZES[dataset->type] / count;
        count = dataset->shape[axis] <= limit ? count * dataset->shape[axis] : 0;
    }
    return count;
}

static clift_status add_column(clift_table *table, const clift_dataset *dataset, clift_error *err)
{
    const size_t values = count_row_values(dataset), value_size = VALUE_SIZES[dataset->type];
    const size_t size = values * value_size;
    if (!size)
        return clift_fail(err, CLIFT_EINVAL, "%s: a row of %s must hold from 1 byte to 1 GiB",
                          table->name, dataset->name);
    const size_t chunk_rows = size >= LONE_ROW_SIZE || !table->row_count
                                  ? 1
                                  : CLIFT_MIN(GATHERED_SIZE / size, table->row_count);
    const bool is_float =
        dataset->type == CLIFT_STORED_FLOAT16 || dataset->type == CLIFT_STORED_FLOAT32;
    clift_table_column *column = &table->columns[table->column_count++];
    *column = (clift_table_column){.name = clift_allocate_text(&table->memory, "%s", dataset->name),
                                   .type = dataset->type,
                                   .row_values = values,
                                   .row_size = size,
                                   .chunk_rows = chunk_rows,
                                   .format = {chunk_rows * values, value_size, is_float},
                                   .chunk = clift_allocate(&table->memory, chunk_rows, size)};
    if (table->memory.failed)
        return clift_out_of_memory(err);
    table->largest_chunk = CLIFT_MAX(table->largest_chunk, chunk_rows * size);
    if (!table->file.folder)
        return CLIFT_OK;

    const hid_t type = make_type(dataset->type);
    column->dataset = make_dataset(table, dataset, type, chunk_rows);
    column->index = clift_h5_arrays_index(&table->file, dataset->name, 1 + dataset->rank,
                                          table->row_count, chunk_rows);
    H5Tclose(type);
    const clift_status status = clift_h5_arrays_check(&table->file, err);
    return status ? clift_wrap(err, status, "the dataset %s", dataset->name) : CLIFT_OK;
}

clift_status clift_table_create(clift_folder *folder, const char *name, size_t row_count,
                                const clift_dataset *datasets, size_t dataset_count,
                                clift_table **out, clift_error *err)
{
    clift_table *table = calloc(1, sizeof *table + dataset_count * sizeof *table->columns);
    clift_status status = CLIFT_OK;
    *out = NULL;
    if (!table)
        return clift_out_of_memory(err);
    table->row_count = row_count;
    if (!(table->name = clift_allocate_text(&table->memory, "%s", name)))
        status = clift_out_of_memory(err);
    else if (folder)
        status = clift_h5_arrays_create(&table->file, folder, table->name, err);
    for (size_t d = 0; d < dataset_count && !status; d++)
        status = add_column(table, &datasets[d], err);
    if (!status && (!(table->codec = clift_chunk_codec_create(table->largest_chunk)) ||
                    !(table->packed = clift_allocate(&table->memory,
                                                     clift_chunk_bound(table->largest_chunk), 1))))
        status = clift_out_of_memory(err);
    if (status)
        clift_table_free(table);
    else
        *out = table;
    return status;
}

static bool all_ascii(clift_row_string *string, const void *context, size_t count)
{
    for (size_t row = 0; row < count; row++)
        for (const char *c = string(context, row); *c; c++)
            if (*c & 0x80)
                return false;
    return true;
}

clift_status clift_table_add_strings(clift_table *table, const char *name, clift_row_string *string,
                                     const void *context, clift_error *err)
{
    clift_h5_silence();
    const bool ascii = all_ascii(string, context, table->row_count);
    clift_h5_arrays *file = &table->file;
    const hid_t type =
        clift_h5_arrays_text_type(file, H5T_VARIABLE, ascii ? H5T_CSET_ASCII : H5T_CSET_UTF8);
    const hid_t dataset = make_dataset(table, &(clift_dataset){.name = name}, type, 0);
    for (size_t first = 0; first < table->row_count && !clift_h5_arrays_check(file, err);
         first += STRINGS_AT_ONCE) {
        const char *strings[STRINGS_AT_ONCE];
        const size_t count = CLIFT_MIN(table->row_count - first, STRINGS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            strings[i] = string(context, first + i);
        clift_h5_arrays_write_strings(file, dataset, first, count, strings);
    }
    H5Tclose(type);
    return clift_h5_arrays_check(file, err);
}

clift_status clift_table_add_names(clift_table *table, const char *name, const char *const *names,
                                   size_t count, clift_error *err)
{
    clift_h5_silence();
    clift_h5_arrays_put_strings(&table->file, name, count, names);
    return clift_h5_arrays_check(&table->file, err);
}

clift_h5_arrays *clift_table_file(clift_table *table)
{
    return &table->file;
}

clift_status clift_table_add_integers(clift_table *table, const char *name,
                                      clift_stored_type stored, const int64_t *values,
                                      clift_error *err)
{
    clift_h5_silence();
    const hid_t type = make_type(stored);
    const size_t chunk_rows = CLIFT_MIN(GATHERED_SIZE / VALUE_SIZES[stored], table->row_count);
    const hid_t dataset = make_dataset(table, &(clift_dataset){.name = name}, type, chunk_rows);
    table->file.failed |=
        H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    H5Dclose(dataset);
    H5Tclose(type);
    return clift_h5_arrays_check(&table->file, err);
}

/* Writes the rows gathered up to and including `last_row`. */
static void write_gathered(clift_table *table, clift_table_column *column, size_t last_row)
{
    const size_t held = last_row % column->chunk_rows + 1;
    memset(column->chunk + held * column->row_size, 0,
           (column->chunk_rows - held) * column->row_size);
    const size_t size =
        clift_chunk_pack(table->codec, column->format, column->chunk, table->packed);
    clift_chunk_index_add(column->index, table->packed, size);
}

/* Takes a batch's piece of the next row, and writes the chunk that it completes, if any. */
static void append_piece(clift_table *table, clift_table_column *column, clift_encoded_rows piece)
{
    const size_t row = table->rows_written, place = row % column->chunk_rows;
    if (column->chunk_rows == 1) {
        clift_chunk_index_add(column->index, piece.bytes, piece.size);
        return;
    }
    memcpy(column->chunk + place * piece.size, piece.bytes, piece.size);
    if (place + 1 == column->chunk_rows || row + 1 == table->row_count)
        write_gathered(table, column, row);
}

/* Cuts the next piece from the front of encoded rows. @return false if it does not fit `column`. */
static bool take_piece(clift_encoded_rows *rows, const clift_table_column *column,
                       clift_encoded_rows *piece)
{
    clift_piece_size size;
    if (rows->size < sizeof size)
        return false;
    memcpy(&size, rows->bytes, sizeof size);
    if (size > rows->size - sizeof size || (column->chunk_rows > 1 && size != column->row_size))
        return false;
    *piece = (clift_encoded_rows){rows->bytes + sizeof size, size};
    *rows = (clift_encoded_rows){piece->bytes + size, rows->size - sizeof size - size};
    return true;
}

clift_status clift_table_append_encoded(clift_table *table, clift_encoded_rows rows,
                                        clift_error *err)
{
    for (; rows.size; table->rows_written++)
        for (size_t c = 0; c < table->column_count; c++) {
            clift_table_column *column = &table->columns[c];
            clift_encoded_rows piece;
            if (table->rows_written == table->row_count || !take_piece(&rows, column, &piece))
                return clift_fail(err, CLIFT_EFORMAT,
                                  "%s: the saved rows do not match this file's datasets",
                                  table->name);
            append_piece(table, column, piece);
            if (clift_h5_arrays_check(&table->file, err))
                return CLIFT_EIO;
        }
    return CLIFT_OK;
}

clift_status clift_table_append(clift_table *table, const clift_table_batch *batch,
                                clift_error *err)
{
    if (batch->table != table)
        return clift_fail(err, CLIFT_EINVAL, "%s: the batch belongs to another file", table->name);
    if (batch->count > table->row_count - table->rows_written)
        return clift_fail(err, CLIFT_EINVAL, "%s has room for only %zu rows", table->name,
                          table->row_count);
    if (batch->first_row != table->rows_written)
        return clift_fail(err, CLIFT_EINVAL, "%s: got row %zu, but expected row %zu", table->name,
                          batch->first_row, table->rows_written);
    return clift_table_append_encoded(table, clift_table_batch_rows(batch), err);
}

static bool set_row_count(hid_t dataset, size_t count)
{
    hsize_t dims[1 + CLIFT_MAX_ROW_RANK];
    const hid_t space = H5Dget_space(dataset);
    const bool known = H5Sget_simple_extent_dims(space, dims, NULL) > 0;
    H5Sclose(space);
    dims[0] = count;
    return known && H5Dset_extent(dataset, dims) >= 0;
}

clift_status clift_table_end_here(clift_table *table, clift_error *err)
{
    clift_h5_silence();
    const size_t count = table->rows_written;
    for (size_t c = 0; c < table->column_count && count < table->row_count; c++) {
        clift_table_column *column = &table->columns[c];
        table->file.failed |= !set_row_count(column->dataset, count);
        if (count % column->chunk_rows)
            write_gathered(table, column, count - 1);
    }
    table->row_count = count;
    return clift_h5_arrays_check(&table->file, err);
}

clift_status clift_table_finish(clift_table *table, clift_error *err)
{
    const clift_status status = clift_h5_arrays_close(&table->file, CLIFT_OK, err);
    if (status || table->rows_written == table->row_count)
        return status;
    return clift_fail(err, CLIFT_EINVAL, "%s: only %zu of %zu rows were written", table->name,
                      table->rows_written, table->row_count);
}

void clift_table_free(clift_table *table)
{
    if (!table)
        return;
    (void)!clift_h5_arrays_close(&table->file, CLIFT_OK, &(clift_error){""});
    clift_chunk_codec_free(table->codec);
    clift_allocations_release(&table->memory);
    free(table);
}

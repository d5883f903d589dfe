#include "store/h5_shared_rows.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/half.h"
#include "base/timers.h"
#include "store/chunk.h"
#include "store/h5_chunks.h"

static pthread_mutex_t hdf5_turn = PTHREAD_MUTEX_INITIALIZER;

static clift_status read_failed(const clift_shared_rows *rows, clift_status status,
                                clift_error *err)
{
    return clift_wrap(err, status, "cannot read %s", clift_h5_input_path(rows->input));
}

clift_status clift_shared_rows_open(clift_shared_rows *rows, clift_h5_input *input,
                                    const char *dataset, clift_error *err)
{
    clift_status status;

    *rows = (clift_shared_rows){.input = input, .dataset = dataset};
    if ((status = clift_h5_input_extent(input, dataset, &rows->extent, err)) ||
        (status = clift_h5_input_packing(input, dataset, &rows->packing, err)) ||
        !rows->packing.chunk_rows)
        return status;
    if (!(status = clift_file_open(clift_h5_input_path(input), &rows->file, err)) &&
        !(status = clift_chunks_find_root(&rows->file, rows->packing.header, &rows->root, err)))
        return CLIFT_OK;
    clift_file_close(&rows->file);
    return status == CLIFT_EFORMAT ? CLIFT_OK : read_failed(rows, status, err);
}

void clift_shared_rows_close(clift_shared_rows *rows)
{
    clift_file_close(&rows->file);
}

static void convert(clift_stored_type type, const void *stored, size_t count, float *values)
{
    if (type == CLIFT_STORED_FLOAT16)
        clift_floats_from_halves(stored, count, values);
    else if (type == CLIFT_STORED_FLOAT32)
        memcpy(values, stored, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = ((const int8_t *)stored)[i];
}

static clift_status read_chunk(const clift_shared_rows *rows, size_t row, float *values,
                               clift_error *err)
{
    const clift_h5_packing *packing = &rows->packing;
    const size_t count = rows->extent.row_values, place = row % packing->chunk_rows;
    const clift_chunk_format format = {packing->chunk_rows * count,
                                       .value_size = clift_stored_size(packing->type)};
    clift_buffer packed = {0}, chunk = {0};
    clift_status status;

    if (!(status = clift_chunks_load(&rows->file, rows->root, 1 + rows->extent.rank, row - place,
                                     &packed, err)) &&
        !(status = clift_chunk_unpack(format, packed.data, packed.size, &chunk, err)))
        convert(packing->type, chunk.data + place * count * format.value_size, count, values);
    free(packed.data);
    free(chunk.data);
    return status;
}

clift_status clift_shared_rows_read(const clift_shared_rows *rows, size_t row, float *values,
                                    clift_error *err)
{
    clift_status status = rows->file.stream && row < rows->extent.rows
                              ? read_chunk(rows, row, values, err)
                              : CLIFT_EFORMAT;
    if (status != CLIFT_EFORMAT)
        return status ? read_failed(rows, status, err) : CLIFT_OK;

    pthread_mutex_lock(&hdf5_turn);
    const double began = clift_seconds();
    status = clift_h5_input_floats(rows->input, rows->dataset, row, 1, values, err);
    clift_timers_add_turn(began);
    pthread_mutex_unlock(&hdf5_turn);
    return status;
}

#include "store/h5_arrays.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/allocations.h"
#include "base/error.h"
#include "base/text_cell.h"
#include "base/util.h"
#include "store/chunk.h"
#include "store/h5_cache.h"

/* Fixed, because HDF5 would let its cache of chunk index nodes grow with the rows. */
enum { METADATA_CACHE_SIZE = 512 << 10 };

clift_status clift_h5_arrays_create(clift_h5_arrays *file, clift_folder *folder, const char *name,
                                    clift_error *err)
{
    const char *path;
    const clift_status status = clift_folder_stage(folder, name, &path, err);
    if (status)
        return status;
    clift_h5_silence();
    *file =
        (clift_h5_arrays){.driver = H5FDregister(&clift_h5_driver), .folder = folder, .name = name};
    clift_h5_bytes *const bytes = &file->bytes;
    if (!(bytes->stream = fopen(path, "w+e")))
        return clift_folder_write_failed(folder, name, errno, err);
    bytes->out.descriptor = fileno(bytes->stream);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_driver(access, file->driver, &bytes) >= 0 &&
        clift_h5_limit_cache(access, METADATA_CACHE_SIZE) &&
        H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18) >= 0)
        file->id = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    file->failed = file->id <= 0;
    return clift_h5_arrays_check(file, err);
}

clift_status clift_h5_arrays_check(const clift_h5_arrays *file, clift_error *err)
{
    if (file->bytes.out.cause)
        return clift_folder_write_failed(file->folder, file->name, file->bytes.out.cause, err);
    return file->failed ? clift_fail(err, CLIFT_EIO, "HDF5 cannot write %s", file->name) : CLIFT_OK;
}

static void close_bytes(clift_h5_arrays *file)
{
    clift_appender *out = &file->bytes.out;

    clift_appender_flush(out);
    for (size_t i = 0; i < file->index_count; i++) {
        file->failed |= !clift_chunk_index_finish(file->indexes[i]);
        free(file->indexes[i]);
    }
    free(file->indexes);
    clift_appender_release(out);
    if (ftruncate(out->descriptor, (off_t)file->bytes.allocated) && !out->cause)
        out->cause = errno;
    if (fclose(file->bytes.stream) && !out->cause)
        out->cause = errno;
    file->bytes.stream = NULL;
}

clift_status clift_h5_arrays_close(clift_h5_arrays *file, clift_status status, clift_error *err)
{
    clift_h5_silence();
    file->failed |= file->id > 0 && H5Fclose(file->id) < 0;
    if (file->driver > 0)
        H5FDunregister(file->driver);
    file->id = file->driver = H5I_INVALID_HID;
    if (file->bytes.stream)
        close_bytes(file);
    return status ? status : clift_h5_arrays_check(file, err);
}

hid_t clift_h5_arrays_dataset(clift_h5_arrays *file, const char *path, hid_t type, int rank,
                              hsize_t *dims, size_t chunk_rows)
{
    const hid_t space = H5Screate_simple(rank, dims, NULL);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), layout = H5Pcreate(H5P_DATASET_CREATE);
    dims[0] = chunk_rows;

    hid_t made = H5I_INVALID_HID;
    if (H5Pset_create_intermediate_group(links, 1) >= 0 &&
        H5Pset_obj_track_times(layout, false) >= 0 &&
        (!chunk_rows || (H5Pset_chunk(layout, rank, dims) >= 0 && H5Pset_shuffle(layout) >= 0 &&
                         H5Pset_deflate(layout, CLIFT_DEFLATE_LEVEL) >= 0)))
        made = H5Dcreate2(file->id, path, type, space, links, layout, H5P_DEFAULT);
    H5Pclose(layout);
    H5Pclose(links);
    H5Sclose(space);
    file->failed |= made < 0;
    return made;
}

clift_chunk_index *clift_h5_arrays_index(clift_h5_arrays *file, const char *path, int rank,
                                         size_t rows, size_t chunk_rows)
{
    clift_chunk_index *index = NULL;
    if (clift_grow_array(&file->indexes, file->index_count, sizeof(clift_chunk_index *)) &&
        (index = clift_chunk_index_create(&file->bytes, clift_h5_header_address(file->id, path),
                                          rank, chunk_rows, CLIFT_CEIL_DIV(rows, chunk_rows))))
        file->indexes[file->index_count++] = index;
    else
        file->bytes.out.cause = ENOMEM;
    return index;
}

static hid_t make_array(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                        bool by_rows)
{
    hsize_t dims[CLIFT_COUNT(shape.axes)];
    int rank = 0;
    for (size_t axis = 0; axis < CLIFT_COUNT(shape.axes); axis++)
        if (shape.axes[axis])
            dims[rank++] = shape.axes[axis];
    return clift_h5_arrays_dataset(file, path, type, rank, dims, by_rows);
}

void clift_h5_arrays_put(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                         const void *values)
{
    const hid_t array = make_array(file, path, type, shape, false);
    file->failed |= H5Dwrite(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    H5Dclose(array);
}

hid_t clift_h5_arrays_text_type(clift_h5_arrays *file, size_t size, H5T_cset_t characters)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    file->failed |= H5Tset_size(type, size) < 0 || H5Tset_cset(type, characters) < 0;
    return type;
}

void clift_h5_arrays_write_strings(clift_h5_arrays *file, hid_t array, hsize_t first, hsize_t count,
                                   const char *const *strings)
{
    clift_allocations memory = {0};
    char **valid = clift_allocate(&memory, count, sizeof *valid);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(strings[i]) + 1;
    char *next = clift_allocate(&memory, size, 1);
    for (size_t i = 0; !memory.failed && i < count; i++) {
        valid[i] = next;
        next = stpcpy(next, strings[i]) + 1;
        clift_make_valid(valid[i]);
    }

    const hid_t from = H5Screate_simple(1, &count, NULL), to = H5Dget_space(array);
    const hid_t type = H5Dget_type(array);
    if (memory.failed)
        file->bytes.out.cause = ENOMEM;
    else
        file->failed |= H5Sselect_hyperslab(to, H5S_SELECT_SET, &first, NULL, &count, NULL) < 0 ||
                        H5Dwrite(array, type, from, to, H5P_DEFAULT, valid) < 0;
    H5Tclose(type);
    H5Sclose(to);
    H5Sclose(from);
    clift_allocations_release(&memory);
}

void clift_h5_arrays_put_strings(clift_h5_arrays *file, const char *path, size_t count,
                                 const char *const *strings)
{
    const hid_t type = clift_h5_arrays_text_type(file, H5T_VARIABLE, H5T_CSET_UTF8);
    const hid_t array = make_array(file, path, type, (clift_h5_shape){{count}}, false);
    clift_h5_arrays_write_strings(file, array, 0, count, strings);
    H5Dclose(array);
    H5Tclose(type);
}

hid_t clift_h5_arrays_begin(clift_h5_arrays *file, const char *path, hid_t type,
                            clift_h5_shape shape)
{
    return make_array(file, path, type, shape, true);
}

void clift_h5_arrays_put_chunk(clift_h5_arrays *file, hid_t array, size_t row,
                               const uint8_t *packed, size_t size)
{
    const hsize_t origin[H5S_MAX_RANK] = {row};
    clift_h5_silence();
    file->failed |= H5Dwrite_chunk(array, H5P_DEFAULT, 0, origin, size, packed) < 0;
}

void clift_h5_arrays_label(clift_h5_arrays *file, const char *path, const char *attribute,
                           const char *text, bool fixed)
{
    char *valid = clift_valid_copy(text);
    if (!valid) {
        file->bytes.out.cause = ENOMEM;
        return;
    }
    const hid_t type = fixed ? clift_h5_arrays_text_type(file, strlen(text), H5T_CSET_ASCII)
                             : clift_h5_arrays_text_type(file, H5T_VARIABLE, H5T_CSET_UTF8);
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t label = H5Acreate_by_name(file->id, path, attribute, type, space, H5P_DEFAULT,
                                          H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= H5Awrite(label, type, fixed ? (const void *)valid : (const void *)&valid) < 0;
    free(valid);
    H5Aclose(label);
    H5Sclose(space);
    H5Tclose(type);
}

#include "store/h5_arrays.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "store/chunk.h"

clift_status clift_h5_arrays_create(clift_h5_arrays *file, clift_folder *folder, const char *name,
                                    clift_error *err)
{
    const char *path;
    const clift_status status = clift_folder_stage(folder, name, &path, err);
    if (status)
        return status;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    *file = (clift_h5_arrays){.folder = folder, .name = name};
    file->failed = !clift_h5_output_create(&file->output, path);
    return file->failed ? clift_h5_arrays_close(file, CLIFT_OK, err) : CLIFT_OK;
}

clift_status clift_h5_arrays_close(clift_h5_arrays *file, clift_status status, clift_error *err)
{
    file->failed |= !clift_h5_output_close(&file->output);
    if (status || !file->failed)
        return status;
    if (file->output.cause)
        return clift_folder_write_failed(file->folder, file->name, file->output.cause, err);
    return clift_fail(err, CLIFT_EIO, "HDF5 cannot write %s", file->name);
}

static hid_t make_array(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                        bool by_rows)
{
    hsize_t dims[CLIFT_COUNT(shape.axes)];
    int rank = 0;
    for (size_t axis = 0; axis < CLIFT_COUNT(shape.axes); axis++)
        if (shape.axes[axis])
            dims[rank++] = shape.axes[axis];
    const hid_t array = clift_h5_output_dataset(&file->output, path, type, rank, dims, by_rows);
    file->failed |= array < 0;
    return array;
}

void clift_h5_arrays_put(clift_h5_arrays *file, const char *path, hid_t type, clift_h5_shape shape,
                         const void *values)
{
    const hid_t array = make_array(file, path, type, shape, false);
    file->failed |= H5Dwrite(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    H5Dclose(array);
}

static hid_t make_text_type(clift_h5_arrays *file, size_t size)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    file->failed |= H5Tset_size(type, size) < 0 ||
                    H5Tset_cset(type, size == H5T_VARIABLE ? H5T_CSET_UTF8 : H5T_CSET_ASCII) < 0;
    return type;
}

void clift_h5_arrays_put_strings(clift_h5_arrays *file, const char *path, size_t count,
                                 const char *const *strings)
{
    const hid_t type = make_text_type(file, H5T_VARIABLE);
    clift_h5_arrays_put(file, path, type, (clift_h5_shape){{count}}, strings);
    H5Tclose(type);
}

hid_t clift_h5_arrays_begin(clift_h5_arrays *file, const char *path, hid_t type,
                            clift_h5_shape shape)
{
    return make_array(file, path, type, shape, true);
}

void clift_h5_arrays_put_row(clift_h5_arrays *file, hid_t array, size_t row, const uint8_t *packed,
                             size_t size)
{
    const hsize_t origin[3] = {row};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* the setting is per thread */
    file->failed |= H5Dwrite_chunk(array, H5P_DEFAULT, 0, origin, size, packed) < 0;
}

void clift_h5_arrays_label(clift_h5_arrays *file, const char *path, const char *attribute,
                           const char *text, bool fixed)
{
    const hid_t type = make_text_type(file, fixed ? strlen(text) : H5T_VARIABLE);
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t label = H5Acreate_by_name(file->output.file, path, attribute, type, space,
                                          H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= H5Awrite(label, type, fixed ? (const void *)text : (const void *)&text) < 0;
    H5Aclose(label);
    H5Sclose(space);
    H5Tclose(type);
}

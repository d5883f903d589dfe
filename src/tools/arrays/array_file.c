#include "tools/arrays/array_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "tools/arrays/npz.h"

/* Null if memory runs out. */
static clift_named_array *add_array(clift_array_file *file, const char *name)
{
    name = clift_allocate_text(&file->memory, "%s", name);
    if (!name || !CLIFT_GROW(file->arrays, file->count))
        return NULL;
    file->arrays[file->count] = (clift_named_array){.name = name};
    return &file->arrays[file->count++];
}

static clift_status set_fault(clift_array_file *file, clift_named_array *array, clift_error *err)
{
    array->fault = clift_allocate_text(&file->memory, "%s", err->message);
    return array->fault ? CLIFT_OK : clift_out_of_memory(err);
}

static clift_status list_npy(void *context, const char *name, clift_npz_member *member,
                             clift_error *err)
{
    clift_array_file *file = context;
    clift_named_array *array = add_array(file, name);
    char head[CLIFT_NPY_HEAD] = "";
    size_t count;
    clift_status status;

    if (!array)
        return clift_out_of_memory(err);
    if ((status = clift_npz_read(member, head, sizeof head - 1, &count, err)))
        return status;
    const clift_npy *npy = &array->npy;
    status = clift_npy_parse(head, clift_npz_size(member), &array->npy, err);
    if (!status && !npy->rank)
        status = clift_fail(err, CLIFT_EFORMAT, "it is one number, without an axis of samples");
    if (status) {
        clift_error_prefix(err, "%s: %s", file->path, name);
        return set_fault(file, array, err);
    }
    array->extent = (clift_extent){.rows = npy->shape[0], .rank = npy->rank - 1};
    memcpy(array->extent.shape, npy->shape + 1, sizeof array->extent.shape);
    return CLIFT_OK;
}

static clift_status list_dataset(void *context, const char *name, clift_error *err)
{
    clift_array_file *file = context;
    clift_named_array *array = add_array(file, name);

    if (!array)
        return clift_out_of_memory(err);
    const clift_status status = clift_h5_input_extent(file->h5, name, &array->extent, err);
    return status == CLIFT_EFORMAT ? set_fault(file, array, err) : status;
}

static clift_status list_arrays(clift_array_file *file, clift_error *err)
{
    const char *path = file->path;
    char head[8] = "";
    clift_status status;

    if ((status = clift_file_open(path, &file->npz, err)) ||
        (status =
             clift_file_read(&file->npz, 0, head, CLIFT_MIN(file->npz.size, sizeof head - 1), err)))
        return clift_wrap(err, status, "%s", path);
    if (clift_has_prefix(head, "PK")) {
        status = clift_npz_walk(&file->npz, list_npy, file, err);
        return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
    }
    if (clift_has_prefix(head, CLIFT_NPY_MAGIC))
        return clift_fail(
            err, CLIFT_EFORMAT,
            "%s holds one array, without a name; save it with numpy.savez(PATH, NAME=array)", path);
    if ((status = clift_h5_input_open(path, &file->h5, err)) == CLIFT_EFORMAT)
        clift_error_append(err, ", nor is it an .npz file");
    return status ? status : clift_h5_input_walk(file->h5, list_dataset, file, err);
}

static bool is_usable(const clift_named_array *array)
{
    bool usable = true;
    for (int axis = 0; axis < array->extent.rank; axis++)
        usable &= array->extent.shape[axis] > 0 && array->extent.shape[axis] <= INT_MAX;
    return usable;
}

/* HDF5 takes "/a/b" and "a/b" for one path, so its datasets answer to both. */
static clift_status list_shapes(clift_array_file *file, clift_error *err)
{
    clift_input_shape *next = file->shapes =
        clift_allocate(&file->memory, 2 * file->count + 1, sizeof *next);

    for (size_t i = 0; next && i < file->count; i++) {
        const clift_named_array *array = &file->arrays[i];
        const size_t *axes = array->extent.shape;
        if (!is_usable(array))
            continue;
        clift_input_shape shape = {
            array->name, array->extent.rank, {(int)axes[0], (int)axes[1], (int)axes[2]}};
        *next++ = shape;
        if (file->h5) {
            shape.name = clift_allocate_text(&file->memory, "/%s", array->name);
            *next++ = shape;
        }
    }
    return file->memory.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_array_file_open(const char *path, clift_array_file **out, clift_error *err)
{
    clift_array_file *file = *out = calloc(1, sizeof *file);
    clift_status status = file && (file->path = clift_allocate_text(&file->memory, "%s", path))
                              ? CLIFT_OK
                              : clift_out_of_memory(err);

    if (status || (status = list_arrays(file, err)) || (status = list_shapes(file, err))) {
        clift_array_file_close(file);
        *out = NULL;
    }
    return status;
}

void clift_array_file_close(clift_array_file *file)
{
    if (!file)
        return;
    free(file->arrays);
    clift_h5_input_close(file->h5);
    clift_file_close(&file->npz);
    clift_allocations_release(&file->memory);
    free(file);
}

const clift_input_shape *clift_array_file_shapes(const clift_array_file *file)
{
    return file->shapes;
}

clift_named_array *clift_array_file_find(const clift_array_file *file, const char *name)
{
    name += file->h5 && *name == '/';
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->arrays[i].name, name) == 0)
            return &file->arrays[i];
    return NULL;
}

typedef struct {
    clift_array_file *file;
    clift_folder *folder;
    const clift_observer *observer;
} unpacking;

static clift_status unpack(void *context, const char *name, clift_npz_member *member,
                           clift_error *err)
{
    const unpacking *u = context;
    clift_named_array *array = clift_array_file_find(u->file, name);
    char bytes[1 << 16];

    if (!array || !array->wanted)
        return CLIFT_OK;
    clift_file *copy = &array->npy.file;
    if (copy->stream)
        return clift_fail(err, CLIFT_EFORMAT, "it has two arrays called %s", name);
    clift_status status = clift_folder_scratch(u->folder, &copy->stream, err);
    for (size_t count = 1; !status && count; copy->size += count) {
        if ((status = clift_log_progress(u->observer, "unpacking", copy->size,
                                         clift_npz_size(member), err)) ||
            (status = clift_npz_read(member, bytes, sizeof bytes, &count, err)))
            return status;
        if (fwrite(bytes, 1, count, copy->stream) != count || fflush(copy->stream))
            return clift_fail(err, CLIFT_EIO, "cannot unpack %s beside the output: %s", name,
                              strerror(errno));
    }
    return status;
}

clift_status clift_array_file_prepare(clift_array_file *file, clift_folder *folder,
                                      const clift_observer *observer, clift_error *err)
{
    const clift_status status =
        file->h5 ? CLIFT_OK
                 : clift_npz_walk(&file->npz, unpack, &(unpacking){file, folder, observer}, err);
    return status && status != CLIFT_ESTOPPED ? clift_wrap(err, status, "%s", file->path) : status;
}

void clift_array_file_reset(clift_array_file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        clift_file_close(&file->arrays[i].npy.file);
        file->arrays[i].npy.file = (clift_file){0};
        file->arrays[i].wanted = false;
    }
}

clift_status clift_array_file_read(const clift_array_file *file, const clift_named_array *array,
                                   size_t first, size_t count, float *values, clift_error *err)
{
    if (file->h5)
        return clift_h5_input_floats(file->h5, array->name, first, count, values, err);
    const clift_status status = clift_npy_read_rows(&array->npy, first, count, values, err);
    return status ? clift_wrap(err, status, "%s: %s", file->path, array->name) : CLIFT_OK;
}

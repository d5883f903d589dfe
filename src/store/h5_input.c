#include "store/h5_input.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/half.h"
#include "base/paths.h"
#include "base/read_error.h"
#include "base/util.h"
#include "store/blosc_filter.h"
#include "store/h5_cache.h"
#include "store/h5_chunks.h"

enum {
    /* Room for the inner nodes of the chunks' index. */
    METADATA_CACHE_SIZE = 2 << 20,
    CONVERSION_SIZE = 64 << 10, /* HDF5 would clear a megabyte for each read */
    MAX_CHUNK_CACHE_SIZE = 256 << 20,
    CHUNK_CACHE_SLOTS = 4099,    /* a prime */
    LARGEST_GATHERED = 64 << 10, /* bytes; to inflate more for each row, a cache is better */
    STRINGS_AT_ONCE = 4096,      /* HDF5 allocates each apart */
    HALF_BIAS = 15
};

/* Datasets stay open once read, since closing one would drop its chunk cache. */
typedef struct open_dataset {
    struct open_dataset *next;
    hid_t id, type, space;
    clift_extent extent;
    char name[];
} open_dataset;

struct clift_h5_input {
    hid_t id, transfer;
    open_dataset *datasets;
    _Alignas(max_align_t) char conversion[CONVERSION_SIZE];
    char path[];
};

static void begin_reading(void)
{
    clift_h5_silence();
    errno = 0;
}

/* Recent releases of HDF5 search the folders of plugins for one that opens what they cannot, and so
 * overwrite errno. Each folder is therefore taken off the list meanwhile. */
static hid_t open_without_plugins(const char *path, hid_t settings)
{
    clift_path folder;
    unsigned folders;

    if (H5PLsize(&folders) < 0 || !folders || H5PLget(0, folder.text, sizeof folder.text) < 0 ||
        H5PLremove(0) < 0)
        return H5Fopen(path, H5F_ACC_RDONLY, settings);
    const hid_t id = open_without_plugins(path, settings);
    H5PLprepend(folder.text);
    return id;
}

clift_status clift_h5_input_open(const char *path, clift_h5_input **out, clift_error *err)
{
    *out = NULL;
    if (access(path, R_OK))
        return clift_fail(err, CLIFT_EIO, "cannot open %s: %s", path, strerror(errno));
    clift_h5_input *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return clift_out_of_memory(err);
    memcpy(file->path, path, strlen(path) + 1);

    begin_reading();
    const hid_t settings = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
    H5Pset_file_locking(settings, false, true); /* some cluster file systems refuse locks */
#endif
    file->transfer = H5Pcreate(H5P_DATASET_XFER);
    if (clift_blosc_filter_register() && clift_h5_limit_cache(settings, METADATA_CACHE_SIZE) &&
        H5Pset_buffer(file->transfer, CONVERSION_SIZE, file->conversion, NULL) >= 0)
        file->id = open_without_plugins(path, settings);
    H5Pclose(settings);
    if (file->id <= 0) {
        const clift_status status =
            clift_read_has_failed()
                ? clift_read_failed(path, errno, err)
                : clift_fail(err, CLIFT_EFORMAT, "%s is truncated, damaged or not an HDF5 file",
                             path);
        clift_h5_input_close(file);
        return status;
    }
    *out = file;
    return CLIFT_OK;
}

clift_status clift_h5_input_open_in(const char *folder, const char *name, clift_h5_input **out,
                                    clift_error *err)
{
    return clift_h5_input_open(clift_path_in(folder, name).text, out, err);
}

static void close_dataset(open_dataset *dataset)
{
    H5Sclose(dataset->space);
    H5Tclose(dataset->type);
    H5Dclose(dataset->id);
    free(dataset);
}

void clift_h5_input_close(clift_h5_input *file)
{
    if (!file)
        return;
    begin_reading();
    for (open_dataset *dataset = file->datasets, *next; dataset; dataset = next) {
        next = dataset->next;
        close_dataset(dataset);
    }
    H5Pclose(file->transfer);
    H5Fclose(file->id);
    free(file);
}

clift_status clift_h5_input_holds(const clift_h5_input *file, const char *dataset, bool *holds,
                                  clift_error *err)
{
    begin_reading();
    const hid_t id = H5Dopen2(file->id, dataset, H5P_DEFAULT);
    *holds = id >= 0 && H5Dclose(id) >= 0;
    return !*holds && clift_read_has_failed() ? clift_read_failed(file->path, errno, err)
                                              : CLIFT_OK;
}

static clift_status damaged(const clift_h5_input *file, const char *name, clift_error *err)
{
    if (clift_read_has_failed())
        return clift_read_failed(file->path, errno, err);
    return clift_fail(err, CLIFT_EFORMAT, "%s is damaged: its %s cannot be read", file->path, name);
}

static clift_status missing(const clift_h5_input *file, const char *kind, const char *name,
                            clift_error *err)
{
    if (clift_read_has_failed())
        return clift_read_failed(file->path, errno, err);
    return clift_fail(err, CLIFT_EFORMAT, "%s has no %s %s", file->path, kind, name);
}

static clift_status measure(const clift_h5_input *file, open_dataset *dataset, clift_error *err)
{
    hsize_t dims[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(dataset->space, dims, NULL);
    if (rank < 0)
        return damaged(file, dataset->name, err);
    if (rank < 1 || rank > 1 + CLIFT_MAX_ROW_RANK)
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s has %d axes, where 1 to %d are expected",
                          file->path, dataset->name, rank, 1 + CLIFT_MAX_ROW_RANK);
    clift_extent *extent = &dataset->extent;
    *extent = (clift_extent){.rows = dims[0], .row_values = 1, .rank = rank - 1};
    /* Callers may size their buffers by these without further checks. */
    size_t bytes = CLIFT_MAX(H5Tget_size(dataset->type), sizeof(int64_t));
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(bytes, CLIFT_MAX(dims[axis], 1), &bytes) || bytes > SIZE_MAX / 4)
            return damaged(file, dataset->name, err);
    for (int axis = 1; axis < rank; axis++)
        extent->row_values *= extent->shape[axis - 1] = dims[axis];
    return CLIFT_OK;
}

static clift_status check_filters(const clift_h5_input *file, const open_dataset *dataset,
                                  hid_t layout, clift_error *err)
{
    for (int i = 0; i < H5Pget_nfilters(layout); i++) {
        const H5Z_filter_t filter = H5Pget_filter2(layout, i, NULL, NULL, NULL, 0, NULL, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return clift_fail(err, CLIFT_EFORMAT,
                              "%s: %s is compressed with HDF5 filter %d, which is not supported; "
                              "save it with gzip or Blosc",
                              file->path, dataset->name, filter);
    }
    return CLIFT_OK;
}

/* The bytes of all chunks that a row touches. With these cached, reading the rows in order
 * decompresses each chunk once. */
static size_t band_size(const open_dataset *dataset, hid_t layout)
{
    const clift_extent *extent = &dataset->extent;
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_layout(layout) != H5D_CHUNKED ||
        H5Pget_chunk(layout, H5S_MAX_RANK, chunk) != 1 + extent->rank)
        return 0;
    double size = (double)H5Tget_size(dataset->type) * chunk[0];
    for (int axis = 0; axis < extent->rank; axis++) {
        const size_t covered = CLIFT_ROUND_UP(extent->shape[axis], CLIFT_MAX(chunk[axis + 1], 1));
        size *= covered;
    }
    return CLIFT_MIN(size, MAX_CHUNK_CACHE_SIZE);
}

/* The cache is set on opening, and its size depends on the layout, so this opens again. */
static bool fit_chunk_cache(const clift_h5_input *file, open_dataset *dataset, hid_t layout)
{
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Dclose(dataset->id);
    dataset->id = H5Pset_chunk_cache(access, CHUNK_CACHE_SLOTS, band_size(dataset, layout), 0) < 0
                      ? H5I_INVALID_HID
                      : H5Dopen2(file->id, dataset->name, access);
    H5Pclose(access);
    return dataset->id >= 0;
}

static clift_status find(clift_h5_input *file, const char *name, const open_dataset **out,
                         clift_error *err)
{
    begin_reading();
    for (*out = file->datasets; *out; *out = (*out)->next)
        if (!strcmp((*out)->name, name))
            return CLIFT_OK;
    open_dataset *dataset = calloc(1, sizeof *dataset + strlen(name) + 1);
    if (!dataset)
        return clift_out_of_memory(err);
    memcpy(dataset->name, name, strlen(name) + 1);
    if ((dataset->id = H5Dopen2(file->id, name, H5P_DEFAULT)) < 0) {
        free(dataset);
        return missing(file, "dataset", name, err);
    }
    dataset->type = H5Dget_type(dataset->id);
    dataset->space = H5Dget_space(dataset->id);
    const hid_t layout = H5Dget_create_plist(dataset->id);
    clift_status status;
    if (!(status = measure(file, dataset, err)) &&
        !(status = check_filters(file, dataset, layout, err)) &&
        !fit_chunk_cache(file, dataset, layout))
        status = damaged(file, name, err);
    H5Pclose(layout);
    if (status) {
        close_dataset(dataset);
        return status;
    }
    dataset->next = file->datasets;
    *out = file->datasets = dataset;
    return CLIFT_OK;
}

static clift_status find_rows(clift_h5_input *file, const char *name, size_t first, size_t count,
                              const open_dataset **out, clift_error *err)
{
    const clift_status status = find(file, name, out, err);
    if (!status && (first > (*out)->extent.rows || count > (*out)->extent.rows - first))
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s has %zu rows, where %zu are needed",
                          file->path, name, (*out)->extent.rows, first + count);
    return status;
}

clift_status clift_h5_input_extent(clift_h5_input *file, const char *dataset, clift_extent *extent,
                                   clift_error *err)
{
    const open_dataset *found;
    const clift_status status = find(file, dataset, &found, err);
    if (!status)
        *extent = found->extent;
    return status;
}

static clift_status read_rows(const clift_h5_input *file, const open_dataset *dataset, size_t first,
                              size_t count, hid_t type, void *values, clift_error *err)
{
    const clift_extent *extent = &dataset->extent;
    if (count * extent->row_values == 0)
        return CLIFT_OK;
    const hsize_t origin[1 + CLIFT_MAX_ROW_RANK] = {first};
    hsize_t dims[1 + CLIFT_MAX_ROW_RANK] = {count};
    for (int axis = 0; axis < extent->rank; axis++)
        dims[axis + 1] = extent->shape[axis];
    /* Of the same shape, or HDF5 would map chunks to memory value by value. */
    const hid_t memory = H5Screate_simple(1 + extent->rank, dims, NULL);
    const bool read =
        H5Sselect_hyperslab(dataset->space, H5S_SELECT_SET, origin, NULL, dims, NULL) >= 0 &&
        H5Dread(dataset->id, type, memory, dataset->space, file->transfer, values) >= 0;
    H5Sclose(memory);
    return read ? CLIFT_OK : damaged(file, dataset->name, err);
}

static bool is_half(hid_t type)
{
    return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(uint16_t) &&
           H5Tget_order(type) == H5T_ORDER_LE && H5Tget_ebias(type) == HALF_BIAS;
}

const char *clift_h5_input_path(const clift_h5_input *file)
{
    return file->path;
}

/* 0 unless the chunks are of whole rows, and have a table's filters. */
static size_t packed_rows(const open_dataset *dataset, hid_t layout)
{
    static const H5Z_filter_t FILTERS[] = {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
    const clift_extent *extent = &dataset->extent;
    hsize_t chunk[H5S_MAX_RANK];

    if (H5Pget_nfilters(layout) != CLIFT_COUNT(FILTERS) ||
        H5Pget_chunk(layout, H5S_MAX_RANK, chunk) != 1 + extent->rank)
        return 0;
    for (unsigned i = 0; i < CLIFT_COUNT(FILTERS); i++)
        if (H5Pget_filter2(layout, i, NULL, NULL, NULL, 0, NULL, NULL) != FILTERS[i])
            return 0;
    for (int axis = 0; axis < extent->rank; axis++)
        if (chunk[axis + 1] != extent->shape[axis])
            return 0;
    return chunk[0] == 1 || band_size(dataset, layout) <= LARGEST_GATHERED ? chunk[0] : 0;
}

clift_status clift_h5_input_packing(clift_h5_input *file, const char *dataset,
                                    clift_h5_packing *packing, clift_error *err)
{
    const open_dataset *found;
    const clift_status status = find(file, dataset, &found, err);

    *packing = (clift_h5_packing){.type = CLIFT_STORED_FLOAT16};
    if (status || strchr(dataset, '/')) /* a group may lie in another file */
        return status;
    if (H5Tequal(found->type, H5T_IEEE_F32LE) > 0)
        packing->type = CLIFT_STORED_FLOAT32;
    else if (H5Tequal(found->type, H5T_STD_I8LE) > 0)
        packing->type = CLIFT_STORED_INT8;
    else if (!is_half(found->type))
        return CLIFT_OK;
    const hid_t layout = H5Dget_create_plist(found->id);
    packing->chunk_rows = packed_rows(found, layout);
    packing->header = clift_h5_header_address(file->id, dataset);
    H5Pclose(layout);
    return CLIFT_OK;
}

clift_status clift_h5_input_floats(clift_h5_input *file, const char *dataset, size_t first,
                                   size_t count, float *values, clift_error *err)
{
    const open_dataset *found;
    clift_status status = find_rows(file, dataset, first, count, &found, err);
    if (status)
        return status;
    const H5T_class_t class = H5Tget_class(found->type);
    if (class != H5T_FLOAT && class != H5T_INTEGER && class != H5T_ENUM) /* NumPy's bool */
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s does not hold numbers", file->path, dataset);
    if (!is_half(found->type))
        return read_rows(file, found, first, count, H5T_NATIVE_FLOAT, values, err);

    const size_t total = count * found->extent.row_values;
    uint16_t *halves = calloc(total + 1, sizeof *halves);
    if (!halves)
        return clift_out_of_memory(err);
    if (!(status = read_rows(file, found, first, count, found->type, halves, err)))
        clift_floats_from_halves(halves, total, values);
    free(halves);
    return status;
}

static clift_status find_column(clift_h5_input *file, const char *name, size_t first, size_t count,
                                H5T_class_t class, const open_dataset **out, clift_error *err)
{
    const clift_status status = find_rows(file, name, first, count, out, err);
    if (!status && ((*out)->extent.row_values != 1 || H5Tget_class((*out)->type) != class))
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s does not hold one %s for each row",
                          file->path, name, class == H5T_STRING ? "string" : "integer");
    return status;
}

clift_status clift_h5_input_some_integers(clift_h5_input *file, const char *dataset, size_t first,
                                          size_t count, int64_t **out, clift_error *err)
{
    const open_dataset *found;
    *out = NULL;
    clift_status status = find_column(file, dataset, first, count, H5T_INTEGER, &found, err);
    if (status)
        return status;
    int64_t *values = calloc(count + 1, sizeof *values);
    if (!values)
        return clift_out_of_memory(err);
    if ((status = read_rows(file, found, first, count, H5T_NATIVE_INT64, values, err)))
        free(values);
    else
        *out = values;
    return status;
}

/* As read from a file: pointers if their length is variable, otherwise padded characters. */
typedef struct {
    void *values;
    size_t size;
    bool is_variable, pads_with_spaces;
} stored_strings;

static const char *string_at(const stored_strings *stored, size_t row, size_t *length)
{
    if (stored->is_variable) {
        const char *string = ((char **)stored->values)[row];
        *length = string ? strlen(string) : 0;
        return string ? string : "";
    }
    const char *string = (char *)stored->values + row * stored->size;
    *length = strnlen(string, stored->size);
    while (stored->pads_with_spaces && *length && string[*length - 1] == ' ')
        --*length;
    return string;
}

/* Appends rows to `text`, each with a terminator. */
static clift_status add_strings(const clift_h5_input *file, const open_dataset *dataset,
                                size_t first, size_t count, clift_buffer *text, clift_error *err)
{
    stored_strings stored = {.size = H5Tget_size(dataset->type),
                             .is_variable = H5Tis_variable_str(dataset->type) > 0,
                             .pads_with_spaces = H5Tget_strpad(dataset->type) == H5T_STR_SPACEPAD};
    if (!(stored.values = calloc(count, stored.size)))
        return clift_out_of_memory(err);
    clift_status status = read_rows(file, dataset, first, count, dataset->type, stored.values, err);
    for (size_t row = 0, length; !status && row < count; row++) {
        const char *string = string_at(&stored, row, &length);
        if (!(status = clift_buffer_append(text, string, length, err)))
            status = clift_buffer_append(text, "", 1, err);
    }
    for (size_t row = 0; stored.is_variable && row < count; row++)
        H5free_memory(((char **)stored.values)[row]);
    free(stored.values);
    return status;
}

clift_status clift_h5_input_some_strings(clift_h5_input *file, const char *dataset, size_t first,
                                         size_t count, char ***out, clift_error *err)
{
    const open_dataset *found;
    *out = NULL;
    clift_status status = find_column(file, dataset, first, count, H5T_STRING, &found, err);
    clift_buffer packed = {0}; /* the pointers, and then their strings */
    if (!status)
        status = clift_buffer_resize(&packed, count * sizeof(char *), err);
    for (size_t done = 0; !status && done < count; done += STRINGS_AT_ONCE)
        status = add_strings(file, found, first + done, CLIFT_MIN(count - done, STRINGS_AT_ONCE),
                             &packed, err);
    if (status) {
        free(packed.data);
        return status;
    }
    char **strings = *out = (void *)packed.data, *next = (char *)(strings + count);
    for (size_t row = 0; row < count; row++, next += strlen(next) + 1)
        strings[row] = next;
    return CLIFT_OK;
}

static clift_status check_rows(clift_h5_input *file, const char *name, size_t rows,
                               clift_error *err)
{
    const open_dataset *found;
    const clift_status status = find(file, name, &found, err);
    if (!status && found->extent.rows != rows)
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s has %zu rows, where %zu are expected",
                          file->path, name, found->extent.rows, rows);
    return status;
}

clift_status clift_h5_input_integers(clift_h5_input *file, const char *dataset, size_t rows,
                                     int64_t **out, clift_error *err)
{
    *out = NULL;
    const clift_status status = check_rows(file, dataset, rows, err);
    return status ? status : clift_h5_input_some_integers(file, dataset, 0, rows, out, err);
}

clift_status clift_h5_input_strings(clift_h5_input *file, const char *dataset, size_t rows,
                                    char ***out, clift_error *err)
{
    *out = NULL;
    const clift_status status = check_rows(file, dataset, rows, err);
    return status ? status : clift_h5_input_some_strings(file, dataset, 0, rows, out, err);
}

typedef struct {
    const clift_h5_input *file;
    clift_dataset_visitor *visit;
    void *context;
    clift_status status;
    clift_error *err;
} dataset_walk;

static herr_t visit_link(hid_t group, const char *path, const H5L_info_t *link, void *context)
{
    dataset_walk *walk = context;
    bool is_dataset;

    (void)group, (void)link;
    if (!(walk->status = clift_h5_input_holds(walk->file, path, &is_dataset, walk->err)) &&
        is_dataset)
        walk->status = walk->visit(walk->context, path, walk->err);
    return walk->status ? H5_ITER_STOP : H5_ITER_CONT;
}

clift_status clift_h5_input_walk(clift_h5_input *file, clift_dataset_visitor *visit, void *context,
                                 clift_error *err)
{
    dataset_walk walk = {file, visit, context, CLIFT_OK, err};
    begin_reading();
    if (H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, visit_link, &walk) < 0)
        return damaged(file, "list of datasets", err);
    return walk.status;
}

clift_status clift_h5_input_member(clift_h5_input *file, const char *group, size_t index,
                                   char **out, clift_error *err)
{
    H5G_info_t info;
    *out = NULL;
    begin_reading();
    if (H5Gget_info_by_name(file->id, group, &info, H5P_DEFAULT) < 0)
        return missing(file, "group", group, err);
    if (index >= info.nlinks)
        return CLIFT_OK;
    const ssize_t length = H5Lget_name_by_idx(file->id, group, H5_INDEX_NAME, H5_ITER_INC, index,
                                              NULL, 0, H5P_DEFAULT);
    if (length < 0)
        return damaged(file, group, err);
    if (!(*out = calloc(length + 1, 1)))
        return clift_out_of_memory(err);
    H5Lget_name_by_idx(file->id, group, H5_INDEX_NAME, H5_ITER_INC, index, *out, length + 1,
                       H5P_DEFAULT);
    return CLIFT_OK;
}

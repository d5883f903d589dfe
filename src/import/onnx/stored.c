#include "import/onnx/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"
#include "base/half.h"
#include "base/little_endian.h"
#include "import/bfloat16.h"
#include "import/bounds.h"
#include "import/onnx/constant.h"

static const char *setting(const Onnx__Tensor *stored, const char *key, const char *otherwise)
{
    for (size_t i = 0; i < stored->n_external; i++)
        if (strcmp(stored->external[i]->key, key) == 0)
            return stored->external[i]->value;
    return otherwise;
}

static uint64_t byte_count(onnx_builder *b, const char *text)
{
    char *end;
    const uint64_t count = strtoull(text, &end, 10);
    onnx_require(b, *text >= '0' && *text <= '9' && !*end, "\"%.40s\" is no number of bytes", text);
    return count;
}

static bool leaves_folder(const char *location)
{
    return !*location || *location == '/' || strstr(clift_path_of("/%s/", location).text, "/../");
}

/* The folder that holds a file, once all links are followed. */
static clift_path real_folder(onnx_builder *b, const char *path)
{
    clift_path real;
    if (!realpath(path, real.text))
        onnx_check(b, clift_read_failed(path, errno, &b->error));
    strrchr(real.text, '/')[1] = '\0';
    return real;
}

/* A link may also lead to where the model's own link does, as in the Hugging Face cache. */
static void check_links(onnx_builder *b, const char *folder, const char *path, const char *location)
{
    const clift_path found = real_folder(b, path);
    clift_path own;
    if (!realpath(*folder ? folder : ".", own.text))
        onnx_check(b, clift_read_failed(folder, errno, &b->error));
    onnx_require(b,
                 clift_has_prefix(found.text, clift_path_in(own.text, "").text) ||
                     strcmp(found.text, real_folder(b, b->file->path).text) == 0,
                 "its data file %s is a link out of the model's folder; put the file itself there",
                 location);
}

static clift_path data_file(onnx_builder *b, const char *location, bool *is_new)
{
    const char *model = b->file->path;
    const clift_path folder = clift_path_of("%.*s", (int)(basename(model) - model), model),
                     path = clift_path_of("%s%s", folder.text, location);
    *is_new = false;
    for (int i = 0; i < b->network->file_count; i++)
        if (strcmp(b->network->files[i].path, path.text) == 0)
            return path;

    *is_new = true;
    onnx_require(b, !leaves_folder(location), "its data file \"%s\" is not in the model's folder",
                 location);
    onnx_require(b, b->network->file_count <= CLIFT_MAX_ONNX_DATA_FILES,
                 "it has over %d data files", CLIFT_MAX_ONNX_DATA_FILES);
    clift_finder finder = {b->file->spool, .err = &b->error};
    const clift_path_kind kind = clift_find_kind(&finder, "%s", path.text);
    onnx_check(b, finder.status);
    if (kind != CLIFT_PATH_FILE)
        onnx_fail(b, CLIFT_EIO, "its values are in the file %s, which is missing; %s", location,
                  b->file->spool ? "unpack the archive"
                                 : "keep it beside the model, under that name");
    if (!b->file->spool)
        check_links(b, folder.text, path.text, location);
    onnx_check(b, clift_network_add_file(b->network, b->file->spool, path.text, &b->error));
    return path;
}

/* @param is_new whether nothing has been read from that file yet. */
static const void *read_block(onnx_builder *b, const char *path, bool is_new, uint64_t offset,
                              uint64_t size)
{
    onnx_block *block = onnx_allocate(b, 1, sizeof *block);
    clift_model_file file;
    void *bytes = NULL;

    block->next = b->blocks;
    b->blocks = block;
    clift_status status = clift_model_file_open(b->file->spool, path, &file, &b->error);
    b->file_bytes += is_new ? (double)file.file.size : 0;
    if (!status && (offset > file.file.size || size > file.file.size - offset))
        status = clift_fail(&b->error, CLIFT_EFORMAT, "the file is truncated" CLIFT_FETCH_AGAIN);
    if (!status && (b->bytes_read += (double)size) > 2 * b->file_bytes + CLIFT_EXPANSION_SLACK)
        status = clift_fail(&b->error, CLIFT_EFORMAT, "its bytes are shared by too many tensors");
    if (!status)
        status = (bytes = clift_allocate(&block->memory, size, 1))
                     ? clift_model_file_read(&file, offset, bytes, size, &b->error)
                     : clift_out_of_memory(&b->error);
    clift_file_close(&file.file);
    onnx_check(b, status ? clift_wrap(&b->error, status, "%s", basename(path)) : CLIFT_OK);
    return bytes;
}

static const void *read_external(onnx_builder *b, const Onnx__Tensor *stored, uint64_t size)
{
    const char *length = setting(stored, "length", NULL);
    bool is_new;
    const clift_path path = data_file(b, setting(stored, "location", ""), &is_new);
    onnx_require(b, !length || byte_count(b, length) == size,
                 "it has %s bytes, but its shape needs %llu", length, (unsigned long long)size);
    return read_block(b, path.text, is_new, byte_count(b, setting(stored, "offset", "0")), size);
}

static const void *read_left_in_file(onnx_builder *b, const Onnx__Tensor *stored)
{
    const bool is_new = !b->has_read_own_file;
    b->has_read_own_file = true;
    return read_block(b, b->file->path, is_new, stored->raw_offset, stored->raw_size);
}

/* @param bits a value of any type but the two wide floats, in the low bytes. */
static double from_bits(uint64_t bits, onnx_type type)
{
    const uint16_t half = (uint16_t)bits;
    const int unused = 64 - 8 * onnx_info(type)->bytes;
    float value;
    if (onnx_info(type)->is_integer)
        return onnx_info(type)->is_signed ? (double)((int64_t)(bits << unused) >> unused)
                                          : onnx_convert((double)bits, type);
    (type == ONNX_FLOAT16 ? clift_floats_from_halves : clift_floats_from_bfloat16)(&half, 1,
                                                                                   &value);
    return value;
}

static onnx_tensor in_place(onnx_builder *b, onnx_type type, onnx_dims dims, const void *values)
{
    onnx_tensor x = onnx_row_major(b, type, dims, 0);
    x.storage = type == ONNX_FLOAT ? ONNX_FLOATS : ONNX_DOUBLES;
    x.data = values;
    return x;
}

static onnx_tensor from_bytes(onnx_builder *b, onnx_type type, onnx_dims dims, const void *bytes,
                              size_t size)
{
    b->network->weights_signature += clift_crc32c(0, bytes, size);
    if (type == ONNX_FLOAT || type == ONNX_DOUBLE)
        return in_place(b, type, dims, bytes);
    const onnx_tensor x = onnx_new_constant(b, type, dims);
    onnx_cursor to = onnx_cursor_of(&x);
    for (clift_cursor from = {bytes, size, false}; from.left;)
        onnx_put(&to, from_bits(clift_take_fixed(&from, onnx_info(type)->bytes), type));
    return x;
}

/* Values that are not raw are in the list for their type, or for a wider one. */
static onnx_tensor from_list(onnx_builder *b, const Onnx__Tensor *stored, onnx_type type,
                             onnx_dims dims)
{
    const bool is_unsigned = type == ONNX_UINT32 || type == ONNX_UINT64;
    const size_t count = type == ONNX_FLOAT    ? stored->n_floats
                         : type == ONNX_DOUBLE ? stored->n_doubles
                         : type == ONNX_INT64  ? stored->n_int64s
                         : is_unsigned         ? stored->n_uint64s
                                               : stored->n_int32s;
    onnx_require(b, (int64_t)count == onnx_product(&dims, 0, dims.rank),
                 "it has %zu values, but its shape is %s", count, onnx_dims_text(&dims).text);
    if (type == ONNX_FLOAT || type == ONNX_DOUBLE)
        return from_bytes(b, type, dims,
                          type == ONNX_FLOAT ? (const void *)stored->floats : stored->doubles,
                          count * onnx_info(type)->bytes);
    const onnx_tensor x = onnx_new_constant(b, type, dims);
    onnx_cursor to = onnx_cursor_of(&x);
    for (size_t i = 0; i < count; i++)
        onnx_put(&to, from_bits(type == ONNX_INT64 ? (uint64_t)stored->int64s[i]
                                : is_unsigned      ? stored->uint64s[i]
                                                   : (uint64_t)stored->int32s[i],
                                type));
    b->network->weights_signature +=
        clift_crc32c(0, stored->int32s, stored->n_int32s * sizeof *stored->int32s);
    return x;
}

onnx_tensor onnx_read_stored(onnx_builder *b, const Onnx__Tensor *stored)
{
    const onnx_type type = onnx_known_type(b, stored->type);
    onnx_dims dims = {0};
    for (size_t axis = 0; axis < stored->n_dims; axis++)
        onnx_append_dim(b, &dims, stored->dims[axis]);
    onnx_check_dims(b, &dims);
    const int64_t count = onnx_product(&dims, 0, dims.rank);
    const uint64_t size = count * onnx_info(type)->bytes;

    onnx_require(b, (b->stored_values += (double)count) <= CLIFT_MAX_MODEL_VALUES,
                 "the file stores over %d values", CLIFT_MAX_MODEL_VALUES);
    if (count == 0)
        return onnx_new_constant(b, type, dims);
    const uint64_t raw_size = stored->raw_size ? stored->raw_size : stored->raw.len;
    if (!stored->is_external && !raw_size)
        return from_list(b, stored, type, dims);
    onnx_require(b, stored->is_external || raw_size == size,
                 "it has %llu bytes, but its shape is %s", (unsigned long long)raw_size,
                 onnx_dims_text(&dims).text);
    if (!stored->is_external && !stored->raw_size)
        return from_bytes(b, type, dims, stored->raw.data, size);

    onnx_tensor x = from_bytes(
        b, type, dims,
        stored->is_external ? read_external(b, stored, size) : read_left_in_file(b, stored), size);
    x.block = type == ONNX_FLOAT ? b->blocks : NULL;
    return x;
}

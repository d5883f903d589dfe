#include "import/onnx/model_message.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/little_endian.h"
#include "import/bounds.h"
#include "import/tensorflow/message.h"

enum { VARINT, FIXED_64, DELIMITED, FIXED_32 = 5 }; /* protobuf's wire types */
enum {
    RAW_OFFSET = 10000,
    RAW_SIZE,
    FEWEST_LEFT_BYTES = 4096,
    PADDED_VARINT = 5,
    LONGEST_HEAD = 20
};

/* The fields that lead from a model to an initializer's bytes. */
static const uint64_t WAY_TO_RAW[] = {7, 5, 9};

typedef struct {
    clift_model_file file;
    clift_buffer kept; /* the message without those bytes */
    int fields;
    clift_error *err;
} reader;

/* Its tag lies at `begin`, and its value from `value` to `end`. */
typedef struct {
    uint64_t tag, begin, value, end;
} field;

static clift_status damaged(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "this ONNX file is truncated or damaged" CLIFT_FETCH_AGAIN);
}

static clift_status read_field(reader *r, uint64_t begin, uint64_t limit, field *f)
{
    uint8_t head[LONGEST_HEAD];
    clift_cursor cursor = {head, CLIFT_MIN(sizeof head, limit - begin), false};
    const clift_status status = clift_model_file_read(&r->file, begin, head, cursor.left, r->err);
    if (status)
        return status;
    if (++r->fields > CLIFT_MAX_ONNX_FIELDS)
        return clift_fail(r->err, CLIFT_EFORMAT, "its graph has over %d entries",
                          CLIFT_MAX_ONNX_FIELDS);

    const uint64_t tag = clift_take_varint(&cursor), type = tag & 7;
    const uint64_t number = type == VARINT || type == DELIMITED ? clift_take_varint(&cursor) : 0;
    const uint64_t value = begin + (cursor.at - head), size = type == DELIMITED  ? number
                                                              : type == FIXED_64 ? 8
                                                              : type == FIXED_32 ? 4
                                                                                 : 0;
    *f = (field){tag, begin, value, value + size};
    return cursor.failed || !tag || size > limit - value ? damaged(r->err) : CLIFT_OK;
}

/* Of one width whatever the number, so that a length can be filled in later. */
static void put_varint(uint8_t *at, uint64_t number)
{
    for (int i = 0; i < PADDED_VARINT; i++, number >>= 7)
        at[i] = (number & 0x7f) | (i < PADDED_VARINT - 1 ? 0x80 : 0);
}

static clift_status keep_head(reader *r, uint64_t tag, uint64_t number)
{
    uint8_t bytes[2 * PADDED_VARINT];
    put_varint(bytes, tag);
    put_varint(bytes + PADDED_VARINT, number);
    return clift_buffer_append(&r->kept, bytes, sizeof bytes, r->err);
}

static clift_status keep_fields(reader *r, size_t depth, uint64_t begin, uint64_t end);

static clift_status keep_field(reader *r, size_t depth, field f)
{
    const bool is_on_way =
        f.tag == (WAY_TO_RAW[depth] << 3 | DELIMITED) && f.end - f.value >= FEWEST_LEFT_BYTES;
    const size_t start = r->kept.size;
    clift_status status;

    if (!is_on_way)
        return (status = clift_buffer_resize(&r->kept, start + (f.end - f.begin), r->err))
                   ? status
                   : clift_model_file_read(&r->file, f.begin, r->kept.data + start, f.end - f.begin,
                                           r->err);
    if (depth == CLIFT_COUNT(WAY_TO_RAW) - 1)
        return (status = keep_head(r, RAW_OFFSET << 3, f.value))
                   ? status
                   : keep_head(r, RAW_SIZE << 3, f.end - f.value);
    if (!(status = keep_head(r, f.tag, 0)) && !(status = keep_fields(r, depth + 1, f.value, f.end)))
        put_varint(r->kept.data + start + PADDED_VARINT, r->kept.size - start - 2 * PADDED_VARINT);
    return status;
}

static clift_status keep_fields(reader *r, size_t depth, uint64_t begin, uint64_t end)
{
    clift_status status = CLIFT_OK;
    for (field f = {.end = begin}; !status && f.end < end;)
        if (!(status = read_field(r, f.end, end, &f)))
            status = keep_field(r, depth, f);
    return status;
}

clift_status onnx_unpack_model(const clift_model_path *path, Onnx__Model **model, clift_error *err)
{
    reader r = {.err = err};
    clift_status status = clift_model_file_open(path->spool, path->path, &r.file, err);

    if (!status && r.file.file.size > INT_MAX)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "an ONNX file cannot have 2 GiB or more; larger models keep their "
                            "weights in a data file");
    if (!status && !(status = keep_fields(&r, 0, 0, r.file.file.size)))
        *model =
            clift_message_unpack(&onnx__model__descriptor, r.kept.data, r.kept.size, &status, err);
    if (!status && (!*model || !(*model)->graph || !(*model)->n_opsets))
        status = damaged(err);
    free(r.kept.data);
    clift_file_close(&r.file.file);
    return status;
}

#include "import/tensorflow/bundle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocations.h"
#include "base/crc32c.h"
#include "base/half.h"
#include "base/util.h"
#include "import/bfloat16.h"
#include "import/bounds.h"
#include "import/model_file.h"
#include "import/tensorflow/message.h"
#include "import/tensorflow/sstable.h"
#include "tensorflow.pb-c.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "tensors are read without swapping bytes");

enum { MAX_SHARDS = 99999, MAX_ENTRIES = 1 << 18, MAX_KEY_TOTAL = 1 << 26 };

typedef struct {
    char *path;
    clift_model_file data;
    int64_t used; /* where its last tensor ends */
} shard;

struct clift_bundle {
    const clift_spool *spool;
    char *index_path;
    shard *shards;
    int shard_count;
    clift_bundle_entry *entries;
    size_t count, key_bytes;
    clift_allocations memory; /* of the paths, the shards and the keys */
};

static clift_status add_header(clift_bundle *bundle, clift_cursor value, clift_error *err)
{
    clift_status status = CLIFT_OK;
    Clift__Pb__BundleHeader *header = clift_message_unpack(&clift__pb__bundle_header__descriptor,
                                                           value.at, value.left, &status, err);
    if (status)
        return status;
    if (!header || bundle->shards || header->shard_count < 1 || header->shard_count > MAX_SHARDS)
        status = clift_fail(err, CLIFT_EFORMAT, "the header is malformed");
    else if (header->endianness)
        status = clift_fail(err, CLIFT_EFORMAT, "big-endian checkpoints are not supported");
    else if (!(bundle->shards =
                   clift_allocate(&bundle->memory, header->shard_count, sizeof *bundle->shards)))
        status = clift_out_of_memory(err);
    else
        bundle->shard_count = header->shard_count;
    clift__pb__bundle_header__free_unpacked(header, NULL);
    return status;
}

static bool convert_entry(const Clift__Pb__BundleEntry *stored, clift_bundle_entry *entry)
{
    const size_t rank = stored->shape ? stored->shape->n_dims : 0;
    if (rank > CLIFT_BUNDLE_MAX_RANK || stored->shard < 0 || stored->offset < 0 ||
        stored->size < 0 || stored->size > INT64_MAX - stored->offset)
        return false;
    *entry = (clift_bundle_entry){.dtype = stored->dtype,
                                  .rank = (int)rank,
                                  .shard = stored->shard,
                                  .offset = stored->offset,
                                  .size = stored->size,
                                  .crc = stored->crc};
    for (size_t axis = 0; axis < rank; axis++)
        if ((entry->dims[axis] = stored->shape->dims[axis]->size) < 0)
            return false;
    return true;
}

static clift_status append_entry(clift_bundle *bundle, const char *key, clift_bundle_entry entry,
                                 clift_error *err)
{
    if (bundle->count == MAX_ENTRIES)
        return clift_fail(err, CLIFT_EFORMAT, "there are over %d tensors", MAX_ENTRIES);
    if ((bundle->key_bytes += strlen(key)) > MAX_KEY_TOTAL)
        return clift_fail(err, CLIFT_EFORMAT, "its tensors' names have over %d MiB",
                          MAX_KEY_TOTAL >> 20);
    if (!CLIFT_GROW(bundle->entries, bundle->count) ||
        !(entry.key = clift_allocate_text(&bundle->memory, "%s", key)))
        return clift_out_of_memory(err);
    bundle->entries[bundle->count++] = entry;
    shard *s = &bundle->shards[entry.shard];
    s->used = CLIFT_MAX(s->used, entry.offset + entry.size);
    return CLIFT_OK;
}

static clift_status add_entry(void *context, const char *key, clift_cursor value, clift_error *err)
{
    clift_bundle *bundle = context;
    clift_bundle_entry entry;
    clift_status status = CLIFT_OK;

    if (!*key && !bundle->shards)
        return add_header(bundle, value, err);
    Clift__Pb__BundleEntry *stored = clift_message_unpack(&clift__pb__bundle_entry__descriptor,
                                                          value.at, value.left, &status, err);
    if (status)
        return status;
    const char *previous = bundle->count ? bundle->entries[bundle->count - 1].key : "";
    /* The pieces of a partitioned variable have keys that start with a zero byte. */
    if (!*key || (stored && stored->n_slices))
        status = clift_fail(err, CLIFT_EFORMAT, "partitioned variables are not supported");
    else if (!stored || !convert_entry(stored, &entry) || entry.shard >= bundle->shard_count ||
             strcmp(previous, key) >= 0)
        status = clift_fail(err, CLIFT_EFORMAT, "the entry of %s is malformed", key);
    else
        status = append_entry(bundle, key, entry, err);
    clift__pb__bundle_entry__free_unpacked(stored, NULL);
    return status;
}

static clift_status read_index(clift_bundle *bundle, const char *prefix, clift_error *err)
{
    char *table;
    size_t size;
    if (!(bundle->index_path = clift_allocate_text(&bundle->memory, "%s.index", prefix)))
        return clift_out_of_memory(err);
    clift_status status =
        clift_model_file_load(bundle->spool, bundle->index_path, &table, &size, err);
    if (!status)
        status = clift_sstable_walk(table, size, add_entry, bundle, err);
    free(table);
    return status ? clift_wrap(err, status, "%s", basename(bundle->index_path)) : CLIFT_OK;
}

static clift_status open_shard(clift_bundle *bundle, const char *prefix, int number,
                               clift_error *err)
{
    shard *s = &bundle->shards[number];
    if (!(s->path = clift_allocate_text(&bundle->memory, "%s.data-%05d-of-%05d", prefix, number,
                                        bundle->shard_count)))
        return clift_out_of_memory(err);
    clift_status status =
        s->used ? clift_model_file_open(bundle->spool, s->path, &s->data, err) : CLIFT_OK;
    if (!status && s->data.file.size < (uint64_t)s->used)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "the file is truncated, to %" PRIu64 " of %" PRId64
                            " bytes" CLIFT_FETCH_AGAIN,
                            s->data.file.size, s->used);
    return status ? clift_wrap(err, status, "%s", basename(s->path)) : CLIFT_OK;
}

clift_status clift_bundle_open(const clift_spool *spool, const char *prefix, clift_bundle **out,
                               clift_error *err)
{
    clift_bundle *bundle = calloc(1, sizeof *bundle);
    if (bundle)
        bundle->spool = spool;
    clift_status status = bundle ? read_index(bundle, prefix, err) : clift_out_of_memory(err);
    for (int i = 0; !status && i < bundle->shard_count; i++)
        status = open_shard(bundle, prefix, i, err);
    if (status)
        clift_bundle_close(bundle);
    *out = status ? NULL : bundle;
    return status;
}

void clift_bundle_close(clift_bundle *bundle)
{
    if (!bundle)
        return;
    for (int i = 0; i < bundle->shard_count; i++)
        clift_file_close(&bundle->shards[i].data.file);
    clift_allocations_release(&bundle->memory);
    free(bundle->entries);
    free(bundle);
}

const clift_bundle_entry *clift_bundle_entries(const clift_bundle *bundle, size_t *count)
{
    *count = bundle->count;
    return bundle->entries;
}

static int compare_key(const void *key, const void *entry)
{
    return strcmp(key, ((const clift_bundle_entry *)entry)->key);
}

const clift_bundle_entry *clift_bundle_find(const clift_bundle *bundle, const char *key)
{
    if (!bundle->count)
        return NULL;
    return bsearch(key, bundle->entries, bundle->count, sizeof *bundle->entries, compare_key);
}

const clift_spool *clift_bundle_spool(const clift_bundle *bundle)
{
    return bundle->spool;
}

const char *clift_bundle_path(const clift_bundle *bundle, int number)
{
    if (number > bundle->shard_count)
        return NULL;
    return number ? bundle->shards[number - 1].path : bundle->index_path;
}

static clift_status read_entry(const clift_bundle *bundle, const clift_bundle_entry *entry,
                               void *data, clift_error *err)
{
    const shard *s = &bundle->shards[entry->shard];
    const clift_status status =
        clift_model_file_read(&s->data, entry->offset, data, entry->size, err);
    return status ? clift_wrap(err, status, "%s", basename(s->path)) : CLIFT_OK;
}

static clift_status wrong_checksum(const clift_bundle *bundle, const clift_bundle_entry *entry,
                                   clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s: the file is damaged (a tensor fails its checksum)" CLIFT_FETCH_AGAIN,
                      basename(bundle->shards[entry->shard].path));
}

static clift_status read_numbers(const clift_bundle *bundle, const clift_bundle_entry *entry,
                                 void *values, clift_error *err)
{
    const clift_status status = read_entry(bundle, entry, values, err);
    if (!status && entry->crc != clift_crc32c_mask(clift_crc32c(0, values, entry->size)))
        return wrong_checksum(bundle, entry, err);
    return status;
}

clift_status clift_bundle_read_floats(const clift_bundle *bundle, const clift_bundle_entry *entry,
                                      float *values, size_t count, clift_error *err)
{
    if (entry->dtype != CLIFT_BUNDLE_FLOAT32 || (size_t)entry->size != count * sizeof *values)
        return clift_fail(err, CLIFT_EFORMAT, "%s is not a float32 tensor of %zu values",
                          entry->key, count);
    return read_numbers(bundle, entry, values, err);
}

static void convert(const void *stored, int dtype, size_t count, float *values)
{
    if (dtype == CLIFT_BUNDLE_FLOAT16)
        clift_floats_from_halves(stored, count, values);
    else if (dtype == CLIFT_BUNDLE_BFLOAT16)
        clift_floats_from_bfloat16(stored, count, values);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = (float)((const double *)stored)[i];
}

clift_status clift_bundle_read_as_floats(const clift_bundle *bundle,
                                         const clift_bundle_entry *entry, float *values,
                                         size_t count, clift_error *err)
{
    const bool is_half =
        entry->dtype == CLIFT_BUNDLE_FLOAT16 || entry->dtype == CLIFT_BUNDLE_BFLOAT16;
    if (!is_half && entry->dtype != CLIFT_BUNDLE_FLOAT64)
        return clift_bundle_read_floats(bundle, entry, values, count, err);
    if ((size_t)entry->size != count * (is_half ? sizeof(uint16_t) : sizeof(double)))
        return clift_fail(err, CLIFT_EFORMAT, "%s is not a tensor of %zu values", entry->key,
                          count);

    void *stored = malloc(entry->size);
    const clift_status status =
        stored ? read_numbers(bundle, entry, stored, err) : clift_out_of_memory(err);
    if (!status)
        convert(stored, entry->dtype, count, values);
    free(stored);
    return status;
}

clift_status clift_bundle_read_integer(const clift_bundle *bundle, const clift_bundle_entry *entry,
                                       int64_t *value, clift_error *err)
{
    if (entry->dtype != CLIFT_BUNDLE_INT64 || entry->size != sizeof *value)
        return clift_fail(err, CLIFT_EFORMAT, "%s is not one int64", entry->key);
    return read_numbers(bundle, entry, value, err);
}

/* A string is stored as a varint length, that length's CRC, and the bytes. Both CRCs take the
 * length as a uint32. Moves the bytes to the front. */
static bool unwrap_string(const clift_bundle_entry *entry, uint8_t *stored, size_t *size)
{
    clift_cursor cursor = {.at = stored, .left = entry->size};
    const uint32_t length = clift_take_varint(&cursor);
    const uint32_t length_crc = clift_crc32c(0, &length, sizeof length);
    if (entry->crc != clift_crc32c_mask(clift_crc32c(length_crc, cursor.at, cursor.left)) ||
        clift_take_fixed(&cursor, 4) != clift_crc32c_mask(length_crc) || cursor.left != length)
        return false;
    memmove(stored, cursor.at, length);
    *size = length;
    return true;
}

clift_status clift_bundle_read_string(const clift_bundle *bundle, const clift_bundle_entry *entry,
                                      uint8_t **bytes, size_t *size, clift_error *err)
{
    *bytes = NULL;
    if (entry->dtype != CLIFT_BUNDLE_STRING || entry->rank || !entry->size ||
        entry->size > CLIFT_MAX_DESCRIPTION)
        return clift_fail(err, CLIFT_EFORMAT, "%s is not a string, or is empty or too large",
                          entry->key);
    uint8_t *stored = malloc(entry->size);
    clift_status status =
        stored ? read_entry(bundle, entry, stored, err) : clift_out_of_memory(err);
    if (!status && !unwrap_string(entry, stored, size))
        status = wrong_checksum(bundle, entry, err);
    if (status)
        free(stored);
    else
        *bytes = stored;
    return status;
}

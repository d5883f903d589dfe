#include "import/tensorflow/sstable.h"

#include <string.h>

#include "base/crc32c.h"
#include "import/model_file.h"

#define MAGIC 0xdb4775248b80fb57U
enum { FOOTER_BYTES = 48, MAGIC_BYTES = 8, MAX_KEY_BYTES = 4095 };

typedef struct {
    clift_cursor table;
    clift_sstable_visitor *visit;
    void *context;
    uint64_t unvisited; /* bytes; an index that lists one block many times would take long */
} table_walk;

static clift_status damaged(clift_error *err, const char *cause)
{
    return clift_fail(err, CLIFT_EFORMAT, "the file is damaged (%s)" CLIFT_FETCH_AGAIN, cause);
}

/* Follows a handle to its block's entries. */
static clift_status open_block(clift_cursor table, clift_cursor *handle, clift_cursor *entries,
                               clift_error *err)
{
    clift_take_bytes(&table, clift_take_varint(handle));
    const uint64_t size = clift_take_varint(handle);
    const uint8_t *block = clift_take_bytes(&table, size);
    const bool compressed = clift_take_fixed(&table, 1);
    const uint32_t crc = clift_take_fixed(&table, 4);
    if (handle->failed || table.failed || size < 4)
        return damaged(err, "a block lies outside it");
    if (crc != clift_crc32c_mask(clift_crc32c(0, block, size + 1)))
        return damaged(err, "a block fails its checksum");
    if (compressed)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the index is compressed, as only early TensorFlow wrote it; load the "
                          "checkpoint in a later version and save it again");

    const uint64_t restarts = clift_take_fixed(&(clift_cursor){block + size - 4, 4, false}, 4);
    if (4 * (restarts + 1) > size)
        return damaged(err, "a block is malformed");
    *entries = (clift_cursor){.at = block, .left = size - 4 * (restarts + 1)};
    return CLIFT_OK;
}

static clift_status walk_block(clift_cursor table, clift_cursor handle,
                               clift_sstable_visitor *visit, void *context, clift_error *err)
{
    char key[MAX_KEY_BYTES + 1];
    size_t key_size = 0;
    clift_cursor entries;
    clift_status status = open_block(table, &handle, &entries, err);

    while (!status && entries.left) {
        const uint64_t shared = clift_take_varint(&entries);
        const uint64_t suffix_size = clift_take_varint(&entries);
        const uint64_t value_size = clift_take_varint(&entries);
        const uint8_t *suffix = clift_take_bytes(&entries, suffix_size);
        const uint8_t *value = clift_take_bytes(&entries, value_size);
        if (!suffix || !value || shared > key_size || shared + suffix_size > MAX_KEY_BYTES)
            return damaged(err, "an entry is malformed");
        memcpy(key + shared, suffix, suffix_size);
        key_size = shared + suffix_size;
        key[key_size] = '\0';
        status = visit(context, key, (clift_cursor){.at = value, .left = value_size}, err);
    }
    return status;
}

static clift_status walk_data_block(void *context, const char *key, clift_cursor handle,
                                    clift_error *err)
{
    table_walk *walk = context;
    clift_cursor extent = handle;
    (void)key;
    clift_take_varint(&extent);
    const uint64_t size = clift_take_varint(&extent);
    if (size > walk->unvisited)
        return damaged(err, "its blocks are larger than it is");
    walk->unvisited -= size;
    return walk_block(walk->table, handle, walk->visit, walk->context, err);
}

clift_status clift_sstable_walk(const void *table, size_t size, clift_sstable_visitor *visit,
                                void *context, clift_error *err)
{
    table_walk walk = {{.at = table, .left = size}, visit, context, size};
    clift_cursor footer = walk.table, unused;

    clift_take_bytes(&footer, size - FOOTER_BYTES);
    clift_cursor handles = footer;
    clift_take_bytes(&footer, FOOTER_BYTES - MAGIC_BYTES);
    if (clift_take_fixed(&footer, MAGIC_BYTES) != MAGIC)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the file is truncated, or is not a checkpoint index" CLIFT_FETCH_AGAIN);

    /* The first handle is that of the metaindex, the second that of the index of data blocks. */
    const clift_status status = open_block(walk.table, &handles, &unused, err);
    return status ? status : walk_block(walk.table, handles, walk_data_block, &walk, err);
}

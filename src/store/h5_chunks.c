#include "store/h5_chunks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/little_endian.h"
#include "base/util.h"
#include "store/table.h"

/* A node is a head, and then keys and children in turn, with a key at both ends. A key is a chunk's
 * size, a mask of skipped filters, its place on each axis, and a zero. */
static const char NODE_SIGNATURE[] = "TREE\1"; /* the last byte says that it indexes chunks */
enum { SIGNATURE_BYTES = 5, NODE_HEAD_BYTES = 24, ADDRESS_BYTES = 8, FAN_OUT = 64 };
enum { LONGEST_KEY = 8 * (CLIFT_MAX_ROW_RANK + 3) };
enum { LONGEST_NODE = NODE_HEAD_BYTES + (FAN_OUT + 1) * (LONGEST_KEY + ADDRESS_BYTES) };

/* In a version 0 superblock, and in an object header. */
static const uint8_t SUPERBLOCK[] = {0x89, 'H', 'D', 'F', '\r', '\n', 0x1a, '\n',
                                     0,    0,   0,   0,   0,    8,    8};
enum { END_OF_FILE_AT = 40 };
enum { HEADER_HEAD_BYTES = 16, MESSAGE_HEAD_BYTES = 8, LAYOUT = 8, CONTINUATION = 16 };
enum { LAYOUT_VERSION = 3, CHUNKED = 2, ROOT_IN_LAYOUT = 3, MOST_HEADER_PARTS = 8 };

typedef struct {
    uint64_t address;
    uint32_t size;
} child;

struct clift_chunk_index {
    clift_h5_bytes *file;
    uint64_t header, leaves; /* addresses; the leaves lie end to end */
    int rank;
    size_t chunk_rows, count;
    child last_leaf[FAN_OUT];
};

uint64_t clift_h5_header_address(hid_t file, const char *path)
{
    haddr_t address = CLIFT_H5_NOWHERE;
#if H5_VERSION_GE(1, 12, 0)
    H5L_info2_t link;
    if (H5Lget_info2(file, path, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD)
        H5VLnative_token_to_addr(file, link.u.token, &address);
#else
    H5L_info_t link;
    if (H5Lget_info(file, path, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD)
        address = link.u.address;
#endif
    return address;
}

static size_t key_bytes(int rank)
{
    return 8 * (rank + 2);
}

static size_t node_bytes(int rank)
{
    return NODE_HEAD_BYTES + (FAN_OUT + 1) * key_bytes(rank) + FAN_OUT * ADDRESS_BYTES;
}

static clift_status not_ours(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the chunks are not indexed as clift does it");
}

/* Finds where the header's layout message keeps the address of the root. */
static clift_status find_root_field(const clift_file *file, uint64_t header, uint64_t *field,
                                    clift_error *err)
{
    uint8_t bytes[MESSAGE_HEAD_BYTES + 2 * ADDRESS_BYTES];
    clift_status status = clift_file_read(file, 0, bytes, sizeof SUPERBLOCK, err);

    if (status || header >= file->size || memcmp(bytes, SUPERBLOCK, sizeof SUPERBLOCK) != 0 ||
        (status = clift_file_read(file, header, bytes, HEADER_HEAD_BYTES, err)) || bytes[0] != 1)
        return status ? status : not_ours(err);
    struct {
        uint64_t start, size;
    } parts[MOST_HEADER_PARTS] = {
        {header + HEADER_HEAD_BYTES, clift_take_fixed(&(clift_cursor){bytes + 8, .left = 4}, 4)}};

    for (int part = 0, count = 1; part < count && parts[part].start < file->size; part++)
        for (uint64_t done = 0; done < parts[part].size;) {
            const uint64_t at = parts[part].start + done;
            if ((status = clift_file_read(file, at, bytes, sizeof bytes, err)))
                return status;
            clift_cursor message = {bytes, .left = sizeof bytes};
            const uint64_t type = clift_take_fixed(&message, 2);
            done += MESSAGE_HEAD_BYTES + clift_take_fixed(&message, 2);
            clift_take_bytes(&message, 4);
            if (type == LAYOUT && message.at[0] == LAYOUT_VERSION && message.at[1] == CHUNKED) {
                *field = at + MESSAGE_HEAD_BYTES + ROOT_IN_LAYOUT;
                return CLIFT_OK;
            }
            if (type == CONTINUATION && count < MOST_HEADER_PARTS) {
                parts[count].start = clift_take_fixed(&message, 8);
                parts[count++].size = clift_take_fixed(&message, 8);
            }
        }
    return not_ours(err);
}

clift_chunk_index *clift_chunk_index_create(clift_h5_bytes *file, uint64_t header, int rank,
                                            size_t chunk_rows, size_t most_chunks)
{
    const uint64_t size = CLIFT_CEIL_DIV(most_chunks, FAN_OUT) * node_bytes(rank);
    clift_chunk_index *index = malloc(sizeof *index);

    if (index)
        *index = (clift_chunk_index){file, header, clift_h5_bytes_reserve(file, size), rank,
                                     .chunk_rows = chunk_rows};
    return index;
}

/* A level's nodes lie end to end, and all but the last are full. */
typedef struct {
    int height;
    uint64_t address;
    size_t children;    /* of all its nodes */
    size_t chunks_each; /* under each child but the last */
} level;

static void write_node(const clift_chunk_index *index, level in, size_t number,
                       const child *children, bool is_last)
{
    const size_t size = node_bytes(index->rank), first = number * FAN_OUT;
    const size_t count = CLIFT_MIN(in.children - first, FAN_OUT);
    const uint64_t address = in.address + number * size;
    uint8_t node[LONGEST_NODE] = {0}, *at = mempcpy(node, NODE_SIGNATURE, SIGNATURE_BYTES);

    at = clift_put_fixed(clift_put_fixed(at, in.height, 1), count, 2);
    at = clift_put_fixed(at, number ? address - size : CLIFT_H5_NOWHERE, ADDRESS_BYTES);
    at = clift_put_fixed(at, is_last ? CLIFT_H5_NOWHERE : address + size, ADDRESS_BYTES);
    for (size_t i = 0; i <= count; i++) {
        const size_t chunk = CLIFT_MIN((first + i) * in.chunks_each, index->count);
        clift_put_fixed(at + 8, chunk * index->chunk_rows, 8);
        if (i == count)
            break;
        clift_put_fixed(at, children[i].size, 4);
        at = clift_put_fixed(at + key_bytes(index->rank), children[i].address, ADDRESS_BYTES);
    }
    clift_appender_write_at(&index->file->out, address, node, size);
}

static level leaves_of(const clift_chunk_index *index)
{
    return (level){0, index->leaves, index->count, 1};
}

void clift_chunk_index_add(clift_chunk_index *index, const uint8_t *packed, size_t size)
{
    const uint64_t address = clift_h5_bytes_reserve(index->file, size);

    if (index->count && index->count % FAN_OUT == 0)
        write_node(index, leaves_of(index), index->count / FAN_OUT - 1, index->last_leaf, false);
    index->last_leaf[index->count++ % FAN_OUT] = (child){address, (uint32_t)size};
    clift_appender_seek(&index->file->out, address);
    clift_appender_put(&index->file->out, packed, size);
}

/* @return the root's address. */
static uint64_t write_upper_levels(const clift_chunk_index *index)
{
    const size_t size = node_bytes(index->rank);
    level below = leaves_of(index);

    while (below.children > FAN_OUT) {
        const size_t children = CLIFT_CEIL_DIV(below.children, FAN_OUT);
        const size_t nodes = CLIFT_CEIL_DIV(children, FAN_OUT);
        const level above = {below.height + 1, clift_h5_bytes_reserve(index->file, nodes * size),
                             children, below.chunks_each * FAN_OUT};
        for (size_t number = 0; number < nodes; number++) {
            child own[FAN_OUT];
            for (size_t i = 0; i < FAN_OUT; i++)
                own[i] = (child){.address = below.address + (number * FAN_OUT + i) * size};
            write_node(index, above, number, own, number + 1 == nodes);
        }
        below = above;
    }
    return below.address;
}

static void write_address(clift_h5_bytes *file, uint64_t at, uint64_t address)
{
    uint8_t bytes[ADDRESS_BYTES];
    clift_put_fixed(bytes, address, sizeof bytes);
    clift_appender_write_at(&file->out, at, bytes, sizeof bytes);
}

bool clift_chunk_index_finish(clift_chunk_index *index)
{
    clift_h5_bytes *file = index->file;
    uint64_t field;
    clift_error ignored;

    errno = 0;
    const clift_status status = find_root_field(
        &(clift_file){file->stream, .size = file->allocated}, index->header, &field, &ignored);
    if (status == CLIFT_EIO && !file->out.cause)
        file->out.cause = errno;
    if (status)
        return false;
    if (index->count) {
        write_node(index, leaves_of(index), (index->count - 1) / FAN_OUT, index->last_leaf, true);
        write_address(file, field, write_upper_levels(index));
    }
    write_address(file, END_OF_FILE_AT, file->allocated);
    return true;
}

clift_status clift_chunks_find_root(const clift_file *file, uint64_t header, uint64_t *root,
                                    clift_error *err)
{
    uint8_t bytes[ADDRESS_BYTES];
    uint64_t field;
    clift_status status;

    if (!(status = find_root_field(file, header, &field, err)) &&
        !(status = clift_file_read(file, field, bytes, sizeof bytes, err)))
        *root = clift_take_fixed(&(clift_cursor){bytes, .left = sizeof bytes}, sizeof bytes);
    return status;
}

typedef struct {
    child child;
    uint64_t skipped_filters, row;
} keyed_child;

static keyed_child child_at(const uint8_t *node, int rank, size_t number)
{
    const size_t size = key_bytes(rank) + ADDRESS_BYTES;
    clift_cursor entry = {node + NODE_HEAD_BYTES + number * size, .left = size};
    keyed_child found = {.child.size = (uint32_t)clift_take_fixed(&entry, 4)};

    found.skipped_filters = clift_take_fixed(&entry, 4);
    found.row = clift_take_fixed(&entry, 8);
    clift_take_bytes(&entry, entry.left - ADDRESS_BYTES);
    found.child.address = clift_take_fixed(&entry, ADDRESS_BYTES);
    return found;
}

clift_status clift_chunks_load(const clift_file *file, uint64_t root, int rank, size_t row,
                               clift_buffer *packed, clift_error *err)
{
    keyed_child next = {.child.address = root};

    for (uint64_t above = UINT8_MAX; above > 0;) {
        const clift_status status =
            clift_file_fill(file, next.child.address, node_bytes(rank), packed, err);
        if (status)
            return status;
        clift_cursor head = {packed->data + SIGNATURE_BYTES, .left = 3};
        const uint64_t height = clift_take_fixed(&head, 1);
        size_t low = 0, high = clift_take_fixed(&head, 2);
        if (memcmp(packed->data, NODE_SIGNATURE, SIGNATURE_BYTES) != 0 || height >= above ||
            high < 1 || high > FAN_OUT)
            return not_ours(err);
        while (high - low > 1) {
            const size_t middle = low + (high - low) / 2;
            *(child_at(packed->data, rank, middle).row <= row ? &low : &high) = middle;
        }
        next = child_at(packed->data, rank, low);
        above = height;
    }
    if (next.row != row || next.skipped_filters)
        return not_ours(err);
    return clift_file_fill(file, next.child.address, next.child.size, packed, err);
}

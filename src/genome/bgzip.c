#include "genome/bgzip.h"

#include <endian.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/little_endian.h"
#include "base/paths.h"
#include "base/util.h"

/* A block is a gzip member, whose header ends with its size less one. */
enum { HEADER_BYTES = 18, LARGEST_BLOCK = 1 << 16, KEPT_BLOCKS = 64 };

typedef struct {
    uint64_t compressed, inflated; /* offsets, little-endian */
} block_start;

typedef struct {
    uint64_t offset; /* in the file */
    size_t stored_size, size;
    uint8_t bytes[LARGEST_BLOCK];
} block;

/* The lock is only ever tried. A thread that finds it taken inflates the block for itself. */
typedef struct {
    pthread_rwlock_t lock;
    block *kept;
} cache_entry;

struct clift_bgzip {
    const clift_file *file;
    block_start *starts;
    size_t count;
    cache_entry cache[KEPT_BLOCKS];
};

/* A count, then every block but the first. */
static clift_status read_starts(clift_bgzip *reader, const clift_file *index, clift_error *err)
{
    uint64_t count;
    const clift_status status = clift_file_read(index, 0, &count, sizeof count, err);
    if (status == CLIFT_EIO)
        return status;
    if (status || (count = le64toh(count)) != index->size / sizeof(block_start))
        return clift_fail(err, CLIFT_EFORMAT,
                          "its .gzi index is damaged; delete it, or remake it with samtools faidx");
    reader->count = count + 1;
    if (!(reader->starts = calloc(reader->count, sizeof(block_start))))
        return clift_out_of_memory(err);
    return clift_file_read(index, sizeof count, reader->starts + 1, count * sizeof(block_start),
                           err);
}

clift_status clift_bgzip_open(const clift_file *file, const char *path, clift_bgzip **out,
                              clift_error *err)
{
    clift_bgzip *reader = calloc(1, sizeof *reader);
    clift_file index;

    *out = NULL;
    if (!reader)
        return clift_out_of_memory(err);
    reader->file = file;
    for (int i = 0; i < KEPT_BLOCKS; i++)
        pthread_rwlock_init(&reader->cache[i].lock, NULL);
    clift_status status = clift_file_open(clift_path_of("%s.gzi", path).text, &index, err);
    if (!status)
        status = read_starts(reader, &index, err);
    clift_file_close(&index);
    if (status)
        clift_bgzip_close(reader);
    else
        *out = reader;
    if (status != CLIFT_EIO)
        return status;
    return clift_is_missing(index.cause) ? CLIFT_OK
                                         : clift_wrap(err, status, "cannot read its .gzi index");
}

void clift_bgzip_close(clift_bgzip *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < KEPT_BLOCKS; i++) {
        pthread_rwlock_destroy(&reader->cache[i].lock);
        free(reader->cache[i].kept);
    }
    free(reader->starts);
    free(reader);
}

static size_t find_start(const clift_bgzip *reader, uint64_t offset)
{
    size_t low = 0, high = reader->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (le64toh(reader->starts[middle].inflated) <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The caller frees it. Null on failure. */
static block *inflate_block(const clift_file *file, uint64_t offset)
{
    uint8_t header[HEADER_BYTES];
    clift_error ignored;

    if (clift_file_read(file, offset, header, sizeof header, &ignored))
        return NULL;
    const size_t size =
        1 + clift_take_fixed(&(clift_cursor){header + HEADER_BYTES - 2, .left = 2}, 2);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    block *result = malloc(sizeof *result);
    clift_buffer stored = {0};

    if (!decompressor || !result || clift_file_fill(file, offset, size, &stored, &ignored) ||
        libdeflate_gzip_decompress(decompressor, stored.data, size, result->bytes, LARGEST_BLOCK,
                                   &result->size)) {
        free(result);
        result = NULL;
    } else {
        result->offset = offset;
        result->stored_size = size;
    }
    free(stored.data);
    libdeflate_free_decompressor(decompressor);
    return result;
}

/* A read in progress. */
typedef struct {
    uint64_t next_block; /* its offset in the file */
    uint64_t skip;       /* bytes of it */
    uint8_t *to;
    size_t wanted;
} request;

/* @return false if the read would begin beyond the block. */
static bool take(request *r, const block *from)
{
    if (r->skip > from->size)
        return false;
    const size_t size = CLIFT_MIN(from->size - r->skip, r->wanted);
    r->to = mempcpy(r->to, from->bytes + r->skip, size);
    r->wanted -= size;
    r->skip = 0;
    r->next_block += from->stored_size;
    return true;
}

static bool read_block(const clift_file *file, cache_entry *entry, request *r)
{
    if (!pthread_rwlock_tryrdlock(&entry->lock)) {
        const bool is_kept = entry->kept && entry->kept->offset == r->next_block;
        const bool taken = is_kept && take(r, entry->kept);
        pthread_rwlock_unlock(&entry->lock);
        if (is_kept)
            return taken;
    }
    block *spare = inflate_block(file, r->next_block);
    const bool taken = spare && take(r, spare);
    if (spare && !pthread_rwlock_trywrlock(&entry->lock)) {
        block *const replaced = entry->kept;
        entry->kept = spare;
        spare = replaced;
        pthread_rwlock_unlock(&entry->lock);
    }
    free(spare);
    return taken;
}

ssize_t clift_bgzip_read(clift_bgzip *reader, void *data, size_t size, uint64_t offset)
{
    size_t number = find_start(reader, offset);
    const block_start start = reader->starts[number];
    request r = {le64toh(start.compressed), offset - le64toh(start.inflated), data, size};

    for (; r.wanted && r.next_block < reader->file->size; number++)
        if (!read_block(reader->file, &reader->cache[number % KEPT_BLOCKS], &r))
            return -1;
    return (ssize_t)(size - r.wanted);
}

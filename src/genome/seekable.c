/* The .gzi is read here because htslib's bgzf_useek() aborts on an offset past the last block,
 * which is just what a stale index asks for. */
#include "genome/seekable.h"

#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/paths.h"
#include "base/read_error.h"
#include "base/timers.h"

enum { CACHE_BYTES = 16 * BGZF_MAX_BLOCK_SIZE };

typedef struct {
    uint64_t compressed, inflated; /* offsets, little-endian */
} block;

struct clift_seekable {
    int descriptor; /* of a plain file, or -1 */
    BGZF *bgzip;
    block *blocks;
    size_t block_count;
    pthread_mutex_t lock;
};

/* A count, then every block but the first. */
static clift_status read_blocks(clift_seekable *file, const clift_file *index, clift_error *err)
{
    uint64_t count;
    const clift_status status = clift_file_read(index, 0, &count, sizeof count, err);
    if (status == CLIFT_EIO)
        return status;
    if (status || (count = le64toh(count)) != index->size / sizeof(block))
        return clift_fail(err, CLIFT_EFORMAT,
                          "its .gzi index is damaged; delete it, or remake it with samtools faidx");
    file->block_count = count + 1;
    if (!(file->blocks = calloc(file->block_count, sizeof(block))))
        return clift_out_of_memory(err);
    return clift_file_read(index, sizeof count, file->blocks + 1, count * sizeof(block), err);
}

/* Without an index, the file is left without blocks. */
static clift_status read_index(clift_seekable *file, const char *path, clift_error *err)
{
    clift_file index;
    clift_status status = clift_file_open(clift_path_of("%s.gzi", path).text, &index, err);
    if (!status)
        status = read_blocks(file, &index, err);
    clift_file_close(&index);
    if (status != CLIFT_EIO)
        return status;
    return clift_is_missing(index.cause) ? CLIFT_OK
                                         : clift_wrap(err, status, "cannot read its .gzi index");
}

static clift_status open_regular(clift_seekable *file, const char *path, clift_error *err)
{
    clift_status status = clift_bgzf_open(path, &file->bgzip, err);
    if (status || file->bgzip->is_gzip)
        return status;
    if (!file->bgzip->is_compressed) {
        clift_bgzf_close(file->bgzip);
        file->bgzip = NULL;
        return clift_descriptor_open(path, &file->descriptor, err);
    }
    bgzf_set_cache_size(file->bgzip, CACHE_BYTES);
    return read_index(file, path, err);
}

clift_status clift_seekable_open(const char *path, clift_seekable **out, clift_error *err)
{
    *out = NULL;
    const clift_path_kind kind = clift_path_probe("%s", path);
    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_fail_to_read(err);
    if (kind != CLIFT_PATH_FILE)
        return CLIFT_OK;
    clift_seekable *file = malloc(sizeof *file);
    if (!file)
        return clift_out_of_memory(err);
    *file = (clift_seekable){.descriptor = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    const clift_status status = open_regular(file, path, err);
    if (!status && (file->descriptor >= 0 || file->blocks))
        *out = file;
    else
        clift_seekable_close(file);
    return status;
}

void clift_seekable_close(clift_seekable *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    clift_bgzf_close(file->bgzip);
    free(file->blocks);
    pthread_mutex_destroy(&file->lock);
    free(file);
}

bool clift_seekable_is_compressed(const clift_seekable *file)
{
    return file->bgzip != NULL;
}

static const block *find_block(const clift_seekable *file, uint64_t offset)
{
    size_t low = 0, high = file->block_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (le64toh(file->blocks[middle].inflated) <= offset)
            low = middle;
        else
            high = middle;
    }
    return &file->blocks[low];
}

ssize_t clift_seekable_read(clift_seekable *file, void *data, size_t size, int64_t offset)
{
    if (!file->bgzip)
        return pread(file->descriptor, data, size, offset);
    const block *found = find_block(file, offset);
    const uint64_t within = offset - le64toh(found->inflated);
    if (within >= BGZF_MAX_BLOCK_SIZE)
        return 0;
    const int64_t virtual_offset = le64toh(found->compressed) << 16 | within;
    pthread_mutex_lock(&file->lock);
    const double began = clift_seconds();
    const ssize_t got = bgzf_seek(file->bgzip, virtual_offset, SEEK_SET) < 0
                            ? -1
                            : bgzf_read(file->bgzip, data, size);
    clift_timers_add_turn(began);
    pthread_mutex_unlock(&file->lock);
    return got;
}

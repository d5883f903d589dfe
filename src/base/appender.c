#include "base/appender.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/util.h"

enum { PIECE_BYTES = 256 << 10 };

size_t clift_appender_write_at(clift_appender *file, uint64_t offset, const void *bytes,
                               size_t size)
{
    size_t done = 0;
    while (!file->cause && done < size) {
        const ssize_t count =
            pwrite(file->descriptor, (const char *)bytes + done, size - done, offset + done);
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            file->cause = errno;
    }
    return done;
}

static void start_write_back(clift_appender *file)
{
    const uint64_t until = file->written / CLIFT_WRITE_BACK_BYTES * CLIFT_WRITE_BACK_BYTES;
    if (file->is_scratch || file->owner_writes_back || until <= file->written_back)
        return;
    sync_file_range(file->descriptor, (off_t)file->written_back,
                    (off_t)(until - file->written_back), SYNC_FILE_RANGE_WRITE);
    file->written_back = until;
}

/* ext4 would account for each block apart, which takes a third of a write's time. On a cluster's
 * file system this would be one more call to a server. */
static bool gains_by_allocating(int descriptor)
{
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
}

static void write_next(clift_appender *file, const void *bytes, size_t size)
{
    if (file->allocates && !file->cause && size >= PIECE_BYTES)
        fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)file->written, (off_t)size);
    file->written += clift_appender_write_at(file, file->written, bytes, size);
    start_write_back(file);
}

void clift_appender_flush(clift_appender *file)
{
    write_next(file, file->buffer, file->end - file->written);
}

void clift_appender_put(clift_appender *file, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;

    if (!file->cause && !file->buffer) {
        file->allocates = !file->is_scratch && gains_by_allocating(file->descriptor);
        if (!(file->buffer = malloc(PIECE_BYTES)))
            file->cause = ENOMEM;
    }
    for (size_t taken; size && !file->cause; next += taken, size -= taken) {
        taken = CLIFT_MIN(size, PIECE_BYTES - file->end % PIECE_BYTES);
        if (taken == PIECE_BYTES) {
            write_next(file, next, taken = size - size % PIECE_BYTES);
            file->end += taken;
            continue;
        }
        memcpy(file->buffer + (file->end - file->written), next, taken);
        if ((file->end += taken) % PIECE_BYTES == 0)
            clift_appender_flush(file);
    }
    file->end += size;
}

void clift_appender_seek(clift_appender *file, uint64_t offset)
{
    if (offset == file->end)
        return;
    clift_appender_flush(file);
    file->written = file->end = offset;
}

void clift_appender_release(clift_appender *file)
{
    free(file->buffer);
    file->buffer = NULL;
}

/* Writes to a file in large, aligned pieces, which cost the kernel a fraction of what small ones
 * do. Writers of one file take turns in the kernel, so this is time that no other thread can share.
 */
#ifndef CLIFT_BASE_APPENDER_H
#define CLIFT_BASE_APPENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The disk gets this much at a time while the work goes on, so a sync has little to wait for. */
enum { CLIFT_WRITE_BACK_BYTES = 4 << 20 };

/** Starts as {descriptor}. One thread at a time. */
typedef struct {
    int descriptor;
    bool is_scratch; /* it is never synced, and so is best left in memory */
    bool owner_writes_back;
    int cause;             /* the errno of the first failure, after which nothing more is written */
    uint64_t written, end; /* the bytes between these offsets wait in the buffer */
    uint64_t written_back;
    bool allocates; /* the room for a piece before writing it */
    uint8_t *buffer;
} clift_appender;

void clift_appender_put(clift_appender *file, const void *bytes, size_t size);
void clift_appender_flush(clift_appender *file);
/** The next bytes will go to `offset`. */
void clift_appender_seek(clift_appender *file, uint64_t offset);
/** Neither flushes nor closes the file. */
void clift_appender_release(clift_appender *file);

/** Writes at once, and at any offset. The bytes must not be among those that wait.
 *  @return how many were written. */
size_t clift_appender_write_at(clift_appender *file, uint64_t offset, const void *bytes,
                               size_t size);

#endif

/* Bytes in order, from a file or from within an archive or a gzip stream, however nested. */
#ifndef CLIFT_IMPORT_ARCHIVE_STREAM_H
#define CLIFT_IMPORT_ARCHIVE_STREAM_H

#include "base/error.h"

/** What the streams of one walk share. The first failure is kept, and all streams then end. */
typedef struct {
    int64_t bytes_left; /* that they may still give, all together */
    clift_status status;
    clift_error *err;
} clift_stream_group;

typedef struct clift_stream clift_stream;

/** @return how many bytes it wrote, at most `size`; 0 at the end. */
typedef size_t clift_stream_source(clift_stream_group *group, void *state, uint8_t *bytes,
                                   size_t size);

/** Null, after failing the group, when out of memory. Free it with free(). */
clift_stream *clift_stream_open(clift_stream_group *group, clift_stream_source *source,
                                void *state);

enum { CLIFT_STREAM_HEAD = 512 };
/** The first bytes, padded with zeros, without taking them. Call it before any other. */
const char *clift_stream_head(clift_stream *stream);
/** Takes the next bytes, which last until the next call. @return how many; 0 at the end. */
size_t clift_stream_next(clift_stream *stream, const uint8_t **bytes);
/** Takes the rest, which makes the source check its checksum. @return the size of the whole. */
int64_t clift_stream_drain(clift_stream *stream);

CLIFT_PRINTF(3)
void clift_stream_fail(clift_stream_group *group, clift_status status, const char *format, ...);

#endif

/* A stream into memory, whose buffer is reused from one content to the next. */
#ifndef CLIFT_BASE_MEMORY_STREAM_H
#define CLIFT_BASE_MEMORY_STREAM_H

#include <stdbool.h>
#include <stdio.h>

/** Starts as {0}, and must not move. One thread at a time. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} clift_memory_stream;

/** Empties it. @return its stream, or null if memory runs out. */
FILE *clift_memory_stream_begin(clift_memory_stream *memory);
/** Sets `bytes` and `size`. @return false if memory ran out. */
bool clift_memory_stream_end(clift_memory_stream *memory);
void clift_memory_stream_close(clift_memory_stream *memory);

#endif

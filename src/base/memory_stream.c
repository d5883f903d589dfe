#include "base/memory_stream.h"

#include <stdlib.h>

FILE *clift_memory_stream_begin(clift_memory_stream *memory)
{
    if (memory->stream)
        rewind(memory->stream);
    else
        memory->stream = open_memstream(&memory->bytes, &memory->size);
    return memory->stream;
}

bool clift_memory_stream_end(clift_memory_stream *memory)
{
    return !fflush(memory->stream) && !ferror(memory->stream);
}

void clift_memory_stream_close(clift_memory_stream *memory)
{
    if (memory->stream)
        fclose(memory->stream);
    free(memory->bytes);
}

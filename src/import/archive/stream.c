#include "import/archive/stream.h"

#include <stdarg.h>
#include <stdlib.h>

#include "import/bounds.h"

struct clift_stream {
    clift_stream_group *group;
    clift_stream_source *source;
    void *state;
    int64_t size;   /* so far */
    size_t waiting; /* in the buffer */
    bool ended;
    uint8_t buffer[1 << 16];
};

void clift_stream_fail(clift_stream_group *group, clift_status status, const char *format, ...)
{
    va_list arguments;
    if (group->status)
        return;
    va_start(arguments, format);
    clift_error_vset(group->err, format, arguments);
    va_end(arguments);
    group->status = status;
}

clift_stream *clift_stream_open(clift_stream_group *group, clift_stream_source *source, void *state)
{
    clift_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        clift_stream_fail(group, CLIFT_ENOMEM, "out of memory");
        return NULL;
    }
    stream->group = group;
    stream->source = source;
    stream->state = state;
    return stream;
}

static void fill(clift_stream *s, size_t least)
{
    while (s->waiting < least && !s->ended && !s->group->status) {
        const size_t count =
            s->source(s->group, s->state, s->buffer + s->waiting, sizeof s->buffer - s->waiting);
        s->ended = !count;
        s->waiting += count;
        s->size += count;
        if ((s->group->bytes_left -= count) < 0)
            clift_stream_fail(s->group, CLIFT_EFORMAT,
                              "it unpacks to over %d times its size, far more than models do; "
                              "unpack the models that you want",
                              CLIFT_MAX_EXPANSION);
    }
}

const char *clift_stream_head(clift_stream *stream)
{
    fill(stream, CLIFT_STREAM_HEAD);
    return (const char *)stream->buffer;
}

size_t clift_stream_next(clift_stream *stream, const uint8_t **bytes)
{
    fill(stream, 1);
    const size_t count = stream->group->status ? 0 : stream->waiting;
    stream->waiting = 0;
    *bytes = stream->buffer;
    return count;
}

int64_t clift_stream_drain(clift_stream *stream)
{
    for (const uint8_t *bytes; clift_stream_next(stream, &bytes);)
        continue;
    return stream->size;
}

#include "import/tensorflow/message.h"

#include <stdlib.h>

#include "import/bounds.h"

typedef struct {
    size_t left;
    bool out_of_memory;
} budget;

static void *allocate(void *context, size_t size)
{
    enum { OVERHEAD = 32 };
    budget *b = context;
    if (size + OVERHEAD > b->left)
        return NULL;
    b->left -= size + OVERHEAD;
    void *memory = malloc(size);
    b->out_of_memory |= !memory;
    return memory;
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

void *clift_message_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                           clift_status *status, clift_error *err)
{
    budget b = {.left = 2 * size + CLIFT_EXPANSION_SLACK};
    ProtobufCAllocator allocator = {allocate, release, &b};
    void *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!message && b.out_of_memory)
        *status = clift_out_of_memory(err);
    return message;
}

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

/* The capacity is not stored: it is the power of two at or above the count. */
bool clift_grow_array(void *address, size_t count, size_t item_size)
{
    void *items;
    if (count & (count - 1))
        return true;
    memcpy(&items, address, sizeof items);
    if ((items = reallocarray(items, count ? 2 * count : 1, item_size)))
        memcpy(address, &items, sizeof items);
    return items != NULL;
}

clift_status clift_buffer_resize(clift_buffer *buffer, size_t size, clift_error *err)
{
    if (size >= buffer->capacity) {
        const size_t capacity = size + size / 4 + 1;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data)
            return clift_out_of_memory(err);
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return CLIFT_OK;
}

clift_status clift_buffer_append(clift_buffer *buffer, const void *bytes, size_t size,
                                 clift_error *err)
{
    const clift_status status = clift_buffer_resize(buffer, buffer->size + size, err);
    if (!status)
        memcpy(buffer->data + buffer->size - size, bytes, size);
    return status;
}

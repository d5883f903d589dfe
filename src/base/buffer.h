/* Memory that grows. */
#ifndef CLIFT_BASE_BUFFER_H
#define CLIFT_BASE_BUFFER_H

#include "base/error.h"

/** Makes room for one more item in `array`, which holds `count` and has only ever grown this way.
 *  @return false if memory runs out, which leaves the array as it was. */
#define CLIFT_GROW(array, count) clift_grow_array(&(array), (count), sizeof *(array))
CLIFT_NODISCARD bool clift_grow_array(void *address, size_t count, size_t item_size);

/** Starts zeroed. Its owner frees `data`. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} clift_buffer;

/** Keeps the content. There is always room for a terminator after `size` bytes. */
CLIFT_NODISCARD clift_status clift_buffer_resize(clift_buffer *buffer, size_t size,
                                                 clift_error *err);

CLIFT_NODISCARD clift_status clift_buffer_append(clift_buffer *buffer, const void *bytes,
                                                 size_t size, clift_error *err);

#endif

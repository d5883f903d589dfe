#ifndef CLIFT_BASE_BUFFER_H
#define CLIFT_BASE_BUFFER_H

#include <stdlib.h>

/** Makes room for one more item in an array that has only ever grown this way; its capacity is
 *  then the power of two at or above `count`.
 *  @return the array, perhaps moved; or null, which leaves it as it was. */
static inline void *clift_grow(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, item_size);
}

#endif

/* Bounds-checked reading of little-endian bytes. */
#ifndef CLIFT_BASE_LITTLE_ENDIAN_H
#define CLIFT_BASE_LITTLE_ENDIAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Reading past the end sets `failed`, which stays set; every read then gives zero or null. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} clift_cursor;

static inline const uint8_t *clift_take_bytes(clift_cursor *cursor, uint64_t count)
{
    const uint8_t *bytes = cursor->at;
    if ((cursor->failed |= count > cursor->left))
        return NULL;
    cursor->at += count;
    cursor->left -= count;
    return bytes;
}

/** An unsigned integer of `size` bytes, at most 8. */
static inline uint64_t clift_take_fixed(clift_cursor *cursor, int size)
{
    const uint8_t *bytes = clift_take_bytes(cursor, size);
    uint64_t value = 0;
    for (int i = 0; bytes && i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

static inline uint64_t clift_take_varint(clift_cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = clift_take_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

#endif

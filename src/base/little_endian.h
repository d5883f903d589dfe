/* Numbers as little-endian bytes: writing them, and reading them within bounds. */
#ifndef CLIFT_BASE_LITTLE_ENDIAN_H
#define CLIFT_BASE_LITTLE_ENDIAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** Writes an unsigned integer of `size` bytes, at most 8. @return the byte after it. */
static inline uint8_t *clift_put_fixed(uint8_t *at, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static inline uint8_t *clift_put_float(uint8_t *at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return clift_put_fixed(at, bits, sizeof bits);
}

static inline uint8_t *clift_put_double(uint8_t *at, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return clift_put_fixed(at, bits, sizeof bits);
}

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

static inline float clift_take_float(clift_cursor *cursor)
{
    const uint32_t bits = (uint32_t)clift_take_fixed(cursor, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double clift_take_double(clift_cursor *cursor)
{
    const uint64_t bits = clift_take_fixed(cursor, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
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

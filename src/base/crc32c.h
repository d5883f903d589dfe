/* The Castagnoli CRC, which guards TensorFlow's files and clift's saved work. */
#ifndef CLIFT_BASE_CRC32C_H
#define CLIFT_BASE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/** Continues `crc`, which starts as 0, over more bytes. Thread-safe. */
uint32_t clift_crc32c(uint32_t crc, const void *data, size_t size);

/** The CRC of two messages end to end, from their own and the second's size. */
uint32_t clift_crc32c_join(uint32_t first, uint32_t second, uint64_t second_size);

/** The CRC of a message with gaps, which count as zeros until their bytes are known. A CRC is
 * linear, so the gaps can be filled in any order, and by different processes. Starts as {0}. */
typedef struct {
    uint32_t crc;
    uint64_t size;
} clift_checksum;

void clift_checksum_add(clift_checksum *checksum, const void *data, size_t size);
/** @return the gap's offset in the message. */
uint64_t clift_checksum_add_gap(clift_checksum *checksum, uint64_t size);
/** What to XOR into the whole message's CRC, for these bytes in a gap at `offset`. Thread-safe. */
uint32_t clift_checksum_share(clift_checksum whole, uint64_t offset, const void *data, size_t size);

/** The form in which a CRC is stored. */
static inline uint32_t clift_crc32c_mask(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + 0xa282ead8U;
}

#endif

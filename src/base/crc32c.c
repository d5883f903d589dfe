#include "base/crc32c.h"

#include <pthread.h>
#include <string.h>

#define POLYNOMIAL 0x82f63b78U

/* tables[k][b] is the CRC of byte b and k zeros, so that eight bytes take one step. */
static uint32_t tables[8][256];
static pthread_once_t tables_made = PTHREAD_ONCE_INIT;

static void make_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            tables[k][byte] = crc;
        }
    }
}

#ifdef __x86_64__
enum { BLOCK_BYTES = 64 };

/* Bytes short of a whole block are left to the tables, so those are tested on every machine. */
__attribute__((target("sse4.2"))) static uint32_t add_blocks(uint64_t crc, const uint8_t **data,
                                                             size_t *size)
{
    for (; *size >= BLOCK_BYTES; *size -= BLOCK_BYTES, *data += BLOCK_BYTES)
        for (uint64_t word, at = 0; at < BLOCK_BYTES; at += sizeof word) {
            memcpy(&word, *data + at, sizeof word);
            crc = __builtin_ia32_crc32di(crc, word);
        }
    return (uint32_t)crc;
}
#endif

uint32_t clift_crc32c(uint32_t crc, const void *data, size_t size)
{
    const uint8_t *b = data;
    pthread_once(&tables_made, make_tables);
    crc = ~crc;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        crc = add_blocks(crc, &b, &size);
#endif
    for (; size >= 8; size -= 8, b += 8)
        crc = tables[7][(b[0] ^ crc) & 0xff] ^ tables[6][(b[1] ^ crc >> 8) & 0xff] ^
              tables[5][(b[2] ^ crc >> 16) & 0xff] ^ tables[4][b[3] ^ crc >> 24] ^ tables[3][b[4]] ^
              tables[2][b[5]] ^ tables[1][b[6]] ^ tables[0][b[7]];
    for (; size; size--, b++)
        crc = crc >> 8 ^ tables[0][(*b ^ crc) & 0xff];
    return ~crc;
}

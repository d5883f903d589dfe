#include "base/crc32c.h"

#include <pthread.h>
#include <string.h>

#define POLYNOMIAL 0x82f63b78U

/* tables[k][b] is the CRC of byte b and k zeros, so that eight bytes take one step. */
static uint32_t tables[8][256];
/* powers[k][n] is x^(8 n 256^k), by which n 256^k bytes of zeros multiply the register. */
static uint32_t powers[8][256];
static pthread_once_t tables_made = PTHREAD_ONCE_INIT;

/* Polynomials are reflected: the top bit is the coefficient of 1. */
#define ONE 0x80000000U

static uint32_t times_x(uint32_t a)
{
    return a >> 1 ^ (a & 1 ? POLYNOMIAL : 0);
}

/* The register after four bytes of zeros, which is its product with x^32. */
static uint32_t times_x32(uint32_t a)
{
    return tables[3][a & 0xff] ^ tables[2][a >> 8 & 0xff] ^ tables[1][a >> 16 & 0xff] ^
           tables[0][a >> 24];
}

/* No term waits for another, as they would if each were reduced. */
static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint64_t product = 0;
    for (uint64_t term = (uint64_t)a << 1; b; b >>= 1, term <<= 1)
        product ^= term & -(uint64_t)(b & 1);
    return (uint32_t)(product >> 32) ^ times_x32((uint32_t)product);
}

static void make_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++)
                crc = times_x(crc);
            tables[k][byte] = crc;
        }
    }
    for (uint32_t k = 0, step = ONE >> 8; k < 8; step = multiply(powers[k++][255], step)) {
        powers[k][0] = ONE;
        for (int n = 1; n < 256; n++)
            powers[k][n] = multiply(powers[k][n - 1], step);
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

/* The register, which is the CRC's complement, after `count` bytes of zeros. */
static uint32_t add_zeros(uint32_t state, uint64_t count)
{
    pthread_once(&tables_made, make_tables);
    for (int k = 0; count; k++, count >>= 8)
        state = multiply(state, powers[k][count & 0xff]);
    return state;
}

uint32_t clift_crc32c_join(uint32_t first, uint32_t second, uint64_t second_size)
{
    return add_zeros(first, second_size) ^ second;
}

void clift_checksum_add(clift_checksum *checksum, const void *data, size_t size)
{
    *checksum = (clift_checksum){clift_crc32c(checksum->crc, data, size), checksum->size + size};
}

uint64_t clift_checksum_add_gap(clift_checksum *checksum, uint64_t size)
{
    const uint64_t offset = checksum->size;
    *checksum = (clift_checksum){~add_zeros(~checksum->crc, size), offset + size};
    return offset;
}

uint32_t clift_checksum_share(clift_checksum whole, uint64_t offset, const void *data, size_t size)
{
    return add_zeros(~clift_crc32c(UINT32_MAX, data, size), whole.size - offset - size);
}

#include "store/chunk.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN, "values are stored without swapping bytes");

/* RFC 1950 and 1951. */
static const uint8_t ZLIB_HEADER[] = {0x78, 0x01};
enum { STORED_HEADER_SIZE = 5, STORED_MAX_SIZE = 65535, ADLER_SIZE = 4 };

struct clift_chunk_codec {
    struct libdeflate_compressor *compressor;
    uint8_t planes[]; /* the first byte of every value, then the second, and so on */
};

clift_chunk_codec *clift_chunk_codec_create(size_t capacity)
{
    clift_chunk_codec *codec = calloc(1, sizeof *codec + capacity);
    if (codec && (codec->compressor = libdeflate_alloc_compressor(CLIFT_DEFLATE_LEVEL)))
        return codec;
    clift_chunk_codec_free(codec);
    return NULL;
}

void clift_chunk_codec_free(clift_chunk_codec *codec)
{
    if (!codec)
        return;
    libdeflate_free_compressor(codec->compressor);
    free(codec);
}

size_t clift_chunk_bound(size_t size)
{
    return sizeof ZLIB_HEADER + CLIFT_CEIL_DIV(size, STORED_MAX_SIZE) * STORED_HEADER_SIZE +
           libdeflate_deflate_compress_bound(NULL, size) + ADLER_SIZE;
}

static inline void split_sized(const uint8_t *restrict values, uint8_t *restrict planes,
                               size_t count, size_t value_size)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < value_size; byte++)
            planes[byte * count + i] = values[i * value_size + byte];
}

/* The loops vectorise once the size is a constant. */
static void split(const void *values, uint8_t *planes, clift_chunk_format format)
{
    if (format.value_size == 1)
        memcpy(planes, values, format.count);
    else if (format.value_size == 2)
        split_sized(values, planes, format.count, 2);
    else if (format.value_size == 4)
        split_sized(values, planes, format.count, 4);
    else
        split_sized(values, planes, format.count, 8);
}

static uint8_t *put_stored_blocks(uint8_t *out, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += STORED_MAX_SIZE) {
        const size_t length = CLIFT_MIN(size - done, STORED_MAX_SIZE);
        const uint8_t header[STORED_HEADER_SIZE] = {0, length, length >> 8, ~length, ~length >> 8};
        out = mempcpy(out, header, sizeof header);
        out = mempcpy(out, bytes + done, length);
    }
    return out;
}

/* Only the last byte of a float, its sign and exponent, has anything for deflate to find. So the
 * other planes enter the stream as stored blocks, which end on a byte, and libdeflate carries on
 * from there: half or a quarter of the work, for files no larger. */
size_t clift_chunk_pack(clift_chunk_codec *codec, clift_chunk_format format, const void *values,
                        uint8_t *packed)
{
    const size_t size = format.count * format.value_size;
    const size_t noise = format.is_float ? size - format.count : 0;
    split(values, codec->planes, format);

    uint8_t *out = mempcpy(packed, ZLIB_HEADER, sizeof ZLIB_HEADER);
    out = put_stored_blocks(out, codec->planes, noise);
    const size_t room = packed + clift_chunk_bound(size) - ADLER_SIZE - out;
    out += libdeflate_deflate_compress(codec->compressor, codec->planes + noise, size - noise, out,
                                       room);
    const uint32_t adler = htobe32(libdeflate_adler32(1, codec->planes, size));
    memcpy(out, &adler, ADLER_SIZE);
    return out + ADLER_SIZE - packed;
}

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

static inline void transpose(const uint8_t *restrict from, uint8_t *restrict to, size_t count,
                             size_t value_size, bool to_planes)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < value_size; byte++) {
            const size_t in_planes = byte * count + i, in_values = i * value_size + byte;
            to[to_planes ? in_planes : in_values] = from[to_planes ? in_values : in_planes];
        }
}

/* HDF5's shuffle, or its reverse. The loops vectorise once the size is a constant. */
__attribute__((always_inline)) static inline void shuffle(const void *from, uint8_t *to,
                                                          clift_chunk_format format, bool to_planes)
{
    if (format.value_size == 1)
        memcpy(to, from, format.count);
    else if (format.value_size == 2)
        transpose(from, to, format.count, 2, to_planes);
    else if (format.value_size == 4)
        transpose(from, to, format.count, 4, to_planes);
    else
        transpose(from, to, format.count, 8, to_planes);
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
    shuffle(values, codec->planes, format, true);

    uint8_t *out = mempcpy(packed, ZLIB_HEADER, sizeof ZLIB_HEADER);
    out = put_stored_blocks(out, codec->planes, noise);
    const size_t room = packed + clift_chunk_bound(size) - ADLER_SIZE - out;
    out += libdeflate_deflate_compress(codec->compressor, codec->planes + noise, size - noise, out,
                                       room);
    const uint32_t adler = htobe32(libdeflate_adler32(1, codec->planes, size));
    memcpy(out, &adler, ADLER_SIZE);
    return out + ADLER_SIZE - packed;
}

clift_status clift_chunk_unpack(clift_chunk_format format, const uint8_t *packed,
                                size_t packed_size, clift_buffer *values, clift_error *err)
{
    const size_t size = format.count * format.value_size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    uint8_t *planes = malloc(size);
    clift_status status =
        decompressor && planes ? clift_buffer_resize(values, size, err) : clift_out_of_memory(err);

    if (!status &&
        libdeflate_zlib_decompress(decompressor, packed, packed_size, planes, size, NULL))
        status = clift_fail(err, CLIFT_EFORMAT, "a chunk is damaged");
    if (!status)
        shuffle(planes, values->data, format, false);
    free(planes);
    libdeflate_free_decompressor(decompressor);
    return status;
}

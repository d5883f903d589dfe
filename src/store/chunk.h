/* The bytes of an HDF5 chunk behind the shuffle and deflate filters, made without HDF5. */
#ifndef CLIFT_STORE_CHUNK_H
#define CLIFT_STORE_CHUNK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum { CLIFT_DEFLATE_LEVEL = 1 }; /* level 6 makes scores only 3% smaller */

typedef struct {
    size_t count;      /* of values */
    size_t value_size; /* 1, 2, 4 or 8 bytes */
    bool is_float;
} clift_chunk_format;

/** One thread at a time. */
typedef struct clift_chunk_codec clift_chunk_codec;

/** For chunks of up to `capacity` bytes before packing. @return null if memory runs out. */
clift_chunk_codec *clift_chunk_codec_create(size_t capacity);
void clift_chunk_codec_free(clift_chunk_codec *codec);

/** The most bytes that packing `size` bytes can give. */
size_t clift_chunk_bound(size_t size);

/** @return the number of bytes written to `packed`. */
size_t clift_chunk_pack(clift_chunk_codec *codec, clift_chunk_format format, const void *values,
                        uint8_t *packed);

/** The reverse, for a chunk from any writer. The values become the content of `values`.
 *  @return CLIFT_EFORMAT unless the bytes hold just that many. */
CLIFT_NODISCARD clift_status clift_chunk_unpack(clift_chunk_format format, const uint8_t *packed,
                                                size_t packed_size, clift_buffer *values,
                                                clift_error *err);

#endif

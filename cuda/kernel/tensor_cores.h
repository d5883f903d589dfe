/* Float32 accuracy from FP16 tensor cores, as the host and the device both see it.
 *
 * A value is split into two FP16 numbers, high + low, which hold 22 bits together. A product is
 * then low x high + high x low + high x high. Tensor cores truncate their sums, and that error
 * grows with the length of a sum. So the small terms go first, each tap has a sum of its own, and
 * the taps add up in float32. `fast` takes high x high alone.
 *
 * FP16's range is narrow, so each pixel and each filter is first divided by a scale of its own. */
#ifndef CLIFT_CUDA_KERNEL_TENSOR_CORES_H
#define CLIFT_CUDA_KERNEL_TENSOR_CORES_H

#include "base/float_bits.h"
#include "cuda/kernel/instructions.h"

enum { CLIFT_CUDA_TERMS = 3 };

/** The power of two that puts a magnitude in [2^14, 2^15), just below FP16's overflow. Values down
 *  to 2^-17 of it then keep all 22 bits. */
CLIFT_PORTABLE float scale_for(float largest)
{
    const uint32_t exponent = clift_float_bits(largest) >> 23;
    return clift_float_of_bits((CLIFT_MAX(exponent, 15) - 14) << 23);
}

/** 1 / scale, without a division. */
CLIFT_PORTABLE float inverse_of_scale(float scale)
{
    return clift_float_of_bits((254U << 23) - clift_float_bits(scale));
}

/** The split kernel's arguments. A pixel of `out` is FP16 [low, high, high], or [high] with one
 *  term, and each of those has `padded_channels`. */
typedef struct {
    clift_cuda_tensor x, out, scales;
    int padded_channels, terms;
} clift_cuda_split;

/* The fused kernel. A warp computes a tile of pixels and filters, from one chunk after another:
 * a chunk is one tap of up to CLIFT_FUSED_WIDTH channels. */
enum {
    CLIFT_FUSED_BLOCK = 384, /* threads: a multiprocessor has registers for these and no more */
    CLIFT_FUSED_PIXELS = 32,
    CLIFT_FUSED_WIDTH = 64, /* filters in a tile, and channels in a chunk */
    CLIFT_FUSED_CHUNK_BYTES = CLIFT_FUSED_WIDTH * CLIFT_FUSED_WIDTH * 2 * sizeof(uint16_t),
    CLIFT_FUSED_CHUNKS = 6, /* at most: 96 KiB of shared memory, which every GPU from 8.0 has */
    CLIFT_FUSED_TAIL = 6    /* operations at most */
};

/** What one thread needs of the weights for one mma: four adjacent channels of one filter.
 *  A chunk is [8 groups of filters][4 groups of channels][32 threads] of these. */
typedef struct __attribute__((aligned(16))) {
    uint16_t high[CLIFT_CUDA_LANES], low[CLIFT_CUDA_LANES];
} clift_fused_weights;

/** An operation on the tile, while it is in registers. */
typedef struct {
    /** CONV, which is first and does no more; ADD, MULTIPLY, a ReLU's ACTIVATION; or its SLOPES,
     *  which go to memory and leave the tile as it is. */
    int opcode;
    clift_cuda_tensor in; /* zeros beyond its rows; repeated if a row is one pixel */
    int shift;            /* from the tile's rows to those of `in` */
    clift_cuda_tensor out;
} clift_fused_operation;

/** A convolution along rows, with a stride of 1, and the operations that follow it. */
typedef struct {
    clift_cuda_tensor x;
    clift_shape shape;
    clift_slide slide;
    const clift_fused_weights *weights; /* [tile of filters][tap][chunk of channels] */
    const float *scales, *bias;         /* by filter; the bias may be null */
    int count;
    clift_fused_operation tail[CLIFT_FUSED_TAIL];
} clift_fused_layer;

CLIFT_PORTABLE int fused_chunks(const clift_fused_layer *layer)
{
    return layer->slide.taps * CLIFT_CEIL_DIV(layer->x.shape.channels, CLIFT_FUSED_WIDTH);
}

/** The tiles of pixels in those rows of one instance. */
CLIFT_PORTABLE int fused_tiles(const clift_fused_layer *layer, clift_span rows)
{
    const int pixels = (rows.end - rows.begin) * clift_row_pixels(layer->shape);
    return CLIFT_CEIL_DIV(pixels, CLIFT_FUSED_PIXELS);
}

#endif

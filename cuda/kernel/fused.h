/* The fused kernel: a narrow convolution on the tensor cores, and the operations after it, in one
 * pass over memory. A block keeps the weights of one tile of filters in shared memory. Its warps
 * then work alone, each on a tile of pixels at a time.
 *
 * In mma.m16n8k16, thread 4g + t of a warp holds these (PTX ISA, "Matrix Fragments for
 * mma.m16n8k16 with floating point type"):
 *   A, pixels by channels:  rows g and g + 8;               columns 2t, 2t + 1, 2t + 8, 2t + 9
 *   B, channels by filters: rows 2t, 2t + 1, 2t + 8, 2t + 9; column g
 *   C, pixels by filters:   rows g and g + 8;               columns 2t, 2t + 1
 * Channels and filters may go in any order. cuda/lower_fused.c packs the weights so that a thread
 * has quad t of every 16 channels, and of every 16 filters, and so reads and writes whole quads. */
#ifndef CLIFT_CUDA_KERNEL_FUSED_H
#define CLIFT_CUDA_KERNEL_FUSED_H

#include "cuda/kernel/activations.h"
#include "cuda/kernel/split.h"

enum {
    PIXEL_THREADS = 4,                            /* that share a pixel */
    PIXEL_STEP = CLIFT_CUDA_WARP / PIXEL_THREADS, /* between the pixels of one thread */
    QUAD_STEP = PIXEL_THREADS * CLIFT_CUDA_LANES, /* and between its quads */
    OWN_PIXELS = CLIFT_FUSED_PIXELS / PIXEL_STEP,
    OWN_QUADS = CLIFT_FUSED_WIDTH / QUAD_STEP,
    CHUNK_WEIGHTS = CLIFT_FUSED_CHUNK_BYTES / sizeof(clift_fused_weights),
    NO_ROW = INT32_MIN / 2
};

#define EACH_PIXEL(p) UNROLLED for (int p = 0; p < OWN_PIXELS; p++)
#define EACH_QUAD(q) UNROLLED for (int q = 0; q < OWN_QUADS; q++)

/** A thread's share of a warp's tile. */
typedef struct {
    quad quads[OWN_PIXELS][OWN_QUADS];
} tile;

/** And where it lies. */
typedef struct {
    const clift_cuda_launch *launch;
    cuda_instance instance;
    int rows[OWN_PIXELS];    /* NO_ROW past the launch's last */
    int columns[OWN_PIXELS]; /* the pixel within its row */
} tile_place;

/* Null beyond the tensor's rows. */
CLIFT_PORTABLE float *pixel_in(const clift_cuda_tensor *tensor, const tile_place *at, int p,
                               int shift)
{
    const int row = at->rows[p] + shift, row_pixels = clift_row_pixels(tensor->shape);
    if ((unsigned)row >= (unsigned)tensor->shape.rows)
        return NULL;
    const int pixel = row * row_pixels + (row_pixels > 1 ? at->columns[p] : 0);
    return (float *)tensor_data(at->launch, tensor, at->instance) + pixel * tensor->shape.channels;
}

/* All its loads are in flight at once, which is what hides their latency from so few warps. */
CLIFT_PORTABLE tile load_tile(const clift_cuda_tensor *tensor, const tile_place *at, int shift,
                              int first_channel)
{
    tile t;
    EACH_PIXEL (p) {
        const float *pixel = pixel_in(tensor, at, p, shift);
        EACH_QUAD (q) {
            const int channel = first_channel + q * QUAD_STEP;
            t.quads[p][q] =
                pixel && channel < tensor->shape.channels ? read_only(pixel + channel) : zeros();
        }
    }
    return t;
}

CLIFT_PORTABLE void store_tile(const clift_cuda_tensor *tensor, const tile_place *at,
                               int first_channel, const tile *t)
{
    EACH_PIXEL (p) {
        float *pixel = pixel_in(tensor, at, p, 0);
        EACH_QUAD (q)
            if (pixel && first_channel + q * QUAD_STEP < tensor->shape.channels)
                *(quad *)(pixel + first_channel + q * QUAD_STEP) = t->quads[p][q];
    }
}

/* c += A B, where `upper` is this thread's part of row g of A, and `lower` of row g + 8. */
CLIFT_PORTABLE void mma(float c[4], uint2 upper, uint2 lower, uint2 b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
}

/* One truncating sum: 16 pixels by 8 filters, over a chunk's channels. */
CLIFT_PORTABLE void sum_chunk(float c[4], const split_quad *upper, const split_quad *lower,
                              const split_quad *weights, bool exact)
{
    c[0] = c[1] = c[2] = c[3] = 0;
    if (exact)
        EACH_QUAD (q) {
            mma(c, upper[q].low, lower[q].low, weights[q].high);
            mma(c, upper[q].high, lower[q].high, weights[q].low);
        }
    EACH_QUAD (q)
        mma(c, upper[q].high, lower[q].high, weights[q].high);
}

/** `weights` is this thread's first of the chunk. Filters from `filters` on are not wanted. */
CLIFT_PORTABLE void add_chunk(tile *sums, const tile *x, const uint4 *weights, int filters,
                              bool exact)
{
    split_quad parts[OWN_PIXELS][OWN_QUADS];
    float scales[OWN_PIXELS];

    EACH_PIXEL (p) {
        float largest = 0;
        EACH_QUAD (q)
            largest = largest_of(x->quads[p][q], largest);
        scales[p] = shared_scale(largest, PIXEL_THREADS);
        EACH_QUAD (q)
            parts[p][q] = split(x->quads[p][q], scales[p]);
    }
    /* Each group of 8 filters gives a thread two lanes of a quad. */
    UNROLLED
    for (int group = 0; group < 2 * OWN_QUADS; group++) {
        if (group % 2 == 0 && group / 2 * QUAD_STEP >= filters)
            break;
        split_quad w[OWN_QUADS];
        EACH_QUAD (q) {
            const uint4 both = weights[(group * OWN_QUADS + q) * CLIFT_CUDA_WARP];
            w[q] = (split_quad){{both.x, both.y}, {both.z, both.w}};
        }
        UNROLLED
        for (int p = 0; p < OWN_PIXELS; p += 2) {
            float c[4];
            sum_chunk(c, parts[p], parts[p + 1], w, exact);
            UNROLLED
            for (int i = 0; i < 4; i++) {
                float *sum = &sums->quads[p + i / 2][group / 2].lanes[group % 2 * 2 + i % 2];
                *sum = fmaf(c[i], scales[p + i / 2], *sum);
            }
        }
    }
}

CLIFT_PORTABLE tile convolve(const clift_fused_layer *layer, const tile_place *at,
                             const uint4 *weights, int first_filter, int offset, bool exact)
{
    const int filters = layer->shape.channels;
    tile sums = {};

    for (int tap = 0; tap < layer->slide.taps; tap++)
        for (int c = 0; c < layer->x.shape.channels; c += CLIFT_FUSED_WIDTH) {
            const int shift = clift_slide_source(layer->slide, 0, tap);
            const tile x = load_tile(&layer->x, at, shift, c + offset);
            add_chunk(&sums, &x, weights, filters - first_filter, exact);
            weights += CHUNK_WEIGHTS;
        }
    EACH_QUAD (q) {
        const int filter = first_filter + offset + q * QUAD_STEP;
        const quad scales = filter < filters ? read_only(layer->scales + filter) : zeros();
        const quad bias =
            filter < filters && layer->bias ? read_only(layer->bias + filter) : zeros();
        EACH_PIXEL (p)
            sums.quads[p][q] = add(multiply(sums.quads[p][q], scales), bias);
    }
    return sums;
}

#define EACH_OWN_CELL(p, q, lane) \
    EACH_PIXEL (p)                \
        EACH_QUAD (q)             \
            EACH_LANE (lane)

CLIFT_PORTABLE void operate(const clift_fused_operation *op, const tile_place *at, int filter,
                            tile *t)
{
    if (op->opcode == CLIFT_OP_ACTIVATION) {
        EACH_OWN_CELL (p, q, lane)
            t->quads[p][q].lanes[lane] = relu(t->quads[p][q].lanes[lane]);
    } else if (op->opcode != CLIFT_OP_CONV) {
        tile other = load_tile(&op->in, at, op->shift, filter);
        if (op->opcode == CLIFT_OP_SLOPES) {
            EACH_OWN_CELL (p, q, lane)
                other.quads[p][q].lanes[lane] =
                    relu_slope(other.quads[p][q].lanes[lane], t->quads[p][q].lanes[lane]);
            store_tile(&op->out, at, filter, &other);
            return;
        }
        EACH_PIXEL (p)
            EACH_QUAD (q)
                t->quads[p][q] = op->opcode == CLIFT_OP_ADD
                                     ? add(t->quads[p][q], other.quads[p][q])
                                     : multiply(t->quads[p][q], other.quads[p][q]);
    }
    if (op->out.bytes)
        store_tile(&op->out, at, filter, t);
}

/** Tiles count through an instance's rows, then through the samples, then the references. */
CLIFT_PORTABLE tile_place place_tile(const clift_cuda_launch *launch, int row_pixels,
                                     unsigned tiles_each, unsigned number, int thread)
{
    const unsigned instance = number / tiles_each, samples = launch->batch.samples;
    tile_place at = {launch, {(int)(instance % samples), (int)(instance / samples)}};
    EACH_PIXEL (p) {
        const unsigned pixel =
            number % tiles_each * CLIFT_FUSED_PIXELS + p * PIXEL_STEP + thread / PIXEL_THREADS;
        const int row = launch->rows.begin + (int)(pixel / row_pixels);
        at.rows[p] = row < launch->rows.end ? row : NO_ROW;
        at.columns[p] = (int)(pixel % row_pixels);
    }
    return at;
}

/** The grid's y axis counts tiles of filters. Its x axis may have any number of blocks. */
static __device__ __forceinline__ void run_fused(const clift_cuda_launch *launch,
                                                 const clift_fused_layer *layer, bool exact)
{
    enum { WARPS = CLIFT_FUSED_BLOCK / CLIFT_CUDA_WARP };
    extern __shared__ uint4 weights[];
    const int weight_count = fused_chunks(layer) * CHUNK_WEIGHTS;

    for (int i = threadIdx.x; i < weight_count; i += CLIFT_FUSED_BLOCK)
        weights[i] = __ldg((const uint4 *)layer->weights + blockIdx.y * weight_count + i);
    __syncthreads();

    const int thread = threadIdx.x % CLIFT_CUDA_WARP, first_filter = blockIdx.y * CLIFT_FUSED_WIDTH;
    const int offset = thread % PIXEL_THREADS * CLIFT_CUDA_LANES; /* of its first quad */
    const int tiles_each = fused_tiles(layer, launch->rows);
    const int tiles = tiles_each * launch->batch.samples * launch->batch.references;

    for (int number = blockIdx.x * WARPS + threadIdx.x / CLIFT_CUDA_WARP; number < tiles;
         number += gridDim.x * WARPS) {
        const tile_place at =
            place_tile(launch, clift_row_pixels(layer->shape), tiles_each, number, thread);
        tile t = convolve(layer, &at, weights + thread, first_filter, offset, exact);
        for (int i = 0; i < layer->count; i++)
            operate(&layer->tail[i], &at, first_filter + offset, &t);
    }
}

#endif

/* Convolutions that skip the zeros around a ReLU.
 *
 * Both make a bit mask of the nonzero cells, and loop over its set bits. That loop does not depend
 * on the sums, so the processor runs it ahead, which hides its mispredicted exit. */
#ifndef CLIFT_CPU_KERNELS_SPARSE_H
#define CLIFT_CPU_KERNELS_SPARSE_H

#include "cpu/kernels/simd.h"

enum { WORD = 64, SPARSE_VECTORS = 8, MOST_TARGETS = 2, MASKED_FILTERS = 4 };
enum { ROWS_AHEAD = 8, FOUND_PIXELS = 8 };

/* A bit for each of up to WORD values that is not zero. */
INLINE uint64_t nonzero_bits(const float *values, int count)
{
    if (count >= WORD)
        return nonzero_of_32(values) | (uint64_t)nonzero_of_32(values + 32) << 32;
    uint64_t bits = 0;
    for (int i = 0; i < count; i += LANES)
        bits |= (uint64_t)vec_nonzero(vec_load_some(values + i, count - i)) << i;
    return bits;
}

/* Only the last tap reads rows that no earlier pixel has read. */
INLINE void fetch_ahead(const clift_panel_run *run, const float *x, int targets)
{
    const float *row = x + (run->taps - 1) * run->tap_step + ROWS_AHEAD * run->pixel_step;
    for (int c = 0; c < targets * run->channels; c += LINE_FLOATS)
        __builtin_prefetch(row + c, 0, 2);
}

/* For each pixel, tap and word of channels, the inputs that are not zero in some target. */
INLINE void find_inputs(const clift_panel_run *run, clift_span pixels, uint64_t *words,
                        const int targets)
{
    const int channels = run->channels;
    for (int pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const float *x = run->x + pixel * run->pixel_step;
        for (int tap = 0; tap < run->taps; tap++, x += run->tap_step)
            for (int first = 0; first < channels; first += WORD) {
                uint64_t bits = 0;
                UNROLLED for (int k = 0; k < targets; k++) bits |=
                    nonzero_bits(x + k * channels + first, channels - first);
                *words++ = bits;
            }
    }
}

/* Each input that is not zero adds a row of weights. Targets share the loads. */
INLINE void sparse_pixel(const clift_panel_run *run, int pixel, const uint64_t *words,
                         const int targets, const int vectors)
{
    const int channels = run->channels;
    const float *x = run->x + pixel * run->pixel_step, *weights = run->weights;
    vec sums[MOST_TARGETS][SPARSE_VECTORS];

    fetch_ahead(run, x, targets);
    UNROLLED for (int k = 0; k < targets; k++) UNROLLED for (int v = 0; v < vectors; v++)
        sums[k][v] = vec_load(run->bias + v * LANES);

    for (int tap = 0; tap < run->taps; tap++, x += run->tap_step, weights += run->weight_tap_step)
        for (size_t first = 0; first < (size_t)channels; first += WORD)
            for (uint64_t bits = *words++; bits; bits &= bits - 1) {
                const size_t c = first + (unsigned)__builtin_ctzll(bits);
                const float *row = weights + c * vectors * LANES;
                vec inputs[MOST_TARGETS];
                UNROLLED for (int k = 0; k < targets; k++) inputs[k] =
                    vec_splat(x[k * channels + c]);
                UNROLLED for (int v = 0; v < vectors; v++)
                {
                    const vec w = vec_load_once(row + v * LANES, targets);
                    UNROLLED for (int k = 0; k < targets; k++) sums[k][v] =
                        vec_multiply_add(inputs[k], w, sums[k][v]);
                }
            }

    const ptrdiff_t y_target_step = run->y_target_step;
    const int filters = run->filters;
    float *y = run->y + pixel * run->y_step;
    UNROLLED for (int k = 0; k < targets; k++)
        vec_store_many(y + k * y_target_step, sums[k], vectors, filters);
}

/* Finding the inputs of several pixels first hides the latency of making the masks. */
INLINE void sparse_pixels(const clift_panel_run *run, const int targets, const int vectors)
{
    const int each = run->taps * CLIFT_CEIL_DIV(run->channels, WORD);
    const int chunk = CLIFT_MIN(FOUND_PIXELS, CLIFT_SPARSE_WORDS / CLIFT_MAX(each, 1));
    uint64_t words[CLIFT_SPARSE_WORDS];
    for (int first = 0; first < run->pixels; first += chunk) {
        const clift_span pixels = {first, CLIFT_MIN(first + chunk, run->pixels)};
        find_inputs(run, pixels, words, targets);
        for (int pixel = first; pixel < pixels.end; pixel++)
            sparse_pixel(run, pixel, words + (pixel - first) * each, targets, vectors);
    }
}

/* Panels are an even number of vectors wide. */
INLINE void sparse_targets(const clift_panel_run *run, const int targets)
{
    const int vectors = run->panel_filters / LANES;
    const bool room_for_more = SPARSE_VECTORS * targets <= REGISTERS / 2;
    if (vectors == 2)
        sparse_pixels(run, targets, 2);
    else if (vectors == 4)
        sparse_pixels(run, targets, 4);
    else if (room_for_more && vectors == 6)
        sparse_pixels(run, targets, 6);
    else if (room_for_more)
        sparse_pixels(run, targets, 8);
}

static void conv_sparse(const clift_panel_run *run)
{
    if (run->targets == 1)
        sparse_targets(run, 1);
    else
        sparse_targets(run, 2);
}

INLINE void masked_step(vec sums[MOST_TARGETS][MASKED_FILTERS], const float *x, int channels,
                        const float *const *weights, ptrdiff_t at, int count, const int targets,
                        const int filters)
{
    vec inputs[MOST_TARGETS];
    UNROLLED for (int k = 0; k < targets; k++) inputs[k] =
        count == LANES ? vec_load_once(x + k * channels, filters)
                       : vec_load_first(x + k * channels, count);
    UNROLLED for (int f = 0; f < filters; f++)
    {
        const vec w = vec_load_once(weights[f] + at, targets);
        UNROLLED for (int k = 0; k < targets; k++) sums[k][f] =
            vec_multiply_add(inputs[k], w, sums[k][f]);
    }
}

/* Computes the outputs of the lowest bits as dot products; where bits run out, the last is done
 * again. @return the other bits. */
INLINE uint64_t masked_tile(const clift_panel_run *run, const float *x, float *y, int first,
                            uint64_t bits, const int targets, const int filters)
{
    const int channels = run->channels;
    const float *weights[MASKED_FILTERS];
    int chosen[MASKED_FILTERS];
    vec sums[MOST_TARGETS][MASKED_FILTERS];

    UNROLLED for (int f = 0; f < filters; f++)
    {
        chosen[f] = f == 0 || bits ? first + __builtin_ctzll(bits) : chosen[f - 1];
        weights[f] = run->weights + chosen[f] * run->weight_filter_step;
        bits &= bits - 1;
        UNROLLED for (int k = 0; k < targets; k++) sums[k][f] = vec_splat(0);
    }
    for (int tap = 0; tap < run->taps; tap++, x += run->tap_step) {
        const ptrdiff_t at = tap * run->weight_tap_step;
        int c = 0;
        for (; c + LANES <= channels; c += LANES)
            masked_step(sums, x + c, channels, weights, at + c, LANES, targets, filters);
        if (c < channels)
            masked_step(sums, x + c, channels, weights, at + c, channels - c, targets, filters);
    }
    UNROLLED for (int k = 0; k < targets; k++)
    {
        const vec *s = sums[k];
        const __m128 totals = vec_sum_four(s[0], s[1], s[2 % filters], s[3 % filters]);
        UNROLLED for (int f = 0; f < filters; f++) y[k * run->y_target_step + chosen[f]] =
            totals[f] + run->bias[chosen[f]];
    }
    return bits;
}

INLINE void masked_pixels(const clift_panel_run *run, const int targets)
{
    for (int pixel = 0; pixel < run->pixels; pixel++) {
        const float *x = run->x + pixel * run->pixel_step;
        float *y = run->y + pixel * run->y_step;
        fetch_ahead(run, x, targets);
        for (int first = 0; first < run->filters; first += WORD) {
            uint64_t bits =
                nonzero_bits(run->mask + pixel * run->filters + first, run->filters - first);
            while (__builtin_popcountll(bits) > 2)
                bits = masked_tile(run, x, y, first, bits, targets, MASKED_FILTERS);
            if (bits)
                masked_tile(run, x, y, first, bits, targets, 2);
        }
    }
}

static void conv_masked(const clift_panel_run *run)
{
    if (run->targets == 1)
        masked_pixels(run, 1);
    else
        masked_pixels(run, 2);
}

#endif

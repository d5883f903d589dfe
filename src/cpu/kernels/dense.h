/* Register tiles for dense convolution and matrix products. */
#ifndef CLIFT_CPU_KERNELS_DENSE_H
#define CLIFT_CPU_KERNELS_DENSE_H

#include "cpu/kernels/simd.h"

enum { MOST_PIXELS = 8 };

/* As many pixels as leave registers for one step's weights and an input. */
INLINE int tile_pixels(int vectors)
{
    return vectors * (MOST_PIXELS + 1) < REGISTERS - 4 ? MOST_PIXELS : 6;
}

INLINE const float *pixel_input(const clift_panel_run *run, int pixel)
{
    return run->x + (run->pixel_offsets ? run->pixel_offsets[pixel] : pixel * run->pixel_step);
}

/* Memory that a tile fetches for a later run, `step` floats for each of its channels. */
typedef struct {
    const float *next;
    ptrdiff_t step;
} lookahead;

INLINE void wide_tile(const clift_panel_run *run, int first, lookahead ahead, const int pixels,
                      const int vectors, const bool integers)
{
    const ptrdiff_t y_step = run->y_step;
    const int filters = run->filters;
    float *y = run->y + first * y_step;
    const float *x[MOST_PIXELS];
    vec sums[MOST_PIXELS][WIDE_VECTORS];

    UNROLLED for (int p = 0; p < pixels; p++)
    {
        x[p] = pixel_input(run, first + p);
        UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] =
            run->bias ? first_sums(run->bias + v * LANES, integers)
                      : vec_load_some(y + p * y_step + v * LANES, filters - v * LANES);
    }
    for (int tap = 0; tap < run->taps; tap++) {
        const float *weights = run->weights + tap * run->weight_tap_step;
        const ptrdiff_t end = tap * run->tap_step + run->channels;
#pragma GCC unroll 4
        for (ptrdiff_t c = end - run->channels; c < end; c++, weights += vectors * LANES) {
            vec w[WIDE_VECTORS];
            __builtin_prefetch(ahead.next, 0, 2);
            ahead.next += ahead.step;
            UNROLLED for (int v = 0; v < vectors; v++) w[v] = vec_load(weights + v * LANES);
            UNROLLED for (int p = 0; p < pixels; p++)
            {
                const vec input = vec_splat(x[p][c]);
                UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] =
                    add_products(input, w[v], sums[p][v], integers);
            }
        }
    }
    if (integers && run->dequantise.bias)
        UNROLLED for (int v = 0; v < vectors; v++) UNROLLED for (int p = 0; p < pixels; p++)
            sums[p][v] = dequantise(run->dequantise, sums[p][v], first + p, v);
    UNROLLED for (int v = 0; v < vectors; v++) UNROLLED for (int p = 0; p < pixels; p++)
        vec_store_some(y + p * y_step + v * LANES, sums[p][v], filters - v * LANES);
}

/* Tiles are of nearly equal size, since a small last one could not hide the FMA latency. */
INLINE void wide_tiles(const clift_panel_run *run, const int vectors, const bool integers)
{
    const int most = tile_pixels(vectors), tiles = CLIFT_CEIL_DIV(run->pixels, most);
    /* Prefetches are spread over all tiles, to stay within the memory's bandwidth. */
    const ptrdiff_t turns = CLIFT_MAX(1, (ptrdiff_t)tiles * run->taps * run->channels);
    lookahead ahead = {run->weights, 0};
    if (run->prefetch.count)
        ahead =
            (lookahead){run->prefetch.first,
                        CLIFT_MIN(CLIFT_LINE_FLOATS, CLIFT_CEIL_DIV(run->prefetch.count, turns))};

    for (int tile = 0, first = 0, pixels = most; tile < tiles; tile++, first += pixels) {
        while ((pixels - 1) * (tiles - tile) >= run->pixels - first)
            pixels--;
        UNROLLED for (int size = most; size > 0; size--) if (pixels == size)
            wide_tile(run, first, ahead, size, vectors, integers);
        ahead.next += ahead.step * run->taps * run->channels;
    }
}

INLINE void wide_panel(const clift_panel_run *run, const bool integers)
{
    UNROLLED for (int vectors = 1; vectors <= WIDE_VECTORS;
                  vectors++) if (run->panel_filters == vectors * LANES)
        wide_tiles(run, vectors, integers);
}

static void conv_wide(const clift_panel_run *run)
{
    wide_panel(run, false);
}

static void conv_wide_integers(const clift_panel_run *run)
{
    wide_panel(run, true);
}

/* Adds one vector of channels, of which `count` exist, to every sum of a narrow tile. */
INLINE void narrow_step(vec sums[MOST_PIXELS][NARROW_FILTERS], const float *const *x, ptrdiff_t at,
                        const float *weights, int count, const int pixels, const int filters)
{
    vec w[NARROW_FILTERS];
    UNROLLED for (int f = 0; f < filters; f++) w[f] = vec_load_once(weights + f * LANES, pixels);
    UNROLLED for (int p = 0; p < pixels; p++)
    {
        const vec input =
            count == LANES ? vec_load_once(x[p] + at, filters) : vec_load_first(x[p] + at, count);
        UNROLLED for (int f = 0; f < filters; f++) sums[p][f] =
            vec_multiply_add(input, w[f], sums[p][f]);
    }
}

INLINE void narrow_tile(const clift_panel_run *run, int first, const int pixels, const int filters)
{
    const int channels = run->channels;
    const float *x[MOST_PIXELS];
    vec sums[MOST_PIXELS][NARROW_FILTERS];

    UNROLLED for (int p = 0; p < pixels; p++)
    {
        x[p] = pixel_input(run, first + p);
        UNROLLED for (int f = 0; f < filters; f++) sums[p][f] = vec_splat(0);
    }
    for (int tap = 0; tap < run->taps; tap++) {
        const float *weights = run->weights + tap * run->weight_tap_step;
        const ptrdiff_t at = tap * run->tap_step;
        int c = 0;
        for (; c + LANES <= channels; c += LANES)
            narrow_step(sums, x, at + c, weights + c * filters, LANES, pixels, filters);
        if (c < channels)
            narrow_step(sums, x, at + c, weights + c * filters, channels - c, pixels, filters);
    }
    UNROLLED for (int p = 0; p < pixels; p++)
    {
        const vec *s = sums[p];
        const __m128 totals = vec_sum_four(s[0], s[1 % filters], s[2 % filters], s[3 % filters]);
        float *y = run->y + (first + p) * run->y_step;
        UNROLLED for (int f = 0; f < filters; f++) if (f < run->filters) y[f] =
            totals[f] + (run->bias ? run->bias[f] : y[f]);
    }
}

INLINE void narrow_tiles(const clift_panel_run *run, const int filters)
{
    int p = 0;
    for (; p + tile_pixels(filters) <= run->pixels; p += tile_pixels(filters))
        narrow_tile(run, p, tile_pixels(filters), filters);
    for (; p < run->pixels; p++)
        narrow_tile(run, p, 1, filters);
}

static void conv_narrow(const clift_panel_run *run)
{
    if (run->panel_filters == NARROW_FILTERS)
        narrow_tiles(run, NARROW_FILTERS);
    else if (run->panel_filters == 1)
        narrow_tiles(run, 1);
    else if (run->panel_filters == 2)
        narrow_tiles(run, 2);
    else if (NARROW_FILTERS > 3)
        narrow_tiles(run, 3);
}

#endif

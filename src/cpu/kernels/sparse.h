/* Convolutions and products of matrices that skip the zeros around a ReLU.
 *
 * A window of three taps slides along rows that lie a dilation apart. Each input that is not zero
 * is added to the three outputs that read it, whose sums stay in registers until they are complete.
 * So a row takes one loop over its bit mask, and one mispredicted exit, for all three taps. */
#ifndef CLIFT_CPU_KERNELS_SPARSE_H
#define CLIFT_CPU_KERNELS_SPARSE_H

#include "cpu/kernels/simd.h"

enum { WORD = CLIFT_MASK_BITS, TAPS = CLIFT_SPARSE_TAPS, MOST_TARGETS = 2, SLIDING_VECTORS = 4 };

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

static void find_nonzero(const float *x, ptrdiff_t row_step, clift_shape shape, uint64_t *masks)
{
    const int channels = shape.channels;
    for (int row = 0; row < shape.rows; row++, x += row_step)
        for (int first = 0; first < channels; first += WORD)
            *masks++ =
                nonzero_bits(x + first, channels - first) |
                (shape.targets > 1 ? nonzero_bits(x + channels + first, channels - first) : 0);
}

#define EACH_SUM \
    UNROLLED for (int k = 0; k < targets; k++) UNROLLED for (int v = 0; v < vectors; v++)

typedef vec row_sums[MOST_TARGETS][SLIDING_VECTORS];

/* Targets share the loads of the weights. */
INLINE void add_channel(row_sums sums[TAPS], const float *x, ptrdiff_t target_step,
                        const float *weights, const int targets, const int vectors)
{
    vec inputs[MOST_TARGETS];
    __asm__("" : "+r"(weights), "+r"(x)); /* one address each, rather than an index in every load */
    UNROLLED for (int k = 0; k < targets; k++) inputs[k] = vec_splat(x[k * target_step]);
    UNROLLED for (int tap = 0; tap < TAPS; tap++) UNROLLED for (int v = 0; v < vectors; v++)
    {
        const vec w = vec_load_once(weights + (tap * vectors + v) * LANES, targets);
        UNROLLED for (int k = 0; k < targets; k++) sums[tap][k][v] =
            vec_multiply_add(inputs[k], w, sums[tap][k][v]);
    }
}

/* sums[tap] is the output that reads the current input with that tap. */
INLINE void slide_window(const clift_sparse_run *given, const int targets, const int vectors)
{
    const clift_sparse_run run = *given; /* a copy, which no store can change */
    row_sums sums[TAPS];
    EACH_SUM sums[1][k][v] = sums[2][k][v] = vec_splat(0);

    for (int i = 0; i < run.outputs + TAPS - 1; i++) {
        const ptrdiff_t at = run.first_input + i * run.x_step;
        EACH_SUM sums[0][k][v] = vec_load(
            (run.bias ? run.bias : run.y + i * run.y_step + k * run.y_target_step) + v * LANES);

        for (uint64_t bits = run.masks[i * run.mask_step]; bits; bits &= bits - 1) {
            const ptrdiff_t c = (unsigned)__builtin_ctzll(bits);
            add_channel(sums, run.x + (at + c), run.x_target_step,
                        run.weights + c * TAPS * vectors * LANES, targets, vectors);
        }

        if (i >= TAPS - 1)
            UNROLLED for (int k = 0; k < targets; k++)
                vec_store_many(run.y + (i - TAPS + 1) * run.y_step + k * run.y_target_step,
                               sums[2][k], vectors, run.filters);
        EACH_SUM sums[2][k][v] = sums[1][k][v], sums[1][k][v] = sums[0][k][v];
    }
}

INLINE void slide_targets(const clift_sparse_run *run, const int targets)
{
    const int most = CLIFT_MIN(SLIDING_VECTORS, (REGISTERS - 4) / (TAPS * targets));
    UNROLLED for (int v = 1; v <= most; v++) if (run->panel_filters == v * LANES)
        slide_window(run, targets, v);
}

static void conv_sparse(const clift_sparse_run *run)
{
    if (run->targets == 1)
        slide_targets(run, 1);
    else
        slide_targets(run, 2);
}

#define EACH_PRODUCT UNROLLED for (int v = 0; v < CLIFT_SPARSE_VECTORS; v++)

/* With one tap, nothing slides. */
INLINE void multiply_pixels(const clift_sparse_product *given, const bool integers)
{
    clift_sparse_product p = *given; /* a copy, which no store can change */
    for (int i = 0; i < p.pixels; i++, p.x += p.x_step, p.masks += p.mask_step, p.y += p.y_step) {
        vec sums[CLIFT_SPARSE_VECTORS];
        if (p.bias)
            EACH_PRODUCT sums[v] = first_sums(p.bias + v * LANES, integers);
        else
            EACH_PRODUCT sums[v] = vec_load(p.y + v * LANES);
        for (uint64_t bits = *p.masks; bits; bits &= bits - 1) {
            const ptrdiff_t c = (unsigned)__builtin_ctzll(bits);
            const float *weights = p.weights + c * WIDE_VECTORS * LANES;
            const vec input = vec_splat(p.x[c]);
            EACH_PRODUCT sums[v] = add_products(
                input,
                vec_load(weights + v / WIDE_VECTORS * p.panel_step + v % WIDE_VECTORS * LANES),
                sums[v], integers);
        }
        if (integers && p.dequantise.bias)
            EACH_PRODUCT sums[v] = dequantise(p.dequantise, sums[v], i, v);
        EACH_PRODUCT vec_store(p.y + v * LANES, sums[v]);
    }
}

static void sparse_product(const clift_sparse_product *product)
{
    if (product->integers)
        multiply_pixels(product, true);
    else
        multiply_pixels(product, false);
}

#endif

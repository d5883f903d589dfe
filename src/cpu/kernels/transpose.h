/* Transposing a matrix. With AVX, it goes in blocks of 8 x 8. */
#ifndef CLIFT_CPU_KERNELS_TRANSPOSE_H
#define CLIFT_CPU_KERNELS_TRANSPOSE_H

#include <stddef.h>

#ifdef __AVX__
#include <immintrin.h>

enum { SQUARE = 8 };

/* Loads put the halves in place, which leaves a 4 x 4 transposition within each half. */
static inline void transpose_square(const float *from, ptrdiff_t from_step, float *to,
                                    ptrdiff_t to_step)
{
    for (int half = 0; half < 2; half++, from += 4, to += 4 * to_step) {
        __m256 v[4];
        for (int i = 0; i < 4; i++)
            v[i] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from + i * from_step)),
                                        _mm_loadu_ps(from + (i + 4) * from_step), 1);
        const __m256 a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpacklo_ps(v[2], v[3]),
                     c = _mm256_unpackhi_ps(v[0], v[1]), d = _mm256_unpackhi_ps(v[2], v[3]);
        _mm256_storeu_ps(to, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_storeu_ps(to + to_step, _mm256_shuffle_ps(a, b, 0xee));
        _mm256_storeu_ps(to + 2 * to_step, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_storeu_ps(to + 3 * to_step, _mm256_shuffle_ps(c, d, 0xee));
    }
}
#else
enum { SQUARE = 4 };

static inline void transpose_square(const float *from, ptrdiff_t from_step, float *restrict to,
                                    ptrdiff_t to_step)
{
    for (int row = 0; row < SQUARE; row++)
        for (int column = 0; column < SQUARE; column++)
            to[column * to_step + row] = from[row * from_step + column];
}
#endif

static void transpose(const float *from, ptrdiff_t from_step, int rows, int columns, float *to,
                      ptrdiff_t to_step)
{
    const int square_rows = rows - rows % SQUARE, square_columns = columns - columns % SQUARE;
    for (int row = 0; row < square_rows; row += SQUARE)
        for (int column = 0; column < square_columns; column += SQUARE)
            transpose_square(from + row * from_step + column, from_step,
                             to + column * to_step + row, to_step);
    for (int row = 0; row < rows; row++)
        for (int column = row < square_rows ? square_columns : 0; column < columns; column++)
            to[column * to_step + row] = from[row * from_step + column];
}

#endif

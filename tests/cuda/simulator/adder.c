#include "adder.h"

#include <math.h>
#include <string.h>

#include "base/allocations.h"
#include "base/float_bits.h"
#include "base/util.h"
#include "simulator.h"

enum { BIAS = 127, FRACTION_BITS = 23, TF32_DROPPED_BITS = 13 };
enum {
    LEAST_ALIGNMENT = -100,  /* so that the scale to integers is a normal float */
    EXPONENT_OF_ZERO = -1000 /* never the largest */
};

/* Before 9.0, an instruction adds its products in two halves. */
sim_adder sim_adder_for(sim_operand_type type)
{
    const bool hopper = sim_capability() >= 90;
    const int depth = type == SIM_FP16 ? 16 : 8, bits = hopper ? 25 : 24;
    const sim_adder adder = {type, hopper ? depth : depth / 2,
                             sim_setting("CLIFT_SIM_ADDER_BITS", bits)};
    REQUIRE(adder.bits >= 0 && adder.bits <= bits);
    return adder;
}

SIM_INLINE int32_t exponent_of(float value)
{
    return (int32_t)(clift_float_bits(value) >> FRACTION_BITS & 0xff) - BIAS;
}

SIM_INLINE float power_of_two(int32_t exponent)
{
    return clift_float_of_bits((uint32_t)(exponent + BIAS) << FRACTION_BITS);
}

/* Once a double has only a float's bits, converting it does not round. */
SIM_INLINE float truncated(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= UINT64_MAX << (52 - FRACTION_BITS);
    memcpy(&value, &bits, sizeof bits);
    return (float)value;
}

/* A subnormal has the least normal exponent, here and in TF32. */
SIM_INLINE void set_half(sim_tile *tile, int k, int line, uint32_t half)
{
    const int32_t field = half >> 10 & 31, fraction = half & 0x3ff;
    const int32_t exponent = CLIFT_MAX(field, 1) - 15;
    const int32_t significand = fraction | CLIFT_MIN(field, 1) << 10;
    const uint32_t finite = clift_float_bits((float)significand * power_of_two(exponent - 10));
    const uint32_t magnitude = finite | (ALL_IF(field == 31) & clift_float_bits(INFINITY));
    tile->values[k][line] = clift_float_of_bits(magnitude | (half & 0x8000) << 16);
    tile->exponents[k][line] = significand ? exponent : EXPONENT_OF_ZERO;
}

SIM_VECTORISED static void set_halves(sim_tile *restrict tile, const sim_pairs *restrict pairs)
{
    for (int k = 0; k < SIM_TILE; k += 2)
        SIM_EACH (line, SIM_TILE) {
            set_half(tile, k, line, pairs->words[k / 2][line]);
            set_half(tile, k + 1, line, pairs->words[k / 2][line] >> 16);
        }
}

void sim_tile_of_halves(sim_tile *tile, const sim_pairs *pairs)
{
    set_halves(tile, pairs);
}

static void set_tf32(sim_tile *tile, int k, int line, float value)
{
    value = clift_float_of_bits(clift_float_bits(value) & UINT32_MAX << TF32_DROPPED_BITS);
    tile->values[k][line] = value;
    tile->exponents[k][line] =
        value == 0 ? EXPONENT_OF_ZERO : CLIFT_MAX(exponent_of(value), 1 - BIAS);
}

/* The exponent to which a sum and its next block are aligned. A product's is the sum of its
 * factors'. */
SIM_INLINE int32_t alignment(const sim_tile *a, const sim_tile *b, int first, int block, int row,
                             int column, float sum)
{
    int32_t largest = CLIFT_MAX(exponent_of(sum), LEAST_ALIGNMENT);
#pragma GCC unroll 16
    for (int i = 0; i < block; i++) {
        const int32_t exponent = a->exponents[first + i][row] + b->exponents[first + i][column];
        largest = CLIFT_MAX(largest, exponent);
    }
    return largest;
}

/* Each step is done for all columns in turn, so that their latencies overlap. A product is below
 * 2^27 units, so 16 fit in 32 bits. Where a plain sum is not finite, that is the result. */
SIM_INLINE void add_blocks(int block, int bits, const sim_tile *a, const sim_tile *b, int columns,
                           float sums[restrict][SIM_TILE])
{
    int32_t unit[SIM_TILE][SIM_TILE], products[SIM_TILE][SIM_TILE];
    float plain[SIM_TILE][SIM_TILE];

    for (int first = 0; first < SIM_TILE; first += block) {
        for (int j = 0; j < columns; j++)
            SIM_EACH (i, SIM_TILE)
                unit[j][i] = alignment(a, b, first, block, i, j, sums[j][i]) - bits;
        for (int j = 0; j < columns; j++)
            SIM_EACH (i, SIM_TILE) {
                const float scale = power_of_two(-unit[j][i]);
                uint32_t units = 0;
                float sum = sums[j][i];
#pragma GCC unroll 16
                for (int k = 0; k < block; k++) {
                    const float product = a->values[first + k][i] * b->values[first + k][j];
                    units += (int32_t)(product * scale);
                    sum += product;
                }
                products[j][i] = (int32_t)units;
                plain[j][i] = sum;
            }
        for (int j = 0; j < columns; j++)
            SIM_EACH (i, SIM_TILE) {
                const int32_t before = (int32_t)(sums[j][i] * power_of_two(-unit[j][i]));
                const float sum =
                    truncated((double)before + products[j][i]) * power_of_two(unit[j][i]);
                sums[j][i] = exponent_of(plain[j][i]) > BIAS ? plain[j][i] : sum;
            }
    }
}

SIM_VECTORISED static void multiply(sim_adder adder, const sim_tile *a, const sim_tile *b,
                                    int columns, float sums[][SIM_TILE])
{
    if (adder.block == 16)
        add_blocks(16, adder.bits, a, b, columns, sums);
    else if (adder.block == 8)
        add_blocks(8, adder.bits, a, b, columns, sums);
    else
        add_blocks(4, adder.bits, a, b, columns, sums);
}

void sim_multiply_tiles(sim_adder adder, const sim_tile *a, const sim_tile *b, int columns,
                        float sums[][SIM_TILE])
{
    multiply(adder, a, b, columns, sums);
}

/* The tiles of the lines from `first`, along all of k. Zeros fill them beyond the matrix. */
static void pack(sim_adder adder, sim_matrix from, int first, int depth, sim_tile *tile)
{
    for (int start = 0; start < depth; start += SIM_TILE, tile++) {
        sim_pairs pairs = {{{0}}};
        if (adder.type == SIM_TF32)
            set_halves(tile, &pairs);
        for (int line = 0; line < CLIFT_MIN(from.lines - first, SIM_TILE); line++)
            for (int k = 0; k < CLIFT_MIN(depth - start, SIM_TILE); k++) {
                const size_t cell = (first + line) * from.line_step + (start + k) * from.k_step;
                if (adder.type == SIM_TF32)
                    set_tf32(tile, k, line, ((const float *)from.cells)[cell]);
                else
                    pairs.words[k / 2][line] |= (uint32_t)((const uint16_t *)from.cells)[cell]
                                                << k % 2 * 16;
            }
        if (adder.type == SIM_FP16)
            set_halves(tile, &pairs);
    }
}

void sim_multiply_matrices(sim_adder adder, sim_matrix a, sim_matrix b, int depth, float alpha,
                           float beta, float *c, size_t c_step)
{
    const size_t tiles = CLIFT_CEIL_DIV(depth, SIM_TILE);
    clift_allocations memory = {0};
    sim_tile *left =
        clift_allocate(&memory, CLIFT_CEIL_DIV(a.lines, SIM_TILE) * tiles, sizeof *left);
    sim_tile *right = clift_allocate(&memory, tiles, sizeof *right);
    REQUIRE(!memory.failed);

    for (int row = 0; row < a.lines; row += SIM_TILE)
        pack(adder, a, row, depth, left + row / SIM_TILE * tiles);
    for (int column = 0; column < b.lines; column += SIM_TILE) {
        const int columns = CLIFT_MIN(b.lines - column, SIM_TILE);
        pack(adder, b, column, depth, right);
        for (int row = 0; row < a.lines; row += SIM_TILE) {
            float sums[SIM_TILE][SIM_TILE] = {{0}};
            for (size_t i = 0; i < tiles; i++)
                multiply(adder, &left[row / SIM_TILE * tiles + i], &right[i], columns, sums);
            for (int j = 0; j < columns; j++)
                for (int i = 0; i < CLIFT_MIN(a.lines - row, SIM_TILE); i++) {
                    float *cell = &c[(column + j) * c_step + row + i];
                    *cell = alpha * sums[j][i] + (beta == 0 ? 0 : beta * *cell);
                }
        }
    }
    clift_allocations_release(&memory);
}

#include "adder.h"

#include <string.h>

#include "base/allocations.h"
#include "base/float_bits.h"
#include "base/half.h"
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

/* A half has no more fraction bits than TF32 keeps. A subnormal has the least normal exponent. */
SIM_VECTORISED static void prepare(sim_tile *tile, int32_t least_exponent)
{
    for (int k = 0; k < SIM_TILE; k++)
        for (int line = 0; line < SIM_TILE; line++) {
            const uint32_t bits = clift_float_bits(tile->values[k][line]);
            const float value = clift_float_of_bits(bits & UINT32_MAX << TF32_DROPPED_BITS);
            const int32_t exponent = CLIFT_MAX(exponent_of(value), least_exponent);
            tile->values[k][line] = value;
            tile->exponents[k][line] = value == 0 ? EXPONENT_OF_ZERO : exponent;
        }
}

void sim_prepare_tile(sim_adder adder, sim_tile *tile)
{
    prepare(tile, adder.type == SIM_FP16 ? -14 : -126);
}

/* A product's exponent is the sum of its factors', so it is below 2^27 units, and 16 fit in 32
 * bits. Where a plain sum is not finite, that is the result. */
SIM_INLINE void add_block(sim_adder adder, const sim_tile *a, const sim_tile *b, int first,
                          int column, float *restrict sums)
{
    int32_t largest[SIM_TILE];
    uint32_t units[SIM_TILE];
    float scale[SIM_TILE], plain[SIM_TILE];

    SIM_EACH (row, SIM_TILE)
        largest[row] = CLIFT_MAX(exponent_of(sums[row]), LEAST_ALIGNMENT);
    for (int k = first; k < first + adder.block; k++)
        SIM_EACH (row, SIM_TILE)
            largest[row] = CLIFT_MAX(largest[row], a->exponents[k][row] + b->exponents[k][column]);
    SIM_EACH (row, SIM_TILE) {
        scale[row] = power_of_two(adder.bits - largest[row]);
        plain[row] = sums[row];
        units[row] = 0;
    }
    for (int k = first; k < first + adder.block; k++)
        SIM_EACH (row, SIM_TILE) {
            const float product = a->values[k][row] * b->values[k][column];
            units[row] += (int32_t)(product * scale[row]);
            plain[row] += product;
        }
    SIM_EACH (row, SIM_TILE) {
        const double total = (double)(int32_t)units[row] + (int32_t)(sums[row] * scale[row]);
        const float sum = truncated(total) * power_of_two(largest[row] - adder.bits);
        sums[row] = exponent_of(plain[row]) > BIAS ? plain[row] : sum;
    }
}

SIM_VECTORISED static void multiply(sim_adder adder, const sim_tile *a, const sim_tile *b,
                                    int columns, float sums[][SIM_TILE])
{
    for (int first = 0; first < SIM_TILE; first += adder.block)
        for (int column = 0; column < columns; column++)
            add_block(adder, a, b, first, column, sums[column]);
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
        uint16_t halves[SIM_TILE][SIM_TILE] = {{0}};
        memset(tile->values, 0, sizeof tile->values);
        for (int line = 0; line < CLIFT_MIN(from.lines - first, SIM_TILE); line++)
            for (int k = 0; k < CLIFT_MIN(depth - start, SIM_TILE); k++) {
                const size_t cell = (first + line) * from.line_step + (start + k) * from.k_step;
                if (adder.type == SIM_FP16)
                    halves[k][line] = ((const uint16_t *)from.cells)[cell];
                else
                    tile->values[k][line] = ((const float *)from.cells)[cell];
            }
        if (adder.type == SIM_FP16)
            clift_floats_from_halves((uint16_t *)halves, SIM_TILE * SIM_TILE,
                                     (float *)tile->values);
        sim_prepare_tile(adder, tile);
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

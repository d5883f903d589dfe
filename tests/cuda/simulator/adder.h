/* How tensor cores add, as microsoft/MMA-Sim describes it (mmasim/simulator/nv_ptx.py and
 * arithmetic.py). Products are exact. A block of them and the accumulator are aligned to the
 * largest exponent among them, truncated and summed, and the sum is truncated to float32.
 *
 * It departs from that in one way: nothing is aligned to an exponent below -100. */
#ifndef CLIFT_TESTS_SIMULATOR_ADDER_H
#define CLIFT_TESTS_SIMULATOR_ADDER_H

#include <stddef.h>
#include <stdint.h>

typedef enum { SIM_FP16, SIM_TF32 } sim_operand_type;

typedef struct {
    sim_operand_type type;
    int block; /* products that are added at once */
    int bits;  /* fraction bits that alignment keeps */
} sim_adder;

/** That of the simulated GPU's compute capability. */
sim_adder sim_adder_for(sim_operand_type type);

enum { SIM_TILE = 16 };

/** Part of an operand, as [k][line]. A line is a row of A or a column of B. */
typedef struct {
    _Alignas(64) float values[SIM_TILE][SIM_TILE];
    int32_t exponents[SIM_TILE][SIM_TILE];
} sim_tile;

/** Halves as [k / 2][line], with an even k in the lower bits of a word. */
typedef struct {
    uint32_t words[SIM_TILE / 2][SIM_TILE];
} sim_pairs;

void sim_tile_of_halves(sim_tile *tile, const sim_pairs *pairs);
/** Adds the product to the first `columns` of `sums`, which is [column][row]. */
void sim_multiply_tiles(sim_adder adder, const sim_tile *a, const sim_tile *b, int columns,
                        float sums[][SIM_TILE]);

/** Halves for SIM_FP16, and floats for SIM_TF32. Steps count cells. */
typedef struct {
    const void *cells;
    int lines;
    size_t line_step, k_step;
} sim_matrix;

/** C = alpha A B + beta C, summed along k in order. The columns of C are `c_step` apart. */
void sim_multiply_matrices(sim_adder adder, sim_matrix a, sim_matrix b, int depth, float alpha,
                           float beta, float *c, size_t c_step);

#endif

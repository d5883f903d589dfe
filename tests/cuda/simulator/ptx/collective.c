/* The instructions in which the lanes of a warp exchange values. */
#include "ptx.h"

/* shfl.sync.bfly: the result, whether the partner was in range, the value, the bits in which the
 * partner differs, the range, and the lanes that take part. */
void ptx_shuffle(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    uint32_t result[PTX_LANES], in_range[PTX_LANES];
    EACH_LANE (lane) {
        const uint32_t partner = lane ^ ptx_operand(warp, instruction, 3)[lane] % PTX_LANES;
        const uint32_t range = ptx_operand(warp, instruction, 4)[lane];
        const uint32_t segment = (range >> 8) % PTX_LANES;
        if (ptx_operand(warp, instruction, 5)[lane] != PTX_ALL_LANES)
            ptx_fault(warp, instruction, lane, "only a mask of all lanes is simulated");
        in_range[lane] = partner <= ((lane & segment) | (range % PTX_LANES & ~segment));
        result[lane] = ptx_operand(warp, instruction, 2)[in_range[lane] ? (int)partner : lane];
    }
    ptx_write(ptx_operand(warp, instruction, 0), result, active);
    ptx_write(ptx_operand(warp, instruction, 1), in_range, active);
}

/* The layout of m16n8k16 is that of the PTX manual ("Matrix Fragments for mma.m16n8k16 with
 * floating point type") and of SM80_16x8x16_F32F16F16F32_TN in CUTLASS's
 * cute/atom/mma_traits_sm80.hpp. With g = lane / 4 and t = lane % 4, register i holds:
 *
 *      A   row g + 8 (i % 2)   k = 2 t + 8 (i / 2) in its lower half, and the next k in its upper
 *      B   column g            k = 2 t + 8 i, and the next
 *      C   row g + 8 (i / 2)   column 2 t + i % 2 */
enum { D = 0, A = 4, B = 8, C = 10, COLUMNS = 8 };

/* Lane 4 g + t of `upper` goes to [step * t][g], and of `lower` to [step * t][8 + g]. */
SIM_INLINE void gather(const uint32_t *upper, const uint32_t *lower, int step,
                       uint32_t to[restrict][SIM_TILE])
{
    uint32_t both[2 * PTX_LANES];
    EACH_LANE (lane) {
        both[lane] = upper[lane];
        both[PTX_LANES + lane] = lower[lane];
    }
    SIM_EACH (line, SIM_TILE)
        for (int t = 0; t < 4; t++)
            to[step * t][line] = both[4 * line + t];
}

SIM_INLINE void scatter(uint32_t from[][SIM_TILE], int step, uint32_t *upper, uint32_t *lower)
{
    uint32_t both[2 * PTX_LANES];
    SIM_EACH (line, SIM_TILE)
        for (int t = 0; t < 4; t++)
            both[4 * line + t] = from[step * t][line];
    ptx_write(upper, both, PTX_ALL_LANES);
    ptx_write(lower, both + PTX_LANES, PTX_ALL_LANES);
}

SIM_VECTORISED static void multiply_fragments(ptx_warp *warp, const ptx_instruction *instruction)
{
#define REGISTER(number) ptx_operand(warp, instruction, number)
    const ptx_launch *launch = warp->grid->launch;
    const int wrong = launch->wrong_fragments;
    sim_pairs a_pairs, b_pairs;
    sim_tile a, b;
    union {
        uint32_t bits[COLUMNS][SIM_TILE];
        float values[COLUMNS][SIM_TILE];
    } sums;

    gather(REGISTER(A), REGISTER(A + 1 + wrong), 1, a_pairs.words);
    gather(REGISTER(A + 2 - wrong), REGISTER(A + 3), 1, a_pairs.words + 4);
    for (int i = 0; i < 2; i++) {
        gather(REGISTER(B + i), REGISTER(B + i), 1, b_pairs.words + 4 * i); /* 8 columns, twice */
        gather(REGISTER(C + i), REGISTER(C + i + 2), 2, sums.bits + i);
    }
    sim_tile_of_halves(&a, &a_pairs);
    sim_tile_of_halves(&b, &b_pairs);
    sim_multiply_tiles(launch->adder, &a, &b, COLUMNS, sums.values);
    for (int i = 0; i < 2; i++)
        scatter(sums.bits + i, 2, REGISTER(D + i), REGISTER(D + i + 2));
}

void ptx_mma(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    (void)active; /* all */
    multiply_fragments(warp, instruction);
}

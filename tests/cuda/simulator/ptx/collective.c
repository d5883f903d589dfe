/* The instructions in which the lanes of a warp exchange values. */
#include "base/float_bits.h"
#include "base/half.h"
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

SIM_INLINE void place(const uint32_t *lanes, int first_line, int first_k,
                      uint16_t halves[][SIM_TILE])
{
    for (int t = 0; t < 4; t++)
        for (int g = 0; g < 8; g++) {
            halves[first_k + 2 * t][first_line + g] = (uint16_t)lanes[4 * g + t];
            halves[first_k + 2 * t + 1][first_line + g] = lanes[4 * g + t] >> 16;
        }
}

static void make_tile(sim_adder adder, uint16_t halves[][SIM_TILE], sim_tile *tile)
{
    clift_floats_from_halves((uint16_t *)halves, SIM_TILE * SIM_TILE, (float *)tile->values);
    sim_prepare_tile(adder, tile);
}

void ptx_mma(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    static const int swapped[] = {0, 2, 1, 3};
    const ptx_launch *launch = warp->grid->launch;
    uint16_t a_halves[SIM_TILE][SIM_TILE], b_halves[SIM_TILE][SIM_TILE] = {{0}};
    float sums[COLUMNS][SIM_TILE];
    sim_tile a, b;
    (void)active;

    for (int i = 0; i < 4; i++)
        place(ptx_operand(warp, instruction, A + (launch->wrong_fragments ? swapped[i] : i)),
              8 * (i % 2), 8 * (i / 2), a_halves);
    for (int i = 0; i < 2; i++)
        place(ptx_operand(warp, instruction, B + i), 0, 8 * i, b_halves);
    make_tile(launch->adder, a_halves, &a);
    make_tile(launch->adder, b_halves, &b);

    for (int i = 0; i < 4; i++) {
        const uint32_t *c = ptx_operand(warp, instruction, C + i);
        for (int t = 0; t < 4; t++)
            for (int g = 0; g < 8; g++)
                sums[2 * t + i % 2][g + 8 * (i / 2)] = clift_float_of_bits(c[4 * g + t]);
    }
    sim_multiply_tiles(launch->adder, &a, &b, COLUMNS, sums);
    for (int i = 0; i < 4; i++) {
        uint32_t *d = ptx_operand(warp, instruction, D + i);
        for (int g = 0; g < 8; g++)
            for (int t = 0; t < 4; t++)
                d[4 * g + t] = clift_float_bits(sums[2 * t + i % 2][g + 8 * (i / 2)]);
    }
}

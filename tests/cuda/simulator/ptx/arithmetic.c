/* The instructions in which each lane works on its own registers. Each is one line of a table,
 * which gives its name, the kind of its result and an expression. */
#include <math.h>
#include <string.h>

#include "base/float_bits.h"
#include "base/half.h"
#include "base/util.h"
#include "ptx.h"

SIM_INLINE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SIM_INLINE uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A lane's value of operand n, by type. A narrow type ignores the rest of its register. */
#define WORD(n, half) warp->registers[instruction->operands[n] + (half)].lanes[lane]
#define READ_u8(n) (WORD(n, 0) & 0xff)
#define READ_s8(n) ((int32_t)(int8_t)WORD(n, 0))
#define READ_u16(n) (WORD(n, 0) & 0xffff)
#define READ_s16(n) ((int32_t)(int16_t)WORD(n, 0))
#define READ_u32(n) WORD(n, 0)
#define READ_s32(n) ((int32_t)WORD(n, 0))
#define READ_u64(n) (WORD(n, 0) | (uint64_t)WORD(n, 1) << 32)
#define READ_s64(n) ((int64_t)READ_u64(n))
#define READ_f32(n) clift_float_of_bits(WORD(n, 0))
#define READ_f64(n) double_of_bits(READ_u64(n))
#define A(type) READ_##type(1)
#define B(type) READ_##type(2)
#define C(type) READ_##type(3)
#define D(type) READ_##type(4)

/* A result's bits, and whether they take two registers. */
#define BITS_u16(value) (uint32_t)(value)
#define BITS_u32(value) (uint32_t)(value)
#define BITS_u64(value) (uint64_t)(value)
#define BITS_f32(value) clift_float_bits(value)
#define BITS_f64(value) double_bits(value)
enum { WIDE_u16 = 0, WIDE_u32 = 0, WIDE_u64 = 1, WIDE_f32 = 0, WIDE_f64 = 1 };

/* Doubles divide 32-bit integers exactly, and have vector instructions. Dividing by zero gives an
 * unspecified value on a GPU, and must not trap here. */
#define QUOTIENT_u32 (uint32_t)((double)A(u32) / (B(u32) + !B(u32)))
#define QUOTIENT_s32 (uint32_t)(int32_t)((double)A(s32) / (B(s32) + !B(s32)))
#define QUOTIENT_u16 (A(u16) / (B(u16) + !B(u16)))
#define QUOTIENT_s16 (uint32_t)(A(s16) / (B(s16) + !B(s16)))
#define QUOTIENT_u64 (A(u64) / (B(u64) + !B(u64)))
#define QUOTIENT_s64 (B(s64) == -1 ? -A(u64) : (uint64_t)(A(s64) / (B(s64) + !B(s64))))

/* Beyond an integer's range a conversion saturates, and NaN gives 0. */
#define SATURATED(x, type, least, most) \
    (isnan(x) ? 0 : (x) <= (double)(least) ? (least) : (x) >= (double)(most) ? (most) : (type)(x))

SIM_INLINE uint64_t low_bits(uint32_t count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

SIM_INLINE uint64_t insert_bits(uint64_t field, uint64_t into, uint32_t first, uint32_t count)
{
    const uint64_t mask = low_bits(first + count) & ~low_bits(first);
    return (into & ~mask) | (field << first % 64 & mask);
}

/* Each nibble picks a byte, and its top bit asks for that byte's sign instead. */
SIM_INLINE uint32_t permute_bytes(uint64_t bytes, uint32_t nibbles)
{
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, nibbles >>= 4) {
        const uint32_t byte = bytes >> (nibbles & 7) * 8 & 0xff;
        result |= (nibbles & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

SIM_INLINE float flushed(float value)
{
    return fabsf(value) < 0x1p-126f ? copysignf(0, value) : value;
}

/* Knuth's two-sum finds which way the sum was rounded. Overflow is not simulated. */
SIM_INLINE float sum_towards_zero(float a, float b)
{
    const float sum = a + b, of_b = sum - a, lost = (a - (sum - of_b)) + (b - of_b);
    const bool rounded_away = sum > 0 ? lost < 0 : lost > 0;
    return clift_float_of_bits(clift_float_bits(sum) - rounded_away);
}

/* clang-format off */
/* `u` is the unsigned type of the same width, in which sums wrap. */
#define BITWISE(X, t, u, width)                                                                    \
    X(mov_##t, u, A(u))                                                                            \
    X(selp_##t, u, BLEND(-(uint##width##_t)(C(u32) != 0), A(u), B(u)))                             \
    X(and_##t, u, A(u) & B(u))                                                                     \
    X(or_##t, u, A(u) | B(u))                                                                      \
    X(xor_##t, u, A(u) ^ B(u))                                                                     \
    X(not_##t, u, ~A(u))                                                                           \
    X(shl_##t, u, A(u) << B(u32) % (width) & -(uint##width##_t)(B(u32) < (width)))                 \
    X(shr_##t, u, A(u) >> B(u32) % (width) & -(uint##width##_t)(B(u32) < (width)))                 \
    X(add_##t, u, A(u) + B(u))                                                                     \
    X(sub_##t, u, A(u) - B(u))                                                                     \
    X(neg_##t, u, -A(u))                                                                           \
    X(mul_lo_##t, u, A(u) * B(u))                                                                  \
    X(mad_lo_##t, u, A(u) * B(u) + C(u))                                                           \
    X(setp_eq_##t, u32, A(u) == B(u))                                                              \
    X(setp_ne_##t, u32, A(u) != B(u))

#define ORDERED(X, t)                                                                              \
    X(setp_lt_##t, u32, A(t) < B(t))                                                               \
    X(setp_le_##t, u32, A(t) <= B(t))                                                              \
    X(setp_gt_##t, u32, A(t) > B(t))                                                               \
    X(setp_ge_##t, u32, A(t) >= B(t))

#define INTEGER(X, t, u)                                                                           \
    ORDERED(X, t)                                                                                  \
    X(min_##t, u, CLIFT_MIN(A(t), B(t)))                                                           \
    X(max_##t, u, CLIFT_MAX(A(t), B(t)))                                                           \
    X(div_##t, u, QUOTIENT_##t)                                                                    \
    X(rem_##t, u, A(u) - QUOTIENT_##t * B(u))

#define SIGNED(X, t, u, width)                                                                     \
    INTEGER(X, t, u)                                                                               \
    X(abs_##t, u, A(t) < 0 ? -A(u) : A(u))                                                         \
    X(shr_##t, u, A(t) >> CLIFT_MIN(B(u32), (width) - 1U))

/* `f` ends the names of the C functions for the type. */
#define FLOATING(X, t, f)                                                                          \
    ORDERED(X, t)                                                                                  \
    X(add_##t, t, A(t) + B(t))                                                                     \
    X(sub_##t, t, A(t) - B(t))                                                                     \
    X(mul_##t, t, A(t) * B(t))                                                                     \
    X(div_##t, t, A(t) / B(t))                                                                     \
    X(fma_##t, t, fma##f(A(t), B(t), C(t)))                                                        \
    X(rcp_##t, t, 1 / A(t))                                                                        \
    X(sqrt_##t, t, sqrt##f(A(t)))                                                                  \
    X(neg_##t, t, -A(t))                                                                           \
    X(abs_##t, t, fabs##f(A(t)))                                                                   \
    X(copysign_##t, t, copysign##f(B(t), A(t)))                                                    \
    X(min_##t, t, A(t) < B(t) || isnan(B(t)) ? A(t) : B(t))                                        \
    X(max_##t, t, A(t) > B(t) || isnan(B(t)) ? A(t) : B(t))                                        \
    X(setp_eq_##t, u32, A(t) == B(t))                                                              \
    X(setp_neu_##t, u32, A(t) != B(t))                                                             \
    X(setp_ne_##t, u32, islessgreater(A(t), B(t)))                                                 \
    X(setp_equ_##t, u32, !islessgreater(A(t), B(t)))                                               \
    X(setp_ltu_##t, u32, !(A(t) >= B(t)))                                                          \
    X(setp_leu_##t, u32, !(A(t) > B(t)))                                                           \
    X(setp_gtu_##t, u32, !(A(t) <= B(t)))                                                          \
    X(setp_geu_##t, u32, !(A(t) < B(t)))                                                           \
    X(setp_nan_##t, u32, isunordered(A(t), B(t)))                                                  \
    X(setp_num_##t, u32, !isunordered(A(t), B(t)))                                                 \
    X(cvt_##t##_s32, t, A(s32))                                                                    \
    X(cvt_##t##_u32, t, A(u32))                                                                    \
    X(cvt_rni_##t##_##t, t, rint##f(A(t)))                                                         \
    X(cvt_rmi_##t##_##t, t, floor##f(A(t)))                                                        \
    X(cvt_rni_s32_##t, u32, SATURATED(rint##f(A(t)), int32_t, INT32_MIN, INT32_MAX))               \
    X(cvt_rzi_##t##_##t, t, trunc##f(A(t)))                                                        \
    X(cvt_rzi_s32_##t, u32, SATURATED(A(t), int32_t, INT32_MIN, INT32_MAX))

#define OPERATIONS(X)                                                                              \
    BITWISE(X, b16, u16, 16) BITWISE(X, b32, u32, 32) BITWISE(X, b64, u64, 64)                     \
    INTEGER(X, u16, u16) INTEGER(X, u32, u32) INTEGER(X, u64, u64)                                 \
    SIGNED(X, s16, u16, 16) SIGNED(X, s32, u32, 32) SIGNED(X, s64, u64, 64)                        \
    FLOATING(X, f32, f) FLOATING(X, f64, )                                                         \
    X(mov_pred, u32, A(u32) != 0)                                                                  \
    X(not_pred, u32, !A(u32))                                                                      \
    X(and_pred, u32, A(u32) & B(u32))                                                              \
    X(or_pred, u32, A(u32) | B(u32))                                                               \
    X(xor_pred, u32, !A(u32) != !B(u32))                                                           \
    X(mul_wide_u16, u32, A(u16) * B(u16))                                                          \
    X(mul_wide_s16, u32, A(s16) * B(s16))                                                          \
    X(mul_wide_u32, u64, (uint64_t)A(u32) * B(u32))                                                \
    X(mul_wide_s32, u64, (int64_t)A(s32) * B(s32))                                                 \
    X(mad_wide_u32, u64, (uint64_t)A(u32) * B(u32) + C(u64))                                       \
    X(mad_wide_s32, u64, (int64_t)A(s32) * B(s32) + C(u64))                                        \
    X(mul_hi_u32, u32, (uint64_t)A(u32) * B(u32) >> 32)                                            \
    X(mul_hi_s32, u32, (int64_t)A(s32) * B(s32) >> 32)                                             \
    X(carrying_add, u64, (uint64_t)A(u32) + B(u32) + C(u32))                                       \
    X(carrying_sub, u64, ((uint64_t)A(u32) - B(u32) - C(u32)) & low_bits(33))                      \
    X(carrying_mad_lo, u64, (uint64_t)(A(u32) * B(u32)) + C(u32) + D(u32))                         \
    X(carrying_mad_hi, u64, ((uint64_t)A(u32) * B(u32) >> 32) + C(u32) + D(u32))                   \
    X(clz_b64, u32, A(u64) ? __builtin_clzll(A(u64)) : 64)                                         \
    X(bfe_u32, u32, (uint64_t)A(u32) >> CLIFT_MIN(B(u8), 32) & low_bits(C(u8)))                    \
    X(bfi_b32, u32, insert_bits(A(u32), B(u32), C(u8), D(u8)))                                     \
    X(bfi_b64, u64, insert_bits(A(u64), B(u64), C(u8), D(u8)))                                     \
    X(prmt_b32, u32, permute_bytes(A(u32) | (uint64_t)B(u32) << 32, C(u32)))                       \
    X(pack_b32, u32, A(u16) | B(u16) << 16)                                                        \
    X(pack_b64, u64, A(u32) | (uint64_t)B(u32) << 32)                                              \
    X(high_b32, u32, A(u32) >> 16)                                                                 \
    X(high_b64, u32, A(u64) >> 32)                                                                 \
    X(extend_u8, u64, A(u8)) X(extend_u16, u64, A(u16)) X(extend_u32, u64, A(u32))                 \
    X(extend_s8, u64, A(s8)) X(extend_s16, u64, A(s16)) X(extend_s32, u64, A(s32))                 \
    X(cvt_f64_f32, f64, A(f32))                                                                    \
    X(cvt_f32_f64, f32, (float)A(f64))                                                             \
    X(add_rz_f32, f32, sum_towards_zero(A(f32), B(f32)))                                           \
    X(ex2_approx_ftz_f32, f32, flushed(exp2f(A(f32))))                                             \
    X(rcp_approx_ftz_f64, u64, double_bits(1 / double_of_bits(A(u64) >> 32 << 32)) >> 32 << 32)
/* clang-format on */

/* Inactive lanes are computed too, and then dropped. */
#define DEFINE(name, result, expression)                                                  \
    SIM_VECTORISED static void name(ptx_warp *warp, const ptx_instruction *instruction,   \
                                    ptx_mask active)                                      \
    {                                                                                     \
        uint32_t low[PTX_LANES], high[PTX_LANES];                                         \
        EACH_LANE (lane) {                                                                \
            const uint64_t bits = BITS_##result(expression);                              \
            low[lane] = (uint32_t)bits;                                                   \
            high[lane] = bits >> 32;                                                      \
        }                                                                                 \
        ptx_write(warp->registers[instruction->operands[0]].lanes, low, active);          \
        if (WIDE_##result)                                                                \
            ptx_write(warp->registers[instruction->operands[0] + 1].lanes, high, active); \
    }
OPERATIONS(DEFINE)

ptx_operation *ptx_find_arithmetic(const char *name)
{
#define ENTRY(name, result, expression) {#name, name},
    static const struct {
        const char *name;
        ptx_operation *operation;
    } table[] = {OPERATIONS(ENTRY)};
    for (size_t i = 0; i < CLIFT_COUNT(table); i++)
        if (strcmp(name, table[i].name) == 0)
            return table[i].operation;
    return NULL;
}

static void round_to_halves(const uint32_t *lanes, uint16_t *halves)
{
    float values[PTX_LANES];
    memcpy(values, lanes, sizeof values);
    clift_halves_from_floats(values, PTX_LANES, halves);
}

void ptx_half_from_float(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    uint16_t halves[PTX_LANES];
    uint32_t result[PTX_LANES];
    round_to_halves(ptx_operand(warp, instruction, 1), halves);
    EACH_LANE (lane)
        result[lane] = halves[lane];
    ptx_write(ptx_operand(warp, instruction, 0), result, active);
}

/* The first operand gives the upper half. */
void ptx_halves_from_floats(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    uint16_t upper[PTX_LANES], lower[PTX_LANES];
    uint32_t result[PTX_LANES];
    round_to_halves(ptx_operand(warp, instruction, 1), upper);
    round_to_halves(ptx_operand(warp, instruction, 2), lower);
    EACH_LANE (lane)
        result[lane] = (uint32_t)upper[lane] << 16 | lower[lane];
    ptx_write(ptx_operand(warp, instruction, 0), result, active);
}

void ptx_float_from_half(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    uint16_t halves[PTX_LANES];
    float values[PTX_LANES];
    uint32_t result[PTX_LANES];
    EACH_LANE (lane)
        halves[lane] = A(u16);
    clift_floats_from_halves(halves, PTX_LANES, values);
    memcpy(result, values, sizeof result);
    ptx_write(ptx_operand(warp, instruction, 0), result, active);
}

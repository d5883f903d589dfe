#include "base/half.h"

#include "base/float_bits.h"

/* Magnitudes, as the bits of a float and of a half. */
enum { FLOAT_INFINITY = 0x7f800000, FLOAT_OF_LEAST_NORMAL_HALF = 0x38800000 };
enum { HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_LEAST_NORMAL = 0x400, HALF_SIGN = 0x8000 };

enum { DROPPED_BITS = 13, BIAS_DIFFERENCE = (127 - 15) << 23 };

/* Every case is computed and one is picked by masks, so that the loops vectorise. */
static int32_t pick(bool condition, int32_t if_true, int32_t if_false)
{
    const int32_t mask = -(int32_t)condition;
    return (if_true & mask) | (if_false & ~mask);
}

bool clift_halves_from_floats(const float *values, size_t count, uint16_t *halves)
{
    int overflowed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t bits = clift_float_bits(values[i]);
        const int32_t magnitude = bits & INT32_MAX;
        /* Just under half a step, and one more on an odd step, carries when rounding goes up. */
        const int32_t rounding = (1 << (DROPPED_BITS - 1)) - 1 + (magnitude >> DROPPED_BITS & 1);
        const int32_t normal = (magnitude - BIAS_DIFFERENCE + rounding) >> DROPPED_BITS;
        /* Floats in [0.5, 1) are 2^-24 apart, as subnormal halves are: the addition rounds. */
        const int32_t subnormal =
            clift_float_bits(clift_float_of_bits(magnitude) + 0.5f) - clift_float_bits(0.5f);
        const int32_t half = pick(magnitude < FLOAT_OF_LEAST_NORMAL_HALF, subnormal, normal);
        const int32_t special = pick(magnitude > FLOAT_INFINITY, HALF_NAN, HALF_INFINITY);
        overflowed |= (half >= HALF_INFINITY) & (magnitude < FLOAT_INFINITY);
        halves[i] = (bits >> 16 & HALF_SIGN) | pick(half < HALF_INFINITY, half, special);
    }
    return !overflowed;
}

void clift_floats_from_halves(const uint16_t *halves, size_t count, float *values)
{
    for (size_t i = 0; i < count; i++) {
        const int32_t magnitude = halves[i] & (HALF_SIGN - 1);
        const int32_t normal = (magnitude << DROPPED_BITS) + BIAS_DIFFERENCE;
        const int32_t subnormal = clift_float_bits((float)magnitude * 0x1p-24f);
        const uint32_t bits = pick(magnitude < HALF_LEAST_NORMAL, subnormal, normal) |
                              pick(magnitude >= HALF_INFINITY, FLOAT_INFINITY, 0);
        values[i] = clift_float_of_bits(bits | (uint32_t)(halves[i] & HALF_SIGN) << 16);
    }
}

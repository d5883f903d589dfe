#include <float.h>
#include <math.h>

#include "base/float_bits.h"
#include "base/half.h"
#include "support/testing.h"

enum { HALF_INFINITY = 0x7c00, HALF_SIGN = 0x8000, HALF_COUNT = 1 << 16 };

/* The standard's definition. It gives 65536 for infinity's bits, which is how overflow rounds. */
static float magnitude_of(int half)
{
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    return exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
}

/* An odd count, so that both the vector loop and its remainder see each case. */
static void assert_rounds(float magnitude, int expected)
{
    enum { COUNT = 35 };
    float values[COUNT];
    uint16_t halves[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i % 2 ? -magnitude : magnitude;
    const bool overflows = expected == HALF_INFINITY && isfinite(magnitude);
    assert_int_equal(clift_halves_from_floats(values, COUNT, halves), !overflows);
    for (int i = 0; i < COUNT; i++)
        if (halves[i] != (i % 2 ? expected | HALF_SIGN : expected))
            fail_test("%a became %#x, not %#x", values[i], halves[i], expected);
}

static void every_half_widens_exactly(void **state)
{
    (void)state;
    uint16_t *halves = allocate(HALF_COUNT, sizeof *halves);
    float *values = allocate(HALF_COUNT, sizeof *values);
    for (int half = 0; half < HALF_COUNT; half++)
        halves[half] = half;
    clift_floats_from_halves(halves, HALF_COUNT, values);
    for (int half = 0; half < HALF_COUNT; half++) {
        const int bits = half % HALF_SIGN;
        const float magnitude = bits == HALF_INFINITY ? INFINITY : magnitude_of(bits);
        if (bits > HALF_INFINITY)
            assert_true(isnan(values[half]));
        else
            assert_int_equal(clift_float_bits(values[half]),
                             clift_float_bits(half & HALF_SIGN ? -magnitude : magnitude));
    }
}

static void every_half_and_every_tie_rounds_as_ieee(void **state)
{
    (void)state;
    for (int half = 0; half < HALF_INFINITY; half++) {
        const float tie = (magnitude_of(half) + magnitude_of(half + 1)) / 2;
        assert_rounds(magnitude_of(half), half);
        assert_rounds(nextafterf(tie, 0), half);
        assert_rounds(tie, half + half % 2);
        assert_rounds(nextafterf(tie, INFINITY), half + 1);
    }
}

static void extremes_keep_their_kind(void **state)
{
    (void)state;
    assert_rounds(FLT_TRUE_MIN, 0);
    assert_rounds(FLT_MAX, HALF_INFINITY);
    assert_rounds(INFINITY, HALF_INFINITY);
    assert_rounds(clift_float_of_bits(0x7f800001), 0x7e00);
    assert_rounds(clift_float_of_bits(0x7fffffff), 0x7e00);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_widens_exactly),
        cmocka_unit_test(every_half_and_every_tie_rounds_as_ieee),
        cmocka_unit_test(extremes_keep_their_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Why split products have a sum for each tap: on the simulator's adder, one sum over all taps loses
 * float32's accuracy. The guard's tolerance must lie between the errors of the two schemes. */
#include <stdlib.h>

#include "base/half.h"
#include "cuda/guard.h"
#include "simulator/adder.h"
#include "support/testing.h"

/* A layer of ChromBPNet, on a few pixels and filters. */
enum { TAPS = 3, CHANNELS = 512, TERMS = 3, LINES = 32, CELLS = LINES * LINES };
enum { TAP_DEPTH = TERMS * CHANNELS, DEPTH = TAPS * TAP_DEPTH };

typedef struct {
    float values[LINES][TAPS][CHANNELS];
    uint16_t halves[LINES][TAPS][TERMS][CHANNELS];
} operand;

/* Term number `low_term` has the low parts, and the others the high ones. */
static void split(operand *x, int low_term)
{
    for (int line = 0; line < LINES; line++)
        for (int tap = 0; tap < TAPS; tap++) {
            float low[CHANNELS];
            for (int term = 0; term < TERMS; term++)
                clift_halves_from_floats(x->values[line][tap], CHANNELS,
                                         x->halves[line][tap][term]);
            clift_floats_from_halves(x->halves[line][tap][0], CHANNELS, low);
            for (int c = 0; c < CHANNELS; c++)
                low[c] = x->values[line][tap][c] - low[c];
            clift_halves_from_floats(low, CHANNELS, x->halves[line][tap][low_term]);
        }
}

/* With truncating sums of `depth` terms, which add up in float32. */
static double error_of(int depth)
{
    operand *w = allocate(1, sizeof *w), *x = allocate(1, sizeof *x);
    test_random random = {1};
    float actual[CELLS] = {0}, expected[CELLS];

    random_floats(&random, (float *)w->values, sizeof w->values / sizeof(float), 1 << 14);
    random_floats(&random, (float *)x->values, sizeof x->values / sizeof(float), 1 << 14);
    split(x, 0);
    split(w, 1);
    for (int first = 0; first < DEPTH; first += depth)
        sim_multiply_matrices(sim_adder_for(SIM_FP16),
                              (sim_matrix){(uint16_t *)w->halves + first, LINES, DEPTH, 1},
                              (sim_matrix){(uint16_t *)x->halves + first, LINES, DEPTH, 1}, depth,
                              1, 1, actual, LINES);
    for (int i = 0; i < CELLS; i++) {
        double sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            for (int c = 0; c < CHANNELS; c++)
                sum += (double)w->values[i % LINES][tap][c] * x->values[i / LINES][tap][c];
        expected[i] = (float)sum;
    }
    return relative_error(actual, expected, CELLS);
}

static void one_convolution_with_k_tripled_is_caught(void **state)
{
    (void)state;
    static const char *const capabilities[] = {"80", "90"};
    for (size_t i = 0; i < CLIFT_COUNT(capabilities); i++) {
        setenv("CLIFT_SIM_CAPABILITY", capabilities[i], 1);
        assert_below(error_of(TAP_DEPTH), CLIFT_SPLIT_TOLERANCE,
                     "the error with a sum for each tap");
        assert_true(error_of(DEPTH) > CLIFT_SPLIT_TOLERANCE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_convolution_with_k_tripled_is_caught)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

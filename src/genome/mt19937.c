#include "genome/mt19937.h"

#include <stdbool.h>

enum { WORDS = CLIFT_MT19937_WORDS, LAG = 397 };

void clift_mt19937_seed(clift_mt19937 *generator, uint32_t seed)
{
    for (uint32_t i = 0; i < WORDS; i++) {
        generator->state[i] = seed;
        seed = 1812433253U * (seed ^ (seed >> 30)) + i + 1;
    }
    generator->used = WORDS;
}

static uint32_t twist(uint32_t word, uint32_t next, uint32_t lagged)
{
    const uint32_t joined = (word & 0x80000000U) | (next & 0x7fffffffU);
    return lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0dfU);
}

static uint32_t temper(uint32_t word)
{
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680U;
    word ^= (word << 15) & 0xefc60000U;
    return word ^ (word >> 18);
}

/* The loops are split where an index wraps, so that each vectorises. */
static void refill(clift_mt19937 *generator)
{
    uint32_t *state = generator->state;
    for (int i = 0; i < WORDS - LAG; i++)
        state[i] = twist(state[i], state[i + 1], state[i + LAG]);
    for (int i = WORDS - LAG; i < WORDS - 1; i++)
        state[i] = twist(state[i], state[i + 1], state[i + LAG - WORDS]);
    state[WORDS - 1] = twist(state[WORDS - 1], state[0], state[LAG - 1]);
    for (int i = 0; i < WORDS; i++)
        generator->output[i] = temper(state[i]);
}

/* `used` is separate from the generator so that a loop can hold it in a register. */
static inline uint32_t draw(clift_mt19937 *generator, size_t *used)
{
    if (*used == WORDS) {
        refill(generator);
        *used = 0;
    }
    return generator->output[(*used)++];
}

uint32_t clift_mt19937_next(clift_mt19937 *generator)
{
    return draw(generator, &generator->used);
}

uint32_t clift_mt19937_up_to(clift_mt19937 *generator, uint32_t most)
{
    uint32_t drawn = 0;
    while (most &&
           (drawn = clift_mt19937_next(generator) & UINT32_MAX >> __builtin_clz(most)) > most)
        continue;
    return drawn;
}

void clift_numpy_permute(uint32_t seed, void *items, size_t count, size_t size)
{
    clift_mt19937 generator;
    clift_mt19937_seed(&generator, seed);
    for (size_t i = count - 1; i > 0; i--) {
        char *a = (char *)items + i * size,
             *b = (char *)items + clift_mt19937_up_to(&generator, i) * size;
        for (size_t byte = 0; byte < size; byte++) {
            const char kept = a[byte];
            a[byte] = b[byte];
            b[byte] = kept;
        }
    }
}

/* NumPy masks a draw and repeats it while it exceeds i. No branch predictor can follow that, so
 * here a rejected draw swaps item i with itself and leaves i as it is. */
void clift_mt19937_permute(clift_mt19937 *generator, uint8_t *items, size_t count)
{
    if (count < 2)
        return;
    size_t used = generator->used;
    uint32_t i = count - 1;
    for (uint32_t mask = UINT32_MAX >> __builtin_clz(i); mask; mask >>= 1) {
        while (i > mask >> 1) {
            const uint32_t drawn = draw(generator, &used) & mask;
            const bool accepted = drawn <= i;
            const uint32_t j = drawn < i ? drawn : i;
            const uint8_t item = items[i];
            items[i] = items[j];
            items[j] = item;
            i -= accepted;
        }
    }
    generator->used = used;
}

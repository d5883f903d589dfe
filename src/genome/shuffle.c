/* A sequence is a walk through a graph whose nodes are the symbols. Reordering each symbol's
 * successors, except its last, gives another walk over the same edges. */
#include "genome/shuffle.h"

#include <string.h>

#include "genome/bases.h"

/* Symbol s is followed by successors[first[s]] up to successors[first[s + 1]], left to right. */
static void list_successors(const uint8_t *bases, size_t length, uint8_t *successors,
                            size_t first[CLIFT_BASE_CODES + 1])
{
    size_t next[CLIFT_BASE_CODES] = {0};
    for (size_t i = 0; i + 1 < length; i++)
        next[bases[i]]++;
    first[0] = 0;
    for (int symbol = 0; symbol < CLIFT_BASE_CODES; symbol++) {
        first[symbol + 1] = first[symbol] + next[symbol];
        next[symbol] = first[symbol];
    }
    for (size_t i = 0; i + 1 < length; i++)
        successors[next[bases[i]]++] = bases[i + 1];
}

static void walk(const uint8_t *successors, const size_t *first, uint8_t symbol, size_t length,
                 uint8_t *reference)
{
    size_t next[CLIFT_BASE_CODES];
    memcpy(next, first, sizeof next);
    reference[0] = symbol;
    for (size_t i = 1; i < length; i++)
        reference[i] = symbol = successors[next[symbol]++];
}

static void shuffle(const uint8_t *bases, size_t length, clift_mt19937 *generator, size_t count,
                    uint8_t *references, size_t stride, uint8_t *scratch)
{
    if (length == 0)
        return;
    size_t first[CLIFT_BASE_CODES + 1];
    list_successors(bases, length, scratch, first);
    for (size_t r = 0; r < count; r++) {
        for (int symbol = 0; symbol < CLIFT_BASE_CODES; symbol++) {
            const size_t listed = first[symbol + 1] - first[symbol];
            if (listed > 0)
                clift_mt19937_permute(generator, scratch + first[symbol], listed - 1);
        }
        walk(scratch, first, bases[0], length, references + r * stride);
    }
}

void clift_shuffle(const uint8_t *bases, size_t length, uint32_t seed, size_t count,
                   uint8_t *references, size_t stride, uint8_t *scratch)
{
    clift_mt19937 generator;
    clift_mt19937_seed(&generator, seed);
    shuffle(bases, length, &generator, count, references, stride, scratch);
}

/* In text N sorts before T, and the order of the symbols decides the draws. */
static void exchange_t_and_unknown(uint8_t *bases, size_t count)
{
    static const uint8_t OTHER[CLIFT_BASE_CODES] = {0, 1, 2, CLIFT_BASE_UNKNOWN, 3};
    for (size_t i = 0; i < count; i++)
        bases[i] = OTHER[bases[i]];
}

void clift_shuffle_as_text(uint8_t *bases, size_t length, clift_mt19937 *generator,
                           uint8_t *shuffled, uint8_t *scratch)
{
    exchange_t_and_unknown(bases, length);
    shuffle(bases, length, generator, 1, shuffled, length, scratch);
    exchange_t_and_unknown(shuffled, length);
}

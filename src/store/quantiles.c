#include "store/quantiles.h"

#include <math.h>

#include "base/float_bits.h"
#include "base/util.h"

/* The leading part has all the precision of float16. */
enum { TAIL_BITS = 13, TAILS = 1 << TAIL_BITS, HEADS = 1 << (32 - TAIL_BITS) };

/* One of the two sorted values that a quantile lies between. */
typedef struct {
    uint32_t head;
    uint64_t rank; /* among the values with that head */
    uint64_t tails[TAILS];
} order_statistic;

struct clift_quantiles {
    const double *fractions;
    uint64_t total;
    uint32_t bits_seen;
    bool second_round;
    uint64_t heads[HEADS];
    bool wanted[HEADS];
    size_t neighbour_count;
    order_statistic neighbours[]; /* below and above each quantile */
};

clift_quantiles *clift_quantiles_create(clift_allocations *memory, const double *fractions,
                                        size_t count)
{
    clift_quantiles *quantiles =
        clift_allocate(memory, 1, sizeof *quantiles + 2 * count * sizeof(order_statistic));
    if (quantiles) {
        quantiles->fractions = fractions;
        quantiles->neighbour_count = 2 * count;
    }
    return quantiles;
}

void clift_quantiles_add(clift_quantiles *quantiles, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t bits = clift_float_bits(values[i]), head = bits >> TAIL_BITS;
        if (!quantiles->second_round) {
            quantiles->heads[head]++;
            quantiles->bits_seen |= bits;
        } else if (quantiles->wanted[head]) {
            for (size_t n = 0; n < quantiles->neighbour_count; n++)
                if (quantiles->neighbours[n].head == head)
                    quantiles->neighbours[n].tails[bits % TAILS]++;
        }
    }
    if (!quantiles->second_round)
        quantiles->total += count;
}

/* Finds the bin that holds `rank` and leaves the rank within it. Floats are sign and magnitude, so
 * the first `negative` bins in order of value are the last of `counts`, backwards. */
static uint32_t find_bin(const uint64_t *counts, uint32_t size, uint32_t negative, uint64_t *rank)
{
    uint32_t bin = 0;
    for (uint32_t step = 0; step < size; step++) {
        bin = step < negative ? size - 1 - step : step - negative;
        if (*rank < counts[bin])
            break;
        *rank -= counts[bin];
    }
    return bin;
}

static double position(const clift_quantiles *quantiles, size_t index)
{
    return quantiles->fractions[index] * (double)(quantiles->total - 1);
}

bool clift_quantiles_end_round(clift_quantiles *quantiles)
{
    if (quantiles->second_round || !quantiles->total)
        return false;
    for (size_t n = 0; n < quantiles->neighbour_count; n++) {
        order_statistic *near = &quantiles->neighbours[n];
        near->rank = CLIFT_MIN((uint64_t)position(quantiles, n / 2) + n % 2, quantiles->total - 1);
        near->head = find_bin(quantiles->heads, HEADS, HEADS / 2, &near->rank);
        quantiles->wanted[near->head] = true;
    }
    quantiles->second_round = quantiles->bits_seen % TAILS != 0;
    return quantiles->second_round;
}

static double value_of(const clift_quantiles *quantiles, const order_statistic *near)
{
    uint64_t rank = near->rank;
    const uint32_t negative = near->head >= HEADS / 2 ? TAILS : 0;
    const uint32_t tail =
        quantiles->second_round ? find_bin(near->tails, TAILS, negative, &rank) : 0;
    return clift_float_of_bits(near->head << TAIL_BITS | tail);
}

double clift_quantiles_get(const clift_quantiles *quantiles, size_t index)
{
    if (!quantiles->total)
        return NAN;
    const double below = value_of(quantiles, &quantiles->neighbours[2 * index]);
    const double above = value_of(quantiles, &quantiles->neighbours[2 * index + 1]);
    return below + (above - below) * fmod(position(quantiles, index), 1);
}

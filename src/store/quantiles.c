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
} order_statistic;

/* One worker's counts. Those of a finished round are all in the first worker's. */
typedef struct {
    uint64_t total;
    uint32_t bits_seen;
    uint64_t heads[HEADS];
    uint64_t tails[][TAILS]; /* by neighbour */
} tally;

struct clift_quantiles {
    const double *fractions;
    uint64_t total;
    bool second_round;
    bool wanted[HEADS];
    int workers;
    tally **tallies;
    size_t neighbour_count;
    order_statistic neighbours[]; /* below and above each quantile */
};

clift_quantiles *clift_quantiles_create(clift_allocations *memory, const double *fractions,
                                        size_t count, int workers)
{
    clift_quantiles *quantiles =
        clift_allocate(memory, 1, sizeof *quantiles + 2 * count * sizeof(order_statistic));
    if (!quantiles || !(quantiles->tallies = clift_allocate(memory, workers, sizeof(tally *))))
        return NULL;
    quantiles->fractions = fractions;
    quantiles->neighbour_count = 2 * count;
    quantiles->workers = workers;
    for (int worker = 0; worker < workers; worker++)
        if (!(quantiles->tallies[worker] =
                  clift_allocate(memory, 1, sizeof(tally) + 2 * count * sizeof(uint64_t[TAILS]))))
            return NULL;
    return quantiles;
}

void clift_quantiles_add(clift_quantiles *quantiles, int worker, const float *values, size_t count)
{
    tally *own = quantiles->tallies[worker];
    for (size_t i = 0; i < count; i++) {
        const uint32_t bits = clift_float_bits(values[i]), head = bits >> TAIL_BITS;
        if (!quantiles->second_round) {
            own->heads[head]++;
            own->bits_seen |= bits;
        } else if (quantiles->wanted[head]) {
            for (size_t n = 0; n < quantiles->neighbour_count; n++)
                if (quantiles->neighbours[n].head == head)
                    own->tails[n][bits % TAILS]++;
        }
    }
    own->total += count;
}

/* Most counts are zero, and their pages are best left untouched. */
static void add_counts(uint64_t *sums, const uint64_t *counts, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (counts[i])
            sums[i] += counts[i];
}

static const tally *gather(const clift_quantiles *quantiles)
{
    tally *all = quantiles->tallies[0];
    for (int worker = 1; worker < quantiles->workers; worker++) {
        const tally *own = quantiles->tallies[worker];
        all->total += own->total;
        all->bits_seen |= own->bits_seen;
        if (own->total && !quantiles->second_round)
            add_counts(all->heads, own->heads, HEADS);
        for (size_t n = 0; quantiles->second_round && n < quantiles->neighbour_count; n++)
            add_counts(all->tails[n], own->tails[n], TAILS);
    }
    return all;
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
    const tally *all = gather(quantiles);
    if (quantiles->second_round || !(quantiles->total = all->total))
        return false;
    for (size_t n = 0; n < quantiles->neighbour_count; n++) {
        order_statistic *near = &quantiles->neighbours[n];
        near->rank = CLIFT_MIN((uint64_t)position(quantiles, n / 2) + n % 2, quantiles->total - 1);
        near->head = find_bin(all->heads, HEADS, HEADS / 2, &near->rank);
        quantiles->wanted[near->head] = true;
    }
    quantiles->second_round = all->bits_seen % TAILS != 0;
    return quantiles->second_round;
}

static double value_of(const clift_quantiles *quantiles, size_t neighbour)
{
    const order_statistic *near = &quantiles->neighbours[neighbour];
    uint64_t rank = near->rank;
    const uint32_t negative = near->head >= HEADS / 2 ? TAILS : 0;
    const uint32_t tail =
        quantiles->second_round
            ? find_bin(quantiles->tallies[0]->tails[neighbour], TAILS, negative, &rank)
            : 0;
    return clift_float_of_bits(near->head << TAIL_BITS | tail);
}

double clift_quantiles_get(const clift_quantiles *quantiles, size_t index)
{
    if (!quantiles->total)
        return NAN;
    const double below = value_of(quantiles, 2 * index);
    const double above = value_of(quantiles, 2 * index + 1);
    return below + (above - below) * fmod(position(quantiles, index), 1);
}

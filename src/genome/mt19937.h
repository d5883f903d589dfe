/* The Mersenne Twister, as NumPy's legacy RandomState seeds and uses it. */
#ifndef CLIFT_GENOME_MT19937_H
#define CLIFT_GENOME_MT19937_H

#include <stddef.h>
#include <stdint.h>

enum { CLIFT_MT19937_WORDS = 624 };

typedef struct {
    uint32_t state[CLIFT_MT19937_WORDS];
    uint32_t output[CLIFT_MT19937_WORDS]; /* the state, tempered */
    size_t used;                          /* of the output */
} clift_mt19937;

/** RandomState(seed). */
void clift_mt19937_seed(clift_mt19937 *generator, uint32_t seed);
uint32_t clift_mt19937_next(clift_mt19937 *generator);
/** Uniform from 0 to `most`, as randint and permutation draw it. */
uint32_t clift_mt19937_up_to(clift_mt19937 *generator, uint32_t most);
/** items = items[RandomState(seed).permutation(count)], for 1 to 2^32 items of `size` bytes. */
void clift_numpy_permute(uint32_t seed, void *items, size_t count, size_t size);
/** items = items[permutation(count)], for a count below 2^32. */
void clift_mt19937_permute(clift_mt19937 *generator, uint8_t *items, size_t count);

#endif

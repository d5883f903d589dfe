/* DeepSHAP's references: dinucleotide shuffles, equal to those that NumPy-based tools draw. */
#ifndef CLIFT_GENOME_SHUFFLE_H
#define CLIFT_GENOME_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

#include "genome/mt19937.h"

/** Writes `count` shuffles of `bases`; shuffle r starts at references + r * stride. Each call
 *  starts a fresh generator, so the result depends on nothing but the bases and the seed, and a
 *  smaller count gives the first shuffles of a larger one.
 *  @param bases `length` codes, 0 to 4; the unknown base is a fifth symbol.
 *  @param scratch `length` bytes that no other thread is using. */
void clift_shuffle(const uint8_t *bases, size_t length, uint32_t seed, size_t count,
                   uint8_t *references, size_t stride, uint8_t *scratch);

/** One shuffle, with the generator's next numbers, as those tools draw it when they hold the
 *  sequence as text. It overwrites `bases`. */
void clift_shuffle_as_text(uint8_t *bases, size_t length, clift_mt19937 *generator,
                           uint8_t *shuffled, uint8_t *scratch);

#endif

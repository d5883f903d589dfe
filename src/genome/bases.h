/* A base is a uint8 code: 0 to 3 for A, C, G and T in either case, and 4 for any other letter. */
#ifndef CLIFT_GENOME_BASES_H
#define CLIFT_GENOME_BASES_H

#include <stddef.h>
#include <stdint.h>

enum { CLIFT_BASE_UNKNOWN = 4, CLIFT_BASE_CODES = 5 };

/** Encodes text up to the first character that is neither a letter nor a gap (- . *).
 *  @return how many were encoded. */
size_t clift_encode_bases(const char *text, size_t count, uint8_t *bases);

void clift_reverse_complement(uint8_t *bases, size_t count);

/** Writes four cells for each base. An unknown base is all zeros. */
void clift_one_hot(const uint8_t *bases, size_t count, int8_t *cells);

#endif

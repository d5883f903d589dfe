/* IEEE 754 binary16. HDF5's own conversion is slow, and does not round as IEEE and NumPy do. */
#ifndef CLIFT_BASE_HALF_H
#define CLIFT_BASE_HALF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Rounds to the nearest, ties to even. Infinities and NaNs stay what they are.
 *  @return false if a finite value became infinite, as those of magnitude 65520 and above do. */
bool clift_halves_from_floats(const float *values, size_t count, uint16_t *halves);

/** Exact. */
void clift_floats_from_halves(const uint16_t *halves, size_t count, float *values);

#endif

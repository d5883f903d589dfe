#ifndef CLIFT_IMPORT_BFLOAT16_H
#define CLIFT_IMPORT_BFLOAT16_H

#include <stdint.h>
#include <string.h>

/** Exact: a bfloat16 is the upper half of a float32. */
static inline void clift_floats_from_bfloat16(const uint16_t *stored, size_t count, float *values)
{
    for (size_t i = 0; i < count; i++)
        memcpy(&values[i], &(uint32_t){(uint32_t)stored[i] << 16}, sizeof *values);
}

#endif

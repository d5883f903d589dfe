#ifndef CLIFT_BASE_FLOAT_BITS_H
#define CLIFT_BASE_FLOAT_BITS_H

#include <stdint.h>
#include <string.h>

#include "base/util.h"

CLIFT_PORTABLE uint32_t clift_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CLIFT_PORTABLE float clift_float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

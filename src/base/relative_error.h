#ifndef CLIFT_BASE_RELATIVE_ERROR_H
#define CLIFT_BASE_RELATIVE_ERROR_H

#include <stddef.h>

/** In the L2 norm. It is infinite if a value is NaN, so that it passes no tolerance. */
double clift_relative_error(const float *actual, const float *expected, size_t count);

#endif

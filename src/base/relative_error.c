#include "base/relative_error.h"

#include <math.h>

double clift_relative_error(const float *actual, const float *expected, size_t count)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = (double)actual[i] - expected[i];
        difference += gap * gap;
        norm += (double)expected[i] * expected[i];
    }
    const double error = difference == 0 ? 0 : sqrt(difference / norm);
    return isnan(error) ? INFINITY : error;
}

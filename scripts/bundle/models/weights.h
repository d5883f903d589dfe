/* A model's tensors, with seeded random values. */
#ifndef CLIFT_BUNDLE_WEIGHTS_H
#define CLIFT_BUNDLE_WEIGHTS_H

#include "base/allocations.h"
#include "genome/mt19937.h"
#include "store/h5_arrays.h"

enum { MOST_TENSORS = 64 };

typedef struct {
    const char *name;
    clift_h5_shape shape;
    size_t count;
    const float *values; /* row-major */
} tensor;

/** Seed `random`, and start the rest as zeros. A failure is left in `memory`. */
typedef struct {
    tensor tensors[MOST_TENSORS];
    int count;
    clift_mt19937 random;
    clift_allocations memory;
} weight_list;

/** Uniform values, with that mean and standard deviation. */
void add_tensor(weight_list *weights, const char *name, clift_h5_shape shape, double mean,
                double deviation);

#endif

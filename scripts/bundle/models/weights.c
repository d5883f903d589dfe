#include "weights.h"

#include <math.h>

#include "base/util.h"

void add_tensor(weight_list *weights, const char *name, clift_h5_shape shape, double mean,
                double deviation)
{
    size_t count = 1;
    for (size_t axis = 0; axis < CLIFT_COUNT(shape.axes); axis++)
        count *= CLIFT_MAX(shape.axes[axis], 1);
    float *values = clift_allocate(&weights->memory, count, sizeof *values);
    name = clift_allocate_text(&weights->memory, "%s", name);
    if ((weights->memory.failed |= weights->count == MOST_TENSORS))
        return;
    for (size_t i = 0; i < count; i++) {
        const double centred = clift_mt19937_next(&weights->random) * 0x1p-32 - 0.5;
        values[i] = (float)(mean + deviation * sqrt(12) * centred);
    }
    weights->tensors[weights->count++] = (tensor){name, shape, count, values};
}

#include "cuda/split_weights.h"

#include <math.h>
#include <stdlib.h>

#include "base/half.h"

/* `scales` starts as zeros, and `scratch` holds two rows. */
static void split(const float *weights, size_t rows, int filters, float *scales, uint16_t *high,
                  uint16_t *low, float *scratch)
{
    float *scaled = scratch, *rounded = scratch + filters;

    for (size_t row = 0; row < rows; row++)
        for (int f = 0; f < filters; f++)
            scales[f] = CLIFT_MAX(fabsf(weights[row * filters + f]), scales[f]);
    for (int f = 0; f < filters; f++)
        scales[f] = scale_for(scales[f]);
    for (size_t first = 0; first < rows * filters; first += filters) {
        for (int f = 0; f < filters; f++)
            scaled[f] = weights[first + f] * inverse_of_scale(scales[f]);
        clift_halves_from_floats(scaled, filters, high + first);
        clift_floats_from_halves(high + first, filters, rounded);
        for (int f = 0; f < filters; f++)
            scaled[f] -= rounded[f];
        clift_halves_from_floats(scaled, filters, low + first);
    }
}

clift_status clift_upload_split_weights(const clift_gpu *gpu, const clift_node *node,
                                        clift_weight_packer *pack, clift_cuda_step *step,
                                        clift_error *err)
{
    const int taps = clift_cuda_taps(node), filters = node->shape.channels;
    const size_t count = node->weights.count, bytes = step->product.weight_bytes;
    clift_allocations memory = {0};
    uint16_t *high = clift_allocate(&memory, count, sizeof *high);
    uint16_t *low = clift_allocate(&memory, count, sizeof *low);
    float *scales = clift_allocate(&memory, filters, sizeof *scales);
    float *scratch = clift_allocate(&memory, filters, 2 * sizeof *scratch);
    void *packed = clift_allocate(&memory, bytes, 1);
    clift_status status = memory.failed ? clift_out_of_memory(err) : CLIFT_OK;

    if (!status) {
        split(node->weights.data, count / filters, filters, scales, high, low, scratch);
        pack(&(clift_split_weights){high, low, taps, (int)(count / filters / taps), filters}, step,
             packed);
        status = clift_gpu_copy(gpu, (clift_constant){packed, bytes / sizeof(float), CLIFT_FLOAT32},
                                &step->product.weights, err);
    }
    if (!status)
        status = clift_gpu_copy(gpu, (clift_constant){scales, filters, CLIFT_FLOAT32},
                                &step->epilogue.instructions[0].weights, err);
    clift_allocations_release(&memory);
    return status;
}

bool clift_takes_one_product(const clift_cuda_policy *policy, const clift_node *node)
{
    const double weights = (double)node->weights.count, filters = node->shape.channels;
    return clift_cuda_may_round(policy, weights,
                                weights / filters / clift_cuda_taps(node) + filters);
}

/* A convolution's weights, split into FP16 as kernel/tensor_cores.h describes. */
#ifndef CLIFT_CUDA_SPLIT_WEIGHTS_H
#define CLIFT_CUDA_SPLIT_WEIGHTS_H

#include "cuda/lowering.h"

typedef struct {
    const uint16_t *high, *low; /* [tap][channel][filter] */
    int taps, channels, filters;
} clift_split_weights;

/** Fills `packed`, which starts as step->product.weight_bytes of zeros, in a method's order. */
typedef void clift_weight_packer(const clift_split_weights *weights, const clift_cuda_step *step,
                                 void *packed);

/** The packed weights become the product's, and the filters' scales become the weights of the
 *  epilogue's first instruction. */
CLIFT_NODISCARD clift_status clift_upload_split_weights(const clift_gpu *gpu,
                                                        const clift_node *node,
                                                        clift_weight_packer *pack,
                                                        clift_cuda_step *step, clift_error *err);

/** Whether the layer takes one FP16 product, and not three. */
bool clift_takes_one_product(const clift_cuda_policy *policy, const clift_node *node);

#endif

/* The split method, for wide layers. The split kernel writes each pixel as FP16, cuBLAS multiplies
 * it by every tap, and the epilogue adds up each window in float32. */
#include "cuda/split_weights.h"

enum { ALIGNED_HALVES = 8 }; /* tensor cores want rows of whole 16 bytes */

static clift_status plan_split(const clift_cuda_policy *policy, const clift_node *node,
                               clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)rows, (void)err;
    clift_cuda_instruction *op = step->epilogue.instructions;
    const clift_shape in = op->in[0].shape;
    const int terms = clift_takes_one_product(policy, node) ? 1 : CLIFT_CUDA_TERMS;
    const int padded = CLIFT_ROUND_UP(in.channels, ALIGNED_HALVES), depth = terms * padded;
    const int width = clift_cuda_taps(node) * node->shape.channels;

    step->split = (clift_cuda_split){
        op->in[0], clift_cuda_temporary(CLIFT_CUDA_SCRATCH, clift_with_channels(in, depth)),
        clift_cuda_temporary(CLIFT_CUDA_SCALES, clift_with_channels(in, 1)), padded, terms};
    step->split.out.bytes /= sizeof(float) / sizeof(uint16_t);
    step->product = (clift_cuda_product){
        CLIFT_USE_CUBLAS, CLIFT_OPERANDS_FP16, step->split.out,
        clift_cuda_temporary(CLIFT_CUDA_PRODUCT, clift_with_channels(in, width)),
        .weight_bytes = sizeof(uint16_t) * depth * width};
    op->in[0] = step->product.y;
    op->in[1] = step->split.scales;
    return CLIFT_OK;
}

/* [tap][filter][term][channel], to meet a pixel's [low, high, high] with [high, low, high]. */
static void pack(const clift_split_weights *w, const clift_cuda_step *step, void *packed)
{
    const int terms = step->split.terms, padded = step->split.padded_channels;
    uint16_t *to = packed;
    for (int tap = 0; tap < w->taps; tap++)
        for (int f = 0; f < w->filters; f++)
            for (int term = 0; term < terms; term++, to += padded)
                for (int c = 0; c < w->channels; c++)
                    to[c] =
                        (term == 1 ? w->low : w->high)[(tap * w->channels + c) * w->filters + f];
}

static clift_status prepare_split(const clift_node *node, const clift_gpu *gpu,
                                  clift_cuda_step *step, clift_error *err)
{
    return clift_upload_split_weights(gpu, node, pack, step, err);
}

const clift_cuda_lead clift_cuda_split_lead = {plan_split, prepare_split};

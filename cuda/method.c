#include "cuda/method.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/kernel/tensor_cores.h"

enum {
    FEWEST_CHANNELS = 8, /* or filters; with fewer, a tensor core's tiles are mostly padding */
    WIDE_CHANNELS = 96,  /* with fewer, splitting in a pass of its own costs more than it gains */
    MOST_SPLIT_CHANNELS = 1024, /* longer truncating sums would lose float32's accuracy */
    /* Operations for each byte. Below it, a float32 product waits for memory on any recent GPU. */
    LEAST_INTENSITY = 10
};

static const char *const names[CLIFT_CUDA_METHODS] = {"auto", "cublas", "cudnn", "split", "fused"};

const char *clift_cuda_method_name(clift_cuda_method method)
{
    return names[method];
}

clift_status clift_cuda_forced_method(clift_cuda_method *method, clift_error *err)
{
    const char *name = getenv(CLIFT_CUDA_METHOD_VARIABLE);
    for (*method = 0; *method < CLIFT_CUDA_METHODS; ++*method)
        if (!name || !*name || strcmp(name, names[*method]) == 0)
            return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "%s is \"%.40s\", but must be auto, fused, split, cublas or cudnn",
                      CLIFT_CUDA_METHOD_VARIABLE, name);
}

static bool can_take(clift_cuda_method method, clift_cuda_conv conv)
{
    const clift_window window = conv.node->params.window;
    const int channels = conv.in.channels, filters = conv.node->shape.channels;
    const int taps = clift_cuda_taps(conv.node),
              chunks = CLIFT_CEIL_DIV(channels, CLIFT_FUSED_WIDTH);
    const bool in_quads_along_rows = channels % CLIFT_CUDA_LANES == 0 &&
                                     filters % CLIFT_CUDA_LANES == 0 && window.rows.stride == 1 &&
                                     clift_keeps_axis(window.columns);

    if (CLIFT_MIN(channels, filters) < FEWEST_CHANNELS || clift_pixels(conv.in) == 1 ||
        clift_pixels(conv.node->shape) == 1)
        return method == CLIFT_CUDA_CUBLAS;
    if (method == CLIFT_CUDA_FUSED)
        return in_quads_along_rows && taps * chunks <= CLIFT_FUSED_CHUNKS;
    if (method == CLIFT_CUDA_SPLIT) {
        const double widest = CLIFT_MAX((double)taps * filters, 2. * CLIFT_CUDA_TERMS * channels);
        return in_quads_along_rows && channels <= MOST_SPLIT_CHANNELS &&
               widest * clift_pixels(conv.in) <= CLIFT_MAX_CELLS;
    }
    return method != CLIFT_CUDA_NO_METHOD;
}

static clift_cuda_method default_method(clift_cuda_conv conv)
{
    const bool is_sequence = conv.in.columns == 1, has_one_tap = clift_cuda_taps(conv.node) == 1;
    const bool fuses = is_sequence && can_take(CLIFT_CUDA_FUSED, conv);
    const bool splits = is_sequence && can_take(CLIFT_CUDA_SPLIT, conv) &&
                        CLIFT_MIN(conv.in.channels, conv.node->shape.channels) >= WIDE_CHANNELS;

    /* The split method writes out each tap's product, which the fused kernel spares. */
    if (splits && (has_one_tap || !fuses))
        return CLIFT_CUDA_SPLIT;
    if (fuses)
        return CLIFT_CUDA_FUSED;
    /* For dilated layers, cuDNN has only slow float32 engines, and none for TF32 from 16 on. */
    const bool dilated = is_sequence && conv.node->params.window.rows.dilation > 1;
    return !has_one_tap && !dilated && can_take(CLIFT_CUDA_CUDNN, conv) ? CLIFT_CUDA_CUDNN
                                                                        : CLIFT_CUDA_CUBLAS;
}

clift_cuda_method clift_cuda_choose_method(const clift_cuda_policy *policy, clift_cuda_conv conv)
{
    const clift_cuda_method method =
        can_take(policy->forced, conv) ? policy->forced : default_method(conv);
    return policy->unusable[method] ? CLIFT_CUDA_CUBLAS : method;
}

bool clift_cuda_may_round(const clift_cuda_policy *policy, double multiplications, double cells)
{
    return policy->precision == CLIFT_PRECISION_FAST &&
           2 * multiplications >= LEAST_INTENSITY * sizeof(float) * cells;
}

/* The ways to compute a convolution, and which one a layer gets. */
#ifndef CLIFT_CUDA_METHOD_H
#define CLIFT_CUDA_METHOD_H

#include "clift/device.h"
#include "graph/op.h"

#define CLIFT_CUDA_METHOD_VARIABLE "CLIFT_CUDA_METHOD"

typedef enum {
    CLIFT_CUDA_NO_METHOD, /* of a step that has no convolution; or none is forced */
    CLIFT_CUDA_CUBLAS,    /* float32 products: it takes any layer, and checks the others */
    CLIFT_CUDA_CUDNN,
    CLIFT_CUDA_SPLIT, /* FP16 products in cuBLAS; see kernel/tensor_cores.h */
    CLIFT_CUDA_FUSED, /* the same products in kernel/fused.h */
    CLIFT_CUDA_METHODS
} clift_cuda_method;

/** All that the choice of a method depends on, besides the layer. */
typedef struct {
    clift_precision precision;
    clift_cuda_method forced;          /* on every layer that it can take */
    bool unusable[CLIFT_CUDA_METHODS]; /* cuBLAS takes these methods' layers */
} clift_cuda_policy;

/** A convolution node, with its input's shape. */
typedef struct {
    const clift_node *node;
    clift_shape in;
} clift_cuda_conv;

const char *clift_cuda_method_name(clift_cuda_method method);

/** The method that the environment forces, if any. */
CLIFT_NODISCARD clift_status clift_cuda_forced_method(clift_cuda_method *method, clift_error *err);

clift_cuda_method clift_cuda_choose_method(const clift_cuda_policy *policy, clift_cuda_conv conv);

/** Whether a product may round its operands to 11 bits. `fast` allows that only where it would be
 *  faster: where there are many `multiplications` for the `cells` that are read and written. */
bool clift_cuda_may_round(const clift_cuda_policy *policy, double multiplications, double cells);

static inline int clift_cuda_taps(const clift_node *conv)
{
    return conv->params.window.rows.taps * conv->params.window.columns.taps;
}

#endif

/* Activations, a value at a time. Most GPUs outside data centres compute doubles slowly, so only
 * the kinds without a float form use them. The lean kernel has nothing but ReLU. */
#ifndef CLIFT_CUDA_KERNEL_ACTIVATIONS_H
#define CLIFT_CUDA_KERNEL_ACTIVATIONS_H

#include "graph/activation_float.h"

/* Inlined for every lane and every instruction, the other kinds would swell the kernel. */
#define OUT_OF_LINE static __device__ __noinline__

/* NaN survives. */
CLIFT_PORTABLE float relu(float x)
{
    return x <= 0 ? 0 : x;
}

CLIFT_PORTABLE float relu_slope(float x, float r)
{
    return clift_secant(relu(x) - relu(r), x - r, x > 0);
}

OUT_OF_LINE float other_activation(clift_activation f, float x)
{
    return clift_has_float_form(f.kind) ? activate_f32(f, x).value : (float)activate(&f, x).value;
}

OUT_OF_LINE float other_slope(clift_activation f, float x, float r)
{
    return clift_has_float_form(f.kind) ? rescale_slope_f32(f, x, r)
                                        : (float)rescale_slope(&f, x, r);
}

OUT_OF_LINE float other_change(clift_activation f, float x, float change)
{
    return clift_has_float_form(f.kind) ? activation_change_f32(f, x, change)
                                        : (float)activation_change(&f, x, change);
}

CLIFT_PORTABLE float activation_of(const clift_activation *f, bool lean, float x)
{
    return lean || f->kind == CLIFT_RELU ? relu(x) : other_activation(*f, x);
}

CLIFT_PORTABLE float slope_of(const clift_activation *f, bool lean, float x, float r)
{
    return lean || f->kind == CLIFT_RELU ? relu_slope(x, r) : other_slope(*f, x, r);
}

CLIFT_PORTABLE float change_of(const clift_activation *f, bool lean, float x, float change)
{
    return lean || f->kind == CLIFT_RELU ? clift_relu_change(x, change)
                                         : other_change(*f, x, change);
}

#endif

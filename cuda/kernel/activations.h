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
    return clift_secant(relu(x) - relu(r), clift_run_between(x, r), x > 0);
}

/* Roots, reciprocals, squares and cubes, which nearly all powers in networks are. */
CLIFT_PORTABLE bool is_plain_power(clift_activation f)
{
    return f.kind == CLIFT_POWER &&
           (fabsf(f.alpha) == 0.5f || f.alpha == -1 || f.alpha == 2 || f.alpha == 3);
}

CLIFT_PORTABLE float plain_power(float exponent, float x)
{
    if (exponent >= 2)
        return exponent == 2 ? x * x : x * x * x;
    const float base = exponent == -1 ? x : sqrtf(x);
    return exponent > 0 ? base : 1 / base;
}

/* (f(x) - f(r)) / (x - r), with the division carried out so that nothing cancels. */
CLIFT_PORTABLE float plain_power_slope(float exponent, float x, float r)
{
    r = fabsf(x - r) < CLIFT_RESCALE_MIN_DELTA ? x : r;
    if (exponent >= 2)
        return exponent == 2 ? x + r : x * x + x * r + r * r;
    if (exponent == -1)
        return -1 / x / r;
    const float root_x = sqrtf(x), root_r = sqrtf(r), of_root = 1 / (root_x + root_r);
    return exponent > 0 ? of_root : -of_root / root_x / root_r;
}

OUT_OF_LINE float other_activation(clift_activation f, float x)
{
    if (is_plain_power(f))
        return plain_power(f.alpha, x);
    return clift_has_float_form(f.kind) ? activate_f32(f, x).value : (float)activate(&f, x).value;
}

OUT_OF_LINE float other_slope(clift_activation f, float x, float r)
{
    if (is_plain_power(f))
        return clift_zero_at_pole(plain_power_slope(f.alpha, x, r),
                                  fabsf(x - r) < CLIFT_RESCALE_MIN_DELTA);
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

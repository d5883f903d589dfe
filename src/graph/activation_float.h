/* Activations and their rescale slopes in float32, for the kernels of both back ends. They have no
 * branches or library calls, so loops over them vectorise once the kind is a constant.
 * graph/activation_math.h defines what they must give. */
#ifndef CLIFT_GRAPH_ACTIVATION_FLOAT_H
#define CLIFT_GRAPH_ACTIVATION_FLOAT_H

#include <stdbool.h>
#include <stdint.h>

#include "graph/activation_math.h"

#define CLIFT_INLINED CLIFT_PORTABLE __attribute__((always_inline))

/** The kinds that these functions compute. ReLU has simpler code, and the rest are seldom hot. */
#define CLIFT_EACH_FLOAT_ACTIVATION(X) \
    X(CLIFT_SHAPED_RELU)               \
    X(CLIFT_ELU)                       \
    X(CLIFT_SELU)                      \
    X(CLIFT_GELU)                      \
    X(CLIFT_SIGMOID)                   \
    X(CLIFT_HARD_SIGMOID)              \
    X(CLIFT_TANH)                      \
    X(CLIFT_SOFTPLUS)                  \
    X(CLIFT_SOFTSIGN)                  \
    X(CLIFT_SWISH)                     \
    X(CLIFT_MISH)                      \
    X(CLIFT_EXP)                       \
    X(CLIFT_GELU_TANH)                 \
    X(CLIFT_ERF)                       \
    X(CLIFT_CLIP)                      \
    X(CLIFT_STEP)

CLIFT_PORTABLE bool clift_has_float_form(clift_activation_kind kind)
{
#define CLIFT_OR_IS(other) || kind == (other)
    return false CLIFT_EACH_FLOAT_ACTIVATION(CLIFT_OR_IS);
}

typedef struct {
    float value, derivative;
} activated_f32;

CLIFT_INLINED float multiply_add(float a, float b, float c)
{
#if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__CUDA_ARCH__)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* NaN survives. */
CLIFT_INLINED float clamp(float x, float least, float most)
{
    x = least > x ? least : x;
    return most < x ? most : x;
}

/* e^x is power + power * rest, where `power` is a power of two. */
typedef struct {
    float power, rest;
} split_exp;

/* Adding 1.5 * 2^23 rounds to a whole number n, and leaves it in the lowest bits. With float32's
 * bias of 127 too, those are the exponent of 2^n. */
#define ROUNDING_SHIFT (12582912.0f + 127)

CLIFT_INLINED float power_of_two(float shifted)
{
    union {
        float value;
        uint32_t bits;
    } power = {shifted};
    power.bits <<= 23;
    return power.value;
}

/* For x from -88, which gives 0, to 89, which gives infinity. The polynomials in this file are
 * minimax fits. */
CLIFT_INLINED split_exp exp_parts(float x)
{
    const float shifted = multiply_add(x, (float)M_LOG2E, ROUNDING_SHIFT),
                n = shifted - ROUNDING_SHIFT;
    const float r = multiply_add(n, 2.12194440e-4f, multiply_add(n, -0.693359375f, x)); /* ln 2 */
    float p = multiply_add(r, 0.0013882527f, 0.008366522f);
    p = multiply_add(r, p, 0.0416671998f);
    p = multiply_add(r, p, 0.1666654361f);
    p = multiply_add(r, p, 0.4999999815f);
    return (split_exp){power_of_two(shifted), multiply_add(r * r, p, r)};
}

/* Stops at e^-60 and e^60, so that products with it stay clear of the slow subnormal numbers. */
CLIFT_INLINED float bounded_exp(float x)
{
    const split_exp e = exp_parts(clamp(x, -60, 60));
    return multiply_add(e.power, e.rest, e.power);
}

CLIFT_INLINED float bounded_expm1(float x)
{
    const split_exp e = exp_parts(clamp(x, -60, 60));
    return multiply_add(e.power, e.rest, e.power - 1);
}

CLIFT_INLINED activated_f32 sigmoid_f32(float x)
{
    const float e = bounded_exp(-x), y = 1 / (1 + e);
    return (activated_f32){y, e * y * y};
}

/* Swish and GELU's approximation are x / (1 + 2^-(linear x + cubic x^3)). They fill the hidden
 * layers of recent networks, so they get the shortest formulas. */
typedef struct {
    float linear, cubic;
} gate_terms;

CLIFT_INLINED bool is_gated(clift_activation f)
{
    return f.kind == CLIFT_SWISH || f.kind == CLIFT_GELU_TANH;
}

CLIFT_INLINED gate_terms gate_of(clift_activation f)
{
    return f.kind == CLIFT_SWISH ? (gate_terms){(float)M_LOG2E, 0}
                                 : (gate_terms){(float)(CLIFT_GELU_LINEAR * M_LOG2E),
                                                (float)(CLIFT_GELU_CUBIC * M_LOG2E)};
}

CLIFT_INLINED float gate_denominator(gate_terms g, float x)
{
    const float exponent = clamp(x * multiply_add(x * x, -g.cubic, -g.linear), -60, 60);
    const float shifted = exponent + ROUNDING_SHIFT, r = exponent - (shifted - ROUNDING_SHIFT);
    float p = multiply_add(r, 0.0013264735f, 0.0096715175f);
    p = multiply_add(r, p, 0.0555073377f);
    p = multiply_add(r, p, 0.2402224201f);
    p = multiply_add(r, p, 0.6931469776f);
    return multiply_add(power_of_two(shifted), multiply_add(r, p, 1), 1);
}

/* Over a short run, it uses sigmoid(a) - sigmoid(b) = tanh((a - b) / 2) (e^-a + e^-b) sigmoid(a)
 * sigmoid(b), in which nothing cancels. */
CLIFT_INLINED float gated_slope(gate_terms g, float x, float r, float run)
{
    const float at_x = gate_denominator(g, x), at_r = gate_denominator(g, r);
    const float rate = multiply_add(multiply_add(x, x + r, r * r), g.cubic, g.linear);
    const float gap = rate * run, square = gap * gap; /* between the exponents */
    const float tanh_over_gap =
        multiply_add(square, multiply_add(square, 0.0006401583f, -0.013870485f), 0.3465734176f);
    const float near = multiply_add(x * rate * tanh_over_gap, (at_x - 2) + at_r, at_x);
    const bool is_short = square < 0.75f * 0.75f;
    return (is_short ? near : multiply_add(x, at_r, -r * at_x)) /
           (at_x * at_r * (is_short ? 1 : run));
}

/* The normal distribution's mass beyond |x|, where e is exp(-x^2 / 2). */
CLIFT_INLINED float normal_tail(float x, float e)
{
    const float t = 1 / multiply_add(fabsf(x), 0.25f, 1);
    float p = multiply_add(t, 0.0262958533f, -0.1556382156f);
    p = multiply_add(t, p, 0.3020795366f);
    p = multiply_add(t, p, -0.2127516991f);
    p = multiply_add(t, p, 0.2066989681f);
    p = multiply_add(t, p, 0.0307580821f);
    p = multiply_add(t, p, 0.1043220186f);
    p = multiply_add(t, p, 0.0984327707f);
    p = multiply_add(t, p, 0.0998026594f);
    return e * t * p;
}

/* Near 0, where the tail would cancel, it is a Taylor series. */
CLIFT_INLINED activated_f32 erf_f32(float x)
{
    const float square = x * x, e = bounded_exp(-square);
    const float far = 1 - 2 * normal_tail((float)M_SQRT2 * x, e);
    float p = multiply_add(square, 1.0f / 216, -1.0f / 42);
    p = multiply_add(square, p, 0.1f);
    p = multiply_add(square, p, -1.0f / 3);
    const float near = (float)M_2_SQRTPI * x * multiply_add(square, p, 1);
    return (activated_f32){square < 0.125f ? near : x < 0 ? -far : far, (float)M_2_SQRTPI * e};
}

CLIFT_INLINED activated_f32 gelu_f32(float x)
{
    const float e = bounded_exp(-0.5f * x * x), tail = normal_tail(x, e);
    const float cumulative = x < 0 ? tail : 1 - tail;
    const float peak_density = (float)(M_2_SQRTPI * M_SQRT1_2 / 2);
    return (activated_f32){x * cumulative, multiply_add(x * peak_density, e, cumulative)};
}

CLIFT_INLINED activated_f32 elu_f32(float x, float alpha, float scale)
{
    const float value = alpha * bounded_expm1(x), derivative = alpha * bounded_exp(x);
    return (activated_f32){scale * (x >= 0 ? x : value), scale * (x >= 0 ? 1 : derivative)};
}

/* log(1 + e) is 2 atanh(z), where z = e / (2 + e) is at most 1/3. */
CLIFT_INLINED activated_f32 softplus_f32(float x)
{
    const float e = bounded_exp(-fabsf(x)), z = e / (2 + e);
    float p = multiply_add(z * z, 0.2817855795f, 0.2796055938f);
    p = multiply_add(z * z, p, 0.4002491287f);
    p = multiply_add(z * z, p, 0.6666631463f);
    p = multiply_add(z * z, p, 2);
    return (activated_f32){multiply_add(z, p, x > 0 ? x : 0), (x > 0 ? 1 : e) / (1 + e)};
}

/* tanh(softplus(x)) is n / (n + 2), where n = e^x (e^x + 2). */
CLIFT_INLINED activated_f32 mish_f32(float x)
{
    const float e = bounded_exp(x > 20 ? 20 : x), n = e * (e + 2), share = 1 / (n + 2);
    return (activated_f32){x * n * share, n * share + 4 * x * (e * share) * ((e + 1) * share)};
}

/* Straight pieces are cheap enough in double, where their secants do not cancel. */
CLIFT_INLINED bool is_piecewise_linear(clift_activation f)
{
    return f.kind == CLIFT_SHAPED_RELU || f.kind == CLIFT_HARD_SIGMOID || f.kind == CLIFT_CLIP ||
           f.kind == CLIFT_STEP;
}

CLIFT_INLINED activated piecewise_linear(clift_activation f, double x)
{
    return f.kind == CLIFT_SHAPED_RELU ? shaped_relu(&f, x)
           : f.kind == CLIFT_CLIP      ? clipped(&f, x)
           : f.kind == CLIFT_STEP      ? unit_step(x)
                                       : hard_sigmoid(x, f.alpha);
}

/** NaN gives NaN. */
CLIFT_INLINED activated_f32 activate_f32(clift_activation f, float x)
{
    float y;
    switch (f.kind) {
    case CLIFT_SHAPED_RELU:
    case CLIFT_HARD_SIGMOID:
    case CLIFT_CLIP:
    case CLIFT_STEP: {
        const activated exact = piecewise_linear(f, x);
        return (activated_f32){(float)exact.value, (float)exact.derivative};
    }
    case CLIFT_ELU:
        return elu_f32(x, f.alpha, 1);
    case CLIFT_SELU:
        return elu_f32(x, (float)CLIFT_SELU_ALPHA, (float)CLIFT_SELU_SCALE);
    case CLIFT_GELU:
        return gelu_f32(x);
    case CLIFT_ERF:
        return erf_f32(x);
    case CLIFT_SIGMOID:
        return sigmoid_f32(x);
    case CLIFT_TANH:
        y = bounded_expm1(2 * x);
        return (activated_f32){y / (y + 2), 4 * sigmoid_f32(2 * x).derivative};
    case CLIFT_SOFTPLUS:
        return softplus_f32(x);
    case CLIFT_SOFTSIGN:
        y = 1 / (1 + fabsf(x));
        return (activated_f32){x * y, y * y};
    case CLIFT_SWISH:
    case CLIFT_GELU_TANH:
        return (activated_f32){x / gate_denominator(gate_of(f), x),
                               gated_slope(gate_of(f), x, x, 0)};
    case CLIFT_MISH:
        return mish_f32(x);
    case CLIFT_EXP: {
        const split_exp e = exp_parts(clamp(x, -88, 89));
        y = e.power * (1 + e.rest);
        return (activated_f32){y, y};
    }
    default:
        return (activated_f32){NAN, NAN};
    }
}

/* The secant's slope from r to x, which are `run` apart. Over a short run, a difference of values
 * would cancel. The slope is also the mean of the derivative, which two-point Gaussian quadrature
 * then gives to about 1e-6. Either way, the function is evaluated twice. */
CLIFT_INLINED float smooth_slope(clift_activation f, float x, float r, float run)
{
    const bool bends_at_zero =
        f.kind == CLIFT_ELU || f.kind == CLIFT_SELU || f.kind == CLIFT_SOFTSIGN;
    const bool is_short = (fabsf(run) < 0.1f) & !(bends_at_zero & (x * r < 0));
    const float inset = is_short ? 0.21132487f * run : 0; /* (1 - 1 / sqrt(3)) / 2 */
    const activated_f32 a = activate_f32(f, x - inset), b = activate_f32(f, r + inset);
    const float slope = is_short ? (a.derivative + b.derivative) / 2 : (a.value - b.value) / run;
    return bends_at_zero && fabsf(run) < CLIFT_RESCALE_MIN_DELTA ? activate_f32(f, x).derivative
                                                                 : slope;
}

CLIFT_INLINED float secant_f32(clift_activation f, float x, float r, float run)
{
    if (is_gated(f))
        return gated_slope(gate_of(f), x, r, run);
    if (f.kind != CLIFT_SIGMOID && f.kind != CLIFT_TANH)
        return smooth_slope(f, x, r, run);
    /* Values near 1 cancel over any run, so these symmetric curves are read on their lower half. */
    const float stretch = f.kind == CLIFT_TANH ? 2 : 1, by = x + r > 0 ? -stretch : stretch;
    f.kind = CLIFT_SIGMOID;
    return stretch * stretch * smooth_slope(f, by * x, by * r, by * run);
}

/** As rescale_slope. A curve passes nothing back from a mask, whose size would overflow here. */
CLIFT_INLINED float rescale_slope_f32(clift_activation f, float x, float r)
{
    if (!is_piecewise_linear(f))
        return x < -1e30f ? 0 : secant_f32(f, x, r, x - r);
    const activated at_x = piecewise_linear(f, x);
    return clift_secant((float)(at_x.value - piecewise_linear(f, r).value), clift_run_between(x, r),
                        (float)at_x.derivative);
}

/** f(x + change) - f(x), without rounding the change to the precision of x. */
CLIFT_INLINED float activation_change_f32(clift_activation f, float x, float change)
{
    if (!is_piecewise_linear(f))
        return change * secant_f32(f, x + change, x, change);
    return (float)(piecewise_linear(f, (double)x + change).value - piecewise_linear(f, x).value);
}

#endif

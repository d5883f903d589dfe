/* Activation functions and their slopes, in a form that GPU kernels compile too. */
#ifndef CLIFT_GRAPH_ACTIVATION_MATH_H
#define CLIFT_GRAPH_ACTIVATION_MATH_H

#include <math.h>

#include "base/util.h"
#include "graph/activation.h"

typedef struct {
    double value, derivative;
} activated;

CLIFT_PORTABLE double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

CLIFT_PORTABLE double softplus(double x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

CLIFT_PORTABLE activated elu(double x, double alpha, double scale)
{
    if (x >= 0)
        return (activated){scale * x, scale};
    return (activated){scale * alpha * expm1(x), scale * alpha * exp(x)};
}

#define CLIFT_SELU_ALPHA 1.6732632423543772
#define CLIFT_SELU_SCALE 1.0507009873554805

CLIFT_PORTABLE activated shaped_relu(const clift_activation *f, double x)
{
    if (x <= f->threshold)
        return (activated){f->alpha * (x - f->threshold), f->alpha};
    return x >= f->ceiling ? (activated){f->ceiling, 0} : (activated){x, 1};
}

CLIFT_PORTABLE activated hard_sigmoid(double x, double alpha)
{
    const double y = alpha * x + 0.5;
    return y < 0 ? (activated){0, 0} : y > 1 ? (activated){1, 0} : (activated){y, alpha};
}

CLIFT_PORTABLE activated clipped(const clift_activation *f, double x)
{
    return x <= f->threshold ? (activated){f->threshold, 0}
           : x >= f->ceiling ? (activated){f->ceiling, 0}
                             : (activated){x, 1};
}

CLIFT_PORTABLE activated unit_step(double x)
{
    return (activated){x > 0 ? 1 : x <= 0 ? 0 : x, 0};
}

CLIFT_PORTABLE activated gelu(double x)
{
    const double cumulative = erfc(-x * M_SQRT1_2) / 2, density = exp(-x * x / 2) / sqrt(2 * M_PI);
    return (activated){x * cumulative, cumulative + x * density};
}

/* GELU's approximation is x sigmoid(x (LINEAR + CUBIC x^2)), which equals the form with tanh. */
#define CLIFT_GELU_LINEAR 1.5957691216057308 /* sqrt(8 / pi) */
#define CLIFT_GELU_CUBIC (0.044715 * CLIFT_GELU_LINEAR)

CLIFT_PORTABLE activated gelu_tanh(double x)
{
    const double y = sigmoid(x * (CLIFT_GELU_LINEAR + CLIFT_GELU_CUBIC * x * x));
    const double inner_slope = CLIFT_GELU_LINEAR + 3 * CLIFT_GELU_CUBIC * x * x;
    return (activated){x * y, y + x * y * (1 - y) * inner_slope};
}

/** NaN gives NaN. */
CLIFT_PORTABLE activated activate(const clift_activation *f, double x)
{
    double y;
    switch (f->kind) {
    case CLIFT_RELU:
        return x <= 0 ? (activated){0, 0} : (activated){x, 1};
    case CLIFT_SHAPED_RELU:
        return shaped_relu(f, x);
    case CLIFT_ELU:
        return elu(x, f->alpha, 1);
    case CLIFT_SELU:
        return elu(x, CLIFT_SELU_ALPHA, CLIFT_SELU_SCALE);
    case CLIFT_GELU:
        return gelu(x);
    case CLIFT_SIGMOID:
        y = sigmoid(x);
        return (activated){y, y * (1 - y)};
    case CLIFT_HARD_SIGMOID:
        return hard_sigmoid(x, f->alpha);
    case CLIFT_TANH:
        y = tanh(x);
        return (activated){y, 1 - y * y};
    case CLIFT_SOFTPLUS:
        return (activated){softplus(x), sigmoid(x)};
    case CLIFT_SOFTSIGN:
        y = 1 / (1 + fabs(x));
        return (activated){x * y, y * y};
    case CLIFT_SWISH:
        y = sigmoid(x);
        return (activated){x * y, y + x * y * (1 - y)};
    case CLIFT_MISH:
        y = tanh(softplus(x));
        return (activated){x * y, y + x * (1 - y * y) * sigmoid(x)};
    case CLIFT_EXP:
        y = exp(x);
        return (activated){y, y};
    case CLIFT_GELU_TANH:
        return gelu_tanh(x);
    case CLIFT_LOG:
        return (activated){log(x + f->alpha), 1 / (x + f->alpha)};
    case CLIFT_INVERSE_ROOT:
        y = 1 / sqrt(x + f->alpha);
        return (activated){y, -y * y * y / 2};
    case CLIFT_POWER:
        return (activated){pow(x, (double)f->alpha), f->alpha * pow(x, f->alpha - 1.0)};
    case CLIFT_ERF:
        return (activated){erf(x), M_2_SQRTPI * exp(-x * x)};
    case CLIFT_CLIP:
        return clipped(f, x);
    case CLIFT_STEP:
        return unit_step(x);
    case CLIFT_FLOOR:
        return (activated){floor(x), 0};
    case CLIFT_SINE:
        return (activated){sin(x + f->alpha), cos(x + f->alpha)};
    case CLIFT_ACTIVATION_KINDS:
        break;
    }
    return (activated){NAN, NAN};
}

/** The rescale rule: the secant's slope from `reference` to `x`, or f'(x) where they meet.
 *  In double, because a float secant loses most of its digits where its ends are close. */
CLIFT_PORTABLE double rescale_slope(const clift_activation *f, float x, float reference)
{
    const activated at_x = activate(f, x);
    if (fabsf(clift_run_between(x, reference)) < CLIFT_RESCALE_MIN_DELTA)
        return clift_zero_at_pole((float)at_x.derivative, true);
    return (at_x.value - activate(f, reference).value) / ((double)x - reference);
}

CLIFT_PORTABLE double activation_change(const clift_activation *f, double x, double change)
{
    return activate(f, x + change).value - activate(f, x).value;
}

#endif

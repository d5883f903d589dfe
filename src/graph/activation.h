/* Activation functions. graph/activation_math.h computes them. */
#ifndef CLIFT_GRAPH_ACTIVATION_H
#define CLIFT_GRAPH_ACTIVATION_H

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "base/util.h"

typedef enum {
    CLIFT_RELU,
    CLIFT_SHAPED_RELU, /* alpha (x - threshold) up to `threshold`, then x, up to `ceiling` */
    CLIFT_ELU,         /* x above 0, else alpha (e^x - 1) */
    CLIFT_SELU,
    CLIFT_GELU, /* the exact form, with erf */
    CLIFT_SIGMOID,
    CLIFT_HARD_SIGMOID, /* alpha x + 1/2, clipped to [0, 1] */
    CLIFT_TANH,
    CLIFT_SOFTPLUS,
    CLIFT_SOFTSIGN,
    CLIFT_SWISH,
    CLIFT_MISH,
    CLIFT_EXP,
    CLIFT_GELU_TANH,    /* GELU's approximation with tanh */
    CLIFT_LOG,          /* log(x + alpha) */
    CLIFT_INVERSE_ROOT, /* 1 / sqrt(x + alpha) */
    CLIFT_POWER,        /* x to the power alpha */
    CLIFT_ERF,
    CLIFT_CLIP, /* x, kept between `threshold` and `ceiling` */
    CLIFT_STEP, /* 1 above 0, else 0 */
    CLIFT_FLOOR,
    CLIFT_SINE, /* sin(x + alpha) */
    CLIFT_ACTIVATION_KINDS
} clift_activation_kind;

typedef struct {
    clift_activation_kind kind;
    float alpha, threshold, ceiling; /* a ceiling of INFINITY is none */
} clift_activation;

/** Inputs closer than this count as equal, as in SHAP's DeepExplainer. */
#define CLIFT_RESCALE_MIN_DELTA 1e-6f

/** The rescale rule, from the changes of a function's output and input. */
CLIFT_PORTABLE float clift_secant(float rise, float run, float derivative)
{
    return fabsf(run) < CLIFT_RESCALE_MIN_DELTA ? derivative : rise / run;
}

/** x - r, but 0 where both are masked by the same infinity. */
CLIFT_PORTABLE float clift_run_between(float x, float r)
{
    return x == r ? 0 : x - r;
}

/** Inputs that meet contribute nothing, but an infinite derivative would make that NaN. */
CLIFT_PORTABLE float clift_zero_at_pole(float slope, bool inputs_meet)
{
    return inputs_meet && !(fabsf(slope) <= FLT_MAX) ? 0 : slope;
}

/** relu(x + change) - relu(x), without rounding the change to the precision of x. */
CLIFT_PORTABLE float clift_relu_change(float x, float change)
{
    const float above = x > 0 ? x : 0, moved = change + (x - above);
    return moved < 0 - above ? 0 - above : moved;
}

#endif

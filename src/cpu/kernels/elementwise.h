/* Elementwise kernels, whose loops the compiler vectorises by itself. */
#ifndef CLIFT_CPU_KERNELS_ELEMENTWISE_H
#define CLIFT_CPU_KERNELS_ELEMENTWISE_H

#include <string.h>

#include "cpu/isa.h"
#include "graph/activation_float.h"

/* The rows of an elementwise call are contiguous, so they are plain arrays. */
typedef struct {
    const float *a, *b;
    float *y;
    int count;
} arrays;

static inline __attribute__((always_inline)) arrays arrays_of(const clift_call *call)
{
    const int row = call->rows.begin;
    return (arrays){
        clift_row_data(call->in[0], row), clift_row_data(call->in[call->node->op->arity - 1], row),
        clift_row_data(call->out, row), (call->rows.end - row) * clift_row_cells(call->out.shape)};
}

static void add(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++)
        v.y[i] = v.a[i] + v.b[i];
}

static void multiply(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++)
        v.y[i] = v.a[i] * v.b[i];
}

static void divide(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++)
        v.y[i] = v.a[i] / v.b[i];
}

static void select_cells(const clift_call *call)
{
    const arrays v = arrays_of(call);
    const float *chosen = clift_row_data(call->in[1], call->rows.begin);
    for (int i = 0; i < v.count; i++) {
        const float a = chosen[i], b = v.b[i];
        v.y[i] = v.a[i] != 0 ? a : b;
    }
}

static void accumulate(const clift_call *call)
{
    const arrays v = arrays_of(call);
    if (call->first_reference)
        memset(v.y, 0, v.count * sizeof *v.y);
    for (int i = 0; i < v.count; i++)
        v.y[i] += v.a[i];
}

static void affine(const clift_call *call)
{
    const arrays v = arrays_of(call);
    const int channels = call->out.shape.channels;
    const float *scale = call->node->weights.data, *shift = call->node->bias.data;
    for (int i = 0; i < v.count; i += channels)
        for (int c = 0; c < channels; c++)
            v.y[i + c] = v.a[i + c] * scale[c] + (shift ? shift[c] : 0);
}

/* Written so that NaN survives. */
static inline float rectify(float x)
{
    return x < 0 ? 0 : x;
}

static void relu(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++)
        v.y[i] = rectify(v.a[i]);
}

static void relu_slopes(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++) {
        const float x = v.a[i], r = v.b[i];
        v.y[i] =
            clift_secant(rectify(x) - rectify(r), clift_run_between(x, r), x > 0 ? 1.0f : 0.0f);
    }
}

static void relu_change(const clift_call *call)
{
    const arrays v = arrays_of(call);
    for (int i = 0; i < v.count; i++)
        v.y[i] = clift_relu_change(v.a[i], v.b[i]);
}

/* Squares, cubes and reciprocals, whose secants have forms in which nothing cancels. */
static void power(const clift_call *call)
{
    const arrays v = arrays_of(call);
    const float alpha = call->node->params.activation.alpha;
    for (int i = 0; i < v.count; i++)
        v.y[i] = alpha < 0 ? 1 / v.a[i] : v.a[i] * v.a[i] * (alpha == 2 ? 1 : v.a[i]);
}

static void power_slopes(const clift_call *call)
{
    const arrays v = arrays_of(call);
    const float alpha = call->node->params.activation.alpha;
    for (int i = 0; i < v.count; i++) {
        const float x = v.a[i], r = fabsf(x - v.b[i]) < CLIFT_RESCALE_MIN_DELTA ? x : v.b[i];
        v.y[i] = alpha < 0    ? clift_zero_at_pole(-1 / (x * r), x == r)
                 : alpha == 2 ? x + r
                              : x * (x + r) + r * r;
    }
}

CLIFT_INLINED void activation_loop(const clift_op *op, clift_activation f, arrays v,
                                   const clift_activation_kind kind)
{
    f.kind = kind;
    if (op == &clift_op_activation)
        for (int i = 0; i < v.count; i++)
            v.y[i] = activate_f32(f, v.a[i]).value;
    else if (op == &clift_op_slopes)
        for (int i = 0; i < v.count; i++)
            v.y[i] = rescale_slope_f32(f, v.a[i], v.b[i]);
    else
        for (int i = 0; i < v.count; i++)
            v.y[i] = activation_change_f32(f, v.a[i], v.b[i]);
}

/* An activation, its slopes or its change. Each kind with a float form gets loops of its own. */
static void activate_arrays(const clift_op *op, clift_activation f, arrays v)
{
#define LOOP_FOR(kind)                   \
    case kind:                           \
        activation_loop(op, f, v, kind); \
        break;
    switch (f.kind) {
        CLIFT_EACH_FLOAT_ACTIVATION(LOOP_FOR)
    default:
        for (int i = 0; i < v.count; i++)
            v.y[i] = (float)(op == &clift_op_activation ? activate(&f, v.a[i]).value
                             : op == &clift_op_slopes   ? rescale_slope(&f, v.a[i], v.b[i])
                                                        : activation_change(&f, v.a[i], v.b[i]));
    }
}

static void activation(const clift_call *call)
{
    activate_arrays(call->node->op, call->node->params.activation, arrays_of(call));
}

#endif

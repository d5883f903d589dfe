/* Residual, ReLU and rescale in one pass; see clift_epilogue. */
#ifndef CLIFT_CPU_KERNELS_EPILOGUE_H
#define CLIFT_CPU_KERNELS_EPILOGUE_H

#include "cpu/kernels/simd.h"

enum { AHEAD = 512, BLOCK_VECTORS = 4 * CLIFT_LINE_FLOATS / LANES };

/* Vector `i` of a block. The prefetch of the cells AHEAD overlaps the next tile's arithmetic. */
INLINE void fetch_line(const float *block, const int i)
{
    if (i * LANES % CLIFT_LINE_FLOATS == 0)
        __builtin_prefetch(block + i * LANES + AHEAD, 0, 2);
}

INLINE vec stream_in(const float *block, const int i, int count)
{
    fetch_line(block, i);
    return vec_load_some(block + i * LANES, count);
}

INLINE void stream_out(float *block, const int i, vec v, int count)
{
    fetch_line(block, i);
    vec_store_some(block + i * LANES, v, count);
}

INLINE vec vec_relu(vec v)
{
    return vec_at_least(v, vec_splat(0));
}

INLINE vec vec_relu_slopes(vec x, vec r)
{
    const vec zero = vec_splat(0), derivative = vec_if_less(zero, x, vec_splat(1), zero);
    /* Two equal infinities differ by NaN, and take the derivative too. */
    return vec_if_less(vec_splat(CLIFT_RESCALE_MIN_DELTA), vec_abs(x - r),
                       (vec_relu(x) - vec_relu(r)) / (x - r), derivative);
}

/* As clift_relu_change. */
INLINE vec vec_relu_change(vec x, vec change)
{
    const vec above = vec_relu(x), least = vec_splat(0) - above, moved = change + (x - above);
    return vec_at_least(moved, least);
}

#define EACH_VECTOR UNROLLED for (int i = 0; i < vectors; i++)

/* Some vectors of `count` cells each. A larger block shares the cost of the branches. */
INLINE void finish_cells(const clift_epilogue *e, ptrdiff_t at, ptrdiff_t gate_at,
                         const int vectors, int count)
{
    vec v[BLOCK_VECTORS];
    EACH_VECTOR v[i] = vec_load_some(e->values + at + i * LANES, count);
    if (e->gate)
        EACH_VECTOR v[i] *= stream_in(e->gate + gate_at, i, count);
    if (e->addend)
        EACH_VECTOR v[i] += stream_in(e->addend + at, i, count);
    if (e->sums)
        EACH_VECTOR stream_out(e->sums + at, i, v[i], count);
    if (e->slopes)
        EACH_VECTOR stream_out(e->slopes + at, i,
                               vec_relu_slopes(stream_in(e->sample + at, i, count), v[i]), count);
    if (e->base)
        EACH_VECTOR v[i] = vec_relu_change(stream_in(e->base + at, i, count), v[i]);
    else if (e->relu)
        EACH_VECTOR v[i] = vec_relu(v[i]);
    if (e->late_gate)
        EACH_VECTOR v[i] *= stream_in(e->late_gate + gate_at, i, count);
    if (e->late_addend)
        EACH_VECTOR v[i] += stream_in(e->late_addend + at, i, count);
    if (e->out)
        EACH_VECTOR stream_out(e->out + at, i, v[i], count);
}

static void epilogue(const clift_epilogue *given)
{
    const clift_epilogue e = *given; /* a copy, which no store can change */
    clift_shape shape = e.shape;
    if (shape.targets == 1 || (!e.gate && !e.late_gate))
        shape = (clift_shape){1, 1, 1, clift_cells(shape)};

    ptrdiff_t at = 0;
    for (int position = 0; position < shape.rows * shape.columns; position++)
        for (int target = 0; target < shape.targets; target++, at += shape.channels) {
            const ptrdiff_t gate_at = (ptrdiff_t)position * shape.channels;
            int c = 0;
            for (; c + BLOCK_VECTORS * LANES <= shape.channels; c += BLOCK_VECTORS * LANES)
                finish_cells(&e, at + c, gate_at + c, BLOCK_VECTORS, LANES);
            for (; c < shape.channels; c += LANES)
                finish_cells(&e, at + c, gate_at + c, 1, shape.channels - c);
        }
}

#endif

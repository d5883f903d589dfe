/* Operations on ONNX's tensors, from which its ops are composed. They broadcast as ONNX does. A
 * result has the type of the first operand. */
#ifndef CLIFT_IMPORT_ONNX_ALGEBRA_H
#define CLIFT_IMPORT_ONNX_ALGEBRA_H

#include "import/onnx/node.h"

/* ops/elementwise.c. Of constants, these give constants. */
onnx_tensor onnx_add(onnx_builder *b, onnx_tensor x, onnx_tensor y);
onnx_tensor onnx_subtract(onnx_builder *b, onnx_tensor x, onnx_tensor y);
onnx_tensor onnx_multiply(onnx_builder *b, onnx_tensor x, onnx_tensor y);
/** It is exact if onnx_is_compared says that it must be. */
onnx_tensor onnx_divide(onnx_builder *b, onnx_tensor x, onnx_tensor y);
onnx_tensor onnx_scale(onnx_builder *b, onnx_tensor x, double factor);
onnx_tensor onnx_activate(onnx_builder *b, onnx_tensor x, clift_activation f);
onnx_tensor onnx_absolute(onnx_builder *b, onnx_tensor x);
/** 1 above 0, and 0 elsewhere. */
onnx_tensor onnx_step(onnx_builder *b, onnx_tensor x);
/** Rounds towards zero. */
onnx_tensor onnx_truncate(onnx_builder *b, onnx_tensor x);
onnx_tensor onnx_power(onnx_builder *b, onnx_tensor x, float exponent);
/** It has the type of x. */
onnx_tensor onnx_select(onnx_builder *b, onnx_tensor condition, onnx_tensor x, onnx_tensor y);
/** 1 where x is NaN, and 0 elsewhere. */
onnx_tensor onnx_find_nans(onnx_builder *b, onnx_tensor x);

/* ops/joining.c */
onnx_tensor onnx_concatenate(onnx_builder *b, const onnx_tensor *parts, int count, int axis);
/** With zeros. */
onnx_tensor onnx_pad(onnx_builder *b, onnx_tensor x, int axis, int64_t before, int64_t after);

/* ops/stacking.c. A first axis may hold several batches, as when a model stacks both strands.
 * `place` is where the samples lie in it, as onnx_sample_place gives it. */
enum { ONNX_MAX_STACKED = 64 };
int onnx_stacked_count(onnx_builder *b, const onnx_tensor *x, int64_t place);
onnx_tensor onnx_unstack(onnx_builder *b, onnx_tensor x, int64_t place, int number);
onnx_tensor onnx_stack(onnx_builder *b, const onnx_tensor *batches, int count, int64_t place);

/* ops/take.c and ops/indexing.c */
/** A negative index counts from the end. */
int64_t onnx_index(onnx_builder *b, int64_t index, int64_t size);
/** As Gather. */
onnx_tensor onnx_take(onnx_builder *b, onnx_tensor x, int axis, onnx_tensor indices);
/** As clift_build_resample. */
onnx_tensor onnx_resample(onnx_builder *b, onnx_tensor x, int axis, int64_t size,
                          const clift_resampling_term *terms, size_t count);
/** A mask of `rows` x `columns` that is true on and below the diagonal, moved right by `shift`. */
onnx_tensor onnx_lower_triangle(onnx_builder *b, int64_t rows, int64_t columns, int64_t shift);

/* ops/products.c */
/** As MatMul. */
onnx_tensor onnx_matmul(onnx_builder *b, onnx_tensor x, onnx_tensor y);
/** Exchanges the last two axes. */
onnx_tensor onnx_transpose(onnx_builder *b, onnx_tensor x);

/* ops/reducing.c and ops/normalising.c. `axes` has a bit for each. */
/** The axes stay, with a size of 1. */
onnx_tensor onnx_sum(onnx_builder *b, onnx_tensor x, unsigned axes, double factor);
onnx_tensor onnx_softmax(onnx_builder *b, onnx_tensor x, unsigned axes, bool logarithm);
onnx_tensor onnx_normalise(onnx_builder *b, onnx_tensor x, unsigned axes, float epsilon,
                           bool keeps_mean);

/** The bits of the axes from `first` to the last. */
static inline unsigned onnx_axes_from(const onnx_tensor *x, int first)
{
    return ((1U << x->dims.rank) - 1) >> first << first;
}

#endif

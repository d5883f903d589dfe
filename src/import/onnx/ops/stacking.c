/* Batches that are stacked along a first axis, for ops that must take them one at a time. */
#include "import/onnx/algebra.h"

int onnx_stacked_count(onnx_builder *b, const onnx_tensor *x, int64_t place)
{
    const int64_t count = x->dims.sizes[0] / (place ? b->batch : 1);
    onnx_require(b, count >= 1 && count <= ONNX_MAX_STACKED,
                 "it has %lld inputs for each sample, and at most %d are supported",
                 (long long)count, ONNX_MAX_STACKED);
    return (int)count;
}

onnx_tensor onnx_unstack(onnx_builder *b, onnx_tensor x, int64_t place, int number)
{
    const int64_t batch = place ? b->batch : 1, outer = CLIFT_MAX(place, 1),
                  inner = onnx_stacked_count(b, &x, place) / outer;
    onnx_tensor y =
        onnx_reshape(b, x, onnx_splice_dims(b, &x.dims, 0, 1, ONNX_DIMS(outer, batch, inner)));
    y = onnx_slice(b, onnx_slice(b, y, 0, number / inner, 1, 1), 2, number % inner, 1, 1);
    return onnx_reshape(b, y, onnx_splice_dims(b, &x.dims, 0, 1, ONNX_DIMS(batch)));
}

onnx_tensor onnx_stack(onnx_builder *b, const onnx_tensor *batches, int count, int64_t place)
{
    const int64_t batch = batches->dims.sizes[0], outer = CLIFT_MAX(place, 1);
    const onnx_tensor all = onnx_concatenate(b, batches, count, 0);
    const onnx_tensor apart = onnx_reshape(
        b, all, onnx_splice_dims(b, &all.dims, 0, 1, ONNX_DIMS(outer, count / outer, batch)));
    return onnx_reshape(b, onnx_move_axis(b, apart, 2, 1), all.dims);
}

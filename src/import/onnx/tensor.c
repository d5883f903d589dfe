#include "import/onnx/tensor.h"

#include <string.h>

#include "import/bounds.h"
#include "import/onnx/constant.h"
#include "import/onnx/layout.h"

int64_t onnx_product(const onnx_dims *dims, int begin, int end)
{
    int64_t product = 1;
    for (int axis = begin; axis < end; axis++)
        product *= dims->sizes[axis];
    return product;
}

/* An empty axis counts as one, so that no product of some of the sizes overflows. */
void onnx_check_dims(onnx_builder *b, const onnx_dims *dims)
{
    double size = 1;
    for (int axis = 0; axis < dims->rank; axis++) {
        onnx_require(b, dims->sizes[axis] >= 0, "the shape %s has a negative size",
                     onnx_dims_text(dims).text);
        size *= (double)CLIFT_MAX(dims->sizes[axis], 1);
    }
    onnx_require(b, size <= (double)CLIFT_MAX_CELLS * CLIFT_MAX_ONNX_BATCH,
                 "the shape %s is too large", onnx_dims_text(dims).text);
}

static void check_rank(onnx_builder *b, int count)
{
    onnx_require(b, count < ONNX_MAX_RANK, "it needs over %d axes", ONNX_MAX_RANK);
}

void onnx_append_dim(onnx_builder *b, onnx_dims *dims, int64_t size)
{
    check_rank(b, dims->rank);
    dims->sizes[dims->rank++] = size;
}

onnx_dims onnx_splice_dims(onnx_builder *b, const onnx_dims *dims, int begin, int end,
                           onnx_dims middle)
{
    onnx_dims spliced = *dims;
    spliced.rank = begin;
    for (int axis = 0; axis < middle.rank; axis++)
        onnx_append_dim(b, &spliced, middle.sizes[axis]);
    for (int axis = end; axis < dims->rank; axis++)
        onnx_append_dim(b, &spliced, dims->sizes[axis]);
    return spliced;
}

clift_name_buffer onnx_dims_text(const onnx_dims *dims)
{
    clift_name_buffer list = {""};
    for (int axis = 0; axis < dims->rank; axis++)
        list = clift_named("%s%s%lld", list.text, axis ? ", " : "", (long long)dims->sizes[axis]);
    return clift_named("(%s)", list.text);
}

int onnx_axis(onnx_builder *b, int64_t axis, int rank)
{
    onnx_require(b, axis >= -rank && axis < rank, "a tensor of %d axes has no axis %lld", rank,
                 (long long)axis);
    return (int)(axis < 0 ? axis + rank : axis);
}

onnx_dims onnx_common_dims(onnx_builder *b, onnx_dims first, onnx_dims second)
{
    onnx_dims common = first.rank >= second.rank ? first : second;
    const onnx_dims *shorter = first.rank >= second.rank ? &second : &first;
    for (int axis = 0; axis < shorter->rank; axis++) {
        int64_t *size = &common.sizes[common.rank - shorter->rank + axis];
        *size = *size == 1 ? shorter->sizes[axis] : *size;
        onnx_require(b, shorter->sizes[axis] == 1 || shorter->sizes[axis] == *size,
                     "the shapes %s and %s do not match", onnx_dims_text(&first).text,
                     onnx_dims_text(&second).text);
    }
    onnx_check_dims(b, &common);
    return common;
}

/* Adds an innermost loop, as part of the one before it if it can. */
static void append_loop(onnx_builder *b, onnx_tensor *x, onnx_loop loop)
{
    const onnx_loop *outer = x->loop_count ? &x->loops[x->loop_count - 1] : NULL;
    if (loop.extent == 1)
        return;
    if (outer && loop.stride != ONNX_SAMPLES && outer->stride == loop.stride * loop.extent)
        loop.extent *= x->loops[--x->loop_count].extent;
    check_rank(b, x->loop_count);
    x->loops[x->loop_count++] = loop;
}

static void append_axes(onnx_builder *b, onnx_tensor *x, const onnx_by_axis *from, int begin,
                        int end)
{
    for (int loop = from->first[begin]; loop < from->first[end]; loop++)
        append_loop(b, x, from->tensor.loops[loop]);
}

/* The same cells, with new dims, and no loops yet. */
static onnx_tensor without_loops(onnx_builder *b, onnx_tensor x, onnx_dims dims)
{
    onnx_check_dims(b, &dims);
    x.dims = dims;
    x.loop_count = 0;
    return x;
}

onnx_tensor onnx_row_major(onnx_builder *b, onnx_type type, onnx_dims dims, int64_t sample_place)
{
    onnx_tensor x = without_loops(b, (onnx_tensor){.type = type, .value = CLIFT_NO_VALUE}, dims);
    int64_t inner = onnx_size(&x);
    if (sample_place) {
        if (inner % (sample_place * b->batch))
            onnx_refuse_mixing(b);
        inner /= sample_place * b->batch;
        append_loop(b, &x, (onnx_loop){sample_place, inner});
        append_loop(b, &x, (onnx_loop){b->batch, ONNX_SAMPLES});
    }
    append_loop(b, &x, (onnx_loop){inner, 1});
    return x;
}

int64_t onnx_sample_place(const onnx_tensor *x)
{
    int64_t place = 1;
    for (const onnx_loop *loop = x->loops; loop < x->loops + x->loop_count; place *= loop++->extent)
        if (loop->stride == ONNX_SAMPLES)
            return place;
    return 0;
}

bool onnx_samples_lead(const onnx_builder *b, const onnx_tensor *x, int axes)
{
    const int64_t place = onnx_sample_place(x);
    return !place || onnx_product(&x->dims, 0, axes) % (place * b->batch) == 0;
}

void onnx_refuse_mixing(onnx_builder *b)
{
    onnx_refuse(b, "it does not treat the samples of a batch alike and apart; the first axis of "
                   "every input must be the samples");
}

static bool try_to_split(const onnx_tensor *x, onnx_by_axis *out)
{
    onnx_loop rest = {1, 0};
    int taken = 0, count = 0;

    out->tensor = *x;
    for (int axis = 0; axis < x->dims.rank; axis++) {
        out->first[axis] = count;
        for (int64_t wanted = onnx_size(x) ? x->dims.sizes[axis] : 1; wanted > 1;) {
            rest = rest.extent > 1 ? rest : x->loops[taken++];
            const int64_t part = CLIFT_MIN(wanted, rest.extent);
            if (wanted % part || rest.extent % part || count == ONNX_MAX_RANK ||
                (rest.stride == ONNX_SAMPLES && part < rest.extent))
                return false;
            wanted /= part;
            rest.extent /= part;
            out->tensor.loops[count++] = (onnx_loop){part, rest.stride * rest.extent};
        }
    }
    out->tensor.loop_count = out->first[x->dims.rank] = count;
    return true;
}

onnx_by_axis onnx_split_loops(onnx_builder *b, onnx_tensor x)
{
    onnx_by_axis split;
    if (try_to_split(&x, &split))
        return split;
    x = onnx_copy(b, x);
    if (!try_to_split(&x, &split))
        onnx_refuse_mixing(b);
    return split;
}

onnx_tensor onnx_reshape(onnx_builder *b, onnx_tensor x, onnx_dims dims)
{
    onnx_check_dims(b, &dims);
    onnx_require(b, onnx_product(&dims, 0, dims.rank) == onnx_size(&x),
                 "the shape %s cannot become %s", onnx_dims_text(&x.dims).text,
                 onnx_dims_text(&dims).text);
    x.dims = dims;
    return x;
}

onnx_tensor onnx_permute(onnx_builder *b, onnx_tensor x, const int *order)
{
    const onnx_by_axis from = onnx_split_loops(b, x);
    onnx_tensor y = without_loops(b, from.tensor, x.dims);
    for (int axis = 0; axis < x.dims.rank; axis++) {
        y.dims.sizes[axis] = x.dims.sizes[order[axis]];
        append_axes(b, &y, &from, order[axis], order[axis] + 1);
    }
    return y;
}

onnx_tensor onnx_move_axis(onnx_builder *b, onnx_tensor x, int from, int to)
{
    int order[ONNX_MAX_RANK] = {0};
    for (int axis = 0, next = 0; axis < x.dims.rank; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return onnx_permute(b, x, order);
}

onnx_tensor onnx_broadcast(onnx_builder *b, onnx_tensor x, onnx_dims dims)
{
    const int added = dims.rank - x.dims.rank;
    const onnx_dims common = onnx_common_dims(b, x.dims, dims);
    onnx_require(b, added >= 0 && !memcmp(common.sizes, dims.sizes, dims.rank * sizeof *dims.sizes),
                 "the shape %s cannot be repeated to %s", onnx_dims_text(&x.dims).text,
                 onnx_dims_text(&dims).text);
    if (onnx_product(&dims, 0, dims.rank) == 0)
        return onnx_filled(b, x.type, dims, 0);
    if (onnx_product(&dims, 0, dims.rank) == onnx_size(&x))
        return onnx_reshape(b, x, dims);

    const onnx_by_axis from = onnx_split_loops(b, x);
    onnx_tensor y = without_loops(b, from.tensor, dims);
    for (int axis = 0; axis < dims.rank; axis++)
        if (axis < added || x.dims.sizes[axis - added] == 1)
            append_loop(b, &y, (onnx_loop){dims.sizes[axis], 0});
        else
            append_axes(b, &y, &from, axis - added, axis - added + 1);
    return y;
}

onnx_tensor onnx_restride(onnx_builder *b, onnx_tensor x, int axis, int64_t start, onnx_dims dims,
                          const int64_t *steps)
{
    const onnx_dims all = onnx_splice_dims(b, &x.dims, axis, axis + 1, dims);
    onnx_check_dims(b, &all);
    if (onnx_product(&all, 0, all.rank) == 0)
        return onnx_filled(b, x.type, all, 0);
    onnx_by_axis from = onnx_split_loops(b, x);
    if (from.first[axis + 1] - from.first[axis] > 1)
        from = onnx_split_loops(b, onnx_copy(b, x));
    const int loops = from.first[axis + 1] - from.first[axis];
    const int64_t stride = loops ? from.tensor.loops[from.first[axis]].stride : 0;
    if (loops > 1 || stride == ONNX_SAMPLES)
        onnx_refuse_mixing(b);

    onnx_tensor y = without_loops(b, from.tensor, all);
    y.offset += start * stride;
    append_axes(b, &y, &from, 0, axis);
    for (int i = 0; i < dims.rank; i++)
        append_loop(b, &y, (onnx_loop){dims.sizes[i], dims.sizes[i] > 1 ? steps[i] * stride : 0});
    append_axes(b, &y, &from, axis + 1, x.dims.rank);
    return y;
}

/* Whole turns of an axis's outer loop, or one turn of its inner loop, are sliced without a copy,
 * even if the samples lie in the axis too. */
onnx_tensor onnx_slice(onnx_builder *b, onnx_tensor x, int axis, int64_t start, int64_t count,
                       int64_t step)
{
    const int64_t size = x.dims.sizes[axis];
    if (count == size && step == 1)
        return x;
    const onnx_by_axis from = onnx_split_loops(b, x);
    const bool is_nested = from.first[axis + 1] - from.first[axis] > 1;
    const onnx_dims dims = onnx_splice_dims(b, &x.dims, axis, axis + 1, ONNX_DIMS(count));
    if (is_nested && step > 1 && size % step == 0 && count == size / step) {
        x = onnx_reshape(b, from.tensor,
                         onnx_splice_dims(b, &x.dims, axis, axis + 1, ONNX_DIMS(count, step)));
        return onnx_reshape(b, onnx_slice(b, x, axis + 1, start, 1, 1), dims);
    }
    const int64_t inner = is_nested ? size / from.tensor.loops[from.first[axis]].extent : 1;
    if (step != 1 || start % inner || count % inner || inner == 1)
        return onnx_restride(b, from.tensor, axis, start, ONNX_DIMS(count), &step);

    const onnx_tensor turns =
        onnx_reshape(b, from.tensor,
                     onnx_splice_dims(b, &x.dims, axis, axis + 1, ONNX_DIMS(size / inner, inner)));
    return onnx_reshape(
        b, onnx_restride(b, turns, axis, start / inner, ONNX_DIMS(count / inner), &step), dims);
}

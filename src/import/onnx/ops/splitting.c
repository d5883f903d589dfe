/* Cutting a tensor into parts, which are several outputs or one sequence. */
#include "import/bounds.h"
#include "import/onnx/algebra.h"
#include "import/onnx/symbols.h"

static int split_axis(onnx_builder *b)
{
    return onnx_axis(b, onnx_integer(b, "axis", 0), onnx_input(b, 0).dims.rank);
}

/* @param sizes empty for parts of `each` cells, of which the last may have fewer. */
static onnx_tensor *cut(onnx_builder *b, int64_t count, onnx_list sizes, int64_t each)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int axis = split_axis(b);
    int64_t start = 0;

    onnx_require(b, count >= 1 && count <= CLIFT_MAX_ONNX_OPERANDS, "it must have 1 to %d parts",
                 CLIFT_MAX_ONNX_OPERANDS);
    onnx_tensor *parts = onnx_allocate(b, count, sizeof *parts);
    for (int part = 0; part < count; part++) {
        const int64_t left = x.dims.sizes[axis] - start,
                      size = sizes.count ? sizes.values[part] : CLIFT_MIN(each, left);
        onnx_require(b, size >= 0 && size <= left && (part < count - 1 || size == left),
                     "its parts do not add up to %lld", (long long)x.dims.sizes[axis]);
        parts[part] = onnx_slice(b, x, axis, start, size, 1);
        start += size;
    }
    return parts;
}

static onnx_tensor split(onnx_builder *b)
{
    const int count = (int)b->node->n_outputs;
    const onnx_list sizes = onnx_list_operand(b, 1, "split");
    onnx_require(b, (sizes.count ? sizes.count : onnx_integer(b, "num_outputs", count)) == count,
                 "it needs an output for each part");
    const onnx_tensor *parts =
        cut(b, count, sizes, CLIFT_CEIL_DIV(onnx_input(b, 0).dims.sizes[split_axis(b)], count));
    for (int part = 1; part < count; part++)
        onnx_set_output(b, part, parts[part]);
    return *parts;
}

static onnx_tensor split_to_sequence(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int axis = split_axis(b);
    const onnx_list given = onnx_list_operand(b, 1, "split");
    const bool is_list = given.count && onnx_input(b, 1).dims.rank;
    const int64_t each = given.count && !is_list ? CLIFT_MAX(given.values[0], 1) : 1;
    const int64_t count = is_list ? given.count : CLIFT_CEIL_DIV(x.dims.sizes[axis], each);
    onnx_tensor *parts = cut(b, count, is_list ? given : (onnx_list){0}, each);

    for (int part = 0; !given.count && !onnx_integer(b, "keepdims", 1) && part < count; part++)
        parts[part] = onnx_reshape(b, parts[part],
                                   onnx_splice_dims(b, &x.dims, axis, axis + 1, (onnx_dims){0}));
    if (onnx_wants_output(b, 0)) {
        b->outputs[0]->parts = parts;
        b->outputs[0]->part_count = (int)count;
    }
    return x;
}

static onnx_tensor sequence_at(onnx_builder *b)
{
    const onnx_list position = onnx_list_input(b, 1, "position");
    const onnx_symbol *sequence = b->inputs[0];
    onnx_require(b, sequence && sequence->parts && position.count == 1,
                 "it needs a sequence and one position");
    return sequence->parts[onnx_index(b, *position.values, sequence->part_count)];
}

const onnx_op onnx_splitting_ops[] = {
    {"SequenceAt", .build = sequence_at},
    {"Split", split, .attributes = "axis num_outputs split"},
    {"SplitToSequence", split_to_sequence, .attributes = "axis keepdims"},
    {0},
};

/* The ops for transformers that opset 23 added, composed from the earlier ones. */
#include <math.h>

#include "import/onnx/algebra.h"

/* As (batch, heads, positions, channels). With three axes, the heads are within the channels. */
static onnx_tensor by_head(onnx_builder *b, onnx_tensor x, const char *heads_attribute)
{
    const int64_t heads = onnx_integer(b, heads_attribute, 0), *sizes = x.dims.sizes;
    if (x.dims.rank == 4)
        return x;
    onnx_require(b, x.dims.rank == 3 && heads > 0,
                 "its inputs need 4 axes, or 3 and a number of heads");
    return onnx_move_axis(
        b, onnx_reshape(b, x, ONNX_DIMS(sizes[0], sizes[1], heads, sizes[2] / heads)), 2, 1);
}

/* The other way, if the first input has three axes. */
static onnx_tensor as_given(onnx_builder *b, onnx_tensor y)
{
    const int64_t *sizes = y.dims.sizes;
    if (onnx_input(b, 0).dims.rank == 4)
        return y;
    return onnx_reshape(b, onnx_move_axis(b, y, 1, 2),
                        ONNX_DIMS(sizes[0], sizes[2], sizes[1] * sizes[3]));
}

/* Keys or values, with each head repeated for its group of the queries' heads. */
static onnx_tensor for_each_head(onnx_builder *b, int input, int64_t heads)
{
    const onnx_tensor x = by_head(b, onnx_input(b, input), "kv_num_heads");
    const int64_t *sizes = x.dims.sizes;
    const onnx_tensor apart =
        onnx_reshape(b, x, ONNX_DIMS(sizes[0], sizes[1], 1, sizes[2], sizes[3]));
    const onnx_tensor repeated = onnx_broadcast(
        b, apart,
        ONNX_DIMS(sizes[0], sizes[1], heads / CLIFT_MAX(sizes[1], 1), sizes[2], sizes[3]));
    return onnx_reshape(b, repeated, ONNX_DIMS(sizes[0], heads, sizes[2], sizes[3]));
}

static onnx_tensor as_bias(onnx_builder *b, onnx_tensor mask)
{
    return mask.type == ONNX_BOOL
               ? onnx_select(b, mask, onnx_scalar(b, 0), onnx_scalar(b, -INFINITY))
               : mask;
}

static onnx_tensor attention(onnx_builder *b)
{
    enum { QUERIES, KEYS, VALUES, MASK };
    const onnx_tensor queries = by_head(b, onnx_input(b, QUERIES), "q_num_heads");
    const int64_t heads = queries.dims.sizes[1];
    const onnx_tensor keys = for_each_head(b, KEYS, heads);
    const float scale = onnx_number(b, "scale", 1 / sqrtf((float)queries.dims.sizes[3])),
                cap = onnx_number(b, "softcap", 0);

    for (int input = MASK + 1; input < (int)b->node->n_inputs; input++)
        onnx_require(b, !onnx_has_input(b, input), "caches of keys and values are not supported");
    onnx_tensor scores = onnx_matmul(b, onnx_scale(b, queries, cap > 0 ? scale / cap : scale),
                                     onnx_transpose(b, keys));
    if (cap > 0)
        scores =
            onnx_scale(b, onnx_activate(b, scores, (clift_activation){.kind = CLIFT_TANH}), cap);
    if (onnx_integer(b, "is_causal", 0))
        scores = onnx_add(
            b, scores,
            as_bias(b, onnx_lower_triangle(b, queries.dims.sizes[2], keys.dims.sizes[2], 0)));
    if (onnx_has_input(b, MASK)) {
        const onnx_tensor mask = onnx_input(b, MASK);
        onnx_require(b,
                     mask.dims.rank && mask.dims.rank <= 4 &&
                         mask.dims.sizes[mask.dims.rank - 1] == keys.dims.sizes[2],
                     "its mask must cover every key");
        scores = onnx_add(b, scores, as_bias(b, mask));
    }
    onnx_tensor weights = onnx_softmax(b, scores, 1U << 3, false);
    if (onnx_has_input(b, MASK)) /* a query whose keys are all masked gives zeros */
        weights = onnx_select(b, onnx_find_nans(b, weights), onnx_scalar(b, 0), weights);
    return as_given(b, onnx_matmul(b, weights, for_each_head(b, VALUES, heads)));
}

/* The cosines or the sines, as (batch, 1, positions, pairs). */
static onnx_tensor rotations(onnx_builder *b, int input)
{
    enum { POSITIONS = 3 };
    onnx_tensor table = onnx_input(b, input);
    if (onnx_has_input(b, POSITIONS))
        table = onnx_take(b, table, onnx_axis(b, 0, table.dims.rank), onnx_input(b, POSITIONS));
    onnx_require(b, table.dims.rank == 3, "its tables do not fit its input");
    return onnx_reshape(b, table, onnx_splice_dims(b, &table.dims, 1, 1, ONNX_DIMS(1)));
}

static onnx_tensor rotary_embedding(onnx_builder *b)
{
    const onnx_tensor x = by_head(b, onnx_input(b, 0), "num_heads"), cosines = rotations(b, 1),
                      sines = rotations(b, 2);
    const int64_t channels = x.dims.sizes[3], given = onnx_integer(b, "rotary_embedding_dim", 0),
                  pairs = (given ? given : channels) / 2;
    const bool is_interleaved = onnx_integer(b, "interleaved", 0);

    onnx_require(b, pairs > 0 && 2 * pairs <= channels, "it rotates more channels than there are");
    const onnx_tensor first = onnx_slice(b, x, 3, 0, pairs, 1 + is_interleaved),
                      second = onnx_slice(b, x, 3, is_interleaved ? 1 : pairs, pairs,
                                          1 + is_interleaved);
    onnx_tensor parts[] = {onnx_multiply(b, first, cosines), onnx_multiply(b, first, sines)};
    parts[0] = onnx_subtract(b, parts[0], onnx_multiply(b, second, sines));
    parts[1] = onnx_add(b, parts[1], onnx_multiply(b, second, cosines));
    parts[0] = onnx_concatenate(b, parts, 2, 3);
    if (is_interleaved)
        parts[0] = onnx_reshape(
            b,
            onnx_transpose(
                b,
                onnx_reshape(b, parts[0], onnx_splice_dims(b, &x.dims, 3, 4, ONNX_DIMS(2, pairs)))),
            parts[0].dims);
    parts[1] = onnx_slice(b, x, 3, 2 * pairs, channels - 2 * pairs, 1);
    return as_given(b, onnx_concatenate(b, parts, 2, 3));
}

const onnx_op onnx_attention_ops[] = {
    {"Attention", attention,
     .attributes = "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap "
                   "softmax_precision=1|11 left_window_size=-1 right_window_size=-1"},
    {"RotaryEmbedding", rotary_embedding,
     .attributes = "interleaved num_heads rotary_embedding_dim"},
    {0},
};

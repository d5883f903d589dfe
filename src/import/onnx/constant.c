#include "import/onnx/constant.h"

#include <float.h>
#include <math.h>

#include "base/crc32c.h"
#include "graph/evaluate.h"

int64_t onnx_next_integer(onnx_cursor *cursor)
{
    const double limit = 0x1p53;
    return (int64_t)fmax(-limit, fmin(onnx_next(cursor), limit));
}

/* Doubles hold any integer that is an index or a size exactly. */
onnx_tensor onnx_new_constant(onnx_builder *b, onnx_type type, onnx_dims dims)
{
    onnx_tensor x = onnx_row_major(b, type, dims, 0);
    const bool is_wide =
        type == ONNX_DOUBLE || (onnx_info(type)->is_integer && onnx_info(type)->bytes > 2);
    x.storage = is_wide ? ONNX_DOUBLES : ONNX_FLOATS;
    x.data =
        onnx_allocate(b, CLIFT_MAX(onnx_size(&x), 1), is_wide ? sizeof(double) : sizeof(float));
    return x;
}

onnx_tensor onnx_filled(onnx_builder *b, onnx_type type, onnx_dims dims, double value)
{
    const onnx_tensor one = onnx_new_constant(b, type, (onnx_dims){0});
    onnx_tensor x = onnx_row_major(b, type, dims, 0);
    onnx_put(&(onnx_cursor){.tensor = &one}, value);
    x.data = one.data;
    x.storage = one.storage;
    x.loops[0].stride = 0;
    return x;
}

onnx_tensor onnx_scalar(onnx_builder *b, double value)
{
    return onnx_filled(b, ONNX_FLOAT, (onnx_dims){0}, value);
}

onnx_tensor onnx_integer_list(onnx_builder *b, const int64_t *values, int64_t count)
{
    const onnx_tensor list = onnx_new_constant(b, ONNX_INT64, ONNX_DIMS(count));
    onnx_cursor to = onnx_cursor_of(&list);
    for (int64_t i = 0; i < count; i++)
        onnx_put(&to, (double)values[i]);
    return list;
}

onnx_tensor onnx_grid_constant(onnx_builder *b, onnx_type type, onnx_dims dims,
                               const onnx_grid *grid)
{
    /* Two cells give the stride of 1 between all. */
    const onnx_tensor integers = {{1, {2}}, type, 1, {{2, 1}}, .storage = ONNX_IOTA};
    return onnx_restride(b, integers, 0, grid->start, dims, grid->steps);
}

bool onnx_is_grid(onnx_builder *b, onnx_tensor x, onnx_grid *grid)
{
    const double limit = 0x1p40; /* so that sums of steps cannot overflow */
    if (!onnx_is_constant(&x) || !onnx_info(x.type)->is_integer || !onnx_size(&x))
        return false;
    const onnx_by_axis split = onnx_split_loops(b, x);
    bool is_plain = split.tensor.storage == ONNX_IOTA;

    *grid = (onnx_grid){
        .start = onnx_next_integer(&(onnx_cursor){&split.tensor, .at = split.tensor.offset})};
    double reach = fabs((double)grid->start);
    for (int axis = 0; axis < x.dims.rank; axis++) {
        if (x.dims.sizes[axis] == 1)
            continue;
        const int64_t next =
            split.tensor.offset + split.tensor.loops[split.first[axis + 1] - 1].stride;
        grid->steps[axis] =
            onnx_next_integer(&(onnx_cursor){&split.tensor, .at = next}) - grid->start;
        reach += fabs((double)grid->steps[axis]) * (double)x.dims.sizes[axis];
        is_plain &= split.first[axis + 1] - split.first[axis] == 1;
    }
    return reach < limit &&
           (is_plain || onnx_are_equal(b, x, onnx_grid_constant(b, x.type, x.dims, grid)));
}

bool onnx_are_equal(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    onnx_cursor of_x = onnx_cursor_of(&x), of_y = onnx_cursor_of(&y);
    onnx_charge(b, (double)onnx_size(&x));
    for (int64_t cell = onnx_size(&x); cell > 0; cell--)
        if (onnx_next(&of_x) != onnx_next(&of_y))
            return false;
    return true;
}

bool onnx_is_uniform(onnx_builder *b, const onnx_tensor *x, double *value)
{
    if (!onnx_is_constant(x) || !onnx_size(x))
        return false;
    onnx_tensor stored = *x;
    int64_t count = 1;
    for (onnx_loop *loop = stored.loops; loop < stored.loops + stored.loop_count; loop++)
        count *= loop->extent = loop->stride ? loop->extent : 1;
    onnx_cursor cells = onnx_cursor_of(&stored);
    *value = onnx_next(&cells);
    int64_t equal = 1;
    while (equal < count && onnx_next(&cells) == *value)
        equal++;
    onnx_charge(b, (double)equal);
    return equal == count;
}

bool onnx_is_zeros(onnx_builder *b, const onnx_tensor *x)
{
    double value;
    return onnx_is_uniform(b, x, &value) && value == 0;
}

const float *onnx_weights(onnx_builder *b, onnx_tensor constant, int64_t count)
{
    const bool is_as_stored = constant.block && !constant.offset && constant.loop_count == 1 &&
                              constant.loops->stride == 1 && count == onnx_size(&constant);
    if (is_as_stored) {
        if (b->graph == &b->network->graph && !b->is_trial)
            clift_allocations_take(&b->graph->memory, &constant.block->memory);
        return constant.data;
    }
    onnx_charge(b, (double)count);
    float *weights = clift_graph_floats(b->graph, count);
    onnx_check_graph(b);
    onnx_cursor from = onnx_cursor_of(&constant);
    const bool is_needed = !b->is_trial || b->graph != &b->network->graph;
    for (int64_t i = 0; is_needed && i < count; i++)
        weights[i] = (float)onnx_next(&from);
    return weights;
}

void onnx_checksum_operand(onnx_builder *b, const onnx_tensor *x)
{
    if (!onnx_is_constant(x) || onnx_info(x->type)->is_integer || !onnx_size(x))
        return;
    onnx_cursor first = onnx_cursor_of(x), last = first;
    for (int i = 0; i < x->loop_count; i++)
        last.at += (x->loops[i].extent - 1) * x->loops[i].stride;
    const double ends[] = {onnx_next(&first), onnx_next(&last)};
    b->operand_checksum = clift_crc32c(b->operand_checksum, ends, sizeof ends);
}

onnx_tensor onnx_map(onnx_builder *b, onnx_type type, const onnx_tensor *operands, int count,
                     onnx_function *function, const void *settings)
{
    onnx_dims dims = {0};
    onnx_tensor repeated[ONNX_MAX_OPERANDS];
    onnx_cursor from[ONNX_MAX_OPERANDS];
    double values[ONNX_MAX_OPERANDS] = {0};
    bool is_uniform = true;

    for (int i = 0; i < count; i++) {
        dims = onnx_common_dims(b, dims, operands[i].dims);
        is_uniform &= onnx_is_uniform(b, &operands[i], &values[i]);
    }
    if (is_uniform)
        return onnx_filled(b, type, dims, onnx_convert(function(values, settings), type));
    for (int i = 0; i < count; i++) {
        repeated[i] = onnx_broadcast(b, operands[i], dims);
        from[i] = onnx_cursor_of(&repeated[i]);
    }
    const onnx_tensor result = onnx_new_constant(b, type, dims);
    onnx_cursor to = onnx_cursor_of(&result);
    for (int64_t cell = onnx_size(&result); cell > 0; cell--) {
        for (int i = 0; i < count; i++)
            values[i] = onnx_next(&from[i]);
        onnx_put(&to, onnx_convert(function(values, settings), type));
    }
    return result;
}

onnx_tensor onnx_convert_constant(onnx_builder *b, onnx_tensor constant, onnx_type type)
{
    const onnx_tensor copy = onnx_new_constant(b, type, constant.dims);
    onnx_cursor from = onnx_cursor_of(&constant), to = onnx_cursor_of(&copy);
    for (int64_t cell = onnx_size(&copy); cell > 0; cell--)
        onnx_put(&to, onnx_convert(onnx_next(&from), type));
    return copy;
}

onnx_tensor onnx_evaluate(onnx_builder *b, onnx_tensor x)
{
    enum { FLOPS_PER_VALUE = 64 }; /* about as slow as making one value of a constant */
    clift_graph *graph = b->graph;
    for (clift_value value = 0; value < graph->count; value++)
        onnx_charge(b, clift_cells(graph->nodes[value].shape) +
                           clift_node_flops(&graph->nodes[value]) / FLOPS_PER_VALUE);
    graph->output_count = 0;
    clift_build_output(graph, x.value);
    onnx_check_graph(b);

    float *cells = onnx_allocate(b, clift_cells(graph->outputs[0].shape), sizeof *cells);
    onnx_check(b, clift_evaluate(graph, 0, NULL, &cells, 1, &b->error));
    for (int i = 0; onnx_info(x.type)->is_integer && i < clift_cells(graph->outputs[0].shape); i++)
        onnx_require(b, fabsf(cells[i]) < 1 << FLT_MANT_DIG,
                     "its integers are too large to be computed as floats");
    x.data = cells;
    x.storage = ONNX_FLOATS;
    return x;
}

/* Layers that take several tensors. */
#include "import/keras/layers/layers.h"

typedef clift_value combiner(clift_graph *graph, clift_value a, clift_value b);

/* Keras lifts a tensor to more axes by adding them after the batch. */
static clift_value lifted(clift_graph *graph, clift_layer_tensor x, int rank)
{
    return x.rank == 2 && rank == 3
               ? clift_build_reshape_to(graph, x.value,
                                        (clift_shape){1, x.shape.rows, 1, x.shape.channels})
               : x.value;
}

static clift_layer_tensor fold(const clift_layer_builder *builder, combiner *combine)
{
    int rank = 1;
    for (int i = 0; i < builder->input_count; i++)
        rank = CLIFT_MAX(rank, builder->inputs[i].rank);
    clift_value y = lifted(builder->graph, *builder->inputs, rank);
    for (int i = 1; i < builder->input_count; i++)
        y = combine(builder->graph, y, lifted(builder->graph, builder->inputs[i], rank));
    return clift_builder_result(builder, y, rank);
}

static clift_layer_tensor build_add(const clift_layer_builder *builder)
{
    return fold(builder, clift_build_add);
}

static clift_layer_tensor build_multiply(const clift_layer_builder *builder)
{
    return fold(builder, clift_build_multiply);
}

static clift_layer_tensor build_subtract(const clift_layer_builder *builder)
{
    if (builder->input_count != 2)
        return clift_builder_fail(builder, "it takes two tensors, and is given %d",
                                  builder->input_count);
    return fold(builder, clift_build_subtract);
}

static clift_layer_tensor build_average(const clift_layer_builder *builder)
{
    clift_layer_tensor sum = fold(builder, clift_build_add);
    sum.value = clift_build_scale(builder->graph, sum.value, 1.0f / builder->input_count);
    return sum;
}

static clift_layer_tensor build_concatenate(const clift_layer_builder *builder)
{
    const clift_axis axis = clift_builder_axis(builder);
    clift_layer_tensor y = *builder->inputs;

    for (int i = 1; i < builder->input_count && !builder->graph->status; i++) {
        const clift_layer_tensor x = builder->inputs[i];
        if (x.rank != y.rank ||
            !clift_same_shape(clift_with_size(x.shape, axis, 1), clift_with_size(y.shape, axis, 1)))
            return clift_builder_fail(builder,
                                      "its inputs differ on an axis that it does not join");
        if (!clift_cells(y.shape))
            y = x;
        else if (clift_cells(x.shape))
            y = clift_builder_result(
                builder, clift_build_concatenate(builder->graph, y.value, x.value, axis), y.rank);
    }
    return clift_cells(y.shape) ? y
                                : clift_builder_fail(builder, "all its inputs are empty slices");
}

const clift_layer_class clift_merging_layers[] = {
    {"Add", .build = build_add, .merges = true, .is_rowwise = true},
    {"Subtract", .build = build_subtract, .merges = true, .is_rowwise = true},
    {"Multiply", .build = build_multiply, .merges = true, .is_rowwise = true},
    {"Average", .build = build_average, .merges = true, .is_rowwise = true},
    {"Concatenate", clift_read_axis, build_concatenate, .merges = true, .is_rowwise = true,
     .takes_empty = true},
    {0},
};

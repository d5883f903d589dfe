/* Layers that take several tensors. */
#include "import/keras/layers/layers.h"

typedef clift_value combiner(clift_graph *graph, clift_value a, clift_value b);

/* Keras lifts (batch, n) to (batch, 1, n) to meet a sequence, which is the shape it has here. */
static clift_layer_tensor fold(const clift_layer_site *site, combiner *combine)
{
    clift_value y = site->inputs->value;
    int rank = site->inputs->rank;
    for (int i = 1; i < site->input_count; i++) {
        y = combine(site->graph, y, site->inputs[i].value);
        rank = CLIFT_MAX(rank, site->inputs[i].rank);
    }
    return clift_site_result(site, y, rank);
}

static clift_layer_tensor build_add(const clift_layer_site *site)
{
    return fold(site, clift_build_add);
}

static clift_layer_tensor build_multiply(const clift_layer_site *site)
{
    return fold(site, clift_build_multiply);
}

static clift_value subtract(clift_graph *graph, clift_value a, clift_value b)
{
    return clift_build_add(graph, a, clift_build_scale(graph, b, -1));
}

static clift_layer_tensor build_subtract(const clift_layer_site *site)
{
    if (site->input_count != 2)
        return clift_site_fail(site, "it takes two tensors, and is given %d", site->input_count);
    return fold(site, subtract);
}

static clift_layer_tensor build_average(const clift_layer_site *site)
{
    clift_layer_tensor sum = fold(site, clift_build_add);
    sum.value = clift_build_scale(site->graph, sum.value, 1.0f / site->input_count);
    return sum;
}

static clift_layer_tensor build_concatenate(const clift_layer_site *site)
{
    const clift_axis axis = clift_site_axis(site);
    clift_layer_tensor y = *site->inputs;

    for (int i = 1; i < site->input_count && !site->graph->status; i++) {
        const clift_layer_tensor x = site->inputs[i];
        if (x.rank != y.rank || (axis == CLIFT_ROWS ? x.shape.channels != y.shape.channels
                                                    : x.shape.rows != y.shape.rows))
            return clift_site_fail(site, "its inputs differ on an axis that it does not join");
        if (!clift_cells(y.shape))
            y = x;
        else if (clift_cells(x.shape))
            y = clift_site_result(
                site, clift_build_concatenate(site->graph, y.value, x.value, axis), y.rank);
    }
    return clift_cells(y.shape) ? y : clift_site_fail(site, "all its inputs are empty slices");
}

const clift_layer_class clift_merging_layers[] = {
    {"Add", .build = build_add, .merges = true},
    {"Subtract", .build = build_subtract, .merges = true},
    {"Multiply", .build = build_multiply, .merges = true},
    {"Average", .build = build_average, .merges = true},
    {"Concatenate", clift_read_axis, build_concatenate, .merges = true, .takes_empty = true},
    {0},
};

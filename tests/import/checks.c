#include "checks.h"

#include <string.h>

#include "support/evaluate.h"
#include "support/h5.h"

static const double TOLERANCE = 1e-4;

clift_network imported(const char *path)
{
    clift_network network;
    clift_error err;
    assert_ok(import_model(path, NULL, &network, &err), &err);
    return network;
}

static const float *one_hot(const char *expected, clift_shape shape)
{
    const h5_array bases = h5_bytes(expected, "bases");
    float *values = allocate(clift_cells(shape), sizeof *values);
    assert_true(clift_same_shape(shape, (clift_shape){(int)bases.row_count, 1, 1, 4}));
    for (int i = 0; i < shape.rows; i++)
        if (bases.bytes[i] < 4)
            values[4 * i + bases.bytes[i]] = 1;
    return values;
}

/* The tasks' controls lie side by side in one dataset; `first` is the next unused channel. */
static const float *control(const char *expected, clift_port port, int *first)
{
    const h5_array all = h5_floats(expected, port.rank == 2 ? "control_profile" : "control_counts");
    const int width = (int)all.dims[all.rank - 1], channels = port.shape.channels;
    float *values = allocate(clift_cells(port.shape), sizeof *values);

    assert_true(*first + channels <= width && (size_t)port.shape.rows * width == all.row_count);
    for (int row = 0; row < port.shape.rows; row++)
        memcpy(values + row * channels, all.floats + row * width + *first,
               channels * sizeof *values);
    *first += channels;
    return values;
}

void assert_predicts(const char *path, const char *expected)
{
    clift_network network = imported(path);
    const void **inputs = allocate(network.graph.input_count, sizeof *inputs);
    int used_by_rank[3] = {0};

    inputs[0] = one_hot(expected, network.graph.inputs[0].shape);
    for (int i = 1; i < network.graph.input_count; i++)
        inputs[i] =
            control(expected, network.graph.inputs[i], &used_by_rank[network.graph.inputs[i].rank]);
    float **outputs = evaluate_graph(&network.graph, inputs);

    const bool has_heads = h5_has(expected, "logits");
    assert_true(has_heads ? network.graph.output_count == 2 : network.graph.output_count > 0);
    for (int i = 0; i < network.graph.output_count; i++) {
        const clift_port port = network.graph.outputs[i];
        const char *name = !has_heads ? text("outputs/%s", port.name) : i ? "logcounts" : "logits";
        const h5_array want = h5_floats(expected, name);
        assert_int_equal(port.rank, want.rank - 1);
        assert_int_equal(port.shape.channels, want.dims[port.rank]);
        assert_int_equal(clift_cells(port.shape), want.row_count);
        assert_below(largest_error(outputs[i], want.floats, want.row_count), TOLERANCE,
                     text("the error in %s of %s", name, path));
    }
    clift_network_release(&network);
}

void check_refused(const char *path, const clift_model_options *options, const char *const *phrases)
{
    clift_network network;
    clift_error err;
    const char *prefix = text("%s: ", path);

    if (import_model(path, options, &network, &err) == CLIFT_OK)
        fail_test("%s was accepted, and should have been refused with \"%s\"", path, *phrases);
    assert_true(!network.graph.nodes && !network.graph.inputs && !network.layers && !network.files);
    assert_memory_equal(err.message, prefix, strlen(prefix));
    const char *cause = err.message + strlen(prefix);
    assert_null(strstr(cause, path));
    for (; *phrases; phrases++)
        assert_contains(cause, *phrases);
}

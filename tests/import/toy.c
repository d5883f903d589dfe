#include "toy.h"

#include <string.h>

#include <hdf5.h>

#include "support/evaluate.h"

/* A `count` of -1 writes a scalar. */
static void write_strings(hid_t object, const char *name, const char **strings, int count,
                          bool fixed)
{
    const int cells = count < 0 ? 1 : count;
    const hid_t space =
        count < 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &(hsize_t){count}, NULL);
    const hid_t type = H5Tcopy(count ? H5T_C_S1 : H5T_NATIVE_DOUBLE);
    size_t width = 1;

    for (int i = 0; i < cells; i++)
        width = CLIFT_MAX(width, strlen(strings[i]));
    char *packed = allocate(cells, width);
    for (int i = 0; i < cells; i++)
        memcpy(packed + i * width, strings[i], strlen(strings[i]));
    if (count) {
        H5Tset_size(type, fixed ? width : H5T_VARIABLE);
        H5Tset_strpad(type, fixed ? H5T_STR_NULLPAD : H5T_STR_NULLTERM);
    }
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Awrite(attribute, type, fixed ? (void *)packed : (void *)strings) >= 0);
    H5Aclose(attribute);
    H5Tclose(type);
    H5Sclose(space);
}

static void write_list(hid_t group, const char *name, const char **strings, int count,
                       const toy_file *file)
{
    if (!file->split_lists || !count)
        write_strings(group, name, strings, count, file->fixed_strings);
    for (int i = 0; file->split_lists && i < count; i++)
        write_strings(group, text("%s%d", name, i), &strings[i], 1, file->fixed_strings);
}

static void write_weight(hid_t group, const toy_weight *weight)
{
    hsize_t dims[CLIFT_COUNT(weight->dims)];
    int rank = 0;
    for (; rank < (int)CLIFT_COUNT(dims) && weight->dims[rank]; rank++)
        dims[rank] = weight->dims[rank];
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), space = H5Screate_simple(rank, dims, NULL);
    H5Pset_create_intermediate_group(links, true);
    const hid_t dataset =
        H5Dcreate2(group, weight->dataset, H5T_IEEE_F32LE, space, links, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(
        H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, weight->values) >= 0);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Pclose(links);
}

/* Writes the run of weights that belong to `name`, and gives the one after it. */
static const toy_weight *write_layer(hid_t parent, const char *name, const toy_weight *weight,
                                     const toy_file *file)
{
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const char *datasets[CLIFT_COUNT(file->weights)];
    int count = 0;
    for (; weight->group && strcmp(weight->group, name) == 0; weight++) {
        datasets[count++] = weight->dataset;
        write_weight(group, weight);
    }
    write_list(group, "weight_names", datasets, count, file);
    H5Gclose(group);
    return weight;
}

const char *toy_write(toy_file file)
{
    const char *path = scratch_path("toy.h5"), *names[CLIFT_COUNT(file.weights)] = {"x"};
    const hid_t h5 = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t weights =
        file.config ? H5Gcreate2(h5, "model_weights", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                    : H5Gopen2(h5, "/", H5P_DEFAULT);
    int count = 0;

    assert_null(file.weights[CLIFT_COUNT(file.weights) - 1].group);
    if (file.config) {
        char *json = (char *)text("%s", file.config);
        for (char *quote = json; (quote = strchr(quote, '\''));)
            *quote = '"';
        write_strings(h5, "model_config", &(const char *){json}, -1, file.fixed_strings);
    }
    if (file.backend)
        write_strings(h5, "backend", &file.backend, -1, file.fixed_strings);
    for (const toy_weight *next = file.weights;
         (next = write_layer(weights, names[count++], next, &file))->group;)
        names[count] = next->group;
    write_list(weights, "layer_names", names, count, &file);
    H5Gclose(weights);
    assert_true(H5Fclose(h5) >= 0);
    return path;
}

const char *toy_layer(const char *class_name, const char *name, const char *options,
                      const char *calls)
{
    return text("{'class_name': '%s', 'config': {'name': '%s'%s%s}, 'inbound_nodes': [%s]}",
                class_name, name, *options ? ", " : "", options, calls);
}

const char *toy_input(const char *name, const char *shape)
{
    return toy_layer("InputLayer", name, text("'batch_input_shape': [null, %s]", shape), "");
}

const char *toy_graph(const char *layers, const char *inputs, const char *outputs)
{
    return text("'layers': [%s], 'input_layers': %s, 'output_layers': %s", layers, inputs, outputs);
}

const char *toy_model(const char *shape, const char *layers)
{
    const char *graph = toy_graph(JOIN(toy_input("x", shape), layers), FROM("x"), FROM("y"));
    return toy_layer("Functional", "model", graph, "");
}

const char *toy_single(const char *shape, const char *class_name, const char *options)
{
    return toy_model(shape, toy_layer(class_name, "y", options, FROM("x")));
}

const char *toy_join(const char *const *items)
{
    return items[1] ? text("%s, %s", *items, toy_join(items + 1)) : *items;
}

void check_gives(const char *path, const float *input, const float *expected, size_t count)
{
    clift_network network = imported(path);
    assert_int_equal(network.graph.input_count, 1);
    assert_int_equal(clift_cells(network.graph.outputs[0].shape), count);
    float **outputs = evaluate_graph(&network.graph, &(const void *){input});
    assert_below(largest_error(outputs[0], expected, count), 1e-5, "the error");
    clift_network_release(&network);
}

#include "keras_writer.h"

#include <string.h>

#include "base/text.h"

static clift_name_buffer tensor_of(const char *layer)
{
    return clift_named("[\"%s\", 0, 0]", layer);
}

const char *add_layer(keras_model *model, const char *class_name, const char *input,
                      const char *second_input, const char *format, ...)
{
    clift_allocations *memory = &model->weights.memory;
    const char *name = clift_allocate_text(memory, "layer_%d", model->layer_count++);
    clift_name_buffer config, call = {""};
    va_list arguments;

    if (memory->failed)
        return "";
    va_start(arguments, format);
    vsnprintf(config.text, sizeof config.text, format, arguments);
    va_end(arguments);
    if (second_input)
        call = clift_named("[%s, %s]", tensor_of(input).text, tensor_of(second_input).text);
    else if (input)
        call = clift_named("[%s]", tensor_of(input).text);
    model->layers = clift_allocate_text(
        memory,
        "%s%s{\"class_name\": \"%s\", \"name\": \"%s\", \"config\": {\"name\": \"%s\"%s}, "
        "\"inbound_nodes\": [%s]}",
        model->layers ? model->layers : "", model->layers ? ", " : "", class_name, name, name,
        config.text, call.text);
    return name;
}

static void put_list(clift_h5_arrays *file, const char *path, const char *attribute, hsize_t count,
                     const char *const *strings)
{
    const hid_t type = clift_h5_arrays_text_type(file, H5T_VARIABLE, H5T_CSET_UTF8);
    const hid_t space = H5Screate_simple(1, &count, NULL);
    const hid_t list = H5Acreate_by_name(file->id, path, attribute, type, space, H5P_DEFAULT,
                                         H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= H5Awrite(list, type, strings) < 0;
    H5Aclose(list);
    H5Sclose(space);
    H5Tclose(type);
}

static void put_weights(clift_h5_arrays *file, weight_list *weights)
{
    const char *layers[MOST_TENSORS / 2];

    for (int layer = 0; layer < weights->count / 2; layer++) {
        const tensor *pair = &weights->tensors[2 * layer];
        const int length = (int)strcspn(pair->name, "/");
        const clift_name_buffer group = clift_named("model_weights/%.*s", length, pair->name);

        if (!(layers[layer] = clift_allocate_text(&weights->memory, "%.*s", length, pair->name)))
            return;
        for (const tensor *t = pair; t < pair + 2; t++)
            clift_h5_arrays_put(file, clift_named("%s/%s", group.text, t->name).text,
                                H5T_NATIVE_FLOAT, t->shape, t->values);
        put_list(file, group.text, "weight_names", 2, (const char *[]){pair[0].name, pair[1].name});
    }
    put_list(file, "model_weights", "layer_names", weights->count / 2, layers);
}

clift_status write_keras_file(clift_folder *folder, const char *name, keras_model *model,
                              const char *logits, const char *logcounts, clift_error *err)
{
    clift_allocations *memory = &model->weights.memory;
    const char *config = clift_allocate_text(
        memory,
        "{\"class_name\": \"Functional\", \"config\": {\"name\": \"random\", \"layers\": [%s], "
        "\"input_layers\": [%s], \"output_layers\": [%s, %s]}}",
        model->layers ? model->layers : "", tensor_of("layer_0").text, tensor_of(logits).text,
        tensor_of(logcounts).text);
    clift_h5_arrays file = {0};
    clift_status status = CLIFT_OK;

    if (!memory->failed && !(status = clift_h5_arrays_create(&file, folder, name, err))) {
        clift_h5_arrays_label(&file, "/", "model_config", config, false);
        put_weights(&file, &model->weights);
    }
    return clift_h5_arrays_close(&file, memory->failed ? clift_out_of_memory(err) : status, err);
}

/* Whether two models can be folds of one. A mean over unlike models would look like any other. */
#include <ctype.h>
#include <string.h>

#include "model/bpnet.h"

/* Keras numbers unnamed layers through a session: one fold's dense is the next one's dense_1. */
static size_t length_without_number(const char *name)
{
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length && name[length] && name[length - 1] == '_' ? length - 1 : strlen(name);
}

static bool same_name(const char *a, const char *b)
{
    const size_t length = length_without_number(a);
    return length == length_without_number(b) && strncmp(a, b, length) == 0;
}

static clift_error show_tensor(const clift_tensor_info *tensor)
{
    clift_error shown;
    clift_error_set(&shown, "%s (", tensor->name);
    for (int axis = 0; axis < tensor->rank; axis++)
        clift_error_append(&shown, axis ? " x %d" : "%d", tensor->shape[axis]);
    clift_error_append(&shown, ")");
    return shown;
}

/* As in `tensors`. */
static const clift_port *port_at(const clift_model *model, int number)
{
    const int inputs = model->info.input_count;
    return number < inputs ? clift_input_port(model, number)
                           : clift_output_port(model, number - inputs);
}

static clift_status compare_ports(const clift_model *a, const clift_model *b, clift_error *err)
{
    const int inputs = a->info.input_count, outputs = a->info.output_count;
    if (inputs != b->info.input_count)
        return clift_fail(err, CLIFT_EINVAL, "they have %d and %d inputs", inputs,
                          b->info.input_count);
    if (outputs != b->info.output_count)
        return clift_fail(err, CLIFT_EINVAL, "they have %d and %d outputs", outputs,
                          b->info.output_count);
    for (int i = 0; i < inputs + outputs; i++) {
        const clift_tensor_info *x = &a->tensors[i], *y = &b->tensors[i];
        if (memcmp(x->shape, y->shape, sizeof x->shape) != 0 ||
            (i >= inputs && !same_name(x->name, y->name)))
            return clift_fail(err, CLIFT_EINVAL, "one has the %s %s where the other has %s",
                              i < inputs ? "input" : "output", show_tensor(x).message,
                              show_tensor(y).message);
        if (port_at(a, i)->channels_first != port_at(b, i)->channels_first && x->rank > 1)
            return clift_fail(err, CLIFT_EINVAL, "only one has the channels of %s first", x->name);
    }
    return CLIFT_OK;
}

static clift_status compare_classes(const clift_network *a, const clift_network *b,
                                    clift_error *err)
{
    for (int i = 0; i < CLIFT_MIN(a->class_count, b->class_count); i++)
        if (strcmp(a->class_names[i], b->class_names[i]) != 0)
            return clift_fail(err, CLIFT_EINVAL, "one has the class %s where the other has %s",
                              a->class_names[i], b->class_names[i]);
    return CLIFT_OK;
}

clift_status clift_model_check_folds(const clift_model *a, const clift_model *b, clift_error *err)
{
    if (a->info.kind == CLIFT_MODEL_SIMCLR || b->info.kind == CLIFT_MODEL_SIMCLR)
        return clift_fail(err, CLIFT_EINVAL, "SimCLR networks are evaluated one at a time");
    if (strcmp(a->info.kind_name, b->info.kind_name) != 0)
        return clift_fail(err, CLIFT_EINVAL, "one is a %s and the other a %s", a->info.kind_name,
                          b->info.kind_name);
    clift_status status;
    if ((status = compare_ports(a, b, err)) ||
        (status = compare_classes(&a->network, &b->network, err)))
        return status;
    if (!clift_same_bpnet_roles(a, b))
        return clift_fail(err, CLIFT_EINVAL, "their tracks or controls belong to different tasks");
    if (a->network.weights_signature == b->network.weights_signature)
        return clift_fail(err, CLIFT_EINVAL,
                          "they have the same weights, and one model would count twice");
    return CLIFT_OK;
}

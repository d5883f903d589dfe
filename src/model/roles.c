/* Model files do not say which input is DNA or what kind of model they hold; shapes and names do.
 */
#include <stdio.h>
#include <string.h>

#include "base/sized_options.h"
#include "graph/op.h"
#include "model/bpnet.h"
#include "model/joined_heads.h"

static clift_status find_tensor(const char *kind, const clift_tensor_info *tensors, int count,
                                const char *name, int *number, clift_error *err)
{
    for (*number = 0; *number < count; ++*number)
        if (strcmp(tensors[*number].name, name) == 0)
            return CLIFT_OK;
    clift_error_set(err, "there is no %s \"%s\"; the %ss are", kind, name, kind);
    for (int i = 0; i < count; i++)
        clift_error_append(err, i ? ", %s" : " %s", tensors[i].name);
    return CLIFT_EINVAL;
}

clift_status clift_model_find_output(const clift_model *model, const char *name, int *number,
                                     clift_error *err)
{
    return find_tensor("output", model->info.outputs, model->info.output_count, name, number, err);
}

int clift_model_output_positions(const clift_model *model, int output)
{
    const clift_graph *graph = &model->network.graph;
    const clift_node *node = &graph->nodes[graph->outputs[output].value];
    while (node->shape.rows * node->shape.columns == 1 &&
           (node->op->role == CLIFT_ELEMENTWISE || node->op == &clift_op_reshape))
        node = &graph->nodes[node->inputs[0]];
    return node->shape.rows * node->shape.columns;
}

int clift_model_output_tracks(const clift_model *model, int output)
{
    return (int)model->info.outputs[output].size / clift_model_output_positions(model, output);
}

static bool looks_like_dna(const clift_port *input)
{
    return input->rank == 2 && input->shape.channels == CLIFT_ACGT;
}

/* Four control channels look like DNA too, but BPNet's controls are shorter or come later. */
static clift_status find_sequence(clift_model *model, const char *name, clift_error *err)
{
    const clift_port *inputs = model->network.graph.inputs;
    int found = CLIFT_NO_PORT;
    clift_status status;

    for (int i = 0; i < model->info.input_count; i++)
        if (looks_like_dna(&inputs[i]) &&
            (found < 0 || inputs[i].shape.rows > inputs[found].shape.rows))
            found = i;
    if (name && (status = find_tensor("input", model->info.inputs, model->info.input_count, name,
                                      &found, err)))
        return status;
    if (name && !looks_like_dna(&inputs[found]))
        return clift_fail(err, CLIFT_EINVAL, "the input %s is not of shape (length, 4)", name);
    model->sequence_input = found;
    model->info.sequence_length = found < 0 ? 0 : inputs[found].shape.rows;
    return CLIFT_OK;
}

clift_status clift_model_check_dna(const clift_model *model, clift_error *err)
{
    return model->info.sequence_length
               ? CLIFT_OK
               : clift_fail(err, CLIFT_EINVAL,
                            "%s: no input is one-hot DNA, of shape (length, 4)%s%s",
                            model->info.path, clift_is_onnx(model) ? " or (4, length)" : "",
                            model->info.image_size ? "" : "; " CLIFT_RUN_INSTEAD);
}

static void find_images(clift_model *model)
{
    const clift_simclr *simclr = &model->network.simclr;
    clift_model_info *info = &model->info;
    if (!simclr->image_size)
        return;
    info->kind = CLIFT_MODEL_SIMCLR;
    info->variant = simclr->description;
    info->global_step = simclr->global_step;
    info->image_size = simclr->image_size;
    info->image_size_origin = simclr->image_size_origin;
    info->proj_selector = simclr->proj_selector;
    info->proj_selector_origin = simclr->proj_selector_origin;
    info->classes = simclr->classes;
}

clift_status clift_model_assign_roles(clift_model *model, const clift_model_roles *roles,
                                      clift_error *err)
{
    static const char *const kind_names[] = {
        [CLIFT_MODEL_OTHER] = "Keras network",   [CLIFT_MODEL_BPNET] = "BPNet",
        [CLIFT_MODEL_CHROMBPNET] = "ChromBPNet", [CLIFT_MODEL_CHROMBPNET_FULL] = "full ChromBPNet",
        [CLIFT_MODEL_SIMCLR] = "SimCLR",
    };
    clift_status status;

    if ((status = find_sequence(model, roles->sequence_input, err)) ||
        (status = clift_read_as_bpnet(model, roles, err)))
        return status;
    find_images(model);
    const bool is_other_onnx = clift_is_onnx(model) && model->info.kind == CLIFT_MODEL_OTHER;
    const char *own_name = is_other_onnx ? "ONNX network" : model->network.conventions.name;
    model->info.kind_name = own_name ? own_name : kind_names[model->info.kind];

    /* Release 0.1.0 did not join heads, so its work on such a model has other files. */
    const bool is_recorded = roles->sequence_input || roles->profile_output || roles->tasks ||
                             roles->no_profile || clift_has_joined_heads(model);
    model->chosen_roles = is_recorded ? clift_describe_bpnet_roles(model) : NULL;
    return is_recorded && !model->chosen_roles ? clift_out_of_memory(err) : CLIFT_OK;
}

static clift_status assign_to_folds(clift_model *model, const clift_model_roles *roles,
                                    clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int fold = 0; !status && fold < model->info.fold_count; fold++)
        if (!(status = clift_model_assign_roles((clift_model *)model->folds[fold], roles, err)) &&
            fold)
            status = clift_model_check_folds(model, model->folds[fold], err);
    return status;
}

clift_status clift_model_set_roles(clift_model *model, const clift_model_roles *given,
                                   clift_error *err)
{
    clift_model_roles roles;
    clift_error ignored;
    clift_status status = clift_copy_sized_options(&roles, sizeof roles, given, err);

    if (status || (status = assign_to_folds(model, &roles, err))) {
        (void)!assign_to_folds(model, &(clift_model_roles){0}, &ignored);
        return clift_wrap(err, status, "%s", model->info.name);
    }
    return CLIFT_OK;
}

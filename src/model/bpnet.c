/* Model files do not say which input is DNA or which output is a profile; shapes and names do. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"
#include "model/model.h"

/* Four control channels look like DNA too, but BPNet's controls are shorter or come later. */
static void find_sequence(clift_model *model)
{
    model->sequence_port = -1;
    for (int port = 0; port < model->info.input_count; port++) {
        const clift_tensor_info *input = &model->info.inputs[port];
        if (input->rank == 2 && input->shape[1] == CLIFT_ACGT &&
            input->shape[0] > model->info.sequence_length) {
            model->sequence_port = port;
            model->info.sequence_length = input->shape[0];
        }
    }
}

static int next_control(const clift_model *model, int after, int rank)
{
    for (int port = after + 1; port < model->info.input_count; port++)
        if (port != model->sequence_port && model->info.inputs[port].rank == rank)
            return port;
    return -1;
}

/* bpnet numbers its control inputs by task, and a task may have none. */
static int task_in_name(const char *name, int otherwise)
{
    static const char prefix[] = "profile_bias_input_";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return otherwise;
    const char *digits = name + strlen(prefix);
    return isdigit((unsigned char)*digits) && strlen(digits) <= 3 ? atoi(digits) : otherwise;
}

static void pair_controls(clift_model *model)
{
    const clift_tensor_info *inputs = model->info.inputs;
    int count = 0, channels = 0, length = 0;

    for (int profile = -1, counts = -1; (profile = next_control(model, profile, 2)) >= 0; count++) {
        const int *shape = inputs[profile].shape;
        counts = next_control(model, counts, 1);
        if (counts < 0 || inputs[counts].shape[0] != shape[1] || (count && shape[0] != length))
            return;
        model->pairs[count] = (clift_control_pair){task_in_name(inputs[profile].name, count),
                                                   profile, counts, shape[1]};
        length = shape[0];
        channels += shape[1];
    }
    if (model->sequence_port < 0 || 1 + 2 * count != model->info.input_count)
        return;
    model->pair_count = count;
    model->info.control_length = length;
    model->info.control_channels = channels;
}

int clift_model_output_positions(const clift_model *model, int output)
{
    const clift_graph *graph = &model->network.graph;
    const clift_node *node = &graph->nodes[graph->outputs[output]];
    while (node->shape.rows == 1 &&
           (node->op->role == CLIFT_ELEMENTWISE || node->op == &clift_op_reshape))
        node = &graph->nodes[node->inputs[0]];
    return node->shape.rows;
}

/* A profile that a Dense layer makes has no positions to trace, and so one track. */
static int profile_length(const clift_model *model, int logits)
{
    const int positions = clift_model_output_positions(model, logits);
    return positions > 1 ? positions : model->info.outputs[logits].shape[0];
}

static int profile_tracks(const clift_model *model, int logits)
{
    return (int)model->info.outputs[logits].size / profile_length(model, logits);
}

/* A profile has a value for each position and track. Its tracks share the counts evenly, and if it
 * is flat they share one. */
static bool are_heads(const clift_model *model, int logits, int counts)
{
    const clift_tensor_info *profile = &model->info.outputs[logits];
    const clift_tensor_info *count = &model->info.outputs[counts];
    const bool named = strcasestr(profile->name, "profile") && strcasestr(count->name, "count");
    const bool positional = clift_model_output_positions(model, logits) == profile->shape[0];
    const int columns = profile->rank == 2 ? profile->shape[1] : 1;
    return profile->shape[0] > 1 && (named || positional) && count->rank == 1 &&
           columns % count->shape[0] == 0;
}

/* A task has one count, or else two strands. Controls may show that there are more tasks than that,
 * but never fewer, since the last ones may have none. @return 0 if the tasks differ in size. */
static int count_tasks(const clift_model *model, int tracks, int counts)
{
    if (counts == 1)
        return 1;
    int tasks = counts < tracks || tracks % 2 ? counts : tracks / 2;
    for (int pair = 0; pair < model->pair_count; pair++)
        tasks = CLIFT_MAX(tasks, model->pairs[pair].task + 1);
    return counts % tasks == 0 ? tasks : 0;
}

static void find_heads(clift_model *model)
{
    clift_model_info *info = &model->info;
    if (model->sequence_port < 0 || info->output_count != 2)
        return;
    const int logits = are_heads(model, 0, 1) ? 0 : 1, logcounts = 1 - logits;
    if (!are_heads(model, logits, logcounts))
        return;

    const clift_graph *graph = &model->network.graph;
    const int tracks = profile_tracks(model, logits), counts = info->outputs[logcounts].shape[0];
    if (!(info->tasks = count_tasks(model, tracks, counts)))
        return;
    info->logits_output = logits;
    info->logcounts_output = logcounts;
    info->profile_length = profile_length(model, logits);
    info->tracks_per_task = tracks / info->tasks;
    info->counts_per_task = counts / info->tasks;
    if (graph->nodes[graph->outputs[logcounts]].op == &clift_op_log_sum_exp)
        info->kind = CLIFT_MODEL_CHROMBPNET_FULL;
    else
        info->kind = tracks > 1 || model->pair_count ? CLIFT_MODEL_BPNET : CLIFT_MODEL_CHROMBPNET;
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

clift_status clift_model_assign_roles(clift_model *model, clift_error *err)
{
    static const char *const kind_names[] = {
        [CLIFT_MODEL_OTHER] = "Keras network",   [CLIFT_MODEL_BPNET] = "BPNet",
        [CLIFT_MODEL_CHROMBPNET] = "ChromBPNet", [CLIFT_MODEL_CHROMBPNET_FULL] = "full ChromBPNet",
        [CLIFT_MODEL_SIMCLR] = "SimCLR",
    };
    if (!(model->pairs = calloc(model->info.input_count + 1, sizeof *model->pairs)))
        return clift_out_of_memory(err);
    find_sequence(model);
    pair_controls(model);
    find_heads(model);
    find_images(model);
    model->info.kind_name = kind_names[model->info.kind];
    return CLIFT_OK;
}

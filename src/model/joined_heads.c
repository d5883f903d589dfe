#include "model/joined_heads.h"

#include <string.h>

#include "graph/build.h"
#include "model/bpnet.h"
#include "model/file_order.h"

/* What follows `word` in a name: "oct4" in solo_profile_oct4. Null if the word is not there. */
static const char *after(const char *name, const char *word)
{
    const char *found = strcasestr(name, word);
    if (!found)
        return NULL;
    found += strcspn(found, "_/");
    return found + (*found != 0);
}

/* BPReveal's outputs are the profiles and then the counts, in the order of its heads. A name that
 * says otherwise is believed. */
static void pair_by_name(const clift_tensor_info *outputs, clift_task_info *tasks, int count)
{
    for (int t = 0; t < count; t++)
        for (int other = 0; other < count; other++) {
            const int own = tasks[t].counts_output, rival = tasks[other].counts_output;
            if (strcmp(tasks[t].name, after(outputs[own].name, "count")) != 0 &&
                strcmp(tasks[t].name, after(outputs[rival].name, "count")) == 0) {
                tasks[t].counts_output = rival;
                tasks[other].counts_output = own;
            }
        }
}

/* @return false unless half of the outputs are profiles by name, and the others counts. */
static bool pair_outputs(const clift_model_info *info, clift_task_info *tasks, int count)
{
    int profiles = 0, counts = 0;

    for (int output = 0; output < info->output_count; output++) {
        const clift_tensor_info *tensor = &info->outputs[output];
        if (clift_is_result_name(tensor->name))
            return false;
        if (tensor->rank == 2 && profiles < count && after(tensor->name, "profile")) {
            tasks[profiles].name = after(tensor->name, "profile");
            tasks[profiles++].profile_output = output;
        } else if (tensor->rank == 1 && counts < count && after(tensor->name, "count"))
            tasks[counts++].counts_output = output;
        else
            return false;
    }
    pair_by_name(info->outputs, tasks, count);
    return true;
}

/* @return false unless the profiles are equally long, and each shares its counts evenly. */
static bool place_tasks(const clift_port *outputs, clift_task_info *tasks, int count)
{
    const int length = outputs[tasks->profile_output].shape.rows;
    int track = 0, logcount = 0;

    for (clift_task_info *task = tasks; task < tasks + count; task++) {
        task->name = *task->name ? task->name : NULL;
        task->first_track = track;
        task->first_count = logcount;
        track += task->tracks = outputs[task->profile_output].shape.channels;
        logcount += task->counts = outputs[task->counts_output].shape.channels;
        if (outputs[task->profile_output].shape.rows != length || task->tracks % task->counts)
            return false;
    }
    return length > 1;
}

static void add_joined_output(clift_graph *graph, const clift_task_info *tasks, int count,
                              bool of_counts)
{
    clift_value joined = CLIFT_NO_VALUE;
    for (const clift_task_info *task = tasks; task < tasks + count; task++) {
        const clift_value own =
            graph->outputs[of_counts ? task->counts_output : task->profile_output].value;
        joined = task == tasks ? own : clift_build_concatenate(graph, joined, own, CLIFT_CHANNELS);
    }
    clift_build_output(graph, joined);
    if (!graph->status)
        clift_graph_name_port(graph, &graph->outputs[graph->output_count - 1],
                              of_counts ? "logcounts" : "logits", 0, of_counts ? 1 : 2);
}

clift_status clift_join_heads(clift_model *model, clift_error *err)
{
    clift_model_info *info = &model->info;
    clift_graph *graph = &model->network.graph;
    const int count = info->output_count / 2, ports = info->input_count + info->output_count;
    const int own_nodes = graph->count;

    if (count < 2)
        return CLIFT_OK;
    clift_task_info *tasks = clift_allocate(&model->memory, count, sizeof *tasks);
    clift_tensor_info *tensors = clift_allocate(&model->memory, ports + 2, sizeof *tensors);
    if (!tasks || !tensors)
        return clift_out_of_memory(err);
    if (!pair_outputs(info, tasks, count) || !place_tasks(graph->outputs, tasks, count))
        return CLIFT_OK;
    add_joined_output(graph, tasks, count, false);
    add_joined_output(graph, tasks, count, true);
    if (graph->status)
        return clift_graph_status(graph, err);

    memcpy(tensors, model->tensors, ports * sizeof *tensors);
    for (int joined = 0; joined < 2; joined++)
        tensors[ports + joined] = clift_describe_port(&graph->outputs[info->output_count + joined]);
    info->inputs = model->tensors = tensors;
    info->outputs = tensors + info->input_count;
    info->output_count += 2;
    info->tasks = count;
    model->tasks = tasks;
    model->own_nodes = own_nodes;
    return CLIFT_OK;
}

void clift_unjoin_heads(clift_model *model)
{
    if (!clift_has_joined_heads(model))
        return;
    model->network.graph.count = model->own_nodes;
    model->network.graph.output_count = model->info.output_count -= 2;
    model->own_nodes = 0;
}

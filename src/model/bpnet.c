/* BPNet's reading of a model's ports. ChromBPNet's models are read the same way. */
#include "model/bpnet.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "graph/op.h"
#include "model/exported.h"
#include "model/joined_heads.h"

static int next_control(const clift_model *model, int after, int rank)
{
    for (int port = after + 1; port < model->info.input_count; port++)
        if (port != model->sequence_input && model->info.inputs[port].rank == rank)
            return port;
    return -1;
}

/* bpnet numbers its control inputs by task, and a task may have none. */
static int task_in_name(const char *name, int otherwise)
{
    static const char prefix[] = "profile_bias_input_";
    if (!clift_has_prefix(name, prefix))
        return otherwise;
    const char *digits = name + strlen(prefix);
    return isdigit((unsigned char)*digits) && strlen(digits) <= 3 ? atoi(digits) : otherwise;
}

static bool has_shared_controls(const clift_model *model, bool has_heads)
{
    return (model->network.conventions.tasks || (has_heads && clift_is_onnx(model))) &&
           model->info.input_count == 2 && next_control(model, -1, 2) >= 0;
}

static void share_controls(clift_model *model)
{
    const int port = next_control(model, -1, 2);
    const clift_shape shape = clift_input_port(model, port)->shape;
    model->pairs[model->pair_count++] =
        (clift_control_pair){CLIFT_EVERY_TASK, port, CLIFT_NO_PORT, shape.channels};
    model->info.control_length = shape.rows;
    model->info.control_channels = shape.channels;
}

static void pair_controls(clift_model *model)
{
    const clift_port *inputs = model->network.graph.inputs;
    int count = 0, channels = 0, length = 0;

    for (int profile = -1, counts = -1; (profile = next_control(model, profile, 2)) >= 0; count++) {
        const clift_shape shape = inputs[profile].shape;
        counts = next_control(model, counts, 1);
        if (counts < 0 || inputs[counts].shape.channels != shape.channels ||
            (count && shape.rows != length))
            return;
        model->pairs[count] = (clift_control_pair){task_in_name(inputs[profile].name, count),
                                                   profile, counts, shape.channels};
        length = shape.rows;
        channels += shape.channels;
    }
    if (model->sequence_input < 0 || 1 + 2 * count != model->info.input_count)
        return;
    model->pair_count = count;
    model->info.control_length = length;
    model->info.control_channels = channels;
}

/* Its positions, or all its values if it is flat. */
static int length_of(const clift_port *output)
{
    return output->rank > 1 ? output->shape.rows : output->shape.channels;
}

/* A profile that a Dense layer makes has no positions to trace, and so one track. */
static int profile_length(const clift_model *model, int logits)
{
    const int positions = clift_model_output_positions(model, logits);
    return positions > 1 ? positions : length_of(clift_output_port(model, logits));
}

static int profile_tracks(const clift_model *model, int logits)
{
    return (int)model->info.outputs[logits].size / profile_length(model, logits);
}

/* Tracks that share counts make a task for each count; otherwise each pair of strands is a task. A
 * control input's name can show a higher task. @return 0 if the tasks would differ in size. */
static int count_tasks(const clift_model *model, int tracks, int counts)
{
    if (counts == 1)
        return 1;
    int tasks = counts < tracks || tracks % 2 ? counts : tracks / 2;
    for (int pair = 0; pair < model->pair_count; pair++)
        tasks = CLIFT_MAX(tasks, model->pairs[pair].task + 1);
    return counts % tasks == 0 ? tasks : 0;
}

/* A profile has a value for each position and track. Its tracks share the counts evenly, and if it
 * is flat they share one. */
static bool are_head_shapes(const clift_model *model, int logits, int counts)
{
    const clift_port *profile = clift_output_port(model, logits),
                     *count = clift_output_port(model, counts);
    const int tracks = profile->rank == 2 ? profile->shape.channels : 1;
    if (model->network.conventions.tasks)
        return logits == 0 && counts == 1;
    return logits != counts && profile->rank < 3 && length_of(profile) > 1 && count->rank < 2 &&
           tracks % count->shape.channels == 0;
}

static bool are_heads(const clift_model *model, int logits, int counts)
{
    const clift_tensor_info *outputs = model->info.outputs;
    const bool named =
        strcasestr(outputs[logits].name, "profile") && strcasestr(outputs[counts].name, "count");
    const bool positional =
        clift_model_output_positions(model, logits) == length_of(clift_output_port(model, logits));
    const bool are_raw =
        clift_could_be_logits(model, logits) && clift_could_be_logits(model, counts);
    return (named || (positional && are_raw)) && are_head_shapes(model, logits, counts);
}

/* Tasks are of one size, unless the file gives the tracks of each. */
static clift_status list_tasks(clift_model *model, int logits, int logcounts, int chosen,
                               clift_error *err)
{
    const clift_conventions *tool = &model->network.conventions;
    const int tracks = profile_tracks(model, logits);
    const int counts = (int)model->info.outputs[logcounts].size;

    if (chosen < 0 || (chosen && counts % chosen))
        return clift_fail(err, CLIFT_EINVAL, "`tasks` is %d, but must divide the model's %d counts",
                          chosen, counts);
    const int count = tool->tasks ? tool->tasks
                      : chosen    ? chosen
                                  : count_tasks(model, tracks, counts);
    clift_task_info *tasks = clift_allocate(&model->memory, count, sizeof *tasks);
    if (!tasks)
        return clift_out_of_memory(err);
    for (int t = 0, first = 0; t < count; first += tasks[t++].tracks)
        tasks[t] = (clift_task_info){.first_track = first,
                                     .tracks = tool->tasks ? tool->task_tracks[t] : tracks / count,
                                     .first_count = t * (counts / count),
                                     .counts = counts / count,
                                     .pseudocount = tool->log1p_counts,
                                     .profile_output = logits,
                                     .counts_output = logcounts};
    model->tasks = tasks;
    model->info.tasks = count;
    return CLIFT_OK;
}

static clift_model_kind kind_of(const clift_model *model)
{
    const clift_graph *graph = &model->network.graph;
    const clift_conventions *tool = &model->network.conventions;
    const clift_value logcounts = graph->outputs[model->info.logcounts_output].value;

    if (tool->includes_bias || graph->nodes[logcounts].op == &clift_op_log_sum_exp)
        return CLIFT_MODEL_CHROMBPNET_FULL;
    return tool->tasks || model->pair_count || profile_tracks(model, model->info.logits_output) > 1
               ? CLIFT_MODEL_BPNET
               : CLIFT_MODEL_CHROMBPNET;
}

/* Once the tasks are listed. */
static void set_heads(clift_model *model, int logits, int logcounts)
{
    clift_model_info *info = &model->info;

    model->profile_outputs[0] = info->outputs[logits].name;
    model->profile_outputs[1] = info->outputs[logcounts].name;
    info->logits_output = logits;
    info->logcounts_output = logcounts;
    info->profile_length = profile_length(model, logits);
    info->tracks_per_task = model->tasks->tracks;
    info->counts_per_task = model->tasks->counts;
    for (const clift_task_info *task = model->tasks; task < model->tasks + info->tasks; task++) {
        if (task->tracks != info->tracks_per_task)
            info->tracks_per_task = 0;
        if (task->counts != info->counts_per_task)
            info->counts_per_task = 0;
    }
    info->kind = kind_of(model);
}

bool clift_is_result_name(const char *name)
{
    return fnmatch("@(logits|logcounts|profile|counts)", name, FNM_EXTMATCH) == 0;
}

/* Leaves *logits at CLIFT_NO_PORT if the model has no such heads. */
static clift_status find_heads(const clift_model *model, const clift_model_roles *roles,
                               int *logits, int *logcounts, clift_error *err)
{
    clift_status status;

    if (!roles->profile_output != !roles->counts_output ||
        (roles->no_profile && roles->profile_output))
        return clift_fail(
            err, CLIFT_EINVAL,
            "give `profile_output` and `counts_output` together, and without `no_profile`");
    if (!roles->profile_output) {
        const bool may_have =
            !roles->no_profile && model->info.sequence_length && model->info.output_count == 2;
        for (int output = 1; may_have && output >= 0; output--)
            if (are_heads(model, output, 1 - output)) {
                *logits = output;
                *logcounts = 1 - output;
            }
        return CLIFT_OK;
    }
    if ((status = clift_model_find_output(model, roles->profile_output, logits, err)) ||
        (status = clift_model_find_output(model, roles->counts_output, logcounts, err)))
        return status;
    for (int other = 0; other < model->info.output_count; other++)
        if (other != *logits && other != *logcounts &&
            clift_is_result_name(model->info.outputs[other].name))
            return clift_fail(err, CLIFT_EINVAL,
                              "the output %s would be confused with the result of that name; give "
                              "it its role, or rename it",
                              model->info.outputs[other].name);
    if (model->info.sequence_length && are_head_shapes(model, *logits, *logcounts))
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EINVAL,
        "%s and %s cannot be the profile and counts of a DNA model; expected the shapes "
        "(positions, tracks) and (counts), with the same number of tracks for each count",
        roles->profile_output, roles->counts_output);
}

void clift_forget_profile(clift_model *model)
{
    clift_model_info *info = &model->info;

    clift_unjoin_heads(model);
    info->kind = CLIFT_MODEL_OTHER;
    model->profile_outputs[0] = NULL;
    info->logits_output = info->logcounts_output = info->profile_length = 0;
    info->tasks = info->tracks_per_task = info->counts_per_task = 0;
}

clift_status clift_read_as_bpnet(clift_model *model, const clift_model_roles *roles,
                                 clift_error *err)
{
    clift_model_info *info = &model->info;
    int logits = CLIFT_NO_PORT, logcounts = CLIFT_NO_PORT;

    clift_forget_profile(model);
    model->pair_count = info->control_length = info->control_channels = 0;
    if (!model->pairs &&
        !(model->pairs = clift_allocate(&model->memory, info->input_count, sizeof *model->pairs)))
        return clift_out_of_memory(err);
    clift_status status = find_heads(model, roles, &logits, &logcounts, err);
    if (status)
        return status;
    if (has_shared_controls(model, logits >= 0))
        share_controls(model);
    else
        pair_controls(model);
    clift_assume_conventions(model, logits, logcounts);

    if (logits >= 0)
        status = list_tasks(model, logits, logcounts, roles->tasks, err);
    else if (!roles->no_profile && info->sequence_length) {
        status = clift_join_heads(model, err);
        logits = info->output_count - 2;
        logcounts = info->output_count - 1;
    }
    if (status)
        return status;
    if (roles->tasks && !info->tasks)
        return clift_fail(err, CLIFT_EINVAL, "`tasks` needs profile and counts outputs");
    if (roles->tasks && roles->tasks != info->tasks)
        return clift_fail(err, CLIFT_EINVAL, "`tasks` is %d, but the file has %d; leave it out",
                          roles->tasks, info->tasks);
    if (roles->profile_output && !info->tasks)
        return clift_fail(err, CLIFT_EINVAL, "cannot tell how many tasks there are; give `tasks`");
    if (info->tasks)
        set_heads(model, logits, logcounts);
    else
        clift_assume_conventions(model, CLIFT_NO_PORT, CLIFT_NO_PORT);
    return CLIFT_OK;
}

const clift_task_info *clift_model_task(const clift_model *model, int task)
{
    return task >= 0 && task < model->info.tasks ? &model->tasks[task] : NULL;
}

const char *clift_describe_bpnet_roles(clift_model *model)
{
    const clift_model_info *info = &model->info;
    return clift_allocate_text(&model->memory,
                               info->tasks ? "sequence=%s profile=%s counts=%s tasks=%d"
                                           : "sequence=%s no-profile",
                               info->inputs[CLIFT_MAX(model->sequence_input, 0)].name,
                               model->profile_outputs[0], model->profile_outputs[1], info->tasks);
}

static bool same_task(const clift_task_info *a, const clift_task_info *b)
{
    return a->tracks == b->tracks && a->counts == b->counts &&
           a->profile_output == b->profile_output && a->counts_output == b->counts_output;
}

bool clift_same_bpnet_roles(const clift_model *a, const clift_model *b)
{
    const clift_conventions *x = &a->network.conventions, *y = &b->network.conventions;
    bool same = a->info.tasks == b->info.tasks &&
                a->info.profile_length == b->info.profile_length && x->shap_rule == y->shap_rule &&
                x->log1p_counts == y->log1p_counts && a->pair_count == b->pair_count &&
                memcmp(a->pairs, b->pairs, a->pair_count * sizeof *a->pairs) == 0;
    for (int task = 0; same && task < a->info.tasks; task++)
        same = same_task(&a->tasks[task], &b->tasks[task]);
    return same;
}

const char *clift_bpnet_output_name(const clift_model_info *info, int output)
{
    if (!info->profile_length)
        return NULL;
    return output == info->logits_output      ? "logits"
           : output == info->logcounts_output ? "logcounts"
                                              : NULL;
}

clift_status clift_check_bpnet_task(const clift_model_info *info, int task, bool per_strand,
                                    clift_error *err)
{
    const int tasks = CLIFT_MAX(1, info->tasks);
    if (task < 0 || task >= tasks)
        return clift_fail(err, CLIFT_EINVAL,
                          "there is no task %d: the model has %d, counted from 0", task, tasks);
    if (per_strand && info->tracks_per_task > 1 && info->outputs[info->logits_output].rank == 1)
        return clift_fail(err, CLIFT_EINVAL, "`per_strand` cannot apply to a flattened profile");
    return CLIFT_OK;
}

clift_shap_rule clift_choose_shap_rule(const clift_model *model, clift_shap_rule chosen)
{
    const clift_shap_rule own = model->network.conventions.shap_rule;
    return chosen ? chosen : own ? own : CLIFT_SHAP_RULE_BPNET;
}

const char *clift_shap_rule_name(clift_shap_rule rule)
{
    static const char *const names[] = {[CLIFT_SHAP_RULE_BPNET] = "bpnet",
                                        [CLIFT_SHAP_RULE_BPNET_LITE] = "bpnet-lite",
                                        [CLIFT_SHAP_RULE_CHERIMOYA] = "cherimoya"};
    return (size_t)rule < CLIFT_COUNT(names) ? names[rule] : NULL;
}

bool clift_bpnet_target(const clift_model *model, const char *head, int task, bool per_strand,
                        clift_target *target)
{
    const clift_model_info *info = &model->info;
    const bool is_counts = strcmp(head, "counts") == 0;
    if (!info->profile_length || (!is_counts && strcmp(head, "profile") != 0))
        return false;
    const clift_task_info *own = &model->tasks[task];
    const int output = is_counts ? own->counts_output : own->profile_output;
    /* A task's own outputs spare the backward pass the other tasks' heads. */
    const int first = clift_has_joined_heads(model) ? 0
                      : is_counts                   ? own->first_count
                                                    : own->first_track;
    const clift_span channels = {first, first + (is_counts ? own->counts : own->tracks)};

    if (is_counts)
        *target = (clift_target){CLIFT_TARGET_SUM, output, {0, 1}, channels, 0};
    else if (info->outputs[output].rank == 1)
        *target = (clift_target){
            CLIFT_TARGET_SOFTMAX, output, {0, 1}, {0, (int)info->outputs[output].size}, 0};
    else
        *target =
            (clift_target){per_strand ? CLIFT_TARGET_SOFTMAX_BY_CHANNEL : CLIFT_TARGET_SOFTMAX,
                           output,
                           {0, info->profile_length},
                           channels,
                           0};
    return true;
}

void clift_split_controls(const clift_model *model, const clift_arrays *arrays,
                          clift_allocations *memory, const void **inputs)
{
    const size_t stride = model->info.control_channels;
    const struct {
        const float *values;
        size_t pixels;
    } given[] = {{arrays->control_profile, arrays->rows * model->info.control_length},
                 {arrays->control_counts, arrays->rows}};

    for (int p = 0, first = 0; p < model->pair_count; first += model->pairs[p++].channels)
        for (int kind = 0; kind < (model->pairs[p].counts_port < 0 ? 1 : 2); kind++) {
            const size_t channels = model->pairs[p].channels, pixels = given[kind].pixels;
            const bool needs_copy = given[kind].values && model->pair_count > 1;
            float *own = needs_copy ? clift_allocate(memory, pixels, channels * sizeof *own) : NULL;
            for (size_t i = 0; own && i < pixels; i++)
                memcpy(own + i * channels, given[kind].values + i * stride + first,
                       channels * sizeof *own);
            inputs[kind ? model->pairs[p].counts_port : model->pairs[p].profile_port] =
                needs_copy ? own : given[kind].values;
        }
}

void clift_advise_on_bpnet(const clift_model *model, int task, bool may_need_per_strand,
                           const clift_observer *observer)
{
    const clift_model_info *info = &model->info;
    clift_model_advise_on_scores(model, observer);
    if (info->tasks > 1) {
        const char *name = model->tasks[task].name;
        clift_log(observer, CLIFT_NOTE, "using task %d%s of %d, counted from 0; see `task`", task,
                  name ? clift_named(" (%s)", name).text : "", info->tasks);
    }
    if (info->tasks && model->tasks[task].counts > 1 && may_need_per_strand)
        clift_log(observer, CLIFT_NOTE,
                  "the model has a count for each strand; if it was trained with "
                  "--orig-multi-loss, give `per_strand`");
}

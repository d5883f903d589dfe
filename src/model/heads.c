#include "model/heads.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `index` below 0 is left out of the name. */
static clift_status add(clift_heads *heads, const char *name, long index, clift_target target,
                        clift_error *err)
{
    char *label;
    if (heads->count == CLIFT_MAX_HEADS)
        return clift_fail(err, CLIFT_EINVAL,
                          "at most %d values can be explained at once; choose some with --heads, "
                          "as in %s:0",
                          CLIFT_MAX_HEADS, name);
    if ((index < 0 ? asprintf(&label, "%s", name) : asprintf(&label, "%s:%ld", name, index)) < 0)
        return clift_out_of_memory(err);
    heads->targets[heads->count] = target;
    heads->names[heads->count++] = label;
    for (int i = 0; i < heads->count - 1; i++)
        if (strcmp(heads->names[i], label) == 0)
            return clift_fail(err, CLIFT_EINVAL, "the head %s is named twice", label);
    return CLIFT_OK;
}

static clift_span share_of_task(int task, int each)
{
    return (clift_span){task * each, (task + 1) * each};
}

static clift_target counts_target(const clift_model *model, const clift_shap_options *options)
{
    return (clift_target){CLIFT_TARGET_SUM,
                          model->info.logcounts_output,
                          {0, 1},
                          share_of_task(options->task, model->info.counts_per_task)};
}

static clift_target profile_target(const clift_model *model, const clift_shap_options *options)
{
    const clift_model_info *info = &model->info;
    const clift_tensor_info *logits = &info->outputs[info->logits_output];
    const clift_span positions = {0, info->profile_length}, all = {0, (int)logits->size};
    if (logits->rank == 1)
        return (clift_target){CLIFT_TARGET_SOFTMAX, info->logits_output, {0, 1}, all};
    return (clift_target){
        options->per_strand ? CLIFT_TARGET_SOFTMAX_BY_CHANNEL : CLIFT_TARGET_SOFTMAX,
        info->logits_output, positions, share_of_task(options->task, info->tracks_per_task)};
}

static clift_target value_target(const clift_model *model, int output, int index)
{
    const int channels = model->network.outputs[output].shape.channels;
    const int row = index / channels, channel = index % channels;
    return (clift_target){CLIFT_TARGET_SUM, output, {row, row + 1}, {channel, channel + 1}};
}

static clift_status add_output(const clift_model *model, int output, clift_heads *heads,
                               clift_error *err)
{
    const clift_tensor_info *info = &model->info.outputs[output];
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i < (int)info->size; i++)
        status =
            add(heads, info->name, info->size == 1 ? -1 : i, value_target(model, output, i), err);
    return status;
}

static clift_status add_value(const clift_model *model, int output, const char *digits,
                              clift_heads *heads, clift_error *err)
{
    const clift_tensor_info *info = &model->info.outputs[output];
    char *end;
    const long index = strtol(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || (size_t)index >= info->size)
        return clift_fail(err, CLIFT_EINVAL, "the output %s has the indices 0 to %zu, not \"%s\"",
                          info->name, info->size - 1, digits);
    return add(heads, info->name, index, value_target(model, output, (int)index), err);
}

static clift_status no_such_head(const clift_model *model, const char *name, clift_error *err)
{
    clift_error list = {"counts, profile"};
    for (int i = 0; !model->info.profile_length && i < model->info.output_count; i++) {
        const clift_error so_far = list;
        clift_error_set(&list, "%s%s%s", i ? so_far.message : "", i ? ", " : "",
                        model->info.outputs[i].name);
    }
    return clift_fail(err, CLIFT_EINVAL, "there is no head \"%s\"; the heads are %s", name,
                      list.message);
}

static clift_status add_named(const clift_model *model, const clift_shap_options *options,
                              const char *name, clift_heads *heads, clift_error *err)
{
    if (model->info.profile_length > 0 && strcmp(name, "counts") == 0)
        return add(heads, name, -1, counts_target(model, options), err);
    if (model->info.profile_length > 0 && strcmp(name, "profile") == 0)
        return add(heads, name, -1, profile_target(model, options), err);

    for (int output = 0; output < model->info.output_count; output++) {
        const size_t length = strlen(model->info.outputs[output].name);
        if (strncmp(name, model->info.outputs[output].name, length) != 0)
            continue;
        if (name[length] == '\0')
            return add_output(model, output, heads, err);
        if (name[length] == ':')
            return add_value(model, output, name + length + 1, heads, err);
    }
    return no_such_head(model, name, err);
}

clift_status clift_heads_choose(const clift_model *model, const clift_shap_options *options,
                                clift_heads *heads, clift_error *err)
{
    const int tasks = CLIFT_MAX(1, model->info.tasks);
    clift_status status = CLIFT_OK;

    if (options->task < 0 || options->task >= tasks)
        return clift_fail(err, CLIFT_EINVAL, "there is no task %d: the model has %d, from 0",
                          options->task, tasks);
    if (options->per_strand && model->info.tracks_per_task > 1 &&
        model->info.outputs[model->info.logits_output].rank == 1)
        return clift_fail(err, CLIFT_EINVAL, "--per-strand cannot apply to a flattened profile");
    if (!options->heads && !model->info.profile_length) {
        for (int output = 0; !status && output < model->info.output_count; output++)
            status = add_output(model, output, heads, err);
        return status;
    }

    char *list = strdup(options->heads ? options->heads : "counts,profile");
    if (!list)
        return clift_out_of_memory(err);
    for (char *rest = list; !status && rest;) {
        const char *name = strsep(&rest, ",");
        status = add_named(model, options, name + strspn(name, " "), heads, err);
    }
    free(list);
    return status;
}

void clift_heads_release(clift_heads *heads)
{
    for (int i = 0; i < heads->count; i++)
        free(heads->names[i]);
    heads->count = 0;
}

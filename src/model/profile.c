#include "model/profile.h"

#include "model/bpnet.h"

/* Distributes `count` over `width` adjacent tracks of `tracks`. */
static void distribute_count(const float *logits, int positions, int tracks, int width,
                             double count, float *profile, float *totals)
{
    float largest = logits[0];
    double sum = 0;
    for (int i = 0; i < positions * tracks; i += tracks)
        for (int t = 0; t < width; t++)
            largest = logits[i + t] > largest ? logits[i + t] : largest;
    for (int t = 0; t < width; t++) {
        double track_sum = 0;
        for (int i = t; i < positions * tracks; i += tracks)
            track_sum += profile[i] = expf(logits[i] - largest);
        if (totals)
            totals[t] = (float)track_sum;
        sum += track_sum;
    }
    const double scale = count / sum;
    for (int t = 0; t < width; t++) {
        if (totals)
            totals[t] = (float)(totals[t] * scale);
        for (int i = t; i < positions * tracks; i += tracks)
            profile[i] = (float)(profile[i] * scale);
    }
}

void clift_expected_profile(const clift_model *model, const float *logits, const float *logcounts,
                            float *profile, float *totals)
{
    const clift_model_info *info = &model->info;
    for (const clift_task_info *task = model->tasks; task < model->tasks + info->tasks; task++) {
        const int width = task->tracks / task->counts;
        for (int c = 0, first = task->first_track; c < task->counts; c++, first += width)
            distribute_count(logits + first, info->profile_length, clift_track_count(info), width,
                             clift_counts_from_log(model, logcounts[task->first_count + c]),
                             profile + first, totals ? totals + first : NULL);
    }
}

/* Two tracks are two strands. The PyTorch tools reverse the order of any number. */
int clift_opposite_strand(const clift_model *model, const clift_task_info *task, int count,
                          int index)
{
    return task->tracks == 2 || model->network.conventions.shap_rule > CLIFT_SHAP_RULE_BPNET
               ? count - 1 - index
               : index;
}

bool clift_is_profile_output(const clift_model *model, int output)
{
    for (int task = 0; task < model->info.tasks; task++)
        if (output == model->tasks[task].profile_output || output == model->info.logits_output)
            return true;
    return false;
}

clift_status clift_check_strands_average(const clift_model *model, clift_error *err)
{
    const clift_model_info *info = &model->info;
    for (int output = 0; output < info->output_count; output++)
        if (!clift_bpnet_output_name(info, output) && !clift_is_profile_output(model, output) &&
            clift_model_output_positions(model, output) > 1)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: `rc_average` cannot tell how the output %s, which runs along "
                              "the sequence, maps to the other strand",
                              info->path, info->outputs[output].name);
    return CLIFT_OK;
}

/* A task's channels of an output; empty if it has none there. */
static clift_span channels_of(const clift_model_info *info, const clift_task_info *task, int output)
{
    if (output == info->logits_output)
        return (clift_span){task->first_track, task->first_track + task->tracks};
    if (output == info->logcounts_output)
        return (clift_span){task->first_count, task->first_count + task->counts};
    return (clift_span){0, output == task->profile_output  ? task->tracks
                           : output == task->counts_output ? task->counts
                                                           : 0};
}

void clift_average_strands(const clift_model *model, int output, float *values, const float *other)
{
    const clift_model_info *info = &model->info;
    const int size = (int)info->outputs[output].size;
    const int width = clift_is_profile_output(model, output) ? size / info->profile_length : size;
    bool is_of_task = false;

    for (const clift_task_info *task = model->tasks; task < model->tasks + info->tasks; task++) {
        const clift_span own = channels_of(info, task, output);
        for (int c = own.begin; c < own.end; c++) {
            const int opposite =
                own.begin + clift_opposite_strand(model, task, own.end - own.begin, c - own.begin);
            for (int i = 0; i < size; i += width)
                values[i + c] = (values[i + c] + other[size - width - i + opposite]) / 2;
            is_of_task = true;
        }
    }
    for (int i = 0; !is_of_task && i < size; i++)
        values[i] = (values[i] + other[i]) / 2;
}

#include "model/profile.h"

#include <math.h>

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

void clift_expected_profile(const clift_model_info *info, const float *logits,
                            const float *logcounts, float *profile, float *totals)
{
    const int tracks = clift_track_count(info);
    const int width = info->tracks_per_task / info->counts_per_task;
    for (int first = 0; first < tracks; first += width)
        distribute_count(logits + first, info->profile_length, tracks, width,
                         exp((double)logcounts[first / width]), profile + first,
                         totals ? totals + first : NULL);
}

int clift_mirror_index(const clift_model_info *info, int output, int index)
{
    if (!clift_bpnet_output_name(info, output))
        return index;
    if (output == info->logcounts_output)
        return info->tracks_per_task == 2 && info->counts_per_task == 2 ? index ^ 1 : index;
    const int tracks = clift_track_count(info), track = index % tracks;
    return (info->profile_length - 1 - index / tracks) * tracks +
           (info->tracks_per_task == 2 ? track ^ 1 : track);
}

void clift_average_strands(const clift_model_info *info, int output, float *values,
                           const float *other)
{
    for (int i = 0; i < (int)info->outputs[output].size; i++)
        values[i] = (values[i] + other[clift_mirror_index(info, output, i)]) / 2;
}

/* The arithmetic of counts and profile heads, one row at a time. Logits are (positions, tracks). */
#ifndef CLIFT_MODEL_PROFILE_H
#define CLIFT_MODEL_PROFILE_H

#include "clift/model.h"

static inline bool clift_has_profile(const clift_model_info *info)
{
    return info->profile_length > 0;
}

static inline int clift_track_count(const clift_model_info *info)
{
    return info->tasks * info->tracks_per_task;
}

static inline size_t clift_logit_count(const clift_model_info *info)
{
    return info->outputs[info->logits_output].size;
}

static inline size_t clift_logcount_count(const clift_model_info *info)
{
    return info->outputs[info->logcounts_output].size;
}

/** How many central bases the outputs speak of. */
static inline int clift_output_width(const clift_model_info *info)
{
    return info->profile_length ? info->profile_length : info->sequence_length;
}

/** Expected counts: each count is shared among the tracks that it covers, by one softmax.
 *  @param profile may be `logits`. @param totals the sum of each track; may be null. */
void clift_expected_profile(const clift_model_info *info, const float *logits,
                            const float *logcounts, float *profile, float *totals);

/** The place, in the other strand's output, of what lies at `index` in this one's. */
int clift_mirror_index(const clift_model_info *info, int output, int index);

/** Replaces one output for a sequence with its mean over both strands.
 *  @param other the same output for the reverse complement. */
void clift_average_strands(const clift_model_info *info, int output, float *values,
                           const float *other);

#endif

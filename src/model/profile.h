/* The arithmetic of counts and profile heads, one row at a time. Logits are (positions, tracks). */
#ifndef CLIFT_MODEL_PROFILE_H
#define CLIFT_MODEL_PROFILE_H

#include <math.h>

#include "model/model.h"

static inline bool clift_has_profile(const clift_model_info *info)
{
    return info->profile_length > 0;
}

static inline int clift_track_count(const clift_model_info *info)
{
    return info->profile_length
               ? (int)info->outputs[info->logits_output].size / info->profile_length
               : 0;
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

/** What the model's own tool takes off exp(log counts) to get counts: 1 or 0. Counts can then be
 *  as low as -1, and are left so, as the tool leaves them. */
static inline int clift_pseudocount(const clift_model *model)
{
    return model->network.conventions.log1p_counts;
}

static inline double clift_counts_from_log(const clift_model *model, double logcount)
{
    return clift_pseudocount(model) ? expm1(logcount) : exp(logcount);
}

/** Expected counts: each count is shared among the tracks that it covers, by one softmax.
 *  @param profile may be `logits`. @param totals the sum of each track; may be null. */
void clift_expected_profile(const clift_model *model, const float *logits, const float *logcounts,
                            float *profile, float *totals);

/** The place, among a task's `count` tracks or counts, of the one that is `index` on the other
 *  strand. */
int clift_opposite_strand(const clift_model *model, const clift_task_info *task, int count,
                          int index);

/** Whether an output is a profile: the logits, or one task's part of them. */
bool clift_is_profile_output(const clift_model *model, int output);

/** Fails if an output, other than a profile, runs along the sequence. */
CLIFT_NODISCARD clift_status clift_check_strands_average(const clift_model *model,
                                                         clift_error *err);

/** Replaces one output for a sequence with its mean over both strands. An output that belongs to no
 *  task is taken to mean the same on both.
 *  @param other the same output for the reverse complement. */
void clift_average_strands(const clift_model *model, int output, float *values, const float *other);

#endif

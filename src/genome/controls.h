/* The control inputs of a BPNet model, read from bigWigs. Any thread may call any function but
 * close. */
#ifndef CLIFT_GENOME_CONTROLS_H
#define CLIFT_GENOME_CONTROLS_H

#include <stddef.h>

#include "genome/control_list.h"
#include "genome/samples.h"

typedef struct clift_controls clift_controls;

/** The counts input of a smoothed channel. */
typedef enum {
    CLIFT_SMOOTHED_COUNTS_SUMMED, /* as in training and bpnet-predict */
    CLIFT_SMOOTHED_COUNTS_ZERO    /* as in bpnet-shap */
} clift_smoothed_counts;

/** Opens the tracks and checks them against the genome and the contigs of `samples`, which must
 * come from regions and outlive the controls. Nothing of `tracks` is kept. */
CLIFT_NODISCARD clift_status clift_controls_open(const clift_control_track *tracks, size_t count,
                                                 const clift_samples *samples,
                                                 clift_smoothed_counts smoothed_counts,
                                                 clift_controls **out, clift_error *err);
void clift_controls_close(clift_controls *controls);

/** A line for the user if a track lacks a contig that has samples, or names it differently; or
 * null. */
const char *clift_controls_notice(const clift_controls *controls);

/** Brings a position within [0, length) as SciPy's "reflect" does: c b a | a b c | c b a */
static inline int64_t clift_mirror(int64_t position, int64_t length)
{
    while (position < 0 || position >= length)
        position = position < 0 ? -1 - position : 2 * length - 1 - position;
    return position;
}

/** A task's tracks in order, then a smoothed copy of each that asks for one. 0 if it has none. */
size_t clift_controls_channels(const clift_controls *controls, int task);

/** Reads the central `length` positions of a sample, on its own strand. Missing values and
 * positions off the contig are 0.
 *  @param profile (length, channels)
 *  @param counts (channels): ln(1 + sum); may be null */
CLIFT_NODISCARD clift_status clift_controls_fetch(clift_controls *controls, int task, size_t sample,
                                                  size_t length, float *profile, float *counts,
                                                  clift_error *err);

/** Turns what was fetched into the other strand's.
 *  As in bpnet-predict, a task's two tracks are two strands, and so are its two smoothed copies.
 *  For CLIFT_EVERY_TASK, each task's are put in reverse order, as the PyTorch tools do. */
void clift_controls_reverse(const clift_controls *controls, int task, size_t length, float *profile,
                            float *counts);

#endif

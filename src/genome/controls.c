#include "genome/controls.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "genome/bigwig_reader.h"

typedef struct {
    char *path;
    clift_bigwig_reader *track;
    int task;
    int radius;
    double *weights; /* 2 * radius + 1, or null if there is no smoothed copy */
} control;

struct clift_controls {
    const clift_samples *samples;
    clift_smoothed_counts smoothed_counts;
    clift_error notice;
    size_t count;
    control items[];
};

static double *gaussian(double sigma, int radius)
{
    double *weights = calloc(2 * radius + 1, sizeof *weights), sum = 0;
    if (!weights)
        return NULL;
    for (int i = -radius; i <= radius; i++)
        sum += weights[radius + i] = exp(-0.5 * (i / sigma) * (i / sigma));
    for (int i = -radius; i <= radius; i++)
        weights[radius + i] /= sum;
    return weights;
}

static void add_notice(clift_controls *controls, const char *path, const clift_error *remark)
{
    clift_error_append(&controls->notice, "%s%s %s", *controls->notice.message ? "; " : "", path,
                       remark->message);
}

static clift_status check_coverage(clift_controls *controls, const control *item, clift_error *err)
{
    const size_t count = clift_samples_count(controls->samples);
    size_t absent_count = 0;
    const char *absent = NULL;
    clift_error remark = {""};
    for (size_t i = 0; i < count; i++) {
        const clift_sample sample = clift_samples_at(controls->samples, i);
        const char *name = clift_bigwig_reader_contig_name(item->track, sample.contig);
        if (!name && absent_count++ == 0)
            absent = sample.name;
        if (name && !*remark.message && strcmp(name, sample.name) != 0)
            clift_error_set(&remark,
                            "uses contig names such as %s, but the genome has %s; matching them",
                            name, sample.name);
    }
    if (absent && absent_count == count)
        return clift_fail(err, CLIFT_EINVAL,
                          "the track has none of the regions' contigs, such as %s; it is probably "
                          "for another assembly",
                          absent);
    if (*remark.message)
        add_notice(controls, item->path, &remark);
    if (absent) {
        clift_error_set(&remark, "lacks contigs such as %s, so it reads as 0 in %zu of %zu samples",
                        absent, absent_count, count);
        add_notice(controls, item->path, &remark);
    }
    return CLIFT_OK;
}

static clift_status open_control(clift_controls *controls, const clift_control_track *track,
                                 clift_error *err)
{
    clift_status status = clift_control_track_check(track, err);
    if (status)
        return status;
    const clift_genome *genome = clift_samples_genome(controls->samples);
    if (!genome)
        return clift_fail(err, CLIFT_EINVAL,
                          "FASTA records have no coordinates at which to read a track; give a "
                          "genome and regions, or "
                          "set `no_control`");
    control *item = &controls->items[controls->count++];
    item->task = track->task;
    item->radius = (track->width - 1) / 2;
    if (!(item->path = strdup(track->path)) ||
        (track->width && !(item->weights = gaussian(track->sigma, item->radius))))
        return clift_out_of_memory(err);
    if ((status = clift_bigwig_reader_open(track->path, genome, &item->track, err)))
        return status;
    return check_coverage(controls, item, err);
}

clift_status clift_controls_open(const clift_control_track *tracks, size_t count,
                                 const clift_samples *samples,
                                 clift_smoothed_counts smoothed_counts, clift_controls **out,
                                 clift_error *err)
{
    *out = NULL;
    clift_controls *controls = calloc(1, sizeof *controls + count * sizeof(control));
    if (!controls)
        return clift_out_of_memory(err);
    controls->samples = samples;
    controls->smoothed_counts = smoothed_counts;
    for (size_t i = 0; i < count; i++) {
        const clift_status status = open_control(controls, &tracks[i], err);
        if (status) {
            clift_controls_close(controls);
            return clift_wrap(err, status, "control %s", tracks[i].path);
        }
    }
    *out = controls;
    return CLIFT_OK;
}

void clift_controls_close(clift_controls *controls)
{
    if (!controls)
        return;
    for (size_t i = 0; i < controls->count; i++) {
        clift_bigwig_reader_close(controls->items[i].track);
        free(controls->items[i].weights);
        free(controls->items[i].path);
    }
    free(controls);
}

const char *clift_controls_notice(const clift_controls *controls)
{
    return *controls->notice.message ? controls->notice.message : NULL;
}

static size_t count_tracks(const clift_controls *controls, int task, bool only_smoothed)
{
    size_t count = 0;
    for (size_t i = 0; i < controls->count; i++)
        count += clift_is_track_of(controls->items[i].task, task) &&
                 (!only_smoothed || controls->items[i].weights);
    return count;
}

size_t clift_controls_channels(const clift_controls *controls, int task)
{
    return count_tracks(controls, task, false) + count_tracks(controls, task, true);
}

/* A column of the profile. */
typedef struct {
    float *values;
    int64_t length, stride;
} channel;

static void smooth(const control *item, channel from, channel to)
{
    for (int64_t i = 0; i < from.length; i++) {
        double sum = 0;
        for (int offset = -item->radius; offset <= item->radius; offset++)
            sum += item->weights[item->radius + offset] *
                   from.values[clift_mirror(i + offset, from.length) * from.stride];
        to.values[i * to.stride] = (float)sum;
    }
}

static clift_status log_count(channel of, float *count, clift_error *err)
{
    double sum = 0;
    for (int64_t i = 0; i < of.length; i++)
        sum += of.values[i * of.stride];
    *count = (float)log1p(sum);
    if (isfinite(*count))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "the values add up to %g, which has no logarithm; a control must hold read "
                      "counts, positive on both strands",
                      sum);
}

clift_status clift_controls_fetch(clift_controls *controls, int task, size_t sample, size_t length,
                                  float *profile, float *counts, clift_error *err)
{
    const clift_sample place = clift_samples_at(controls->samples, sample);
    const int64_t start = clift_central_start(place.centre, (int64_t)length, place.is_reversed);
    const size_t channels = clift_controls_channels(controls, task);
    size_t raw = 0, smoothed = count_tracks(controls, task, false);
    for (size_t i = 0; i < controls->count; i++) {
        const control *item = &controls->items[i];
        if (!clift_is_track_of(item->task, task))
            continue;
        const channel values = {profile + raw, length, channels};
        clift_status status;
        float count;
        if ((status = clift_bigwig_reader_read(item->track, place.contig, start, length,
                                               values.values, channels, err)) ||
            (status = log_count(values, &count, err)))
            return clift_wrap(err, status, "control %s: around %s:%" PRId64, item->path, place.name,
                              place.centre);
        if (counts)
            counts[raw] = count;
        if (item->weights) {
            smooth(item, values, (channel){profile + smoothed, length, channels});
            /* Mirroring at the ends keeps the sum. */
            if (counts)
                counts[smoothed] =
                    controls->smoothed_counts == CLIFT_SMOOTHED_COUNTS_SUMMED ? count : 0;
            smoothed++;
        }
        raw++;
    }
    if (place.is_reversed)
        clift_controls_reverse(controls, task, length, profile, counts);
    return CLIFT_OK;
}

static void reverse(channel of)
{
    for (int64_t i = 0, j = of.length - 1; i < j; i++, j--) {
        const float first = of.values[i * of.stride];
        of.values[i * of.stride] = of.values[j * of.stride];
        of.values[j * of.stride] = first;
    }
}

static void reverse_strands(const clift_controls *controls, int task, size_t length, float *values)
{
    const size_t channels = clift_controls_channels(controls, task);
    const bool is_every = task == CLIFT_EVERY_TASK;
    const int last = is_every ? controls->items[controls->count - 1].task : task;
    float *first = values;

    for (size_t c = 0; c < channels; c++)
        reverse((channel){values + c, length, channels});
    for (int smoothed = 0; smoothed < 2; smoothed++)
        for (int own = is_every ? 0 : task; own <= last; own++) {
            const size_t strands = count_tracks(controls, own, smoothed);
            for (size_t i = 0; (is_every || strands == 2) && i < length; i++)
                reverse((channel){first + i * channels, strands, 1});
            first += strands;
        }
}

void clift_controls_reverse(const clift_controls *controls, int task, size_t length, float *profile,
                            float *counts)
{
    reverse_strands(controls, task, length, profile);
    if (counts)
        reverse_strands(controls, task, 1, counts);
}

#include "legacy/bpnet_metrics.h"

#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/text.h"
#include "genome/controls.h"
#include "legacy/npy.h"

enum { SIGMA = 7, RADIUS = 40 };
static const double CROSS_ENTROPY_FLOOR = 1e-7;

static const char *const NAMES[CLIFT_BPNET_METRICS] = {"mnll",           "cross_entropy", "jsd",
                                                       "pearson",        "spearman",      "mse",
                                                       "true_logcounts", "pred_logcounts"};

static double mirrored(clift_vector x, int64_t i)
{
    return clift_vector_at(x, clift_mirror(i, (int64_t)x.count));
}

/* The terms are added in SciPy's order. That decides which values come out equal, and so the ranks.
 */
static clift_vector smooth(clift_vector x, double *smoothed)
{
    double weights[RADIUS + 1], sum = 0;
    for (int d = 0; d <= RADIUS; d++)
        sum += (d ? 2 : 1) * (weights[d] = exp(-0.5 / (SIGMA * SIGMA) * (d * d)));
    for (int d = 0; d <= RADIUS; d++)
        weights[d] /= sum;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)x.count; i++) {
        double value = clift_vector_at(x, i) * weights[0];
        for (int d = RADIUS; d > 0; d--)
            value += (mirrored(x, i - d) + mirrored(x, i + d)) * weights[d];
        smoothed[i] = value;
    }
    return (clift_vector){smoothed, x.count, 1};
}

/* 1 at the best and 0 at the worst. */
static double score(double value, double best, double worst)
{
    return best == worst ? 0 : fmin(fmax((value - worst) / (best - worst), 0), 1);
}

static double log_likelihood(clift_vector observed, clift_vector profile, double floor)
{
    const double total = clift_sum(profile);
    double sum = 0;
    for (size_t i = 0; i < observed.count; i++)
        if (clift_vector_at(observed, i) != 0)
            sum += clift_vector_at(observed, i) * log(clift_vector_at(profile, i) / total + floor);
    return sum;
}

/* The multinomial's coefficient and the cross entropy's scale both cancel out of this. */
static double likelihood_score(clift_vector observed, clift_vector predicted, double floor)
{
    return score(log_likelihood(observed, predicted, floor),
                 log_likelihood(observed, observed, floor),
                 log_likelihood(observed, clift_uniform(observed.count), floor));
}

void clift_bpnet_measure(const clift_bpnet_metrics *metrics, size_t cell, clift_vector observed,
                         clift_vector predicted, double *scratch)
{
    if (clift_sum(observed) == 0 || clift_sum(predicted) == 0)
        return;
    const clift_vector smoothed = smooth(observed, scratch);
    const double values[] = {
        [CLIFT_BPNET_MNLL] = likelihood_score(observed, predicted, 0),
        [CLIFT_BPNET_CROSS_ENTROPY] = likelihood_score(observed, predicted, CROSS_ENTROPY_FLOOR),
        [CLIFT_BPNET_JSD] = score(clift_js_distance(smoothed, predicted), 0,
                                  clift_js_distance(observed, clift_uniform(observed.count))),
        [CLIFT_BPNET_PEARSON] = clift_pearson(smoothed, predicted),
        [CLIFT_BPNET_SPEARMAN] = clift_spearman(smoothed, predicted, scratch + observed.count),
        [CLIFT_BPNET_MSE] = clift_mean_squared_error(observed, predicted),
    };
    for (int metric = 0; metric <= CLIFT_BPNET_MSE; metric++)
        clift_bpnet_metric(metrics, metric)[cell] = isnan(values[metric]) ? 0 : values[metric];
}

static clift_vector all_of(const clift_bpnet_metrics *metrics, int metric)
{
    return (clift_vector){clift_bpnet_metric(metrics, metric), metrics->samples * metrics->tracks,
                          1};
}

static clift_vector track_of(const clift_bpnet_metrics *metrics, int metric, size_t track)
{
    return (clift_vector){clift_bpnet_metric(metrics, metric) + track, metrics->samples,
                          metrics->tracks};
}

/* As Python prints round(value, 3). */
static clift_status write_rounded(clift_folder *folder, const char *name, double value,
                                  clift_error *err)
{
    FILE *file;
    const clift_status status = clift_folder_stream(folder, name, &file, err);
    const double rounded = nearbyint(value * 1000) / 1000;
    if (!status)
        fprintf(file, rounded == floor(rounded) ? "%.1f" : "%g", rounded);
    return status;
}

static clift_status write_counts(const clift_bpnet_metrics *metrics, clift_folder *folder,
                                 const clift_observer *observer, double *scratch, clift_error *err)
{
    double pearson[CLIFT_BPNET_MOST_TRACKS], spearman[CLIFT_BPNET_MOST_TRACKS];
    const clift_vector r = {pearson, metrics->tracks, 1}, rho = {spearman, metrics->tracks, 1};
    clift_status status = CLIFT_OK;

    for (size_t track = 0; track < metrics->tracks; track++) {
        clift_vector observed = track_of(metrics, CLIFT_BPNET_TRUE_LOGCOUNTS, track);
        clift_vector predicted = track_of(metrics, CLIFT_BPNET_PRED_LOGCOUNTS, track);
        clift_drop_missing(&observed, &predicted,
                           scratch + CLIFT_RANKING_SCRATCH * metrics->samples);
        pearson[track] = clift_pearson(observed, predicted);
        spearman[track] = clift_spearman(observed, predicted, scratch);
        clift_log(observer, CLIFT_NOTE, "log counts of track %zu: pearson %.3f, spearman %.3f",
                  track, pearson[track], spearman[track]);
        for (int metric = CLIFT_BPNET_TRUE_LOGCOUNTS; !status && metric < CLIFT_BPNET_METRICS;
             metric++)
            status = clift_npy_write(folder, clift_named("%s_%zu", NAMES[metric], track).text,
                                     track_of(metrics, metric, track), err);
    }
    if (status || (status = clift_npz_write(folder, "counts_pearson", r, 0, err)) ||
        (status = clift_npz_write(folder, "counts_spearman", rho, 0, err)) ||
        (status = write_rounded(folder, "pearson.txt", clift_sum(r) / r.count, err)))
        return status;
    return write_rounded(folder, "spearman.txt", clift_sum(rho) / rho.count, err);
}

clift_status clift_bpnet_metrics_write(const clift_bpnet_metrics *metrics, clift_folder *folder,
                                       const clift_observer *observer, clift_error *err)
{
    /* For ranking, and then for the pairs of counts that are ranked. */
    double *scratch = calloc(metrics->samples, (CLIFT_RANKING_SCRATCH + 2) * sizeof *scratch);
    clift_status status = scratch ? CLIFT_OK : clift_out_of_memory(err);

    for (int metric = 0; !status && metric <= CLIFT_BPNET_MSE; metric++) {
        const double median = clift_median(all_of(metrics, metric), scratch);
        clift_log(observer, CLIFT_NOTE, "median %s of the profiles: %.3f", NAMES[metric], median);
        status =
            clift_npz_write(folder, NAMES[metric], all_of(metrics, metric), metrics->tracks, err);
        if (!status && metric == CLIFT_BPNET_JSD)
            status = write_rounded(folder, "jsd.txt", median, err);
    }
    if (!status)
        status = write_counts(metrics, folder, observer, scratch, err);
    free(scratch);
    return status;
}

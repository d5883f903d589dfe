/* bpnet-predict's measures of agreement with the observed profiles, and their files. */
#ifndef CLIFT_LEGACY_BPNET_METRICS_H
#define CLIFT_LEGACY_BPNET_METRICS_H

#include "clift/observer.h"
#include "legacy/statistics.h"
#include "store/folder.h"

enum {
    CLIFT_BPNET_MNLL,
    CLIFT_BPNET_CROSS_ENTROPY,
    CLIFT_BPNET_JSD,
    CLIFT_BPNET_PEARSON,
    CLIFT_BPNET_SPEARMAN,
    CLIFT_BPNET_MSE,
    CLIFT_BPNET_TRUE_LOGCOUNTS,
    CLIFT_BPNET_PRED_LOGCOUNTS,
    CLIFT_BPNET_METRICS
};

enum { CLIFT_BPNET_MOST_TRACKS = 2, CLIFT_BPNET_SCRATCH = CLIFT_RANKING_SCRATCH + 1 };

typedef struct {
    size_t samples, tracks;
    double *values; /* (metric, sample, track); they start as 0, and NaN means not observed */
} clift_bpnet_metrics;

static inline double *clift_bpnet_metric(const clift_bpnet_metrics *metrics, int metric)
{
    return metrics->values + metric * metrics->samples * metrics->tracks;
}

/** Fills in all but the log counts, for one track of one sample.
 *  @param cell sample x tracks + track.
 *  @param scratch CLIFT_BPNET_SCRATCH doubles for each position. */
void clift_bpnet_measure(const clift_bpnet_metrics *metrics, size_t cell, clift_vector observed,
                         clift_vector predicted, double *scratch);

/** Writes the .npz, .npy and .txt files, and logs the medians. */
CLIFT_NODISCARD clift_status clift_bpnet_metrics_write(const clift_bpnet_metrics *metrics,
                                                       clift_folder *folder,
                                                       const clift_observer *observer,
                                                       clift_error *err);

#endif

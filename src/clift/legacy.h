/* The files of the tools that clift replaces. Part of clift.h.
 *
 * Each of these chooses rows as its tool does, runs an ordinary job on them in a working folder, so
 * that a stopped run resumes, and gives the results the tool's names and layouts. Of the clift_job
 * they take the model, device, genome, input data, output folder, arguments and observer, and the
 * regions unless said otherwise. */
#ifndef CLIFT_API_LEGACY_H
#define CLIFT_API_LEGACY_H

#include "check.h"

typedef struct {
    const char *prefix;    /* of chrombpnet's file names; no folder, and it may be empty */
    const char *subfolder; /* of the output folder, for the results; may be null */
    const char *config;    /* the tool's record of its flags, as JSON; may be null */
    const char *chrom_sizes;
    const char *const *chroms; /* unless there are none, only rows on these are used */
    size_t chrom_count;
    const char *statistics; /* chrombpnet's file of a track's quantiles; may be null */
    int threads;            /* for metrics and bigWigs; 0 for every core that the process may use */
} clift_legacy_options;

typedef struct {
    clift_shap_options shap;
    size_t sample; /* unless 0, that many rows are drawn, as pandas draws them with the seed */
    bool null_distribution; /* score a shuffle of each window in its place */
    bool presort;           /* by descending signal value */
    bool bigwig;
} clift_bpnet_shap_options;

CLIFT_API CLIFT_NODISCARD clift_status clift_bpnet_shap(const clift_job *job,
                                                        const clift_legacy_options *legacy,
                                                        const clift_bpnet_shap_options *options,
                                                        clift_error *err);

typedef struct {
    clift_predict_job_options predict;
    const char *test_indices; /* a file of row numbers, from 0; may be null */
    int window;               /* that many central positions are kept */
    bool zero_controls, bigwig;
} clift_bpnet_predict_options;

/** The regions are those that the job's input data name. */
CLIFT_API CLIFT_NODISCARD clift_status
clift_bpnet_predict(const clift_job *job, const clift_legacy_options *legacy,
                    const clift_bpnet_predict_options *options, clift_error *err);

/** @param heads "counts", "profile", or both with a comma. */
CLIFT_API CLIFT_NODISCARD clift_status clift_chrombpnet_contribs(const clift_job *job,
                                                                 const clift_legacy_options *legacy,
                                                                 const char *heads,
                                                                 clift_error *err);

/** @param tag the model's part in file names, such as "chrombpnet_nobias".
 *  @param observed a bigWig to compare with; may be null. */
CLIFT_API CLIFT_NODISCARD clift_status clift_chrombpnet_predict(const clift_job *job,
                                                                const clift_legacy_options *legacy,
                                                                const char *tag,
                                                                const char *observed,
                                                                clift_error *err);

/** @param fold a JSON file, whose "test" lists the chromosomes to use. */
CLIFT_API CLIFT_NODISCARD clift_status
clift_chrombpnet_footprints(const clift_job *job, const clift_legacy_options *legacy,
                            const char *fold, const char *motifs, clift_error *err);

/** As clift_validate_job, where `options->expected` is a folder that bpnet-shap wrote. A sample of
 *  its rows is scored again. Its config.json stands in for the job's genome and controls where
 *  these are unset, and for the options of DeepSHAP that are at their defaults. */
CLIFT_API CLIFT_NODISCARD clift_status clift_validate_legacy_folder(
    const clift_job *job, const clift_validate_options *options, bool *passed, clift_error *err);

/** Finds the model that such a folder's config.json names. @param path is the caller's to free. */
CLIFT_API CLIFT_NODISCARD clift_status clift_legacy_folder_model(const char *folder, char **path,
                                                                 clift_error *err);

#endif

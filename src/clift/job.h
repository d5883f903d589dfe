/* Jobs: files to files. Part of clift.h. */
#ifndef CLIFT_API_JOB_H
#define CLIFT_API_JOB_H

#include "engine.h"
#include "observer.h"

/** What becomes of a window that overhangs its contig. */
typedef enum { CLIFT_EDGE_SKIP, CLIFT_EDGE_PAD, CLIFT_EDGE_ERROR } clift_edge;

/** A control bigWig. With a width, the model also gets a copy smoothed by a Gaussian. */
typedef struct {
    const char *path;
    double sigma;
    int width;
} clift_control;

typedef struct {
    const clift_model *model;
    clift_device *device;

    /* Either a genome and regions, or a FASTA file of sequences as long as the model's input.
     * `regions` is a file, or a locus such as "chr8:1,001-4,000", which is always tiled.
     * Of regions and FASTA files, "-" is standard input. */
    const char *genome, *regions, *fasta;
    clift_edge edge;
    bool tile; /* cover each region with windows, instead of centring one on it */

    /* A model with control inputs needs one of these three. */
    const clift_control *controls; /* in task order */
    size_t control_count;
    const char *input_data; /* bpnet's JSON file */
    bool no_control;        /* zeros */

    const char *output; /* a folder; its files get their names only when the job has succeeded */
    bool bigwig;
    /* With `shard_count` above 0 the job does only that part of its rows; see clift_merge. */
    int shard, shard_count;
    bool overwrite; /* replace work of other settings in the folder, instead of failing */
    const char *const *arguments; /* recorded in run.json; ends with null, and may be null */
    clift_observer observer;
} clift_job;

typedef struct {
    clift_shap_options shap;
    bool float32;         /* else scores are stored as float16 */
    bool standard_errors; /* of each projected score, over the references */
    /** Null, or a FASTA file with a record for each row, which is scored in its place. The row
     *  still gives the coordinates and the controls. */
    const char *stand_ins;
} clift_shap_job_options;

typedef struct {
    bool rc_average; /* over the sequence and its reverse complement */
    bool per_strand; /* fail unless each strand has its own count, and so its own softmax */
} clift_predict_job_options;

CLIFT_API CLIFT_NODISCARD clift_status clift_shap_job(const clift_job *job,
                                                      const clift_shap_job_options *options,
                                                      clift_error *err);
CLIFT_API CLIFT_NODISCARD clift_status clift_predict_job(const clift_job *job,
                                                         const clift_predict_job_options *options,
                                                         clift_error *err);

/** Makes the results of a job whose shards have all finished. It needs nothing but the folder,
 *  so it leaves `explain_top` to a further run of the job without a shard. */
CLIFT_API CLIFT_NODISCARD clift_status clift_merge(const char *folder, clift_observer observer,
                                                   clift_error *err);

typedef struct {
    /* The lengths of the contigs. clift's own results record them. Otherwise, without either of
     * these, a contig ends where its last window does. */
    const char *genome, *chrom_sizes;
    const char *output; /* null for the folder of the results */
    bool overwrite;     /* replace tracks that exist; those of a job in its own folder always are */
    clift_observer observer;
} clift_tracks_options;

/** Writes bigWigs of the finished results in a folder, clift's or those of the legacy tools. */
CLIFT_API CLIFT_NODISCARD clift_status clift_write_tracks(const char *folder,
                                                          const clift_tracks_options *options,
                                                          clift_error *err);

#endif

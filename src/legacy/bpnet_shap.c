/* bpnet-shap. The shap job writes its layout already. */
#include <unistd.h>

#include "base/paths.h"
#include "genome/shuffle.h"
#include "legacy/bigwigs.h"

static const char *const HEADS[] = {"counts", "profile"};
static const char SHUFFLES[] = "shuffles.fa";

static clift_status choose_peaks(clift_front *front, const clift_bpnet_shap_options *options,
                                 clift_error *err)
{
    const char *path = front->given->regions;
    const clift_status status = clift_front_read(front, path, err);
    if (status)
        return status;
    if (options->sample > front->peaks.count)
        return clift_fail(err, CLIFT_EINVAL, "%s has %zu regions, too few for a sample of %zu",
                          path, front->peaks.count, options->sample);
    if (options->sample)
        clift_peaks_sample(&front->peaks, options->sample, options->shap.seed);
    if (options->presort)
        clift_peaks_sort(&front->peaks, 0, CLIFT_BY_SIGNAL);
    /* bpnet-shap keeps a row that overhangs, and users count on rows to match their BED file. */
    front->job.edge = CLIFT_EDGE_PAD;
    clift_front_drop_unfit(front, 0);
    return CLIFT_OK;
}

/* One generator serves all rows in turn, so they cannot be drawn as the job goes. */
static clift_status write_shuffles(const clift_front *front, uint32_t seed, FILE *fasta,
                                   clift_error *err)
{
    const size_t length = front->model->sequence_length, rows = front->peaks.count;
    uint8_t *bases = malloc(3 * length);
    clift_status status = CLIFT_OK;
    clift_mt19937 generator;

    if (!bases)
        return clift_out_of_memory(err);
    uint8_t *shuffled = bases + length;
    clift_mt19937_seed(&generator, seed);
    for (size_t row = 0; row < rows; row++) {
        const clift_peak *peak = &front->peaks.items[row];
        const int64_t start = peak->centre - (int64_t)(length / 2);
        if ((status = clift_tell_progress(&front->job.observer, "shuffling", row, rows, err)) ||
            (status = clift_genome_fetch(front->genome, peak->contig, start, length, bases, err)))
            break;
        clift_shuffle_as_text(bases, length, &generator, shuffled, shuffled + length);
        for (size_t i = 0; i < length; i++)
            shuffled[i] = "ACGTN"[shuffled[i]];
        fprintf(fasta, ">%zu\n%.*s\n", row, (int)length, (const char *)shuffled);
    }
    free(bases);
    return status;
}

typedef struct {
    const clift_front *front;
    clift_shap_options shap;
} null_job;

static clift_status score_shuffles(const clift_job *job, const void *context, clift_error *err)
{
    const null_job *null = context;
    char *path = clift_join_path(job->output, SHUFFLES);
    clift_folder *work = NULL;
    clift_status status;
    FILE *fasta;

    if (!path)
        return clift_out_of_memory(err);
    if (!(status = clift_folder_open(job->output, &work, err)) &&
        !(status = clift_folder_stream(work, SHUFFLES, &fasta, err)) &&
        !(status = write_shuffles(null->front, null->shap.seed, fasta, err)))
        status = clift_folder_publish(work, err);
    clift_folder_free(work);
    if (!status)
        status = clift_shap_job(
            job, &(clift_shap_job_options){.shap = null->shap, .stand_ins = path}, err);
    unlink(path);
    free(path);
    return status;
}

static clift_status score(clift_front *front, const clift_bpnet_shap_options *options,
                          clift_error *err)
{
    clift_shap_options shap = options->shap;
    shap.heads = NULL;
    if (options->null_distribution)
        return clift_front_run(front, score_shuffles, &(null_job){front, shap}, options->bigwig,
                               err);
    return clift_front_run(front, clift_front_shap, &(clift_shap_job_options){.shap = shap},
                           options->bigwig, err);
}

clift_status clift_bpnet_shap(const clift_job *job, const clift_legacy_options *legacy,
                              const clift_bpnet_shap_options *options, clift_error *err)
{
    clift_front front = {0};
    clift_status status;

    if (!(status = clift_front_open(&front, job, legacy, "shap_scores", "shap_scores.log", err)) &&
        !(status = choose_peaks(&front, options, err)) &&
        !(status = clift_front_list_peaks(&front, "peaks_valid_scores.bed",
                                          front.model->sequence_length, err)) &&
        !(status = clift_front_record(&front, "config.json", err)))
        status = score(&front, options, err);

    for (size_t head = 0; !status && head < sizeof HEADS / sizeof *HEADS; head++) {
        const clift_file_name scores = clift_name_file("%s_scores.h5", HEADS[head]);
        if (options->bigwig)
            status = clift_front_write_track(
                &front,
                (clift_front_track){.source = scores.text,
                                    .bigwig = clift_name_file("%s_scores.bw", HEADS[head]).text,
                                    .statistics =
                                        clift_name_file("%s_scores.stats.txt", HEADS[head]).text},
                err);
        if (!status)
            status = clift_front_adopt(&front, scores.text, scores.text, err);
    }
    return clift_front_finish(&front, status, err);
}

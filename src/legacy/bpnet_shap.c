/* bpnet-shap. The shap job writes its layout already. */
#include <unistd.h>

#include "base/paths.h"
#include "base/util.h"
#include "genome/shuffle.h"
#include "legacy/bigwigs.h"

static const char *const HEADS[] = {"counts", "profile"};
static const char SHUFFLES[] = "shuffles.fa";

static clift_status choose_peaks(clift_legacy_run *run, const clift_bpnet_shap_options *options,
                                 clift_error *err)
{
    const char *path = run->given->regions;
    const clift_status status = clift_legacy_read(run, path, err);
    if (status)
        return status;
    if (options->sample > run->peaks.count)
        return clift_fail(err, CLIFT_EINVAL, "%s has %zu regions, too few for a sample of %zu",
                          path, run->peaks.count, options->sample);
    if (options->sample)
        clift_peaks_sample(&run->peaks, options->sample, options->shap.seed);
    if (options->presort)
        clift_peaks_sort(&run->peaks, 0, CLIFT_BY_SIGNAL);
    /* bpnet-shap keeps a region that overhangs, and users rely on the results matching their BED
     * file. */
    run->job.edge = CLIFT_EDGE_PAD;
    clift_legacy_drop_unusable(run, 0);
    return CLIFT_OK;
}

/* One generator serves all samples in turn, so they cannot be drawn as the job goes. */
static clift_status write_shuffles(clift_legacy_run *run, uint32_t seed, FILE *fasta,
                                   clift_error *err)
{
    const size_t length = run->model->sequence_length, samples = run->peaks.count;
    uint8_t *bases = clift_allocate(&run->memory, 3, length);
    clift_status status;
    clift_mt19937 generator;

    if (!bases)
        return clift_out_of_memory(err);
    uint8_t *shuffled = bases + length;
    clift_mt19937_seed(&generator, seed);
    for (size_t row = 0; row < samples; row++) {
        const clift_peak *peak = &run->peaks.items[row];
        const int64_t start = peak->centre - (int64_t)(length / 2);
        if ((status = clift_log_progress(&run->job.observer, "shuffling", row, samples, err)) ||
            (status = clift_genome_fetch(run->genome, peak->contig, start, length, bases, err)))
            return status;
        clift_shuffle_as_text(bases, length, &generator, shuffled, shuffled + length);
        for (size_t i = 0; i < length; i++)
            shuffled[i] = "ACGTN"[shuffled[i]];
        fprintf(fasta, ">%zu\n%.*s\n", row, (int)length, (const char *)shuffled);
    }
    return CLIFT_OK;
}

static clift_status save_shuffles(clift_legacy_run *run, uint32_t seed, clift_error *err)
{
    clift_folder *work;
    clift_status status;
    FILE *fasta;
    if (!(status = clift_folder_open(run->work.path.text, &work, err)) &&
        !(status = clift_folder_stream(work, SHUFFLES, &fasta, err)) &&
        !(status = write_shuffles(run, seed, fasta, err)))
        status = clift_folder_publish(work, err);
    clift_folder_free(work);
    return status;
}

static clift_status score(clift_legacy_run *run, const clift_bpnet_shap_options *options,
                          clift_error *err)
{
    const clift_path shuffles = clift_path_in(run->work.path.text, SHUFFLES);
    clift_shap_job_options settings = {
        .shap = options->shap, .stand_ins = options->null_distribution ? shuffles.text : NULL};
    clift_status status;
    settings.shap.heads = NULL;
    if ((status = clift_legacy_prepare_job(run, options->bigwig, err)) ||
        (settings.stand_ins && (status = save_shuffles(run, settings.shap.seed, err))))
        return status;
    status = clift_legacy_run_job(run, (clift_run_options){.shap = &settings}, err);
    unlink(shuffles.text);
    return status;
}

clift_status clift_bpnet_shap(const clift_job *job, const clift_legacy_options *legacy,
                              const clift_bpnet_shap_options *options, clift_error *err)
{
    clift_legacy_run run = {0};
    clift_status status;

    if (!(status = clift_legacy_open(&run, job, legacy, "shap_scores", "shap_scores.log", err)) &&
        !(status = choose_peaks(&run, options, err)) &&
        !(status = clift_legacy_list_peaks(&run, "peaks_valid_scores.bed",
                                           run.model->sequence_length, err)) &&
        !(status = clift_legacy_record(&run, "config.json", err)))
        status = score(&run, options, err);

    for (size_t head = 0; !status && head < CLIFT_COUNT(HEADS); head++) {
        const clift_name_buffer scores = clift_named("%s_scores.h5", HEADS[head]);
        if (options->bigwig)
            status = clift_legacy_write_track(
                &run,
                (clift_legacy_track){.source = scores.text,
                                     .bigwig = clift_named("%s_scores.bw", HEADS[head]).text,
                                     .statistics =
                                         clift_named("%s_scores.stats.txt", HEADS[head]).text},
                err);
        if (!status)
            status = clift_legacy_keep_file(&run, scores.text, scores.text, err);
    }
    return clift_legacy_finish(&run, status, err);
}

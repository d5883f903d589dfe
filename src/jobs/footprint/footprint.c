/* The footprint job: each row's profile with each motif at its centre, over both strands. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "genome/bases.h"
#include "jobs/dna_job.h"
#include "jobs/footprint/means.h"
#include "model/profile.h"

typedef struct {
    const clift_job *job;
    clift_dna_inputs inputs;
    clift_engine *engine;
    const clift_model_info *model;
    const char *path; /* of the motifs */
    json_t *motifs;
    size_t size;       /* of one footprint */
    size_t row_size;   /* of a footprint for each motif */
    float *footprints; /* a batch of rows for each worker */
    float *scratch;    /* SCRATCH_PARTS for each worker, each as large as a footprint */
} footprint_job;

enum { LOGITS, LOGCOUNTS, TOTALS, OTHER_STRAND, SCRATCH_PARTS };

static float *scratch_of(const footprint_job *job, int worker, int part)
{
    return job->scratch + ((size_t)worker * SCRATCH_PARTS + part) * job->size;
}

/* The model was trained on ln(1 + counts). Here, unlike in `predict`, the 1 is taken off again. */
static void predict_reads(const footprint_job *job, int worker, int row, float *profile)
{
    const clift_model_info *model = job->model;
    const int tracks = clift_track_count(model);
    const int tracks_per_count = model->tracks_per_task / model->counts_per_task;
    float *logits = scratch_of(job, worker, LOGITS),
          *logcounts = scratch_of(job, worker, LOGCOUNTS);

    clift_engine_output(job->engine, worker, row, model->logits_output, logits);
    clift_engine_output(job->engine, worker, row, model->logcounts_output, logcounts);
    clift_expected_profile(model, logits, logcounts, profile, scratch_of(job, worker, TOTALS));
    for (int track = 0; track < tracks; track++) {
        const float kept = -expm1f(-logcounts[track / tracks_per_count]);
        for (int i = track; i < model->profile_length * tracks; i += tracks)
            profile[i] *= kept;
    }
}

/* From the mean of both strands' reads to shares of them, and their sum. */
static bool normalise(const clift_model_info *model, float *footprint)
{
    const int tracks = clift_track_count(model), values = model->profile_length * tracks;
    bool is_finite = true;
    for (int task = 0; task < model->tasks; task++) {
        const int first = task * model->tracks_per_task, end = first + model->tracks_per_task;
        double sum = 0;
        for (int track = first; track < end; track++)
            for (int i = track; i < values; i += tracks)
                sum += footprint[i];
        for (int track = first; track < end; track++)
            for (int i = track; i < values; i += tracks)
                footprint[i] = (float)(footprint[i] / sum);
        footprint[values + task] = (float)(2 * sum);
        is_finite &= isnormal(footprint[values + task]);
    }
    return is_finite;
}

/* `footprints` are the motif's for the block's first row. */
static clift_status try_motif(const footprint_job *job, clift_block block, clift_motif motif,
                              float *footprints, clift_error *err)
{
    const clift_tray *tray = &job->engine->trays[block.worker];
    const size_t length = job->model->sequence_length, width = strlen(motif.sequence);
    float *other = scratch_of(job, block.worker, OTHER_STRAND);
    clift_status status;

    if ((status = clift_dna_inputs_load(&job->inputs, block.first, block.count, tray, err)))
        return status;
    for (int row = 0; row < block.count; row++)
        clift_encode_bases(motif.sequence, width,
                           tray->bases + row * length + length / 2 - width / 2);
    if ((status = clift_compute_windows(job->job, &job->inputs, job->engine, block, err)))
        return status;
    for (int row = 0; row < block.count; row++)
        predict_reads(job, block.worker, row, footprints + row * job->row_size);

    clift_dna_inputs_reverse_complement(&job->inputs, block.count, tray);
    if ((status = clift_compute_windows(job->job, &job->inputs, job->engine, block, err)))
        return status;
    for (int row = 0; row < block.count; row++) {
        float *footprint = footprints + row * job->row_size;
        predict_reads(job, block.worker, row, other);
        clift_average_strands(job->model, job->model->logits_output, footprint, other);
        if (!normalise(job->model, footprint))
            return clift_fail(
                err, CLIFT_EINVAL,
                "line %" PRId64 ", with %s: the predicted counts are 0 or not finite, "
                "so there is no profile",
                clift_samples_at(job->inputs.rows, block.first + row).line, motif.name);
    }
    return CLIFT_OK;
}

static clift_status compute_block(void *context, clift_block block, clift_error *err)
{
    const footprint_job *job = context;
    float *footprints =
        job->footprints + (size_t)block.worker * job->engine->batch_rows * job->row_size;
    clift_status status = CLIFT_OK;

    for (size_t m = 0; !status && m < json_array_size(job->motifs); m++)
        status =
            try_motif(job, block, clift_motif_at(job->motifs, m), footprints + m * job->size, err);
    if (!status)
        fwrite(footprints, sizeof *footprints, block.count * job->row_size, block.notes);
    return status;
}

static clift_status run(footprint_job *footprint, clift_error *err)
{
    const clift_model_info *model = footprint->model;
    const clift_engine *engine = footprint->engine;
    const clift_footprint_shape shape = {model->profile_length, clift_track_count(model),
                                         model->tasks};
    const size_t motifs = json_array_size(footprint->motifs), workers = engine->workers;
    char amount[64];

    footprint->size = clift_footprint_size(shape);
    footprint->row_size = motifs * footprint->size;
    footprint->footprints =
        calloc(workers * engine->batch_rows, footprint->row_size * sizeof(float));
    footprint->scratch = calloc(workers * SCRATCH_PARTS, footprint->size * sizeof(float));
    if (!footprint->footprints || !footprint->scratch)
        return clift_out_of_memory(err);
    snprintf(amount, sizeof amount, " x %zu motif%s and a control", motifs - 1,
             motifs > 2 ? "s" : "");
    return clift_run_on_windows(
        footprint->job, &footprint->inputs,
        (clift_work){.command = "footprint",
                     .activity = "predicting",
                     .amount = amount,
                     .workers = engine->workers,
                     .batch_rows = engine->batch_rows,
                     .settings =
                         json_pack("{sO si si si}", "motifs", footprint->motifs, "positions",
                                   shape.positions, "tracks", shape.tracks, "tasks", shape.tasks),
                     .other_inputs = (const char *const[]){footprint->path, NULL},
                     .compute = compute_block,
                     .context = footprint},
        err);
}

clift_status clift_footprint_job(const clift_job *job, const clift_footprint_job_options *options,
                                 clift_error *err)
{
    footprint_job footprint = {.job = job, .path = options->motifs};
    int batch_rows;

    clift_status status = clift_work_begin(job, &batch_rows, err);
    if (status)
        return status;
    footprint.model = &job->model->info;
    if (!footprint.model->profile_length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no profile and counts heads, which footprints need",
                          job->model->path);
    if (!options->motifs || job->bigwig)
        return clift_fail(err, CLIFT_EINVAL,
                          "footprints need a file of motifs, and have no tracks");
    if (!(status = clift_motifs_read(options->motifs, footprint.model->sequence_length,
                                     &job->observer, &footprint.motifs, err)) &&
        !(status =
              clift_dna_inputs_open(job, CLIFT_SMOOTHED_COUNTS_SUMMED, &footprint.inputs, err)) &&
        !(status = clift_engine_start(
              job->model, job->device,
              (clift_engine_options){.rows = footprint.inputs.count, .batch_rows = batch_rows},
              &footprint.engine, err)))
        status = run(&footprint, err);
    free(footprint.scratch);
    free(footprint.footprints);
    clift_engine_close(footprint.engine);
    clift_dna_inputs_release(&footprint.inputs);
    json_decref(footprint.motifs);
    return status;
}

/* The footprint job: each sample's profile with each motif at its centre, over both strands. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "clift/footprint.h"
#include "engine/scores.h"
#include "genome/bases.h"
#include "jobs/dna_job.h"
#include "jobs/footprint/means.h"
#include "jobs/jobs.h"
#include "model/joined_heads.h"
#include "model/profile.h"
#include "tools/report/content.h"

typedef struct {
    clift_dna_job dna;
    const clift_model_info *model;
    json_t *motifs;
    size_t size;        /* of one footprint */
    size_t sample_size; /* of a footprint for each motif */
} footprint_job;

/* A worker's scratch is these, each as large as a footprint, then the footprints of a batch. */
enum { LOGCOUNTS, OTHER_STRAND, FOOTPRINTS };

static float *scratch_of(const footprint_job *job, clift_block block, int part)
{
    return (float *)block.scratch + part * job->size;
}

static void *make_scratch(const void *state, clift_allocations *memory)
{
    const footprint_job *job = state;
    return clift_allocate(memory,
                          FOOTPRINTS * job->size + job->dna.engine->batch_size * job->sample_size,
                          sizeof(float));
}

/* BPNet and ChromBPNet are trained on ln(1 + counts). Here, unlike in `predict`, the 1 is taken off
 * again, unless that is done already. BPReveal, whose heads are joined, adds none. */
static void predict_reads(const footprint_job *job, clift_block block, int sample, float *profile)
{
    const clift_model *model = job->dna.job->model;
    const int tracks = clift_track_count(job->model);
    float *logcounts = scratch_of(job, block, LOGCOUNTS);

    clift_batch_profile(clift_dna_job_batch(&job->dna, block), sample, profile, logcounts);
    if (clift_pseudocount(model) || clift_has_joined_heads(model))
        return;
    for (const clift_task_info *task = model->tasks; task < model->tasks + job->model->tasks;
         task++)
        for (int t = 0; t < task->tracks; t++) {
            const int count = task->first_count + t / (task->tracks / task->counts);
            const float kept = -expm1f(-logcounts[count]);
            for (int i = task->first_track + t; i < job->model->profile_length * tracks;
                 i += tracks)
                profile[i] *= kept;
        }
}

/* Scales each task's profile to sum to 1, and appends the total reads of both strands. */
static bool normalise(const clift_model *model, float *footprint)
{
    const int tracks = clift_track_count(&model->info);
    const int values = model->info.profile_length * tracks;
    bool is_finite = true;
    for (int task = 0; task < model->info.tasks; task++) {
        const int first = model->tasks[task].first_track, end = first + model->tasks[task].tracks;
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

/* `footprints` are the motif's for the block's first sample. */
static clift_status predict_with_motif(const footprint_job *job, clift_block block,
                                       clift_footprint_motif motif, float *footprints,
                                       clift_error *err)
{
    const clift_batch *batch = clift_dna_job_batch(&job->dna, block);
    const size_t length = job->model->sequence_length, width = strlen(motif.sequence);
    float *other = scratch_of(job, block, OTHER_STRAND);
    clift_status status;

    if ((status = clift_dna_job_load(&job->dna, block, err)))
        return status;
    for (int sample = 0; sample < block.count; sample++)
        clift_encode_bases(motif.sequence, width,
                           batch->bases + sample * length + length / 2 - width / 2);
    if ((status = clift_dna_job_compute(&job->dna, block, err)))
        return status;
    for (int sample = 0; sample < block.count; sample++)
        predict_reads(job, block, sample, footprints + sample * job->sample_size);

    clift_dna_inputs_reverse_complement(&job->dna.inputs, batch);
    if ((status = clift_dna_job_compute(&job->dna, block, err)))
        return status;
    for (int sample = 0; sample < block.count; sample++) {
        float *footprint = footprints + sample * job->sample_size;
        predict_reads(job, block, sample, other);
        clift_average_strands(job->dna.job->model, job->model->logits_output, footprint, other);
        if (!normalise(job->dna.job->model, footprint))
            return clift_fail(
                err, CLIFT_EINVAL,
                "line %" PRId64
                ", with %s: the predicted counts are 0 or not finite, so there is no profile",
                clift_samples_at(job->dna.inputs.samples, block.first + sample).line, motif.name);
    }
    return CLIFT_OK;
}

static clift_status compute_block(void *state, clift_block block, clift_error *err)
{
    const footprint_job *job = state;
    float *footprints = scratch_of(job, block, FOOTPRINTS);
    clift_status status = CLIFT_OK;

    for (size_t m = 0; !status && m < json_array_size(job->motifs); m++)
        status = predict_with_motif(job, block, clift_motif_at(job->motifs, m),
                                    footprints + m * job->size, err);
    if (!status)
        fwrite(footprints, sizeof *footprints, block.count * job->sample_size, block.notes);
    return status;
}

static clift_status open_footprint(void *state, clift_work *work, clift_error *err)
{
    footprint_job *job = state;
    const char *path = ((const clift_footprint_job_options *)work->options)->motifs;
    const clift_model_info *model = job->model = &work->job->model->info;
    const clift_footprint_shape shape = {model->profile_length, clift_track_count(model),
                                         model->tasks};
    clift_status status;

    if (!clift_has_profile(model))
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no profile and counts heads, and a footprint is a mean profile; "
                          "clift predict and clift shap take such models",
                          model->path);
    if (!path || work->job->bigwig)
        return clift_fail(err, CLIFT_EINVAL,
                          "footprints need a file of motifs, and have no tracks");
    if ((status = clift_motifs_read(path, model->sequence_length, &work->job->observer,
                                    &job->motifs, err)) ||
        (status = clift_dna_job_open(&job->dna, work, CLIFT_SMOOTHED_COUNTS_SUMMED, err)) ||
        (status = clift_dna_job_start(
             &job->dna, work,
             (clift_engine_setup){.options.outputs = work->job->model->profile_outputs}, err)))
        return status;
    job->size = clift_footprint_size(shape);
    job->sample_size = json_array_size(job->motifs) * job->size;
    clift_work_add_input(work, path);
    clift_add_to_amount(work, " x a control and ", json_array_size(job->motifs) - 1, "motif");
    work->settings = json_pack("{sO si si si}", "motifs", job->motifs, "positions", shape.positions,
                               "tracks", shape.tracks, "tasks", shape.tasks);
    return CLIFT_OK;
}

static void advise(const void *state)
{
    const footprint_job *job = state;
    size_t count = 0;
    const char *example = NULL;

    clift_dna_job_log_inputs(&job->dna);
    clift_dna_inputs_log_reversal(&job->dna.inputs, &job->dna.job->observer);
    for (size_t m = 0; m < json_array_size(job->motifs); m++) {
        const clift_footprint_motif motif = clift_motif_at(job->motifs, m);
        if (strchr(motif.sequence, 'N') && count++ == 0)
            example = motif.name;
    }
    if (count)
        clift_log(&job->dna.job->observer, CLIFT_WARNING,
                  "the motif %s%s N, which erases the background base, as in chrombpnet; that "
                  "changes the profile too, so write bases in its place, or compare with a motif "
                  "of the Ns alone",
                  example, count > 1 ? " and others have" : " has");
}

static void close_footprint(void *state)
{
    clift_dna_job_close(state);
    json_decref(((footprint_job *)state)->motifs);
}

const clift_job_type clift_footprint_type = {
    .name = "footprint",
    .activity = "predicting",
    .results = "@(footprints.@(h5|svg)|" CLIFT_DNA_LISTS ")",
    .state_size = sizeof(footprint_job),
    .open = open_footprint,
    .close = close_footprint,
    .advise = advise,
    .make_scratch = make_scratch,
    .compute = compute_block,
    .checksum = clift_dna_job_checksum,
    .finish = clift_footprint_finish,
    .report = clift_gather_footprints,
};

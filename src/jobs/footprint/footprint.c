/* The footprint job: each sample's profile with each motif at its centre, over both strands. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "clift/footprint.h"
#include "engine/scores.h"
#include "jobs/footprint/means.h"
#include "jobs/footprint/motif_job.h"
#include "jobs/footprint/placement.h"
#include "model/joined_heads.h"
#include "model/profile.h"
#include "tools/report/content.h"

typedef struct {
    clift_motif_job base;
    const clift_model *model;
    size_t size; /* of one footprint */
} footprint_job;

/* The scratch's `work` is these, each as large as a footprint. */
enum { LOGCOUNTS, OTHER_STRAND, WORK_PARTS };

static float *work_of(const footprint_job *job, clift_block block, int part)
{
    return ((clift_motif_scratch *)block.scratch)->work + part * job->size;
}

/* BPNet and ChromBPNet are trained on ln(1 + counts). Here, unlike in `predict`, the 1 is taken off
 * again, unless that is done already. BPReveal, whose heads are joined, adds none. */
static void predict_reads(const footprint_job *job, clift_block block, int sample, float *profile)
{
    const clift_model *model = job->model;
    const int tracks = clift_track_count(&model->info);
    float *logcounts = work_of(job, block, LOGCOUNTS);

    clift_batch_profile(clift_dna_job_batch(&job->base.dna, block), sample, profile, logcounts);
    if (clift_pseudocount(model) || clift_has_joined_heads(model))
        return;
    for (const clift_task_info *task = model->tasks; task < model->tasks + model->info.tasks;
         task++)
        for (int t = 0; t < task->tracks; t++) {
            const int count = task->first_count + t / (task->tracks / task->counts);
            const float kept = -expm1f(-logcounts[count]);
            for (int i = task->first_track + t; i < model->info.profile_length * tracks;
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

/* The forward strand's reads wait in `footprint` for the other's. */
static bool add_strand(const footprint_job *job, clift_block block, int sample, float *footprint)
{
    const bool reverse = ((clift_motif_scratch *)block.scratch)->reverse;
    float *reads = reverse ? work_of(job, block, OTHER_STRAND) : footprint;

    predict_reads(job, block, sample, reads);
    if (reverse)
        clift_average_strands(job->model, job->model->info.logits_output, footprint, reads);
    return !reverse || normalise(job->model, footprint);
}

/* `footprints` are the motif's for the block's first sample. */
static clift_status predict_with_motif(const footprint_job *job, clift_block block,
                                       const clift_motif *motif, float *footprints,
                                       clift_error *err)
{
    const clift_dna_job *dna = &job->base.dna;
    const clift_motif_scratch *scratch = block.scratch;
    const int length = job->model->info.sequence_length;
    const clift_placement placement =
        clift_on_strand(clift_centre_motif(motif, length), length, scratch->reverse);
    uint8_t *bases = clift_dna_job_batch(dna, block)->bases;

    memcpy(bases, scratch->background, (size_t)block.count * length);
    for (int sample = 0; sample < block.count; sample++)
        clift_write_motif(placement, CLIFT_N_ERASES, bases + (size_t)sample * length);
    const clift_status status = clift_dna_job_compute(dna, block, err);
    for (int sample = 0; !status && sample < block.count; sample++)
        if (!add_strand(job, block, sample, footprints + sample * job->base.noted_floats))
            return clift_fail(
                err, CLIFT_EINVAL,
                "line %" PRId64
                ", with %s: the predicted counts are 0 or not finite, so there is no profile",
                clift_samples_at(dna->inputs.samples, block.first + sample).line, motif->name);
    return status;
}

static clift_status measure_footprints(const void *state, clift_block block, clift_error *err)
{
    static const clift_motif CONTROL = {.name = "control"};
    const footprint_job *job = state;
    const clift_motif_set *set = &job->base.motifs;
    float *footprints = ((clift_motif_scratch *)block.scratch)->notes;
    clift_status status = CLIFT_OK;

    for (size_t m = 0; !status && m <= set->count; m++)
        status = predict_with_motif(job, block, m ? &set->motifs[m - 1] : &CONTROL,
                                    footprints + m * job->size, err);
    return status;
}

static clift_status open_footprint(void *state, clift_work *work, clift_error *err)
{
    footprint_job *job = state;
    clift_motif_job *base = &job->base;
    const char *path = ((const clift_footprint_job_options *)work->options)->motifs;
    const clift_model *model = job->model = work->job->model;
    const clift_footprint_shape shape = {model->info.profile_length,
                                         clift_track_count(&model->info), model->info.tasks};
    json_t *motifs;
    clift_status status;

    if (!clift_has_profile(&model->info))
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no profile and counts heads, and a footprint is a mean profile; "
                          "clift marginalize takes such models",
                          model->info.path);
    if ((status = clift_motif_job_open(base, work, path, err)))
        return status;
    if ((status = clift_list_footprint_motifs(&base->motifs, &motifs, err)))
        return clift_wrap(err, status, "%s", path);
    work->settings = json_pack("{so si si si}", "motifs", motifs, "positions", shape.positions,
                               "tracks", shape.tracks, "tasks", shape.tasks);
    job->size = clift_footprint_size(shape);
    base->both_strands = true;
    base->noted_floats = (1 + base->motifs.count) * job->size;
    base->work_floats = WORK_PARTS * job->size;
    base->measure = measure_footprints;
    status = clift_motif_job_start(
        base, work, (clift_engine_setup){.options.outputs = model->profile_outputs}, err);
    clift_add_to_amount(work, " x a control and ", base->motifs.count, "motif");
    return status;
}

static void advise(const void *state)
{
    const clift_motif_job *job = state;
    size_t count = 0;
    const char *example = NULL;

    clift_motif_job_log_inputs(job);
    for (size_t m = 0; m < job->motifs.count; m++)
        if (strchr(job->motifs.motifs[m].letters, 'N') && count++ == 0)
            example = job->motifs.motifs[m].name;
    if (count)
        clift_log(&job->dna.job->observer, CLIFT_WARNING,
                  "the motif %s%s N, which erases the background base, as in chrombpnet; that "
                  "changes the profile too, so write bases in its place, or compare with a motif "
                  "of the Ns alone",
                  example, count > 1 ? " and others have" : " has");
}

const clift_job_type clift_footprint_type = {
    .name = "footprint",
    .activity = "predicting",
    .results = "@(footprints.@(h5|svg)|" CLIFT_DNA_LISTS ")",
    .state_size = sizeof(footprint_job),
    .open = open_footprint,
    .close = clift_dna_job_close,
    .advise = advise,
    .make_scratch = clift_motif_job_scratch,
    .compute = clift_motif_job_compute,
    .checksum = clift_dna_job_checksum,
    .finish = clift_footprint_finish,
    .report = clift_gather_footprints,
};

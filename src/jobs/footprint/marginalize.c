/* The marginalize job: how far each insertion moves each head. An insertion is a wide mutation, so
 * the engine recomputes only what it reaches. */
#include <string.h>

#include "base/json.h"
#include "base/sized_options.h"
#include "engine/advice.h"
#include "engine/mutations.h"
#include "jobs/footprint/insertions.h"
#include "jobs/footprint/marginals.h"
#include "jobs/footprint/motif_job.h"
#include "jobs/head_files.h"
#include "model/bpnet.h"
#include "model/profile.h"
#include "tools/report/content.h"

/* Insertions run in rounds, which bounds the memory. Each round repeats the background's pass. */
enum { MOST_IN_A_ROUND = 512 };

typedef struct {
    clift_motif_job base;
    clift_marginalize_options options;
    clift_insertions insertions;
} marginalize_job;

/* The scratch's `work` holds a sample's effects as [insertion][head]. */
static float *effects_of(const marginalize_job *job, clift_block block, int sample, int insertion)
{
    const size_t place = (size_t)sample * job->insertions.count + insertion;
    return ((clift_motif_scratch *)block.scratch)->work +
           place * job->base.dna.engine->heads->count;
}

static void set_edit(const clift_batch *batch, const clift_motif_scratch *scratch, int edit,
                     int sample, const clift_insertion *insertion)
{
    const clift_engine *engine = batch->engine;
    uint8_t *window = scratch->edited + engine->positions.begin;

    memcpy(window, clift_window_bases(batch, sample), engine->edit_width);
    for (int part = 0; part < CLIFT_PAIR && insertion->parts[part].motif; part++)
        clift_write_motif(clift_on_strand(insertion->parts[part],
                                          engine->model->info.sequence_length, scratch->reverse),
                          CLIFT_N_KEEPS_BACKGROUND, scratch->edited);
    clift_batch_set_edit(batch, edit, sample, window);
}

static clift_status run_round(const marginalize_job *job, clift_block block, int first,
                              clift_error *err)
{
    clift_batch *batch = clift_dna_job_batch(&job->base.dna, block);
    const int edits = CLIFT_MIN(batch->engine->references, job->insertions.count - first);

    batch->substitution_count = edits;
    for (int edit = 0; edit < edits; edit++)
        for (int sample = 0; sample < block.count; sample++)
            set_edit(batch, block.scratch, edit, sample, &job->insertions.items[first + edit]);
    const clift_status status = clift_dna_job_compute(&job->base.dna, block, err);
    for (int sample = 0; !status && sample < block.count; sample++)
        for (int edit = 0; edit < edits; edit++)
            for (int head = 0; head < batch->engine->heads->count; head++)
                effects_of(job, block, sample, first + edit)[head] =
                    clift_batch_edit_effect(batch, head, edit, sample);
    return status;
}

/* Adds one strand's share to the notes, whose order marginals.h gives. */
static void note_effects(const marginalize_job *job, clift_block block, int sample)
{
    const clift_insertions *list = &job->insertions;
    const int heads = job->base.dna.engine->heads->count, reported = list->motifs + list->pairs;
    const float share = job->base.both_strands ? 0.5f : 1;
    float *note = ((clift_motif_scratch *)block.scratch)->notes + sample * job->base.noted_floats;

    for (int i = 0; i < reported; i++)
        for (int head = 0; head < heads; head++)
            *note++ += share * effects_of(job, block, sample, i)[head];
    for (int i = list->motifs; i < reported; i++) {
        const float *pair = effects_of(job, block, sample, i);
        const float *first = effects_of(job, block, sample, list->items[i].alone[0]);
        const float *second = effects_of(job, block, sample, list->items[i].alone[1]);
        for (int head = 0; head < heads; head++)
            *note++ += share * (pair[head] - (first[head] + second[head]));
    }
}

static clift_status measure_effects(const void *state, clift_block block, clift_error *err)
{
    const marginalize_job *job = state;
    const int round = job->base.dna.engine->references;
    clift_status status = CLIFT_OK;

    for (int first = 0; !status && first < job->insertions.count; first += round)
        status = run_round(job, block, first, err);
    for (int sample = 0; !status && sample < block.count; sample++)
        note_effects(job, block, sample);
    return status;
}

/* Strands can be averaged only for a head that means the same on both. */
static clift_status check_strands(const clift_engine *engine, clift_error *err)
{
    const clift_model *model = engine->model;

    for (int head = 0; head < engine->heads->count; head++) {
        const char *name = engine->heads->names[head];
        const clift_target *target = &engine->heads->targets[head];
        const int positions = clift_model_output_positions(model, target->output);
        const bool is_symmetric =
            clift_has_profile(&model->info)
                ? clift_bpnet_target(model, name, 0, false, &(clift_target){0})
                : clift_target_cells(target) == (size_t)positions;
        if (!is_symmetric)
            return clift_fail(err, CLIFT_EINVAL,
                              "`rc_average` cannot tell how the head %s maps to the other strand; "
                              "give `heads` %s",
                              name,
                              clift_has_profile(&model->info)
                                  ? "counts or profile"
                                  : "a sum over positions, as NAME:sum");
    }
    return CLIFT_OK;
}

static clift_status start(marginalize_job *job, clift_work *work, clift_error *err)
{
    static const char *const NO_OUTPUTS[] = {NULL};
    const clift_marginalize_options *options = &job->options;
    const char *usual_heads = clift_has_profile(&work->job->model->info) ? "counts" : NULL;
    const int rounds = CLIFT_CEIL_DIV(job->insertions.count, MOST_IN_A_ROUND);
    const clift_engine_setup setup = {
        .options = {.method = CLIFT_METHOD_MUTAGENESIS,
                    .outputs = NO_OUTPUTS,
                    .heads = options->heads ? options->heads : usual_heads,
                    .task = options->task,
                    .per_strand = options->per_strand,
                    .full = options->full},
        .positions = job->insertions.positions,
        .edits = CLIFT_CEIL_DIV(job->insertions.count, rounds)};
    const clift_status status = clift_motif_job_start(&job->base, work, setup, err);

    return status || !options->rc_average ? status : check_strands(job->base.dna.engine, err);
}

static void describe(const marginalize_job *job, clift_work *work)
{
    const clift_marginalize_options *options = &job->options;
    const clift_insertions *list = &job->insertions;
    const clift_heads *heads = job->base.dna.engine->heads;
    json_t *motifs = json_array();

    for (int m = 0; m < list->motifs; m++) {
        const clift_motif *motif = list->items[m].parts[0].motif;
        motifs = clift_json_append(
            motifs, json_pack("{ss ss}", "name", motif->name, "sequence", motif->letters));
    }
    work->settings =
        json_pack("{so so si sb sb sb}", "motifs", motifs, "heads", clift_head_names(heads), "task",
                  options->task, "per_strand", options->per_strand, "rc_average",
                  options->rc_average, "full", options->full);
    if (list->pairs) {
        clift_work_add_setting(work, "gaps",
                               json_pack("[ii]", options->first_gap, options->last_gap));
        clift_add_to_amount(work, " x 4 orientations x ", list->pairs / CLIFT_ORIENTATIONS, "gap");
    } else {
        clift_add_to_amount(work, " x ", list->motifs, "motif");
    }
    clift_add_to_amount(work, " x ", heads->count, "head");
}

static clift_status open_marginalize(void *state, clift_work *work, clift_error *err)
{
    marginalize_job *job = state;
    const clift_insertions *list = &job->insertions;
    clift_motif_job *base = &job->base;
    clift_status status;

    if ((status =
             clift_copy_sized_options(&job->options, sizeof job->options, work->options, err)) ||
        (status = clift_motif_job_open(base, work, job->options.motifs, err)) ||
        (status = clift_list_insertions(&base->motifs, &job->options,
                                        work->job->model->info.sequence_length, &work->memory,
                                        &job->insertions, err)) ||
        (status = start(job, work, err)))
        return status;
    const size_t heads = base->dna.engine->heads->count;
    base->both_strands = job->options.rc_average;
    base->noted_floats = heads * (list->motifs + 2 * list->pairs);
    base->work_floats = heads * list->count * base->dna.engine->batch_size;
    base->measure = measure_effects;
    describe(job, work);
    return CLIFT_OK;
}

static void advise(const void *state)
{
    const marginalize_job *job = state;
    const clift_engine *engine = job->base.dna.engine;
    const clift_observer *observer = &job->base.dna.job->observer;

    clift_motif_job_log_inputs(&job->base);
    clift_advise_on_method(engine, observer);
    clift_advise_on_logits(engine, observer);
    clift_advise_on_bpnet(engine->model, job->options.task,
                          job->options.heads && !job->options.per_strand, observer);
}

const clift_job_type clift_marginalize_type = {
    .name = "marginalize",
    .activity = "inserting",
    .results = "@(marginals.tsv|spacing.tsv|" CLIFT_DNA_LISTS ")",
    .state_size = sizeof(marginalize_job),
    .open = open_marginalize,
    .close = clift_dna_job_close,
    .advise = advise,
    .make_scratch = clift_motif_job_scratch,
    .compute = clift_motif_job_compute,
    .checksum = clift_dna_job_checksum,
    .finish = clift_marginals_finish,
    .report = clift_gather_marginals,
};

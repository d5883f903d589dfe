#include "jobs/dna_job.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text_cell.h"
#include "engine/advice.h"
#include "model/bpnet.h"
#include "model/profile.h"
#include "run/workspace.h"
#include "tools/tracks/contigs.h"

static clift_status list_regions(const clift_dna_inputs *inputs, clift_lists *lists,
                                 clift_error *err)
{
    const clift_contig *contigs = clift_genome_contigs(inputs->genome);
    clift_status status;
    FILE *file;

    if ((status = clift_lists_add(lists, "regions.bed", &file, err)) ||
        (status = clift_samples_write_regions(inputs->samples, file, err)) ||
        (status = clift_lists_add(lists, CLIFT_CONTIGS, &file, err)))
        return status;
    for (int i = 0; i < clift_genome_contig_count(inputs->genome); i++) {
        clift_write_text_cell(contigs[i].name, file);
        fprintf(file, "\t%" PRId64 "\n", contigs[i].length);
    }
    return CLIFT_OK;
}

static clift_status list_centres(const clift_dna_inputs *inputs, clift_lists *lists,
                                 clift_error *err)
{
    FILE *file;
    const clift_status status = clift_lists_add(lists, CLIFT_CENTRES, &file, err);
    for (size_t i = 0; !status && i < inputs->count; i++) {
        const clift_sample sample = clift_samples_at(inputs->samples, i);
        fputs_unlocked(sample.name, file);
        clift_write_next_whole(sample.centre, file);
        fputs_unlocked(sample.is_reversed ? CLIFT_REVERSED "\n" : "\n", file);
    }
    return status;
}

void clift_add_to_amount(clift_work *work, const char *before, size_t count, const char *noun)
{
    const size_t used = strlen(work->amount);
    snprintf(work->amount + used, sizeof work->amount - used, "%s%zu %s%s", before, count, noun,
             count == 1 ? "" : "s");
}

static bool is_tiled(const clift_dna_job *dna)
{
    return clift_samples_summary(dna->inputs.samples)->options.tile > 0;
}

/* These are not settings, since regions.bed tells jobs apart, and released jobs lack them. */
static void record_regions(clift_work *work, const clift_region_summary *regions)
{
    clift_work_record_centring(work, &regions->centring);
    if (regions->options.tile)
        clift_work_record_reading(work, "tile_width", json_integer(regions->options.tile));
    if (*regions->locus.text)
        clift_work_record_reading(work, "locus", clift_json_text(regions->locus.text));
}

/* Browser tracks are made without the model, so they need to be told which tracks are strands. */
static void record_strands(clift_work *work)
{
    const clift_model *model = work->job->model;
    const clift_task_info *tasks = model->tasks;

    clift_work_add_setting(work, "stranded", json_true());
    if (!clift_has_profile(&model->info))
        return;
    json_t *opposite = json_array();
    for (const clift_task_info *task = tasks; task < tasks + model->info.tasks; task++)
        for (int t = 0; t < task->tracks; t++) {
            const int track =
                task->first_track + clift_opposite_strand(model, task, task->tracks, t);
            opposite = clift_json_append(opposite, json_integer(track));
        }
    clift_work_record_reading(work, "opposite_tracks", opposite);
}

clift_status clift_dna_job_open(clift_dna_job *dna, clift_work *work,
                                clift_smoothed_counts smoothed_counts, clift_error *err)
{
    const clift_job *job = work->job;
    clift_status status;

    dna->inputs.cache = work->context.inputs;
    dna->inputs.centre = work->overrides->centre;
    dna->inputs.stranded = work->overrides->stranded;
    if (job->fasta && (dna->inputs.centre || dna->inputs.stranded))
        return clift_fail(err, CLIFT_EINVAL, "%s needs regions on a genome, not `fasta`",
                          dna->inputs.centre ? "`centre`" : "`stranded`");
    if ((status = clift_extra_inputs_choose(&dna->inputs.extra, job, work->overrides, err)) ||
        (status = clift_dna_inputs_open(job, smoothed_counts, &dna->inputs, err)))
        return status;
    if (dna->inputs.genome)
        record_regions(work, clift_samples_summary(dna->inputs.samples));
    if (dna->inputs.stranded)
        record_strands(work);
    return clift_extra_inputs_read(&dna->inputs.extra, dna->inputs.samples,
                                   job->fasta ? job->fasta : job->regions, &job->observer, err);
}

void clift_work_record_centring(clift_work *work, const clift_centring *centring)
{
    clift_work_record_reading(work, "centre", json_string(clift_centre_name(centring->chosen)));
}

clift_status clift_dna_job_start(clift_dna_job *dna, clift_work *work, clift_engine_setup setup,
                                 clift_error *err)
{
    const clift_job *job = dna->job = work->job;
    clift_status status;

    dna->options = setup.options;

    work->samples = dna->inputs.count;
    if ((status = clift_work_start_engine(work, setup, &dna->engine, err)) ||
        (status = list_centres(&dna->inputs, &work->lists, err)) ||
        (status = clift_work_add_dna(work, &dna->inputs, "skipped.tsv", err)))
        return status;
    work->skipped = clift_samples_skipped_count(dna->inputs.samples);
    clift_add_to_amount(work, "", work->samples,
                        job->fasta      ? "sequence"
                        : is_tiled(dna) ? "tile"
                                        : "region");
    return dna->inputs.genome ? list_regions(&dna->inputs, &work->lists, err) : CLIFT_OK;
}

void clift_dna_job_close(void *state)
{
    clift_dna_job *dna = state;
    clift_engine_close(dna->engine);
    clift_dna_inputs_release(&dna->inputs);
}

void clift_log_inputs(const clift_observer *observer, const clift_dna_inputs *inputs,
                      const char *what, const char *list)
{
    const size_t skipped = clift_samples_skipped_count(inputs->samples);

    if (clift_samples_notice(inputs->samples))
        clift_log(observer, CLIFT_NOTE, "%s", clift_samples_notice(inputs->samples));
    if (inputs->controls && clift_controls_notice(inputs->controls))
        clift_log(observer, CLIFT_NOTE, "%s", clift_controls_notice(inputs->controls));
    clift_extra_inputs_log(&inputs->extra, observer);
    if (skipped)
        clift_log(observer, CLIFT_WARNING, "skipping %zu of %zu %s; %s says why", skipped,
                  skipped + inputs->count, what, list);
}

/* A legacy command writes its job's regions itself, and has none of the options that notes name. */
static bool has_users_regions(const clift_job *job)
{
    return job->regions && fnmatch("*" CLIFT_INTERIM_SUFFIX, job->output, 0) != 0;
}

static void log_strands(const clift_observer *observer, const clift_region_summary *regions)
{
    const size_t count = regions->minus_strand;
    if (count)
        clift_log(
            observer, CLIFT_NOTE, "%zu %s on the minus strand, %s", count,
            count == 1 ? "region is" : "regions are",
            regions->options.stranded
                ? "and scored as the reverse complement"
                : "but every window is scored on the forward strand unless you give `stranded`");
    else if (regions->options.stranded)
        clift_log(observer, CLIFT_WARNING,
                  "no region has the strand - in column 6, so `stranded` changes nothing");
}

void clift_dna_job_log_inputs(const clift_dna_job *dna)
{
    const clift_job *job = dna->job;
    const clift_region_summary *regions = clift_samples_summary(dna->inputs.samples);

    if (has_users_regions(job)) {
        clift_log_centring(&job->observer, job->regions, &regions->centring);
        log_strands(&job->observer, regions);
    }
    clift_log_inputs(&job->observer, &dna->inputs, is_tiled(dna) ? "tiles" : "regions",
                     "skipped.tsv");
}

static void log_unscored_parts(const clift_job *job, const clift_region_summary *regions)
{
    if (regions->too_long)
        clift_log(&job->observer, CLIFT_NOTE,
                  "%zu %s longer than the model's input of %d bases, and only the centre is "
                  "scored; `tile` covers the whole",
                  regions->too_long, regions->too_long == 1 ? "region is" : "regions are",
                  job->model->info.sequence_length);
}

void clift_dna_job_advise(const void *state)
{
    const clift_dna_job *dna = state;
    clift_dna_job_log_inputs(dna);
    if (has_users_regions(dna->job))
        log_unscored_parts(dna->job, clift_samples_summary(dna->inputs.samples));
    if (dna->inputs.stranded)
        clift_dna_inputs_log_reversal(&dna->inputs, &dna->job->observer);
    clift_advise_on_method(dna->engine, &dna->job->observer);
    clift_advise_on_logits(dna->engine, &dna->job->observer);
    if (dna->engine->heads->count)
        clift_advise_on_bpnet(dna->job->model, dna->options.task, !dna->options.per_strand,
                              &dna->job->observer);
}

clift_status clift_dna_job_load(const clift_dna_job *dna, clift_block block, clift_error *err)
{
    return clift_dna_inputs_load(&dna->inputs, block.first, block.count,
                                 clift_dna_job_batch(dna, block), err);
}

clift_status clift_dna_job_compute(const clift_dna_job *dna, clift_block block, clift_error *err)
{
    clift_batch *batch = clift_dna_job_batch(dna, block);
    const clift_status status = clift_batch_compute(batch, err);

    for (int sample = 0; !status && sample < block.count; sample++)
        if (!clift_batch_is_finite(batch, sample))
            return clift_fail(err, CLIFT_EINVAL, "%s: line %" PRId64 ": %s",
                              dna->job->fasta ? dna->job->fasta : dna->job->regions,
                              clift_samples_at(dna->inputs.samples, block.first + sample).line,
                              clift_batch_why_not_finite(batch, sample));
    return status;
}

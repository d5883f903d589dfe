#include "engine/dna_inputs.h"

#include "base/log.h"
#include "base/text.h"
#include "genome/bases.h"
#include "genome/locus.h"
#include "model/bpnet.h"
#include "model/profile.h"

static clift_status open_rows(const clift_job *job, clift_dna_inputs *inputs, clift_error *err)
{
    const size_t length = job->model->info.sequence_length;
    clift_input_cache *cache = inputs->cache ? inputs->cache : &inputs->own_cache;
    clift_cached_input *cached;
    clift_status status;

    if (job->fasta ? job->genome || job->regions : !job->genome || !job->regions)
        return clift_fail(err, CLIFT_EINVAL, "give either a genome and regions, or a FASTA file");
    if (job->fasta && (job->bigwig || job->tile))
        return clift_fail(err, CLIFT_EINVAL, "%s needs regions on a genome, not `fasta`",
                          job->tile ? "`tile`" : "`bigwig`");
    const int tile = inputs->tile ? inputs->tile : clift_output_width(&job->model->info);
    const bool is_tiled = job->tile || (job->regions && clift_is_locus(job->regions));
    const clift_window_options options = {length, is_tiled ? tile : 0, job->edge, inputs->centre,
                                          inputs->stranded};
    const clift_input_key key = {CLIFT_CACHED_SEQUENCES, job->fasta ? job->fasta : job->regions,
                                 length, options.tile};
    if ((job->genome && (status = clift_input_cache_genome(cache, job->genome, &job->observer,
                                                           &inputs->genome, err))) ||
        (status = clift_input_cache_find(cache, key, &cached, err)))
        return status;
    if (!cached->samples)
        status = job->fasta ? clift_samples_from_fasta(job->fasta, &job->observer, length,
                                                       job->edge, &cached->samples, err)
                            : clift_samples_from_tiles(job->regions, &job->observer, inputs->genome,
                                                       options, &cached->samples, err);
    inputs->samples = cached->samples;
    return status;
}

static clift_status check_control_choice(const clift_job *job, clift_error *err)
{
    const clift_model *model = job->model;
    const int choices = (job->control_count > 0) + (job->input_data != NULL) + job->no_control;

    if (choices > 1)
        return clift_fail(err, CLIFT_EINVAL,
                          "give only one of `control`, `input_data` and `no_control`");
    if (model->info.input_count == 1 || job->no_control)
        return CLIFT_OK;
    if (!model->pair_count)
        return clift_refuse_missing_input(model, model->sequence_input == 0, err);
    if (job->fasta)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has control inputs, but FASTA records have no coordinates at which "
                          "to read tracks; give `no_control` for zeros",
                          model->info.path);
    if (choices == 0)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has control inputs; give the tracks with `control` or `input_data`, "
                          "or `no_control` for zeros",
                          model->info.path);
    return CLIFT_OK;
}

/* A model with one input for all tasks does not record which of its controls are strands of one
 * experiment. If there is one for each track, they are taken to be grouped as the tracks are. */
static int task_of_shared_control(const clift_model *model, int channel)
{
    int task = 0;
    if (model->info.control_channels == clift_track_count(&model->info))
        while (task + 1 < model->info.tasks && model->tasks[task + 1].first_track <= channel)
            task++;
    return task;
}

/* Tracks from the command line fill one task's channels, then the next's. */
static clift_status list_tracks(const clift_job *job, clift_control_list *tracks, clift_error *err)
{
    const clift_model *model = job->model;
    clift_status status = CLIFT_OK;
    int pair = 0, filled = 0;

    if (job->input_data)
        return clift_control_list_read(tracks, job->input_data, err);
    for (size_t i = 0; !status && i < job->control_count; i++) {
        const clift_control *control = &job->controls[i];
        if (pair + 1 < model->pair_count && filled >= model->pairs[pair].channels) {
            pair++;
            filled = 0;
        }
        const int own = model->pairs[pair].task;
        const int task = own == CLIFT_EVERY_TASK ? task_of_shared_control(model, filled) : own;
        filled += control->width ? 2 : 1;
        status = clift_control_list_add(
            tracks, (clift_control_track){control->path, task, control->sigma, control->width},
            err);
    }
    return status;
}

static int count_tracks(const clift_control_list *tracks, int task, bool only_smoothed)
{
    int count = 0;
    for (size_t i = 0; i < tracks->count; i++)
        count += clift_is_track_of(tracks->tracks[i].task, task) &&
                 (!only_smoothed || tracks->tracks[i].width);
    return count;
}

static clift_status check_channels(const clift_dna_inputs *inputs, clift_error *err)
{
    const clift_model *model = inputs->model;
    size_t used = 0;
    for (const clift_control_pair *pair = model->pairs; pair < model->pairs + model->pair_count;
         pair++) {
        const int raw = count_tracks(&inputs->tracks, pair->task, false);
        const int smoothed = count_tracks(&inputs->tracks, pair->task, true);
        if (raw + smoothed != pair->channels)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s takes %d control channels%s, but got %d: %d tracks and "
                              "%d smoothed copies; give the controls that it was trained with",
                              model->info.path, pair->channels,
                              pair->task < 0 ? "" : clift_named(" for task %d", pair->task).text,
                              raw + smoothed, raw, smoothed);
        used += raw;
    }
    if (used < inputs->tracks.count)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no input for %zu of the control tracks; give the controls that "
                          "it was trained with, if any",
                          model->info.path, inputs->tracks.count - used);
    return CLIFT_OK;
}

clift_status clift_dna_inputs_choose_controls(const clift_job *job, clift_dna_inputs *inputs,
                                              clift_error *err)
{
    clift_status status;

    inputs->model = job->model;
    if ((status = clift_model_check_dna(job->model, err)) || inputs->extra.count)
        return status;
    if ((status = check_control_choice(job, err)) ||
        (status = list_tracks(job, &inputs->tracks, err)))
        return status;
    return job->no_control ? CLIFT_OK : check_channels(inputs, err);
}

clift_status clift_dna_inputs_open_controls(clift_dna_inputs *inputs,
                                            clift_smoothed_counts smoothed_counts, clift_error *err)
{
    inputs->count = clift_samples_count(inputs->samples);
    if (inputs->tracks.count == 0)
        return CLIFT_OK;
    return clift_controls_open(inputs->tracks.tracks, inputs->tracks.count, inputs->samples,
                               smoothed_counts, &inputs->controls, err);
}

clift_status clift_dna_inputs_open(const clift_job *job, clift_smoothed_counts smoothed_counts,
                                   clift_dna_inputs *inputs, clift_error *err)
{
    clift_status status;
    if ((status = clift_dna_inputs_choose_controls(job, inputs, err)) ||
        (status = open_rows(job, inputs, err)))
        return status;
    return clift_dna_inputs_open_controls(inputs, smoothed_counts, err);
}

void clift_dna_inputs_release(clift_dna_inputs *inputs)
{
    clift_extra_inputs_release(&inputs->extra);
    clift_controls_close(inputs->controls);
    clift_control_list_clear(&inputs->tracks);
    clift_samples_close(inputs->stand_ins);
    clift_input_cache_release(&inputs->own_cache);
}

clift_status clift_dna_inputs_replace_bases(clift_dna_inputs *inputs, const char *path,
                                            const clift_observer *observer, clift_error *err)
{
    const clift_status status =
        clift_samples_from_fasta(path, observer, inputs->model->info.sequence_length,
                                 CLIFT_EDGE_ERROR, &inputs->stand_ins, err);
    if (status || clift_samples_count(inputs->stand_ins) == inputs->count)
        return status;
    return clift_fail(err, CLIFT_EINVAL, "%s has %zu records to stand in for %zu rows", path,
                      clift_samples_count(inputs->stand_ins), inputs->count);
}

clift_status clift_dna_inputs_bases(const clift_dna_inputs *inputs, size_t index, uint8_t *bases,
                                    clift_error *err)
{
    return clift_samples_fetch(inputs->stand_ins ? inputs->stand_ins : inputs->samples, index,
                               bases, err);
}

static float *profile_of(const clift_dna_inputs *inputs, const clift_control_pair *pair,
                         const clift_batch *batch, size_t sample)
{
    return (float *)batch->inputs[pair->profile_port] +
           sample * inputs->model->info.control_length * pair->channels;
}

static float *counts_of(const clift_control_pair *pair, const clift_batch *batch, size_t sample)
{
    if (pair->counts_port == CLIFT_NO_PORT)
        return NULL;
    return (float *)batch->inputs[pair->counts_port] + sample * pair->channels;
}

clift_status clift_dna_inputs_load_controls(const clift_dna_inputs *inputs, size_t index,
                                            const clift_batch *batch, int sample, clift_error *err)
{
    const clift_model *model = inputs->model;
    clift_status status = CLIFT_OK;

    clift_extra_inputs_load(&inputs->extra, clift_samples_at(inputs->samples, index).row, batch,
                            sample);
    for (int p = 0; !status && inputs->controls && p < model->pair_count; p++) {
        const clift_control_pair *pair = &model->pairs[p];
        status = clift_controls_fetch(
            inputs->controls, pair->task, index, model->info.control_length,
            profile_of(inputs, pair, batch, sample), counts_of(pair, batch, sample), err);
    }
    return status;
}

clift_status clift_dna_inputs_load(const clift_dna_inputs *inputs, size_t first, int count,
                                   clift_batch *batch, clift_error *err)
{
    const size_t length = inputs->model->info.sequence_length;
    clift_status status = CLIFT_OK;

    batch->count = count;
    for (int sample = 0; !status && sample < count; sample++)
        if (!(status = clift_dna_inputs_bases(inputs, first + sample,
                                              batch->bases + sample * length, err)))
            status = clift_dna_inputs_load_controls(inputs, first + sample, batch, sample, err);
    return status;
}

void clift_dna_inputs_reverse_complement(const clift_dna_inputs *inputs, const clift_batch *batch)
{
    const clift_model *model = inputs->model;
    for (size_t sample = 0; sample < (size_t)batch->count; sample++) {
        clift_reverse_complement(batch->bases + sample * model->info.sequence_length,
                                 model->info.sequence_length);
        for (int p = 0; inputs->controls && p < model->pair_count; p++) {
            const clift_control_pair *pair = &model->pairs[p];
            clift_controls_reverse(inputs->controls, pair->task, model->info.control_length,
                                   profile_of(inputs, pair, batch, sample),
                                   counts_of(pair, batch, sample));
        }
    }
}

void clift_dna_inputs_log_reversal(const clift_dna_inputs *inputs, const clift_observer *observer)
{
    const clift_control_list *list = &inputs->tracks;
    clift_error order = {""};

    if (list->count < 2 || inputs->model->pairs->task != CLIFT_EVERY_TASK)
        return;
    for (int first = 0, count; first < (int)list->count; first += count) {
        count = count_tracks(list, list->tracks[first].task, false);
        for (int track = first + count; track > first; track--)
            clift_error_append(&order, *order.message ? ", %d" : "%d", track);
    }
    clift_log(observer, CLIFT_NOTE,
              "the reverse strand gets the controls in the order %s; to pair other strands, give "
              "each experiment a task in `input_data`",
              order.message);
}

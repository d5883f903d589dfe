#include "tools/tracks/tracks.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/timers.h"
#include "run/existing_files.h"
#include "run/record.h"
#include "tools/tracks/contigs.h"

typedef struct {
    const char *results, *destination; /* folders */
    json_t *record;                    /* null unless the results are clift's */
    const clift_observer *observer;
    int threads;
    bool may_replace;
    clift_path own_sizes;
    clift_contig_list contigs;
    clift_folder *output;
} tracks_job;

typedef struct {
    clift_track_source source;
    int track;
} track_reading;

static clift_status read_row(void *context, size_t row, float *values, clift_error *err)
{
    const track_reading *reading = context;
    return clift_track_source_read(&reading->source, row, reading->track, values, err);
}

/* Checks every name first, since one track can take minutes. */
static clift_status protect_tracks(const tracks_job *job, const clift_track_source *source,
                                   clift_error *err)
{
    for (int track = 0; !job->may_replace && track < source->tracks; track++) {
        const clift_name_buffer stem = clift_track_source_stem(source, track);
        const clift_path path = clift_path_of("%s/%s.bw", job->destination, stem.text);
        bool found;
        const clift_status status = clift_path_find(path.text, &found, err);
        if (status)
            return status;
        if (found)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s exists; choose another folder with `output`, or give `overwrite`",
                              path.text);
    }
    return CLIFT_OK;
}

static clift_status write_file_tracks(tracks_job *job, const char *name, clift_error *err)
{
    track_reading reading = {0};
    const clift_track_source *source = &reading.source;
    clift_track_window *windows = NULL;
    clift_status status;

    if ((status = clift_track_source_open(&reading.source, job->results, name, job->record, err)) ||
        !source->tracks || (status = protect_tracks(job, source, err)))
        goto done;
    windows = calloc(source->rows, sizeof *windows);
    status = windows ? clift_contigs_place(&job->contigs, source, windows, err)
                     : clift_out_of_memory(err);
    clift_track_source_drop_coordinates(&reading.source);
    for (; !status && reading.track < source->tracks; reading.track++) {
        const clift_track track = {job->contigs.contigs, job->contigs.count, windows,  source->rows,
                                   source->width,        read_row,           &reading, job->threads,
                                   job->observer};
        status = clift_track_write(&track, job->output,
                                   clift_track_source_stem(source, reading.track).text, err);
    }
done:
    free(windows);
    clift_track_source_close(&reading.source);
    return status;
}

/* A legacy tool's folder may hold models too, so its results are known by their names. */
static bool is_result(const tracks_job *job, const char *name)
{
    if (!job->record)
        return !fnmatch("*@(scores|predictions).h5", name, FNM_EXTMATCH | FNM_PERIOD);
    return !fnmatch("*.h5", name, 0) && strcmp(name, CLIFT_PREDICTED) != 0 &&
           clift_record_lists(job->record, name);
}

static clift_status write_all_tracks(tracks_job *job, clift_error *err)
{
    clift_listing listing;
    clift_status status = clift_list_folder(job->results, NULL, alphasort, &listing, err);

    for (int i = 0; !status && i < listing.count; i++)
        if (is_result(job, listing.entries[i]->d_name))
            status = write_file_tracks(job, listing.entries[i]->d_name, err);
    clift_listing_free(&listing);
    if (!status && !clift_folder_claim_at(job->output, 0))
        return clift_fail(err, CLIFT_EINVAL, "%s holds no scores or profiles to make tracks of",
                          job->results);
    return status;
}

static clift_status choose_contigs(tracks_job *job, const clift_tracks_options *options,
                                   clift_error *err)
{
    if (job->record && !clift_record_lists(job->record, CLIFT_CONTIGS))
        return clift_fail(err, CLIFT_EINVAL, "the results in %s are not of regions on a genome",
                          job->results);
    if (options->genome)
        return clift_contigs_from_genome(&job->contigs, options->genome, job->observer, err);
    if (options->chrom_sizes)
        return clift_contigs_from_sizes(&job->contigs, options->chrom_sizes, err);
    if (!job->record) {
        clift_log(job->observer, CLIFT_NOTE,
                  "without `genome` or `chrom_sizes`, each contig ends where its last window does");
        return CLIFT_OK;
    }
    const clift_status status = clift_path_set(&job->own_sizes, job->results, CLIFT_CONTIGS, err);
    return status ? status : clift_contigs_from_results(&job->contigs, job->own_sizes.text, err);
}

static clift_status write_tracks(const char *results, const clift_workspace *space,
                                 const clift_tracks_options *options, int threads, clift_error *err)
{
    tracks_job job = {.results = results,
                      .destination = space->folder,
                      .observer = &options->observer,
                      .threads = threads};
    bool own_folder = false;
    clift_status status;

    clift_timers_enter(CLIFT_PHASE_TRACKS);
    if ((status = clift_record_load(results, CLIFT_RECORD, &job.record, err)) ||
        (job.record && ((status = clift_record_check_format(job.record, results, err)) ||
                        (status = clift_paths_match(results, space->folder, &own_folder, err)))))
        goto done;
    job.may_replace = own_folder || options->overwrite;
    if ((status = choose_contigs(&job, options, err)) ||
        (status = clift_workspace_stage(space, &job.output, err)) ||
        (status = write_all_tracks(&job, err)) ||
        /* The record lists them, so that they are deleted when the results are replaced. */
        (own_folder && (status = clift_record_write(job.record, "tracks", job.output, err))))
        goto done;
    clift_timers_enter(CLIFT_PHASE_PUBLISH);
    status = clift_folder_publish(job.output, err);
done:
    clift_folder_free(job.output);
    clift_contigs_release(&job.contigs);
    json_decref(job.record);
    return status;
}

clift_status clift_add_missing_tracks(const clift_workspace *space, const clift_observer *observer,
                                      int threads, clift_error *err)
{
    json_t *record;
    bool present;
    clift_status status = clift_record_load(space->folder, CLIFT_RECORD, &record, err);

    if (!status &&
        !(status = clift_find_listed_files(space->folder, record, "tracks", &present, err)) &&
        !present)
        status = write_tracks(space->folder, space, &(clift_tracks_options){.observer = *observer},
                              threads, err);
    json_decref(record);
    return status;
}

static clift_status check_finished(const char *folder, clift_error *err)
{
    json_t *work;
    const clift_status status = clift_workspace_peek(folder, &work, err);
    const bool finished = !work;
    json_decref(work);
    return finished ? status
                    : clift_fail(err, CLIFT_EINVAL,
                                 "%s holds unfinished work; run its command again, or clift merge",
                                 folder);
}

/* Tracks in another job's folder would be mistaken for that job's own. */
static clift_status check_no_other_job(const char *results, const clift_workspace *space,
                                       clift_error *err)
{
    json_t *finished;
    bool own_folder;
    clift_status status = clift_record_load(space->folder, CLIFT_RECORD, &finished, err);
    const bool has_job = space->record || json_object_get(finished, "format_version");

    json_decref(finished);
    if (status || !has_job ||
        (status = clift_paths_match(results, space->folder, &own_folder, err)) || own_folder)
        return status;
    return clift_fail(err, CLIFT_EINVAL, "%s is another job's folder; choose a new one",
                      space->folder);
}

static clift_status write_run_tracks(const char *folder, const char *output,
                                     const clift_tracks_options *options, clift_error *err)
{
    clift_workspace space = {0};
    clift_status status;

    if (!(status = check_finished(folder, err)) &&
        !(status = clift_workspace_open(&space, output, &options->observer, err)) &&
        !(status = check_no_other_job(folder, &space, err)) &&
        !(status = clift_workspace_begin(&space, CLIFT_ALL_PARTS, err)))
        status = write_tracks(folder, &space, options, 0, err);
    clift_workspace_close(&space);
    if (!status)
        clift_log(&options->observer, CLIFT_NOTE, "wrote the tracks in %s", output);
    return status;
}

static clift_status write_study_tracks(const char *folder, const char *output, const json_t *record,
                                       const clift_tracks_options *options, clift_error *err)
{
    const json_t *names = json_object_get(record, "names");
    clift_status status = check_finished(folder, err);

    if (!status)
        status = clift_record_check_names(record, folder, err);
    for (size_t i = 0; !status && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        status = write_run_tracks(clift_path_in(folder, name).text,
                                  clift_path_in(output, name).text, options, err);
    }
    return status;
}

clift_status clift_write_tracks(const char *folder, const clift_tracks_options *options,
                                clift_error *err)
{
    const char *output = options->output ? options->output : folder;
    json_t *record;

    if (access(folder, F_OK))
        return clift_fail(err, CLIFT_EIO, "%s: %s", folder, strerror(errno));
    clift_status status = clift_record_load(folder, CLIFT_RECORD, &record, err);
    if (!status)
        status = clift_record_is_study(record)
                     ? write_study_tracks(folder, output, record, options, err)
                     : write_run_tracks(folder, output, options, err);
    json_decref(record);
    return status;
}

#include "tools/tracks/tracks.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "run/existing_files.h"
#include "run/record.h"
#include "tools/tracks/contigs.h"

typedef struct {
    const char *results, *destination; /* folders */
    json_t *record;                    /* null unless the results are clift's */
    const clift_observer *observer;
    bool may_replace;
    char *own_sizes;
    clift_contig_list contigs;
    clift_folder *output;
} tracks_job;

typedef struct {
    const tracks_job *job;
    clift_track_source source;
    int track;
    size_t rows_read;
} track_reading;

static clift_status read_row(void *context, size_t row, float *values, clift_error *err)
{
    track_reading *reading = context;
    const size_t rows = reading->source.rows, done = CLIFT_MIN(reading->rows_read, rows - 1);
    const clift_status status =
        clift_log_progress(reading->job->observer, "writing a bigWig", done, rows, err);
    reading->rows_read++;
    return status ? status
                  : clift_track_source_read(&reading->source, row, reading->track, values, err);
}

/* Looks ahead, since one track can take minutes. */
static clift_status protect_tracks(const tracks_job *job, const clift_track_source *source,
                                   clift_error *err)
{
    for (int track = 0; !job->may_replace && track < source->tracks; track++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s.bw", job->destination,
                 clift_track_source_stem(source, track).text);
        if (access(path, F_OK) == 0)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s exists; choose another folder with -o, or give --overwrite",
                              path);
    }
    return CLIFT_OK;
}

static clift_status write_file_tracks(tracks_job *job, const char *name, clift_error *err)
{
    track_reading reading = {.job = job};
    const clift_track_source *source = &reading.source;
    clift_track_window *windows = NULL;
    clift_status status;

    if ((status = clift_track_source_open(&reading.source, job->results, name, err)) ||
        !source->tracks || (status = protect_tracks(job, source, err)))
        goto done;
    windows = calloc(source->rows, sizeof *windows);
    status = windows ? clift_contigs_place(&job->contigs, source, windows, err)
                     : clift_out_of_memory(err);
    for (; !status && reading.track < source->tracks; reading.track++) {
        const clift_track track = {job->contigs.contigs, job->contigs.count, windows, source->rows,
                                   source->width,        read_row,           &reading};
        reading.rows_read = 0;
        status = clift_track_write(&track, job->output,
                                   clift_track_source_stem(source, reading.track).text, err);
    }
done:
    free(windows);
    clift_track_source_close(&reading.source);
    return status;
}

static bool is_listed(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *listed = json_string_value(json_array_get(names, i));
        if (listed && strcmp(listed, name) == 0)
            return true;
    }
    return false;
}

/* A legacy tool's folder may hold models too, so its results are known by their names. */
static bool is_result(const tracks_job *job, const char *name)
{
    if (!job->record)
        return !fnmatch("*@(scores|predictions).h5", name, FNM_EXTMATCH | FNM_PERIOD);
    return !fnmatch("*.h5", name, 0) && strcmp(name, CLIFT_PREDICTED) != 0 &&
           is_listed(json_object_get(job->record, "files"), name);
}

static clift_status write_all_tracks(tracks_job *job, clift_error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(job->results, &entries, NULL, alphasort);
    clift_status status = CLIFT_OK;

    if (count < 0)
        return clift_fail(err, CLIFT_EIO, "%s: %s", job->results, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (!status && is_result(job, entries[i]->d_name))
            status = write_file_tracks(job, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    if (!status && !clift_folder_claim_at(job->output, 0))
        return clift_fail(err, CLIFT_EINVAL, "%s holds no scores or profiles to make tracks of",
                          job->results);
    return status;
}

static clift_status choose_contigs(tracks_job *job, const clift_tracks_options *options,
                                   clift_error *err)
{
    if (job->record && !is_listed(json_object_get(job->record, "files"), CLIFT_CONTIGS))
        return clift_fail(err, CLIFT_EINVAL, "the results in %s are not of regions on a genome",
                          job->results);
    if (options->genome)
        return clift_contigs_from_genome(&job->contigs, options->genome, err);
    if (options->chrom_sizes)
        return clift_contigs_from_sizes(&job->contigs, options->chrom_sizes, err);
    if (!job->record) {
        clift_log(job->observer, CLIFT_NOTE,
                  "without -g or --chrom-sizes, each contig ends where its last window does");
        return CLIFT_OK;
    }
    if (!(job->own_sizes = clift_join_path(job->results, CLIFT_CONTIGS)))
        return clift_out_of_memory(err);
    return clift_contigs_from_sizes(&job->contigs, job->own_sizes, err);
}

/* So that they go when the results are replaced. */
static clift_status list_in_record(const tracks_job *job, clift_error *err)
{
    FILE *file;
    if (json_object_set_new(job->record, "tracks", clift_record_claims(job->output)))
        return clift_out_of_memory(err);
    const clift_status status = clift_folder_stream(job->output, CLIFT_RECORD, &file, err);
    return status ? status : clift_json_write(job->record, file, err);
}

static clift_status write_tracks(const char *results, const clift_workspace *space,
                                 const clift_tracks_options *options, clift_error *err)
{
    json_t *record = clift_record_load(results, CLIFT_RECORD);
    const bool own_folder = record && clift_is_same_file(results, space->folder);
    tracks_job job = {.results = results,
                      .destination = space->folder,
                      .record = record,
                      .observer = &options->observer,
                      .may_replace = own_folder || options->overwrite};
    clift_status status;

    clift_workspace_sweep(space);
    if ((job.record && (status = clift_record_check_format(job.record, results, err))) ||
        (status = choose_contigs(&job, options, err)) ||
        (status = clift_folder_open_staged(space->folder, space->path, &job.output, err)) ||
        (status = write_all_tracks(&job, err)) ||
        (own_folder && (status = list_in_record(&job, err))))
        goto done;
    status = clift_folder_publish(job.output, err);
done:
    clift_folder_free(job.output);
    clift_contigs_release(&job.contigs);
    free(job.own_sizes);
    json_decref(job.record);
    return status;
}

clift_status clift_add_missing_tracks(const clift_workspace *space, const clift_observer *observer,
                                      clift_error *err)
{
    json_t *record = clift_record_load(space->folder, CLIFT_RECORD);
    const bool present = clift_has_listed_files(space->folder, record, "tracks");
    json_decref(record);
    return present ? CLIFT_OK
                   : write_tracks(space->folder, space,
                                  &(clift_tracks_options){.observer = *observer}, err);
}

static clift_status check_finished(const char *folder, clift_error *err)
{
    json_t *work = clift_workspace_peek(folder);
    const bool finished = !work;
    json_decref(work);
    return finished ? CLIFT_OK
                    : clift_fail(err, CLIFT_EINVAL,
                                 "%s holds unfinished work; run its command again, or clift merge",
                                 folder);
}

/* There, the tracks would pass for that job's own. */
static clift_status check_no_other_job(const char *results, const clift_workspace *space,
                                       clift_error *err)
{
    json_t *finished = clift_record_load(space->folder, CLIFT_RECORD);
    const bool has_job = space->record || json_object_get(finished, "format_version");
    json_decref(finished);
    return has_job && !clift_is_same_file(results, space->folder)
               ? clift_fail(err, CLIFT_EINVAL, "%s is another job's folder; choose a new one",
                            space->folder)
               : CLIFT_OK;
}

clift_status clift_write_tracks(const char *folder, const clift_tracks_options *options,
                                clift_error *err)
{
    const char *output = options->output ? options->output : folder;
    clift_workspace space = {0};
    clift_status status;

    if (access(folder, F_OK))
        return clift_fail(err, CLIFT_EIO, "%s: %s", folder, strerror(errno));
    if (!(status = check_finished(folder, err)) &&
        !(status = clift_log_progress(&options->observer, "starting", 0, 1, err)) &&
        !(status = clift_workspace_open(&space, output, err)) &&
        !(status = check_no_other_job(folder, &space, err)) &&
        !(status = clift_workspace_lock(&space, CLIFT_ALL_PARTS, err))) {
        clift_workspace_end_turn(&space);
        status = write_tracks(folder, &space, options, err);
    }
    clift_workspace_close(&space);
    if (!status)
        clift_log(&options->observer, CLIFT_NOTE, "wrote the tracks in %s", output);
    return status;
}

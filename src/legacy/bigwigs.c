#include "legacy/bigwigs.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/paths.h"

enum { ABSENT = -1 };

/* For each contig of the genome, its place among the sizes. Null if memory runs out. */
static int *place_contigs(clift_legacy_run *run)
{
    const clift_contig *contigs = clift_genome_contigs(run->genome);
    const int count = clift_genome_contig_count(run->genome);
    int *places = clift_allocate(&run->memory, count, sizeof *places);

    for (int contig = 0; places && contig < count; contig++)
        places[contig] = ABSENT;
    for (int place = 0; places && place < (int)run->sizes.count; place++) {
        const char *name = run->sizes.contigs[place].name;
        const int contig = clift_genome_find(run->genome, name);
        if (contig >= 0 && (places[contig] == ABSENT || strcmp(name, contigs[contig].name) == 0))
            places[contig] = place;
    }
    return places;
}

clift_status clift_legacy_check_sizes(clift_legacy_run *run, bool complete, clift_error *err)
{
    const char *path = run->options->chrom_sizes;
    if (complete && !path)
        return clift_fail(err, CLIFT_EINVAL, "bigWigs need a file of chromosome sizes");
    const int *places = place_contigs(run);
    if (!places)
        return clift_out_of_memory(err);
    for (size_t row = 0; row < run->peaks.count; row++) {
        const int index = run->peaks.items[row].contig, place = places[index];
        const clift_contig *contig = &clift_genome_contigs(run->genome)[index];
        if (place == ABSENT && complete)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s has no line for %s, which has regions; add one", path,
                              contig->name);
        if (place != ABSENT && run->sizes.contigs[place].length != contig->length)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s gives %s %" PRId64 " bases, but %s gives it %" PRId64
                              "; they are of different assemblies",
                              path, contig->name, run->sizes.contigs[place].length, run->job.genome,
                              contig->length);
    }
    return CLIFT_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const clift_track_contig *)a)->name, ((const clift_track_contig *)b)->name);
}

clift_status clift_legacy_narrow_sizes(clift_legacy_run *run, clift_error *err)
{
    clift_contig_list *sizes = &run->sizes;
    bool *wanted =
        clift_allocate(&run->memory, clift_genome_contig_count(run->genome), sizeof *wanted);
    size_t count = 0;

    if (!wanted)
        return clift_out_of_memory(err);
    for (size_t row = 0; row < run->peaks.count; row++)
        wanted[run->peaks.items[row].contig] = true;
    for (size_t i = 0; i < run->options->chrom_count; i++) {
        const int contig = clift_genome_find(run->genome, run->options->chroms[i]);
        if (contig >= 0)
            wanted[contig] = true;
    }
    for (size_t place = 0; place < sizes->count; place++) {
        const int contig = clift_genome_find(run->genome, sizes->contigs[place].name);
        if (contig >= 0 && wanted[contig])
            sizes->contigs[count++] = sizes->contigs[place];
    }
    qsort(sizes->contigs, sizes->count = count, sizeof *sizes->contigs, by_name);
    return CLIFT_OK;
}

typedef struct {
    clift_legacy_run *run;
    clift_track_source source;
    int track;
    size_t width;
} cropped_track;

static clift_status read_row(void *context, size_t row, float *values, clift_error *err)
{
    const cropped_track *reading = context;
    float *whole = calloc(reading->source.width, sizeof *whole);
    const clift_status status =
        whole ? clift_track_source_read(&reading->source, row, reading->track, whole, err)
              : clift_out_of_memory(err);

    if (!status)
        memcpy(values, whole + reading->source.width / 2 - reading->width / 2,
               reading->width * sizeof *values);
    free(whole);
    return status;
}

/* As track.bw and track.stats.txt, in the working folder. */
static clift_status write_in_work(cropped_track *reading, clift_error *err)
{
    clift_legacy_run *run = reading->run;
    const size_t samples = run->peaks.count;
    clift_track_window *windows = calloc(samples, sizeof *windows);
    const int *places = place_contigs(run);
    clift_folder *work = NULL;

    clift_status status = windows && places ? clift_folder_open(run->work.path.text, &work, err)
                                            : clift_out_of_memory(err);
    for (size_t row = 0; !status && row < samples; row++) {
        const clift_peak *peak = &run->peaks.items[row];
        windows[row] = (clift_track_window){places[peak->contig],
                                            peak->centre - (int64_t)(reading->width / 2)};
    }
    const clift_track track = {run->sizes.contigs, run->sizes.count, windows, samples,
                               reading->width,     read_row,         reading, run->options->threads,
                               &run->job.observer};
    if (!status && !(status = clift_track_write(&track, work, "track", err)))
        status = clift_folder_publish(work, err);
    clift_folder_free(work);
    free(windows);
    return status;
}

/* The path may be on any disk. */
static clift_status copy_statistics(const clift_legacy_run *run, const char *path, clift_error *err)
{
    const clift_path source = clift_path_in(run->work.path.text, "track.stats.txt");
    FILE *from = fopen(source.text, "re");
    if (!from)
        return clift_read_failed(source.text, errno, err);
    FILE *to = fopen(path, "we");
    bool copied = to && clift_copy_stream(from, to);
    copied &= !to || fclose(to) == 0;
    const clift_status status =
        copied         ? CLIFT_OK
        : ferror(from) ? clift_read_failed(source.text, errno, err)
                       : clift_fail(err, CLIFT_EIO, "cannot write %s: %s", path, strerror(errno));
    fclose(from);
    return status;
}

clift_status clift_legacy_write_track(clift_legacy_run *run, clift_legacy_track track,
                                      clift_error *err)
{
    cropped_track reading = {.run = run, .track = track.track};
    clift_status status =
        clift_track_source_open(&reading.source, run->work.path.text, track.source, NULL, err);

    reading.width = track.width ? (size_t)track.width : reading.source.width;
    if (!status)
        status = write_in_work(&reading, err);
    clift_track_source_close(&reading.source);
    if (status || (status = clift_legacy_keep_file(run, "track.bw", track.bigwig, err)))
        return status;
    if (track.statistics)
        return clift_legacy_keep_file(run, "track.stats.txt", track.statistics, err);
    return run->options->statistics ? copy_statistics(run, run->options->statistics, err)
                                    : CLIFT_OK;
}

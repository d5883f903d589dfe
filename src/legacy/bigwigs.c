#include "legacy/bigwigs.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/paths.h"
#include "base/util.h"

enum { ABSENT = -1 };

/* For each contig of the genome, its place among the sizes. Null if memory runs out. */
static int *place_contigs(const clift_front *front)
{
    const clift_contig *contigs = clift_genome_contigs(front->genome);
    const int count = clift_genome_contig_count(front->genome);
    int *places = calloc(count, sizeof *places);

    for (int contig = 0; places && contig < count; contig++)
        places[contig] = ABSENT;
    for (int place = 0; places && place < (int)front->sizes.count; place++) {
        const char *name = front->sizes.contigs[place].name;
        const int contig = clift_genome_find(front->genome, name);
        if (contig >= 0 && (places[contig] == ABSENT || strcmp(name, contigs[contig].name) == 0))
            places[contig] = place;
    }
    return places;
}

clift_status clift_front_check_sizes(const clift_front *front, bool complete, clift_error *err)
{
    const char *path = front->options->chrom_sizes;
    if (complete && !path)
        return clift_fail(err, CLIFT_EINVAL, "bigWigs need a file of chromosome sizes");
    int *places = place_contigs(front);
    clift_status status = places ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t row = 0; !status && row < front->peaks.count; row++) {
        const int index = front->peaks.items[row].contig, place = places[index];
        const clift_contig *contig = &clift_genome_contigs(front->genome)[index];
        if (place == ABSENT && complete)
            status =
                clift_fail(err, CLIFT_EINVAL, "%s has no line for %s, which has regions; add one",
                           path, contig->name);
        else if (place != ABSENT && front->sizes.contigs[place].length != contig->length)
            status = clift_fail(err, CLIFT_EINVAL,
                                "%s gives %s %" PRId64 " bases, but %s gives it %" PRId64
                                "; they are of different assemblies",
                                path, contig->name, front->sizes.contigs[place].length,
                                front->job.genome, contig->length);
    }
    free(places);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const clift_track_contig *)a)->name, ((const clift_track_contig *)b)->name);
}

clift_status clift_front_narrow_sizes(clift_front *front, clift_error *err)
{
    clift_contig_list *sizes = &front->sizes;
    bool *wanted = calloc(clift_genome_contig_count(front->genome), sizeof *wanted);
    size_t count = 0;

    if (!wanted)
        return clift_out_of_memory(err);
    for (size_t row = 0; row < front->peaks.count; row++)
        wanted[front->peaks.items[row].contig] = true;
    for (size_t i = 0; i < front->options->chrom_count; i++) {
        const int contig = clift_genome_find(front->genome, front->options->chroms[i]);
        if (contig >= 0)
            wanted[contig] = true;
    }
    for (size_t place = 0; place < sizes->count; place++) {
        const int contig = clift_genome_find(front->genome, sizes->contigs[place].name);
        if (contig >= 0 && wanted[contig])
            sizes->contigs[count++] = sizes->contigs[place];
    }
    qsort(sizes->contigs, sizes->count = count, sizeof *sizes->contigs, by_name);
    free(wanted);
    return CLIFT_OK;
}

typedef struct {
    const clift_front *front;
    clift_track_source source;
    int track;
    size_t width, rows_read;
    float *whole; /* one row, before it is cropped */
} track_reading;

static clift_status read_row(void *context, size_t row, float *values, clift_error *err)
{
    track_reading *reading = context;
    const size_t rows = reading->source.rows, done = CLIFT_MIN(reading->rows_read, rows - 1);
    clift_status status;

    reading->rows_read++;
    if ((status = clift_tell_progress(&reading->front->job.observer, "writing a bigWig", done, rows,
                                      err)) ||
        (status =
             clift_track_source_read(&reading->source, row, reading->track, reading->whole, err)))
        return status;
    memcpy(values, reading->whole + reading->source.width / 2 - reading->width / 2,
           reading->width * sizeof *values);
    return CLIFT_OK;
}

/* As track.bw and track.stats.txt, in the working folder. */
static clift_status write_in_work(track_reading *reading, clift_error *err)
{
    const clift_front *front = reading->front;
    const size_t rows = front->peaks.count;
    clift_track_window *windows = calloc(rows, sizeof *windows);
    int *places = place_contigs(front);
    clift_folder *work = NULL;

    reading->whole = calloc(reading->source.width, sizeof *reading->whole);
    clift_status status = windows && places && reading->whole
                              ? clift_folder_open(front->work, &work, err)
                              : clift_out_of_memory(err);
    for (size_t row = 0; !status && row < rows; row++) {
        const clift_peak *peak = &front->peaks.items[row];
        windows[row] = (clift_track_window){places[peak->contig],
                                            peak->centre - (int64_t)(reading->width / 2)};
    }
    const clift_track track = {front->sizes.contigs, front->sizes.count, windows, rows,
                               reading->width,       read_row,           reading};
    if (!status && !(status = clift_track_write(&track, work, "track", err)))
        status = clift_folder_publish(work, err);
    clift_folder_free(work);
    free(reading->whole);
    free(places);
    free(windows);
    return status;
}

/* The path may be on any disk. */
static clift_status copy_statistics(const clift_front *front, const char *path, clift_error *err)
{
    FILE *from = clift_open_in(front->work, "track.stats.txt", "re");
    FILE *to = from ? fopen(path, "we") : NULL;
    bool copied = to && clift_copy_stream(from, to);
    copied &= !to || fclose(to) == 0;
    const clift_status status =
        copied ? CLIFT_OK
               : clift_fail(err, CLIFT_EIO, "cannot write %s: %s", path, strerror(errno));
    if (from)
        fclose(from);
    return status;
}

clift_status clift_front_write_track(const clift_front *front, clift_front_track track,
                                     clift_error *err)
{
    track_reading reading = {.front = front, .track = track.track};
    clift_status status = clift_track_source_open(&reading.source, front->work, track.source, err);

    reading.width = track.width ? (size_t)track.width : reading.source.width;
    if (!status)
        status = write_in_work(&reading, err);
    clift_track_source_close(&reading.source);
    if (status || (status = clift_front_adopt(front, "track.bw", track.bigwig, err)))
        return status;
    if (track.statistics)
        return clift_front_adopt(front, "track.stats.txt", track.statistics, err);
    return front->options->statistics ? copy_statistics(front, front->options->statistics, err)
                                      : CLIFT_OK;
}

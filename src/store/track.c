#include "store/track.h"

#include <stdlib.h>

#include "base/cores.h"
#include "base/error.h"
#include "base/log.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "base/util.h"
#include "store/quantiles.h"

static const double FRACTIONS[] = {0, 0.001, 0.01, 0.5, 0.99, 0.999, 0.9995, 0.9999, 1};
static const char *const LABELS[CLIFT_COUNT(FRACTIONS)] = {
    "Min", ".1%", "1%", "50%", "99%", "99.9%", "99.95%", "99.99%", "Max"};

typedef const clift_track_window *window_ref;

/* A stretch of the track is a worker's task. It ends once it has about this many values, with each
 * window counted as some more, for the reading of its row. */
enum { STRETCH_VALUES = 64 << 10, VALUES_FOR_A_ROW = 256 };

/* Where a stretch begins. */
typedef struct {
    size_t window; /* among the sorted ones */
    int64_t position;
} cut;

typedef struct {
    const clift_track *track;
    window_ref *sorted;
    cut *cuts; /* and one after the last window */
    size_t stretches;
    int workers;
    float *values; /* of one row, for each worker */
    clift_quantiles *quantiles;
    const char *name;
    clift_bigwig_writer *writer; /* null when only the quantiles want the values */
    clift_bigwig_batch *batches; /* by slot */
} track_writer;

static int compare_windows(const void *left, const void *right)
{
    const window_ref a = *(const window_ref *)left, b = *(const window_ref *)right;
    if (a->contig != b->contig)
        return CLIFT_COMPARE(a->contig, b->contig);
    return a->start != b->start ? CLIFT_COMPARE(a->start, b->start) : CLIFT_COMPARE(a, b);
}

static clift_status sort_windows(const clift_track *track, window_ref *sorted, clift_error *err)
{
    for (size_t row = 0; row < track->window_count; row++) {
        sorted[row] = &track->windows[row];
        if (sorted[row]->contig >= track->contig_count)
            return clift_fail(err, CLIFT_EINVAL, "row %zu is on none of the track's contigs", row);
    }
    qsort(sorted, track->window_count, sizeof(window_ref), compare_windows);
    return CLIFT_OK;
}

/* Where `before` ends and `after` starts if they overlap; otherwise `apart`. */
static int64_t cut_between(window_ref before, window_ref after, int64_t width, int64_t apart)
{
    return before->contig == after->contig
               ? clift_track_cut(before->start, after->start, width, apart)
               : apart;
}

/* The bases [start, end), of which there may be none. */
typedef struct {
    int64_t start, end;
} bases;

static bases shown_by(const track_writer *w, size_t i)
{
    const clift_track *track = w->track;
    const window_ref window = w->sorted[i];
    const int64_t width = track->width;
    int64_t start = window->start, end = start + width;

    if (i > 0)
        start = cut_between(w->sorted[i - 1], window, width, start);
    if (i + 1 < track->window_count)
        end = cut_between(window, w->sorted[i + 1], width, end);
    return (bases){CLIFT_MAX(start, 0), CLIFT_MIN(end, track->contigs[window->contig].length)};
}

static bool add_cut(track_writer *w, size_t number, cut next)
{
    if (!CLIFT_GROW(w->cuts, number))
        return false;
    w->cuts[w->stretches = number] = next;
    return true;
}

/* Cuts fall only where a block of the bigWig ends anyway, so that they leave no mark on it. */
static clift_status plan_stretches(track_writer *w, clift_error *err)
{
    size_t contig = 0, held = 0;
    int64_t run_start = 0, run_end = 0; /* of the latest bases without a gap */
    bool fits = add_cut(w, 0, (cut){0, 0});

    for (size_t i = 0; fits && i < w->track->window_count; i++) {
        const bases shown = shown_by(w, i);
        if (shown.start >= shown.end)
            continue;
        if (w->sorted[i]->contig != contig || shown.start != run_end)
            run_start = shown.start;
        contig = w->sorted[i]->contig;
        run_end = shown.end;
        const int64_t boundary =
            run_start + CLIFT_ROUND_UP(shown.start - run_start, CLIFT_BW_BLOCK_VALUES);
        if (held >= STRETCH_VALUES && boundary < shown.end) {
            fits = add_cut(w, w->stretches + 1, (cut){i, boundary});
            held = 0;
        }
        held += shown.end - shown.start + VALUES_FOR_A_ROW;
    }
    return fits && add_cut(w, w->stretches + 1, (cut){w->track->window_count, 0})
               ? CLIFT_OK
               : clift_out_of_memory(err);
}

/* Gives every base of the stretch to the quantiles, and to a batch if there is a writer. */
static clift_status read_stretch(void *context, size_t stretch, int worker, int slot,
                                 clift_error *err)
{
    const track_writer *w = context;
    const clift_track *track = w->track;
    const cut from = w->cuts[stretch], to = w->cuts[stretch + 1];
    clift_bigwig_batch *batch = &w->batches[slot];
    float *values = w->values + worker * track->width;

    clift_bigwig_batch_clear(batch);
    for (size_t i = from.window; i <= to.window && i < track->window_count; i++) {
        const window_ref window = w->sorted[i];
        const bases shown = shown_by(w, i);
        const int64_t start =
            i == from.window ? CLIFT_MAX(shown.start, from.position) : shown.start;
        const int64_t end = i == to.window ? to.position : shown.end;
        if (start >= end)
            continue;

        const float *kept = values + (start - window->start);
        clift_status status;
        if ((status = track->values(track->context, window - track->windows, values, err)))
            return status;
        if (w->writer &&
            (status = clift_bigwig_batch_add(batch, window->contig, start, kept, end - start, err)))
            return clift_wrap(err, status, "%s", w->name);
        clift_quantiles_add(w->quantiles, worker, kept, end - start);
    }
    return clift_bigwig_batch_end(batch, err);
}

static clift_status write_stretch(void *context, size_t stretch, int slot, clift_error *err)
{
    const track_writer *w = context;
    const clift_status status =
        clift_log_progress(w->track->observer, "writing a bigWig", w->cuts[stretch].window,
                           w->track->window_count, err);
    return status || !w->writer ? status
                                : clift_bigwig_writer_append(w->writer, &w->batches[slot], err);
}

static int slot_count(const track_writer *w)
{
    return CLIFT_SLOTS_PER_WORKER * w->workers;
}

static clift_status read_track(track_writer *w, clift_error *err)
{
    return clift_pipeline_run(&(clift_pipeline){w->stretches, w->workers, slot_count(w), w,
                                                read_stretch, .commit = write_stretch},
                              err);
}

static clift_status write_bigwig(track_writer *w, clift_folder *folder, clift_error *err)
{
    clift_status status = clift_bigwig_writer_create(folder, w->name, w->track->contigs,
                                                     w->track->contig_count, &w->writer, err);
    if (!status && !(status = read_track(w, err)))
        status = clift_bigwig_writer_finish(w->writer, w->workers, err);
    clift_bigwig_writer_free(w->writer);
    w->writer = NULL;
    return status;
}

static clift_status write_statistics(track_writer *w, clift_folder *folder, const char *name,
                                     clift_error *err)
{
    FILE *stream;
    clift_status status = clift_folder_stream(folder, name, &stream, err);
    while (!status && clift_quantiles_end_round(w->quantiles))
        status = read_track(w, err);
    for (size_t i = 0; i < CLIFT_COUNT(LABELS) && !status; i++)
        fprintf(stream, "%s\t%.6f\n", LABELS[i], clift_quantiles_get(w->quantiles, i));
    if (!status)
        clift_folder_end_last_stream(folder);
    return status;
}

static clift_status prepare(track_writer *w, clift_allocations *memory, clift_error *err)
{
    const clift_track *track = w->track;
    clift_status status;

    if (!(w->sorted = clift_allocate(memory, track->window_count, sizeof(window_ref))))
        return clift_out_of_memory(err);
    if ((status = sort_windows(track, w->sorted, err)) || (status = plan_stretches(w, err)))
        return status;
    const size_t threads = clift_thread_count(track->threads);
    w->workers = (int)CLIFT_MIN(threads, w->stretches);
    w->values = clift_allocate(memory, w->workers, track->width * sizeof(float));
    w->quantiles = clift_quantiles_create(memory, FRACTIONS, CLIFT_COUNT(FRACTIONS), w->workers);
    w->batches = clift_allocate(memory, slot_count(w), sizeof *w->batches);
    for (int slot = 0; w->batches && slot < slot_count(w); slot++) {
        w->batches[slot].contigs = track->contigs;
        w->batches[slot].contig_count = track->contig_count;
    }
    return memory->failed ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_track_write(const clift_track *track, clift_folder *folder, const char *stem,
                               clift_error *err)
{
    const clift_name_buffer name = clift_named("%s.bw", stem);
    clift_allocations memory = {0};
    track_writer w = {track, .name = name.text};
    clift_status status;

    if (!(status = prepare(&w, &memory, err)) && !(status = write_bigwig(&w, folder, err)))
        status = write_statistics(&w, folder, clift_named("%s.stats.txt", stem).text, err);
    for (int slot = 0; w.batches && slot < slot_count(&w); slot++)
        clift_bigwig_batch_release(&w.batches[slot]);
    free(w.cuts);
    clift_allocations_release(&memory);
    return status;
}

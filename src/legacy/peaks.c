#include "legacy/peaks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text_cell.h"
#include "base/text_table.h"
#include "base/util.h"
#include "genome/mt19937.h"
#include "genome/regions.h"
#include "genome/samples.h"

void clift_peaks_release(clift_peaks *peaks)
{
    free(peaks->items);
    ks_free(&peaks->text);
}

static clift_status add_peak(const clift_region *region, void *context, clift_error *err)
{
    clift_peaks *peaks = context;
    const int contig = clift_genome_find(peaks->genome, region->contig);
    clift_peak peak = {
        .contig_name = contig < 0 ? NULL : clift_genome_contigs(peaks->genome)[contig].name,
        .contig = contig,
        .strand = region->strand,
        .line = region->line,
        .start = region->start,
        .end = region->end,
        .centre = region->centre,
        .text = peaks->text.l,
        .numbers = {region->score, 0, -1, -1},
    };
    peaks->renamed |= peak.contig_name && strcmp(peak.contig_name, region->contig) != 0;
    peaks->is_real[CLIFT_PEAK_SCORE] |= region->score != floor(region->score);
    for (int n = CLIFT_PEAK_SIGNAL; n < CLIFT_PEAK_NUMBERS; n++) {
        const char *text = region->statistics[n - CLIFT_PEAK_SIGNAL];
        if (text) {
            peak.numbers[n] = strtod(text, NULL);
            peaks->is_real[n] |= text[strspn(text, "+-0123456789")] != '\0';
        }
    }

    if (!CLIFT_GROW(peaks->items, peaks->count))
        return clift_out_of_memory(err);
    peaks->items[peaks->count++] = peak;
    if (ksprintf(&peaks->text, "%s%c%s%c", region->contig, 0, *region->name ? region->name : ".",
                 0) < 0)
        return clift_out_of_memory(err);
    return CLIFT_OK;
}

clift_status clift_peaks_read(clift_peaks *peaks, const char *path, const clift_observer *observer,
                              clift_error *err)
{
    clift_centring centring = {.as_legacy_tools = true};
    const clift_status status = clift_regions_read(path, observer, &centring, add_peak, peaks, err);
    if (status)
        return clift_wrap(err, status, "%s", path);
    clift_log_centring(observer, path, &centring);
    return CLIFT_OK;
}

/* The steps that drop peaks mark them in `place`. */
static const size_t DROPPED = SIZE_MAX;

static size_t remove_dropped(clift_peaks *peaks, size_t first)
{
    const size_t before = peaks->count;
    peaks->count = first;
    for (size_t i = first; i < before; i++)
        if (peaks->items[i].place != DROPPED)
            peaks->items[peaks->count++] = peaks->items[i];
    return before - peaks->count;
}

void clift_peaks_keep_on(clift_peaks *peaks, size_t first, const char *const *chroms, size_t count)
{
    for (size_t i = first; count && i < peaks->count; i++)
        peaks->items[i].place = DROPPED;
    for (size_t c = 0; c < count; c++) {
        const int contig = clift_genome_find(peaks->genome, chroms[c]);
        for (clift_peak *peak = peaks->items + first; peak < peaks->items + peaks->count; peak++)
            if (contig < 0 ? strcmp(peaks->text.s + peak->text, chroms[c]) == 0
                           : peak->contig == contig)
                peak->place = 0;
    }
    remove_dropped(peaks, first);
}

typedef struct {
    clift_peak *items;
    size_t count;
} peak_span;

static clift_status keep_row(const clift_text_row *row, void *context, clift_error *err)
{
    const peak_span *span = context;
    int64_t number;
    const clift_status status = clift_text_row_whole(row, 0, &number, err);
    if (status)
        return clift_wrap(err, status, "expected one row number");
    if (row->count > 1 || (uint64_t)number >= span->count)
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected one row number from 0 to %zu, not \"%.60s\"", span->count - 1,
                          row->text);
    span->items[number].place = 0;
    return CLIFT_OK;
}

clift_status clift_peaks_keep_listed(clift_peaks *peaks, size_t first, const char *path,
                                     clift_error *err)
{
    peak_span span = {peaks->items + first, peaks->count - first};
    for (size_t i = 0; i < span.count; i++)
        span.items[i].place = DROPPED;
    const clift_status status = clift_text_table_read(path, keep_row, &span, err);
    remove_dropped(peaks, first);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

/* The beginning of NumPy's legacy permutation. */
void clift_peaks_sample(clift_peaks *peaks, size_t count, uint32_t seed)
{
    clift_numpy_permute(seed, peaks->items, peaks->count, sizeof *peaks->items);
    peaks->count = count;
}

static int by_place(const void *left, const void *right)
{
    const clift_peak *a = left, *b = right;
    return CLIFT_COMPARE(a->place, b->place);
}

static int by_position(const void *left, const void *right)
{
    const clift_peak *a = left, *b = right;
    if (a->contig != b->contig)
        return strcmp(a->contig_name, b->contig_name);
    return a->centre != b->centre ? CLIFT_COMPARE(a->centre, b->centre) : by_place(a, b);
}

static int by_signal(const void *left, const void *right)
{
    const clift_peak *a = left, *b = right;
    const int order = CLIFT_COMPARE(b->numbers[CLIFT_PEAK_SIGNAL], a->numbers[CLIFT_PEAK_SIGNAL]);
    return order ? order : by_place(a, b);
}

void clift_peaks_sort(clift_peaks *peaks, size_t first, clift_peak_order order)
{
    for (size_t i = first; i < peaks->count; i++)
        peaks->items[i].place = i;
    qsort(peaks->items + first, peaks->count - first, sizeof *peaks->items,
          order == CLIFT_BY_SIGNAL ? by_signal : by_position);
}

void clift_peaks_drop_repeats(clift_peaks *peaks)
{
    clift_peaks_sort(peaks, 0, CLIFT_BY_POSITION);
    for (clift_peak *peak = peaks->items + 1; peak < peaks->items + peaks->count; peak++)
        if (peak->contig == peak[-1].contig && peak->centre == peak[-1].centre)
            peak->place = DROPPED;
    remove_dropped(peaks, 0);
    qsort(peaks->items, peaks->count, sizeof *peaks->items, by_place);
}

size_t clift_peaks_drop_unusable(clift_peaks *peaks, size_t first, int length, FILE *skipped)
{
    for (clift_peak *peak = peaks->items + first; peak < peaks->items + peaks->count; peak++) {
        const char *reason = clift_reason_to_skip(peaks->genome, peak->contig, peak->centre, length,
                                                  CLIFT_EDGE_SKIP);
        const char *contig = peaks->text.s + peak->text;
        if (!reason)
            continue;
        peak->place = DROPPED;
        fprintf(skipped, "%" PRId64 "\t", peak->line);
        clift_write_plain_cell(contig, skipped);
        fprintf(skipped, " %" PRId64 " %" PRId64 "\t%s\n", peak->start, peak->end, reason);
    }
    return remove_dropped(peaks, first);
}

static void write_number(const clift_peaks *peaks, const clift_peak *peak, int column, FILE *file)
{
    const double value = peak->numbers[column];
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fprintf(file, "\t%s%s", text, peaks->is_real[column] && !strpbrk(text, ".ei") ? ".0" : "");
}

/* From the start to the summit. */
static void write_columns(const clift_peaks *peaks, const clift_peak *peak, FILE *file)
{
    const char *contig = peaks->text.s + peak->text;
    fprintf(file, "\t%" PRId64 "\t%" PRId64 "\t", peak->start, peak->end);
    clift_write_plain_cell(contig + strlen(contig) + 1, file);
    write_number(peaks, peak, CLIFT_PEAK_SCORE, file);
    fprintf(file, "\t%c", peak->strand);
    for (int column = CLIFT_PEAK_SIGNAL; column < CLIFT_PEAK_NUMBERS; column++)
        write_number(peaks, peak, column, file);
    fprintf(file, "\t%" PRId64, peak->centre - peak->start);
}

void clift_peaks_write(const clift_peaks *peaks, int window, FILE *file)
{
    for (const clift_peak *peak = peaks->items; peak < peaks->items + peaks->count; peak++) {
        clift_write_plain_cell(peak->contig_name, file);
        write_columns(peaks, peak, file);
        if (window)
            fprintf(file, "\t%" PRId64 "\t%" PRId64, peak->centre - window / 2,
                    peak->centre - window / 2 + window);
        fputc('\n', file);
    }
}

void clift_peaks_write_for_job(const clift_peaks *peaks, FILE *file)
{
    for (const clift_peak *peak = peaks->items; peak < peaks->items + peaks->count; peak++) {
        fputs(peak->contig_name, file);
        write_columns(peaks, peak, file);
        fputc('\n', file);
    }
}

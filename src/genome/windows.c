/* Samples that are windows around regions: which regions are kept, and why the rest are not. */
#include "genome/samples_private.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "base/util.h"
#include "genome/locus.h"

typedef enum { UNKNOWN_CONTIG, BEYOND_END, OVERHANGING, KEPT } verdict;

static const char *const REASONS[KEPT + 1] = {
    [UNKNOWN_CONTIG] = "the contig is not in the genome",
    [BEYOND_END] = "the centre is beyond the end of the contig",
    [OVERHANGING] = "the window overhangs the contig",
};

typedef struct {
    clift_samples *samples;
    const char *path;
    const clift_observer *observer;
    clift_window_options options;
    size_t skipped[KEPT];
    char first_unknown[64];
} region_filter;

static void write_region(const clift_region *region, const char *contig, FILE *file)
{
    static const char *const ABSENT_STATISTICS[] = {"0", "-1", "-1"};
    clift_write_plain_cell(contig, file);
    clift_write_next_whole(region->start, file);
    clift_write_next_whole(region->end, file);
    putc_unlocked('\t', file);
    clift_write_plain_cell(*region->name ? region->name : ".", file);
    clift_write_next_whole(lround(fmin(fmax(region->score, 0), INT32_MAX)), file);
    fputs_unlocked((char[]){'\t', region->strand, '\0'}, file);
    for (size_t i = 0; i < CLIFT_COUNT(ABSENT_STATISTICS); i++) {
        putc_unlocked('\t', file);
        fputs_unlocked(region->statistics[i] ? region->statistics[i] : ABSENT_STATISTICS[i], file);
    }
    clift_write_next_whole(region->centre - region->start, file);
    putc_unlocked('\n', file);
}

static verdict judge(const clift_genome *genome, int contig, int64_t centre, int64_t length,
                     clift_edge edge)
{
    if (contig < 0)
        return UNKNOWN_CONTIG;
    const int64_t end = clift_genome_contigs(genome)[contig].length, start = centre - length / 2;
    if (centre >= end)
        return BEYOND_END;
    return (start >= 0 && start + length <= end) || edge == CLIFT_EDGE_PAD ? KEPT : OVERHANGING;
}

const char *clift_reason_to_skip(const clift_genome *genome, int contig, int64_t centre,
                                 int64_t length, clift_edge edge)
{
    return REASONS[judge(genome, contig, centre, length, edge)];
}

/* The rest of its region may be kept, so the tile is listed in place of the user's line. */
static void skip_tile(clift_samples *samples, const clift_region *tile, verdict outcome)
{
    const clift_name_buffer text =
        clift_named("%.200s %" PRId64 " %" PRId64 "%s%.200s", tile->contig, tile->start, tile->end,
                    *tile->name ? " " : "", tile->name);
    clift_samples_skip(samples, tile->line, text.text, REASONS[outcome]);
}

static bool is_reversed(const clift_region *region, const region_filter *state)
{
    return state->options.stranded && region->strand == '-';
}

static clift_status filter_region(const clift_region *region, bool is_part, region_filter *state,
                                  clift_error *err)
{
    clift_samples *samples = state->samples;
    const int index = clift_samples_find_contig(samples, state->path, region->contig);
    const clift_contig *contig = index < 0 ? NULL : &clift_genome_contigs(samples->genome)[index];

    const verdict outcome = judge(samples->genome, index, region->centre, (int64_t)samples->length,
                                  state->options.edge);
    if (contig && outcome == KEPT) {
        write_region(region, contig->name, samples->regions);
        return clift_samples_add(samples,
                                 (clift_sample_entry){region->line, region->centre, .source = index,
                                                      .is_reversed = is_reversed(region, state)},
                                 err);
    }
    if (contig && state->options.edge == CLIFT_EDGE_ERROR)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s (%zu bases around %s:%" PRId64 ", of %" PRId64 "); set `edge` to %s",
                          REASONS[outcome], samples->length, contig->name, region->centre,
                          contig->length, outcome == OVERHANGING ? "skip or pad" : "skip");
    if (!contig && state->skipped[UNKNOWN_CONTIG] == 0)
        snprintf(state->first_unknown, sizeof state->first_unknown, "%s", region->contig);
    state->skipped[outcome]++;
    if (is_part)
        skip_tile(samples, region, outcome);
    else
        clift_samples_skip(samples, region->line, region->text, REASONS[outcome]);
    return CLIFT_OK;
}

/* How far from a tile's start its window is centred. If the tile's width and the window's length
 * are not both odd or both even, reversing the window moves the tile by a base. */
static int64_t centre_of_tile(const clift_region *region, const region_filter *state)
{
    const int64_t width = state->options.tile, length = (int64_t)state->options.length;
    return width / 2 + (is_reversed(region, state) ? width % 2 - length % 2 : 0);
}

static clift_status filter_tiles(const clift_region *region, region_filter *state, clift_error *err)
{
    const clift_genome *genome = state->samples->genome;
    const int contig = clift_genome_find(genome, region->contig);
    const int64_t width = state->options.tile, last = region->end - width;
    const int64_t centre = centre_of_tile(region, state);
    clift_region tile = *region;
    clift_status status = CLIFT_OK;

    if (contig < 0 || last <= region->start) {
        /* One window will do, as near the summit as still covers the region. */
        tile.centre = CLIFT_MAX(region->centre, last + centre);
        tile.centre = CLIFT_MIN(tile.centre, region->start + centre);
        return filter_region(&tile, false, state, err);
    }
    for (int64_t start = region->start; !status && start < region->end; start += width) {
        tile.start = CLIFT_MIN(start, last);
        tile.end = tile.start + width;
        tile.centre = tile.start + centre;
        const bool is_beyond = tile.centre >= clift_genome_contigs(genome)[contig].length;
        if (is_beyond) /* one line of skipped.tsv stands for all the rest */
            tile.end = region->end;
        status = filter_region(&tile, true, state, err);
        if (is_beyond)
            break;
    }
    return status;
}

static clift_status add_region(const clift_region *region, void *context, clift_error *err)
{
    region_filter *state = context;
    clift_samples *samples = state->samples;
    const size_t before = samples->count;
    const clift_status status = state->options.tile ? filter_tiles(region, state, err)
                                                    : filter_region(region, false, state, err);

    if (samples->count > before) {
        samples->summary.minus_strand += region->strand == '-';
        samples->summary.too_long +=
            !state->options.tile && region->end - region->start > (int64_t)samples->length;
    }
    return status;
}

static clift_status fail_mostly_skipped(const region_filter *state, clift_error *err)
{
    const clift_samples *samples = state->samples;
    const size_t *skipped = state->skipped;
    const char *genome = clift_genome_path(samples->genome);
    if (skipped[OVERHANGING] > skipped[UNKNOWN_CONTIG] + skipped[BEYOND_END])
        clift_error_set(err,
                        "in %zu the model's window of %zu bases overhangs the contig; set `edge` "
                        "to pad to fill the overhang with N",
                        skipped[OVERHANGING], samples->length);
    else if (skipped[UNKNOWN_CONTIG] >= skipped[BEYOND_END])
        clift_error_set(err,
                        "%zu are on unknown contigs such as %s; the regions are probably for "
                        "another assembly than %s, whose first contig is %s",
                        skipped[UNKNOWN_CONTIG], state->first_unknown, genome,
                        clift_genome_contigs(samples->genome)->name);
    else
        clift_error_set(err,
                        "%zu lie beyond the contig ends; the regions are probably for another "
                        "assembly than %s",
                        skipped[BEYOND_END], genome);
    return clift_wrap(err, CLIFT_EINVAL, "%zu of %zu rows would be skipped", samples->skipped_count,
                      samples->skipped_count + samples->count);
}

static clift_status add_locus(region_filter *state, clift_error *err)
{
    clift_region_summary *summary = &state->samples->summary;
    clift_region region;
    const clift_status status = clift_locus_find(state->path, state->samples->genome, &region, err);

    if (status)
        return status;
    if (state->options.centre == CLIFT_CENTRE_SUMMIT)
        return clift_fail(err, CLIFT_EINVAL, "a locus has no summit; leave out `centre`");
    summary->locus =
        clift_named("%s:%" PRId64 "-%" PRId64, region.contig, region.start + 1, region.end);
    summary->centring.chosen = CLIFT_CENTRE_MIDPOINT;
    clift_error_set(&summary->centring.notice,
                    "counting from 1, so in BED this locus is %s %" PRId64 " %" PRId64,
                    region.contig, region.start, region.end);
    return add_region(&region, state, err);
}

static clift_status add_file(region_filter *state, clift_error *err)
{
    const clift_status status = clift_regions_read(
        state->path, state->observer, &state->samples->summary.centring, add_region, state, err);
    if (status)
        clift_suggest_locus(state->path, state->samples->genome, err);
    return status;
}

static clift_status read_windows(region_filter *state, clift_error *err)
{
    clift_samples *samples = state->samples;
    clift_status status;

    samples->summary.options = state->options;
    samples->summary.centring.wanted = state->options.centre;
    if ((status = clift_temporary_open(&samples->regions, err)) ||
        (status = clift_is_locus(state->path) ? add_locus(state, err) : add_file(state, err)) ||
        (status = clift_temporary_flush(samples->regions, err)))
        return status;
    return samples->skipped_count > samples->count ? fail_mostly_skipped(state, err) : CLIFT_OK;
}

clift_status clift_samples_from_tiles(const char *regions, const clift_observer *observer,
                                      clift_genome *genome, clift_window_options options,
                                      clift_samples **out, clift_error *err)
{
    region_filter state = {.path = regions, .observer = observer, .options = options};
    clift_status status = clift_samples_begin(genome, options.length, &state.samples, err);
    if (!status)
        status = read_windows(&state, err);
    return clift_samples_conclude(state.samples, status, regions, out, err);
}
